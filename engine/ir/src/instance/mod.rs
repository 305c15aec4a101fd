//! One size of a system, in scalars: what the explorers take.
//!
//! Families become processes, constants become their values, quantifiers are unrolled, and
//! records, variants, arrays and sequences become Booleans and numbers. Processes stay uncomposed.

mod bounds;
mod build;
mod effect;
mod meaning;
mod motion;
mod ranges;
mod restart;
mod scalarise;
mod shape;
mod throughout;

use polytick_number::Num;

pub use bounds::{Bounds, UNKNOWN, take_tightest};
pub use effect::{Assignment, Effect, Resolved};
pub use meaning::{Meaning, Stages};
pub use motion::{FreeRate, Motion, in_powers_of, integral};
pub use ranges::{Interval, Ranges};
pub use restart::{start_from, start_where};
use shape::Shape;
pub use throughout::throughout;

use crate::{
    Checked, Dynamics, Evaluator, Local, Place, Property, Remark, Role, Span, State, Term, Value, VarId,
};

/// Why a system has no instance.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum InstanceError {
    /// The model is in error.
    #[error("{0}")]
    Invalid(Remark),
    /// The model may be right, but is beyond this engine.
    #[error("{0}")]
    Unsupported(Remark),
    /// The caller asked to stop.
    #[error("stopped")]
    Stopped,
}

impl InstanceError {
    /// A construct that is beyond an engine.
    pub fn unsupported(span: Span, message: impl Into<String>) -> InstanceError {
        InstanceError::Unsupported(Remark::new(span, message))
    }
}

/// A system whose terms are all scalar and read the instance's own variables.
#[derive(Clone, Debug)]
pub struct Instance {
    /// The state, and the constants that have no value.
    pub variables: Vec<Scalar>,
    /// What initial states satisfy besides the initial values, the types and the invariants.
    pub initial: Checked,
    /// The processes.
    pub processes: Vec<Process>,
    /// Each rendezvous, for each value of its binders.
    pub meetings: Vec<Meeting>,
    /// The system's properties, in the same order.
    pub properties: Vec<Property>,
    /// The variable that stands for the time since the start, if anything reads that.
    pub now: Option<VarId>,
    /// Whether time can pass.
    pub timed: bool,
    /// Whether time must pass before each discrete step.
    pub positive_dwell: bool,
    /// How many locals are in use; ids from here up are free.
    pub local_count: u32,
    /// Each variable of the system, in terms of the instance's.
    shapes: Vec<Shape>,
}

/// A Boolean or a number of the state.
#[derive(Clone, Debug)]
pub struct Scalar {
    /// Such as `Car[0].x`.
    pub name: String,
    /// Its value. The bounds in this term's type hold in every reachable state.
    pub term: Term,
    /// How it may change.
    pub role: Role,
    /// Its initial value, over earlier variables.
    pub initial: Option<Term>,
    /// Where the system holds it; for a length or a tag, the whole sequence or variant.
    pub place: Option<Place>,
    /// The declaration.
    pub span: Span,
}

/// A component, or a member of a family.
#[derive(Clone, Debug, Default)]
pub struct Process {
    /// The variable that holds the location of an automaton.
    pub location: Option<VarId>,
    /// What governs time in every location. No flow has binders.
    pub dynamics: Dynamics,
    /// What else governs time in each location.
    pub locations: Vec<Dynamics>,
    /// The transitions that it takes alone.
    pub edges: Vec<Edge>,
}

/// A transition of a process, with values for the parameters that have only a few.
#[derive(Clone, Debug)]
pub struct Edge {
    /// The position of the component in the system.
    pub component: usize,
    /// The index of the process in its family.
    pub member: Option<Num>,
    /// The position of the transition in the component.
    pub transition: usize,
    /// The value of each parameter: a literal, or one of `parameters`.
    pub arguments: Vec<Term>,
    /// The parameters that are left open: reals, and integers of a wide range.
    pub parameters: Vec<Local>,
    /// The locations that it leaves and enters, which `effect` also says.
    pub locations: Option<(u32, u32)>,
    /// What it needs and does.
    pub effect: Effect,
}

