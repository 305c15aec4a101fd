//! Small models whose answers are known, one for each part of the encoding.

use std::time::Duration;

use polytick_cegar::{Answer, Job, Method, decide};
use polytick_frontends::{Request, load_horn};
use polytick_ir::{InstanceError, NO_INITIAL_STATE, Num, Property, System, Trace};
use polytick_solver::{External, certify};
use polytick_testing::system;

use crate::{budget, is_reached, run, with_well_defined};

const AMPLE: Duration = Duration::from_secs(60);

const FISCHER: &str = include_str!("../../../../datasets/fischer.mhots");

fn answers(system: System, method: Method) -> Vec<Answer> {
    run(&with_well_defined(system), method, 2, AMPLE).unwrap().answers
}

/// For each property and then `well_defined`, whether it has a trace.
fn verdicts(system: System) -> Vec<bool> {
    let decided = |answer: &Answer| is_reached(answer).unwrap_or_else(|| panic!("{answer:?}"));
    answers(system, Method::Cegar).iter().map(decided).collect()
}

fn trace(text: &str, property: usize) -> Trace {
    match answers(system(text), Method::Bmc { depth: Some(12) }).swap_remove(property) {
        Answer::Reached(trace) => *trace,
        other => panic!("{other:?}"),
    }
}

#[test]
fn fischer_is_safe_exactly_when_processes_wait_long_enough() {
    assert_eq!(verdicts(system(FISCHER)), [false, false]);
    assert_eq!(verdicts(system(&FISCHER.replace("WAIT: real = 12", "WAIT: real = 11"))), [true, false]);
}

#[test]
fn a_trace_hits_an_instant_that_no_grid_has() {
    let text = "model m\nvar x: real = 0\nflow x' = 7\nlemma misses: x != 1/3";
    assert_eq!(trace(text, 0).last_state().time, Num::ratio(1, 21));
}

#[test]
fn an_instant_inside_a_time_step_counts_only_if_the_step_can_end() {
    let text =
        "model m\nvar x: real = 0\nflow x' = 1\ntick to x == 2\nlemma one: x != 1\nlemma three: x != 3";
    assert_eq!(verdicts(system(text)), [true, false, false]);
    let inside = trace(text, 0);
    assert!(inside.last_state().time.is_one() && !inside.completion.is_empty());
}

#[test]
fn time_does_not_cross_a_hole_in_an_invariant() {
    let text = "model m\nvar x: real = 0\nflow x' = 1\ninvariant x <= 1 || x >= 3\nlemma left: x < 3";
    assert_eq!(verdicts(system(text)), [false, false]);
}

#[test]
fn a_polynomial_flow_is_never_misjudged() {
    let text = "model m\nvar x: real = 0\nvar v: real = 0\nflow x' = v\nflow v' = 2\nlemma slow: v < 4\nlemma ahead: x >= 0";
    let decision = run(&system(text), Method::Cegar, 2, Duration::from_millis(500)).unwrap();
    assert_ne!(is_reached(&decision.answers[0]), Some(false));
    assert_ne!(is_reached(&decision.answers[1]), Some(true));
}

#[test]
fn a_fault_ends_the_shortest_trace_even_in_a_variable_that_no_lemma_reads() {
    let text =
        "model m\nvar n: int in 0..=3 = 0\nvar idle: int = 0\ntransition up { n := n + 1; idle := idle + 2 }";
    let overflow = trace(text, 0);
    assert!(overflow.fault.is_some() && overflow.steps.len() == 4);
}

#[test]
fn a_depth_bounds_the_search_and_proves_nothing() {
    let text = "model m\nvar n: int = 0\ntransition up { n := n + 1 }\nlemma small: n < 5";
    assert!(matches!(answers(system(text), Method::Bmc { depth: Some(4) })[0], Answer::NoneWithin(4)));
    assert_eq!(trace(text, 0).steps.len(), 5);
}

#[test]
fn the_portfolio_gives_a_shortest_trace() {
    let text = "model m\nvar n: int = 0\ntransition one { n := n + 1 }\ntransition five { n := n + 5 }\nlemma l: n != 42";
    let Answer::Reached(trace) = &answers(system(text), Method::Cegar)[0] else { panic!("it is reached") };
    assert_eq!(trace.steps.len(), 10);
}

#[test]
fn a_relation_that_the_model_does_not_mention_is_found_and_is_needed() {
    let text = "(set-logic HORN) (declare-fun P (Real Real Real) Bool)
        (assert (forall ((n Real)) (=> (>= n 0.0) (P 0.0 0.0 n))))
        (assert (forall ((x Real) (y Real) (n Real)) (=> (P x y n) (P (+ x 1.0) (+ y 2.0) n))))
        (assert (forall ((x Real) (y Real) (n Real)) (=> (and (P x y n) (<= x n) (> y (* 2.0 n))) false)))";
    let system = load_horn("test.smt2", text, &Request::default()).unwrap().system;
    let Answer::Never(proof) = answers(system, Method::Cegar).swap_remove(0) else { panic!("it is safe") };
    assert!(proof.induction_depth >= 1 && !proof.obligations.is_empty());
    for (name, conjuncts) in &proof.obligations {
        assert!(certify(conjuncts, &budget(AMPLE)).is_ok(), "{name}");
        assert!(certify(&conjuncts[..1], &budget(AMPLE)).is_err(), "{name}");
    }
}

#[test]
fn nothing_is_proved_that_the_outside_solver_has_not_confirmed() {
    let model = system("model m\nvar n: int = 0\nlemma zero: n == 0");
    let (budget, absent) = (budget(Duration::from_millis(200)), External::new("/nonexistent/z3"));
    let job = Job { method: Method::Cegar, threads: 1, budget: &budget, external: Some(&absent) };
    assert!(matches!(decide(&model, &job, &mut |_, _| {}).unwrap().answers[..], [Answer::Open(_)]));
}

#[test]
fn locks_are_open_and_no_initial_state_is_an_error() {
    let mut model = system("model m\nvar n: int = 0\ntransition up { n := n + 1 }");
    model.properties.extend(Property::built_in());
    let answers = run(&model, Method::Cegar, 1, AMPLE).unwrap().answers;
    assert!(matches!(answers[..], [Answer::Open(_), Answer::Open(_), Answer::Never(_)]));
    let empty = run(&system("model m\nvar n: int = 0\ninvariant n > 0"), Method::Cegar, 1, AMPLE);
    assert!(matches!(empty, Err(InstanceError::Invalid(why)) if why.message == NO_INITIAL_STATE));
}
