//! Campaigns: many jobs of `check` or `prove`, each a process of its own, with results that survive
//! any interruption.

mod compare;
mod csv;
mod journal;
mod junit;
mod page;
mod record;

pub use compare::{ChangedTime, ChangedVerdict, Comparison, Tolerance, compare};
pub use csv::write_csv;
pub use journal::read_results;
pub use junit::write_junit;
pub use page::{html_report, plots};
pub use record::{Ending, JobSettings, Machine, PropertyResult, Record, median};
