//! Polynomials over numbered leaves.
//!
//! Interned terms are never freed, and the search for a refutation tries thousands of products. So
//! it works on these, and makes terms only for those that a proof needs.

use polytick_ir::{Num, Term};
use polytick_number::normalise_sum;

pub(crate) const MOST_FACTORS: usize = 8;

/// A leaf, counted from 1.
pub(crate) type Leaf = u16;

/// Its factors in descending order, then zeros.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Monomial([Leaf; MOST_FACTORS]);

impl Monomial {
    pub const ONE: Monomial = Monomial([0; MOST_FACTORS]);

    /// There must be no more than [`MOST_FACTORS`].
    pub fn of(factors: impl IntoIterator<Item = Leaf>) -> Monomial {
        let (mut all, mut degree) = ([0; MOST_FACTORS], 0);
        for factor in factors {
            all[degree] = factor;
            degree += 1;
        }
        all[..degree].sort_unstable_by(|a, b| b.cmp(a));
        Monomial(all)
    }

    pub fn factors(self) -> impl Iterator<Item = Leaf> {
        self.0.into_iter().take_while(|leaf| *leaf != 0)
    }

    pub fn degree(self) -> usize {
        self.factors().count()
    }

    pub fn times(self, other: Monomial) -> Monomial {
        Monomial::of(self.factors().chain(other.factors()))
    }
}

/// Distinct monomials in order, with coefficients other than zero.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Polynomial(pub Vec<(Monomial, Num)>);

impl FromIterator<(Monomial, Num)> for Polynomial {
    fn from_iter<I: IntoIterator<Item = (Monomial, Num)>>(parts: I) -> Polynomial {
        let mut parts = parts.into_iter().collect();
        normalise_sum(&mut parts);
        Polynomial(parts)
    }
}

impl Polynomial {
    pub fn number(value: Num) -> Polynomial {
        [(Monomial::ONE, value)].into_iter().collect()
    }

    pub fn leaf(leaf: Leaf) -> Polynomial {
        Polynomial(vec![(Monomial::of([leaf]), Num::ONE)])
    }

    pub fn monomials(&self) -> impl Iterator<Item = Monomial> {
        self.0.iter().map(|(monomial, _)| *monomial)
    }

    /// Each as often as it occurs.
    pub fn leaves(&self) -> impl Iterator<Item = Leaf> {
        self.monomials().flat_map(Monomial::factors)
    }

    /// The factors of products, each as often as it occurs.
    pub fn multiplied(&self) -> impl Iterator<Item = Leaf> {
        self.monomials().filter(|monomial| monomial.degree() > 1).flat_map(Monomial::factors)
    }

    pub fn degree(&self) -> usize {
        self.monomials().map(Monomial::degree).max().unwrap_or(0)
    }

    pub fn times(&self, other: &Polynomial) -> Polynomial {
        self.0.iter().flat_map(|(a, k)| other.0.iter().map(move |(b, l)| (a.times(*b), k * l))).collect()
    }

    pub fn derivative(&self, leaf: Leaf) -> Polynomial {
        let parts = self.0.iter().flat_map(|(monomial, k)| {
            let without = move |at| monomial.factors().take(at).chain(monomial.factors().skip(at + 1));
            let uses = monomial.factors().enumerate().filter(|(_, factor)| *factor == leaf);
            uses.map(move |(at, _)| (Monomial::of(without(at)), k.clone()))
        });
        parts.collect()
    }

    /// Says whether the leaf occurred.
    pub fn substitute(&mut self, leaf: Leaf, value: &Polynomial) -> bool {
        let occurs = self.leaves().any(|other| other == leaf);
        if occurs {
            let parts = self.0.drain(..).flat_map(|(monomial, k)| {
                let rest = Polynomial(vec![(Monomial::of(monomial.factors().filter(|f| *f != leaf)), k)]);
                monomial.factors().filter(|f| *f == leaf).fold(rest, |product, _| product.times(value)).0
            });
            *self = parts.collect();
        }
        occurs
    }

    pub fn evaluate(&self, value: impl Fn(Monomial) -> Num) -> Num {
        self.0.iter().map(|(monomial, k)| value(*monomial) * k).sum()
    }

    /// The value at a point, which is given by leaf.
    pub fn at(&self, point: &[Num]) -> Num {
        self.evaluate(|monomial| monomial.factors().map(|leaf| point[usize::from(leaf)].clone()).product())
    }

    pub fn to_term(&self, leaf: impl Fn(Leaf) -> Term) -> Term {
        let product =
            |monomial: Monomial| monomial.factors().fold(Term::int(1), |product, f| product * leaf(f));
        Term::linear(Num::ZERO, self.0.iter().map(|(monomial, k)| (product(*monomial), k.clone())))
    }
}
