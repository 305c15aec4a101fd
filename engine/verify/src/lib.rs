//! The entry point of the library: picks and runs engines for the properties of a system.

#![forbid(unsafe_code)]

mod report;
mod settings;

pub use polytick_search::{Budget, Exhausted, Progress};
pub use report::{Outcome, Report, Stats, Verdict};
pub use settings::{Engine, Settings, StepSize};
