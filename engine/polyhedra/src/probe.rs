//! How far one polyhedron extends in any direction, with each answer remembered.
//!
//! The rows of a minimal system are all tight, so they answer for their own directions. Other
//! directions are rewritten by the equations, looked up again, and only then given to the simplex.

use crate::Relation;
use crate::directions::{Direction, DirectionIndex};
use crate::fraction::Fraction;
use crate::integer::{Exact, Int};
use crate::point::Point;
use crate::pool::Pooled;
use crate::system::{Row, Status, System};
use crate::tableau::Tableau;

/// Stands for the value of the direction while equations rewrite it.
const MARKER: usize = usize::MAX - 1;

#[derive(Clone, Debug, Default)]
pub(crate) struct Probe<Z> {
    /// The polyhedron's rows, then the tightest inequality in each direction asked for; that is
    /// `Dropped` where the polyhedron is unbounded.
    known: System<Z>,
    index: DirectionIndex,
    /// The positions of the polyhedron's own inequalities, which follow its equations.
    inequalities: Vec<usize>,
    /// For each dimension, the position of the equation that is solved for it.
    equation_of: Vec<Option<usize>>,
    tableau: Tableau<Z>,
    is_tableau_loaded: bool,
    rewritten: System<Z>,
}

impl<Z: Int> Probe<Z> {
    /// The system must be that of a polyhedron. After an overflow, the probe must not be used again.
    pub fn new(system: &System<Z>, dimensions: usize) -> Pooled<Self> {
        let mut pooled = Pooled::<Self>::take();
        let probe = &mut *pooled;
        probe.known.copy_from(system);
        probe.is_tableau_loaded = false;
        probe.inequalities.clear();
        probe.equation_of.clear();
        probe.equation_of.resize(dimensions, None);
        for (position, row) in system.rows.iter().enumerate() {
            if row.is_equation() {
                probe.equation_of[system.leading(row).dimension] = Some(position);
            } else {
                probe.inequalities.push(position);
            }
        }
        probe.rebuild_index();
        pooled
    }

    fn rebuild_index(&mut self) {
        self.index.reset(self.known.rows.len());
        for (position, _) in self.known.rows.iter().enumerate().filter(|(_, row)| !row.is_equation()) {
            self.index.insert(&self.known, position);
        }
    }

    fn tableau(&mut self) -> Exact<&mut Tableau<Z>> {
        if !self.is_tableau_loaded {
            self.tableau.load(&self.known, &self.inequalities, true)?;
            let equations = self.tableau.make_feasible()?;
            debug_assert!(equations.is_none(), "a minimal system hides no equation");
            self.is_tableau_loaded = true;
        }
        Ok(&mut self.tableau)
    }

    /// A point in the closure of the polyhedron.
    pub fn sample(&mut self) -> Exact<Point<Z>> {
        let mut coordinates = Vec::with_capacity(self.equation_of.len());
        for dimension in 0..self.equation_of.len() {
            let Some(position) = self.equation_of[dimension] else {
                coordinates.push(self.tableau()?.coordinate(dimension)?);
                continue;
            };
            let equation = &self.known.rows[position];
            let mut rest = equation.constant.clone();
            for term in self.known.terms(equation).iter().filter(|term| term.dimension < dimension) {
                rest =
                    Fraction::combination(&1.into(), &rest, &term.coefficient, &coordinates[term.dimension])?;
            }
            coordinates.push(rest.negated()?.over(&self.known.leading(equation).coefficient)?);
        }
        Point::new(&coordinates)
    }

    /// The tightest inequality in a direction that holds on the polyhedron, if any does.
    #[inline]
    pub fn limit(&mut self, direction: &Direction<Z>) -> Exact<Option<&Row<Z>>> {
        let position = match self.index.find(&self.known, direction) {
            Some(position) => position,
            None => self.learn(direction)?,
        };
        Ok(Some(&self.known.rows[position]).filter(|row| row.status != Status::Dropped))
    }

    /// Whether `direction + constant` is at most zero, or strictly below, on all of the polyhedron.
    #[inline]
    pub fn implies(
        &mut self,
        direction: &Direction<Z>,
        constant: &Fraction<Z>,
        is_strict: bool,
    ) -> Exact<bool> {
        self.limit(direction)?.map_or(Ok(false), |limit| Ok(limit.tightness(constant, is_strict)?.is_ge()))
    }

    /// Whether a row of another system holds on all of the polyhedron.
    #[inline]
    pub fn satisfies(&mut self, system: &System<Z>, row: &Row<Z>) -> Exact<bool> {
        Ok(self.implies(&Direction::new(system, row, false), &row.constant, row.is_strict())?
            && (!row.is_equation()
                || self.implies(&Direction::new(system, row, true), &row.constant.negated()?, false)?))
    }

    fn learn(&mut self, direction: &Direction<Z>) -> Exact<usize> {
        let limit = if direction.terms.iter().any(|term| self.equation_of[term.dimension].is_some()) {
            self.limit_by_equations(direction)?
        } else {
            match self.tableau()?.maximise(direction)? {
                Some((supremum, true)) => Some((supremum.negated()?, Relation::AtMost)),
                Some((supremum, false)) => Some((supremum.negated()?, Relation::Below)),
                None => None,
            }
        };
        let status = if limit.is_some() { Status::Derived } else { Status::Dropped };
        let (constant, relation) = limit.unwrap_or((Fraction::zero(), Relation::AtMost));
        self.known.push_scaled(direction.terms, &direction.sign(), |dimension| dimension)?;
        let row = self.known.seal(constant, relation, status)?;
        let position = self.known.rows.len();
        self.known.rows.push(row);
        if self.index.has_room_for(position + 1) {
            self.index.insert(&self.known, position);
        } else {
            self.rebuild_index();
        }
        Ok(position)
    }

    /// The constant and the relation of the limit in a direction that mentions solved dimensions.
    fn limit_by_equations(&mut self, direction: &Direction<Z>) -> Exact<Option<(Fraction<Z>, Relation)>> {
        self.known.push_scaled(direction.terms, &direction.sign(), |dimension| dimension)?;
        self.known.push(MARKER, 1.into());
        let mut row = self.known.seal(Fraction::zero(), Relation::AtMost, Status::Derived)?;
        for term in direction.terms {
            if let Some(position) = self.equation_of[term.dimension] {
                row = self.known.cancel(&row, &self.known.rows[position].clone(), term.dimension)?;
            }
        }
        // Now `scale * direction == rest + row.constant` on the polyhedron.
        let (marker, rest) = self.known.terms(&row).split_last().expect("the marker stays");
        let scale = marker.coefficient.clone();
        let Some(last) = rest.last().map(|term| term.coefficient.magnitude()).transpose()? else {
            return Ok(Some((row.constant.negated()?.over(&scale)?, Relation::AtMost)));
        };
        let mut rewritten = std::mem::take(&mut self.rewritten);
        rewritten.clear();
        rewritten.push_scaled(rest, &1.into(), |dimension| dimension)?;
        let reduced = rewritten.seal(Fraction::zero(), Relation::AtMost, Status::Derived)?;
        let common = last.over(&rewritten.leading(&reduced).coefficient.magnitude()?);
        let limit = self.limit(&Direction::new(&rewritten, &reduced, false))?.cloned();
        self.rewritten = rewritten;
        let Some(limit) = limit else { return Ok(None) };
        let constant = Fraction::combination(&common, &limit.constant, &(-1).into(), &row.constant)?;
        Ok(Some((constant.over(&scale)?, limit.relation)))
    }
}
