//! What is refused, and how the message says so.

use polytick_frontends::{Request, load_horn};

use crate::{SAMPLE, try_load};

#[test]
fn a_refusal_names_the_clause_and_the_line() {
    let cases = [
        ("(=> (and (P x) (P y)) false)", "only linear clauses"),
        ("(or (P x) (P y))", "not a Horn clause"),
        ("(=> (or (P x) (> x 0)) false)", "must be the head, or a conjunct of the body"),
        ("(=> (forall ((z Int)) (< z x)) (P x))", "only `exists`"),
        ("(P (div x y))", "division by a variable"),
        ("(P (mod x 0))", "division by zero"),
        ("(P (* x y))", "a product of two variables"),
        ("(forall ((a (Array Int Int))) (P x))", "arrays are not supported"),
        ("(forall ((a (_ BitVec 8))) (P x))", "bit-vectors are not supported"),
        ("(P #x0f)", "bit-vectors are not supported"),
        ("(P 0.5)", "argument 1 of `P` is of the wrong sort"),
        ("(P x y)", "`P` takes 1 argument, not 2"),
        ("(P (+ x true))", "`+` takes numbers"),
        ("(P xx)", "did you mean `x`?"),
        ("(+ x 1)", "expected a Boolean"),
    ];
    for (clause, expected) in cases {
        let text = format!(
            "(declare-fun P (Int) Bool)\n(assert (P 0))\n(assert (forall ((x Int) (y Int)) {clause}))"
        );
        let message = try_load(&text).unwrap_err().to_string();
        assert!(["clause 2: ", "m.smt2:3:", expected].iter().all(|part| message.contains(part)), "{message}");
    }
}

#[test]
fn other_scripts_are_refused() {
    let cases = [
        ("", "asserts no clause"),
        ("(assert true", "never closed"),
        ("(assert true))", "closes nothing"),
        ("(declare-datatypes ((L 0)) (((nil))))", "datatypes are not supported"),
        ("(declare-fun f (Int) Int)", "only predicates"),
        ("(declare-fun P () Bool) (declare-fun P () Bool)", "already declared"),
        ("(define-fun f () Int (f))", "unknown name `f`"),
        ("(assert true) (check-sat) (assert false)", "after `check-sat`"),
        ("(asert true)", "did you mean `assert`?"),
    ];
    for (text, expected) in cases {
        let message = try_load(text).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
    let request = Request { any: vec!["N".into()], ..Request::default() };
    assert!(
        load_horn("m.smt2", SAMPLE, &request).unwrap_err().to_string().contains("`--any` does not apply")
    );
}
