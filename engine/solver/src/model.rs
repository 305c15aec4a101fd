//! Solutions, and the values of terms in them.
//!
//! A model holds the leaves only. Everything else is computed from them, so it is a true
//! interpretation whatever the search left undecided.

use std::cell::RefCell;
use std::sync::Arc;

use ahash::AHashMap;
use polytick_checker::application;
use polytick_ir::{Kind, Num, Term, Value, descend};

/// The values of applications, by function and indices.
pub(crate) type Table = AHashMap<(Term, Vec<Num>), Value>;

#[derive(Debug, Default)]
struct Leaves {
    plain: AHashMap<Term, Value>,
    applied: Table,
}

/// Values for all leaves: 0 or false for those that the solver has not seen.
#[derive(Clone, Debug, Default)]
pub struct Model {
    leaves: Arc<Leaves>,
    known: RefCell<AHashMap<Term, Value>>,
}

impl Model {
    pub(crate) fn new(plain: AHashMap<Term, Value>, applied: Table) -> Model {
        Model { leaves: Arc::new(Leaves { plain, applied }), known: RefCell::default() }
    }

    /// The value of a Boolean or numeric term.
    pub fn value(&self, term: Term) -> Value {
        match term.kind() {
            Kind::Bool(value) => Value::Bool(*value),
            Kind::Number(value) => Value::Number(value.clone()),
            Kind::Not(opposite) => Value::Bool(!self.holds(*opposite)),
            _ if term.depth() == 0 => self.leaf(term, Vec::new()),
            _ => {
                if let Some(known) = self.known.borrow().get(&term) {
                    return known.clone();
                }
                let value =
                    if term.depth() > 8 { descend(|| self.compute(term)) } else { self.compute(term) };
                self.known.borrow_mut().insert(term, value.clone());
                value
            }
        }
    }

    /// Whether a formula is true.
    pub fn holds(&self, formula: Term) -> bool {
        matches!(self.value(formula), Value::Bool(true))
    }

    /// The value of a numeric term; 0 or 1 for a Boolean one.
    pub fn number(&self, term: Term) -> Num {
        match self.value(term) {
            Value::Number(value) => value,
            other => Num::int((other == Value::Bool(true)).into()),
        }
    }

    fn sum(&self, polynomial: Term) -> Num {
        polynomial
            .monomials()
            .fold(polynomial.constant(), |sum, (monomial, k)| sum + self.number(monomial) * k)
    }

    fn compute(&self, term: Term) -> Value {
        match term.kind() {
            Kind::Sum(..) => Value::Number(self.sum(term)),
            Kind::Product(factors) => Value::Number(factors.iter().map(|f| self.number(*f)).product()),
            Kind::Inverse(a) => Value::Number(Num::ONE.checked_div(&self.number(*a)).unwrap_or_default()),
            Kind::Floor(a) => Value::Number(self.number(*a).floor()),
            Kind::Compare(relation, polynomial) => Value::Bool(relation.admits(self.sum(*polynomial).sign())),
            Kind::Equal(a, b) => Value::Bool(self.value(*a) == self.value(*b)),
            Kind::And(parts) => Value::Bool(parts.iter().all(|part| self.holds(*part))),
            Kind::Or(parts) => Value::Bool(parts.iter().any(|part| self.holds(*part))),
            Kind::Ite(condition, a, b) => self.value(if self.holds(*condition) { *a } else { *b }),
            _ => {
                let (function, indices) = application(term);
                self.leaf(function, indices.into_iter().map(|index| self.number(index)).collect())
            }
        }
    }

    fn leaf(&self, function: Term, indices: Vec<Num>) -> Value {
        let found = match indices.is_empty() {
            true => self.leaves.plain.get(&function),
            false => self.leaves.applied.get(&(function, indices)),
        };
        let unseen = || if function.ty().is_bool() { Value::Bool(false) } else { Value::Number(Num::ZERO) };
        found.cloned().unwrap_or_else(unseen)
    }
}
