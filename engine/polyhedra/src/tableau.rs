//! An exact simplex tableau over the inequalities of a system.
//!
//! Each inequality has a slack variable that must not be negative; the dimensions are free. A row
//! of the tableau gives one variable in terms of those in the columns, which are at zero, as
//! integers over a denominator of its own. Every inequality is tightened by an infinitesimal:
//! ε if it is strict, and a far smaller δ if not. So values are triples, ordered lexicographically,
//! and one search for a feasible point also shows which inequalities can only hold as equations.

use std::cmp::Ordering;

use crate::directions::Direction;
use crate::fraction::Fraction;
use crate::integer::{Exact, Halt, Int, content};
use crate::interrupt::poll;
use crate::system::{Row, Status, System};

const DENOMINATOR: usize = 0;
const CONSTANT: usize = 1;
const EPSILON: usize = 2;
const DELTA: usize = 3;
const FIRST_COLUMN: usize = 4;

/// Rows are brought to lowest terms only once their denominator has more bits than this.
const UNREDUCED_BITS: u32 = 10;
/// The most bits that a common denominator of the constants may have to serve as the unit.
const UNIT_BITS: u32 = 20;
/// After this many pivots towards one goal, Bland's rule takes over, which cannot cycle.
const GREEDY_PIVOTS: usize = 40;

const ABSENT: usize = usize::MAX;

#[derive(Clone, Copy, Debug)]
enum Place {
    Row(usize),
    Column(usize),
    Gone,
}

/// A column's variable leaving zero.
#[derive(Clone, Copy)]
struct Move {
    column: usize,
    is_upward: bool,
}

/// The row whose slack a move uses up first.
struct Obstacle {
    row: usize,
    /// Whether every other slack lasts longer by more than an infinitesimal.
    is_alone: bool,
}

#[derive(Clone, Debug)]
struct Slack {
    /// The position of its inequality in the system.
    origin: usize,
    is_strict: bool,
    is_in_doubt: bool,
}

/// Variables are numbered: the dimensions, then the objective, then the slacks.
#[derive(Clone, Debug, Default)]
pub(crate) struct Tableau<Z> {
    width: usize,
    cells: Vec<Z>,
    in_row: Vec<usize>,
    /// Indexed like the cells of a row.
    in_column: Vec<usize>,
    places: Vec<Place>,
    dimensions: Vec<usize>,
    variable_of_dimension: Vec<usize>,
    slacks: Vec<Slack>,
    /// Coordinates are multiplied by this, so that decimal bounds on differences pivot without division.
    unit: Z,
    /// Whether the rows that give the coordinates are kept, as points and objectives need.
    keeps_coordinates: bool,
    /// The cells of the pivot row that are not zero, without its denominator.
    pivot_cells: Vec<(usize, Z)>,
    /// For each dimension, how many inequalities bound it from below and from above.
    bound_counts: Vec<[u32; 2]>,
}

impl<Z: Int> Tableau<Z> {
    /// Starts afresh with the inequalities at some positions of a system.
    pub fn load(&mut self, system: &System<Z>, positions: &[usize], keeps_coordinates: bool) -> Exact<()> {
        self.keeps_coordinates = keeps_coordinates;
        self.number_dimensions(system, positions)?;
        let free = self.dimensions.len();
        self.width = FIRST_COLUMN + free;
        self.cells.clear();
        self.cells.resize(self.width * positions.len(), Z::default());
        self.in_column.clear();
        self.in_column.extend([ABSENT; FIRST_COLUMN].into_iter().chain(0..free));
        self.in_row.clear();
        self.in_row.extend((0..positions.len()).map(|slack| free + 1 + slack));
        self.places.clear();
        self.places.extend((FIRST_COLUMN..self.width).map(Place::Column).chain([Place::Gone]));
        self.places.extend((0..positions.len()).map(Place::Row));
        self.slacks.clear();
        for (cells, &origin) in self.cells.chunks_exact_mut(self.width).zip(positions) {
            let row = &system.rows[origin];
            let common = row.constant.bottom.gcd_with(&self.unit);
            let factor = row.constant.bottom.over(&common).negated()?;
            cells[DENOMINATOR] = 1.into();
            cells[CONSTANT] = row.constant.top.times(&self.unit.over(&common))?.negated()?;
            cells[if row.is_strict() { EPSILON } else { DELTA }] = (-1).into();
            // The only bound on one side of a dimension cannot be redundant.
            let mut is_in_doubt = row.status != Status::Needed;
            for term in system.terms(row) {
                let variable = self.variable_of_dimension[term.dimension];
                cells[FIRST_COLUMN + variable] = term.coefficient.times(&factor)?;
                is_in_doubt &= self.bound_counts[variable][usize::from(term.coefficient.sign().is_gt())] > 1;
            }
            self.slacks.push(Slack { origin, is_strict: row.is_strict(), is_in_doubt });
        }
        Ok(())
    }

