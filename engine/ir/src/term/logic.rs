//! Boolean connectives, equality, choice and quantifiers.

use std::ops::{BitAnd, BitOr, Not};
use std::sync::LazyLock;

use super::{Binder, Kind, Local, Relation, Term};

impl Term {
    /// `true` or `false`.
    pub fn bool(value: bool) -> Term {
        static BOTH: LazyLock<[Term; 2]> =
            LazyLock::new(|| [false, true].map(|b| Term::intern(Kind::Bool(b))));
        BOTH[usize::from(value)]
    }

    /// Whether the term is the literal `true`.
    #[inline]
    pub fn is_true(self) -> bool {
        matches!(self.kind(), Kind::Bool(true))
    }

    /// Whether the term is the literal `false`.
    #[inline]
    pub fn is_false(self) -> bool {
        matches!(self.kind(), Kind::Bool(false))
    }

    /// The conjunction.
    pub fn all(parts: impl IntoIterator<Item = Term>) -> Term {
        junction(true, parts)
    }

    /// The disjunction.
    pub fn any(parts: impl IntoIterator<Item = Term>) -> Term {
        junction(false, parts)
    }

    /// The terms whose conjunction this is: none for `true`.
    pub fn conjuncts(self) -> impl Iterator<Item = Term> + Clone {
        self.operands(true)
    }

    /// The terms whose disjunction this is: none for `false`.
    pub fn disjuncts(self) -> impl Iterator<Item = Term> + Clone {
        self.operands(false)
    }

    fn operands(self, neutral: bool) -> impl Iterator<Item = Term> + Clone {
        let (several, one) = match (self.kind(), neutral) {
            (Kind::And(parts), true) | (Kind::Or(parts), false) => (&parts[..], None),
            (Kind::Bool(value), _) if *value == neutral => (&[][..], None),
            _ => (&[][..], Some(self)),
        };
        several.iter().copied().chain(one)
    }

    /// The implication.
    pub fn implies(self, conclusion: Term) -> Term {
        if conclusion.is_true() { conclusion } else { !self | conclusion }
    }

    /// The equality of two terms of one shape.
    pub fn equals(self, other: Term) -> Term {
        match (self.kind(), other.kind()) {
            _ if self == other => Term::bool(true),
            _ if self.ty().is_numeric() => Term::compare(Relation::Equal, self - other),
            (Kind::Bool(value), _) => Term::ite(other, Term::bool(*value), Term::bool(!value)),
            (_, Kind::Bool(_)) => other.equals(self),
            _ if self.order() < other.order() => Term::intern(Kind::Equal(self, other)),
            _ => Term::intern(Kind::Equal(other, self)),
        }
    }

    /// `a` where the condition holds, and `b` elsewhere.
    pub fn ite(condition: Term, a: Term, b: Term) -> Term {
        match (condition.kind(), a.kind(), b.kind()) {
            _ if a == b => a,
            (Kind::Bool(true), ..) => a,
            (Kind::Bool(false), ..) => b,
            (Kind::Not(opposite), ..) => Term::ite(*opposite, b, a),
            (_, Kind::Bool(true), _) => condition | b,
            (_, Kind::Bool(false), _) => !condition & b,
            (_, _, Kind::Bool(true)) => !condition | a,
            (_, _, Kind::Bool(false)) => condition & a,
            (_, Kind::Ite(same, inner, _), _) if *same == condition => Term::ite(condition, *inner, b),
            (_, _, Kind::Ite(same, _, inner)) if *same == condition => Term::ite(condition, a, *inner),
            _ => Term::intern(Kind::Ite(condition, a, b)),
        }
    }

    /// Whether the body holds for every value of the local.
    pub fn forall(local: Local, body: Term) -> Term {
        Term::bind(Binder::Forall, local, body)
    }

    /// Whether the body holds for some value of the local.
    pub fn exists(local: Local, body: Term) -> Term {
        Term::bind(Binder::Exists, local, body)
    }

    /// A binder over the values of a local, whose type is Boolean, integer, enum or opaque.
    pub fn bind(binder: Binder, local: Local, body: Term) -> Term {
        match (binder, body.kind()) {
            (Binder::Forall, Kind::Bool(true)) | (Binder::Exists, Kind::Bool(false)) => body,
            _ => Term::intern(Kind::Bind(binder, local, body)),
        }
    }
}

/// A conjunction if `neutral` is true, and a disjunction if it is false.
fn junction(neutral: bool, parts: impl IntoIterator<Item = Term>) -> Term {
    let absorbing = Term::bool(!neutral);
    let mut operands = Vec::new();
    for part in parts {
        if part == absorbing {
            return absorbing;
        }
        operands.extend(part.operands(neutral));
    }
    operands.sort_unstable_by_key(|operand| operand.order());
    operands.dedup();
    let is_operand = |term: &Term| operands.binary_search_by_key(&term.order(), |o| o.order()).is_ok();
    if operands.iter().any(|operand| matches!(operand.kind(), Kind::Not(opposite) if is_operand(opposite))) {
        return absorbing;
    }
    match operands[..] {
        [] => Term::bool(neutral),
        [only] => only,
        _ if neutral => Term::intern(Kind::And(operands.into())),
        _ => Term::intern(Kind::Or(operands.into())),
    }
}

impl Not for Term {
    type Output = Term;
    fn not(self) -> Term {
        match self.kind() {
            Kind::Bool(value) => Term::bool(!value),
            Kind::Not(opposite) => *opposite,
            Kind::Compare(Relation::AtMost, polynomial) => Term::compare(Relation::Below, -*polynomial),
            Kind::Compare(Relation::Below, polynomial) => Term::compare(Relation::AtMost, -*polynomial),
            _ => Term::intern(Kind::Not(self)),
        }
    }
}

impl BitAnd for Term {
    type Output = Term;
    fn bitand(self, other: Term) -> Term {
        Term::all([self, other])
    }
}

impl BitOr for Term {
    type Output = Term;
    fn bitor(self, other: Term) -> Term {
        Term::any([self, other])
    }
}
