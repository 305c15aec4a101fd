//! The incremental exact simplex of Dutertre and de Moura.
//!
//! Only bounds are undone on backtracking: the tableau and the values stay, so the next check
//! starts next to a solution. Most sums have no bound at any one time. A pivot drops their rows
//! instead of updating them, and a row is derived again when its sum is next bounded.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::mem::take;

use polytick_ir::Num;
use polytick_number::normalise_sum;
use polytick_search::{Budget, Exhausted};

use crate::delta::Delta;

/// Multiples of variables, ordered by variable.
pub(crate) type Row = Vec<(u32, Num)>;

/// After this many pivots in one check, Bland's rule ensures that it ends.
const GREEDY_PIVOTS: u32 = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Side {
    Lower,
    Upper,
}

impl Side {
    pub fn opposite(self) -> Side {
        if self == Side::Lower { Side::Upper } else { Side::Lower }
    }

    /// Whether `a` lies strictly further to this side than `b`.
    #[inline]
    fn beyond(self, a: &Delta, b: &Delta) -> bool {
        if self == Side::Lower { a < b } else { a > b }
    }
}

pub(crate) struct Bound {
    pub value: Delta,
    /// The caller's name for it.
    pub reason: u32,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Status {
    #[default]
    Nonbasic,
    Basic,
    /// A sum without bounds, row or current value.
    Dropped,
}

#[derive(Default)]
struct Variable {
    value: Delta,
    bounds: [Option<Bound>; 2],
    status: Status,
    is_suspect: bool,
    /// Of a sum, over variables that are not sums.
    definition: Row,
}

pub(crate) enum Failure {
    /// See [`Simplex::conflict`].
    Infeasible,
    Exhausted(Exhausted),
}

#[derive(Default)]
pub(crate) struct Simplex {
    variables: Vec<Variable>,
    /// By basic variable, its value in terms of nonbasic ones.
    rows: Vec<Row>,
    /// By nonbasic variable, the basic ones whose rows have it.
    columns: Vec<Vec<u32>>,
    /// Includes every basic variable that is out of bounds.
    suspects: BinaryHeap<Reverse<u32>>,
    replaced: Vec<(u32, Side, Option<Bound>)>,
    /// After a failure: reasons of bounds, with the positive weights that sum them to a falsehood.
    pub conflict: Vec<(u32, Num)>,
    merge_buffer: Row,
}

fn position(row: &Row, x: u32) -> usize {
    row.binary_search_by_key(&x, |entry| entry.0).expect("columns mirror rows")
}

fn unlist(column: &mut Vec<u32>, x: u32) {
    if let Some(at) = column.iter().position(|other| *other == x) {
        column.swap_remove(at);
    }
}

impl Simplex {
    pub fn variable(&mut self) -> u32 {
        self.sum(Row::new())
    }

    /// A variable for a sum of variables that are not sums.
    pub fn sum(&mut self, definition: Row) -> u32 {
        let status = if definition.is_empty() { Status::Nonbasic } else { Status::Dropped };
        self.variables.push(Variable { status, definition, ..Variable::default() });
        self.rows.push(Row::new());
        self.columns.push(Vec::new());
        self.variables.len() as u32 - 1
    }

    pub fn definition(&self, x: u32) -> &Row {
        &self.variables[x as usize].definition
    }

    /// Empty unless the variable is basic.
    pub fn row(&self, x: u32) -> &Row {
        &self.rows[x as usize]
    }

    #[inline]
    pub fn bound(&self, x: u32, side: Side) -> Option<&Bound> {
        self.variables[x as usize].bounds[side as usize].as_ref()
    }

    pub fn is_fixed(&self, x: u32) -> bool {
        matches!(&self.variables[x as usize].bounds, [Some(low), Some(high)] if low.value == high.value)
    }

    pub fn value(&self, x: u32) -> Delta {
        let variable = &self.variables[x as usize];
        if variable.status == Status::Dropped {
            self.evaluate(&variable.definition)
        } else {
            variable.value.clone()
        }
    }

