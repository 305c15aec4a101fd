//! Fractions over any [`Int`], for the constants of rows.

use std::cmp::Ordering;

use polytick_number::Num;

use crate::integer::{Exact, Int};

/// In lowest terms, with a positive `bottom`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Fraction<Z> {
    pub top: Z,
    pub bottom: Z,
}

impl<Z: Int> Fraction<Z> {
    #[inline]
    pub fn whole(top: Z) -> Self {
        Fraction { top, bottom: 1.into() }
    }

    #[inline]
    pub fn zero() -> Self {
        Fraction::whole(Z::default())
    }

    /// `bottom` must be positive.
    #[inline]
    pub fn new(top: Z, bottom: Z) -> Self {
        let common = bottom.gcd_with(&top);
        Fraction { top: top.over(&common), bottom: bottom.over(&common) }
    }

    #[inline]
    pub fn from_num(value: &Num) -> Exact<Self> {
        Ok(match value.to_words() {
            Some((top, bottom)) => Fraction { top: top.into(), bottom: bottom.into() },
            None => {
                Fraction { top: Z::from_num(&value.numerator())?, bottom: Z::from_num(&value.denominator())? }
            }
        })
    }

    pub fn to_num(&self) -> Num {
        self.top.to_num() / self.bottom.to_num()
    }

    #[inline]
    pub fn convert<Other: Int>(&self) -> Exact<Fraction<Other>> {
        Ok(Fraction { top: self.top.convert()?, bottom: self.bottom.convert()? })
    }

    #[inline]
    pub fn negated(&self) -> Exact<Self> {
        Ok(Fraction { top: self.top.negated()?, bottom: self.bottom.clone() })
    }

    /// The quotient by a positive integer.
    #[inline]
    pub fn over(&self, divisor: &Z) -> Exact<Self> {
        let common = divisor.gcd_with(&self.top);
        Ok(Fraction { top: self.top.over(&common), bottom: self.bottom.times(&divisor.over(&common))? })
    }

    /// `a * first + b * second`.
    #[inline]
    pub fn combination(a: &Z, first: &Self, b: &Z, second: &Self) -> Exact<Self> {
        let mut top = a.times(&first.top)?;
        if first.bottom == second.bottom {
            top.add_product(b, &second.top)?;
            return Ok(Fraction::new(top, first.bottom.clone()));
        }
        let common = first.bottom.gcd_with(&second.bottom);
        let first_lacks = second.bottom.over(&common);
        top.multiply(&first_lacks)?;
        top.add_product(&b.times(&second.top)?, &first.bottom.over(&common))?;
        Ok(Fraction::new(top, first.bottom.times(&first_lacks)?))
    }

    #[inline]
    pub fn compare(&self, other: &Self) -> Exact<Ordering> {
        Z::compare_products(&self.top, &other.bottom, &other.top, &self.bottom)
    }
}
