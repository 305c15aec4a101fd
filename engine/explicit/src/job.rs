//! What a search is asked, and what it answers.

use std::fmt;

use polytick_ir::{Num, Remark, Trace};
use polytick_search::{Budget, Crew, Exhausted, Reductions};

use crate::Checkpoint;

/// How far a sampled time step goes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum StepSize {
    /// This positive duration.
    Fixed(Num),
    /// To the next moment at which a guard, an invariant or a tick condition changes.
    Max,
}

impl fmt::Display for StepSize {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            StepSize::Fixed(duration) => duration.fmt(f),
            StepSize::Max => f.write_str("max"),
        }
    }
}

/// One search for all the properties of a system.
#[derive(Clone, Debug)]
pub struct Job<'a> {
    /// How time is sampled, if the system is timed.
    pub step: StepSize,
    /// Only states earlier than this are explored.
    pub before: Option<Num>,
    /// How many traces to find for each property.
    pub solutions: usize,
    /// For each property, whether it needs no more traces; all need them where the list ends.
    pub answered: Vec<bool>,
    /// Whether to search to the end for `well_defined` alone, once all else is answered.
    pub insist_on_well_defined: bool,
    /// Those that may be used.
    pub reductions: Reductions,
    /// How many states are expanded exactly before the rules are compiled. They show which ranges
    /// to pack for, and a tiny model is done before a compiler would be.
    pub warm_up: u64,
    /// How many states are searched before partial-order reduction is considered.
    pub plain_states: u64,
    /// The bytes of history that are kept for traces before any is wanted. Past them, a violation
    /// costs a second search.
    pub spare_history: usize,
    /// Where [`search`](crate::search) saves itself, and goes on from.
    pub checkpoint: Option<&'a Checkpoint>,
    /// The threads.
    pub crew: &'a Crew,
    /// The limits.
    pub budget: &'a Budget,
}

impl<'a> Job<'a> {
    /// A search with no time bound for one trace per property.
    pub fn new(step: StepSize, crew: &'a Crew, budget: &'a Budget) -> Job<'a> {
        Job {
            step,
            before: None,
            solutions: 1,
            answered: Vec::new(),
            insist_on_well_defined: false,
            reductions: Reductions::default(),
            warm_up: 128,
            plain_states: 250_000,
            spare_history: 2 << 20,
            checkpoint: None,
            crew,
            budget,
        }
    }
}

/// Why a search ended.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Ending {
    /// Every state in scope was expanded.
    #[default]
    Complete,
    /// Every property but `well_defined` had its traces.
    Answered,
    /// The budget ran out.
    Exhausted(Exhausted),
    /// The model is beyond this engine.
    Unsupported(Remark),
}

/// What a search found out about one property.
#[derive(Clone, Debug, Default)]
pub struct Goal {
    /// Counterexamples, or witnesses of a `reachable` query, that the interpreter has replayed.
    pub traces: Vec<Trace>,
    /// Why the lack of a trace shows nothing, if it does not.
    pub doubt: Option<Remark>,
}

/// The answer to a [`Job`].
#[derive(Clone, Debug, Default)]
pub struct Findings {
    /// For each property of the system.
    pub goals: Vec<Goal>,
    /// Why the search ended.
    pub ending: Ending,
    /// Every state earlier than this was expanded.
    pub time: Num,
    /// In an untimed model, every state fewer steps than this from the start was expanded.
    pub depth: u64,
    /// Whether some choice had infinitely many values, of which a grid was tried.
    pub on_grid: bool,
    /// The length that sequences were kept to, if one would have grown past it.
    pub sequence_length: Option<usize>,
    /// Whether some step or property could be ill defined, going by the declared ranges alone.
    pub may_fault: bool,
    /// Those that were used.
    pub reductions: Reductions,
    /// Whether no step led to the bound on time, and none could have, so that it limits nothing.
    pub is_closed: bool,
    /// Whether machine code expanded the last states.
    pub compiled: bool,
    /// Whether a time step was seen to change a variable.
    pub moved: bool,
    /// The vacuity that the search established.
    pub warnings: Vec<Remark>,
    /// The distinct states found.
    pub states: u64,
    /// The steps followed.
    pub transitions: u64,
}
