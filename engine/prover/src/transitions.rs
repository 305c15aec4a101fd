//! The steps that transitions and rendezvous make, for an arbitrary member and arguments.

use polytick_ir::{Check, Component, Kind, Leaves, Local, Remark, Rewriter, Term, Transition, combinations};

use crate::binders::{Fresh, within};
use crate::family::{Change, Family, Step};
use crate::places::{exists, read, root, write};

/// The most steps that one rendezvous may stand for.
const MAX_COMBINATIONS: usize = 1000;

/// One transition of a step, with terms for those of its locals that are not arbitrary.
#[derive(Clone)]
struct Part<'a> {
    component: &'a Component,
    transition: &'a Transition,
    member: Option<Term>,
    arguments: &'a [Term],
}

/// Gives the locals of a step new names, so that they can be free beside any lemma.
struct Renaming<'a> {
    family: &'a Family<'a>,
    fresh: &'a Fresh,
    values: Vec<(Local, Term)>,
    /// That each has a value of its type.
    ranges: Vec<Term>,
}

impl Renaming<'_> {
    fn apply(&self, term: Term) -> Term {
        self.values.iter().fold(self.family.fixed(term), |term, (local, value)| {
            self.fresh.instantiate(term, *local, *value)
        })
    }

    fn bind(&mut self, local: Local, given: Option<Term>) {
        let ty = local.ty.map_terms(&mut |bound| self.apply(bound));
        let value = given.unwrap_or_else(|| self.fresh.local(ty).into());
        self.ranges.push(within(ty, value));
        self.values.retain(|(earlier, _)| earlier.id != local.id);
        self.values.push((local, value));
    }
}

