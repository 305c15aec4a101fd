//! `mu` and `control` properties.

use serde_json::{Value, json};

use crate::run::{Scratch, polytick};

fn result(model: &str) -> Value {
    let scratch = Scratch::new();
    polytick(&format!("check {} --json", scratch.write("m.mhots", format!("model m\n{model}")))).json()["results"][0].take()
}

#[test]
fn a_fixpoint_gives_its_region() {
    let clock = "var x: real = 0 flow x' = 1 invariant 0 <= x <= 10 transition back when x == 4 { x := 0 }\n";
    for (formula, verdict, region) in [
        ("least Z: x == 1 || some_next Z", "proved", json!(["0 <= x && x <= 4"])),
        ("greatest Z: x > 2 && all_next Z", "violated", json!(["4 < x && x <= 10"])),
        ("greatest Y: least Z: some_next (x == 0 && Y || Z)", "proved", json!(["0 <= x && x <= 4"])),
        ("all_next false", "violated", json!(["x == 10"])),
    ] {
        let found = result(&format!("{clock} mu m: {formula}"));
        assert_eq!((&found["verdict"], &found["region"]), (&json!(verdict), &region), "{formula}");
    }
}

#[test]
fn the_environment_wins_ties_and_chooses_the_rates() {
    let race = |ours: &str, theirs: &str, rest: &str| {
        let model = format!(
            "var s: int in 0..=2 = 0 var x: real = 0 var y: real = 0 flow x' = 1 flow y' in [1, 2]
             controllable transition go when s == 0 && {ours} {{ s := 1 }}
             transition spoil when s == 0 && {theirs} {{ s := 2 }} {rest}"
        );
        result(&model)["verdict"].clone()
    };
    for objective in ["control c: always s != 2", "control c: eventually s == 1"] {
        assert_eq!(race("x >= 2", "x > 2", objective), "proved");
        assert_eq!(race("x >= 2", "x >= 2", objective), "violated");
        assert_eq!(race("x >= 2", "y > 4", objective), "proved");
        assert_eq!(race("x >= 2", "y > 3", objective), "violated");
        assert_eq!(race("y == 3", "x > 3", objective), "proved");
    }
    assert_eq!(race("x >= 2", "false", "transition idle {} control c: eventually s == 1"), "unknown");
    let hurried =
        |delay: &str| format!("transition idle when y {delay} {{ y := 0 }} control c: eventually s == 1");
    assert_eq!(race("x >= 2", "false", &hurried("> 0")), "unknown");
    // It need not move, unless time cannot go on.
    assert_eq!(race("false", "x >= 2", "control c: eventually s == 2"), "violated");
    assert_eq!(race("false", "x >= 2", "invariant x < 3 control c: eventually s == 2"), "proved");
    assert_eq!(race("false", "x == 2", "invariant x < 3 control c: eventually s == 2"), "violated");
}

#[test]
fn a_strategy_takes_only_steps_that_get_closer() {
    let found = result(
        "var n: int in 0..=2 = 0 controllable transition up when n < 2 { n := n + 1 }
         controllable transition down when n > 0 { n := n - 1 } control c: eventually n == 2",
    );
    assert_eq!(found["strategy"], json!({ "up": ["n == 0", "n == 1"] }));
}

#[test]
fn a_weak_pump_loses() {
    polytick("check boiler.mhots --property in_range")
        .exits(0)
        .prints("Winning region of in_range")
        .prints("take switch");
    polytick("check boiler.mhots --property in_range --set PUMP=2")
        .exits(1)
        .prints("fails from the initial states");
}

#[test]
fn an_integer_parameter_is_never_a_fraction() {
    let verdict = |formula: &str| {
        result(&format!("param N: int var x: real init x == N mu m: {formula}"))["verdict"].clone()
    };
    assert_eq!(verdict("x <= 0 || x >= 1"), "unknown");
    assert_eq!(verdict("x <= 0 || x >= 2"), "violated");
}
