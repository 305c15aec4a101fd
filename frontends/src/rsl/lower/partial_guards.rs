//! RSL* models write `x isin m(k)` in a guard without `k isin dom m`, and rely on the guard being false
//! where `m(k)` has no value. So in that dialect it is, and a property of its own says if it happens.

use polytick_ir::{Check, Checked, Claim, Property, Remark, System, Term};

use super::evaluate::OUTSIDE_DOMAIN;
use crate::Request;

/// The property that no guard applies a map outside its domain.
pub(in crate::rsl) const GUARDS_DEFINED: &str = "guards_defined";

fn is_lookup(check: &Check) -> bool {
    check.fault.message == OUTSIDE_DOMAIN
}

/// Makes a guard false where a map has no value. Its evaluation ends there, and so do its checks.
pub(super) fn make_total(guard: &mut Checked) {
    let mut defined = Term::bool(true);
    for check in &mut guard.checks {
        if is_lookup(check) {
            defined = defined & check.condition;
        } else {
            check.condition = defined.implies(check.condition);
        }
    }
    guard.term = guard.term & defined;
}

pub(super) fn take_lookups(checks: &mut Vec<Check>) -> Vec<Check> {
    checks.extract_if(.., |check| is_lookup(check)).collect()
}

/// Adds the property, with a warning if the request leaves it out.
pub(super) fn report(lookups: &[Check], request: &Request, system: &mut System, warnings: &mut Vec<Remark>) {
    let Some(first) = lookups.first() else { return };
    let is_named = request.properties.iter().any(|name| name == GUARDS_DEFINED);
    let has_candidates = !(request.invariants.is_empty() && request.ltl.is_empty());
    let span = first.fault.span;
    if is_named || !has_candidates {
        let claim = Claim::Always { condition: Check::all(lookups).into(), premise: None };
        system.properties.push(Property { name: GUARDS_DEFINED.into(), claim, span });
    }
    if !is_named && (has_candidates || !request.properties.is_empty()) {
        let message = format!(
            "an RSL* guard is false where it applies a map outside its domain; `--property {GUARDS_DEFINED}` checks whether one does"
        );
        warnings.push(Remark::new(span, message));
    }
}
