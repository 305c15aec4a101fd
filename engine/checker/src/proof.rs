//! The proof format.
//!
//! Definitions and axioms name the terms that they are about, and their clauses are built from
//! those terms' own form. A proof thus has no way to state a false one.

use polytick_ir::{Kind, Num, Term, Type};

/// One inference.
#[derive(Clone, Debug)]
pub enum Step {
    /// The clauses that tie a connective to its operands, or an equation to its two inequalities.
    Define(Term),
    /// The clauses that tie a comparison to its [`cases`] on a choice.
    Cases(Term, Term),
    /// The clauses that tie a comparison to the same [`with_boxes`].
    Boxes(Term),
    /// The [`meaning`] of a floor, an inverse or a boxed choice.
    Meaning(Term),
    /// The [`congruence`] of two applications.
    Congruence(Term, Term),
    /// The clause that some inequalities do not all hold.
    Arithmetic(Combination),
    /// A clause that follows by unit propagation.
    Follows(Vec<Term>),
}

/// The strongest reasoning in a proof.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Theory {
    /// Connectives and congruence.
    Propositional,
    /// Linear arithmetic over reals and integers.
    Linear,
    /// Products of inequalities, and squares.
    Polynomial,
}

/// A sum that is not negative where the premises hold, yet is a negative number; or one that is
/// positive there, yet is zero.
#[derive(Clone, Debug, Default)]
pub struct Combination {
    /// Inequalities. Of `p <= 0` or `p < 0`, the sum uses the slack `-p`.
    pub premises: Vec<Term>,
    /// Applied to all premises, in order, before they are summed.
    pub equations: Vec<Equation>,
    /// The parts of the sum.
    pub summands: Vec<Summand>,
}

/// Two premises with opposite slacks, which are therefore zero.
#[derive(Clone, Debug)]
pub struct Equation {
    /// Their positions.
    pub premises: [usize; 2],
    /// A monomial of the first, for which its solution is substituted.
    pub solved_for: Option<Term>,
}

/// A weight, times the slacks of some premises, times a polynomial.
#[derive(Clone, Debug)]
pub struct Summand {
    /// Positive, unless a premise is part of an [`Equation`].
    pub weight: Num,
    /// Their positions.
    pub premises: Vec<usize>,
    /// Taken as it is if a premise is part of an [`Equation`], and squared otherwise.
    pub times: Option<Term>,
}

/// The polynomial with each factor of each monomial replaced.
pub(crate) fn map_factors(polynomial: Term, replace: impl Fn(Term) -> Term) -> Term {
    let product = |monomial: Term| monomial.factors().map(&replace).reduce(|a, b| a * b).unwrap_or(monomial);
    Term::linear(polynomial.constant(), polynomial.monomials().map(|(monomial, k)| (product(monomial), k)))
}

/// The condition of a choice, and what a comparison says where that holds and where it does not.
pub fn cases(comparison: Term, choice: Term) -> Option<[Term; 3]> {
    let (Kind::Compare(relation, polynomial), Kind::Ite(condition, a, b)) =
        (comparison.kind(), choice.kind())
    else {
        return None;
    };
    let case =
        |value| Term::compare(*relation, map_factors(*polynomial, |f| if f == choice { value } else { f }));
    Some([*condition, case(*a), case(*b)])
}

/// A choice as the only item of a list, which has the same value and which normal forms do not look
/// into; any other term as it is. Proofs thus name choices without fresh variables.
pub fn boxed(term: Term) -> Term {
    match term.kind() {
        Kind::Ite(..) => Term::list(Type::seq(term.ty(), None), [term]).select(Term::int(0)),
        _ => term,
    }
}

/// The choice in a term that is [`boxed`].
pub fn unboxed(term: Term) -> Option<Term> {
    let Kind::Select(list, _) = term.kind() else { return None };
    let Kind::List(_, items) = list.kind() else { return None };
    items.first().copied().filter(|item| boxed(*item) == term)
}

/// The comparison with every choice among its factors [`boxed`].
pub fn with_boxes(comparison: Term) -> Option<Term> {
    let Kind::Compare(relation, polynomial) = comparison.kind() else { return None };
    Some(Term::compare(*relation, map_factors(*polynomial, boxed)))
}

/// The valid formula that determines the value of a floor, an inverse or a boxed choice.
pub fn meaning(term: Term) -> Option<Term> {
    let (zero, one) = (Term::int(0), Term::int(1));
    match unboxed(term).unwrap_or(term).kind() {
        Kind::Floor(a) => Some(term.le(*a) & a.lt(term + one)),
        Kind::Inverse(a) => Some(Term::ite(a.equals(zero), term.equals(zero), (term * *a).equals(one))),
        Kind::Ite(condition, a, b) => Some(Term::ite(*condition, term.equals(*a), term.equals(*b))),
        _ => None,
    }
}

/// A chain of accesses as a function, which is the chain with zeros for indices, and its indices.
pub fn application(term: Term) -> (Term, Vec<Term>) {
    let (Kind::Select(whole, _)
    | Kind::Field(whole, ..)
    | Kind::Length(whole)
    | Kind::Tag(whole)
    | Kind::Rate(whole)) = term.kind()
    else {
        return (term, Vec::new());
    };
    let (function, mut indices) = application(*whole);
    if let Kind::Select(_, index) = term.kind() {
        indices.push(*index);
        return (function.select(Term::int(0)), indices);
    }
    (term.map_children(&mut |_| function), indices)
}

/// That two applications of one function are equal if their indices are.
pub fn congruence(a: Term, b: Term) -> Option<Term> {
    let ((f, left), (g, right)) = (application(a), application(b));
    (f == g).then(|| Term::all(left.iter().zip(right).map(|(i, j)| i.equals(j))).implies(a.equals(b)))
}
