//! Reachability in timed automata, on difference-bound matrices.
//!
//! [`Network::of`] recognises a system whose continuous variables are all clocks, and compiles it.
//! [`explore`] searches its zone graph, and has the reference interpreter replay what it finds.

#![forbid(unsafe_code)]

mod expression;
mod matrix;
mod network;
mod schedule;
mod search;
mod signature;
mod sorting;
mod steps;
mod witness;

pub use network::Network;
pub use search::{Exploration, Job, Shortfall, explore};

/// What about a model is beyond zones.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Unfit(pub &'static str);

type Fit<T> = Result<T, Unfit>;
