//! What a tool must offer to be compared with.

use anyhow::Result;

use crate::Measurement;

/// A question that both tools are asked.
#[derive(Clone, Debug)]
pub struct Case {
    /// What the table and `--only` call it.
    pub name: &'static str,
    /// The call of polytick, from the root of the workspace.
    pub arguments: Vec<String>,
}

/// A peer's best run on a case.
#[derive(Clone, Debug)]
pub struct PeerRun {
    /// Its time and memory.
    pub measurement: Measurement,
    /// The options that made it the best.
    pub options: String,
    /// The states that it counted, if polytick must count as many.
    pub states: Option<u64>,
}

/// A tool to compare with.
pub trait Peer {
    /// What the table calls it.
    fn name(&self) -> &'static str;

    /// The questions, the quickest first.
    fn cases(&self) -> Vec<Case>;

    /// Runs the tool at its best on the case at this position of [`Peer::cases`].
    fn run(&self, position: usize) -> Result<PeerRun>;
}
