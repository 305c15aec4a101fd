//! Finding a real point of polynomial facts.
//!
//! Fixing a few leaves makes the rest linear. The relaxation proposes their values one at a time,
//! and rejects most bad ones at once, so a short search finds the counterexamples of false lemmas.

use polytick_ir::Num;
use polytick_search::Budget;

use crate::polynomial::{Leaf, Monomial, Polynomial};
use crate::relaxation::{Fact, Relaxation};
use crate::simplex::Side;

/// The relaxations that one search may solve.
const MOST_TRIES: usize = 40;
/// The longest value that a leaf is fixed at.
const MOST_BITS: u64 = 256;

/// Changes the leaves of the facts in `point` so that all hold, and says whether it could.
pub(crate) fn repair(facts: &[Fact], point: &mut [Num], budget: &Budget) -> bool {
    descend(facts, point, budget, &mut { MOST_TRIES })
}

fn descend(facts: &[Fact], point: &mut [Num], budget: &Budget, tries: &mut usize) -> bool {
    let Some(fewer) = tries.checked_sub(1) else { return false };
    *tries = fewer;
    let Ok(relaxation) = Relaxation::solve(facts, budget) else { return false };
    for leaf in facts.iter().flat_map(|fact| fact.slack.leaves()) {
        point[usize::from(leaf)] = relaxation.value(Monomial::of([leaf])).unwrap_or_default();
    }
    if facts.iter().all(|fact| fact.admits(&fact.slack.at(point))) {
        return true;
    }
    let mut multiplied: Vec<_> = facts.iter().flat_map(|fact| fact.slack.multiplied()).collect();
    multiplied.sort_unstable();
    let Some(&[leaf, ..]) = multiplied.chunk_by(|a, b| a == b).max_by_key(|uses| uses.len()) else {
        return false;
    };
    proposals(&relaxation, leaf, &multiplied).into_iter().any(|value| {
        let (mut rest, constant) = (facts.to_vec(), Polynomial::number(value.clone()));
        rest.iter_mut().for_each(|fact| _ = fact.slack.substitute(leaf, &constant));
        let is_found = descend(&rest, point, budget, tries);
        point[usize::from(leaf)] = value;
        is_found
    })
}

/// The leaf's own value, those that its products suggest, and then its bounds and small numbers.
fn proposals(relaxation: &Relaxation, leaf: Leaf, others: &[Leaf]) -> Vec<Num> {
    let value = |factors: &[Leaf]| relaxation.value(Monomial::of(factors.iter().copied()));
    let own = value(&[leaf]).unwrap_or_default();
    let mut all = vec![own.clone()];
    if let Some(square) = value(&[leaf, leaf]) {
        let root = Num::ratio((square.to_f64().sqrt() * 16.0).ceil() as i64, 16);
        all.push(if own.is_negative() { -root } else { root });
    }
    all.extend(others.iter().filter_map(|other| value(&[leaf, *other])?.checked_div(&value(&[*other])?)));
    let [low, high] =
        [Side::Lower, Side::Upper].map(|side| relaxation.bound(leaf, side).map(|b| b.at(&Num::ratio(1, 64))));
    let middle = low.as_ref().zip(high.as_ref()).map(|(low, high)| low.midpoint(high));
    all.extend([high.clone(), middle, low.clone()].into_iter().flatten());
    all.extend([&own / Num::int(2), &own + Num::ONE, &own - Num::ONE, own * Num::int(4)]);
    // Each value is multiplied into the next, so their lengths can double at every level.
    all.retain(|value| value.bits() <= MOST_BITS);
    let mut distinct = Vec::new();
    for value in all {
        let is_inside =
            low.as_ref().is_none_or(|low| *low <= value) && high.as_ref().is_none_or(|high| value <= *high);
        if distinct.is_empty() || is_inside && !distinct.contains(&value) {
            distinct.push(value);
        }
    }
    distinct
}
