//! The sampled steps of single states, for simulation.

use polytick_ir::{Action, InstanceError, Phase, Refusal, Remark, Span, State, System, Value};
use polytick_search::Budget;

use crate::StepSize;
use crate::exact::Outcome;
use crate::program::Program;
use crate::search::FIRST_ROOM;

/// Lists the steps that the explicit engine would try. It makes room for sequences as they grow.
pub struct Sampler<'a> {
    program: Program<'a>,
    room: usize,
    budget: Budget,
}

fn remark(error: InstanceError, budget: &Budget) -> Remark {
    match error {
        InstanceError::Invalid(remark) | InstanceError::Unsupported(remark) => remark,
        InstanceError::Stopped => Remark::new(Span::default(), budget.reason_to_stop().to_string()),
    }
}

impl<'a> Sampler<'a> {
    /// A sampler of a system at this step.
    pub fn new(system: &'a System, step: &StepSize, budget: &Budget) -> Result<Sampler<'a>, Remark> {
        let budget = budget.clone();
        let program =
            Program::new(system, step, FIRST_ROOM, &budget).map_err(|error| remark(error, &budget))?;
        Ok(Sampler { program, room: FIRST_ROOM, budget })
    }

    /// The initial states, or a grid over them if they are infinitely many.
    pub fn initial_states(&mut self) -> Result<Vec<State>, Remark> {
        Ok(self
            .program
            .initial
            .iter()
            .map(|values| self.program.lift(values, self.program.system.start_time.clone()))
            .collect())
    }

    /// The steps that are enabled in a state, and those that are ill defined there.
    pub fn actions(&mut self, state: &State) -> Result<Vec<Action>, Remark> {
        loop {
            if let Some(actions) =
                self.actions_within_room(state).map_err(|refusal| refusal.remark().clone())?
            {
                return Ok(actions);
            }
            self.room *= 2;
            let roomier = Program::new(self.program.system, &self.program.step, self.room, &self.budget);
            self.program = roomier.map_err(|error| remark(error, &self.budget))?;
        }
    }

    fn actions_within_room(&self, state: &State) -> Result<Option<Vec<Action>>, Refusal> {
        let program = &self.program;
        let Some(mut values) = program.instance.lower(state) else { return Ok(None) };
        values.extend(program.instance.positive_dwell.then_some(Value::Bool(state.phase == Phase::Free)));
        let (mut actions, mut fits) = (Vec::new(), true);
        program.apply(
            &values,
            |rule| program.rules[rule].has_successor(),
            || Ok(()),
            |mut found| {
                fits &= !matches!(found.outcome, Outcome::Outgrows);
                actions.extend(program.action(&values, &mut found)?);
                Ok::<_, Refusal>(())
            },
        )?;
        Ok(fits.then_some(actions))
    }
}
