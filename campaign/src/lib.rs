//! Campaigns: many jobs of `check` or `prove`, each a process of its own, with results that survive
//! any interruption.

mod record;

pub use record::{Ending, JobSettings, Machine, PropertyResult, Record};