    /// Gives a column to each dimension that occurs, and chooses the unit.
    fn number_dimensions(&mut self, system: &System<Z>, positions: &[usize]) -> Exact<()> {
        for dimension in self.dimensions.drain(..) {
            self.variable_of_dimension[dimension] = ABSENT;
        }
        self.bound_counts.clear();
        self.unit = 1.into();
        for row in positions.iter().map(|&position| &system.rows[position]) {
            let span = system.leading(row).dimension + 1;
            if self.variable_of_dimension.len() < span {
                self.variable_of_dimension.resize(span, ABSENT);
            }
            for term in system.terms(row) {
                let variable = &mut self.variable_of_dimension[term.dimension];
                if *variable == ABSENT {
                    *variable = self.dimensions.len();
                    self.dimensions.push(term.dimension);
                    self.bound_counts.push([0; 2]);
                }
                self.bound_counts[*variable][usize::from(term.coefficient.sign().is_gt())] += 1;
            }
            if self.unit.bits() <= UNIT_BITS {
                self.unit = self.unit.lcm_with(&row.constant.bottom)?;
            }
        }
        if self.unit.bits() > UNIT_BITS {
            self.unit = 1.into();
        }
        Ok(())
    }

    #[inline]
    fn row(&self, row: usize) -> &[Z] {
        &self.cells[row * self.width..][..self.width]
    }

    #[inline]
    fn slack_of(&self, variable: usize) -> Option<usize> {
        variable.checked_sub(self.dimensions.len() + 1)
    }

    fn variable_of(&self, dimension: usize) -> Option<usize> {
        self.variable_of_dimension.get(dimension).copied().filter(|&variable| variable != ABSENT)
    }

    fn remove_row(&mut self, row: usize) {
        let last = self.in_row.len() - 1;
        let (kept, tail) = self.cells.split_at_mut(last * self.width);
        if row != last {
            kept[row * self.width..][..self.width].swap_with_slice(tail);
        }
        self.cells.truncate(last * self.width);
        self.places[self.in_row[last]] = Place::Row(row);
        self.places[self.in_row.swap_remove(row)] = Place::Gone;
    }

    /// Exchanges the variables of a row and a column, whose common cell must not be zero.
    fn pivot(&mut self, row: usize, column: usize) -> Exact<()> {
        let cells = &mut self.cells[row * self.width..][..self.width];
        cells.swap(DENOMINATOR, column);
        if cells[DENOMINATOR].sign().is_lt() {
            cells[DENOMINATOR] = cells[DENOMINATOR].negated()?;
            cells[column] = cells[column].negated()?;
        } else {
            for (_, cell) in cells.iter_mut().enumerate().skip(1).filter(|(at, _)| *at != column) {
                *cell = cell.negated()?;
            }
        }
        reduce(cells);
        let denominator = cells[DENOMINATOR].clone();
        self.pivot_cells.clear();
        let filled = cells.iter().enumerate().skip(1).filter(|(_, cell)| !cell.is_zero());
        self.pivot_cells.extend(filled.map(|(at, cell)| (at, cell.clone())));

        for (other, cells) in self.cells.chunks_exact_mut(self.width).enumerate() {
            if !cells[column].is_zero() && other != row {
                let factor = std::mem::take(&mut cells[column]);
                add_multiple(cells, factor, &self.pivot_cells, &denominator)?;
            }
        }

        std::mem::swap(&mut self.in_row[row], &mut self.in_column[column]);
        self.places[self.in_row[row]] = Place::Row(row);
        self.places[self.in_column[column]] = Place::Column(column);
        if !self.keeps_coordinates && self.slack_of(self.in_row[row]).is_none() {
            self.remove_row(row);
        }
        Ok(())
    }

