//! Whether `false` can be derived, by a search with the reference interpreter over small numbers.

use std::collections::BTreeSet;

use polytick_ir::{
    Action, Evaluator, Firing, Interpreter, Move, Num, State, Term, Type, Value, combinations,
};

use crate::system;

const DEPTH: usize = 6;

fn choices(types: impl Iterator<Item = Type>) -> Vec<Vec<Value>> {
    let values = |ty: Type| match ty {
        _ if ty.is_bool() => vec![Value::Bool(false), Value::Bool(true)],
        _ if ty.is_integer() => (-4..=4).map(|n| Num::int(n).into()).collect(),
        _ => (-4..=4).map(|n| Num::ratio(n, 2).into()).collect(),
    };
    combinations(&types.map(values).collect::<Vec<_>>()).unwrap()
}

fn is_refuted(text: &str) -> bool {
    let system = system(text);
    let interpreter = Interpreter::new(&system);
    let query = system.properties[0].condition().unwrap();
    let starts = choices(system.variables.iter().map(|variable| variable.ty));
    let start = |values: &Vec<Value>| {
        interpreter.initial(|id, _| system.variable(id).initial.is_none().then(|| values[id.index()].clone()))
    };
    let mut level: BTreeSet<State> = starts.iter().flat_map(start).collect();
    assert!(!level.is_empty(), "{text}");
    for _ in 0..DEPTH {
        if level.iter().any(|state| !Evaluator::of(state).checked_holds(query).unwrap()) {
            return true;
        }
        for state in std::mem::take(&mut level) {
            for (at, transition) in system.components[0].transitions.iter().enumerate() {
                let open: Vec<Term> = transition.chosen.iter().map(|place| place.term).collect();
                let types = transition.parameters.iter().map(|p| p.ty).chain(open.iter().map(|t| t.ty()));
                for mut arguments in choices(types) {
                    let places = open.iter().map(|place| Evaluator::of(&state).place(*place).unwrap());
                    let chosen = places.zip(arguments.split_off(transition.parameters.len())).collect();
                    let moves = vec![Move { component: 0, member: None, transition: at, arguments }];
                    level.extend(
                        interpreter.step(&state, &Action::Fire(Firing { rendezvous: None, moves, chosen })),
                    );
                }
            }
        }
    }
    false
}

#[test]
fn operators_have_their_standard_meaning() {
    let truths = [
        "(= (div x 2) (- 2))",
        "(= (div x (- 2)) 2)",
        "(= (mod x 2) (mod x (- 2)) 1)",
        "(= (abs x) 3 (- x) (- 0 x 0))",
        "(= (to_int (/ (to_real x) 2.0)) -2)",
        "(and (is_int x) (not (is_int (/ x 2))))",
        "(and (< x 0 1) (not (< x 1 0)) (>= 0 x x))",
        "(and (distinct x 0 1) (not (distinct x 0 (- 3))))",
        "(xor (< x 0) true true)",
        "(=> (> x 0) false false)",
        "(= (ite (< x 0) 1 2.5) (* 2 0.5))",
        "(let ((x 1) (y x)) (and (= x 1) (= y (- 3))))",
        "(! (= |x| (- 3)) :named it)",
        "(= (twice (twice x)) (- 12))",
    ];
    for truth in truths {
        let text = |condition: &str| {
            format!(
                "(declare-fun P (Int) Bool) (define-fun twice ((y Int)) Int (+ y y)) (assert (P (- 3)))
                 (assert (forall ((x Int)) (=> (and (P x) {condition}) false)))"
            )
        };
        assert!(is_refuted(&text(truth)), "{truth}");
        assert!(!is_refuted(&text(&format!("(not {truth})"))), "{truth}");
    }
}

#[test]
fn runs_are_derivations() {
    let declarations = "(declare-fun P (Int) Bool) (declare-fun Q (Int Int) Bool) (declare-fun R (Real) Bool)
        (declare-fun Z () Bool) (define-fun even ((n Int)) Bool (exists ((k Int)) (= n (* 2 k))))";
    // Clauses, then a body that they can derive and one that they cannot.
    let cases: [(&[&str], &str, &str); 13] = [
        (&["(P 0)", "(=> (and (P x) (< x 3)) (P (+ x 1)))"], "(P 3)", "(P 4)"),
        (&["(Q 1 2)", "(=> (Q x y) (Q y x))"], "(Q 2 1)", "(Q x x)"),
        (&["(P 1)", "(=> (P x) (Q x x))"], "(Q 1 1)", "(Q 1 0)"),
        (&["(P 1)", "(=> (P x) (Q x y))"], "(Q 1 3)", "(Q 0 y)"),
        (&["(P (* 2 x))"], "(P 4)", "(P 3)"),
        (&["(P 2)"], "(P (* 2 x))", "(P (* 3 x))"),
        (&["(R 0.5)", "(R 1.0)", "(=> (R x) (P x))"], "(P 1)", "(P 0)"),
        (&["(P 2)", "(or (not (P x)) (Q x 0) (< x 0))"], "(Q 2 0)", "(Q 0 0)"),
        (&["(P 0)", "(=> (and (P x) (or b c)) (P (+ x (ite b 2 0) (ite c 4 0))))"], "(P 4)", "(P 1)"),
        (&["(Q 2 4)", "(=> (and (Q x y) (even x) (even y)) Z)"], "Z", "(and (Q x y) (even (+ x 1)))"),
        (&["(P 1)", "(=> (exists ((u Int)) (and (P u) (< u x 3))) (Q x 0))"], "(Q 2 0)", "(Q 1 0)"),
        (&["(=> (P x) (P x))", "(=> false (P x))"], "(< 0 x 2)", "(P x)"),
        (&["(P 0)", "(=> (and (P x) (= b (not c)) (not (= c (> x 0))) (not b)) (P 1))"], "(P 1)", "(P 2)"),
    ];
    for (clauses, derivable, underivable) in cases {
        let text = |body: &str| {
            let query = format!("(not {body})");
            let assert = |clause| format!("(assert (forall ((x Int) (y Int) (b Bool) (c Bool)) {clause}))\n");
            declarations.to_owned()
                + &clauses.iter().copied().chain([&*query]).map(assert).collect::<String>()
        };
        assert!(is_refuted(&text(derivable)), "{clauses:?}");
        assert!(!is_refuted(&text(underivable)), "{clauses:?}");
    }
}
