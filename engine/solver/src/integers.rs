//! Integers, by branch and bound.
//!
//! A branch is a new inequality for the search to decide. The IR rounds it and its negation, so a
//! proof needs no rule for it. Branching on single variables can go on for ever between two parallel
//! planes, so every other branch is on the integer part of a row of the tableau, as Gomory's cut is.

use polytick_ir::{Num, Term};

use crate::solver::Solver;

/// Rows with longer coefficients give branches that cost more than they cut.
const MOST_BITS: u64 = 24;

impl Solver {
    /// An undecided inequality such that the current solution meets neither it nor its negation.
    pub(crate) fn branch(&self, delta: &Num, turn: usize) -> Option<Term> {
        let value = |x: u32| self.simplex.value(x).at(delta);
        let fractional: Vec<_> = self.integers.iter().copied().filter(|x| !value(*x).is_integer()).collect();
        let x = *fractional.get(turn / 2 % fractional.len().max(1))?;
        let mut sums = Vec::new();
        if turn % 2 == 1 {
            sums.extend(fractional.iter().filter_map(|x| self.unfixed_part(*x)));
        }
        if turn % 8 == 7 {
            let row = self.simplex.row(x).iter().filter(|(y, _)| self.quantities[*y as usize].is_integer);
            let rounded = row.map(|(y, k)| (*y, -(k + Num::ratio(1, 2)).floor()));
            sums.push(rounded.chain([(x, Num::ONE)]).collect());
        }
        sums.push(vec![(x, Num::ONE)]);
        sums.into_iter().find_map(|sum| {
            let sum = Term::linear(Num::ZERO, sum.into_iter().map(|(y, k)| (self.term_of_quantity(y), k)));
            let content = sum.monomials().fold(Num::ZERO, |content, (_, k)| content.gcd(&k));
            let total: Num = sum.monomials().map(|(m, k)| value(self.monomials[&m]) * k).sum();
            let is_short = sum.monomials().all(|(_, k)| k.bits() <= MOST_BITS);
            (is_short && !total.checked_div(&content)?.is_integer()).then(|| sum.le(total.into()))
        })
    }

    /// The row of `x` without its fixed variables, if the rest are integers. Its value is fixed too.
    fn unfixed_part(&self, x: u32) -> Option<Vec<(u32, Num)>> {
        let row = self.simplex.row(x).iter().filter(|(y, _)| !self.simplex.is_fixed(*y));
        let sum: Vec<_> = row.map(|(y, k)| (*y, -k)).chain([(x, Num::ONE)]).collect();
        sum.iter().all(|(y, _)| self.quantities[*y as usize].is_integer).then_some(sum)
    }

    fn term_of_quantity(&self, x: u32) -> Term {
        let parts = self.simplex.definition(x).iter().map(|(y, k)| (self.term_of_quantity(*y), k.clone()));
        self.quantities[x as usize].term.unwrap_or_else(|| Term::linear(Num::ZERO, parts))
    }
}
