//! Work-stealing exploration, visited stores, cycles and budgets. Nothing here knows what a state means.

pub mod archive;
mod budget;
mod crew;
mod cycles;
mod dictionary;
mod explorer;
mod flat;
mod graph;
mod history;
mod marks;
mod numbering;
mod reductions;
mod tree;
mod visited;
mod words;

pub use budget::{Budget, Exhausted, Progress};
pub use crew::Crew;
pub use cycles::{Cycles, Knot};
pub use explorer::{Expander, Explorer, Plan, Stop, Successors};
pub use flat::{MARK, hash};
pub use graph::{Arrow, Fan, Graph, Links, Unfolder};
pub use history::{History, Visit};
pub use marks::{Acceptance, Marks};
pub use reductions::{Reduction, Reductions};
pub use visited::{LEAST_FOLDED_WIDTH, Prober, Visited};
