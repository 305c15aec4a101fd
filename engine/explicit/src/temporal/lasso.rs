//! From paths of the product back to runs of the model, in which no variable is held at its limit.

use polytick_ir::{Action, Value};
use polytick_search::{Budget, Marks};
use polytick_temporal::Candidate;

use super::product::Product;
use crate::exact::Outcome;
use crate::stepper::Obstacle;

/// A node's values, and the marks of the edge into it where they matter.
pub(super) type Stop = (Vec<Value>, Option<Marks>);

/// A path as the model takes it.
pub(super) struct Run {
    candidate: Candidate,
    /// For each action, the state of the automaton after it and its marks.
    readings: Vec<(usize, Marks)>,
    /// The values at the start, and after each action.
    states: Vec<Vec<Value>>,
}

impl Product<'_> {
    /// The run along a path from an initial node. It ends where it starts to repeat a deadlock.
    pub(super) fn retrace(&self, path: impl Iterator<Item = Stop>, budget: &Budget) -> Result<Run, Obstacle> {
        let program = &self.watched.program;
        let held = |values: &[Value]| {
            let mut values = values.to_vec();
            self.watched.limits.iter().for_each(|limit| limit.apply(&mut values));
            values
        };
        let keep_going = || budget.check().map_err(Obstacle::Exhausted);
        let mut path = path.map(|(values, marks)| (Product::split(values), marks));
        let ((mut values, mut state), _) = path.next().expect("a path has a node");
        let initial = program.lift(&values, program.system.start_time.clone());
        let candidate = Candidate { initial, actions: Vec::new(), loop_start: None, completion: Vec::new() };
        let mut run = Run { candidate, readings: Vec::new(), states: vec![values.clone()] };
        for ((target, next_state), wanted) in path {
            keep_going()?;
            let (letter, target) = (self.watched.letter(&values)?, held(&target));
            let mut taken: Option<(Action, Vec<Value>, Marks)> = None;
            program.apply(
                &values,
                |rule| program.rules[rule].has_successor(),
                keep_going,
                |mut step| {
                    let Outcome::Holds(next) = &step.outcome else { return Ok(()) };
                    if taken.is_none() && held(next) == target {
                        let next = next.clone();
                        let fits = |(to, marks): &(usize, Marks)| {
                            *to == next_state && wanted.iter().all(|it| it == marks)
                        };
                        if let Some((_, marks)) =
                            self.follow(state, &letter, &mut step)?.into_iter().find(fits)
                        {
                            taken = program.action(&values, &mut step)?.map(|action| (action, next, marks));
                        }
                    }
                    Ok::<_, Obstacle>(())
                },
            )?;
            let Some((action, next, mut marks)) = taken else {
                run.candidate.loop_start = Some(run.candidate.actions.len());
                break;
            };
            marks.add(&Vec::from_iter(self.marks_at(letter.words())));
            (values, state) = (next, next_state);
            run.candidate.actions.push(action);
            run.readings.push((state, marks));
            run.states.push(values.clone());
        }
        Ok(run)
    }
}

impl Run {
    /// With a loop after so many steps, or none; a deadlock is its own loop.
    pub(super) fn candidate(self, loop_start: Option<usize>) -> Candidate {
        Candidate { loop_start: self.candidate.loop_start.or(loop_start), ..self.candidate }
    }

    /// Whether the last two rounds of so many steps shift every value alike. The judge would follow any
    /// other loop for long, in the hope that it settles.
    fn is_steady(&self, period: usize) -> bool {
        let [last, middle, first] =
            [0, 1, 2].map(|rounds| &self.states[self.states.len() - 1 - rounds * period]);
        first.iter().zip(middle).zip(last).all(|((a, b), c)| {
            match (a.as_number(), b.as_number(), c.as_number()) {
                (Some(a), Some(b), Some(c)) => b - a == c - b,
                _ => a == b && b == c,
            }
        })
    }

    /// If the run ends with the same accepting steps twice, the lasso that would repeat them for ever.
    pub(super) fn drifting(mut self, product: &Product) -> Option<Candidate> {
        let (actions, readings) = (&self.candidate.actions, &self.readings);
        let (end, mut seen) = (actions.len(), Marks::default());
        let repeats = |at: usize, period: usize| {
            actions[at] == actions[at - period] && readings[at] == readings[at - period]
        };
        let period = (1..=end / 2).find(|period| {
            seen.add(readings[end - period].1.words());
            (end - period..end).all(|at| repeats(at, *period))
                && product.acceptance.missing(&seen).is_empty()
                && self.is_steady(*period)
        })?;
        let start = (period..end).rev().take_while(|at| repeats(*at, period)).last()? - period;
        self.candidate.actions.truncate(start + period);
        Some(self.candidate(Some(start)))
    }
}
