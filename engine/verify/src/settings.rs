//! What to check, and how.

use std::num::NonZeroUsize;

use polytick_explicit::StepSize;
use polytick_ir::Num;
use polytick_search::Budget;

/// Which engine decides.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Engine {
    /// Those that suit the model. It ends on its own.
    #[default]
    Auto,
    /// Enumeration of untimed or time-sampled states.
    Explicit,
    /// Polyhedral regions, in dense time.
    Regions,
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
    /// Whether proofs keep their invariants, for certificates.
    pub certify: bool,
    /// How many traces to find for each property, each ending in another state.
    pub solutions: NonZeroUsize,
    /// The most threads to use.
    pub threads: NonZeroUsize,
    /// The limits of time and memory.
    pub budget: Budget,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings {
            properties: Vec::new(),
            engine: Engine::Auto,
            step: None,
            before: None,
            reduce: true,
            certify: false,
            solutions: NonZeroUsize::MIN,
            threads: std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN),
            budget: Budget::default(),
        }
    }
}
