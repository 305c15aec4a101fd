//! `prove`, and the engines on the solver.

use serde_json::Value;

use crate::run::{Scratch, last, polytick};

/// The first result of a call that ends with this status.
#[track_caller]
fn result(arguments: &str, status: i32) -> Value {
    polytick(&format!("{arguments} --json")).exits(status).json()["results"][0].take()
}

#[test]
fn the_platoon_is_proved_for_other_speed_limits_and_gaps() {
    for constants in ["--set VMAX=6 --set GAP=18", "--set VMAX=7/2 --set GAP=49/8"] {
        let result = result(&format!("prove platoon.mhots --any N {constants}"), 0);
        assert_eq!(
            [&result["verdict"], &result["engine"], &result["scope"]["N"]],
            ["proved", "induction", "any"]
        );
    }
}

#[test]
fn the_score_shows_each_case_and_the_lemmas_that_were_found() {
    polytick("prove platoon.mhots --any N")
        .exits(0)
        .prints("Proof of no_collision:")
        .prints("inside a tick")
        .prints("products and squares")
        .prints("Car[i].x + Car[i].v * Car[i].v / 2 < Car[i - 1].x");
}

#[test]
fn a_trace_for_any_size_names_its_size_and_replays() {
    let found = result("prove platoon.mhots --any N --set GAP=7", 1);
    assert_eq!([&found["verdict"], &found["scope"]["N"]], ["violated", "2"]);
    let scratch = Scratch::new();
    let replayed =
        result(&format!("replay platoon.mhots {}", scratch.write("found.json", found.to_string())), 1);
    assert_eq!(replayed["trace"], found["trace"]);
}

#[test]
fn found_lemmas_are_inductive_as_they_are_printed() {
    for model in ["platoon", "platoon-entering", "fischer"] {
        let report = polytick(&format!("prove {model}.mhots --any N --json")).exits(0).json();
        let score = report["score"].as_array().unwrap();
        assert!(score.iter().any(|lemma| lemma["origin"] == "found"), "{model}");
        let lemmas: String = score
            .iter()
            .filter(|lemma| lemma["name"] != "well_defined")
            .map(|lemma| {
                format!("lemma {}: {}\n", lemma["name"].as_str().unwrap(), lemma["source"].as_str().unwrap())
            })
            .collect();
        let scratch = Scratch::new();
        let file = scratch.write("lemmas.mhots", lemmas);
        let again = polytick(&format!("prove {model}.mhots --any N --no-infer --lemmas {file} --json"))
            .exits(0)
            .json();
        assert!(
            again["score"].as_array().unwrap().iter().all(|lemma| lemma["origin"] == "stated"),
            "{model}"
        );
    }
}

#[test]
fn a_true_lemma_that_is_not_inductive_has_an_unreachable_open_case() {
    for (model, step) in [("platoon", "tick"), ("fischer", "P.enter")] {
        let result = result(&format!("prove {model}.mhots --any N --no-infer"), 3);
        let case = &result["open_case"];
        assert_eq!([&result["verdict"], &case["name"], &case["state"]["N"]], ["unknown", step, "2"]);
        assert_eq!(case["known_unreachable"], true, "{model}");
    }
}

const COUNTERS: &str = "var a: int = 0\nvar b: int = 0
    transition count { a := a + 1 }\ntransition copy { b := a }
    lemma huge: a < 1000000000\nlemma copied: b < 1000000000\nlemma tiny: a < 2\nlemma signed: a >= 0";

#[test]
fn only_a_verdict_that_needs_an_assumed_lemma_says_so() {
    let scratch = Scratch::new();
    let model = scratch.write("counters.mhots", COUNTERS);
    let report = polytick(&format!("prove {model} --assume huge --property copied --property signed --json"))
        .exits(0)
        .json();
    let [copied, signed] = &report["results"].as_array().unwrap()[..] else { panic!("{report}") };
    assert_eq!([&copied["verdict"], &copied["scope"]["assuming"]], ["proved", "huge"]);
    assert_eq!(signed["scope"].get("assuming"), None);
}

#[test]
fn a_false_lemma_is_refuted_and_not_assumed() {
    let scratch = Scratch::new();
    let model = scratch.write("counters.mhots", COUNTERS);
    let report =
        polytick(&format!("prove {model} --assume tiny --property copied --no-infer --json")).exits(1).json();
    assert_eq!([0, 1].map(|at| &report["results"][at]["verdict"]), ["unknown", "violated"]);
    polytick(&format!("prove {model} --assume tinny")).exits(2).notes("tiny");
}

#[test]
fn unrolling_without_a_trace_is_bounded() {
    let result = result("check fischer.mhots --set N=2 --engine bmc --depth 3", 0);
    assert_eq!([&result["verdict"], &result["engine"], &result["scope"]["depth"]], ["bounded", "bmc", "3"]);
    polytick("check fischer.mhots --depth 3").exits(2).notes("bmc");
}

#[test]
fn unrolling_finds_what_fixed_steps_miss() {
    let scratch = Scratch::new();
    let text = "var x: real = 0\nvar hit: bool = false\nflow x' = 1
        transition strike when 3 * x == 1 { hit := true }\nlemma missed: !hit";
    let model = scratch.write("window.mhots", text);
    for step in ["1", "1/2"] {
        assert_eq!(result(&format!("check {model} --step {step} --before 5"), 0)["verdict"], "bounded");
    }
    assert_eq!(last(&result(&format!("check {model} --engine bmc --depth 4"), 1)["trace"])["time"], "1/3");
}

#[test]
fn an_outside_solver_confirms_proofs() {
    polytick("prove fischer.mhots --any N --solver z3").exits(0).prints("the outside solver");
    assert_eq!(
        result("check two-tanks.mhots --property conserved --engine cegar --solver z3", 0)["verdict"],
        "proved"
    );
}

#[test]
fn horn_clauses_are_proved_and_refuted() {
    let scratch = Scratch::new();
    for (bad, verdict, status) in [("(> m (* 2 n))", "proved", 0), ("(= m 6)", "violated", 1)] {
        let clauses = format!(
            "(set-logic HORN) (declare-fun P (Int Int) Bool) (assert (P 0 0))
            (assert (forall ((n Int) (m Int)) (=> (P n m) (P (+ n 1) (+ m 2)))))
            (assert (forall ((n Int) (m Int)) (=> (and (P n m) {bad}) false))) (check-sat)"
        );
        let file = scratch.write("doubles.smt2", clauses);
        assert_eq!(result(&format!("check {file} --engine cegar"), status)["verdict"], verdict);
        assert_eq!(result(&format!("prove {file}"), status)["verdict"], verdict);
    }
}
