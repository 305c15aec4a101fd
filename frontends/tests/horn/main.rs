//! Horn clauses, from their text to the runs of the reference interpreter.

mod errors;
mod meaning;
mod robustness;
mod shape;

use polytick_frontends::{Diagnostics, Request, load_horn};
use polytick_ir::System;

/// Uses every construct once.
const SAMPLE: &str = r#"(set-logic HORN) (set-info :source |two
lines|) (set-info :note "a ""quoted"" word") ; a comment
(declare-fun |loop head| (Int Real Bool) Bool)
(declare-fun done (Int) Bool)
(define-fun even ((n Int)) Bool (exists ((k Int)) (= n (* 2 k))))
(assert (! (forall ((n Int)) (=> (<= 0 n 1) (|loop head| n 0.5 true))) :named fact))
(assert (forall ((n Int) (r Real) (b Bool) (c Bool) (m Int))
  (=> (and (|loop head| n r b) (let ((s (+ n 1))) (= m (ite (xor b c) s (div s 2)))) (distinct m 3 4))
      (|loop head| m (/ (to_real (abs n)) 2) (not b)))))
(assert (forall ((n Int) (r Real) (b Bool)) (=> (and (|loop head| n r b) (even n)) (done (mod (to_int r) 3)))))
(assert (forall ((n Int)) (=> (done n) (< n 3))))
(check-sat) (exit)"#;

fn try_load(text: &str) -> Result<System, Diagnostics> {
    load_horn("m.smt2", text, &Request::default()).map(|model| model.system)
}

fn system(text: &str) -> System {
    try_load(text).unwrap_or_else(|errors| panic!("{errors}"))
}
