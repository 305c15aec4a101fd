//! Solving the equations of a conjunction, so that engines see fewer unknowns.

use ahash::{AHashMap, AHashSet};
use polytick_ir::{Kind, Leaves, Num, Relation, Rewriter, Term};

use super::formula::fits;

/// A round halves a chain of definitions. What is left after these stays an equation.
const ROUNDS: usize = 32;
/// The monomials of one equation that are tried as its unknown.
const ATTEMPTS: usize = 8;

/// The ways to read a conjunct as `leaf == value`, for a leaf of this kind that the value lacks.
pub(super) fn definitions(conjunct: Term, kind: Leaves) -> impl Iterator<Item = (Term, Term)> {
    let is_unknown = |term: Term| term.depth() == 0 && term.mentions(kind);
    let (holds, atom) = if let Kind::Not(atom) = conjunct.kind() { (false, *atom) } else { (true, conjunct) };
    let signed = |term: Term| if holds { term } else { !term };
    let mut found = match atom.kind() {
        Kind::Equal(a, b) => vec![(*a, signed(*b)), (*b, signed(*a))],
        Kind::Compare(Relation::Equal, sum) if holds => {
            let unknowns = sum.monomials().filter(|(monomial, _)| is_unknown(*monomial)).take(ATTEMPTS);
            unknowns.map(|(leaf, k)| (leaf, leaf - sum.scale(Num::ONE / k))).collect()
        }
        _ => vec![(atom, Term::bool(holds))],
    };
    found.retain(|(leaf, value)| is_unknown(*leaf) && fits(*value, leaf.ty()));
    found.into_iter().filter(|(leaf, value)| !value.contains(*leaf))
}

/// The condition with these leaves replaced, all at once.
pub(super) fn replace(condition: Term, values: &AHashMap<Term, Term>) -> Term {
    Rewriter::new(Leaves::ANY, |term| values.get(&term).copied()).apply(condition)
}

/// An equivalent condition, up to the values of locals, without those that a conjunct defines.
pub(super) fn eliminate_locals(mut condition: Term) -> Term {
    for _ in 0..ROUNDS {
        let (mut values, mut read) = (AHashMap::new(), AHashSet::new());
        for conjunct in condition.conjuncts() {
            let is_independent = |(leaf, value): &(Term, Term)| {
                !read.contains(leaf)
                    && !values.contains_key(leaf)
                    && locals(*value).iter().all(|local| !values.contains_key(local))
            };
            if let Some((leaf, value)) = definitions(conjunct, Leaves::LOCAL).find(is_independent) {
                read.extend(locals(value));
                values.insert(leaf, value);
            }
        }
        if values.is_empty() {
            break;
        }
        condition = replace(condition, &values);
    }
    condition
}

/// The locals that a term reads.
pub(super) fn locals(term: Term) -> Vec<Term> {
    let mut found = Vec::new();
    Term::walk([term], Leaves::LOCAL, |part| found.extend((part.depth() == 0).then_some(part)));
    found
}
