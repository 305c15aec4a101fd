//! Small models, each with a hole that marks where a careless proof would go wrong.

use polytick_frontends::{Request, load_mhots};
use polytick_prover::{Job, Standing, induct, prove};
use polytick_search::Crew;
use polytick_testing::system;

use crate::engines::{Said, budget, induction, job, with_well_defined};

const PATIENCE: u64 = 20_000;

fn is_proved(text: &str) -> bool {
    induction(&with_well_defined(system(text)), PATIENCE).iter().all(|said| *said == Said::Never)
}

/// The model is proved with `right` in place of `$`, and not with `wrong`.
#[track_caller]
fn tells_apart(model: &str, right: &str, wrong: &str) {
    assert!(is_proved(&model.replace('$', right)), "`{right}` is not proved");
    assert!(!is_proved(&model.replace('$', wrong)), "`{wrong}` is proved");
}

#[test]
fn a_function_does_not_capture_its_own_bound_name() {
    let model = "var a: [int; 9] = [0; 9]
        fn above(n: int) -> bool = exists k in 0..9: a[k] > n
        transition set(k in 0..9) when !above(a[k]) && a[k] < 1 { a[k] := a[k] + 1 }
        lemma l: forall k in 0..9: a[k] <= $";
    tells_apart(model, "1", "0");
}

#[test]
fn a_range_that_reads_the_state_changes_with_it() {
    let model = "var q: seq<int> = []
        transition add { q := push(q, $) }
        lemma l: forall k in 0..len(q): q[k] > 0";
    tells_apart(model, "1", "0");
}

#[test]
fn an_empty_range_says_nothing_about_the_state() {
    let model = "var n: int in 0..=1 = 0\nvar q: seq<int in 1..1> = []\nvar b: bool = false
        transition t when (exists k in 1..=n: k > 0) || $ { b := true }
        lemma l: !b && n == 0 && (is_empty(q) || q[0] > 5)";
    tells_apart(model, "n == 1", "n == 0");
}

#[test]
fn a_write_to_an_item_that_the_same_step_removes_is_a_fault() {
    let model = "var q: seq<int> = [0]
        transition t when len(q) == 1 { q[0] := 0; q := $ }";
    tells_apart(model, "[0]", "[]");
}

#[test]
fn the_range_of_a_parameter_can_fault() {
    tells_apart("var n: int in 0..=1 = 1\ntransition t(k in 0..(1 div n)) { n := $ }", "1", "0");
}

#[test]
fn a_rate_can_fault_after_the_start_of_a_tick() {
    let model = "var x: real = 0\nvar y: real = 0
        flow x' = 1\nflow y' = 0 * (1 / (x - $))\ntick to x == 2";
    tells_apart(model, "(-1)", "1");
}

#[test]
fn both_bounds_of_a_rate_must_be_steady() {
    let model = "var x: real = 0\nvar y: real = 0
        flow x' = $\nflow y' in [-x * x, x]\ntick to x == 0 || x == 1\ntick from x == 0
        lemma l: y <= 0";
    tells_apart(model, "0", "1");
}

#[test]
fn a_goal_holds_inside_a_tick() {
    let model = "var x: real = 0\nflow x' = 1\ntick to x == 2\nlemma l: x != $";
    tells_apart(model, "3", "1");
}

#[test]
fn a_ranged_rate_may_turn_back_inside_a_tick() {
    let model = "var x: real = 0\nvar c: real = 0\nflow x' in [-1, 1]\nflow c' = 1
        tick to x == 0 && c == 2\nlemma l: x <= $";
    tells_apart(model, "1", "9/10");
}

#[test]
fn urgency_stops_time_at_its_instant_and_not_before() {
    tells_apart("var x: real = 0\nflow x' = 1\nurgent when x == 1\nlemma l: x $ 1", "<=", "<");
}

#[test]
fn the_parts_of_a_rendezvous_read_the_state_before_it() {
    let model = "process P[i in 0..2] {
          var n: int = i
          transition take(j in 0..2) { n := P[j].n }
        }
        sync swap: P[0].take(1), P[1].take($)
        lemma l: P[0].n != P[1].n";
    tells_apart(model, "0", "1");
}

#[test]
fn a_lemma_falls_with_the_one_that_it_leans_on() {
    let text = "var a: int = 0\nvar b: int = 0
        transition count { a := a + 1 }\ntransition copy { b := a }
        lemma small: a < 1000\nlemma copied: b < 1000\nreachable odd: b == -1";
    let (system, crew, budget) = (with_well_defined(system(text)), Crew::new(1), budget(PATIENCE));
    let assuming = |assumed| induct(&system, &Job { assumed, infer: false, ..job(&crew, &budget) });
    assert!(matches!(assuming(vec![]).unwrap().standings[..2], [Standing::Open(..), Standing::Open(..)]));
    assert!(
        matches!(&assuming(vec![0]).unwrap().standings[1], Standing::Never(names) if names == &["small"])
    );
    assert!(assuming(vec![2]).unwrap_err().message.contains("no lemma"));
}

#[test]
fn the_small_instances_are_those_that_the_model_allows() {
    let text = "const N: int = 6 where N >= 6
        process P[i in 0..N] { var n: int = i }
        lemma holds: forall i in 0..N: P[i].n >= 0\nlemma fails: forall i in 0..N: P[i].n < 5";
    let request = Request { any: vec!["N".into()], ..Request::default() };
    let system = with_well_defined(load_mhots("test.mhots", text, &request).unwrap().system);
    let standings = prove(&system, &job(&Crew::new(1), &budget(PATIENCE)), &mut |_, _| {}).unwrap().standings;
    assert!(matches!(standings[..], [Standing::Never(_), Standing::Reached(..), Standing::Never(_)]));
}
