//! What a tool must offer to be compared with.

use std::ffi::OsString;
use std::fmt;

use anyhow::Result;

use crate::Measurement;

/// A question that both tools are asked.
#[derive(Clone, Debug)]
pub struct Case {
    /// What the table and `--only` call it.
    pub name: &'static str,
    /// The call of polytick, from the root of the workspace.
    pub arguments: Vec<OsString>,
}

/// What both tools must say about a case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    /// There is no violation in exactly this many states. The case must ask for `--json`.
    States(u64),
    /// Likewise, in dense time.
    DiscreteStates(u64),
    /// The property that the case names holds; with none, no forbidden state is reachable.
    Proved,
    /// The opposite.
    Violated,
}

impl fmt::Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Answer::States(states) => write!(f, "{states} states"),
            Answer::DiscreteStates(states) => write!(f, "{states} discrete states"),
            Answer::Proved => f.write_str("proved"),
            Answer::Violated => f.write_str("violated"),
        }
    }
}

/// A peer's best run on a case.
#[derive(Clone, Debug)]
pub struct PeerRun {
    /// Its time and memory.
    pub measurement: Measurement,
    /// The options that made it the best.
    pub options: String,
    /// What it found.
    pub answer: Answer,
}

/// A tool to compare with.
pub trait Peer {
    /// What the table calls it.
    fn name(&self) -> &'static str;

    /// The questions, the quickest first.
    fn cases(&self) -> Vec<Case>;

    /// If the cases turn off reductions that the tool lacks, the one at this position with them on.
    fn with_reductions(&self, _position: usize) -> Option<(Case, Answer)> {
        None
    }

    /// Runs the tool at its best on the case at this position of [`Peer::cases`].
    fn run(&mut self, position: usize) -> Result<PeerRun>;
}
