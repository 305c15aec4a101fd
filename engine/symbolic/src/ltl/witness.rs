//! From links of the product to a run with exact delays, rates and choices.

use polytick_ir::{Action, Firing, Interpreter, Num, Phase, State, Tick};
use polytick_polyhedra::{Affine, Constraint, Polyhedron, Relation};
use polytick_temporal::Candidate;

use super::cut::{Motion, Place, Step};
use super::graph::{Graph, Link};
use crate::follow::Draft;

/// How often a loop may be taken before it has to be steady.
const ROUNDS_TO_SETTLE: usize = 2;

/// Links from one of the initial sets of a graph.
pub(super) struct Path<'a> {
    pub(super) graph: &'a Graph<'a>,
    pub(super) start: usize,
    pub(super) links: Vec<usize>,
}

/// One way to take a link, in numbers or in forms over unknowns.
struct Passage<T> {
    /// The point before it, followed by the auxiliaries of a jump.
    origin: Vec<T>,
    duration: T,
    target: Vec<T>,
}

/// A round of a loop, as forms over the point where the first round starts and the choices of its steps.
struct Round {
    passages: Vec<Passage<Affine>>,
    demands: Vec<(Affine, Relation)>,
    end: Vec<Affine>,
    unknowns: usize,
}

impl Path<'_> {
    /// The run up to the sink, and the rest of its time step.
    pub(super) fn prefix(&self) -> Option<Candidate> {
        let sets = self.sets(&self.links)?;
        let (start, passages) = self.trace_back(&self.links, &sets, sets.last()?.point())?;
        let is_sunk = |link: &usize| {
            self.graph.automaton.sink == Some(self.graph.nodes[self.graph.links[*link].from].state)
        };
        let sunk = self.links.iter().position(is_sunk).unwrap_or(self.links.len());
        let (mut candidate, before) = self.run(&self.links, &start, &passages, sunk)?;
        let tick = |action| if let Action::Tick(tick) = action { Some(tick) } else { None };
        candidate.completion = candidate.actions.drain(before..).filter_map(tick).collect();
        Some(candidate)
    }

    /// A run that repeats the links from `start` to `end` for ever, with the same choices in each round.
    /// Each round moves its start by the same amount, if at all, and no closer to any bound.
    pub(super) fn lasso(&self, start: usize, end: usize) -> Option<Candidate> {
        let (cycle, dimensions) = (&self.links[start..end], self.graph.cut.space.slots.dimensions.len());
        let origin = Vec::from_iter((0..dimensions).map(Affine::dimension));
        let first = self.round(cycle, &origin);
        let second = self.round(cycle, &first.end);
        let mut demands = Vec::from_iter(first.demands.iter().map(|(form, it)| Constraint::new(form, *it)));
        for ((earlier, relation), (later, _)) in first.demands.iter().zip(&second.demands) {
            demands.push(Constraint::new(&(later - earlier), *relation).closure());
        }
        let shift = |at: usize| &first.end[at] - &origin[at];
        let is_zero = |form: Affine| Constraint::new(&form, Relation::Equal);
        demands.extend((0..dimensions).map(|at| is_zero(&(&second.end[at] - &first.end[at]) - &shift(at))));
        let stopwatch = self.graph.cut.stopwatch;
        demands.extend(stopwatch.map(|at| Constraint::new(&-&shift(at), Relation::Below)));
        let steady = Polyhedron::new(first.unknowns, &demands)?;

        let mut stem = self.links[..start].to_vec();
        for _ in 0..=ROUNDS_TO_SETTLE {
            let sets = self.sets(&stem)?;
            if let Some(mut choices) = steady.meet(&sets.last()?.constraints()) {
                for at in (0..dimensions).filter(|at| Some(*at) != stopwatch) {
                    choices = choices.meet(&[is_zero(shift(at))]).unwrap_or(choices);
                }
                let point = choices.point();
                let (initial, mut passages) = self.trace_back(&stem, &sets, point[..dimensions].to_vec())?;
                let at = |forms: &[Affine]| forms.iter().map(|form| form.at(&point)).collect();
                passages.extend(first.passages.iter().map(|Passage { origin, duration, target }| Passage {
                    origin: at(origin),
                    duration: duration.at(&point),
                    target: at(target),
                }));
                let (candidate, before) =
                    self.run(&[&stem, cycle].concat(), &initial, &passages, stem.len())?;
                return Some(Candidate { loop_start: Some(before), ..candidate });
            }
            stem.extend(cycle);
        }
        None
    }

    /// The exact sets before and after each link.
    fn sets(&self, links: &[usize]) -> Option<Vec<Polyhedron>> {
        let mut sets = vec![self.graph.initial[self.start].1.clone()];
        for link in links {
            sets.push(self.graph.post(&self.graph.links[*link], sets.last()?)?);
        }
        Some(sets)
    }

    /// An initial point, and the way from there to a point of the last set.
    fn trace_back(
        &self,
        links: &[usize],
        sets: &[Polyhedron],
        mut target: Vec<Num>,
    ) -> Option<(Vec<Num>, Vec<Passage<Num>>)> {
        let mut passages = Vec::new();
        for (link, before) in links.iter().zip(sets).rev() {
            let (duration, origin) = match &*self.graph.links[*link].step {
                Step::Jump(branch) => (Num::ZERO, before.jump_origin(&branch.jump, &target)?),
                Step::Leg { motion, is_positive, start, .. } => {
                    before.meet(start)?.elapse_origin(&motion.forward, *is_positive, &target)?
                }
                Step::Stay(_) => (Num::ZERO, target.clone()),
            };
            let earlier = origin[..target.len()].to_vec();
            passages.push(Passage { origin, duration, target: std::mem::replace(&mut target, earlier) });
        }
        passages.reverse();
        Some((target, passages))
    }

    fn round(&self, cycle: &[usize], start: &[Affine]) -> Round {
        let mut round =
            Round { passages: Vec::new(), demands: Vec::new(), end: start.to_vec(), unknowns: start.len() };
        for Link { to, step, .. } in cycle.iter().map(|link| &self.graph.links[*link]) {
            let (mut origin, mut target, mut duration) =
                (round.end.clone(), round.end.clone(), Affine::default());
            match &**step {
                Step::Jump(branch) => {
                    origin.extend((0..branch.jump.auxiliaries).map(|_| round.unknown()));
                    round.demand(&branch.jump.constraints, &origin);
                    for (dimension, value) in &branch.jump.assignments {
                        target[*dimension] = substituted(value, &origin, &Num::ONE.into());
                    }
                }
                Step::Leg { motion, is_positive, start, end } => {
                    duration = round.unknown();
                    round
                        .demands
                        .push((-&duration, if *is_positive { Relation::Below } else { Relation::AtMost }));
                    let moves = round.moves(motion, &duration);
                    target = origin.iter().zip(&moves).map(|(from, by)| from + by).collect();
                    round.demand(start, &origin);
                    round.demand(end, &target);
                }
                Step::Stay(within) => round.demand(within, &origin),
            }
            round.demand(&self.graph.nodes[*to].place.set().constraints(), &target);
            round.end.clone_from(&target);
            round.passages.push(Passage { origin, duration, target });
        }
        round
    }

    /// The run, and how many of its actions come before the link at `border`. Legs in one direction are
    /// joined, but not across that.
    fn run(
        &self,
        links: &[usize],
        start: &[Num],
        passages: &[Passage<Num>],
        border: usize,
    ) -> Option<(Candidate, usize)> {
        let (graph, space) = (self.graph, self.graph.cut.space);
        let state = |place: &Place, point: &[Num], time: &Num| State {
            time: time.clone(),
            values: space.instance.lift(&space.slots.join(&place.room.mode.discrete, point)),
            phase: place.phase,
        };
        let (interpreter, mut time) = (Interpreter::new(space.system), space.system.start_time.clone());
        let initial = state(&graph.nodes[graph.initial[self.start].0].place, start, &time);
        let (mut actions, mut before) = (Vec::new(), None);
        for (at, (link, Passage { origin, duration, target })) in links.iter().zip(passages).enumerate() {
            before = before.or((at == border).then_some(actions.len()));
            let Link { from, to, step, .. } = &graph.links[*link];
            let (from, ends) = (&graph.nodes[*from].place, graph.nodes[*to].place.phase == Phase::Free);
            let may_join = before != Some(actions.len());
            match (&**step, actions.last_mut()) {
                (Step::Jump(branch), _) if !graph.cut.is_observers(branch) => {
                    let Draft::Fire(firing, after) = space.firing(&from.room.mode, branch, origin)? else {
                        return None;
                    };
                    let chosen = interpreter.chosen_as_in(&state(from, origin, &time), &firing.moves, &after);
                    actions.push(Action::Fire(Firing { chosen: chosen.unwrap_or_default(), ..firing }));
                }
                (Step::Leg { .. }, last) if duration.is_positive() => {
                    time = &time + duration;
                    let rates = space
                        .named_rates(origin.iter().zip(target).map(|(a, b)| (b - a) / duration).collect());
                    match last {
                        Some(Action::Tick(last)) if may_join && last.rates == rates => {
                            (last.duration, last.ends) = (&last.duration + duration, ends);
                        }
                        _ => actions.push(Action::Tick(Tick { duration: duration.clone(), rates, ends })),
                    }
                }
                (Step::Stay(_), Some(Action::Tick(last))) => last.ends |= ends,
                _ => {}
            }
        }
        let before = before.unwrap_or(actions.len());
        Some((Candidate { initial, actions, loop_start: None, completion: Vec::new() }, before))
    }
}

