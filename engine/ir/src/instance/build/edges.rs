//! The edges that stand for transitions, alone or in a rendezvous.

use ahash::AHashMap;

use super::variables::has_unlimited_sequence;
use super::{Builder, Who};
use crate::instance::scalarise::{Result, primed};
use crate::instance::shape::scalars_of;
use crate::{
    Assignment, Check, Checked, Edge, Effect, InstanceError, Kind, Local, MAX_DOMAIN, Ranges, Remark,
    Rendezvous, Seat, Term, Transition, Type, TypeKind,
};

/// An integer parameter with more values than this stays a parameter.
const MAX_UNROLLED: usize = 16;

impl Builder<'_> {
    pub(super) fn seats(
        &mut self,
        rendezvous: &Rendezvous,
        bindings: &[(Local, Term)],
        positions: &AHashMap<(usize, Option<Term>), usize>,
        by_label: &AHashMap<(usize, Option<usize>), Vec<usize>>,
    ) -> Result<Vec<Seat>> {
        let mut seats: Vec<Seat> = Vec::new();
        for participant in &rendezvous.participants {
            let component = participant.component;
            let (index, arguments) = self.terms.with(bindings, |terms| {
                let arguments = participant
                    .arguments
                    .iter()
                    .map(|argument| terms.scalar(*argument))
                    .collect::<Result<Vec<_>>>()?;
                Ok((participant.member.map(|index| terms.scalar(index)).transpose()?, arguments))
            })?;
            let members = match self.system.components[component].member.zip(index) {
                Some(index) => vec![Who { component, index: Some(index) }],
                None => self.members(component)?,
            };
            for who in members {
                let invalid = |why| {
                    Err(InstanceError::Invalid(Remark::new(
                        rendezvous.span,
                        format!("`{}` {why}", rendezvous.name),
                    )))
                };
                let process = match positions.get(&(component, who.index.map(|(_, index)| index))) {
                    None => return invalid("names a process that does not exist"),
                    Some(process) if seats.iter().any(|seat| seat.process == *process) => {
                        return invalid("names a process twice");
                    }
                    Some(process) => *process,
                };
                let transitions =
                    by_label.get(&(component, Some(participant.label))).map_or(&[][..], Vec::as_slice);
                seats.push(Seat {
                    process,
                    edges: self.edges(who, transitions, &arguments)?,
                    weak: participant.weak,
                });
            }
        }
        Ok(seats)
    }

    /// The edges of these transitions whose first arguments are `given`.
    pub(super) fn edges(&mut self, who: Who, transitions: &[usize], given: &[Term]) -> Result<Vec<Edge>> {
        let location = self.location(who)?;
        let mut edges = Vec::new();
        for &position in transitions {
            let transition = &self.system.components[who.component].transitions[position];
            self.terms.span = transition.span;
            let at_source =
                location.zip(transition.edge).map(|(at, (source, _))| at.equals(Term::int(source.into())));
            let mut open =
                vec![(who.index.into_iter().collect::<Vec<_>>(), Vec::new(), Term::all(at_source))];
            while let Some((bindings, parameters, applies)) = open.pop() {
                let done = bindings.len() - who.index.iter().len();
                if let Some(&parameter) = transition.parameters.get(done) {
                    let ty = self.terms.with(&bindings, |terms| terms.scalar_type(parameter.ty))?;
                    let few = self.terms.with(&bindings, |terms| terms.domain(parameter.ty, MAX_UNROLLED))?;
                    let extend = |value, parameters, belongs| {
                        ([&bindings[..], &[(parameter, value)]].concat(), parameters, applies & belongs)
                    };
                    match (given.get(done), few) {
                        (Some(&value), _) => open.push(extend(value, parameters, within(ty, value))),
                        (None, Some(values)) => open.extend(
                            values
                                .into_iter()
                                .rev()
                                .map(|(v, belongs)| extend(v, parameters.clone(), belongs)),
                        ),
                        (None, None) => {
                            let local = Local { id: self.local_count, ty };
                            self.local_count += 1;
                            open.push(extend(
                                local.into(),
                                [&parameters[..], &[local]].concat(),
                                within(ty, local.into()),
                            ));
                        }
                    }
                    continue;
                }
                self.edge_count += 1;
                if self.edge_count > MAX_DOMAIN {
                    return self.terms.unsupported(format!("the model has over {MAX_DOMAIN} transitions"));
                }
                let mut effect = self.effect(transition, &bindings, applies)?;
                if let Some((variable, (_, target))) = location.zip(transition.edge) {
                    let value = Some(Term::int(target.into()));
                    effect.assignments.push(Assignment {
                        variable,
                        when: Term::bool(true),
                        value,
                        span: transition.span,
                    });
                }
                edges.push(Edge {
                    component: who.component,
                    member: who.index.and_then(|(_, index)| index.as_number().cloned()),
                    transition: position,
                    arguments: bindings[bindings.len() - done..].iter().map(|(_, value)| *value).collect(),
                    parameters,
                    locations: transition.edge,
                    effect,
                });
            }
        }
        Ok(edges)
    }

    fn effect(
        &mut self,
        transition: &Transition,
        bindings: &[(Local, Term)],
        applies: Term,
    ) -> Result<Effect> {
        let mut chosen = Vec::new();
        let mut effect = self.terms.with(bindings, |terms| {
            let guard = Checked {
                checks: terms.checks(&transition.guard.checks, applies)?,
                term: terms.scalar(transition.guard.term)?,
            };
            let enabled = applies & guard.term;
            let mut effect = Effect { applies, guard, ..Effect::default() };
            if enabled.is_false() {
                return Ok(effect);
            }
            for place in &transition.chosen {
                effect.checks.extend(terms.checks(&place.checks, enabled)?);
                chosen.extend(
                    terms
                        .targets(place.term)?
                        .into_iter()
                        .map(|(when, layout)| (when, layout, place.term.ty())),
                );
            }
            for update in &transition.updates {
                effect.checks.extend(
                    terms.checks(&[&update.place.checks[..], &update.value.checks].concat(), enabled)?,
                );
                let in_range = update.when.implies(update.place.term.ty().contains(update.value.term));
                effect.bounds.extend(
                    terms
                        .checks(&[Check::new(in_range, update.span, "a value leaves its range")], enabled)?,
                );
                let (happens, value) = (terms.scalar(update.when)?, terms.shape(update.value.term)?);
                for (is_target, layout) in terms.targets(update.place.term)? {
                    let when = happens & is_target;
                    let mut pairs = Vec::new();
                    let too_long = when & layout.receive(&value, Term::bool(true), &mut pairs);
                    if has_unlimited_sequence(update.place.term.ty()) && Ranges::may_hold(enabled & too_long)
                    {
                        effect.outgrows = effect.outgrows | too_long;
                    }
                    let write = |(variable, value)| Assignment {
                        variable,
                        when,
                        value: Some(value),
                        span: update.span,
                    };
                    effect.assignments.extend(pairs.into_iter().map(write));
                }
            }
            effect.relation = terms.checked(&transition.relation)?;
            effect.relation.checks.extend(terms.checks(&written_items_remain(transition), enabled)?);
            Ok(effect)
        })?;
        for (when, layout, ty) in chosen {
            effect.relation.term =
                effect.relation.term & when.implies(self.is_canonical(&layout, &primed(&layout), ty)?);
            let mut variables = Vec::new();
            scalars_of(&layout, &mut variables);
            effect.assignments.extend(variables.into_iter().map(|variable| Assignment {
                variable,
                when,
                value: None,
                span: transition.span,
            }));
        }
        Ok(effect)
    }
}

