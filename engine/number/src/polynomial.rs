//! Polynomials in one variable: how a value moves while time passes.

use std::ops::{Add, Mul, Neg};

use crate::Num;

/// A polynomial with exact coefficients.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Polynomial {
    /// The constant first; the last is never zero.
    coefficients: Vec<Num>,
}

impl Polynomial {
    /// The polynomial with these coefficients, the constant first.
    pub fn new(mut coefficients: Vec<Num>) -> Polynomial {
        while coefficients.last().is_some_and(Num::is_zero) {
            coefficients.pop();
        }
        Polynomial { coefficients }
    }

    /// The coefficients, from the constant to the last that is not zero.
    pub fn coefficients(&self) -> &[Num] {
        &self.coefficients
    }

    /// The highest power that occurs; 0 for a constant.
    pub fn degree(&self) -> usize {
        self.coefficients.len().saturating_sub(1)
    }

    /// The value at a point.
    pub fn at(&self, point: &Num) -> Num {
        self.coefficients.iter().rev().fold(Num::ZERO, |sum, coefficient| sum * point + coefficient)
    }

    /// The derivative.
    pub fn derivative(&self) -> Polynomial {
        let terms = self.coefficients.iter().enumerate().skip(1);
        Polynomial::new(terms.map(|(power, coefficient)| coefficient * Num::from(power)).collect())
    }

    /// The antiderivative that has the value `start` at zero.
    pub fn integral(&self, start: Num) -> Polynomial {
        let terms =
            self.coefficients.iter().zip(1i64..).map(|(coefficient, power)| coefficient / Num::int(power));
        Polynomial::new([start].into_iter().chain(terms).collect())
    }

    /// The quotient and the remainder. The divisor must not be zero.
    pub(crate) fn divide(&self, divisor: &Polynomial) -> (Polynomial, Polynomial) {
        let leading = divisor.coefficients.last().expect("the divisor is not zero");
        let mut rest = self.coefficients.clone();
        let mut quotient = vec![Num::ZERO; rest.len().saturating_sub(divisor.degree())];
        for shift in (0..quotient.len()).rev() {
            let factor = &rest[shift + divisor.degree()] / leading;
            for (slot, coefficient) in rest[shift..].iter_mut().zip(&divisor.coefficients) {
                *slot -= &factor * coefficient;
            }
            quotient[shift] = factor;
        }
        (Polynomial::new(quotient), Polynomial::new(rest))
    }

    /// A greatest common divisor, up to a constant factor.
    pub(crate) fn gcd(&self, other: &Polynomial) -> Polynomial {
        let (mut a, mut b) = (self.clone(), other.clone());
        while !b.coefficients.is_empty() {
            let remainder = a.divide(&b).1;
            (a, b) = (b, remainder);
        }
        a
    }
}

impl From<Num> for Polynomial {
    fn from(constant: Num) -> Polynomial {
        Polynomial::new(vec![constant])
    }
}

impl Add for &Polynomial {
    type Output = Polynomial;
    fn add(self, other: &Polynomial) -> Polynomial {
        let mut sum = self.coefficients.clone();
        sum.resize(sum.len().max(other.coefficients.len()), Num::ZERO);
        for (slot, coefficient) in sum.iter_mut().zip(&other.coefficients) {
            *slot += coefficient;
        }
        Polynomial::new(sum)
    }
}

impl Neg for &Polynomial {
    type Output = Polynomial;
    fn neg(self) -> Polynomial {
        Polynomial { coefficients: self.coefficients.iter().map(Neg::neg).collect() }
    }
}

impl Mul for &Polynomial {
    type Output = Polynomial;
    fn mul(self, other: &Polynomial) -> Polynomial {
        let mut product = vec![Num::ZERO; self.degree() + other.degree() + 1];
        for (i, a) in self.coefficients.iter().enumerate() {
            for (j, b) in other.coefficients.iter().enumerate() {
                product[i + j] += a * b;
            }
        }
        Polynomial::new(product)
    }
}