/// A rendezvous with values for its binders.
#[derive(Clone, Debug)]
pub struct Meeting {
    /// The position of the rendezvous in the system, and those values.
    pub rendezvous: (usize, Vec<Value>),
    /// Who takes part.
    pub seats: Vec<Seat>,
}

/// One process's part in a [`Meeting`].
#[derive(Clone, Debug)]
pub struct Seat {
    /// The position of the process.
    pub process: usize,
    /// It takes one of these.
    pub edges: Vec<Edge>,
    /// Whether it is left out when none of them is enabled.
    pub weak: bool,
}

impl Instance {
    /// The declaration of a variable.
    pub fn variable(&self, id: VarId) -> &Scalar {
        &self.variables[id.index()]
    }

    /// Every variable with its id.
    pub fn declared(&self) -> impl Iterator<Item = (VarId, &Scalar)> {
        (0..).map(VarId).zip(&self.variables)
    }

    /// A term in the names of the model.
    pub fn show(&self, term: Term) -> String {
        term.named(&|id| self.variable(id).name.clone()).to_string()
    }

    /// Every edge, alone or in a meeting.
    pub fn edges(&self) -> impl Iterator<Item = &Edge> {
        let seats = self.meetings.iter().flat_map(|meeting| &meeting.seats);
        self.processes.iter().flat_map(|process| &process.edges).chain(seats.flat_map(|seat| &seat.edges))
    }

    /// All dynamics, each with the condition under which it is in force.
    pub fn all_dynamics(&self) -> impl Iterator<Item = (Term, &Dynamics)> {
        self.processes.iter().flat_map(|process| {
            let location = process.location.map(|id| self.variable(id).term);
            let local = process
                .locations
                .iter()
                .zip(0..)
                .filter_map(move |(d, at)| Some((location?.equals(Term::int(at)), d)));
            [(Term::bool(true), &process.dynamics)].into_iter().chain(local)
        })
    }

    /// Whether some dynamics [judge the length](Dynamics::judges_duration) of a time step.
    pub fn judges_duration(&self) -> bool {
        self.all_dynamics().any(|(_, dynamics)| dynamics.judges_duration())
    }

    /// One kind of clause of all processes, each made to hold trivially where it is not in force.
    pub fn clauses(&self, kind: impl Fn(&Dynamics) -> Vec<Checked>) -> Vec<Checked> {
        let guarded = |(active, dynamics): (Term, _)| {
            kind(dynamics).into_iter().map(move |c| c.map(|t| active.implies(t)))
        };
        self.all_dynamics().flat_map(guarded).collect()
    }

    /// The values of the system's variables, given those of the instance's.
    pub fn lift(&self, scalars: &[Value]) -> Vec<Value> {
        let mut evaluator = Evaluator::new(scalars, Num::ZERO);
        self.shapes.iter().map(|shape| shape.value(&mut evaluator)).collect()
    }

    /// The values of the instance's variables in a state, unless a sequence is too long for it.
    pub fn lower(&self, state: &State) -> Option<Vec<Value>> {
        let mut given = vec![None; self.variables.len()];
        for (shape, value) in self.shapes.iter().zip(&state.values) {
            shape.spread(value, &mut given)?;
        }
        if let Some(now) = self.now {
            given[now.index()] = Some(state.time.clone().into());
        }
        let mut scalars = Vec::new();
        for (value, variable) in given.into_iter().zip(&self.variables) {
            let padding =
                || Evaluator::new(&scalars, Num::ZERO).value(shape::padding(variable.term.ty())).ok();
            scalars.push(value.or_else(padding)?);
        }
        Some(scalars)
    }
}
