//! The rules of a program, evaluated on exact numbers.

use polytick_ir::{Evaluator, Local, Num, Refusal, Value};

use crate::StepSize;
use crate::max_step::next_moment;
use crate::program::{Program, Purpose, Rule};

/// One state can take seconds, where a rule has millions of ways.
const WAYS_BETWEEN_CHECKS: usize = 256;

/// What a rule does in a state, for one value of its choices.
pub(crate) enum Outcome {
    /// The guard holds. A rule with no successor gives no values.
    Holds(Vec<Value>),
    Fault,
    Outgrows,
}

/// A rule that is not simply disabled.
pub(crate) struct Application<'e, 'v> {
    pub(crate) rule: usize,
    /// The duration of a tick.
    pub(crate) delay: Option<Num>,
    pub(crate) outcome: Outcome,
    /// Has the rule's choices bound.
    pub(crate) evaluator: &'e mut Evaluator<'v>,
}

impl Program<'_> {
    /// Reports each way in which one of the wanted rules applies in a state.
    pub(crate) fn apply<E: From<Refusal>>(
        &self,
        state: &[Value],
        wanted: impl Fn(usize) -> bool,
        keep_going: impl Fn() -> Result<(), E>,
        mut report: impl FnMut(Application) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut evaluator = Evaluator::new(state, Num::ZERO).with_running_clock();
        for (position, rule) in self.rules.iter().enumerate().filter(|(position, _)| wanted(*position)) {
            for way in 0..rule.ways() {
                if (way + 1) % WAYS_BETWEEN_CHECKS == 0 {
                    keep_going()?;
                }
                let picks = rule
                    .choices
                    .iter()
                    .zip(rule.choose(way))
                    .map(|(choice, pick)| (choice.local, Num::from(pick).into()));
                evaluator.with(picks, |evaluator| {
                    let takes_time = matches!(rule.purpose, Purpose::Tick { .. } | Purpose::Movement);
                    let (delay, binding): (_, Option<(Local, Value)>) = match (&self.step, &self.events) {
                        (StepSize::Fixed(delay), _) if takes_time => (Some(delay.clone()), None),
                        (_, Some(events)) if takes_time => match next_moment(evaluator, events, rule)? {
                            Some(delay) => (Some(delay.clone()), Some((events.duration, delay.into()))),
                            None => return Ok(()),
                        },
                        _ => (None, None),
                    };
                    evaluator.with(binding, |evaluator| match outcome(evaluator, rule, state)? {
                        Some(outcome) => report(Application { rule: position, delay, outcome, evaluator }),
                        None => Ok(()),
                    })
                })?;
            }
        }
        Ok(())
    }
}

fn outcome(evaluator: &mut Evaluator, rule: &Rule, state: &[Value]) -> Result<Option<Outcome>, Refusal> {
    Ok(if evaluator.holds(rule.guard)? {
        Some(Outcome::Holds(if rule.has_successor() { updated(evaluator, rule, state)? } else { Vec::new() }))
    } else if evaluator.holds(rule.fault)? {
        Some(Outcome::Fault)
    } else {
        evaluator.holds(rule.outgrows)?.then_some(Outcome::Outgrows)
    })
}

/// The state with a rule's updates made, whether or not its guard holds.
pub(crate) fn updated(
    evaluator: &mut Evaluator,
    rule: &Rule,
    state: &[Value],
) -> Result<Vec<Value>, Refusal> {
    let mut next = state.to_vec();
    for (id, value) in &rule.updates {
        next[id.index()] = evaluator.value(*value)?;
    }
    Ok(next)
}
