//! The integers that the algorithms are generic over, and the retry on wider ones.

use std::cmp::Ordering;
use std::fmt::Debug;

use polytick_number::Num;
use rug::Integer;

/// Why a computation ends early.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Halt {
    /// The integers are too narrow.
    Overflow,
    /// The constraints have no solution.
    Empty,
    /// The caller no longer wants the result.
    Interrupted,
}

pub(crate) type Exact<T> = Result<T, Halt>;

/// Evaluates an [`Exact`] expression with `$z` naming ever wider integers, until they suffice.
/// Gives `None` if it halts for another reason.
macro_rules! exactly {
    ($z:ident => $body:expr) => {
        $crate::integer::widening(
            || {
                type $z = i64;
                $body
            },
            || {
                type $z = i128;
                $body
            },
            || {
                type $z = rug::Integer;
                $body
            },
        )
    };
}
pub(crate) use exactly;

#[inline]
pub(crate) fn widening<T>(
    word: impl FnOnce() -> Exact<T>,
    double: impl FnOnce() -> Exact<T>,
    unbounded: impl FnOnce() -> Exact<T>,
) -> Option<T> {
    match word() {
        Err(Halt::Overflow) => match double() {
            Err(Halt::Overflow) => unbounded().ok(),
            outcome => outcome.ok(),
        },
        outcome => outcome.ok(),
    }
}

/// An integer type whose operations are exact or report an overflow.
pub(crate) trait Int: Clone + Debug + Default + Ord + From<i64> + Send + Sync + 'static {
    fn sign(&self) -> Ordering;
    fn is_one(&self) -> bool;
    fn bits(&self) -> u32;
    /// The value modulo 2^32.
    fn low_bits(&self) -> u32;
    fn negated(&self) -> Exact<Self>;
    fn times(&self, other: &Self) -> Exact<Self>;
    fn multiply(&mut self, factor: &Self) -> Exact<()>;
    fn add_product(&mut self, a: &Self, b: &Self) -> Exact<()>;
    /// The divisor must be positive and divide the number.
    fn divide(&mut self, divisor: &Self);
    /// Replaces a positive number by its greatest common divisor with `other`.
    fn reduce_to_gcd(&mut self, other: &Self);
    /// The order of `a * b` and `c * d`.
    fn compare_products(a: &Self, b: &Self, c: &Self, d: &Self) -> Exact<Ordering>;
    fn to_double(&self) -> Option<i128>;
    fn from_double(value: i128) -> Exact<Self>;
    fn to_big(&self) -> Integer;
    fn from_big(value: Integer) -> Exact<Self>;

    #[inline]
    fn is_zero(&self) -> bool {
        self.sign().is_eq()
    }

    #[inline]
    fn magnitude(&self) -> Exact<Self> {
        if self.sign().is_lt() { self.negated() } else { Ok(self.clone()) }
    }

    /// The quotient by a positive divisor of the number.
    #[inline]
    fn over(&self, divisor: &Self) -> Self {
        let mut quotient = self.clone();
        if !divisor.is_one() {
            quotient.divide(divisor);
        }
        quotient
    }

    /// The number must be positive.
    #[inline]
    fn gcd_with(&self, other: &Self) -> Self {
        let mut common = self.clone();
        if !common.is_one() {
            common.reduce_to_gcd(other);
        }
        common
    }

    /// Both numbers must be positive.
    #[inline]
    fn lcm_with(&self, other: &Self) -> Exact<Self> {
        self.times(&other.over(&other.gcd_with(self)))
    }

    #[inline]
    fn convert<Other: Int>(&self) -> Exact<Other> {
        self.to_double().map_or_else(|| Other::from_big(self.to_big()), Other::from_double)
    }

    /// The number must be an integer.
    #[inline]
    fn from_num(value: &Num) -> Exact<Self> {
        match value.to_i64() {
            Some(word) => Ok(word.into()),
            None => Self::from_big(value.to_rational().into_numer_denom().0),
        }
    }

    fn to_num(&self) -> Num {
        self.to_double().map_or_else(|| self.to_big().into(), Num::from)
    }
}

