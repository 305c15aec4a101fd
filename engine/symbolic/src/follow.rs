//! From a sequence of discrete steps to a run with exact times and rates, if there is one.
//!
//! The steps are followed forward on exact sets. If the last set answers the property, a point in
//! it is traced back through them, and the reference interpreter replays the result.

use std::sync::Arc;

use polytick_ir::{
    Action, Claim, Evaluator, Firing, Interpreter, Leaves, Move, Num, Phase, Remark, Rewriter, State, Term,
    Tick, Trace,
};
use polytick_polyhedra::{Jump, Polyhedron, Union};

use crate::flow::{Operation, Reached};
use crate::jumps::{Branch, BranchKind};
use crate::mode::{Mode, Velocity, fixed};
use crate::slots::{Discrete, typed};
use crate::{Direction, Failure, Space};

/// Discrete steps from a discrete initial state. Only the last may be a fault.
pub(crate) struct Path {
    pub(crate) start: Discrete,
    /// Each is any one of some branches of one kind and one target.
    pub(crate) steps: Vec<Vec<Arc<Branch>>>,
}

impl Path {
    pub(crate) fn new(start: Discrete, steps: impl IntoIterator<Item = Arc<Branch>>) -> Path {
        Path { start, steps: steps.into_iter().map(|step| vec![step]).collect() }
    }
}

pub(crate) enum Followed {
    Confirmed(Box<Trace>),
    /// No run takes the steps and answers the property; none gets past this many of them.
    Spurious(usize),
    /// The sets say that there is a run, and the interpreter does not accept the one tried.
    Rejected(Remark),
}

/// An action whose chosen values are still to be read from the state after it.
pub(crate) enum Draft {
    Tick(Tick),
    Fire(Firing, Vec<polytick_ir::Value>),
}

