//! Quantifiers over a property's arguments, solved away where an equation gives their value.
//!
//! So "for all P and Q and PS, if P Q PS is a tail of the list" becomes "at each position".

use ahash::AHashMap;
use polytick_ir::{Binder, Kind, Leaves, Local, Num, Relation, Rewriter, System, Term, descend};

use super::facts::signed;

/// A disjunction with more cases than this is not multiplied out.
const MAX_CASES: usize = 8;

/// The term with a value for a local, which it does not also bind.
pub(super) fn replace(term: Term, local: Local, value: Term) -> Term {
    Rewriter::new(Leaves::LOCAL, |part| is(part, local).then_some(value)).apply(term)
}

fn is(term: Term, local: Local) -> bool {
    matches!(term.kind(), Kind::Local(own) if own.id == local.id)
}

pub(super) fn reads(term: Term, local: Local) -> bool {
    let mut found = false;
    Term::walk([term], Leaves::LOCAL, |part| found |= is(part, local));
    found
}

/// The condition, or its negation, with negations only around atoms.
pub(in crate::cafe) fn normal(condition: Term, holds: bool) -> Term {
    fn walk(condition: Term, holds: bool, done: &mut AHashMap<(Term, bool), Term>) -> Term {
        if let Some(known) = done.get(&(condition, holds)) {
            return *known;
        }
        let result = descend(|| match (condition.kind(), holds) {
            (Kind::Not(opposite), _) => walk(*opposite, !holds, done),
            (Kind::And(parts), true) | (Kind::Or(parts), false) => {
                Term::all(parts.iter().map(|part| walk(*part, holds, done)))
            }
            (Kind::And(parts), false) | (Kind::Or(parts), true) => {
                Term::any(parts.iter().map(|part| walk(*part, holds, done)))
            }
            (Kind::Bind(binder @ (Binder::Forall | Binder::Exists), local, body), _) => {
                let is_universal = (*binder == Binder::Forall) == holds;
                Term::bind(
                    if is_universal { Binder::Forall } else { Binder::Exists },
                    *local,
                    walk(*body, holds, done),
                )
            }
            (Kind::Ite(test, yes, no), _) => Term::any(
                [(true, yes), (false, no)]
                    .map(|(side, value)| walk(*test, side, done) & walk(*value, holds, done)),
            ),
            _ => signed(condition, holds),
        });
        done.insert((condition, holds), result);
        result
    }
    walk(condition, holds, &mut AHashMap::new())
}

/// That some value of a local satisfies a [`normal`] condition. `None` if no equation gives its
/// value and `may_bind` is false.
pub(super) fn exists(system: &mut System, local: Local, condition: Term, may_bind: bool) -> Option<Term> {
    let (own, others): (Vec<_>, Vec<_>) = condition.conjuncts().partition(|part| reads(*part, local));
    if own.is_empty() {
        return Some(condition);
    }
    if let Some(value) = own.iter().find_map(|part| solution(*part, local)) {
        let in_range = if local.ty.is_numeric() { local.ty.contains(value) } else { Term::bool(true) };
        return Some(in_range & normal(through_copies(replace(condition, local, value)), true));
    }
    let opened =
        own.iter().position(|part| fixes(*part, local)).or((!may_bind && own.len() == 1).then_some(0));
    let beside =
        || Term::all(own.iter().enumerate().filter(|(at, _)| Some(*at) != opened).map(|(_, part)| *part));
    let solved = match opened.map(|at| own[at].kind()) {
        Some(Kind::Or(cases)) if cases.len() <= MAX_CASES || own.len() == 1 => {
            let cases =
                cases.iter().map(|case| descend(|| exists(system, local, *case & beside(), may_bind)));
            Term::any(cases.collect::<Option<Vec<_>>>()?)
        }
        Some(Kind::Bind(Binder::Exists, inner, body))
            if !reads(Term::exists(*inner, Term::bool(true)), local) =>
        {
            let renamed = system.fresh_local(inner.ty);
            Term::exists(
                renamed,
                exists(system, local, replace(*body, *inner, renamed.into()) & beside(), may_bind)?,
            )
        }
        _ => may_bind.then(|| Term::exists(local, Term::all(own.iter().copied())))?,
    };
    Some(Term::all(others) & solved)
}

/// Reads the items and the length of a copied part of a list in the list itself.
fn through_copies(term: Term) -> Term {
    let source = |copy: Term| {
        let Kind::Fold(so_far, first, steps) = copy.kind() else { return None };
        let (index, step) = steps.fold_step();
        let Kind::Insert(rest, at, item) = step.kind() else { return None };
        let Kind::Select(whole, position) = item.kind() else { return None };
        let is_copy = is(*rest, *so_far)
            && *at == Term::int(0)
            && is(*position, index)
            && first.length() == Term::int(0);
        let (from, last) = index.ty.bounds();
        (is_copy && !reads(*whole, index) && !reads(*whole, *so_far)).then_some((*whole, from?, last?))
    };
    let read = |term: Term| match term.kind() {
        Kind::Select(copy, at) => {
            source(*copy).map(|(whole, from, _)| whole.select(from + through_copies(*at)))
        }
        Kind::Length(copy) => source(*copy).map(|(_, from, last)| last - from + Term::int(1)),
        _ => None,
    };
    Rewriter::new(Leaves::LOCAL, read).apply(term)
}

/// Whether the local equals some term wherever the condition holds.
fn fixes(condition: Term, local: Local) -> bool {
    descend(|| match condition.kind() {
        Kind::And(parts) => parts.iter().any(|part| fixes(*part, local)),
        Kind::Or(parts) => parts.iter().all(|part| fixes(*part, local)),
        Kind::Bind(Binder::Exists, _, body) => fixes(*body, local),
        _ => solution(condition, local).is_some(),
    })
}

fn solution(equation: Term, local: Local) -> Option<Term> {
    let value = match equation.kind() {
        Kind::Equal(a, b) if is(*a, local) => *b,
        Kind::Equal(a, b) if is(*b, local) => *a,
        Kind::Compare(Relation::AtMost, length) if matches!(length.kind(), Kind::Length(list) if is(*list, local)) => {
            Term::list(local.ty, [])
        }
        Kind::Compare(Relation::Equal, polynomial) => {
            let (own, k) = polynomial.monomials().find(|(monomial, _)| is(*monomial, local))?;
            own - polynomial.scale(Num::ONE / k)
        }
        _ => return None,
    };
    (!reads(value, local) && (value.ty().is_integer() || !local.ty.is_integer())).then_some(value)
}
