//! Random runs, scripts, steps by hand, and CSV.

use serde_json::{Value, json};

use crate::replay::replay;
use crate::run::{Scratch, last, polytick, polytick_with_input};

fn end_of(call: &str) -> Value {
    last(&polytick(&format!("simulate {call} --json")).exits(0).json()["trace"]).clone()
}

#[test]
fn a_seed_decides_the_run() {
    let trace = |seed| {
        polytick(&format!("simulate platoon.mhots --steps 30 --seed {seed} --json")).json()["trace"].take()
    };
    assert_eq!(trace(1).as_array().unwrap().len(), 31);
    assert_eq!(trace(1), trace(1));
    assert_ne!(trace(1), trace(2));
}

#[test]
fn a_run_stops_before_the_time_bound() {
    let run = polytick("simulate platoon.mhots --step 1/2 --before 5 --json").exits(0).json();
    assert_eq!([&last(&run["trace"])["time"], &run["stop"]], ["9/2", "time bound reached"]);
}

#[test]
fn a_run_that_cannot_go_on_says_so() {
    polytick("simulate ../tests/models/stairs.mhots")
        .exits(0)
        .prints("after 3 steps: no sampled step is enabled");
    polytick("simulate ../tests/models/overflow.mhots")
        .exits(1)
        .prints("violated  well_defined  after 4 steps");
}

#[test]
fn a_script_names_members_either_way() {
    for press in ["press(0, brake)", "Car[0].press(brake)", "Car.press( 0,brake )"] {
        let end = end_of(&format!("platoon-entering.mhots --script 'enter(0); tick(4); {press}; tick;'"));
        assert_eq!([&end["time"], &end["state"]["Car[0].x"], &end["state"]["lane"]], ["5", "23/2", "[0]"]);
    }
}

#[test]
fn a_rate_that_is_not_given_is_the_middle_of_its_range() {
    let end = end_of("fischer.mhots --set N=2 --script 'tick(4, P[1].c = 11/10)'");
    assert_eq!(end["rates"], json!({ "P[1].c": "11/10", "P[2].c": "1" }));
    assert_eq!(end["state"]["P[1].c"], "22/5");
}

#[test]
fn a_bare_tick_may_be_maximal() {
    assert_eq!(end_of("two-tanks.mhots --step max --script 'open_valve; tick'")["state"]["level_b"], "8");
}

#[test]
fn a_step_that_cannot_be_taken_is_reported_with_the_reason() {
    let cases = [
        ("platoon", "tick; press(0, accel)", "step 2, `press(0, accel)`: not enabled at time 1"),
        ("platoon", "press(0, accel)", "when p != pedal"),
        ("platoon", "tick(5)", "`tick to`"),
        ("platoon", "pres(0, brake)", "did you mean `press`"),
        ("platoon", "press", "needs the index of a `Car`"),
        ("platoon", "press(0, brak)", "did you mean `brake`"),
        ("platoon", "tick(1, Car[0].v = 2)", "not open to choice"),
        ("platoon", "tick(1", "expected one step"),
        ("fischer", "tick(1, P[1].c = 2)", "does not allow these rates"),
    ];
    for (model, script, cause) in cases {
        polytick(&format!("simulate {model}.mhots --script '{script}'")).exits(2).prints("init").notes(cause);
    }
}

#[test]
fn a_lemma_that_is_violated_on_the_way_is_reported_where_it_first_is() {
    let call = "simulate platoon.mhots --invariant 'Car[0].v != 2' --script 'tick; tick; tick'";
    polytick(call).exits(1).prints("2 x tick(1)").prints("violated  invariant  after 2 steps, at time 2");
    let run = polytick(&format!("{call} --json"));
    assert_eq!(last(&run.json()["results"][0]["trace"])["time"], "2");
    replay("platoon.mhots", run.stdout).exits(1);
}

#[test]
fn steps_by_hand_survive_mistakes() {
    let typed = ":undo\n99\nclose_valve\n:help\nopen_valve\ntick(8)\n:undo\n:state\ntick(2)\n:quit\ntick\n";
    let run = polytick_with_input("simulate two-tanks.mhots --interactive --json", typed)
        .exits(0)
        .notes("no step has the number 99")
        .notes("not enabled")
        .notes("violated  b_stops_at_eight");
    assert_eq!(last(&run.json()["trace"])["state"]["level_b"], "4");
    polytick_with_input("simulate ../tests/models/stairs.mhots --interactive", "1\n\n")
        .prints("ends after 2 steps");
}

#[test]
fn csv_has_a_row_for_each_state() {
    let scratch = Scratch::new();
    let file = scratch.write("run.csv", "");
    polytick(&format!("simulate two-tanks.mhots --script 'open_valve; tick(1/2)' --csv {file}")).exits(0);
    let expected = "step,time,action,valve,level_a,level_b
0,0,init,closed,10,2
1,0,open_valve,open,10,2
2,0.5,tick,open,9.5,2.5
";
    assert_eq!(scratch.read("run.csv"), expected);
}
