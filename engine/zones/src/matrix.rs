//! Difference-bound matrices. Every operation takes a closed, non-empty one and leaves it closed.
//!
//! Row and column 0 are the constant zero, and entry (i, j) bounds `x_i - x_j`. A bound is twice its
//! constant, plus one unless it is strict, so that tighter bounds are smaller integers.

use polytick_ir::Num;

pub(crate) type Bound = i32;

pub(crate) const UNBOUNDED: Bound = 1 << 30;
pub(crate) const AT_MOST_ZERO: Bound = 1;
/// If no constant of a matrix or of a step is greater, no sum during that step reaches [`UNBOUNDED`].
pub(crate) const MAX_CONSTANT: i64 = 1 << 23;

pub(crate) fn bound(constant: i32, is_strict: bool) -> Bound {
    2 * constant + i32::from(!is_strict)
}

/// The first bound is finite.
#[inline]
fn plus(finite: Bound, other: Bound) -> Bound {
    if other == UNBOUNDED { UNBOUNDED } else { finite + other - ((finite | other) & 1) }
}

/// `x <= c` or `-x <= c`, or the same with `<`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Constraint {
    pub(crate) clock: u32,
    pub(crate) is_upper: bool,
    pub(crate) bound: Bound,
}

impl Constraint {
    /// Whether the clock may have this value.
    pub(crate) fn admits(self, value: &Num) -> bool {
        let (side, limit) =
            (if self.is_upper { value.clone() } else { -value }, Num::int((self.bound >> 1).into()));
        side < limit || (side == limit && self.bound & 1 == 1)
    }
}

/// The greatest constants that a clock may yet be compared with, from below and from above.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Limits {
    pub(crate) lower: i32,
    pub(crate) upper: i32,
}

impl Limits {
    /// There is no such comparison.
    pub(crate) const NEVER: i32 = -1;
    pub(crate) const DEAD: Limits = Limits { lower: Limits::NEVER, upper: Limits::NEVER };
    pub(crate) const OF_ZERO: Limits = Limits { lower: 0, upper: 0 };

    pub(crate) fn max(self, other: Limits) -> Limits {
        Limits { lower: self.lower.max(other.lower), upper: self.upper.max(other.upper) }
    }
}

#[derive(Default)]
pub(crate) struct Matrix {
    size: usize,
    cells: Vec<Bound>,
    spare_row: Vec<Bound>,
}

impl Matrix {
    pub(crate) fn cells(&self) -> &[Bound] {
        &self.cells
    }

    pub(crate) fn row(&self, at: usize) -> &[Bound] {
        &self.cells[at * self.size..][..self.size]
    }

    pub(crate) fn load(&mut self, size: usize, cells: &[Bound]) {
        self.size = size;
        self.cells.clear();
        self.cells.extend_from_slice(cells);
    }

    /// Becomes the zone in which each variable is one of another zone's, plus a constant.
    pub(crate) fn gather(&mut self, from: &Matrix, origins: &[(usize, i32)]) {
        self.size = origins.len();
        self.cells.clear();
        for &(origin, offset) in origins {
            let row = from.row(origin);
            self.cells.extend(origins.iter().map(|&(other, other_offset)| match row[other] {
                UNBOUNDED => UNBOUNDED,
                finite => finite + 2 * (offset - other_offset),
            }));
        }
    }

    /// Whether the zone meets a constraint on the clock at this position.
    #[inline]
    pub(crate) fn meets(&self, at: usize, Constraint { is_upper, bound, .. }: Constraint) -> bool {
        plus(bound, self.cells[if is_upper { at } else { at * self.size }]) >= AT_MOST_ZERO
    }

    /// Adds a constraint on the clock at this position, unless nothing would be left.
    pub(crate) fn constrain(&mut self, at: usize, constraint: Constraint) -> bool {
        let (from, to) = if constraint.is_upper { (at, 0) } else { (0, at) };
        if self.cells[from * self.size + to] <= constraint.bound {
            return true;
        }
        let is_met = self.meets(at, constraint);
        if is_met {
            self.shorten(from, constraint.bound, to);
        }
        is_met
    }

    /// Tightens every entry by the paths through an edge.
    fn shorten(&mut self, from: usize, length: Bound, to: usize) {
        self.spare_row.clear();
        self.spare_row.extend_from_slice(&self.cells[to * self.size..][..self.size]);
        for row in self.cells.chunks_exact_mut(self.size) {
            let through = plus(length, row[from]);
            if through < row[to] || (from == to && through < UNBOUNDED) {
                for (cell, onward) in row.iter_mut().zip(&self.spare_row) {
                    *cell = (*cell).min(plus(through, *onward));
                }
            }
        }
    }

    /// Lets time pass for as long as some upper bounds hold, which the zone satisfies.
    pub(crate) fn elapse(&mut self, upper_bounds: impl Iterator<Item = (usize, Bound)> + Clone) {
        for row in self.cells.chunks_exact_mut(self.size).skip(1) {
            row[0] =
                upper_bounds.clone().fold(UNBOUNDED, |least, (at, bound)| least.min(plus(bound, row[at])));
        }
    }

    /// Whether some finite entry has a constant beyond this one, on either side.
    pub(crate) fn exceeds(&self, constant: i32) -> bool {
        let most = bound(constant, false);
        self.cells
            .iter()
            .fold(false, |found, &cell| found | ((cell != UNBOUNDED) & (cell > most)) | (cell < -most))
    }

    /// Forgets the bounds that no comparison within the limits can tell from none. This is Extra_LU of
    /// Behrmann, Bouyer, Larsen and Pelánek, with 0 in place of a missing limit.
    pub(crate) fn extrapolate(&mut self, limits: &[Limits]) {
        for (row, own) in self.cells.chunks_exact_mut(self.size).zip(limits) {
            for (cell, other) in row.iter_mut().zip(limits) {
                let least = bound(-other.upper.max(0), true);
                *cell = if *cell > bound(own.lower.max(0), false) { UNBOUNDED } else { least.max(*cell) };
            }
        }
        (0..self.size).for_each(|through| self.shorten(through, AT_MOST_ZERO, through));
    }
}
