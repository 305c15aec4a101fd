//! Building the checks under which expressions have values.

use ahash::AHashSet;
use polytick_ir::{Check, Checked, Kind, Term, Type, TypeKind};

/// Weakens checks so that they apply only where evaluation gets to them.
pub(crate) fn guard(path: Term, checks: &mut [Check]) {
    if !checks.is_empty() {
        let elsewhere = !path;
        checks.iter_mut().for_each(|check| check.condition = elsewhere | check.condition);
    }
}

/// The checks of steps that are evaluated in order, for as long as their terms are true.
///
/// Halving shares the path conditions: a prefix for each step would take quadratic space.
pub(crate) fn short_circuit(steps: &[Checked]) -> Vec<Check> {
    if steps.len() <= 1 {
        return steps.iter().flat_map(|step| step.checks.clone()).collect();
    }
    let (earlier, later) = steps.split_at(steps.len() / 2);
    let (mut checks, mut guarded) = (short_circuit(earlier), short_circuit(later));
    if !guarded.is_empty() {
        guard(Term::all(earlier.iter().map(|step| step.term)), &mut guarded);
        checks.append(&mut guarded);
    }
    checks
}

/// The checks without those that are literally true or repeat an earlier condition.
pub(crate) fn essential(mut checks: Vec<Check>) -> Vec<Check> {
    let mut seen = AHashSet::new();
    checks.retain(|check| !check.condition.is_true() && seen.insert(check.condition));
    checks
}

/// The condition that a value is within the bounds of a type, less what declarations promise.
pub(crate) fn fits(ty: Type, value: Term) -> Term {
    let TypeKind::Number { low, high, .. } = ty.kind() else {
        return if is_declared(value) && value.ty() == ty { Term::bool(true) } else { ty.contains(value) };
    };
    let above = low.filter(|low| !low.le(extreme(value, false)).is_true()).map(|low| low.le(value));
    let below = high.filter(|high| !extreme(value, true).le(*high).is_true()).map(|high| value.le(high));
    Term::all(above.into_iter().chain(below))
}

/// Whether the bounds in a term's type can be relied on.
fn is_declared(term: Term) -> bool {
    matches!(term.kind(), Kind::Local(_)) || term.root().is_some()
}

/// A bound on a polynomial, from those of its monomials that have one.
fn extreme(polynomial: Term, greatest: bool) -> Term {
    let parts = polynomial.monomials().map(|(monomial, factor)| {
        let (low, high) = match monomial.kind() {
            Kind::Length(_) => (Some(Term::int(0)), None),
            _ if is_declared(monomial) => monomial.ty().bounds(),
            _ => (None, None),
        };
        (if factor.is_positive() == greatest { high } else { low }.unwrap_or(monomial), factor)
    });
    Term::linear(polynomial.constant(), parts)
}
