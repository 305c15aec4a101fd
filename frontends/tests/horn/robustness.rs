//! Large and damaged inputs.

use polytick_frontends::limits;
use polytick_ir::Instance;

use crate::{SAMPLE, system, try_load};

fn nested_lets(depth: usize, value: &str) -> String {
    let lets = format!("(let ((x {value})) ").repeat(depth);
    format!(
        "(declare-fun P (Int) Bool) (assert (forall ((x Int)) (=> (P x) {lets}(P x){})))",
        ")".repeat(depth)
    )
}

#[test]
fn lets_nest_by_the_thousand() {
    for value in ["(+ x 1)", "(ite (> x 0) (- x 1) x)"] {
        Instance::new(&system(&nested_lets(3000, value)), 0, &|| true).unwrap();
    }
}

#[test]
fn what_grows_too_large_is_refused() {
    let doubling = (1..60)
        .map(|i| format!("(define-fun f{i} ((x Int)) Int (+ (f{0} (* 2 x)) (f{0} (+ (* 2 x) 1))))", i - 1));
    let cases = [
        (nested_lets(limits::DEPTH, "x"), "nest deeper"),
        (
            format!("(assert (let ((x 3)) {}true{}))", "(let ((x (* x x))) ".repeat(40), ")".repeat(40)),
            "bits",
        ),
        (format!("(define-fun f0 ((x Int)) Int x) {}", doubling.collect::<String>()), "steps"),
    ];
    for (text, expected) in cases {
        assert!(try_load(&text).unwrap_err().errors[0].message.contains(expected), "{expected}");
    }
}

#[test]
fn no_mutant_panics() {
    let spaced = SAMPLE.replace('(', " ( ").replace(')', " ) ").replace('\n', " \n ");
    let words: Vec<_> = spaced.split(' ').filter(|word| !word.is_empty()).collect();
    let mut random = fastrand::Rng::with_seed(4);
    let mut accepted = 0;
    for _ in 0..5000 {
        let mut mutant = words.clone();
        for _ in 0..random.usize(1..=2) {
            let (at, other) = (random.usize(..mutant.len()), words[random.usize(..words.len())]);
            match random.u8(..8) {
                0 => drop(mutant.remove(at)),
                1 => mutant.insert(at, other),
                2 => mutant[at] = ["é", "|", "\"", "1.", "-", "()"][random.usize(..6)],
                _ => mutant[at] = other,
            }
        }
        match try_load(&mutant.join(" ")) {
            Ok(system) => accepted += usize::from(Instance::new(&system, 0, &|| true).is_ok()),
            Err(errors) => assert!(!errors.to_string().is_empty()),
        }
    }
    assert!(accepted > 100);
}
