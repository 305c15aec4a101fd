//! The closures, on automata whose quotients are known.

use std::time::Duration;

use polytick_ir::{Property, Term};
use polytick_symbolic::{Failure, Keep, Quotient, Space, bisimilarity, trace_equivalence};
use polytick_testing::system;

use crate::support::budget;

/// The quotients by bisimilarity and by traces, for the conditions of the model's lemmas.
fn quotients(text: &str, time: Duration) -> [Result<Quotient, Failure>; 2] {
    let system = system(text);
    [bisimilarity, trace_equivalence].map(|closure| {
        let space = Space::new(&system, &Keep::All, &budget(time))?;
        let conditions = space.instance().properties.iter().filter_map(Property::condition);
        let (universe, observables) =
            (space.universe()?, conditions.map(|it| it.term).collect::<Vec<Term>>());
        let quotient = closure(&space, &universe, &observables)?;
        let rest = quotient.classes.iter().fold(universe, |rest, class| {
            assert!(rest.includes(class), "classes overlap");
            rest.diff(class)
        });
        assert!(rest.is_empty());
        Ok(quotient)
    })
}

#[test]
fn a_late_choice_has_the_traces_of_an_early_one_and_is_not_bisimilar() {
    // From 0, `a` then `b` or `c`; from 1, `a` and then no choice is left.
    let text = "model m var s: int in 0..=6 init s <= 1
        transition t(to in 2..=6) when (s == 0 && to == 2) || (s == 1 && to in 3..=4)
            || (s == 2 && to >= 5) || (s in 3..=4 && to == s + 2) { s := to }
        lemma a: s in 2..=4 lemma b: s == 5 lemma c: s == 6";
    let [by_steps, by_traces] = quotients(text, Duration::from_secs(60)).map(Result::unwrap);
    assert_eq!((by_steps.classes.len(), by_traces.classes.len()), (7, 6));
    assert_eq!(by_steps.successors.iter().map(Vec::len).sum::<usize>(), 7);
}

#[test]
fn two_clocks_give_the_regions_of_the_unit_square() {
    let text = "model m var x: real = 0 var y: real = 0 flow x' = 1 flow y' = 1
        invariant 0 <= x <= 1 && 0 <= y <= 1
        lemma a: x == 0 lemma b: x == 1 lemma c: y == 0 lemma d: y == 1";
    for quotient in quotients(text, Duration::from_secs(60)) {
        assert_eq!(quotient.unwrap().classes.len(), 11);
    }
}

#[test]
fn a_closure_that_has_no_end_stops_with_its_budget() {
    let text = "model m var x: real = 1 transition halve { x := x / 2 } lemma small: x <= 1";
    for quotient in quotients(text, Duration::from_millis(200)) {
        assert!(matches!(quotient, Err(Failure::Exhausted(_))));
    }
}
