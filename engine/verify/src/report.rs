//! What a check found.

use std::fmt;
use std::sync::Arc;

use polytick_ir::{Claim, Interpreter, Property, Remark, System, Trace};
use polytick_prover::{LemmaScore, OpenCase};
use polytick_symbolic::Invariant;

/// What is known about a property.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// True of every run, in dense time and with no bound. A `reachable` query has its witness.
    Proved,
    /// False. The reference interpreter has replayed the trace; a `reachable` query has none.
    Violated,
    /// Not violated within the scope.
    Bounded,
    /// Undecided, for a reason that is given.
    Unknown,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(match self {
            Verdict::Proved => "proved",
            Verdict::Violated => "violated",
            Verdict::Bounded => "bounded",
            Verdict::Unknown => "unknown",
        })
    }
}

/// The result for one property.
#[derive(Clone, Debug)]
pub struct Outcome {
    /// The name of the property.
    pub property: String,
    /// What is known.
    pub verdict: Verdict,
    /// The engine that says so.
    pub engine: &'static str,
    /// The limits of the search, such as `step` and `before`, by name.
    pub scope: Vec<(String, String)>,
    /// Whether the user asked for every limit in the scope.
    pub scope_was_asked: bool,
    /// Whether the search closed before its bound on time, so that the verdict holds for all time at its step.
    pub holds_for_all_time: bool,
    /// Why the verdict is `unknown`, what went wrong where `well_defined` is violated, or why a
    /// `reachable` query has no witness.
    pub reason: Option<Remark>,
    /// Replayed counterexamples or witnesses, the earliest first.
    pub traces: Vec<Trace>,
    /// With a trace, in a model with symbolic parameters: exactly the values for which there is
    /// one, as a condition; or why that is not known.
    pub parameters: Option<Result<String, Remark>>,
    /// What proves it, under [`Settings::certify`](crate::Settings::certify).
    pub invariant: Option<Arc<Invariant>>,
    /// Likewise, the obligations of a proof on the solver, as SMT-LIB.
    pub obligations: Option<String>,
    /// The lemmas that a search on the solver proved it with.
    pub lemmas: Vec<String>,
    /// Where induction stopped.
    pub open_case: Option<OpenCase>,
    /// For automata in lockstep: those that the verdict rests on, and how many there are in all.
    pub components: Option<(Vec<String>, usize)>,
    /// Where a `mu` or `control` property holds.
    pub satisfaction: Option<Satisfaction>,
}

/// A set of states is a list of convex conditions, of which one holds.
#[derive(Clone, Debug)]
pub struct Satisfaction {
    /// The states that satisfy the formula, or from which the controller wins.
    pub region: Vec<String>,
    /// Each transition that the controller takes, with the states in which it does.
    pub strategy: Vec<(String, Vec<String>)>,
}

impl Outcome {
    /// A verdict with no scope and no evidence.
    pub(crate) fn new(property: &Property, verdict: Verdict, engine: &'static str) -> Outcome {
        Outcome {
            property: property.name.clone(),
            verdict,
            engine,
            scope: Vec::new(),
            scope_was_asked: true,
            holds_for_all_time: false,
            reason: None,
            traces: Vec::new(),
            parameters: None,
            invariant: None,
            obligations: None,
            lemmas: Vec::new(),
            open_case: None,
            components: None,
            satisfaction: None,
        }
    }

    /// What replayed traces, of which there is at least one, show about a property.
    pub(crate) fn shown_by(
        system: &System,
        property: &Property,
        traces: Vec<Trace>,
        engine: &'static str,
    ) -> Outcome {
        let verdict =
            if let Claim::Reachable(_) = property.claim { Verdict::Proved } else { Verdict::Violated };
        let is_fault = matches!(property.claim, Claim::WellDefined);
        let reason = is_fault.then(|| Interpreter::new(system).fault_of(&traces[0])).flatten();
        Outcome { reason, traces, ..Outcome::new(property, verdict, engine) }
    }
}

/// Why nothing is proved of a model with a reachable fault.
pub(crate) const AFTER_A_FAULT: &str =
    "the model is not well defined, so what follows its fault has no meaning";

/// The work of the engine that decided.
#[derive(Clone, Debug, Default)]
pub struct Stats {
    /// The distinct states that it found, or the polyhedra that it stored.
    pub states: u64,
    /// The discrete states that those polyhedra belong to.
    pub discrete_states: Option<u64>,
    /// Whether those polyhedra are zones.
    pub counts_zones: bool,
    /// The steps that it followed.
    pub transitions: u64,
    /// The cases of a proof by induction.
    pub proof_cases: Option<u64>,
    /// The calls that a search made to the solver.
    pub solver_queries: Option<u64>,
    /// The reductions that it used, so that a state may stand for many.
    pub reductions: polytick_search::Reductions,
    /// The wall-clock time of the whole check.
    pub seconds: f64,
}

/// The result of a check.
#[derive(Clone, Debug, Default)]
pub struct Report {
    /// In source order; `well_defined` comes last, and unasked only if it is violated or unknown.
    pub outcomes: Vec<Outcome>,
    /// The vacuity that the run established.
    pub warnings: Vec<Remark>,
    /// The lemmas that induction proved, with their cases.
    pub score: Vec<LemmaScore>,
    /// The work done.
    pub stats: Stats,
}

impl Report {
    /// 1 if anything is violated; else 3 if anything is unknown, or bounded by a scope that the
    /// user did not ask for; else 0.
    pub fn exit_status(&self) -> u8 {
        let is_open = |o: &Outcome| {
            o.verdict == Verdict::Unknown || (o.verdict == Verdict::Bounded && !o.scope_was_asked)
        };
        if self.outcomes.iter().any(|outcome| outcome.verdict == Verdict::Violated) {
            1
        } else if self.outcomes.iter().any(is_open) {
            3
        } else {
            0
        }
    }
}
