//! One thread of a search: expands states, and notes those that answer a property.

use std::collections::BTreeSet;
use std::time::Instant;

use ahash::AHashSet;
use polytick_ir::{Claim, Interpreter, Refusal, State, System, Value};
use polytick_search::{Expander, Successors};

use crate::stepper::{Interest, Obstacle, Runner, Stepper};

/// Unasked, a thread follows this many states in which time cannot pass, to warn of a time lock.
const UNASKED_LOCK_STEPS: u64 = 5_000;

/// Unasked, a thread has the interpreter judge this many states that sampling cannot leave.
const UNASKED_CONFIRMATIONS: u64 = 4;

/// Why a worker hands control back.
#[derive(Clone, Debug)]
pub(crate) enum Pause {
    Obstacle(Obstacle),
    /// Enough states were expanded exactly.
    WarmedUp,
    /// A state answers a property, and there is no history to trace it through.
    NeedsHistory,
    /// A sequence needs more room.
    Outgrown,
    /// A checkpoint is due.
    Due,
}

impl From<Obstacle> for Pause {
    fn from(obstacle: Obstacle) -> Pause {
        Pause::Obstacle(obstacle)
    }
}

/// What the workers are to look for. Properties are named by their position.
#[derive(Clone, Default)]
pub(crate) struct Orders {
    /// The properties that need more traces.
    pub(crate) open: Vec<bool>,
    pub(crate) well_defined: Option<usize>,
    pub(crate) deadlock_free: Option<usize>,
    pub(crate) timelock_free: Option<usize>,
    pub(crate) solutions: usize,
    pub(crate) has_history: bool,
    pub(crate) pause_if_outgrown: bool,
    /// Pause once this many states have been expanded.
    pub(crate) warm_up: Option<u64>,
    pub(crate) pause_at: Option<Instant>,
}

impl Orders {
    /// Orders that know the built-in properties of a system, and ask for nothing yet.
    pub(crate) fn of(system: &System) -> Orders {
        let position = |claim: Claim| {
            let kind = std::mem::discriminant(&claim);
            system.properties.iter().position(|property| std::mem::discriminant(&property.claim) == kind)
        };
        Orders {
            well_defined: position(Claim::WellDefined),
            deadlock_free: position(Claim::DeadlockFree),
            timelock_free: position(Claim::TimelockFree),
            ..Orders::default()
        }
    }
}

/// A kind of state that a run cannot usefully leave.
#[derive(Clone, Copy, Default)]
pub(crate) struct Lock {
    /// The interpreter has confirmed one.
    pub(crate) found: bool,
    /// The interpreter could neither confirm nor rule out one.
    pub(crate) suspected: bool,
    confirmations: u64,
}

/// What one thread keeps from level to level.
pub(crate) struct Notes {
    pub(crate) stepper: Stepper,
    /// For each property, the least states of the current level that answer it.
    pub(crate) answers: Vec<BTreeSet<Vec<Value>>>,
    pub(crate) deadlock: Lock,
    pub(crate) timelock: Lock,
    pub(crate) outgrown: bool,
    expanded: u64,
    lock_steps: u64,
    /// For following one state, apart from the run that it is in.
    side: (Stepper, Successors),
}

impl Notes {
    pub(crate) fn new(runner: &Runner) -> Notes {
        Notes {
            stepper: Stepper::new(runner.program),
            answers: vec![BTreeSet::new(); runner.program.system.properties.len()],
            deadlock: Lock::default(),
            timelock: Lock::default(),
            outgrown: false,
            expanded: 0,
            lock_steps: 0,
            side: (Stepper::new(runner.program), Successors::default()),
        }
    }
}

pub(crate) struct Worker<'a> {
    pub(crate) runner: &'a Runner<'a>,
    /// Without orders it only computes successors.
    pub(crate) orders: Option<&'a Orders>,
    pub(crate) notes: &'a mut Notes,
}

