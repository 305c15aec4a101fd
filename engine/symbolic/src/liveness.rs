//! Which reals are dead in a discrete state: sure to be written before anything reads them.
//!
//! Each real is followed through the values of one control variable at a time, a location or a mode
//! that changes when the real is reset. It is dead where any one of them says so.

use ahash::{AHashMap, AHashSet};
use polytick_ir::{Checked, Dynamics, Edge, Instance, Kind, Leaves, Num, Ranges, Rewriter, Term, VarId};

use crate::slots::Slots;

/// A mode with more values than this is data, and not worth following.
const MAX_MODES: usize = 64;

#[derive(Default)]
pub(crate) struct Liveness {
    /// The dimensions that nothing reads.
    unread: Vec<usize>,
    controls: Vec<Control>,
}

/// The dimensions that are dead at each value of one discrete variable.
struct Control {
    position: usize,
    first: Num,
    dead: Vec<Vec<usize>>,
}

/// What an edge does while a control variable has one value.
struct Arc {
    from: usize,
    /// `None` if it may be any.
    to: Option<usize>,
    reads: Vec<VarId>,
    overwrites: Vec<VarId>,
}

/// Every term that an edge evaluates.
pub(crate) fn terms(edge: &Edge) -> impl Iterator<Item = Term> {
    let effect = &edge.effect;
    let checks = effect.checks.iter().chain(&effect.bounds).map(|check| check.condition);
    let writes = effect.assignments.iter().flat_map(|write| write.value.into_iter().chain([write.when]));
    effect
        .guard
        .terms()
        .chain(effect.relation.terms())
        .chain(checks)
        .chain(writes)
        .chain([effect.applies, effect.outgrows])
}

/// A primed variable counts as read, since it is the old value unless the step writes it.
fn reads(terms: impl Iterator<Item = Term>) -> Vec<VarId> {
    let mut found = Vec::new();
    Term::walk(terms, Leaves::VAR.and(Leaves::NEXT), |term| {
        if let Kind::Var(id, _) | Kind::Next(id, _) = term.kind() {
            found.push(*id);
        }
    });
    found
}

fn conditions(dynamics: &Dynamics) -> impl Iterator<Item = Term> {
    [&dynamics.invariants, &dynamics.urgency, &dynamics.tick_from, &dynamics.tick_to]
        .into_iter()
        .flatten()
        .flat_map(Checked::terms)
}

fn overwrites(edge: &Edge) -> impl Iterator<Item = VarId> {
    edge.effect
        .assignments
        .iter()
        .filter(|write| write.when.is_true())
        .filter_map(|write| write.variable.as_var())
}

impl Liveness {
    pub(crate) fn new(instance: &Instance, slots: &Slots, kept: &[VarId]) -> Liveness {
        let is_candidate = |id: &VarId| slots.dimension(*id).is_some() && !kept.contains(id);
        let mut read: AHashSet<_> = reads(
            instance.all_dynamics().flat_map(|(_, d)| conditions(d)).chain(instance.edges().flat_map(terms)),
        )
        .into_iter()
        .collect();
        read.extend(kept);
        let unread = instance
            .declared()
            .filter(|(id, _)| !read.contains(id))
            .filter_map(|(id, _)| slots.dimension(id))
            .collect();

        let mut resets: AHashMap<VarId, Vec<VarId>> = AHashMap::new();
        for edge in instance.edges() {
            let reset: Vec<_> = overwrites(edge).filter(is_candidate).collect();
            for control in overwrites(edge).filter(|id| slots.position(*id).is_some() && !reset.is_empty()) {
                resets.entry(control).or_default().extend(&reset);
            }
        }
        let controls = instance.declared().filter_map(|(id, _)| {
            let mut reals = resets.remove(&id)?;
            reals.sort_unstable();
            reals.dedup();
            Control::new(instance, slots, id, &reals)
        });
        Liveness { unread, controls: controls.collect() }
    }

    /// The dead dimensions, in order.
    pub(crate) fn dead(&self, discrete: &[Num]) -> Vec<usize> {
        let here = self.controls.iter().filter_map(|control| {
            control.dead.get((&discrete[control.position] - &control.first).to_usize()?)
        });
        let mut dead: Vec<_> = here.flatten().chain(&self.unread).copied().collect();
        dead.sort_unstable();
        dead.dedup();
        dead
    }
}

