//! Whole runs, and whether one shows what it is said to show.

use ahash::AHashSet;

use super::{Evaluator, Interpreter, Refusal};
use crate::{Action, Claim, Phase, Property, Remark, Span, State, Step, Tick, Trace};

/// The most states that are visited to show that no transitions lead on to passing time.
const MAX_LOCKED_STATES: usize = 100_000;

/// Why a list of steps is not a run.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("step {step}: {refusal}")]
pub struct Rejection {
    /// The step that cannot be taken, counted from 1; 0 is the initial state.
    pub step: usize,
    /// Why not.
    pub refusal: Refusal,
}

impl Interpreter<'_> {
    /// The run that takes these steps from an initial state. Its last step may be a fault. If it
    /// ends inside a time step, `completion` must finish that time step.
    pub fn run(
        &self,
        initial: &State,
        actions: Vec<Action>,
        completion: Vec<Tick>,
    ) -> Result<Trace, Rejection> {
        let reject = |step, why| Rejection { step, refusal: Refusal::disabled(Span::default(), why) };
        let expected = self.initial(|id, _| initial.values.get(id.index()).cloned());
        if expected.map_err(|refusal| Rejection { step: 0, refusal })? != *initial {
            return Err(reject(0, "this is not an initial state"));
        }
        let mut trace = Trace { initial: initial.clone(), steps: Vec::new(), fault: None, completion };
        let last = actions.len();
        for (step, action) in (1..).zip(actions) {
            let state = match self.step(trace.last_state(), &action) {
                Ok(state) => state,
                Err(Refusal::Fault(fault)) if step == last => {
                    trace.fault = Some(fault);
                    trace.last_state().clone()
                }
                Err(refusal) => return Err(Rejection { step, refusal }),
            };
            trace.steps.push(Step { action, state });
        }
        let mut state = trace.last_state().clone();
        for (step, tick) in (last + 1..).zip(&trace.completion) {
            state = self.tick(&state, tick).map_err(|refusal| Rejection { step, refusal })?;
        }
        if state.phase == Phase::InsideTick && trace.fault.is_none() {
            return Err(reject(last, "the time step is never finished"));
        }
        Ok(trace)
    }

    /// Whether a run refutes a property; or, for a `reachable` query, is a witness of it.
    pub fn shows(&self, trace: &Trace, property: &Property) -> Result<bool, Refusal> {
        let state = trace.last_state();
        Ok(match &property.claim {
            Claim::Always { condition, .. } => !Evaluator::of(state).checked_holds(condition)?,
            Claim::Reachable(condition) => Evaluator::of(state).checked_holds(condition)?,
            Claim::DeadlockFree => self.is_deadlock(state)?,
            Claim::TimelockFree => self.is_timelock(state)?,
            Claim::WellDefined => self.fault_of(trace).is_some(),
        })
    }

    /// What is not well defined at the end of a run: its last step, or a property in its last state.
    pub fn fault_of(&self, trace: &Trace) -> Option<Remark> {
        let mut evaluator = Evaluator::of(trace.last_state());
        let mut conditions = self.system.properties.iter().filter_map(Property::condition);
        trace.fault.clone().or_else(|| {
            conditions.find_map(|condition| match evaluator.check(&condition.checks) {
                Err(Refusal::Fault(fault)) => Some(fault),
                _ => None,
            })
        })
    }

    /// Whether it is certain that no transition can be taken and no time can pass.
    pub fn is_deadlock(&self, state: &State) -> Result<bool, Refusal> {
        Ok(self.moves_on_without_time(state)?.is_some_and(|successors| successors.is_empty()))
    }

    /// Whether the system is timed, and it is certain that time can never pass again.
    pub fn is_timelock(&self, state: &State) -> Result<bool, Refusal> {
        let (mut open, mut seen) = (vec![state.clone()], AHashSet::from([state.clone()]));
        while let Some(state) = open.pop() {
            match self.moves_on_without_time(&state)? {
                Some(next) if seen.len() < MAX_LOCKED_STATES => {
                    open.extend(next.into_iter().filter(|s| seen.insert(s.clone())))
                }
                _ => return Ok(false),
            }
        }
        Ok(self.system.is_timed())
    }

    /// All the successors of a state, if it is certain that time cannot pass and they can be listed.
    fn moves_on_without_time(&self, state: &State) -> Result<Option<Vec<State>>, Refusal> {
        match self.can_delay(state) {
            Ok(Some(false)) => {}
            Err(unsupported @ Refusal::Unsupported(_)) => return Err(unsupported),
            _ => return Ok(None),
        }
        let options = self.firings(state)?;
        let mut successors = Vec::new();
        for firing in &options.found {
            match self.fire(state, firing) {
                Ok(next) => successors.push(next),
                Err(Refusal::Disabled(_)) => {}
                Err(Refusal::Fault(_)) => return Ok(None),
                Err(unsupported) => return Err(unsupported),
            }
        }
        Ok(options.complete.then_some(successors))
    }
}