impl Expander for Worker<'_> {
    type Pause = Pause;

    fn expand(&mut self, states: &[u64], successors: &mut Successors) -> Result<(), Pause> {
        let Some(orders) = self.orders else {
            return Ok(self.notes.stepper.step(self.runner, states, Interest::RETRACING, successors)?);
        };
        if orders.pause_at.is_some_and(|due| Instant::now() >= due) {
            return Err(Pause::Due);
        }
        let width = self.runner.layout.width;
        self.notes.expanded += (states.len() / width) as u64;
        if orders.warm_up.is_some_and(|limit| self.notes.expanded > limit) {
            return Err(Pause::WarmedUp);
        }
        let is_open = |goal: Option<usize>| goal.filter(|goal| orders.open[*goal]);
        let interest = Interest {
            goals: &orders.open,
            faults: is_open(orders.well_defined).is_some(),
            ..Interest::NONE
        };
        self.notes.stepper.step(self.runner, states, interest, successors)?;
        let sightings = &mut self.notes.stepper.sightings;
        if sightings.outgrows {
            self.notes.outgrown = true;
            if orders.pause_if_outgrown {
                return Err(Pause::Outgrown);
            }
        }
        let mut answers = std::mem::take(&mut sightings.answers);
        answers.extend(sightings.faults.iter().filter_map(|state| Some((orders.well_defined?, *state))));
        self.find_locks(states, is_open(orders.deadlock_free), is_open(orders.timelock_free), &mut answers)?;
        if !answers.is_empty() && !orders.has_history {
            return Err(Pause::NeedsHistory);
        }
        for (goal, state) in answers {
            let least = &mut self.notes.answers[goal];
            least.insert(self.runner.layout.decode(&states[state * width..][..width]));
            if least.len() > orders.solutions {
                least.pop_last();
            }
        }
        Ok(())
    }
}

impl Worker<'_> {
    /// Sampling only suggests a lock: a shorter step or a value off the grid may get out of it.
    fn find_locks(
        &mut self,
        states: &[u64],
        deadlock: Option<usize>,
        timelock: Option<usize>,
        answers: &mut Vec<(usize, usize)>,
    ) -> Result<(), Obstacle> {
        let Runner { program, layout, budget, .. } = self.runner;
        let is_curious = |lock: &Lock| !lock.found && lock.confirmations < UNASKED_CONFIRMATIONS;
        let seeks_deadlock = |notes: &Notes| deadlock.is_some() || is_curious(&notes.deadlock);
        let seeks_timelock = |notes: &Notes| {
            program.instance.timed
                && (timelock.is_some()
                    || (is_curious(&notes.timelock) && notes.lock_steps < UNASKED_LOCK_STEPS))
        };
        let sightings = &self.notes.stepper.sightings;
        let any_is_stuck = || {
            sightings
                .can_fire
                .iter()
                .zip(&sightings.can_tick)
                .fold(false, |any, (fire, tick)| any | (fire | tick == 0))
        };
        if !(seeks_timelock(self.notes) || (seeks_deadlock(self.notes) && any_is_stuck())) {
            return Ok(());
        }
        let keep_going = || budget.check().is_ok();
        let interpreter = Interpreter::new(program.system).only_while(&keep_going);
        let confirm =
            |lock: &mut Lock, words: &[u64], judge: &dyn Fn(&State) -> Result<Option<bool>, Refusal>| {
                let verdict = judge(&program.lift(&layout.decode(words), Default::default())).ok().flatten();
                if verdict.is_none() {
                    budget.check().map_err(Obstacle::Exhausted)?;
                }
                lock.confirmations += 1;
                lock.found |= verdict == Some(true);
                lock.suspected |= verdict.is_none();
                Ok::<_, Obstacle>(verdict == Some(true))
            };
        for (state, words) in states.chunks_exact(layout.width).enumerate() {
            let sightings = &self.notes.stepper.sightings;
            let (can_fire, can_tick) = (sightings.can_fire[state] != 0, sightings.can_tick[state] != 0);
            if !can_fire
                && !can_tick
                && seeks_deadlock(self.notes)
                && confirm(&mut self.notes.deadlock, words, &|state| interpreter.judge_deadlock(state))?
            {
                answers.extend(deadlock.map(|goal| (goal, state)));
            }
            if !can_tick
                && seeks_timelock(self.notes)
                && self.never_ticks(words, timelock.is_some())?
                && confirm(&mut self.notes.timelock, words, &|state| interpreter.judge_timelock(state))?
            {
                answers.extend(timelock.map(|goal| (goal, state)));
            }
        }
        Ok(())
    }

    /// Whether no transitions lead from a state to one with a sampled time step.
    fn never_ticks(&mut self, state: &[u64], is_asked: bool) -> Result<bool, Obstacle> {
        let (stepper, successors) = &mut self.notes.side;
        let (mut level, mut seen) = (state.to_vec(), AHashSet::from([state.to_vec()]));
        while !level.is_empty() {
            self.runner.budget.check().map_err(Obstacle::Exhausted)?;
            self.notes.lock_steps +=
                (level.len() / state.len()) as u64 * if self.runner.machine.is_some() { 1 } else { 50 };
            stepper.step(self.runner, &level, Interest::NONE, successors)?;
            if stepper.sightings.can_tick.iter().any(|can| *can != 0)
                || (!is_asked && self.notes.lock_steps >= UNASKED_LOCK_STEPS)
            {
                return Ok(false);
            }
            level = successors
                .now
                .chunks_exact(state.len())
                .filter(|next| seen.insert(next.to_vec()))
                .flatten()
                .copied()
                .collect();
        }
        Ok(true)
    }
}
