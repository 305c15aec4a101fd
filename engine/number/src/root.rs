//! Real roots of polynomials, located exactly with Sturm chains.
//!
//! An invariant can begin to fail at an irrational instant, and a time step must not slip past it.

use std::cmp::Ordering;

use crate::{Num, Polynomial};

/// A real algebraic number.
#[derive(Clone, Debug)]
pub struct Root(Location);

#[derive(Clone, Debug)]
enum Location {
    Rational(Num),
    /// The only root of the square-free `polynomial` in `low..=high`; it is irrational.
    Irrational {
        polynomial: Polynomial,
        low: Num,
        high: Num,
    },
}

impl From<Num> for Root {
    fn from(value: Num) -> Root {
        Root(Location::Rational(value))
    }
}

impl Root {
    /// The number, if it is rational.
    pub fn rational(&self) -> Option<&Num> {
        match &self.0 {
            Location::Rational(value) => Some(value),
            Location::Irrational { .. } => None,
        }
    }

    fn bounds(&self) -> (&Num, &Num) {
        match &self.0 {
            Location::Rational(value) => (value, value),
            Location::Irrational { low, high, .. } => (low, high),
        }
    }

    fn narrow(&mut self) {
        if let Location::Irrational { polynomial, low, high } = &mut self.0 {
            halve(polynomial, low, high);
        }
    }

    /// How the polynomial's value here compares with zero.
    pub fn sign_of(&self, other: &Polynomial) -> Ordering {
        let Location::Irrational { polynomial, low, high } = &self.0 else {
            return other.at(self.bounds().0).sign();
        };
        let common = polynomial.gcd(other);
        if common.at(low).sign() != common.at(high).sign() {
            return Ordering::Equal;
        }
        let (chain, mut low, mut high) = (SturmChain::new(other), low.clone(), high.clone());
        while chain.roots_in(&low, &high) > 0 {
            halve(polynomial, &mut low, &mut high);
        }
        other.at(&high).sign()
    }

    /// How the polynomial's values compare with zero on a short enough stretch after this number.
    pub fn sign_after(&self, other: &Polynomial) -> Ordering {
        match self.sign_of(other) {
            Ordering::Equal if other.degree() > 0 => self.sign_after(&other.derivative()),
            sign => sign,
        }
    }

    /// The order of two numbers.
    pub fn compare(&self, other: &Root) -> Ordering {
        let against = |bound: &Num| self.sign_of(&Polynomial::new(vec![-bound, Num::ONE]));
        match &other.0 {
            Location::Rational(value) => self.rational().map_or_else(|| against(value), |own| own.cmp(value)),
            Location::Irrational { low, .. } if against(low).is_le() => Ordering::Less,
            Location::Irrational { high, .. } if against(high).is_ge() => Ordering::Greater,
            Location::Irrational { polynomial, high, .. } => match self.sign_of(polynomial) {
                Ordering::Equal => Ordering::Equal,
                sign if sign == polynomial.at(high).sign() => Ordering::Greater,
                _ => Ordering::Less,
            },
        }
    }

    /// A simple rational above this number and below `later`, which must be greater.
    pub fn rational_before(&self, later: Option<&Root>) -> Num {
        let Some(later) = later else { return self.bounds().1.floor() + Num::ONE };
        let (mut this, mut later) = (self.clone(), later.clone());
        while this.bounds().1 >= later.bounds().0 {
            this.narrow();
            later.narrow();
        }
        Num::simplest_between(this.bounds().1, later.bounds().0)
    }
}

/// Keeps the half of `low..=high` that holds the polynomial's only root there, which is not `high`.
fn halve(polynomial: &Polynomial, low: &mut Num, high: &mut Num) {
    let middle = low.midpoint(high);
    if polynomial.at(&middle).sign() == polynomial.at(high).sign() {
        *high = middle;
    } else {
        *low = middle;
    }
}

impl Polynomial {
    /// The distinct real roots in rising order; none for a constant.
    pub fn roots(&self) -> Vec<Root> {
        match self.coefficients() {
            [] | [_] => Vec::new(),
            [constant, slope] => vec![(-constant / slope).into()],
            [lower @ .., leading] => {
                let largest = lower.iter().map(|coefficient| (coefficient / leading).abs()).max();
                let cauchy_bound = largest.unwrap_or_default().ceil() + Num::ONE;
                let chain = SturmChain::new(self);
                let (mut roots, mut open) = (Vec::new(), vec![(-&cauchy_bound, cauchy_bound)]);
                while let Some((low, high)) = open.pop() {
                    match chain.roots_in(&low, &high) {
                        0 => {}
                        1 => roots.push(pin_down(&chain.0[0], low, high)),
                        _ => {
                            let middle = low.midpoint(&high);
                            open.extend([(middle.clone(), high), (low, middle)]);
                        }
                    }
                }
                roots
            }
        }
    }
}

/// The only root of a square-free polynomial above `low` and not above `high`.
fn pin_down(polynomial: &Polynomial, mut low: Num, mut high: Num) -> Root {
    if polynomial.at(&high).is_zero() {
        return high.into();
    }
    // By the rational root theorem, a rational root is a multiple of `grain`.
    let coefficients = polynomial.coefficients();
    let content = coefficients.iter().fold(Num::ZERO, |content, coefficient| content.gcd(coefficient));
    let grain = content / coefficients[polynomial.degree()].abs();
    while &high - &low >= grain {
        halve(polynomial, &mut low, &mut high);
    }
    let candidate = (&low / &grain).ceil() * &grain;
    let is_candidate_root = candidate <= high && polynomial.at(&candidate).is_zero();
    // A root on `low` is the one sought only if the sign does not change after it.
    let sign_above_low = Root::from(low.clone()).sign_after(polynomial);
    if is_candidate_root && (candidate > low || sign_above_low == polynomial.at(&high).sign()) {
        return candidate.into();
    }
    while polynomial.at(&low).is_zero() {
        halve(polynomial, &mut low, &mut high);
    }
    Root(Location::Irrational { polynomial: polynomial.clone(), low, high })
}

/// Starts with the square-free part of a polynomial that is not zero.
struct SturmChain(Vec<Polynomial>);

impl SturmChain {
    fn new(polynomial: &Polynomial) -> SturmChain {
        let square_free = polynomial.divide(&polynomial.gcd(&polynomial.derivative())).0;
        let mut next = square_free.derivative();
        let mut chain = vec![square_free];
        while !next.coefficients().is_empty() {
            let remainder = -&chain[chain.len() - 1].divide(&next).1;
            chain.push(std::mem::replace(&mut next, remainder));
        }
        SturmChain(chain)
    }

    /// How many roots lie above `low` and not above `high`.
    fn roots_in(&self, low: &Num, high: &Num) -> usize {
        let sign_changes = |point: &Num| {
            let signs: Vec<_> =
                self.0.iter().map(|link| link.at(point).sign()).filter(|s| s.is_ne()).collect();
            signs.windows(2).filter(|pair| pair[0] != pair[1]).count()
        };
        sign_changes(low) - sign_changes(high)
    }
}
