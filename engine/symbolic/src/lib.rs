//! The symbolic engine: sets of states of a linear hybrid system, in dense time.
//!
//! A state is a discrete part and a point. A [`Space`] says which variable is which, and turns the
//! terms of a system into polyhedra as discrete states are met, so components are composed on the
//! fly. A [`Region`] is a finite union of polyhedra for each discrete state, and [`decide`]
//! settles safety properties with no tuning.

#![forbid(unsafe_code)]

mod branching;
mod decide;
mod enumerate;
mod flow;
mod follow;
mod jumps;
mod linear;
mod liveness;
pub mod ltl;
mod mode;
mod reach;
mod region;
mod search;
mod shadow;
mod slots;
mod space;
mod trail;
mod vacuity;
mod watch;

pub use branching::{
    Objective, Quotient, Rule, Solution, bisimilarity, satisfying, solve_game, trace_equivalence,
};
pub use decide::{Answer, Decision, Invariant, Job, decide};
pub use reach::{Reached, parameters_answering, reach};
pub use region::{Projection, Region, Valuation};
pub use search::Effort;
pub use shadow::HalfPlane;
pub use space::{Direction, Failure, Keep, Space, variable_named};
