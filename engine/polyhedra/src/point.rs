//! Points with one common denominator, on which rows are evaluated in a few multiplications.

use std::cmp::Ordering;

use crate::fraction::Fraction;
use crate::integer::{Exact, Int};
use crate::stored::Shape;
use crate::system::{Row, System, Term};

#[derive(Clone, Debug)]
pub(crate) struct Point<Z> {
    pub numerators: Box<[Z]>,
    pub denominator: Z,
}

impl Shape for Point<i64> {
    type Over<Z: Int> = Point<Z>;

    fn convert<From: Int, To: Int>(point: &Point<From>) -> Exact<Point<To>> {
        let mut numerators = Vec::with_capacity(point.numerators.len());
        for numerator in &point.numerators {
            numerators.push(numerator.convert()?);
        }
        Ok(Point { numerators: numerators.into(), denominator: point.denominator.convert()? })
    }
}

impl<Z: Int> Point<Z> {
    pub fn new(coordinates: &[Fraction<Z>]) -> Exact<Self> {
        let denominator = coordinates.iter().try_fold(Z::from(1), |all, next| all.lcm_with(&next.bottom))?;
        let mut numerators = Vec::with_capacity(coordinates.len());
        for coordinate in coordinates {
            numerators.push(coordinate.top.times(&denominator.over(&coordinate.bottom))?);
        }
        Ok(Point { numerators: numerators.into(), denominator })
    }

    /// The value of some terms here, times the denominator.
    #[inline]
    pub fn dot(&self, terms: &[Term<Z>]) -> Exact<Z> {
        let mut sum = Z::default();
        for term in terms {
            sum.add_product(&term.coefficient, &self.numerators[term.dimension])?;
        }
        Ok(sum)
    }

    /// The sign of a row's form here.
    #[inline]
    pub fn side(&self, system: &System<Z>, row: &Row<Z>) -> Exact<Ordering> {
        let Fraction { top, bottom } = &row.constant;
        Z::compare_products(&self.dot(system.terms(row))?, bottom, &top.negated()?, &self.denominator)
    }

    /// Whether the point lies outside the closure of a system.
    pub fn escapes(&self, system: &System<Z>) -> Exact<bool> {
        for row in &system.rows {
            let side = self.side(system, row)?;
            if side.is_gt() || side.is_lt() && row.is_equation() {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