impl Space<'_> {
    /// The jump of a branch, with what is dead after it forgotten.
    pub(crate) fn jump_into(&self, branch: &Branch, target: &Mode) -> Jump {
        Jump { forgets: target.dead.clone(), ..branch.jump.clone() }
    }

    pub(crate) fn follow(
        &self,
        initial: &[(Discrete, Polyhedron)],
        path: &Path,
        goal: usize,
    ) -> Result<Followed, Failure> {
        let mut mode = self.mode(&path.start)?;
        let forget = Jump { forgets: mode.dead.clone(), ..Jump::default() };
        let starts = initial.iter().filter(|(discrete, _)| *discrete == path.start);
        let mut entries: Vec<_> = starts
            .map(|(_, set)| {
                Reached::new(set.clone()).then(Operation::Start(forget.clone()), set.forget(&mode.dead))
            })
            .collect();
        for (taken, branches) in path.steps.iter().enumerate() {
            let Some(first) = branches.first() else { return Ok(Followed::Spurious(taken)) };
            let is_step = first.kind == BranchKind::Step;
            let target = if is_step { self.mode(&first.target(&mode.discrete))? } else { mode.clone() };
            let landings = if is_step { &target.invariant[..] } else { &[Vec::new()][..] };
            let mut seen = Union::default();
            for entry in std::mem::take(&mut entries) {
                self.budget.check()?;
                for settled in self.closure(&mode, entry, Direction::Forward)?.settled {
                    for branch in branches {
                        let jump =
                            if is_step { self.jump_into(branch, &target) } else { branch.jump.clone() };
                        let images = landings
                            .iter()
                            .filter_map(|case| settled.set.image(&jump, case))
                            .filter(|image| seen.insert(image.clone()));
                        entries.extend(images.map(|image| {
                            settled.then(Operation::Jump(mode.clone(), branch.clone(), jump.clone()), image)
                        }));
                    }
                }
            }
            match entries.first() {
                None => return Ok(Followed::Spurious(taken)),
                Some(failed) if !is_step => return Ok(self.replay(path, failed, failed, goal)),
                Some(_) => mode = target,
            }
        }
        let answers = &mode.answers(self)?[goal];
        let mut outcome = Followed::Spurious(path.steps.len());
        for entry in entries {
            // The entry comes first, so that a trace does not wait longer than it must.
            let mut candidates: Vec<_> = entry.within(answers).map(|at| (at.clone(), at)).collect();
            let closure = self.closure(&mode, entry, Direction::Forward)?;
            candidates.extend(
                closure.settled.iter().flat_map(|set| set.within(answers)).map(|at| (at.clone(), at)),
            );
            for at in closure.passing.iter().flat_map(|set| set.within(answers)) {
                let legs = self.legs(&mode, vec![at.clone()], Direction::Forward)?;
                let end = legs
                    .iter()
                    .zip(mode.time.iter().cycle())
                    .find_map(|(leg, time)| leg.within(&time.to).next());
                let may_fault_there = matches!(self.system.properties[goal].claim, Claim::WellDefined);
                candidates.extend(end.or(may_fault_there.then(|| at.clone())).map(|end| (at, end)));
            }
            for (at, end) in candidates {
                outcome = self.replay(path, &at, &end, goal);
                if let Followed::Confirmed(_) = outcome {
                    return Ok(outcome);
                }
            }
        }
        Ok(outcome)
    }

    /// `end` is `at`, or the end of the time step that `at` lies inside.
    fn replay(&self, path: &Path, at: &Reached, end: &Reached, goal: usize) -> Followed {
        let property = &self.system.properties[goal];
        let rejected = |why: String| {
            Remark::new(
                property.span,
                format!("a region answers it, but no run into that region was found: {why}"),
            )
        };
        let Some((start, drafts, completion)) = self.trace_back(at, end) else {
            return Followed::Rejected(rejected("a point has no origin".into()));
        };
        let interpreter = Interpreter::new(self.system);
        let phase = if self.instance.positive_dwell { Phase::Dwelling } else { Phase::Free };
        let initial = State {
            time: self.system.start_time.clone(),
            values: self.instance.lift(&self.slots.join(&path.start, &start)),
            phase,
        };
        let (mut state, mut actions) = (initial.clone(), Vec::new());
        for draft in drafts {
            let action = match draft {
                Draft::Tick(tick) => Action::Tick(tick),
                Draft::Fire(firing, after) => Action::Fire(Firing {
                    chosen: interpreter.chosen_as_in(&state, &firing.moves, &after).unwrap_or_default(),
                    ..firing
                }),
            };
            state = interpreter.step(&state, &action).unwrap_or(state);
            actions.push(action);
        }
        let mut runs = vec![(actions.clone(), completion.clone())];
        if let Claim::WellDefined = property.claim {
            // A clause about time fails only once a whole time step is tried.
            let rest = completion.into_iter().map(Action::Tick);
            let another =
                Action::Tick(Tick { duration: Num::ONE, rates: self.some_rates(&state), ends: true });
            runs.extend(
                [rest.collect(), vec![another]].map(|more| ([actions.clone(), more].concat(), Vec::new())),
            );
        }
        let mut why = String::new();
        for (actions, completion) in runs {
            match interpreter.run(&initial, actions, completion) {
                Ok(trace) if interpreter.shows(&trace, property) == Ok(true) => {
                    return Followed::Confirmed(Box::new(trace));
                }
                Ok(_) => why = "the run that was tried does not end there".into(),
                Err(rejection) => why = rejection.to_string(),
            }
        }
        Followed::Rejected(rejected(why))
    }

    fn some_rates(&self, state: &State) -> Vec<(polytick_ir::Place, Num)> {
        let mode = self.instance.lower(state).and_then(|values| self.mode(&self.slots.split(&values).0).ok());
        mode.and_then(|mode| Some(self.named_rates(mode.time.as_ref()?.velocity.allowed.point())))
            .unwrap_or_default()
    }

    /// The initial point, the steps up to `at`, and the ticks from there to `end`.
    fn trace_back(&self, at: &Reached, end: &Reached) -> Option<(Vec<Num>, Vec<Draft>, Vec<Tick>)> {
        let dimensions = self.slots.dimensions.len();
        let (mut point, mut here) = (end.set.point(), end);
        let (mut drafts, mut completion) = (Vec::new(), Vec::new());
        let (mut is_past_at, mut ends) = (true, true);
        while let Some(link) = &here.way {
            is_past_at &= !at.way.as_ref().is_some_and(|own| Arc::ptr_eq(own, link));
            let before = &link.before.set;
            match &link.operation {
                Operation::Elapse(mode, velocity, positive) => {
                    let (duration, origin) =
                        before.elapse_origin(velocity.rates(Direction::Forward), *positive, &point)?;
                    if duration.is_positive() {
                        let tick = Tick {
                            rates: self.rates_between(mode, velocity, &origin, &point, &duration)?,
                            duration,
                            ends,
                        };
                        if is_past_at {
                            completion.push(tick)
                        } else {
                            drafts.push(Draft::Tick(tick))
                        }
                        ends = mode.time.as_ref()?.is_unconditional();
                    }
                    point = origin;
                }
                Operation::Jump(mode, branch, jump) => {
                    point = before.jump_origin(jump, &point)?;
                    drafts.push(self.firing(mode, branch, &point)?);
                    ends = true;
                }
                Operation::Start(forget) => point = before.jump_origin(forget, &point)?,
            }
            point.truncate(dimensions);
            here = &link.before;
        }
        drafts.reverse();
        completion.reverse();
        Some((point, drafts, completion))
    }

    /// The rates of the live dimensions are given; the dead ones take any that go with them.
    fn rates_between(
        &self,
        mode: &Mode,
        velocity: &Velocity,
        from: &[Num],
        to: &[Num],
        duration: &Num,
    ) -> Option<Vec<(polytick_ir::Place, Num)>> {
        let live = (0..from.len()).filter(|dimension| !mode.dead.contains(dimension));
        let given: Vec<_> = live
            .map(|dimension| fixed(dimension, &((&to[dimension] - &from[dimension]) / duration)))
            .collect();
        Some(self.named_rates(velocity.allowed.meet(&given)?.point()))
    }

    /// The rates that the interpreter has to be told.
    pub(crate) fn named_rates(&self, rates: Vec<Num>) -> Vec<(polytick_ir::Place, Num)> {
        let laws =
            || self.instance.all_dynamics().flat_map(|(_, dynamics)| &dynamics.flows).map(|flow| &flow.law);
        let has_range = |variable: Term| {
            laws().any(|law| matches!(law, polytick_ir::Law::Rate { place, low, high } if *place == variable && low.term != high.term))
        };
        let chosen = self
            .slots
            .dimensions
            .iter()
            .zip(rates)
            .filter(|(variable, _)| self.is_analog(**variable) || has_range(**variable));
        chosen
            .filter_map(|(variable, rate)| {
                Some((self.instance.variable(variable.as_var()?).place.clone()?, rate))
            })
            .collect()
    }

    /// `origin` is a point followed by the values of the jump's auxiliaries.
    pub(crate) fn firing(&self, mode: &Mode, branch: &Branch, origin: &[Num]) -> Option<Draft> {
        let value_of = |term: Term| {
            branch
                .unknowns
                .iter()
                .find(|(unknown, _)| *unknown == term)
                .map(|(_, form)| typed(term, &form.at(origin)))
        };
        let mut known = Rewriter::new(Leaves::LOCAL, |term| Some(value_of(term)?.to_term(term.ty())));
        let mut after = self.slots.join(&mode.discrete, origin);
        let (meeting, edges) = self.edges_of(&branch.cause);
        let mut moves = Vec::new();
        for edge in edges {
            let arguments = edge
                .arguments
                .iter()
                .map(|argument| Evaluator::new(&after, Num::ZERO).value(known.apply(*argument)).ok());
            moves.push(Move {
                component: edge.component,
                member: edge.member.clone(),
                transition: edge.transition,
                arguments: arguments.collect::<Option<_>>()?,
            });
        }
        for (unknown, _) in &branch.unknowns {
            if let polytick_ir::Kind::Next(id, _) = unknown.kind() {
                after[id.index()] = value_of(*unknown)?;
            }
        }
        let rendezvous = meeting.map(|meeting| self.instance.meetings[meeting].rendezvous.clone());
        Some(Draft::Fire(Firing { rendezvous, moves, chosen: Vec::new() }, self.instance.lift(&after)))
    }
}