impl Round {
    fn unknown(&mut self) -> Affine {
        self.unknowns += 1;
        Affine::dimension(self.unknowns - 1)
    }

    fn demand(&mut self, constraints: &[Constraint], point: &[Affine]) {
        self.demand_scaled(constraints, point, &Num::ONE.into());
    }

    fn demand_scaled(&mut self, constraints: &[Constraint], point: &[Affine], unit: &Affine) {
        self.demands
            .extend(constraints.iter().map(|it| (substituted(it.form(), point, unit), it.relation())));
    }

    /// How far each dimension moves in a leg.
    fn moves(&mut self, motion: &Motion, duration: &Affine) -> Vec<Affine> {
        let mut rates = motion.allowed.examiner();
        let one = |dimension| match rates.bounds(&Affine::dimension(dimension)) {
            (Some(low), Some(high)) if low == high => duration.scale(&low.value),
            _ => self.unknown(),
        };
        let moves = Vec::from_iter((0..motion.allowed.dimensions()).map(one));
        self.demand_scaled(&motion.allowed.constraints(), &moves, duration);
        moves
    }
}

/// A form at a point of forms, with `unit` for the number 1.
fn substituted(form: &Affine, point: &[Affine], unit: &Affine) -> Affine {
    let start = unit.scale(form.constant());
    form.terms().iter().fold(start, |sum, (dimension, factor)| &sum + &point[*dimension].scale(factor))
}
