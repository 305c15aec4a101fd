//! Verdicts, scopes, exit statuses and the shape of the output.

use serde_json::json;

use crate::replay::replay;
use crate::run::{Scratch, last, polytick};

pub const COLLISION: &str = "check platoon.mhots --set GAP=7 --step 1 --before 20";

#[test]
fn json_has_the_promised_shape() {
    let report = polytick(&format!("{COLLISION} --json")).exits(1).json();
    assert_eq!((&report["schema"], &report["model"]), (&json!(1), &json!("platoon.mhots")));
    assert_eq!(report["inputs"], json!({ "set": { "GAP": "7" } }));
    assert!(report["warnings"].is_array() && report["stats"]["seconds"].is_number());
    assert!(report["stats"]["states"].is_u64() && report["stats"]["transitions"].is_u64());
    let result = &report["results"][0];
    assert_eq!(
        [&result["property"], &result["verdict"], &result["engine"]],
        ["no_collision", "violated", "explicit"]
    );
    assert_eq!(result["scope"], json!({ "step": "1", "before": "20", "N": "2", "GAP": "7" }));
    let state = json!({
        "Car[0].pedal": "accel", "Car[0].v": "0", "Car[0].x": "9",
        "Car[1].pedal": "accel", "Car[1].v": "0", "Car[1].x": "0",
    });
    assert_eq!(result["trace"][0], json!({ "action": "init", "time": "0", "state": state }));
    let end = last(&result["trace"]);
    assert_eq!([&end["action"], &end["duration"], &end["time"]], ["tick", "1", "9"]);
}

#[test]
fn text_shows_the_trace_once_and_a_bound_as_no_proof() {
    let run = polytick("check two-tanks.mhots --step 1 --before 30")
        .exits(1)
        .prints("open_valve")
        .prints("7 x tick(1)")
        .prints("violated  b_stops_at_eight")
        .prints("at any time with this step, as the search closed; not a proof (step = 1, before = 30)");
    assert_eq!(run.stdout.matches("Counterexample to b_stops_at_eight").count(), 1);
    assert!(!run.stdout.contains("proved"));
    polytick("check two-tanks.mhots --step 1 --before 5")
        .exits(0)
        .prints("no violation within the scope; not a proof");
}

#[test]
fn a_proof_names_the_size_that_it_is_for() {
    polytick("check filter-lock.mhots --property mutex")
        .exits(0)
        .prints("proved    mutex  holds on every run (N = 3)");
}

#[test]
fn a_bound_that_was_not_asked_for_exits_3() {
    let call = "check two-tanks.mhots --property conserved --engine explicit --json";
    assert_eq!(polytick(call).exits(3).json()["results"][0]["verdict"], "bounded");
}

#[test]
fn a_linear_model_is_proved_in_dense_time() {
    let report = polytick("check two-tanks.mhots --property conserved --json").exits(0).json();
    assert_eq!([&report["results"][0]["verdict"], &report["results"][0]["engine"]], ["proved", "regions"]);
    assert!(report["stats"]["discrete_states"].is_u64());
}

#[test]
fn vacuity_is_reported_unasked() {
    let call = "check platoon.mhots --step 5 --before 20";
    polytick(call).exits(0).notes("warning: ");
    assert!(polytick(&format!("{call} --json")).json()["warnings"][0].is_string());
}

#[test]
fn candidates_replace_the_properties_of_the_model() {
    let verdicts = |options: &str| {
        let report = polytick(&format!("check two-tanks.mhots --before 30 --json {options}")).exits(1).json();
        let results = report["results"].as_array().unwrap().iter();
        json!(results.map(|result| [&result["property"], &result["verdict"]]).collect::<Vec<_>>())
    };
    assert_eq!(
        verdicts("--invariant '-level_a <= 0' --invariant 'level_a > 5'"),
        json!([["invariant", "bounded"], ["invariant2", "violated"]])
    );
    let scratch = Scratch::new();
    let lemmas = scratch.write("lemmas.mhots", "lemma full: level_a > 5\nlemma wet: level_b > 0");
    assert_eq!(verdicts(&format!("--lemmas {lemmas}")), json!([["full", "violated"], ["wet", "bounded"]]));
}

#[test]
fn further_solutions_have_a_field_of_their_own() {
    let call = "check platoon.mhots --invariant 'Car[0].x < 12' --before 10 --solutions 3";
    let result = &polytick(&format!("{call} --json")).exits(1).json()["results"][0];
    assert_eq!(result["more_traces"].as_array().unwrap().len(), 2);
    assert_eq!(polytick(call).stdout.matches("Counterexample").count(), 3);
}

#[test]
fn a_failing_step_ends_the_trace() {
    let result = &polytick("check ../tests/models/overflow.mhots --json").exits(1).json()["results"][0];
    assert_eq!(result["property"], "well_defined");
    assert!(result["reason"].as_str().unwrap().contains("overflow.mhots:5:"));
    assert_eq!(result["trace"][4]["state"], result["trace"][3]["state"]);
    assert!(result["trace"][4]["fault"].is_string());
    polytick("check ../tests/models/overflow.mhots").prints("fails: ");
}

#[test]
fn a_witness_is_no_violation() {
    polytick("check ../tests/models/stairs.mhots")
        .exits(0)
        .prints("Witness of cellar")
        .prints("reached after 2 steps");
}

#[test]
fn another_start_is_part_of_the_scope() {
    let report = polytick("check two-tanks.mhots --init 'level_a == 9' --before 5 --json").exits(1).json();
    let result = &report["results"][0];
    assert_eq!(result["scope"]["init"], "level_a == 9");
    assert_eq!(result["trace"][0]["state"], json!({ "valve": "closed", "level_a": "9", "level_b": "2" }));
}

#[test]
fn a_search_goes_on_from_a_stored_state_with_its_constants() {
    let scratch = Scratch::new();
    let start = scratch
        .write("start.json", polytick("simulate platoon.mhots --set GAP=7 --script 'tick(2)' --json").stdout);
    let run = polytick(&format!("check platoon.mhots --from {start} --before 20 --json")).exits(1);
    let result = &run.json()["results"][0];
    assert_eq!([&result["scope"]["GAP"], &result["trace"][0]["time"]], ["7", "2"]);
    replay("platoon.mhots", run.stdout).exits(1);
    polytick(&format!("check two-tanks.mhots --from {start}")).exits(2).notes("GAP");
    polytick(&format!("check platoon.mhots --set N=3 --from {start}"))
        .exits(2)
        .notes("`Car[2].pedal` is missing");
}

#[test]
fn an_open_constant_is_shown_in_states_and_pinned_by_a_stored_one() {
    let scratch = Scratch::new();
    let text = "model open\nconst STRIDE: int in 1..=2 = 1\nvar n: int in 0..=4 = 0
        transition go when n + STRIDE <= 4 { n := n + STRIDE }\nlemma low: n < 4";
    let model = scratch.write("open.mhots", text);
    let mut options = "--any STRIDE".to_owned();
    for scope in ["any", "2", "2"] {
        let run = polytick(&format!("check {model} {options} --json")).exits(1);
        let result = &run.json()["results"][0];
        assert_eq!([&result["scope"]["STRIDE"], &last(&result["trace"])["state"]["STRIDE"]], [scope, "2"]);
        replay(&model, &run.stdout).exits(1);
        options = format!("--from {}", scratch.write("start.json", run.stdout));
    }
}