    /// A move that changes a row's value in the `wanted` direction, after so many pivots.
    #[inline]
    fn improving_move(&self, row: usize, wanted: Ordering, pivots: usize) -> Option<Move> {
        let cells = self.row(row);
        let mut best: Option<usize> = None;
        for (column, (cell, &variable)) in cells.iter().zip(&self.in_column).enumerate().skip(FIRST_COLUMN) {
            let sign = cell.sign();
            if sign.is_ne() && self.slack_of(variable).is_none() {
                return Some(Move { column, is_upward: sign == wanted });
            }
            let is_better = |best: usize| match pivots < GREEDY_PIVOTS {
                true => cell.cmp(&cells[best]) == wanted,
                false => variable < self.in_column[best],
            };
            if sign == wanted && best.is_none_or(is_better) {
                best = Some(column);
            }
        }
        best.map(|column| Move { column, is_upward: true })
    }

    /// The ratio test over all slacks but the `ignored` variable. Ties go to the lowest variable.
    fn obstacle(&self, Move { column, is_upward }: Move, ignored: usize) -> Exact<Option<Obstacle>> {
        let shrinking = if is_upward { Ordering::Less } else { Ordering::Greater };
        let mut best: Option<(Obstacle, &[Z])> = None;
        for (row, (cells, &variable)) in self.cells.chunks_exact(self.width).zip(&self.in_row).enumerate() {
            if cells[column].sign() != shrinking || variable == ignored || self.slack_of(variable).is_none() {
                continue;
            }
            let Some((obstacle, best_cells)) = &mut best else {
                best = Some((Obstacle { row, is_alone: true }, cells));
                continue;
            };
            let compare = |part: usize| {
                let order = Z::compare_products(
                    &cells[part],
                    &best_cells[column],
                    &best_cells[part],
                    &cells[column],
                )?;
                Ok(if is_upward { order.reverse() } else { order })
            };
            let finite = compare(CONSTANT)?;
            let mut order = finite;
            if finite.is_eq() {
                obstacle.is_alone = false;
                order =
                    compare(EPSILON)?.then(compare(DELTA)?).then(variable.cmp(&self.in_row[obstacle.row]));
            }
            if order.is_lt() {
                best = Some((Obstacle { row, is_alone: finite.is_ne() }, cells));
            }
        }
        Ok(best.map(|(obstacle, _)| obstacle))
    }

    /// Pivots until no slack is negative. Halts if the inequalities have no solution; if they have
    /// one but no interior, gives the positions of some that hold only as equations.
    pub fn make_feasible(&mut self) -> Exact<Option<Vec<usize>>> {
        for pivots in 0.. {
            let Some(row) = self.violated_row(pivots)? else { break };
            match self.improving_move(row, Ordering::Greater, pivots) {
                Some(step) => self.pivot(row, step.column)?,
                None => return self.explain_conflict(row).map(Some),
            }
        }
        Ok(None)
    }

    fn violated_row(&self, pivots: usize) -> Exact<Option<usize>> {
        let mut worst: Option<usize> = None;
        for (row, (cells, &variable)) in self.cells.chunks_exact(self.width).zip(&self.in_row).enumerate() {
            let sign = cells[CONSTANT].sign().then(cells[EPSILON].sign()).then(cells[DELTA].sign());
            if sign.is_ge() || self.slack_of(variable).is_none() {
                continue;
            }
            let is_worse = match worst {
                None => true,
                Some(worst) if pivots >= GREEDY_PIVOTS => variable < self.in_row[worst],
                Some(worst) => {
                    let other = self.row(worst);
                    let [a, b] = [CONSTANT, DENOMINATOR];
                    Z::compare_products(&cells[a], &other[b], &other[a], &cells[b])?.is_lt()
                }
            };
            if is_worse {
                worst = Some(row);
            }
        }
        Ok(worst)
    }

    /// The row must be negative and at its maximum.
    fn explain_conflict(&self, row: usize) -> Exact<Vec<usize>> {
        let cells = self.row(row);
        if !cells[CONSTANT].is_zero() || !cells[EPSILON].is_zero() {
            return Err(Halt::Empty);
        }
        let columns = (FIRST_COLUMN..self.width).filter(|&column| !cells[column].is_zero());
        let variables = columns.map(|column| self.in_column[column]).chain([self.in_row[row]]);
        Ok(variables
            .filter_map(|variable| self.slack_of(variable))
            .map(|slack| self.slacks[slack].origin)
            .collect())
    }

