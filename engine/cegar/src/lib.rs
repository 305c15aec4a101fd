//! Decides safety properties with a solver, in dense time and with parameters left symbolic.
//!
//! Each property of an instance becomes a transition system of three formulas. Bounded model
//! checking, k-induction and IC3 race on it. No search is trusted: a trace counts once the
//! interpreter has replayed it, and a proof once its obligations have been confirmed.

#![forbid(unsafe_code)]

mod bmc;
mod decide;
mod export;
mod ic3;
mod induction;
mod machine;
mod proof;
mod replay;
mod steps;
mod task;
mod time;
mod turns;
mod unroll;

pub use decide::{Answer, Decision, Job, Method, decide};
pub use export::export;
pub use proof::Proof;
