//! Arithmetic on [`Num`]: integers in a word first, then fractions in double words, then `rug`.

use std::iter::{Product, Sum};
use std::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Sub, SubAssign};

use rug::Rational;

use crate::Num;
use crate::num::gcd;

/// `a/b` with `c/d`. Products of two words, and sums of two such products, fit a double word.
#[inline(never)]
fn on_fractions(
    left: &Num,
    right: &Num,
    wide: impl FnOnce(i128, i128, i128, i128) -> (i128, i128),
    big: impl FnOnce(Rational, Rational) -> Rational,
) -> Num {
    match (left.to_words(), right.to_words()) {
        (Some((a, b)), Some((c, d))) => {
            let (numerator, denominator) = wide(a.into(), b.into(), c.into(), d.into());
            Num::from_wide(numerator, denominator)
        }
        _ => big(left.to_rational(), right.to_rational()).into(),
    }
}

fn divide_exactly(a: i64, b: i64) -> Option<i64> {
    a.checked_div(b).filter(|quotient| quotient * b == a)
}

macro_rules! operator {
    ($Op:ident $op:ident, $Assign:ident $assign:ident, $on_integers:expr, $on_fractions:expr) => {
        impl $Op<&Num> for &Num {
            type Output = Num;
            #[inline]
            fn $op(self, other: &Num) -> Num {
                match self.to_i64().zip(other.to_i64()).and_then(|(a, b)| $on_integers(a, b)) {
                    Some(value) => Num::int(value),
                    None => on_fractions(self, other, $on_fractions, |a, b| a.$op(b)),
                }
            }
        }
        impl $Op<Num> for &Num {
            type Output = Num;
            #[inline]
            fn $op(self, other: Num) -> Num {
                self.$op(&other)
            }
        }
        impl<Other: std::borrow::Borrow<Num>> $Op<Other> for Num {
            type Output = Num;
            #[inline]
            fn $op(self, other: Other) -> Num {
                (&self).$op(other.borrow())
            }
        }
        impl<Other: std::borrow::Borrow<Num>> $Assign<Other> for Num {
            #[inline]
            fn $assign(&mut self, other: Other) {
                *self = (&*self).$op(other.borrow());
            }
        }
    };
}

operator!(Add add, AddAssign add_assign, i64::checked_add, |a, b, c, d| (a * d + c * b, b * d));
operator!(Sub sub, SubAssign sub_assign, i64::checked_sub, |a, b, c, d| (a * d - c * b, b * d));
operator!(Mul mul, MulAssign mul_assign, i64::checked_mul, |a, b, c, d| (a * c, b * d));
operator!(Div div, DivAssign div_assign, divide_exactly, |a, b, c, d| (a * d, b * c));

impl Neg for &Num {
    type Output = Num;
    #[inline]
    fn neg(self) -> Num {
        Num::ZERO - self
    }
}

impl Neg for Num {
    type Output = Num;
    #[inline]
    fn neg(self) -> Num {
        -&self
    }
}

impl Sum for Num {
    fn sum<I: Iterator<Item = Num>>(items: I) -> Num {
        items.fold(Num::ZERO, Add::add)
    }
}

impl Product for Num {
    fn product<I: Iterator<Item = Num>>(items: I) -> Num {
        items.fold(Num::ONE, Mul::mul)
    }
}

impl Num {
    /// The quotient, unless the divisor is zero, on which `/` panics.
    pub fn checked_div(&self, divisor: &Num) -> Option<Num> {
        (!divisor.is_zero()).then(|| self / divisor)
    }

    /// The distance from zero.
    pub fn abs(&self) -> Num {
        if self.is_negative() { -self } else { self.clone() }
    }

    /// The greatest integer that is not above the number.
    pub fn floor(&self) -> Num {
        match self.to_words() {
            Some((top, bottom)) => Num::int(top.div_euclid(bottom)),
            None => self.to_rational().floor().into(),
        }
    }

    /// The least integer that is not below the number.
    pub fn ceil(&self) -> Num {
        -(-self).floor()
    }

    /// The number halfway between two.
    pub fn midpoint(&self, other: &Num) -> Num {
        (self + other) / Num::int(2)
    }

    /// The greatest number of which both are integer multiples; 0 only if both are 0.
    pub fn gcd(&self, other: &Num) -> Num {
        if let (Some(a), Some(b)) = (self.to_i64(), other.to_i64()) {
            return i128::from(gcd(a.unsigned_abs(), b.unsigned_abs())).into();
        }
        let (a, b) = self.to_rational().into_numer_denom();
        let (c, d) = other.to_rational().into_numer_denom();
        Rational::from((a.gcd(&c), b.lcm(&d))).into()
    }

    /// The least positive number that is an integer multiple of both; 0 if either is 0.
    pub fn lcm(&self, other: &Num) -> Num {
        (self * other).abs().checked_div(&self.gcd(other)).unwrap_or_default()
    }

    /// The fraction with the smallest denominator strictly between `low` and `high`.
    ///
    /// # Panics
    /// Unless `low < high`.
    pub fn simplest_between(low: &Num, high: &Num) -> Num {
        assert!(low < high, "there is nothing between {low} and {high}");
        if !high.is_positive() {
            return -Num::simplest_between(&-high, &-low);
        }
        if low.is_negative() {
            return Num::ZERO;
        }
        // Follow the continued fractions of both ends until they part.
        let (mut low, mut high) = (low.clone(), Some(high.clone()));
        let mut shared = Vec::new();
        loop {
            let whole = low.floor();
            let next = &whole + Num::ONE;
            let Some(limit) = high.filter(|high| *high <= next) else {
                return shared.into_iter().rev().fold(next, |tail, whole: Num| whole + Num::ONE / tail);
            };
            (low, high) = (Num::ONE / (limit - &whole), Num::ONE.checked_div(&(low - &whole)));
            shared.push(whole);
        }
    }
}
