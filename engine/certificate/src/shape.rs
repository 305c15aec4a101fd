//! What the form of a condition says about it along a straight line.

use ahash::{AHashMap, AHashSet};
use polytick_ir::{Kind, Leaves, Relation, Rewriter, Term, descend};

/// A comparison with more cases than this has no boundaries listed.
const MAX_CASES: usize = 256;

/// Judges terms in which some leaves vary and all others are fixed.
pub(crate) struct Shape {
    varies: AHashMap<Term, bool>,
    linear: AHashMap<Term, bool>,
    closures: AHashMap<(Term, bool), Option<Term>>,
}

impl Shape {
    pub(crate) fn new(varying: impl IntoIterator<Item = Term>) -> Shape {
        let varies = varying.into_iter().map(|leaf| (leaf, true)).collect();
        Shape { varies, linear: AHashMap::new(), closures: AHashMap::new() }
    }

    pub(crate) fn varies(&mut self, term: Term) -> bool {
        if let Some(known) = self.varies.get(&term) {
            return *known;
        }
        let mut varies = false;
        descend(|| term.kind().for_each_child(&mut |child| varies = varies || self.varies(child)));
        self.varies.insert(term, varies);
        varies
    }

    fn is_linear(&mut self, term: Term) -> bool {
        if let Some(known) = self.linear.get(&term) {
            return *known;
        }
        let is_linear = descend(|| match term.kind() {
            Kind::Var(..) | Kind::Rate(_) => true,
            _ if !self.varies(term) => true,
            Kind::Sum(_, monomials) => monomials.iter().all(|(monomial, _)| self.is_linear(*monomial)),
            Kind::Product(factors) => {
                factors.iter().filter(|factor| self.varies(**factor)).count() == 1
                    && factors.iter().all(|factor| self.is_linear(*factor))
            }
            Kind::Ite(condition, a, b) => {
                !self.varies(*condition) && self.is_linear(*a) && self.is_linear(*b)
            }
            _ => false,
        });
        self.linear.insert(term, is_linear);
        is_linear
    }

    /// If the set in which a condition has this truth value is plainly convex, its closure.
    pub(crate) fn convex_closure(&mut self, condition: Term, holds: bool) -> Option<Term> {
        if !self.varies(condition) {
            return Some(if holds { condition } else { !condition });
        }
        if let Some(known) = self.closures.get(&(condition, holds)) {
            return *known;
        }
        let closure = descend(|| match condition.kind() {
            Kind::Compare(_, polynomial) if !self.is_linear(*polynomial) => None,
            Kind::Compare(Relation::Equal, _) => holds.then_some(condition),
            Kind::Compare(_, polynomial) => {
                Some(Term::compare(Relation::AtMost, if holds { *polynomial } else { -*polynomial }))
            }
            Kind::Not(opposite) => self.convex_closure(*opposite, !holds),
            Kind::And(parts) | Kind::Or(parts) => {
                let closures: Option<Vec<_>> =
                    parts.iter().map(|part| self.convex_closure(*part, holds)).collect();
                if matches!(condition.kind(), Kind::And(_)) == holds {
                    closures.map(Term::all)
                } else {
                    closures
                        .filter(|_| parts.iter().filter(|part| self.varies(**part)).count() == 1)
                        .map(Term::any)
                }
            }
            Kind::Ite(choice, a, b) if !self.varies(*choice) => {
                Some(Term::ite(*choice, self.convex_closure(*a, holds)?, self.convex_closure(*b, holds)?))
            }
            _ => None,
        });
        self.closures.insert((condition, holds), closure);
        closure
    }

    /// Linear terms such that the condition keeps its truth value while they keep their signs.
    /// Those of a comparison that is not piecewise linear are left out.
    pub(crate) fn boundaries(&mut self, condition: Term) -> Vec<Term> {
        let mut polynomials = Vec::new();
        Term::walk([condition], Leaves::VAR, |term| {
            if let Kind::Compare(_, polynomial) = term.kind() {
                polynomials.push(*polynomial);
            }
        });
        let (mut boundaries, mut seen) = (Vec::new(), AHashSet::new());
        for polynomial in polynomials {
            let mut open = vec![polynomial];
            for _ in 0..MAX_CASES {
                let Some(case) = open.pop() else { break };
                if !self.varies(case) || !seen.insert(case) {
                    continue;
                }
                if self.is_linear(case) {
                    boundaries.push(case);
                } else if let Some(choice) = self.varying_choice(case) {
                    let given = |value| {
                        Rewriter::new(Leaves::VAR, |term| (term == choice).then_some(value)).apply(case)
                    };
                    open.extend([true, false].map(Term::bool).map(given));
                }
            }
        }
        boundaries
    }

    /// The condition of an `if` in the term, if one varies.
    fn varying_choice(&mut self, term: Term) -> Option<Term> {
        let mut found = None;
        Term::walk([term], Leaves::VAR, |part| match part.kind() {
            Kind::Ite(choice, ..) if self.varies(*choice) => found = found.or(Some(*choice)),
            _ => {}
        });
        found
    }
}
