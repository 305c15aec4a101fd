//! Linear temporal logic, for any engine.
//!
//! A [`Task`] asks an engine for a run that an [`Automaton`] accepts, and turns what it finds into a
//! trace that [`refutes`] the formula. That judge shares nothing with the translation.

#![forbid(unsafe_code)]

mod automaton;
mod deadlines;
mod drift;
mod fairness;
mod judge;
mod normal;
mod reduce;
mod tableau;
mod task;
mod word;

pub use automaton::{Automaton, Edge, components};
pub use fairness::{Duty, duties};
pub use judge::refutes;
pub use tableau::translate;
pub use task::{Answer, Candidate, Task, Time, with_atoms};
pub use word::{Position, Word};

use polytick_ir::{Remark, Span};

fn remark(message: impl Into<String>) -> Remark {
    Remark::new(Span::default(), message)
}
