//! Work-stealing exploration, visited stores and budgets. Nothing here knows what a state means.

mod budget;

pub use budget::{Budget, Exhausted, Progress};
