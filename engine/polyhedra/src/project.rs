//! Existential elimination of dimensions: by an equation where there is one, else by Fourier-Motzkin.
//!
//! Callers number the dimensions to eliminate above all others, so that the echelon form solves
//! the equations for them first.

use crate::integer::{Exact, Int};
use crate::interrupt::poll;
use crate::minimise::Workspace;
use crate::system::Status;

/// A step that would add more rows than this is preceded by the removal of redundant ones.
const TOLERATED_GROWTH: isize = 24;

impl<Z: Int> Workspace<Z> {
    /// Eliminates every dimension from `kept` on. The result is not minimised.
    pub fn project(&mut self, kept: usize) -> Exact<()> {
        loop {
            self.tidy()?;
            self.count_bounds(kept);
            let growths = self.bound_counts.iter().enumerate().filter(|(_, counts)| **counts != [0, 0]);
            let growths = growths.map(|(offset, &[lower, upper])| {
                ((lower * upper) as isize - (lower + upper) as isize, kept + offset)
            });
            let Some((growth, dimension)) = growths.min() else { return Ok(()) };
            let is_minimal = || self.system.rows.iter().all(|row| row.status == Status::Needed);
            if growth > TOLERATED_GROWTH && !is_minimal() {
                self.minimise()?;
            } else {
                self.eliminate(dimension)?;
            }
        }
    }

    /// Drops the equations of a tidy system that define a dimension from `kept` on, and counts the
    /// inequalities on the others.
    fn count_bounds(&mut self, kept: usize) {
        let Workspace { system, bound_counts, .. } = self;
        bound_counts.clear();
        for position in 0..system.rows.len() {
            let row = &system.rows[position];
            let Some(highest) = system.leading(row).dimension.checked_sub(kept) else { continue };
            if row.is_equation() {
                system.rows[position].status = Status::Dropped;
                continue;
            }
            if bound_counts.len() <= highest {
                bound_counts.resize(highest + 1, [0, 0]);
            }
            for term in system.terms(row).iter().rev().take_while(|term| term.dimension >= kept) {
                bound_counts[term.dimension - kept][usize::from(term.coefficient.sign().is_gt())] += 1;
            }
        }
        system.sweep();
    }

    /// Replaces the bounds on a dimension, which no equation may mention, by their sums in pairs.
    fn eliminate(&mut self, dimension: usize) -> Exact<()> {
        let Workspace { system, positions, .. } = self;
        positions.clear();
        let mut lower_bounds = 0;
        for (position, row) in system.rows.iter().enumerate() {
            let Some(coefficient) = system.coefficient(row, dimension) else { continue };
            positions.push(position);
            if coefficient.sign().is_lt() {
                let last = positions.len() - 1;
                positions.swap(lower_bounds, last);
                lower_bounds += 1;
            }
        }
        let (lowers, uppers) = positions.split_at(lower_bounds);
        for &lower in lowers {
            poll(uppers.len())?;
            let lower = system.rows[lower].clone();
            for &upper in uppers {
                let mut sum = system.cancel(&system.rows[upper].clone(), &lower, dimension)?;
                sum.status = sum.status.max(Status::Derived);
                system.add(sum)?;
            }
        }
        positions.iter().for_each(|&position| system.rows[position].status = Status::Dropped);
        system.sweep();
        Ok(())
    }
}
