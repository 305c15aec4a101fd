//! Whole runs, and whether one shows what it is said to show.

use super::{Evaluator, Interpreter, Refusal};
use crate::{Action, Claim, Phase, Property, Remark, Span, State, Step, Tick, Trace};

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
        let mut trace = Trace { completion, ..Trace::at(initial.clone()) };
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
            Claim::Temporal(_) => {
                return Err(Refusal::unsupported("a temporal property is judged on a whole run"));
            }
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
}
