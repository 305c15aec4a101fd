//! Farkas certificates and Craig interpolants.
//!
//! The part of a certificate that comes from one side sums to an inequality over shared leaves,
//! which often says what neither side spells out. Where disequalities, flags or integers matter,
//! the first side is covered by projections instead.

use std::sync::LazyLock;

use ahash::{AHashMap, AHashSet};
use polytick_ir::{Kind, Leaves, Num, Relation, Term};
use polytick_search::Budget;

use crate::delta::Delta;
use crate::simplex::{Side, Simplex};
use crate::{Answer, Solver, project};

/// The most disjuncts of an interpolant.
const MOST_CASES: usize = 64;

static UNLIMITED: LazyLock<Budget> = LazyLock::new(|| Budget::new(None, Some(u64::MAX)));

fn comparison(literal: Term) -> Option<(Relation, Term)> {
    match literal.kind() {
        Kind::Compare(relation, polynomial) => Some((*relation, *polynomial)),
        Kind::Bool(false) => Some((Relation::AtMost, Term::int(1))),
        _ => None,
    }
}

/// One multiplier per literal, such that the sum of their polynomials is a positive number, or zero
/// with a strict literal in it. Only equations get negative ones, and only comparisons any but zero.
/// `None` if the comparisons have a solution with each monomial as a real variable.
pub fn farkas(literals: &[Term]) -> Option<Vec<Num>> {
    let mut multipliers = vec![Num::ZERO; literals.len()];
    if let Some(at) = literals.iter().position(|literal| literal.is_false()) {
        multipliers[at] = Num::ONE;
        return Some(multipliers);
    }
    let (mut simplex, mut variables) = (Simplex::default(), AHashMap::new());
    for (at, literal) in (0u32..).zip(literals) {
        let Some((relation, polynomial)) = comparison(*literal) else { continue };
        let row = polynomial
            .monomials()
            .map(|(m, k)| (*variables.entry(m).or_insert_with(|| simplex.variable()), k))
            .collect();
        let sum = simplex.sum(row);
        let limit = Delta::new(-polynomial.constant(), -i64::from(relation == Relation::Below));
        simplex.restrict(sum, Side::Upper, &limit, 2 * at).ok()?;
        if relation == Relation::Equal {
            simplex.restrict(sum, Side::Lower, &limit, 2 * at + 1).ok()?;
        }
    }
    simplex.check(&UNLIMITED).err()?;
    for (reason, weight) in simplex.conflict {
        multipliers[reason as usize / 2] = if reason % 2 == 0 { weight } else { -weight };
    }
    Some(multipliers)
}

/// A formula over the leaves common to two conjunctions of literals, which follows from the first
/// and contradicts the second. `None` if they are consistent, or no short one is found in time.
pub fn interpolant(a: &[Term], b: &[Term], budget: &Budget) -> Option<Term> {
    if let Some(inequality) = separating_inequality(a, b) {
        return Some(inequality);
    }
    let mut shared = AHashSet::new();
    Term::walk(b.iter().copied(), Leaves::ANY, |part| _ = shared.insert(part));
    let whole = Term::all(a.iter().copied());
    let [mut first, mut second] = [whole, Term::all(b.iter().copied())].map(|side| {
        let mut solver = Solver::new(budget);
        solver.assert(side);
        solver
    });
    let mut cases = Vec::new();
    while cases.len() < MOST_CASES {
        match first.check(&[]) {
            Answer::Unsat => return Some(Term::any(cases)),
            Answer::Unknown(_) => break,
            Answer::Sat => {}
        }
        let cube = project(&first.model(), whole, &|leaf| !shared.contains(&leaf));
        let case = separating_inequality(&cube, b)
            .or_else(|| (second.check(&cube) == Answer::Unsat).then(|| Term::all(second.core())))?;
        first.assert(!case);
        cases.push(case);
    }
    None
}

fn separating_inequality(a: &[Term], b: &[Term]) -> Option<Term> {
    let multipliers = farkas(&[a, b].concat())?;
    let used = a.iter().zip(multipliers).filter(|(_, k)| !k.is_zero());
    let parts: Vec<_> = used.filter_map(|(literal, k)| Some((comparison(*literal)?, k))).collect();
    let is_strict = parts.iter().any(|((relation, _), _)| *relation == Relation::Below);
    let sum = Term::linear(Num::ZERO, parts.into_iter().map(|((_, polynomial), k)| (polynomial, k)));
    Some(Term::compare(if is_strict { Relation::Below } else { Relation::AtMost }, sum))
}
