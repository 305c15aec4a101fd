//! One run of a system, taken step by step on the reference interpreter.

use std::fmt;

use polytick_ir::{Action, Interpreter, Num, Refusal, Remark, Span, State, Step, System, Trace};
use polytick_record::{Notation, commands};
use polytick_verify::{Budget, Exhausted, Sampler, StepSize};

/// What a run needs as text, which the memory limit must leave room for.
const BYTES_TO_SHOW_A_STEP: usize = 800;
const BYTES_TO_SHOW_A_VALUE: usize = 200;

/// How a simulation samples, and how far it goes.
#[derive(Clone, Debug)]
pub struct Plan {
    /// The length of a random tick, and of a `tick` command without a duration.
    pub step: StepSize,
    /// The run holds only states earlier than this.
    pub before: Option<Num>,
    /// Decides the initial state, if there are several, and every random step.
    pub seed: u64,
    /// The limits of time and memory.
    pub budget: Budget,
}

/// Why a run goes no further.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// Every step that was asked for has been taken.
    Done,
    /// The next step would reach [`Plan::before`].
    TimeBound,
    /// No sampled step is enabled.
    Stuck,
    /// The last step is not well defined.
    Fault,
    /// The budget ran out.
    Exhausted(Exhausted),
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Stop::Done => f.write_str("done"),
            Stop::TimeBound => f.write_str("time bound reached"),
            Stop::Stuck => f.write_str("no sampled step is enabled"),
            Stop::Fault => f.write_str("a step failed"),
            Stop::Exhausted(limit) => limit.fmt(f),
        }
    }
}

/// A run that can be extended and shortened.
pub struct Simulation<'a> {
    system: &'a System,
    plan: Plan,
    sampler: Sampler<'a>,
    random: fastrand::Rng,
    trace: Trace,
    /// The fields of a state.
    scalars: usize,
}