    /// The value of a sum of variables that are not sums.
    pub fn evaluate(&self, sum: &[(u32, Num)]) -> Delta {
        let mut total = Delta::default();
        sum.iter().for_each(|(x, k)| total.add_times(&self.variables[*x as usize].value, k));
        total
    }

    /// A value for δ that keeps every bound. The last check must have succeeded.
    pub fn delta(&self) -> Num {
        let mut delta = Num::ONE;
        for (x, side, _) in &self.replaced {
            let variable = &self.variables[*x as usize];
            let Some(bound) = &variable.bounds[*side as usize] else { continue };
            let (low, high) = match side {
                Side::Lower => (&bound.value, &variable.value),
                Side::Upper => (&variable.value, &bound.value),
            };
            if low.small > high.small {
                let most = (&high.real - &low.real) / (&low.small - &high.small);
                while delta > most {
                    delta /= Num::int(2);
                }
            }
        }
        delta
    }

    pub fn mark(&self) -> usize {
        self.replaced.len()
    }

    /// Takes back the bounds since a mark.
    pub fn undo(&mut self, mark: usize) {
        for (x, side, bound) in self.replaced.drain(mark..).rev() {
            self.variables[x as usize].bounds[side as usize] = bound;
        }
    }

    /// Adds a bound, unless there is one as tight.
    pub fn restrict(&mut self, x: u32, side: Side, value: &Delta, reason: u32) -> Result<(), Failure> {
        if self.bound(x, side).is_some_and(|old| !side.beyond(&old.value, value)) {
            return Ok(());
        }
        if let Some(other) = self.bound(x, side.opposite()).filter(|other| side.beyond(&other.value, value)) {
            self.conflict = vec![(other.reason, Num::ONE), (reason, Num::ONE)];
            return Err(Failure::Infeasible);
        }
        if self.variables[x as usize].status == Status::Dropped {
            self.derive_row(x);
        }
        let variable = &mut self.variables[x as usize];
        let old = variable.bounds[side as usize].replace(Bound { value: value.clone(), reason });
        self.replaced.push((x, side, old));
        if side.beyond(&variable.value, value) {
            if variable.status == Status::Basic {
                self.suspect(x);
            } else {
                let change = value.minus(&variable.value);
                self.shift(x, &change);
            }
        }
        Ok(())
    }

    fn derive_row(&mut self, x: u32) {
        let mut row = take(&mut self.rows[x as usize]);
        for (y, k) in self.definition(x) {
            match self.variables[*y as usize].status {
                Status::Basic => row.extend(self.row(*y).iter().map(|(z, l)| (*z, k * l))),
                _ => row.push((*y, k.clone())),
            }
        }
        normalise_sum(&mut row);
        row.iter().for_each(|(y, _)| self.columns[*y as usize].push(x));
        self.rows[x as usize] = row;
        self.variables[x as usize].value = self.value(x);
        self.variables[x as usize].status = Status::Basic;
    }

    #[inline]
    fn suspect(&mut self, x: u32) {
        if !self.variables[x as usize].is_suspect && self.violated(x).is_some() {
            self.variables[x as usize].is_suspect = true;
            self.suspects.push(Reverse(x));
        }
    }

    #[inline]
    fn violated(&self, x: u32) -> Option<Side> {
        let value = &self.variables[x as usize].value;
        let is_past =
            |side: &Side| self.bound(x, *side).is_some_and(|bound| side.beyond(value, &bound.value));
        [Side::Lower, Side::Upper].into_iter().find(is_past)
    }

    /// Moves a nonbasic variable, and the basic ones with it.
    fn shift(&mut self, x: u32, change: &Delta) {
        self.variables[x as usize].value.add_times(change, &Num::ONE);
        for at in 0..self.columns[x as usize].len() {
            let basic = self.columns[x as usize][at];
            let row = &self.rows[basic as usize];
            self.variables[basic as usize].value.add_times(change, &row[position(row, x)].1);
            self.suspect(basic);
        }
    }

