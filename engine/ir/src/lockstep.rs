//! Systems of phase event automata.

use crate::VarId;

/// What is known of a system whose one rendezvous has all its components. The first has one transition,
/// which chooses every shared variable. The others only constrain that choice, and write variables of their own.
#[derive(Clone, Debug, Default)]
pub struct Lockstep {
    /// What may occur in a step, alone or together.
    pub events: Vec<Signal>,
    /// The components that test a requirement. Each forbids nothing: it can start in its first location,
    /// and stay there by its first transition.
    pub tests: Vec<usize>,
    /// The variables of events, clocks and the like, which traces for people leave out.
    pub internal: Vec<VarId>,
}

/// An event, as shared variables.
#[derive(Clone, Debug)]
pub struct Signal {
    /// What traces call it.
    pub name: String,
    /// Whether it occurred in the last step.
    pub occurs: VarId,
    /// The data that it then carried.
    pub message: Vec<VarId>,
}