    /// Marks each loaded row as `Needed` or `Dropped`. The tableau must be feasible.
    pub fn drop_redundant(&mut self, rows: &mut [Row<Z>]) -> Exact<()> {
        loop {
            self.drop_plainly_redundant();
            // A slack that is zero here is the cheapest to decide.
            let variables = self.in_column[FIRST_COLUMN..].iter().chain(&self.in_row);
            let mut slacks = variables.filter_map(|&variable| self.slack_of(variable));
            let Some(slack) = slacks.find(|&slack| self.slacks[slack].is_in_doubt) else { break };
            poll(self.in_row.len())?;
            self.decide(slack)?;
        }
        for (slack, place) in self.slacks.iter().zip(&self.places[self.dimensions.len() + 1..]) {
            rows[slack.origin].status =
                if matches!(place, Place::Gone) { Status::Dropped } else { Status::Needed };
        }
        Ok(())
    }

    /// Removes the rows in doubt that no move can lower.
    fn drop_plainly_redundant(&mut self) {
        for row in (0..self.in_row.len()).rev() {
            let is_in_doubt =
                self.slack_of(self.in_row[row]).is_some_and(|slack| self.slacks[slack].is_in_doubt);
            let cannot_lower = |(cell, &variable): (&Z, &usize)| {
                cell.is_zero() || cell.sign().is_gt() && self.slack_of(variable).is_some()
            };
            if is_in_doubt && self.row(row).iter().zip(&self.in_column).skip(FIRST_COLUMN).all(cannot_lower) {
                self.remove_row(row);
            }
        }
    }

    /// Lowers a slack, ignoring its own bound, until it is least, and then removes it; or until
    /// the next step would violate its inequality, which is then needed.
    fn decide(&mut self, slack: usize) -> Exact<()> {
        let variable = self.dimensions.len() + 1 + slack;
        self.slacks[slack].is_in_doubt = false;
        for pivots in 0.. {
            let step = match self.places[variable] {
                Place::Column(column) => Move { column, is_upward: false },
                Place::Row(row) => match self.improving_move(row, Ordering::Less, pivots) {
                    Some(step) => step,
                    None => {
                        self.remove_row(row);
                        return Ok(());
                    }
                },
                Place::Gone => unreachable!("a slack in doubt is in the tableau"),
            };
            let Some(obstacle) = self.obstacle(step, variable)? else { break };
            let (finite, infinitesimal) = self.room_after(slack, step.column, obstacle.row)?;
            let room = finite.then(infinitesimal);
            if room.is_lt() || room.is_eq() && self.slacks[slack].is_strict {
                break;
            }
            // Just beyond a lone obstacle lies a point that violates nothing else.
            if let Some(met) = self.slack_of(self.in_row[obstacle.row]) {
                self.slacks[met].is_in_doubt &= !(obstacle.is_alone && finite.is_gt());
            }
            self.pivot(obstacle.row, step.column)?;
        }
        // The slack may have sunk infinitesimally below its tightened bound.
        if matches!(self.places[variable], Place::Row(row) if self.row(row)[CONSTANT].is_zero()) {
            self.make_feasible()?;
        }
        Ok(())
    }

    /// The signs of the finite part and the ε part of an untightened slack, once the move along
    /// `column` that lowers it has met the obstacle.
    fn room_after(&self, slack: usize, column: usize, obstacle: usize) -> Exact<(Ordering, Ordering)> {
        let (zero, one) = (Z::default(), Z::from(1));
        let [denominator, constant, epsilon, slope] = match self.places[self.dimensions.len() + 1 + slack] {
            Place::Row(row) => [DENOMINATOR, CONSTANT, EPSILON, column].map(|at| &self.row(row)[at]),
            _ => [&one, &zero, &zero, &one],
        };
        let mut epsilon = epsilon.clone();
        if self.slacks[slack].is_strict {
            epsilon.add_product(denominator, &one)?;
        }
        let met = self.row(obstacle);
        let (slope, met_slope) = (slope.magnitude()?, met[column].magnitude()?);
        let finite = Z::compare_products(constant, &met_slope, &met[CONSTANT], &slope)?;
        Ok((finite, Z::compare_products(&epsilon, &met_slope, &met[EPSILON], &slope)?))
    }