    /// Finds values within all bounds.
    pub fn check(&mut self, budget: &Budget) -> Result<(), Failure> {
        let mut pivots = 0;
        while let Some(Reverse(x)) = self.suspects.pop() {
            self.variables[x as usize].is_suspect = false;
            let Some(side) = self.violated(x) else { continue };
            pivots += 1;
            if pivots % 16 == 0
                && let Err(reason) = budget.check()
            {
                self.suspect(x);
                return Err(Failure::Exhausted(reason));
            }
            let obstacle =
                |(y, k): &(u32, Num)| self.bound(*y, if k.is_positive() { side.opposite() } else { side });
            let mut movable = self.row(x).iter().filter(|entry| {
                obstacle(entry).is_none_or(|bound| bound.value != self.variables[entry.0 as usize].value)
            });
            let entering = match pivots < GREEDY_PIVOTS {
                true => movable.min_by_key(|(y, _)| self.columns[*y as usize].len()),
                false => movable.next(),
            };
            let bound = self.bound(x, side).expect("it is violated");
            let Some((y, k)) = entering else {
                let others =
                    self.row(x).iter().filter_map(|entry| Some((obstacle(entry)?.reason, entry.1.abs())));
                self.conflict = others.chain([(bound.reason, Num::ONE)]).collect();
                self.suspect(x);
                return Err(Failure::Infeasible);
            };
            let (y, change) = (*y, bound.value.minus(&self.variables[x as usize].value).over(k));
            self.drop_idle_rows(y);
            self.shift(y, &change);
            self.pivot(x, y);
            self.suspect(y);
        }
        Ok(())
    }

    fn drop_idle_rows(&mut self, y: u32) {
        for at in (0..self.columns[y as usize].len()).rev() {
            let basic = self.columns[y as usize][at];
            let variable = &mut self.variables[basic as usize];
            if !variable.definition.is_empty() && matches!(variable.bounds, [None, None]) {
                variable.status = Status::Dropped;
                self.columns[y as usize].swap_remove(at);
                for (z, _) in self.rows[basic as usize].drain(..).filter(|(z, _)| *z != y) {
                    unlist(&mut self.columns[z as usize], basic);
                }
            }
        }
    }

    /// Makes `y` basic in place of `x`.
    fn pivot(&mut self, x: u32, y: u32) {
        let mut row = take(&mut self.rows[x as usize]);
        let inverse = Num::ONE / row.remove(position(&row, y)).1;
        let factor = -&inverse;
        for (z, k) in &mut row {
            *k *= &factor;
            let column = &mut self.columns[*z as usize];
            *column.iter_mut().find(|basic| **basic == x).expect("columns mirror rows") = y;
        }
        row.insert(row.partition_point(|(z, _)| *z < x), (x, inverse));
        self.columns[x as usize].push(y);
        let mut column = take(&mut self.columns[y as usize]);
        for basic in column.drain(..).filter(|basic| *basic != x) {
            self.substitute(basic, y, &row);
        }
        self.columns[y as usize] = column;
        self.rows[y as usize] = row;
        self.variables[x as usize].status = Status::Nonbasic;
        self.variables[y as usize].status = Status::Basic;
    }

    fn substitute(&mut self, basic: u32, y: u32, solution: &Row) {
        let (row, merged) = (&mut self.rows[basic as usize], &mut self.merge_buffer);
        let factor = row.remove(position(row, y)).1;
        let mut old = row.drain(..).peekable();
        for (z, k) in solution {
            while let Some(entry) = old.next_if(|entry| entry.0 < *z) {
                merged.push(entry);
            }
            match old.next_if(|entry| entry.0 == *z).map(|(_, l)| l + k * &factor) {
                Some(sum) if sum.is_zero() => unlist(&mut self.columns[*z as usize], basic),
                Some(sum) => merged.push((*z, sum)),
                None => {
                    merged.push((*z, k * &factor));
                    self.columns[*z as usize].push(basic);
                }
            }
        }
        merged.extend(old);
        std::mem::swap(row, merged);
    }
}
