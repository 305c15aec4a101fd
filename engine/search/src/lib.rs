//! Work-stealing exploration, visited stores and budgets. Nothing here knows what a state means.

mod budget;
mod crew;
mod explorer;
mod history;
mod visited;
mod words;

pub use budget::{Budget, Exhausted, Progress};
pub use crew::Crew;
pub use explorer::{Expander, Explorer, Plan, Stop, Successors};
pub use history::{History, Visit};
pub use visited::{MARK, Prober, Visited};
