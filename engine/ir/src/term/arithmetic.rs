//! The polynomial normal form, and comparisons of polynomials with zero.

use std::iter::Sum;
use std::ops::{Add, Div, Mul, Neg, Sub};

use polytick_number::Num;

use super::{Kind, Relation, Term};

impl From<Num> for Term {
    fn from(value: Num) -> Term {
        Term::intern(Kind::Number(value))
    }
}

impl Term {
    /// An integer.
    pub fn int(value: i64) -> Term {
        Num::int(value).into()
    }

    /// The number, if the term is one.
    #[inline]
    pub fn as_number(self) -> Option<&'static Num> {
        match self.kind() {
            Kind::Number(value) => Some(value),
            _ => None,
        }
    }

    /// The constant of this polynomial.
    pub fn constant(self) -> Num {
        match self.kind() {
            Kind::Number(constant) | Kind::Sum(constant, _) => constant.clone(),
            _ => Num::ZERO,
        }
    }

    /// The monomials of this polynomial other than its constant, with their coefficients.
    pub fn monomials(self) -> impl Iterator<Item = (Term, Num)> {
        let (several, one) = match self.kind() {
            Kind::Number(_) => (&[][..], None),
            Kind::Sum(_, monomials) => (&monomials[..], None),
            _ => (&[][..], Some((self, Num::ONE))),
        };
        several.iter().cloned().chain(one)
    }

    /// The factors of this monomial, each as often as it occurs.
    pub fn factors(self) -> impl Iterator<Item = Term> {
        let (several, one) = match self.kind() {
            Kind::Product(factors) => (&factors[..], None),
            _ => (&[][..], Some(self)),
        };
        several.iter().copied().chain(one)
    }

    /// A constant plus multiples of terms.
    pub fn linear(mut constant: Num, parts: impl IntoIterator<Item = (Term, Num)>) -> Term {
        let mut monomials = Vec::new();
        for (part, factor) in parts {
            constant += part.constant() * &factor;
            monomials.extend(part.monomials().map(|(monomial, k)| (monomial, k * &factor)));
        }
        monomials.sort_unstable_by_key(|(monomial, _)| monomial.order());
        monomials.dedup_by(|later, earlier| {
            let same = later.0 == earlier.0;
            if same {
                earlier.1 += &later.1;
            }
            same
        });
        monomials.retain(|(_, k)| !k.is_zero());
        match &monomials[..] {
            [] => constant.into(),
            [(monomial, k)] if k.is_one() && constant.is_zero() => *monomial,
            _ => Term::intern(Kind::Sum(constant, monomials.into())),
        }
    }

    /// The term times a number.
    pub fn scale(self, factor: Num) -> Term {
        if factor.is_one() { self } else { Term::linear(Num::ZERO, [(self, factor)]) }
    }

    /// One over the term; 0 where the term is 0.
    pub fn inverse(self) -> Term {
        match self.as_number() {
            Some(value) => Num::ONE.checked_div(value).unwrap_or_default().into(),
            None => Term::intern(Kind::Inverse(self)),
        }
    }

    /// The greatest integer that is not above the term.
    pub fn floor(self) -> Term {
        match self.as_number() {
            Some(value) => value.floor().into(),
            None if self.ty().is_integer() => self,
            None => Term::intern(Kind::Floor(self)),
        }
    }

    /// What is left over by floored division: it has the sign of the divisor.
    pub fn modulo(self, divisor: Term) -> Term {
        self - divisor * (self / divisor).floor()
    }

    /// The smaller of two terms.
    pub fn min(self, other: Term) -> Term {
        Term::ite(self.le(other), self, other)
    }

    /// The greater of two terms.
    pub fn max(self, other: Term) -> Term {
        Term::ite(self.le(other), other, self)
    }

    /// `self <= other`
    pub fn le(self, other: Term) -> Term {
        Term::compare(Relation::AtMost, self - other)
    }

    /// `self < other`
    pub fn lt(self, other: Term) -> Term {
        Term::compare(Relation::Below, self - other)
    }

    /// `self >= other`
    pub fn ge(self, other: Term) -> Term {
        other.le(self)
    }

    /// `self > other`
    pub fn gt(self, other: Term) -> Term {
        other.lt(self)
    }

    /// A polynomial against zero. Over integers the result is never strict.
    pub fn compare(relation: Relation, polynomial: Term) -> Term {
        let Some((_, leading)) = polynomial.monomials().next() else {
            return Term::bool(relation.admits(polynomial.constant().sign()));
        };
        if let Some(decided) = compare_choice_of_numbers(relation, polynomial) {
            return decided;
        }
        let mut divisor = polynomial.monomials().fold(Num::ZERO, |content, (_, k)| content.gcd(&k));
        let over_integers = polynomial.monomials().all(|(monomial, _)| monomial.ty().is_integer());
        if !over_integers {
            divisor = divisor.gcd(&polynomial.constant());
        }
        if relation == Relation::Equal && leading.is_negative() {
            divisor = -divisor;
        }
        let constant = polynomial.constant() / &divisor;
        let (relation, constant) = match relation {
            _ if !over_integers => (relation, constant),
            Relation::Equal if !constant.is_integer() => return Term::bool(false),
            Relation::Below => (Relation::AtMost, constant.floor() + Num::ONE),
            _ => (relation, constant.ceil()),
        };
        let normal = if divisor.is_one() && constant == polynomial.constant() {
            polynomial
        } else {
            Term::linear(constant, polynomial.monomials().map(|(monomial, k)| (monomial, k / &divisor)))
        };
        Term::intern(Kind::Compare(relation, normal))
    }
}

