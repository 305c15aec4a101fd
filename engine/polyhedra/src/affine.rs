//! Sparse affine forms with rational coefficients.

use std::ops::{Add, Neg, Sub};

use polytick_number::{Num, normalise_sum};

/// A sum of multiples of dimensions, plus a constant. The default is zero.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Affine {
    terms: Vec<(usize, Num)>,
    constant: Num,
}

impl Affine {
    /// The sum of the terms, which may come in any order and repeat dimensions, and the constant.
    pub fn new(terms: impl IntoIterator<Item = (usize, Num)>, constant: Num) -> Affine {
        let mut terms: Vec<_> = terms.into_iter().collect();
        normalise_sum(&mut terms);
        Affine { terms, constant }
    }

    /// The coordinate along one dimension.
    pub fn dimension(dimension: usize) -> Affine {
        Affine { terms: vec![(dimension, Num::ONE)], constant: Num::ZERO }
    }

    /// The dimensions in rising order, each with its coefficient, which is not zero.
    pub fn terms(&self) -> &[(usize, Num)] {
        &self.terms
    }

    /// The value at the origin.
    pub fn constant(&self) -> &Num {
        &self.constant
    }

    /// The value, if it is the same everywhere.
    pub fn as_constant(&self) -> Option<&Num> {
        self.terms.is_empty().then_some(&self.constant)
    }

    /// The form times a number.
    pub fn scale(&self, factor: &Num) -> Affine {
        let terms = self.terms.iter().map(|(dimension, coefficient)| (*dimension, coefficient * factor));
        Affine::new(terms, &self.constant * factor)
    }

    /// The value at a point.
    pub fn at(&self, point: &[Num]) -> Num {
        let products = self.terms.iter().map(|(dimension, coefficient)| coefficient * &point[*dimension]);
        products.sum::<Num>() + &self.constant
    }
}

impl From<Num> for Affine {
    fn from(constant: Num) -> Affine {
        Affine { terms: Vec::new(), constant }
    }
}

impl Add for &Affine {
    type Output = Affine;
    fn add(self, other: &Affine) -> Affine {
        Affine::new(self.terms.iter().chain(&other.terms).cloned(), &self.constant + &other.constant)
    }
}

impl Neg for &Affine {
    type Output = Affine;
    fn neg(self) -> Affine {
        self.scale(&Num::int(-1))
    }
}

impl Sub for &Affine {
    type Output = Affine;
    fn sub(self, other: &Affine) -> Affine {
        self + &-other
    }
}
