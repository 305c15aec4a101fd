//! Refutations, and their checker.
//!
//! A proof is a list of [`Step`]s, each of which adds clauses over terms. The checker searches for
//! nothing: it trusts the normal forms of the IR, exact arithmetic and unit propagation.

#![forbid(unsafe_code)]

mod arithmetic;
mod clauses;
mod proof;
mod steps;

pub use proof::{Combination, Equation, Step, Summand, Theory, application, boxed, cases, congruence};
pub use proof::{meaning, unboxed, with_boxes};
pub use steps::{Confirmed, check};