/// `(if c { 1 } else { 2 }) == 1` is `c`: tags and table look-ups compare this way.
fn compare_choice_of_numbers(relation: Relation, polynomial: Term) -> Option<Term> {
    let mut monomials = polynomial.monomials();
    let ((only, k), None) = (monomials.next()?, monomials.next()) else { return None };
    let Kind::Ite(condition, a, b) = only.kind() else { return None };
    a.as_number().or(b.as_number())?;
    let branch = |value: Term| {
        crate::descend(|| Term::compare(relation, Term::linear(polynomial.constant(), [(value, k.clone())])))
    };
    Some(Term::ite(*condition, branch(*a), branch(*b)))
}

impl Add for Term {
    type Output = Term;
    fn add(self, other: Term) -> Term {
        [self, other].into_iter().sum()
    }
}

impl Sum for Term {
    fn sum<I: Iterator<Item = Term>>(parts: I) -> Term {
        Term::linear(Num::ZERO, parts.map(|part| (part, Num::ONE)))
    }
}

impl Sub for Term {
    type Output = Term;
    fn sub(self, other: Term) -> Term {
        Term::linear(Num::ZERO, [(self, Num::ONE), (other, Num::int(-1))])
    }
}

impl Neg for Term {
    type Output = Term;
    fn neg(self) -> Term {
        self.scale(Num::int(-1))
    }
}

impl Mul for Term {
    type Output = Term;
    fn mul(self, other: Term) -> Term {
        let mut parts = vec![(self, other.constant())];
        for (b, l) in other.monomials() {
            parts.push((b, self.constant() * &l));
            for (a, k) in self.monomials() {
                let mut factors: Vec<_> = a.factors().chain(b.factors()).collect();
                factors.sort_unstable_by_key(|factor| factor.order());
                parts.push((Term::intern(Kind::Product(factors.into())), k * &l));
            }
        }
        Term::linear(Num::ZERO, parts)
    }
}

impl Div for Term {
    type Output = Term;
    /// Exact division; 0 where the divisor is 0.
    fn div(self, divisor: Term) -> Term {
        Mul::mul(self, divisor.inverse())
    }
}