/// The greatest common divisor of a positive number and some others.
#[inline]
pub(crate) fn content<'a, Z: Int>(mut common: Z, others: impl Iterator<Item = &'a Z>) -> Z {
    for other in others {
        if common.is_one() {
            break;
        }
        if !other.is_zero() {
            common.reduce_to_gcd(other);
        }
    }
    common
}

macro_rules! machine_integer {
    ($type:ty, $compare_products:expr) => {
        impl Int for $type {
            #[inline]
            fn sign(&self) -> Ordering {
                self.cmp(&0)
            }
            #[inline]
            fn is_one(&self) -> bool {
                *self == 1
            }
            #[inline]
            fn bits(&self) -> u32 {
                self.unsigned_abs().bit_width()
            }
            #[inline]
            fn low_bits(&self) -> u32 {
                *self as u32
            }
            #[inline]
            fn negated(&self) -> Exact<Self> {
                self.checked_neg().ok_or(Halt::Overflow)
            }
            #[inline]
            fn times(&self, other: &Self) -> Exact<Self> {
                self.checked_mul(*other).ok_or(Halt::Overflow)
            }
            #[inline]
            fn multiply(&mut self, factor: &Self) -> Exact<()> {
                *self = self.times(factor)?;
                Ok(())
            }
            #[inline]
            fn add_product(&mut self, a: &Self, b: &Self) -> Exact<()> {
                *self = self.checked_add(a.times(b)?).ok_or(Halt::Overflow)?;
                Ok(())
            }
            #[inline]
            fn divide(&mut self, divisor: &Self) {
                *self /= divisor;
            }
            #[inline]
            fn reduce_to_gcd(&mut self, other: &Self) {
                // Euclid's algorithm: along a row, the first remainder is mostly zero.
                let (mut a, mut b) = (other.unsigned_abs(), self.unsigned_abs());
                while b > 1 {
                    (a, b) = (b, a % b);
                }
                *self = if b == 1 { 1 } else { a as Self };
            }
            #[inline]
            fn compare_products(a: &Self, b: &Self, c: &Self, d: &Self) -> Exact<Ordering> {
                $compare_products(*a, *b, *c, *d)
            }
            #[inline]
            fn to_double(&self) -> Option<i128> {
                Some((*self).into())
            }
            #[inline]
            fn from_double(value: i128) -> Exact<Self> {
                value.try_into().map_err(|_| Halt::Overflow)
            }
            fn to_big(&self) -> Integer {
                (*self).into()
            }
            fn from_big(value: Integer) -> Exact<Self> {
                value.try_into().map_err(|_| Halt::Overflow)
            }
        }
    };
}

machine_integer!(i64, |a, b, c, d| Ok((i128::from(a) * i128::from(b)).cmp(&(i128::from(c) * i128::from(d)))));
machine_integer!(i128, |a: i128, b, c: i128, d| Ok(a.times(&b)?.cmp(&c.times(&d)?)));

impl Int for Integer {
    fn sign(&self) -> Ordering {
        self.cmp0()
    }
    fn is_one(&self) -> bool {
        *self == 1
    }
    fn bits(&self) -> u32 {
        self.significant_bits()
    }
    fn low_bits(&self) -> u32 {
        self.to_u32_wrapping()
    }
    fn negated(&self) -> Exact<Self> {
        Ok((-self).into())
    }
    fn times(&self, other: &Self) -> Exact<Self> {
        Ok((self * other).into())
    }
    fn multiply(&mut self, factor: &Self) -> Exact<()> {
        *self *= factor;
        Ok(())
    }
    fn add_product(&mut self, a: &Self, b: &Self) -> Exact<()> {
        *self += a * b;
        Ok(())
    }
    fn divide(&mut self, divisor: &Self) {
        self.div_exact_mut(divisor);
    }
    fn reduce_to_gcd(&mut self, other: &Self) {
        self.gcd_mut(other);
    }
    fn compare_products(a: &Self, b: &Self, c: &Self, d: &Self) -> Exact<Ordering> {
        Ok((a.times(b)? - c * d).cmp0())
    }
    fn to_double(&self) -> Option<i128> {
        self.to_i128()
    }
    fn from_double(value: i128) -> Exact<Self> {
        Ok(value.into())
    }
    fn to_big(&self) -> Integer {
        self.clone()
    }
    fn from_big(value: Integer) -> Exact<Self> {
        Ok(value)
    }
}
