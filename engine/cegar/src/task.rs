//! What a search is given: its question, what the searches on it share, and its turn.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock};

use polytick_ir::{Property, System, Term};
use polytick_solver::{self as solver, Doubt, Solver};

use crate::Job;
use crate::machine::Machine;
use crate::steps::Steps;
use crate::turns::Turn;

/// How many conflicts the solver may have before the search looks up: at first, and at most.
const CONFLICTS_PER_LOOK: [u64; 2] = [50, 1000];

/// One property, and what is known about it so far.
pub(crate) struct Question<'a> {
    pub(crate) property: &'a Property,
    pub(crate) machine: Machine,
    /// The searches are to end.
    pub(crate) is_closed: AtomicBool,
    /// No path with fewer states reaches the goal.
    pub(crate) cleared: AtomicU64,
    /// They hold initially, and together every [`Machine::onward`] step keeps them.
    pub(crate) invariants: Mutex<Vec<Term>>,
    /// Held while a proof is confirmed, since one is enough.
    pub(crate) confirming: Mutex<()>,
    /// Why the first search that gave up did.
    pub(crate) obstacle: OnceLock<String>,
}

/// Why a search ends without an answer.
pub(crate) enum Stop {
    /// Its answer is no longer wanted, or the budget has run out.
    Dismissed,
    Stuck(String),
}

pub(crate) fn explain(doubt: Doubt) -> String {
    match doubt {
        Doubt::Exhausted(exhausted) => exhausted.to_string(),
        Doubt::Nonlinear => "the solver cannot decide a formula with products of unknowns".into(),
        Doubt::Integers => "the solver cannot decide a formula over unbounded integers".into(),
        Doubt::Limit => "the solver gave up".into(),
    }
}

pub(crate) struct Task<'a> {
    pub(crate) system: &'a System,
    pub(crate) steps: &'a Steps,
    pub(crate) job: &'a Job<'a>,
    pub(crate) question: &'a Question<'a>,
    pub(crate) queries: &'a AtomicU64,
    pub(crate) turn: Turn<'a>,
}

impl Task<'_> {
    pub(crate) fn machine(&self) -> &Machine {
        &self.question.machine
    }

    pub(crate) fn solver(&self) -> Solver {
        Solver::new(self.job.budget)
    }

    pub(crate) fn go_on(&self) -> Result<(), Stop> {
        let is_over = self.question.is_closed.load(Relaxed) || self.job.budget.check().is_err();
        if is_over { Err(Stop::Dismissed) } else { Ok(()) }
    }

    /// Whether the assumptions, and the clause if there is one, can hold with what is asserted.
    pub(crate) fn is_possible(
        &self,
        solver: &mut Solver,
        assumptions: &[Term],
        clause: Option<&[Term]>,
    ) -> Result<bool, Stop> {
        self.queries.fetch_add(1, Relaxed);
        let mut conflicts = CONFLICTS_PER_LOOK[0];
        loop {
            solver.set_conflict_limit(Some(conflicts));
            self.turn.offer();
            self.go_on()?;
            let answer = match clause {
                Some(clause) => solver.check_with_clause(assumptions, clause),
                None => solver.check(assumptions),
            };
            match answer {
                solver::Answer::Sat => return Ok(true),
                solver::Answer::Unsat => return Ok(false),
                solver::Answer::Unknown(Doubt::Limit) => conflicts = CONFLICTS_PER_LOOK[1].min(conflicts * 2),
                solver::Answer::Unknown(doubt) => return self.go_on().and(Err(Stop::Stuck(explain(doubt)))),
            }
        }
    }
}

impl<'a> Question<'a> {
    pub(crate) fn new(property: &'a Property, machine: Machine) -> Question<'a> {
        Question {
            property,
            machine,
            is_closed: AtomicBool::new(false),
            cleared: AtomicU64::new(0),
            invariants: Mutex::default(),
            confirming: Mutex::default(),
            obstacle: OnceLock::new(),
        }
    }

    /// Notes why a search ended.
    pub(crate) fn give_up(&self, why: String) {
        self.obstacle.get_or_init(|| why);
    }
}