impl Control {
    fn new(instance: &Instance, slots: &Slots, control: VarId, reals: &[VarId]) -> Option<Control> {
        let variable = instance.variable(control).term;
        let automaton = instance.processes.iter().find(|process| process.location == Some(control));
        let (first, count) = match Ranges::default().of(variable).ends() {
            _ if variable.ty().is_bool() => (Num::ZERO, 2),
            Some((low, high)) if variable.ty().is_integer() => {
                (low.ceil(), (high.floor() - low.ceil()).to_usize()?.checked_add(1)?)
            }
            _ => return None,
        };
        if automaton.is_none() && count > MAX_MODES {
            return None;
        }
        let literal = |at: usize| {
            if variable.ty().is_bool() { Term::bool(at == 1) } else { (&first + Num::from(at)).into() }
        };
        let position_of = |value: Term| match value.kind() {
            Kind::Bool(value) => Some(usize::from(*value)),
            _ => (value.as_number()? - &first).to_usize().filter(|at| *at < count),
        };

        // What does not depend on the control variable reads the same at all of its values.
        let (mut everywhere, mut by_value, mut arcs) = (Vec::new(), Vec::new(), Vec::new());
        let mut read_at: Vec<Vec<VarId>> = vec![Vec::new(); count];
        for process in &instance.processes {
            let own = process.location == Some(control);
            for (at, dynamics) in process.locations.iter().enumerate().filter(|_| own) {
                read_at[at] = reads(conditions(dynamics));
            }
            for term in [&process.dynamics]
                .into_iter()
                .chain(process.locations.iter().filter(|_| !own))
                .flat_map(conditions)
            {
                if term.contains(variable) { by_value.push(term) } else { everywhere.push(term) }
            }
        }
        let mut dependent = Vec::new();
        for edge in instance.edges() {
            let writes_control = edge.effect.assignments.iter().any(|write| write.variable == variable);
            match edge.locations.filter(|_| writes_control && automaton.is_some()) {
                Some((from, to)) => arcs.push(Arc {
                    from: from as usize,
                    to: Some(to as usize),
                    reads: reads(terms(edge)),
                    overwrites: overwrites(edge).collect(),
                }),
                None if writes_control || edge.effect.guard.term.contains(variable) => dependent.push(edge),
                None => everywhere.extend(terms(edge)),
            }
        }
        let weak = instance.meetings.iter().flat_map(|meeting| &meeting.seats).filter(|seat| seat.weak);
        everywhere.extend(weak.flat_map(|seat| &seat.edges).flat_map(|edge| edge.effect.guard.terms()));
        for (at, read) in read_at.iter_mut().enumerate() {
            let mut fixed = Rewriter::new(Leaves::VAR, |term| (term == variable).then(|| literal(at)));
            read.extend(reads(by_value.iter().map(|term| fixed.apply(*term))));
            for edge in &dependent {
                let guard = &edge.effect.guard;
                if fixed.apply(edge.effect.applies & (guard.term | !guard.defined())).is_false() {
                    continue;
                }
                let mut writes = edge.effect.assignments.iter().filter(|write| write.variable == variable);
                let to = match (writes.next(), writes.next()) {
                    (None, _) => Some(at),
                    (Some(only), None) => only
                        .value
                        .and_then(|value| position_of(fixed.apply(Term::ite(only.when, value, variable)))),
                    _ => None,
                };
                arcs.push(Arc {
                    from: at,
                    to,
                    reads: reads(terms(edge).map(|term| fixed.apply(term))),
                    overwrites: overwrites(edge).collect(),
                });
            }
        }

        let everywhere = reads(everywhere.into_iter());
        let mut dead = vec![Vec::new(); count];
        for real in reals.iter().filter(|real| !everywhere.contains(real)) {
            let live = live_values(*real, &read_at, &arcs);
            dead.iter_mut()
                .zip(live)
                .filter(|(_, live)| !live)
                .for_each(|(dead, _)| dead.extend(slots.dimension(*real)));
        }
        Some(Control { position: slots.position(control)?, first, dead })
    }
}

/// For each value of the control variable, whether a path from there reads the real unwritten.
fn live_values(real: VarId, read_at: &[Vec<VarId>], arcs: &[Arc]) -> Vec<bool> {
    let mut open: Vec<usize> = (0..read_at.len()).filter(|at| read_at[*at].contains(&real)).collect();
    open.extend(arcs.iter().filter(|arc| arc.reads.contains(&real)).map(|arc| arc.from));
    let mut sources: AHashMap<Option<usize>, Vec<usize>> = AHashMap::new();
    arcs.iter()
        .filter(|arc| !arc.overwrites.contains(&real))
        .for_each(|arc| sources.entry(arc.to).or_default().push(arc.from));
    let mut live = vec![false; read_at.len()];
    while let Some(at) = open.pop() {
        live[at] = true;
        open.extend([Some(at), None].iter().filter_map(|to| sources.remove(to)).flatten());
    }
    live
}
