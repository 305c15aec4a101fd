//! A discrete step as formulas between the state before it and the state after it.

use std::collections::BTreeMap;

use polytick_ir::{Check, Edge, Effect, Kind, Leaves, Num, Rewriter, Term, Type, VarId};

use crate::document::Document;

/// One process's part in a step: it takes one of the edges, or stays out if it is weak.
pub(crate) struct Part<'a> {
    pub(crate) edges: &'a [Edge],
    pub(crate) weak: bool,
}

pub(crate) struct Step {
    /// The edge that each part takes, and the open parameters.
    pub(crate) choices: Vec<Term>,
    /// The value of each variable after the step.
    pub(crate) after: Vec<Term>,
    /// The step is taken, if the invariants of the model hold after it.
    pub(crate) taken: Term,
    /// Nothing that it evaluates is ill defined.
    pub(crate) defined: Term,
}

/// The parts choose their edges by a number each, so the size is their sum and not their product.
pub(crate) fn compose(document: &mut Document, before: &[Term], parts: &[Part]) -> Step {
    let (mut choices, mut effects, mut absences) = (Vec::new(), Vec::new(), Vec::new());
    let (mut is_seated, mut is_present) = (Vec::new(), Vec::new());
    for Part { edges, weak } in parts {
        let selector = (edges.len() > 1 || *weak).then(|| document.fresh(Type::int()));
        let picks =
            |at: usize| selector.map_or(Term::bool(true), |number| number.equals(Num::from(at).into()));
        let joins = Term::any((0..edges.len()).map(picks));
        is_present.push(joins);
        choices.extend(selector);
        for (at, edge) in edges.iter().enumerate() {
            choices.extend(edge.parameters.iter().copied().map(Term::from));
            effects.push((picks(at), &edge.effect));
            absences.extend(weak.then(|| (!joins & edge.effect.applies, &edge.effect.guard)));
        }
        is_seated.extend((!weak).then_some(joins));
    }
    let each = |clause: fn(&Effect) -> Term| {
        Term::all(effects.iter().map(|(picked, effect)| picked.implies(clause(effect))))
    };
    let applies = Term::all(is_seated) & Term::any(is_present) & each(|effect| effect.applies);
    let guards = each(|effect| effect.guard.term)
        & Term::all(absences.iter().map(|(absent, guard)| absent.implies(!guard.term)));
    let guards_defined = each(|effect| effect.guard.defined())
        & Term::all(absences.iter().map(|(absent, guard)| absent.implies(guard.defined())));

    let Writes { after, made, agree } = writes(before, &effects);
    let mut unprime = Rewriter::new(Leaves::NEXT, |term| match term.kind() {
        Kind::Next(id, _) => Some(after[id.index()]),
        _ => None,
    });
    let related = unprime.apply(each(|effect| effect.relation.term));
    let updates_defined =
        unprime.apply(each(|effect| Check::all(&effect.checks) & effect.relation.defined()));
    let fits = each(|effect| Check::all(&effect.bounds) & !effect.outgrows);
    let once_enabled = agree & updates_defined & related.implies(fits);
    Step {
        choices,
        taken: applies & guards & made & related,
        defined: applies.implies(guards_defined & (guards & made).implies(once_enabled)),
        after,
    }
}

struct Writes {
    after: Vec<Term>,
    /// Each variable has a value that is written to it, any value if it is left open, or else its old one.
    made: Term,
    /// No two values that are written to one variable differ.
    agree: Term,
}

fn writes(before: &[Term], effects: &[(Term, &Effect)]) -> Writes {
    let mut by_variable: BTreeMap<VarId, Vec<(Term, Option<Term>)>> = BTreeMap::new();
    for (picked, effect) in effects {
        for write in &effect.assignments {
            let id = write.variable.as_var().expect("only variables are assigned");
            by_variable.entry(id).or_default().push((*picked & write.when, write.value));
        }
    }
    let (mut after, mut made, mut agree) = (before.to_vec(), Vec::new(), Vec::new());
    for (id, writes) in by_variable {
        let old = before[id.index()];
        let new = Term::next(id, old.ty());
        let given = || writes.iter().filter_map(|(when, value)| Some((*when, new.equals((*value)?))));
        let is_open = Term::any(writes.iter().filter(|(_, value)| value.is_none()).map(|(when, _)| *when));
        let otherwise = Term::ite(is_open, new.within_type(), new.equals(old));
        let is_given = Term::any(given().map(|(when, _)| when));
        made.push(Term::ite(is_given, Term::any(given().map(|(when, has)| when & has)), otherwise));
        if given().nth(1).is_some() {
            agree.extend(given().map(|(when, has)| when.implies(has)));
        }
        after[id.index()] = new;
    }
    Writes { after, made: Term::all(made), agree: Term::all(agree) }
}
