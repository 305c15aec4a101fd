//! The reference interpreter: what a [`System`] means, written to be plainly right, not fast.
//!
//! It runs the system as the front end delivered it, on structured values, and shares nothing
//! with instantiation or with any engine. No trace is reported before it has replayed it.

mod evaluate;
mod fire;
mod locks;
mod options;
mod replay;
mod sweep;
mod tick;

pub use evaluate::{Evaluator, MAX_DOMAIN};
pub use options::{GRID, Options, combinations};
pub use replay::Rejection;
pub use sweep::Piece;

use crate::{
    Action, Checked, Component, Dynamics, Local, Phase, Remark, Role, Span, State, System, Value, VarId,
};

/// Why a step is not taken, or a term has no value.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    /// The model does not allow it.
    #[error("{0}")]
    Disabled(Remark),
    /// It is not well defined.
    #[error("{0}")]
    Fault(Remark),
    /// It cannot be computed.
    #[error("{0}")]
    Unsupported(Remark),
}

impl Refusal {
    fn disabled(span: Span, message: impl Into<String>) -> Refusal {
        Refusal::Disabled(Remark::new(span, message))
    }

    fn unsupported(message: impl Into<String>) -> Refusal {
        Refusal::Unsupported(Remark::new(Span::default(), message))
    }

    /// The reason, with its place.
    pub fn remark(&self) -> &Remark {
        let (Refusal::Disabled(remark) | Refusal::Fault(remark) | Refusal::Unsupported(remark)) = self;
        remark
    }
}

/// Takes steps of a system, one at a time.
#[derive(Clone, Copy)]
pub struct Interpreter<'a> {
    system: &'a System,
    keep_going: &'a (dyn Fn() -> bool + Sync),
}

/// Dynamics that govern a state, with the member index that their terms may read.
struct InForce<'a> {
    member: Option<(Local, Value)>,
    dynamics: &'a Dynamics,
}

impl<'a> Interpreter<'a> {
    /// An interpreter of this system.
    pub fn new(system: &'a System) -> Interpreter<'a> {
        Interpreter { system, keep_going: &|| true }
    }

    /// The same interpreter, but listing steps and judging locks, which can take long, end in
    /// [`Refusal::Unsupported`] once `keep_going` says no.
    pub fn only_while(self, keep_going: &'a (dyn Fn() -> bool + Sync)) -> Interpreter<'a> {
        Interpreter { keep_going, ..self }
    }

    fn poll(&self) -> Result<(), Refusal> {
        if (self.keep_going)() { Ok(()) } else { Err(Refusal::unsupported("the budget ran out")) }
    }

    /// The initial state in which the variables with no initial value have the ones given. `given`
    /// also sees the values of the earlier variables.
    pub fn initial(&self, mut given: impl FnMut(VarId, &[Value]) -> Option<Value>) -> Result<State, Refusal> {
        let time = self.system.start_time.clone();
        let mut values = Vec::new();
        for (id, variable) in self.system.declared() {
            let mut earlier = Evaluator::new(&values, time.clone());
            let value = match &variable.initial {
                Some(initial) => earlier.checked(initial)?,
                None => given(id, &values).ok_or_else(|| {
                    Refusal::Unsupported(Remark::new(
                        variable.span,
                        format!("`{}` has no value", variable.full_name()),
                    ))
                })?,
            };
            if !earlier.fits(&value, variable.ty)? {
                let what = if variable.role == Role::Constant { "value" } else { "initial value" };
                let message = format!("the {what} of `{}` is outside its range", variable.full_name());
                return Err(Refusal::Fault(Remark::new(variable.span, message)));
            }
            values.push(value);
        }
        let state = State { time, values, phase: self.phase_on_arrival() };
        let mut evaluator = Evaluator::of(&state);
        for condition in self.system.assumptions.iter().chain(&self.system.initial) {
            if !evaluator.checked_holds(condition)? {
                return Err(Refusal::disabled(Span::default(), "an initial condition does not hold"));
            }
        }
        self.require_invariants(&state)?;
        Ok(state)
    }

    /// The state after a step.
    pub fn step(&self, state: &State, action: &Action) -> Result<State, Refusal> {
        match action {
            Action::Fire(firing) => self.fire(state, firing),
            Action::Tick(tick) => self.tick(state, tick),
        }
    }

    fn phase_on_arrival(&self) -> Phase {
        if self.system.positive_dwell { Phase::Dwelling } else { Phase::Free }
    }

    fn require_invariants(&self, state: &State) -> Result<(), Refusal> {
        let in_force = self.in_force(state)?;
        if !all_are(true, &mut Evaluator::of(state), &in_force, |dynamics| &dynamics.invariants)? {
            return Err(Refusal::disabled(Span::default(), "an invariant would not hold"));
        }
        Ok(())
    }

    fn in_force(&self, state: &State) -> Result<Vec<InForce<'a>>, Refusal> {
        let mut in_force = Vec::new();
        for component in &self.system.components {
            for member in members(component, &mut Evaluator::of(state))? {
                in_force.push(InForce { member, dynamics: &component.dynamics });
            }
            if let (Some(automaton), Some(location)) = (&component.automaton, location(component, state)) {
                in_force.push(InForce { member: None, dynamics: &automaton.locations[location] });
            }
        }
        Ok(in_force)
    }
}

/// The binding of the index for each member of a family; one empty binding for other components.
fn members(component: &Component, evaluator: &mut Evaluator) -> Result<Vec<Option<(Local, Value)>>, Refusal> {
    let Some(index) = component.member else { return Ok(vec![None]) };
    Ok(evaluator.domain(index.ty)?.into_iter().map(|value| Some((index, value))).collect())
}

fn location(component: &Component, state: &State) -> Option<usize> {
    state.values[component.automaton.as_ref()?.variable.index()].as_number()?.to_usize()
}

/// Whether every clause of one kind has this truth value. All are evaluated, so that a fault in any
/// of them is found.
fn all_are(
    expected: bool,
    evaluator: &mut Evaluator,
    in_force: &[InForce],
    clauses: fn(&Dynamics) -> &Vec<Checked>,
) -> Result<bool, Refusal> {
    let mut all = true;
    for InForce { member, dynamics } in in_force {
        for clause in clauses(dynamics) {
            all &= evaluator.with(member.clone(), |inner| inner.checked_holds(clause))? == expected;
        }
    }
    Ok(all)
}
