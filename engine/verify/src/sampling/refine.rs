//! How `auto` shares its time among several sampling steps.

use std::time::{Duration, Instant};

use polytick_explicit::{Ending, Findings, StepSize};
use polytick_ir::{Num, Remark, Span};

use super::{Attempt, Sampling};
use crate::Outcome;

/// The first look at each step is this short, so that a shallow violation at any of them is quick.
const GLANCE: Duration = Duration::from_millis(100);

impl Sampling<'_> {
    /// Glances at every step, then shares the time that is left among those that did not finish.
    pub(super) fn refine(
        &mut self,
        allowance: Duration,
        on_outcome: &mut dyn FnMut(&Outcome),
    ) -> Result<Attempt, Remark> {
        let started = Instant::now();
        let fixed = |parts| StepSize::Fixed(Num::ratio(1, parts));
        let steps = [fixed(1), StepSize::Max, fixed(2), fixed(10)];
        let mut attempts: Vec<Attempt> = Vec::new();
        for round in 0..2 * steps.len() {
            let position = round % steps.len();
            let unfinished = attempts.iter().skip(position).filter(|attempt| attempt.was_cut).count();
            let left = allowance.saturating_sub(started.elapsed());
            let time = match attempts.get(position) {
                None => GLANCE,
                Some(earlier) if earlier.was_cut && left / unfinished as u32 > GLANCE => {
                    left / unfinished as u32
                }
                Some(_) => continue,
            };
            let attempt = self.attempt(steps[position].clone(), Some(time), on_outcome)?;
            let is_last =
                (attempt.findings.ending == Ending::Answered && !attempt.was_cut) || self.is_answered();
            if is_last {
                return Ok(attempt);
            }
            let ran_out = matches!(attempt.findings.ending, Ending::Exhausted(_)) && !attempt.was_cut;
            match attempts.get_mut(position) {
                Some(earlier)
                    if earlier.findings.time <= attempt.findings.time || !attempt.was_cut && !ran_out =>
                {
                    *earlier = attempt
                }
                Some(_) => {}
                None => attempts.push(attempt),
            }
            if ran_out {
                break;
            }
        }
        // A warning stands only if no other sampling contradicts it.
        let doubts: Vec<_> = (0..self.answered.len())
            .map(|goal| attempts.iter().find_map(|a| a.findings.goals[goal].doubt.clone()))
            .collect();
        let complete: Vec<_> = attempts
            .iter()
            .filter(|a| a.findings.ending == Ending::Complete)
            .map(|a| a.findings.warnings.clone())
            .collect();
        let merit = |attempt: &Attempt| {
            let Findings { ending, moved, .. } = &attempt.findings;
            (
                *ending == Ending::Complete || attempt.was_cut,
                *moved,
                attempt.step != StepSize::Max,
                *ending == Ending::Complete,
            )
        };
        let mut best = attempts.into_iter().rev().max_by_key(merit).expect("the first step was tried");
        if best.findings.ending == Ending::Complete {
            best.findings.warnings.retain(|warning| {
                warning.span == Span::default() || complete.iter().all(|others| others.contains(warning))
            });
        }
        best.findings.goals.iter_mut().zip(doubts).for_each(|(goal, doubt)| goal.doubt = doubt);
        Ok(best)
    }
}
