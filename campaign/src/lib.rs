//! Campaigns: many jobs of `check` or `prove`, each a process of its own, with results that survive
//! any interruption.
//!
//! [`Plan::read`] expands a campaign file into jobs, a [`Journal`] says which of them have a result
//! that still holds, and a [`Runner`] or [`slurm`] runs the rest.

mod compare;
mod csv;
mod journal;
mod junit;
mod options;
mod page;
mod plan;
mod process;
mod record;
mod runner;
pub mod slurm;
mod supervision;
mod sweep;

pub use compare::{ChangedTime, ChangedVerdict, Comparison, Tolerance, compare};
pub use csv::write_csv;
pub use journal::{Journal, read_results, replace_file};
pub use junit::write_junit;
pub use page::{html_report, plots};
pub use plan::{Job, Plan};
pub use record::{Ending, JobSettings, Machine, PropertyResult, Record, exit_status, median};
pub use runner::{Program, Runner};
pub use supervision::{AS_JOB, Supervised};

/// An error about a file.
fn cannot(verb: &str, path: &std::path::Path, why: impl std::fmt::Display) -> String {
    format!("cannot {verb} `{}`: {why}", path.display())
}
