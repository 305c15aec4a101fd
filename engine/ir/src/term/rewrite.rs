//! Walking and rebuilding terms, once per shared subterm.

use ahash::{AHashMap, AHashSet};

use super::{Kind, Leaves, Local, Term, VarId};
use crate::descend;

impl Term {
    /// The same form over replaced operands, simplified.
    pub fn map_children(self, replace: &mut dyn FnMut(Term) -> Term) -> Term {
        let f = replace;
        match self.kind() {
            Kind::Bool(_) | Kind::Number(_) | Kind::Now | Kind::Elapsed => self,
            Kind::Var(..) | Kind::Next(..) | Kind::Local(_) => self,
            Kind::Rate(place) => f(*place).rate(),
            Kind::Sum(constant, monomials) => {
                Term::linear(constant.clone(), monomials.iter().map(|(m, k)| (f(*m), k.clone())))
            }
            Kind::Product(factors) => {
                factors.iter().fold(Term::int(1), |product, factor| product * f(*factor))
            }
            Kind::Inverse(a) => f(*a).inverse(),
            Kind::Floor(a) => f(*a).floor(),
            Kind::Compare(relation, polynomial) => Term::compare(*relation, f(*polynomial)),
            Kind::Equal(a, b) => f(*a).equals(f(*b)),
            Kind::Not(a) => !f(*a),
            Kind::And(parts) => Term::all(parts.iter().map(|part| f(*part))),
            Kind::Or(parts) => Term::any(parts.iter().map(|part| f(*part))),
            Kind::Ite(condition, a, b) => match f(*condition) {
                known if known.is_true() => f(*a),
                known if known.is_false() => f(*b),
                condition => Term::ite(condition, f(*a), f(*b)),
            },
            Kind::Bind(binder, local, body) => {
                Term::bind(*binder, Local { id: local.id, ty: local.ty.map_terms(f) }, f(*body))
            }
            Kind::Fold(so_far, first, steps) => Term::intern(Kind::Fold(*so_far, f(*first), f(*steps))),
            Kind::List(ty, items) => Term::list(*ty, items.iter().map(|item| f(*item))),
            Kind::Select(whole, at) => f(*whole).select(f(*at)),
            Kind::Store(whole, at, item) => f(*whole).store(f(*at), f(*item)),
            Kind::Length(whole) => f(*whole).length(),
            Kind::Insert(whole, at, item) => f(*whole).insert(f(*at), f(*item)),
            Kind::Remove(whole, at) => f(*whole).remove(f(*at)),
            Kind::Construct(ty, tag, fields) => {
                Term::construct(*ty, *tag, fields.iter().map(|part| f(*part)))
            }
            Kind::Tag(whole) => f(*whole).tag(),
            Kind::Field(whole, tag, at) => f(*whole).field(*tag, *at),
        }
    }

    /// The term with one leaf replaced. The leaf must not be a local that the term also binds.
    pub fn substitute(self, leaf: Term, value: Term) -> Term {
        Rewriter::new(leaf.0.leaves, |term| (term == leaf).then_some(value)).apply(self)
    }

    /// Calls `visit` once on each distinct subterm of the roots that mentions one of these leaves.
    pub fn walk(roots: impl IntoIterator<Item = Term>, leaves: Leaves, mut visit: impl FnMut(Term)) {
        let mut open: Vec<Term> = roots.into_iter().collect();
        let mut seen = AHashSet::new();
        while let Some(term) = open.pop() {
            if term.mentions(leaves) && seen.insert(term) {
                visit(term);
                term.kind().for_each_child(&mut |child| open.push(child));
            }
        }
    }

    /// The variables whose current value the roots read, in order.
    pub fn variables(roots: impl IntoIterator<Item = Term>) -> Vec<VarId> {
        let mut found = Vec::new();
        Term::walk(roots, Leaves::VAR, |term| found.extend(term.as_var()));
        found.sort_unstable();
        found.dedup();
        found
    }

    /// Whether a leaf occurs in the term.
    pub fn contains(self, leaf: Term) -> bool {
        let mut found = false;
        Term::walk([self], leaf.0.leaves, |term| found |= term == leaf);
        found
    }
}

/// Replaces subterms throughout many terms, and remembers its work.
pub struct Rewriter<Rule> {
    leaves: Leaves,
    rule: Rule,
    done: AHashMap<Term, Term>,
}

impl<Rule: FnMut(Term) -> Option<Term>> Rewriter<Rule> {
    /// `rule` is asked, outermost first, about each subterm that mentions one of `leaves`.
    pub fn new(leaves: Leaves, rule: Rule) -> Self {
        Rewriter { leaves, rule, done: AHashMap::new() }
    }

    /// The term with each subterm that the rule answers for replaced.
    pub fn apply(&mut self, term: Term) -> Term {
        if !term.mentions(self.leaves) {
            return term;
        }
        if let Some(known) = self.done.get(&term) {
            return *known;
        }
        let result =
            (self.rule)(term).unwrap_or_else(|| descend(|| term.map_children(&mut |t| self.apply(t))));
        self.done.insert(term, result);
        result
    }
}