    /// The supremum along a direction, if any, and whether it is attained. The tableau must be
    /// feasible and keep its coordinates.
    pub fn maximise(&mut self, direction: &Direction<Z>) -> Exact<Option<(Fraction<Z>, bool)>> {
        let is_bounded = |dimension: usize, coefficient: &Z| {
            let side = usize::from(coefficient.sign().is_gt() != direction.is_reversed);
            self.variable_of(dimension).is_some_and(|variable| self.bound_counts[variable][side] > 0)
        };
        if !direction.terms.iter().all(|term| is_bounded(term.dimension, &term.coefficient)) {
            return Ok(None);
        }
        let row = self.add_objective(direction)?;
        let mut pivots = 0;
        let supremum = loop {
            let Some(step) = self.improving_move(row, Ordering::Greater, pivots) else {
                break Some((self.value(row)?, self.row(row)[EPSILON].is_zero()));
            };
            let Some(obstacle) = self.obstacle(step, ABSENT)? else { break None };
            self.pivot(obstacle.row, step.column)?;
            pivots += 1;
        };
        self.remove_row(row);
        Ok(supremum)
    }

    /// Appends the row of a direction, all of whose dimensions must occur in the tableau.
    fn add_objective(&mut self, direction: &Direction<Z>) -> Exact<usize> {
        let (row, start) = (self.in_row.len(), self.cells.len());
        self.in_row.push(self.dimensions.len());
        self.cells.resize(start + self.width, Z::default());
        let (others, objective) = self.cells.split_at_mut(start);
        objective[DENOMINATOR] = 1.into();
        for term in direction.terms {
            let factor = term.coefficient.times(&direction.sign())?.times(&objective[DENOMINATOR])?;
            match self.places[self.variable_of_dimension[term.dimension]] {
                Place::Column(column) => objective[column].add_product(&factor, &1.into())?,
                Place::Row(other) => {
                    let cells = &others[other * self.width..][..self.width];
                    self.pivot_cells.clear();
                    self.pivot_cells.extend(cells.iter().cloned().enumerate().skip(1));
                    add_multiple(objective, factor, &self.pivot_cells, &cells[DENOMINATOR])?;
                }
                Place::Gone => unreachable!("coordinates are kept"),
            }
        }
        Ok(row)
    }

    /// The finite part of the value of a coordinate or of the objective.
    fn value(&self, row: usize) -> Exact<Fraction<Z>> {
        let cells = self.row(row);
        Fraction::new(cells[CONSTANT].clone(), cells[DENOMINATOR].clone()).over(&self.unit)
    }

    /// A coordinate of the current point, which lies in the closure if the tableau is feasible.
    pub fn coordinate(&self, dimension: usize) -> Exact<Fraction<Z>> {
        match self.variable_of(dimension).map(|variable| self.places[variable]) {
            Some(Place::Row(row)) => self.value(row),
            _ => Ok(Fraction::zero()),
        }
    }
}

/// Adds `factor * added / denominator` to the numerators of a row.
#[inline]
fn add_multiple<Z: Int>(cells: &mut [Z], mut factor: Z, added: &[(usize, Z)], denominator: &Z) -> Exact<()> {
    let mut is_rescaled = false;
    if !denominator.is_one() {
        let common = denominator.gcd_with(&factor);
        let scale = denominator.over(&common);
        factor = factor.over(&common);
        is_rescaled = !scale.is_one();
        if is_rescaled {
            cells.iter_mut().try_for_each(|cell| cell.multiply(&scale))?;
        }
    }
    for (at, cell) in added {
        cells[*at].add_product(&factor, cell)?;
    }
    if is_rescaled && cells[DENOMINATOR].bits() > UNREDUCED_BITS {
        reduce(cells);
    }
    Ok(())
}

/// Brings a row to lowest terms.
#[inline]
fn reduce<Z: Int>(cells: &mut [Z]) {
    let common = content(cells[DENOMINATOR].clone(), cells[1..].iter().rev());
    if !common.is_one() {
        cells.iter_mut().filter(|cell| !cell.is_zero()).for_each(|cell| cell.divide(&common));
    }
}
