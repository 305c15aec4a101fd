//! Keeps the test for a fault off the usual path. No state of a sound model has a fault, and tests
//! of modes alone mostly show that.

use ahash::AHashMap;
use polytick_ir::{Kind, Leaves, Term, descend};

use crate::program::Rule;

/// A condition on integers that holds wherever the fault does, if that spares arithmetic on reals.
pub(super) fn suspicion(fault: Term) -> Option<Term> {
    Some(weakened(fault, true, &mut AHashMap::new())).filter(|weaker| !weaker.is_true() && reads_reals(fault))
}

fn reads_reals(term: Term) -> bool {
    let mut found = false;
    Term::walk([term], Leaves::VAR, |part| found |= part.ty().is_numeric() && !part.ty().is_integer());
    found
}

fn weakened(condition: Term, holds: bool, done: &mut AHashMap<(Term, bool), Term>) -> Term {
    if let Some(known) = done.get(&(condition, holds)) {
        return *known;
    }
    let weaker = descend(|| match (condition.kind(), holds) {
        (Kind::Not(opposite), _) => weakened(*opposite, !holds, done),
        (Kind::And(parts), true) | (Kind::Or(parts), false) => {
            Term::all(parts.iter().map(|part| weakened(*part, holds, done)))
        }
        (Kind::And(parts), false) | (Kind::Or(parts), true) => {
            Term::any(parts.iter().map(|part| weakened(*part, holds, done)))
        }
        (Kind::Ite(test, yes, no), _) => Term::any(
            [(true, yes), (false, no)]
                .map(|(side, value)| weakened(*test, side, done) & weakened(*value, holds, done)),
        ),
        _ if reads_reals(condition) => Term::bool(true),
        _ => condition.equals(Term::bool(holds)),
    });
    done.insert((condition, holds), weaker);
    weaker
}

/// The guard, for states in which the rule has no fault.
pub(super) fn guard_without_fault(rule: &Rule) -> Term {
    let mut kept: Vec<_> = rule.guard.conjuncts().collect();
    for fault in rule.fault.disjuncts() {
        if let [undefined] = fault.conjuncts().filter(|part| !kept.contains(part)).collect::<Vec<_>>()[..] {
            let is_implied = |part: &Term| (!undefined).conjuncts().any(|defined| defined == *part);
            kept.retain(|part| !is_implied(part) || fault.conjuncts().any(|premise| premise == *part));
        }
    }
    Term::all(kept)
}
