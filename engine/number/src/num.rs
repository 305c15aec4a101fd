//! The representation of exact rationals, their conversions and their order.

use std::cmp::Ordering;
use std::num::NonZeroI64;
use std::sync::Arc;

use rug::{Integer, Rational};

/// An exact rational number. No operation on it overflows or rounds.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Num(pub(crate) Repr);

/// Always in lowest terms, and `Small` whenever that fits, so that equal numbers are equal bits.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Repr {
    /// The denominator is positive.
    Small(i64, NonZeroI64),
    Big(Arc<Rational>),
}

const UNIT: NonZeroI64 = NonZeroI64::new(1).unwrap();

impl Num {
    /// The number 0.
    pub const ZERO: Num = Num::int(0);
    /// The number 1.
    pub const ONE: Num = Num::int(1);

    /// An integer.
    #[inline]
    pub const fn int(value: i64) -> Num {
        Num(Repr::Small(value, UNIT))
    }

    /// A fraction.
    ///
    /// # Panics
    /// If the denominator is zero.
    pub fn ratio(numerator: i64, denominator: i64) -> Num {
        Num::from_wide(numerator.into(), denominator.into())
    }

    /// Reduces a fraction of products of machine words.
    pub(crate) fn from_wide(numerator: i128, denominator: i128) -> Num {
        assert!(denominator != 0, "a fraction needs a denominator other than zero");
        if let (Ok(top), Ok(bottom)) = (i64::try_from(numerator), i64::try_from(denominator))
            && bottom > 0
        {
            let common = gcd(top.unsigned_abs(), bottom.unsigned_abs()) as i64;
            let bottom = NonZeroI64::new(bottom / common).expect("a divisor is no larger than its multiple");
            return Num(Repr::Small(top / common, bottom));
        }
        if denominator < 0 {
            return Num::from_wide(-numerator, -denominator);
        }
        Rational::from((numerator, denominator)).into()
    }

    /// The numerator and the positive denominator, if both fit a machine word.
    #[inline]
    pub fn to_words(&self) -> Option<(i64, i64)> {
        match &self.0 {
            Repr::Small(top, bottom) => Some((*top, bottom.get())),
            Repr::Big(_) => None,
        }
    }

    /// The number, if it is an integer that fits a machine word.
    #[inline]
    pub fn to_i64(&self) -> Option<i64> {
        self.to_words().and_then(|(top, bottom)| (bottom == 1).then_some(top))
    }

    /// The number, if it can be a size or a position.
    pub fn to_usize(&self) -> Option<usize> {
        self.to_i64().and_then(|value| usize::try_from(value).ok())
    }

    /// A nearby float, for hints and pictures.
    pub fn to_f64(&self) -> f64 {
        match &self.0 {
            Repr::Small(top, bottom) => *top as f64 / bottom.get() as f64,
            Repr::Big(big) => big.to_f64(),
        }
    }

    /// The same number in `rug`'s representation.
    pub fn to_rational(&self) -> Rational {
        match &self.0 {
            Repr::Small(top, bottom) => Rational::from((*top, bottom.get())),
            Repr::Big(big) => Rational::clone(big),
        }
    }

    /// How the number compares with zero.
    #[inline]
    pub fn sign(&self) -> Ordering {
        match &self.0 {
            Repr::Small(top, _) => top.cmp(&0),
            Repr::Big(big) => big.cmp0(),
        }
    }

    /// Whether the number is 0.
    #[inline]
    pub fn is_zero(&self) -> bool {
        matches!(self.0, Repr::Small(0, _))
    }

    /// Whether the number is 1.
    #[inline]
    pub fn is_one(&self) -> bool {
        self.to_i64() == Some(1)
    }

    /// Whether the number is above zero.
    #[inline]
    pub fn is_positive(&self) -> bool {
        self.sign().is_gt()
    }

    /// Whether the number is below zero.
    #[inline]
    pub fn is_negative(&self) -> bool {
        self.sign().is_lt()
    }

    /// Whether the number is an integer.
    #[inline]
    pub fn is_integer(&self) -> bool {
        match &self.0 {
            Repr::Small(_, bottom) => bottom.get() == 1,
            Repr::Big(big) => big.is_integer(),
        }
    }

    /// The numerator in lowest terms, which carries the sign.
    pub fn numerator(&self) -> Num {
        match &self.0 {
            Repr::Small(top, _) => Num::int(*top),
            Repr::Big(big) => big.numer().clone().into(),
        }
    }

    /// The positive denominator in lowest terms.
    pub fn denominator(&self) -> Num {
        match &self.0 {
            Repr::Small(_, bottom) => Num::int(bottom.get()),
            Repr::Big(big) => big.denom().clone().into(),
        }
    }

    /// The bits of the numerator and the denominator together: what the number costs to hold.
    pub fn bits(&self) -> u64 {
        match &self.0 {
            Repr::Small(top, bottom) => {
                u64::from(128 - top.unsigned_abs().leading_zeros() - bottom.leading_zeros())
            }
            Repr::Big(big) => {
                u64::from(big.numer().significant_bits()) + u64::from(big.denom().significant_bits())
            }
        }
    }
}

/// Stein's algorithm.
pub(crate) fn gcd(mut a: u64, mut b: u64) -> u64 {
    if a == 0 || b == 0 {
        return a | b;
    }
    if a == 1 || b == 1 {
        return 1;
    }
    let shared_twos = (a | b).trailing_zeros();
    a >>= a.trailing_zeros();
    while b != 0 {
        b >>= b.trailing_zeros();
        (a, b) = (a.min(b), a.abs_diff(b));
    }
    a << shared_twos
}

impl Default for Num {
    fn default() -> Num {
        Num::ZERO
    }
}

impl From<i64> for Num {
    #[inline]
    fn from(value: i64) -> Num {
        Num::int(value)
    }
}

impl From<i128> for Num {
    #[inline]
    fn from(value: i128) -> Num {
        i64::try_from(value).map_or_else(|_| Num(Repr::Big(Arc::new(value.into()))), Num::int)
    }
}

impl From<usize> for Num {
    fn from(value: usize) -> Num {
        Num::from(value as i128)
    }
}

impl From<Integer> for Num {
    fn from(value: Integer) -> Num {
        Rational::from(value).into()
    }
}

impl From<Rational> for Num {
    fn from(value: Rational) -> Num {
        match (value.numer().to_i64(), value.denom().to_i64().and_then(NonZeroI64::new)) {
            (Some(top), Some(bottom)) => Num(Repr::Small(top, bottom)),
            _ => Num(Repr::Big(Arc::new(value))),
        }
    }
}

impl Ord for Num {
    #[inline]
    fn cmp(&self, other: &Num) -> Ordering {
        match (self.to_words(), other.to_words()) {
            (Some((a, b)), Some((c, d))) => {
                (i128::from(a) * i128::from(d)).cmp(&(i128::from(c) * i128::from(b)))
            }
            _ => self.to_rational().cmp(&other.to_rational()),
        }
    }
}

impl PartialOrd for Num {
    #[inline]
    fn partial_cmp(&self, other: &Num) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}