impl Family<'_> {
    pub(crate) fn discrete_steps(&self, fresh: &Fresh) -> Result<Vec<Step>, Remark> {
        let mut steps = Vec::new();
        for component in &self.system.components {
            for transition in component.transitions.iter().filter(|transition| transition.label.is_none()) {
                let name = if component.name.is_empty() {
                    transition.name.clone()
                } else {
                    format!("{}.{}", component.name, transition.name)
                };
                steps.push(self.step(
                    name,
                    &[],
                    &[Part { component, transition, member: None, arguments: &[] }],
                    fresh,
                )?);
            }
        }
        for rendezvous in &self.system.rendezvous {
            let refuse = |why: &str| {
                Remark::new(rendezvous.span, format!("induction cannot follow `{}`: {why}", rendezvous.name))
            };
            let mut options = Vec::new();
            for participant in &rendezvous.participants {
                let component = &self.system.components[participant.component];
                if participant.weak || (component.member.is_some() && participant.member.is_none()) {
                    return Err(refuse("a weak participant or a whole family takes part"));
                }
                let labelled = component
                    .transitions
                    .iter()
                    .filter(|transition| transition.label == Some(participant.label));
                options.push(
                    labelled
                        .map(|transition| Part {
                            component,
                            transition,
                            member: participant.member,
                            arguments: &participant.arguments,
                        })
                        .collect(),
                );
            }
            for parts in combinations(&options)
                .filter(|all| all.len() <= MAX_COMBINATIONS)
                .ok_or_else(|| refuse("it has too many forms"))?
            {
                steps.push(self.step(rendezvous.name.clone(), &rendezvous.binders, &parts, fresh)?);
            }
        }
        Ok(steps)
    }

    fn step(&self, name: String, binders: &[Local], parts: &[Part], fresh: &Fresh) -> Result<Step, Remark> {
        let mut names = Renaming { family: self, fresh, values: Vec::new(), ranges: Vec::new() };
        binders.iter().for_each(|binder| names.bind(*binder, None));
        let [
            mut guards,
            mut guards_defined,
            mut defined,
            mut relations,
            mut relations_defined,
            mut bounds,
            mut misnamed,
        ] = Default::default();
        let note = |list: &mut Vec<Term>, term: Term| list.push(term);
        let (mut chosen, mut writes, mut members) = (Vec::new(), Vec::new(), Vec::new());
        for Part { component, transition, member, arguments } in parts {
            if let Some(local) = component.member {
                names.bind(local, member.map(|member| names.apply(member)));
                let index = names.apply(local.into());
                note(
                    &mut misnamed,
                    member.and(names.ranges.last().map(|in_range| !*in_range)).unwrap_or(Term::bool(false)),
                );
                members
                    .iter()
                    .filter(|(other, _)| *other == local)
                    .for_each(|(_, earlier)| note(&mut misnamed, index.equals(*earlier)));
                members.push((local, index));
            }
            for (position, parameter) in transition.parameters.iter().enumerate() {
                names.bind(*parameter, arguments.get(position).map(|argument| names.apply(*argument)));
            }
            if let Some((automaton, (source, target))) = component.automaton.as_ref().zip(transition.edge) {
                let location = self.system.term(automaton.variable);
                names.ranges.push(location.equals(Term::int(source.into())));
                writes.push((Term::bool(true), location, Term::int(target.into())));
            }
            note(&mut guards, names.apply(transition.guard.term));
            note(&mut guards_defined, names.apply(transition.guard.defined()));
            note(&mut relations, names.apply(transition.relation.term));
            note(&mut relations_defined, names.apply(transition.relation.defined()));
            for place in &transition.chosen {
                if !place.term.ty().is_scalar() {
                    return Err(Remark::new(
                        transition.span,
                        "induction cannot follow an arbitrary value that is structured",
                    ));
                }
                let ty = self.fixed_type(place.term.ty());
                let value = Term::from(fresh.local(ty));
                note(&mut relations, within(ty, value));
                note(&mut defined, names.apply(place.defined()));
                chosen.push((Term::bool(true), names.apply(place.term), value));
            }
            for update in &transition.updates {
                note(&mut defined, names.apply(Check::all(&update.place.checks) & update.value.defined()));
                note(
                    &mut bounds,
                    names.apply(update.when.implies(update.place.term.ty().contains(update.value.term))),
                );
                writes.push((
                    names.apply(update.when),
                    names.apply(update.place.term),
                    names.apply(update.value.term),
                ));
            }
        }

        let mut change = Change::default();
        for &(when, place, value) in chosen.iter().chain(&writes) {
            let variable = root(place);
            let whole = change
                .variables
                .entry(variable.as_var().expect("a place is part of a variable"))
                .or_insert(variable);
            *whole = Term::ite(when, write(variable, *whole, place, value), *whole);
        }
        for &(when, place, value) in &writes {
            let variable = root(place);
            if writes.iter().filter(|(_, other, _)| root(*other) == variable).count() > 1 {
                let whole = change.apply(variable);
                let is_there = self.fixed(exists(variable, whole, place));
                note(&mut defined, when.implies(is_there & read(variable, whole, place).equals(value)));
            }
        }
        let after = |leaf: Term| {
            if let Kind::Next(id, ty) = leaf.kind() { Some(change.apply(Term::var(*id, *ty))) } else { None }
        };
        let mut unprimed = Rewriter::new(Leaves::NEXT, after);
        let [guard, guard_defined, defined, relation, relation_defined, bounds] =
            [guards, guards_defined, defined, relations, relations_defined, bounds]
                .map(|list| unprimed.apply(Term::all(list)));
        let applies = Term::all(names.ranges.iter().copied());
        let landing = self.invariants.map(|term| change.apply(term));
        let fault = applies
            & (!guard_defined
                | (guard & (!(defined & relation_defined) | (relation & !(bounds & landing.defined())))));
        // A rendezvous that names no process, or one twice, is an error at that size.
        let misnamed = Term::all(names.ranges[..binders.len()].iter().copied()) & Term::any(misnamed);
        Ok(Step {
            name,
            facts: Term::all([applies, guard, relation, landing.term]),
            fault: fault | misnamed,
            change,
        })
    }
}
