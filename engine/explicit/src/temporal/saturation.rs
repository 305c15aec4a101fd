//! Clocks and counters that may be held at a limit.
//!
//! Take a variable that every step either sets afresh or moves in one direction, and that is read only by
//! comparisons with bounded terms. Past the greatest of those bounds all its values behave alike, for ever.
//! So holding it there changes no run's word, and lets the runs on which it grows close a cycle.

use polytick_ir::{Kind, Leaves, Num, Ranges, Term, Value, VarId, descend, in_powers_of};

use crate::program::{Program, Purpose};

/// The most cases of one term that are followed.
const MAX_CASES: usize = 256;

pub(super) struct Limit {
    variable: VarId,
    rises: bool,
    at: Num,
}

impl Limit {
    /// Makes the rules hold the variable at the limit.
    pub(super) fn impose(&self, program: &mut Program) {
        let (updates, at) =
            (program.rules.iter_mut().flat_map(|rule| &mut rule.updates), self.at.clone().into());
        for (_, value) in updates.filter(|(id, _)| *id == self.variable) {
            *value = if self.rises { value.min(at) } else { value.max(at) };
        }
    }

    /// Holds the variable at the limit in one state.
    pub(super) fn apply(&self, values: &mut [Value]) {
        let value = &mut values[self.variable.index()];
        if value.as_number().is_some_and(|number| (*number > self.at) == self.rises) {
            *value = self.at.clone().into();
        }
    }
}

/// A limit for each variable that has no declared range and allows one. A maximal step has no bound, so
/// there are none for it.
pub(super) fn limits(program: &Program) -> Vec<Limit> {
    let mut ranges = Ranges::default();
    let is_unbounded =
        |variable: &&Term| variable.ty().is_numeric() && ranges.of(**variable).ends().is_none();
    let unbounded = program.variables.iter().filter(|_| program.events.is_none()).filter(is_unbounded);
    unbounded
        .filter_map(|variable| limit(program, *variable, true).or_else(|| limit(program, *variable, false)))
        .collect()
}

fn limit(program: &Program, variable: Term, rises: bool) -> Option<Limit> {
    let (id, sign) = (variable.as_var()?, Num::int(if rises { 1 } else { -1 }));
    let never_returns = |change: Term| !Ranges::may_hold(change.scale(sign.clone()).lt(Term::int(0)));
    let updates = || program.rules.iter().flat_map(|rule| &rule.updates);
    let mut grows = false;
    for (target, value) in updates().filter(|(_, value)| value.ty().is_numeric()) {
        for (slope, change) in cases(*value, variable)?.into_iter().filter(|(slope, _)| !slope.is_zero()) {
            grows |= change != Term::int(0);
            (*target == id && slope == Num::ONE && never_returns(change)).then_some(())?;
        }
    }
    for (target, curve) in program.curves.iter().filter(|(_, curve)| curve.contains(variable)) {
        let [start, rate] = in_powers_of(Term::elapsed(), *curve)?[..] else { return None };
        (*target == id && start == variable && !rate.contains(variable) && never_returns(rate))
            .then_some(())?;
    }
    let conditions = program.rules.iter().flat_map(|rule| [rule.guard, rule.fault, rule.outgrows]);
    let moves = program.rules.iter().flat_map(|rule| match &rule.purpose {
        Purpose::Fire { moves, .. } => &moves[..],
        _ => &[],
    });
    let conditions = conditions.chain(moves.map(|one| one.condition));
    let mut readers = Vec::new();
    Term::walk(conditions.chain(updates().map(|(_, value)| *value)).filter(|_| grows), Leaves::VAR, |term| {
        let mut reads = false;
        term.kind().for_each_child(&mut |part| {
            reads |= term.ty().is_bool() && !part.ty().is_bool() && part.contains(variable)
        });
        readers.extend(reads.then_some(term));
    });
    let (mut ranges, mut farthest) = (Ranges::default(), Num::ZERO);
    for reader in readers {
        let Kind::Compare(_, side) = reader.kind() else { return None };
        for (slope, rest) in cases(*side, variable)?.into_iter().filter(|(slope, _)| !slope.is_zero()) {
            let roots = ranges.of(rest.scale(-(&sign / slope)));
            farthest = farthest.max(roots.ends()?.1.clone());
        }
    }
    grows.then(|| Limit { variable: id, rises, at: (farthest.floor() + Num::ONE) * sign })
}

/// Pairs of a slope and a rest, such that the term is always `slope * variable + rest` for one of them.
/// Only conditions choose among them.
fn cases(term: Term, variable: Term) -> Option<Vec<(Num, Term)>> {
    if !term.contains(variable) {
        return Some(vec![(Num::ZERO, term)]);
    }
    let found = descend(|| match term.kind() {
        Kind::Var(..) => Some(vec![(Num::ONE, Term::int(0))]),
        Kind::Ite(_, a, b) => Some([cases(*a, variable)?, cases(*b, variable)?].concat()),
        Kind::Sum(constant, monomials) => {
            monomials.iter().try_fold(vec![(Num::ZERO, constant.clone().into())], |sums, (monomial, k)| {
                let parts =
                    cases(*monomial, variable).filter(|parts| parts.len() * sums.len() <= MAX_CASES)?;
                let add = |(slope, rest): &(Num, Term)| {
                    Vec::from_iter(parts.iter().map(|(a, b)| (slope + a * k, *rest + b.scale(k.clone()))))
                };
                Some(sums.iter().flat_map(add).collect())
            })
        }
        _ => None,
    });
    found.filter(|cases| cases.len() <= MAX_CASES)
}
