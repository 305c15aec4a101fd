//! The reachable set: its size, its projections, and the parameters under which a lemma fails.

use serde_json::json;

use crate::run::{Scratch, polytick};

const FISCHER: &str = "fischer.mhots --any WRITE --any WAIT";
const UNSAFE: &str = "0 <= WRITE && 9*WAIT <= 11*WRITE";

#[test]
fn check_and_reach_give_the_exact_unsafe_parameters() {
    let line = format!("violated exactly when {UNSAFE}\n");
    polytick(&format!("check {FISCHER}")).exits(1).prints(&line);
    polytick(&format!("reach {FISCHER}")).exits(0).prints(&line);
    assert_eq!(polytick(&format!("check {FISCHER} --json")).json()["results"][0]["parameters"], UNSAFE);
    assert_eq!(polytick(&format!("reach {FISCHER} --json")).json()["parameters"]["mutex"], UNSAFE);
    polytick(&format!("reach {FISCHER} --invariant true")).exits(0).prints("violated for no values");
}

#[test]
fn a_projection_is_a_union_of_convex_conditions() {
    let report = polytick("reach two-tanks.mhots --onto level_b,level_a --json").exits(0).json();
    assert_eq!((&report["complete"], &report["engine"]), (&json!(true), &json!("regions")));
    assert_eq!(report["stats"]["discrete_states"], 2);
    assert_eq!(report["projection"].as_array().unwrap().len(), 1);
    polytick("reach two-tanks.mhots --onto valve,level_a")
        .exits(0)
        .prints("valve == open && 2 <= level_a && level_a <= 10\n");
    polytick("reach ../tests/models/drift.pha --onto level").exits(0).prints("0 <= level & level <= 4\n");
    polytick("reach ../tests/models/stairs.mhots --onto floor_number").exits(0).prints("floor_number == -3");
}

#[test]
fn finite_and_sampled_sets_are_counted() {
    for (call, states) in [("filter-lock.mhots", 2415), ("platoon.mhots --before 10", 171729)] {
        let report = polytick(&format!("reach {call} --no-reduce --json")).exits(0).json();
        assert_eq!((&report["engine"], &report["stats"]["states"]), (&json!("explicit"), &json!(states)));
    }
    let by_regions = polytick("reach filter-lock.mhots --engine regions --no-reduce --json").exits(0).json();
    assert_eq!(by_regions["stats"]["discrete_states"], 2415);
}

#[test]
fn anything_less_than_the_whole_set_exits_3() {
    polytick("reach two-tanks.mhots --engine explicit").exits(3).prints("only samples");
    polytick("reach platoon.mhots --onto 'Car[0].x'").exits(3).prints("the flow of `Car[0].x`");
    polytick("reach platoon.mhots --timeout 0.5").exits(3).notes("the flow of `Car[0].x`");
    let scratch = Scratch::new();
    let text = "model laps\nvar x: real = 0\nvar laps: real = 0\nflow x' = 1
        transition lap when x == 1 { x := 0; laps := laps + 1 }";
    let call = format!("reach {} --onto laps --timeout 1 --json", scratch.write("laps.mhots", text));
    let report = polytick(&call).exits(3).json();
    assert!(report["reason"].as_str().unwrap().contains("time limit reached"), "{report}");
    assert_eq!((&report["complete"], report.get("projection")), (&json!(false), None));
}

#[test]
fn a_reachable_fault_is_reported_with_its_trace() {
    for engine in ["auto", "regions"] {
        let run =
            polytick(&format!("reach ../tests/models/overflow.mhots --engine {engine} --json")).exits(1);
        assert_eq!(run.json()["results"][0]["property"], "well_defined");
        crate::replay::replay("../tests/models/overflow.mhots", run.stdout).exits(1);
    }
    let scratch = Scratch::new();
    let text = "model stalled\nvar n: int in 0..=1 = 1\nvar x: real = 0\nflow x' = 1 / n\ntransition stall { n := 0 }";
    polytick(&format!("reach {}", scratch.write("stalled.mhots", text))).exits(1).prints("well_defined");
}
