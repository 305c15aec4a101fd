//! Temporal properties, as far as they are the same for every engine.

use crate::run::{Scratch, polytick};

const LIGHT: &str = "model light
const N: int = 2
var n: int in 0..=3 = 0
var G: bool = false
fair transition step when n < 3 { n := n + 1 }
";

#[test]
fn formulas_are_judged_on_a_simulated_run() {
    let scratch = Scratch::new();
    let model = scratch.write("light.mhots", LIGHT);
    for (formula, status) in [
        ("always n < 2", 1),
        ("G n < 3", 0),
        ("n == 0 until n == 2", 1),
        ("n < 2 U n == 2", 0),
        ("n == 0 W G", 1),
        ("n == 1 release n < 2", 0),
        ("XX n == 1", 1),
        ("next next n == 2 && !G", 0),
        ("! eventually n == 1", 1),
        ("eventually G", 0),
        ("forall k in 0..N: always (n == k implies next n == k + 1)", 0),
        ("exists k in 0..N: always n <= k", 1),
        ("n != 0 && 1 / n > 0 implies X false", 0),
    ] {
        let run = polytick(&format!("simulate {model} --script 'step; step' --ltl '{formula}'"));
        assert_eq!(run.status, Some(status), "{formula}: {run:?}");
    }
}

#[test]
fn formulas_with_no_meaning_are_refused() {
    let scratch = Scratch::new();
    let model = scratch.write("light.mhots", LIGHT);
    polytick("check two-tanks.mhots --ltl 'next level_b > 0'").exits(2).notes("no meaning in dense time");
    for (formula, cause) in [
        ("eventually[<= 2] G", "needs a timed model"),
        ("eventually[< 2] G", "expected `<=`"),
        ("eventually[<= n] G", "only constants"),
        ("(always G) == G", "stands only under"),
        ("forall k in 0..n: F n == k", "only constants"),
    ] {
        polytick(&format!("check {model} --ltl '{formula}'")).exits(2).notes(cause);
    }
    for (item, cause) in [
        ("mu m: least Z: !Z", "negated inside"),
        ("control c: n == 1", "an objective is"),
        ("strongly transition t {}", "expected `fair`"),
    ] {
        polytick(&format!("check {}", scratch.write("bad.mhots", format!("{LIGHT}{item}"))))
            .exits(2)
            .notes(cause);
    }
}

#[test]
fn a_plain_invariant_is_proved_for_any_size() {
    polytick("prove fischer.mhots --any N --ltl 'always 0 <= lock'").exits(0).prints("proved");
}

/// A stored lasso counts only if it can be repeated for ever, fairly, while time diverges.
#[test]
fn replay_certifies_lassos() {
    let scratch = Scratch::new();
    let replay = |extra: &str, script: &str, formula: &str| {
        let text = format!(
            "model m\nvar c: real = 0\nvar b: bool = false\nflow c' = 1\ntransition flip {{ b := !b }}\n{extra}"
        );
        let model = scratch.write("m.mhots", text);
        let mut trace = polytick(&format!("simulate {model} --script '{script}' --json")).json();
        let entries =
            ["/trace", "/run/trace"].into_iter().find(|path| trace.pointer(path).is_some()).unwrap();
        let entries = trace.pointer_mut(entries).unwrap();
        entries[0]["starts_loop"] = true.into();
        polytick(&format!(
            "replay {model} {} --ltl '{formula}'",
            scratch.write("t.json", entries.to_string())
        ))
    };
    replay("", "tick(1)", "eventually b").exits(1).prints("by a loop of 1 step");
    replay("", "tick(1)", "eventually c == 201/2").exits(0);
    replay("", "tick(1)", "always eventually c < 100").exits(1);
    replay("", "flip; flip", "eventually c > 0").exits(2).notes("no time step");
    replay("invariant c <= 100", "tick(1)", "eventually b").exits(2).notes("cannot be repeated");
    replay("fair transition set when c > 50 { b := true }", "tick(1)", "eventually b")
        .exits(2)
        .notes("not fair");
    replay("fair transition set when b {}", "tick(1); flip; flip", "eventually c < 0").exits(1);
    replay("strongly fair transition set when b {}", "tick(1); flip; flip", "eventually c < 0")
        .exits(2)
        .notes("not fair");
    replay("", "tick(2); flip; flip", "always eventually[<= 2] b").exits(0);
    replay("", "tick(2); flip; flip", "always eventually[<= 19/10] b").exits(1);
}
