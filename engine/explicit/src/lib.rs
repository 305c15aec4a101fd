//! The explicit engine: enumerates the states of an untimed model, or of a timed one at sampled times.
//!
//! An instance becomes a program of guarded rules. States are packed into words by a
//! layout, and the rules run as machine code, with exact evaluation behind them for whatever
//! a machine word cannot hold.

mod checkpoint;
mod compile;
mod exact;
mod hunt;
mod job;
mod layout;
mod max_step;
mod pass;
mod program;
mod reduce;
mod reordered;
mod sampler;
mod scale;
mod search;
mod stepper;
mod temporal;
mod vacuity;
mod witness;
mod worker;

pub use checkpoint::Checkpoint;
pub use hunt::{Haul, hunt};
pub use job::{Ending, Findings, Goal, Job, StepSize};
pub use sampler::Sampler;
pub use search::{Listener, search};
pub use temporal::{Refutation, refute};