/// That no other write of the step cuts off an item that the transition writes. Comparing the
/// written values misses this where the item's value equals the padding of the shorter sequence.
fn written_items_remain(transition: &Transition) -> Vec<Check> {
    let mut checks = Vec::new();
    for update in &transition.updates {
        let mut place = update.place.term;
        while let Kind::Select(whole, _) | Kind::Field(whole, ..) = *place.kind() {
            if let Kind::Select(_, at) = *place.kind()
                && matches!(whole.ty().kind(), TypeKind::Seq { .. })
                && (transition.label.is_some() || may_replace(transition, whole))
            {
                let remains = update.when.implies(at.lt(after_step(whole).length()));
                checks.push(Check::new(remains, update.span, "an item is written and removed in one step"));
            }
            place = whole;
        }
    }
    checks
}

/// Whether the transition has a write that may cover all of a place.
fn may_replace(transition: &Transition, place: Term) -> bool {
    fn depth(place: Term) -> usize {
        match *place.kind() {
            Kind::Select(whole, _) | Kind::Field(whole, ..) => 1 + depth(whole),
            _ => 0,
        }
    }
    let mut written = transition.updates.iter().map(|update| &update.place).chain(&transition.chosen);
    written.any(|other| other.term.root() == place.root() && depth(other.term) <= depth(place))
}

/// What a place holds after the step; its positions are read before it.
fn after_step(place: Term) -> Term {
    match *place.kind() {
        Kind::Var(id, ty) => Term::next(id, ty),
        Kind::Select(whole, at) => after_step(whole).select(at),
        Kind::Field(whole, tag, at) => after_step(whole).field(tag, at),
        _ => place,
    }
}

/// That a value lies within the bounds of a scalar type, those of an enum included.
fn within(ty: Type, value: Term) -> Term {
    let (low, high) = ty.bounds();
    if ty.is_bool() { Term::bool(true) } else { Type::number(false, low, high).contains(value) }
}
