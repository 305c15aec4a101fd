//! For each variable, a number by which all of its reachable values multiply to integers.

use ahash::AHashMap;
use polytick_ir::{Kind, Num, Term, descend};

use crate::program::Program;

/// A scale that passes this is taken to grow for ever, as that of `x := x / 2` does.
const MAX_SCALE: i64 = 1 << 40;

/// The least fixed point over all updates; `None` for a variable that has no scale.
pub(crate) fn scales(program: &Program) -> Vec<Option<Num>> {
    let mut scales = vec![Some(Num::ONE); program.variables.len()];
    let raise = |scale: &mut Option<Num>, by: Option<Num>| {
        let raised = scale
            .as_ref()
            .zip(by)
            .map(|(scale, by)| scale.lcm(&by))
            .filter(|scale| *scale <= Num::int(MAX_SCALE));
        std::mem::replace(scale, raised) != *scale
    };
    for state in &program.initial {
        for (scale, value) in scales.iter_mut().zip(state) {
            raise(scale, Some(value.as_number().map_or(Num::ONE, Num::denominator)));
        }
    }
    let updates = program.rules.iter().flat_map(|rule| &rule.updates);
    let to_reals: Vec<_> = updates
        .filter(|(id, value)| value.ty().is_numeric() && !program.variables[id.index()].ty().is_integer())
        .collect();
    loop {
        let (mut known, mut changed) = (AHashMap::new(), false);
        for (id, value) in &to_reals {
            let needed = denominator(*value, &scales, &mut known);
            changed |= raise(&mut scales[id.index()], needed);
        }
        // Values pass between the variables of interchangeable processes.
        let groups = program.sorting.iter().flat_map(|sorting| &sorting.symmetry.groups);
        for orbit in groups.flat_map(|group| group.orbits()) {
            for (id, next) in orbit.iter().zip(orbit.iter().cycle().skip(1)) {
                let needed = scales[id.index()].clone();
                changed |= raise(&mut scales[next.index()], needed);
            }
        }
        if !changed {
            return scales;
        }
    }
}

/// A number by which every value of the term multiplies to an integer.
fn denominator(term: Term, scales: &[Option<Num>], known: &mut AHashMap<Term, Option<Num>>) -> Option<Num> {
    if term.ty().is_integer() {
        return Some(Num::ONE);
    }
    if let Some(known) = known.get(&term) {
        return known.clone();
    }
    let mut of = |part: &Term| descend(|| denominator(*part, scales, known));
    let found = match term.kind() {
        Kind::Number(value) => Some(value.denominator()),
        Kind::Var(id, _) => scales[id.index()].clone(),
        Kind::Sum(constant, monomials) => {
            monomials.iter().try_fold(constant.denominator(), |all, (monomial, k)| {
                Some(all.lcm(&(k / of(monomial)?).denominator()))
            })
        }
        Kind::Product(factors) => factors.iter().map(of).product(),
        Kind::Ite(_, a, b) => of(a).zip(of(b)).map(|(a, b)| a.lcm(&b)),
        _ => None,
    };
    known.insert(term, found.clone());
    found
}
