//! The passing of time within one discrete state.
//!
//! Where time can pass is a union of convex pieces. A trajectory is a chain of straight legs, each
//! of which stays inside one piece except, perhaps, at its two ends, which lie in the piece's
//! closure. Following legs from piece to piece until nothing is new gives the exact result for
//! strict, unbounded and coupled rates, for urgency, and for invariants that are not convex.

use std::sync::Arc;

use polytick_polyhedra::{Constraint, Jump, Polyhedron, Relation, Union};

use crate::jumps::Branch;
use crate::mode::{Mode, Time, Velocity};
use crate::{Direction, Failure, Space};

/// A set and a cone of rates with more constraints than this make an exact closure costly.
const MANY_CONSTRAINTS: usize = 20;

/// A set of points, with the way that led to it.
#[derive(Clone)]
pub(crate) struct Reached {
    pub(crate) set: Polyhedron,
    pub(crate) way: Option<Arc<Link>>,
}

/// One operation, with the set that it was applied to.
pub(crate) struct Link {
    pub(crate) before: Reached,
    pub(crate) operation: Operation,
}

pub(crate) enum Operation {
    /// A straight leg; of a positive duration if the flag is set.
    Elapse(Arc<Mode>, Arc<Velocity>, bool),
    /// A discrete step out of a mode.
    Jump(Arc<Mode>, Arc<Branch>, Jump),
    /// Forgetting what is dead in an initial state.
    Start(Jump),
}

impl Drop for Link {
    /// One link at a time, since a way can be longer than the stack is deep.
    fn drop(&mut self) {
        let mut next = self.before.way.take();
        while let Some(mut link) = next.and_then(Arc::into_inner) {
            next = link.before.way.take();
        }
    }
}

impl Reached {
    pub(crate) fn new(set: Polyhedron) -> Reached {
        Reached { set, way: None }
    }

    pub(crate) fn then(&self, operation: Operation, set: Polyhedron) -> Reached {
        Reached { set, way: Some(Arc::new(Link { before: self.clone(), operation })) }
    }

    pub(crate) fn meet(&self, constraints: &[Constraint]) -> Option<Reached> {
        let set = if constraints.is_empty() { self.set.clone() } else { self.set.meet(constraints)? };
        Some(Reached { set, way: self.way.clone() })
    }

    pub(crate) fn within<'a>(&'a self, cases: &'a [Vec<Constraint>]) -> impl Iterator<Item = Reached> + 'a {
        cases.iter().filter_map(|case| self.meet(case))
    }
}

/// All that time leads to from a set.
#[derive(Default)]
pub(crate) struct Closure {
    /// States from which any step may follow. Backward, the states that a discrete step may enter.
    pub(crate) settled: Vec<Reached>,
    /// States that are not settled, and lie on a time step if that step can be finished.
    pub(crate) passing: Vec<Reached>,
}

