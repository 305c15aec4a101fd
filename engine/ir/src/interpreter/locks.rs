//! States that a run cannot leave, or in which time has stopped for good.

use ahash::AHashSet;

use super::{Interpreter, Options, Refusal};
use crate::State;

/// The most states that are visited to show that no transitions lead on to passing time.
const MAX_LOCKED_STATES: usize = 100_000;

impl Interpreter<'_> {
    /// Whether it is certain that no transition can be taken and no time can pass.
    pub fn is_deadlock(&self, state: &State) -> Result<bool, Refusal> {
        Ok(self.judge_deadlock(state)? == Some(true))
    }

    /// Whether the system is timed, and it is certain that time can never pass again.
    pub fn is_timelock(&self, state: &State) -> Result<bool, Refusal> {
        Ok(self.judge_timelock(state)? == Some(true))
    }

    /// Whether a state is a deadlock, unless that depends on choices that cannot all be tried.
    pub fn judge_deadlock(&self, state: &State) -> Result<Option<bool>, Refusal> {
        Ok(match self.moves_on_without_time(state)? {
            Some(next) if next.found.is_empty() => next.complete.then_some(true),
            _ => Some(false),
        })
    }

    /// Whether a state is a time lock, unless that depends on choices that cannot all be tried.
    pub fn judge_timelock(&self, state: &State) -> Result<Option<bool>, Refusal> {
        if !self.system.is_timed() {
            return Ok(Some(false));
        }
        let (mut open, mut seen) = (vec![state.clone()], AHashSet::from([state.clone()]));
        let mut complete = true;
        while let Some(state) = open.pop() {
            let Some(next) = self.moves_on_without_time(&state)? else { return Ok(Some(false)) };
            if seen.len() >= MAX_LOCKED_STATES {
                return Ok(None);
            }
            complete &= next.complete;
            open.extend(next.found.into_iter().filter(|next| seen.insert(next.clone())));
        }
        Ok(complete.then_some(true))
    }

    /// The successors of a state by transitions; `None` if time can pass or a step is a fault.
    fn moves_on_without_time(&self, state: &State) -> Result<Option<Options<State>>, Refusal> {
        self.poll()?;
        let cannot_delay = match self.can_delay(state) {
            Ok(Some(true)) | Err(Refusal::Fault(_)) => return Ok(None),
            Ok(known) => known.is_some(),
            Err(refusal) => return Err(refusal),
        };
        let options = self.firings(state)?;
        let mut found = Vec::new();
        for firing in &options.found {
            self.poll()?;
            match self.fire(state, firing) {
                Ok(next) => found.push(next),
                Err(Refusal::Disabled(_)) => {}
                Err(Refusal::Fault(_)) => return Ok(None),
                Err(unsupported) => return Err(unsupported),
            }
        }
        Ok(Some(Options { found, complete: cannot_delay && options.complete }))
    }
}
