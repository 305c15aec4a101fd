//! What to check, and how.

use std::num::NonZeroUsize;
use std::sync::Arc;

use polytick_explicit::{Checkpoint, StepSize};
use polytick_ir::Num;
use polytick_search::{Budget, Reductions};

/// Which engine decides.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Engine {
    /// Those that suit the model. It ends on its own.
    #[default]
    Auto,
    /// Enumeration of untimed or time-sampled states.
    Explicit,
    /// Zones for timed automata, and else polyhedra, in dense time.
    Regions,
    /// IC3, k-induction and unrolling, on the embedded solver.
    Cegar,
    /// Unrolling alone.
    Bmc,
    /// Induction, for any size; on a model of one size, `Cegar` and `Regions` take what it leaves.
    Induction,
}

/// The options of [`check`](crate::check).
#[derive(Clone, Debug)]
pub struct Settings {
    /// The properties to decide, by name, built-in ones included; all the declared ones if empty.
    pub properties: Vec<String>,
    /// Which engine decides. A `step` or a `before` selects the explicit one.
    pub engine: Engine,
    /// The sampling step; 1 if only `before` is given.
    pub step: Option<StepSize>,
    /// Only states earlier than this are explored.
    pub before: Option<Num>,
    /// Whether states that cannot matter may be merged or left out.
    pub reduce: bool,
    /// The reductions that `reduce` then allows.
    pub reductions: Reductions,
    /// Whether proofs keep their invariants, for certificates.
    pub certify: bool,
    /// The most steps that [`Engine::Bmc`] unrolls.
    pub depth: Option<u64>,
    /// Whether induction may add lemmas to the stated ones.
    pub infer: bool,
    /// The lemmas that induction takes on trust, by name.
    pub assume: Vec<String>,
    /// An SMT solver, `z3` or `cvc5`, to confirm obligations in place of the embedded one.
    pub solver: Option<String>,
    /// How many traces to find for each property, each ending in another state.
    pub solutions: NonZeroUsize,
    /// Where [`Engine::Explicit`] saves its search, and goes on from.
    pub checkpoint: Option<Arc<Checkpoint>>,
    /// The seed of randomised searches, which [`Engine::Explicit`] then runs in place of a whole one.
    pub hunt: Option<u64>,
    /// The most threads to use.
    pub threads: NonZeroUsize,
    /// The limits of time and memory.
    pub budget: Budget,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings::within(Budget::default())
    }
}

impl Settings {
    /// The names of the properties that matter; none stands for all.
    pub fn asked_or_assumed(&self) -> Vec<String> {
        if self.properties.is_empty() { Vec::new() } else { [&self.properties[..], &self.assume].concat() }
    }

    /// The reductions that may be used. Several traces must end in states that really differ.
    pub fn allowed_reductions(&self) -> Reductions {
        if self.reduce && self.solutions.get() == 1 { self.reductions } else { Reductions::default() }
    }

    /// The default settings, under this budget.
    pub fn within(budget: Budget) -> Settings {
        Settings {
            properties: Vec::new(),
            engine: Engine::Auto,
            step: None,
            before: None,
            reduce: true,
            reductions: Reductions::ALL,
            certify: false,
            depth: None,
            infer: true,
            assume: Vec::new(),
            solver: None,
            solutions: NonZeroUsize::MIN,
            checkpoint: None,
            hunt: None,
            threads: std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN),
            budget,
        }
    }
}