impl Space<'_> {
    /// The set, which satisfies the invariant, and all that time leads to from it or to it from.
    /// Under a positive dwell no discrete step follows from the set itself, so it is left out.
    pub(crate) fn closure(
        &self,
        mode: &Arc<Mode>,
        entry: Reached,
        direction: Direction,
    ) -> Result<Closure, Failure> {
        let must_dwell = self.instance.positive_dwell;
        if let Some((time, invariant)) = self.plain_time(mode, direction) {
            return Ok(Closure {
                settled: leg(mode, time, &entry, direction, false, invariant).into_iter().collect(),
                passing: Vec::new(),
            });
        }
        let mut closure = self.time_step(mode, &entry, direction)?;
        if !must_dwell {
            closure.settled.insert(0, entry);
        }
        Ok(closure)
    }

    /// The time and the invariant of a mode, if one straight leg goes wherever time does.
    fn plain_time<'m>(&self, mode: &'m Mode, direction: Direction) -> Option<(&'m Time, &'m [Constraint])> {
        let (Some(time), [invariant]) = (&mode.time, &mode.invariant[..]) else { return None };
        let is_plain = !self.instance.positive_dwell
            && time.urgent.is_empty()
            && time.is_unconditional()
            && time.velocity.rates(direction).is_compact();
        is_plain.then_some((time, invariant))
    }

    /// A set around the forward closure, where the exact one is costly: its projection is exponential in the
    /// number of drifting clocks. This one has a bound in each direction that time cannot pass, of the set's own
    /// and of those between the rates.
    pub(crate) fn rough_closure(&self, mode: &Mode, entry: &Polyhedron) -> Option<Polyhedron> {
        let (time, invariant) = self.plain_time(mode, Direction::Forward)?;
        let cone = (entry.constraint_count() > MANY_CONSTRAINTS).then(|| time.velocity.cone())??;
        let facets = cone.constraints();
        if facets.iter().filter(|facet| facet.relation() != Relation::Equal).count() <= MANY_CONSTRAINTS {
            return None;
        }
        let (mut motion, mut extent) = (cone.examiner(), entry.examiner());
        let mut bounds: Vec<_> = entry.constraints().iter().flat_map(Constraint::inequalities).collect();
        bounds.retain(|bound| motion.bounds(bound.form()).1.is_some());
        for facet in facets.iter().flat_map(Constraint::inequalities) {
            bounds.extend(extent.bounds(facet.form()).1.map(|most| {
                let relation = if most.attained { Relation::AtMost } else { Relation::Below };
                Constraint::new(&(facet.form() - &most.value.into()), relation)
            }));
        }
        bounds.extend_from_slice(invariant);
        Polyhedron::new(entry.dimensions(), &bounds)
    }

    /// What one time step of a positive duration leads to.
    pub(crate) fn time_step(
        &self,
        mode: &Arc<Mode>,
        entry: &Reached,
        direction: Direction,
    ) -> Result<Closure, Failure> {
        let Some(time) = &mode.time else { return Ok(Closure::default()) };
        let (start, end) =
            if direction == Direction::Forward { (&time.from, &time.to) } else { (&time.to, &time.from) };
        let legs = self.legs(mode, entry.within(start).collect(), direction)?;
        Ok(match end.iter().any(Vec::is_empty) {
            true => Closure { settled: legs, passing: Vec::new() },
            false => {
                Closure { settled: legs.iter().flat_map(|leg| leg.within(end)).collect(), passing: legs }
            }
        })
    }

    /// The ends of all chains of one or more legs from these sets, whatever the tick conditions say.
    pub(crate) fn legs(
        &self,
        mode: &Arc<Mode>,
        starts: Vec<Reached>,
        direction: Direction,
    ) -> Result<Vec<Reached>, Failure> {
        let Some(time) = &mode.time else { return Ok(Vec::new()) };
        let passages = mode.passages();
        let closed: Vec<Vec<_>> =
            passages.iter().map(|passage| passage.iter().map(Constraint::closure).collect()).collect();
        // Time may run up to an urgent point, and not on from it.
        let (urgent_starts, urgent_ends) = if direction == Direction::Forward {
            (&[][..], &time.urgent[..])
        } else {
            (&time.urgent[..], &[][..])
        };
        // Each set with the passage that it lies in, and whether legs within that add nothing.
        let mut open: Vec<(Reached, Option<usize>, bool)> = Vec::new();
        for start in &starts {
            open.extend(
                passages
                    .iter()
                    .enumerate()
                    .filter_map(|(at, passage)| Some((start.meet(passage)?, Some(at), false))),
            );
            open.extend(start.within(urgent_starts).map(|set| (set, None, false)));
        }
        let (mut found, mut seen) = (Vec::new(), Union::default());
        while let Some((set, home, is_swept)) = open.pop() {
            self.budget.check()?;
            let mut note = |end: Reached, next: Option<(Option<usize>, bool)>| {
                if seen.insert(end.set.clone()) {
                    open.extend(next.map(|(home, is_swept)| (end.clone(), home, is_swept)));
                    found.push(end);
                }
            };
            for (at, passage) in
                passages.iter().enumerate().filter(|(at, _)| !(is_swept && home == Some(*at)))
            {
                let edge = if home == Some(at) { Some(set.clone()) } else { set.meet(&closed[at]) };
                if let Some(inside) = edge.and_then(|edge| leg(mode, time, &edge, direction, true, passage)) {
                    note(inside, Some((Some(at), true)));
                }
            }
            let Some(home) = home.filter(|_| passages.len() > 1 || !urgent_ends.is_empty()) else { continue };
            let Some(onward) = leg(mode, time, &set, direction, true, &closed[home]) else { continue };
            for (at, passage) in passages.iter().enumerate().filter(|(at, _)| *at != home) {
                onward.meet(passage).into_iter().for_each(|end| note(end, Some((Some(at), false))));
            }
            onward.within(urgent_ends).for_each(|end| note(end, None));
        }
        Ok(found)
    }

    /// The parts of a set that lie on a time step which can be finished from there.
    pub(crate) fn finishable(&self, mode: &Arc<Mode>, set: &Polyhedron) -> Result<Vec<Polyhedron>, Failure> {
        let Some(time) = &mode.time else { return Ok(Vec::new()) };
        let anywhere = Reached::new(Polyhedron::universe(set.dimensions()));
        let ends: Vec<_> = anywhere
            .within(&time.to)
            .flat_map(|end| end.within(&mode.invariant).collect::<Vec<_>>())
            .collect();
        let earlier = self.legs(mode, ends.clone(), Direction::Backward)?;
        Ok(ends.iter().chain(&earlier).filter_map(|good| good.set.intersection(set)).collect())
    }
}

fn leg(
    mode: &Arc<Mode>,
    time: &Time,
    from: &Reached,
    direction: Direction,
    positive: bool,
    within: &[Constraint],
) -> Option<Reached> {
    let set = from.set.elapse(time.velocity.rates(direction), positive, within)?;
    Some(from.then(Operation::Elapse(mode.clone(), time.velocity.clone(), positive), set))
}
