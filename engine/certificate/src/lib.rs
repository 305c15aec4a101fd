//! Certificates: an inductive invariant and its obligations, as an SMT-LIB script.
//!
//! The obligations are written from the terms of an [`Instance`] alone. This crate knows no engine,
//! so a solver that answers `unsat` to each of them confirms a proof without trusting the search.

#![forbid(unsafe_code)]

mod document;
mod horn;
mod obligations;
mod shape;
mod smtlib;
mod step;
mod time;

pub use horn::{Reachability, horn_clauses};
pub use obligations::certificate;
use polytick_ir::{Remark, Span};
pub use smtlib::{escaped, formulas, sort};
pub use time::{Clauses, leg, moving};

fn refusal(message: &str) -> Remark {
    Remark::new(Span::default(), message)
}