impl<'a> Simulation<'a> {
    /// A run without steps, from one of the sampled initial states. Temporal properties must have been
    /// replaced, as by [`with_atoms`](crate::verify::with_atoms).
    pub fn new(system: &'a System, plan: Plan) -> Result<Simulation<'a>, Remark> {
        let mut sampler = Sampler::new(system, &plan.step, &plan.budget)?;
        let mut random = fastrand::Rng::with_seed(plan.seed);
        let initial = pick(&mut random, sampler.initial_states()?)
            .ok_or_else(|| unplaced("there is no initial state"))?;
        if let Some(before) = plan.before.as_ref().filter(|before| initial.time >= **before) {
            return Err(unplaced(format!(
                "the run starts at time {}, which is not before {before}",
                initial.time
            )));
        }
        let trace = Trace::at(initial);
        let scalars = Notation::new(system).shown_places(&trace.initial).len();
        Ok(Simulation { scalars, system, plan, sampler, random, trace })
    }

    /// The run so far.
    pub fn trace(&self) -> &Trace {
        &self.trace
    }

    /// The sampled steps that are enabled or faulty where the run is.
    pub fn choices(&mut self) -> Result<Vec<Action>, Remark> {
        self.sampler.actions(self.trace.last_state())
    }

    /// Takes the first of these steps that is enabled or faulty. An error says why none is.
    pub fn take(&mut self, candidates: Vec<Action>) -> Result<Stop, Remark> {
        if self.trace.fault.is_some() {
            return Ok(Stop::Fault);
        }
        let budget = &self.plan.budget;
        let can_be_shown = || match self.trace.steps.len() % 1024 {
            0 => budget.afford(
                (self.trace.steps.len() * (BYTES_TO_SHOW_A_STEP + self.scalars * BYTES_TO_SHOW_A_VALUE))
                    as u64,
            ),
            _ => Ok(()),
        };
        if let Err(limit) = budget.check().and_then(|()| can_be_shown()) {
            return Ok(Stop::Exhausted(limit));
        }
        let (interpreter, state) = (Interpreter::new(self.system), self.trace.last_state());
        let mut refusals = Vec::new();
        for action in candidates {
            match interpreter.step(state, &action) {
                Err(Refusal::Disabled(why)) => refusals.push(why),
                Err(Refusal::Unsupported(why)) => return Err(why),
                _ if self.reaches_time_bound(state, &action) => return Ok(Stop::TimeBound),
                Ok(state) => {
                    self.trace.steps.push(Step { action, state });
                    return Ok(Stop::Done);
                }
                Err(Refusal::Fault(fault)) => {
                    self.trace.steps.push(Step { action, state: state.clone() });
                    self.trace.fault = Some(fault);
                    return Ok(Stop::Fault);
                }
            }
        }
        let not_enabled =
            |why: Remark| Remark { message: format!("not enabled at time {}: {why}", state.time), ..why };
        refusals.into_iter().next().map(not_enabled).map_or(Ok(Stop::Stuck), Err)
    }

    fn reaches_time_bound(&self, state: &State, action: &Action) -> bool {
        match (action, &self.plan.before) {
            (Action::Tick(tick), Some(before)) => &state.time + &tick.duration >= *before,
            _ => false,
        }
    }

    /// Takes the step that a command such as `press(0, brake)` or `tick(4)` names.
    pub fn perform(&mut self, command: &str) -> Result<Stop, Remark> {
        let state = self.trace.last_state();
        let usual_duration = || match &self.plan.step {
            StepSize::Fixed(duration) => Ok(duration.clone()),
            StepSize::Max => {
                let actions = self.sampler.actions(state).map_err(|why| why.message)?;
                let mut durations = actions.into_iter().filter_map(|action| match action {
                    Action::Tick(tick) => Some(tick.duration),
                    Action::Fire(_) => None,
                });
                durations.next().ok_or_else(|| "no maximal tick is enabled; give a duration".to_owned())
            }
        };
        let candidates =
            Notation::new(self.system).read_command(state, command, usual_duration).map_err(unplaced)?;
        self.take(candidates)
    }

    /// Performs the commands of a script in turn. After an error the run ends before that command.
    pub fn follow(&mut self, script: &str) -> Result<Stop, Remark> {
        for command in commands(script) {
            let step = self.trace.steps.len() + 1;
            match self.perform(command) {
                Ok(Stop::Done) => {}
                Ok(stop) => return Ok(stop),
                Err(why) => {
                    return Err(Remark { message: format!("step {step}, `{command}`: {why}"), ..why });
                }
            }
        }
        Ok(Stop::Done)
    }

    /// Takes up to this many random steps.
    pub fn wander(&mut self, steps: u64) -> Result<Stop, Remark> {
        for _ in 0..steps {
            // A coin decides between time and transitions, or the many transitions would starve time.
            let (ticks, firings): (Vec<_>, Vec<_>) =
                self.choices()?.into_iter().partition(|action| matches!(action, Action::Tick(_)));
            let kind =
                if firings.is_empty() || (!ticks.is_empty() && self.random.bool()) { ticks } else { firings };
            let action = pick(&mut self.random, kind);
            match self.take(action.into_iter().collect())? {
                Stop::Done => {}
                stop => return Ok(stop),
            }
        }
        Ok(Stop::Done)
    }

    /// Takes back the last step, and says whether there was one.
    pub fn undo(&mut self) -> bool {
        self.trace.fault = None;
        self.trace.steps.pop().is_some()
    }
}

/// Draws 64 bits whatever the word size, so that a seed gives one run on all machines.
fn pick<T>(random: &mut fastrand::Rng, mut items: Vec<T>) -> Option<T> {
    (!items.is_empty()).then(|| items.swap_remove(random.u64(..items.len() as u64) as usize))
}

fn unplaced(message: impl Into<String>) -> Remark {
    Remark::new(Span::default(), message)
}
