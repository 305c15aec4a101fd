//! When an expression is defined, stated apart from its value.

use std::sync::Arc;

use crate::{Remark, Span, Term};

/// A condition without which an expression has no value. A reachable state that breaks it violates
/// `well_defined`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Check {
    /// Holds, too, wherever evaluation would not get as far as the expression.
    pub condition: Term,
    /// What has gone wrong if it does not hold.
    pub fault: Arc<Remark>,
}

impl Check {
    /// A condition, and the fault of breaking it.
    pub fn new(condition: Term, span: Span, message: impl Into<String>) -> Check {
        Check { condition, fault: Arc::new(Remark::new(span, message)) }
    }

    /// The same fault under a changed condition.
    pub fn map(&self, change: impl FnOnce(Term) -> Term) -> Check {
        Check { condition: change(self.condition), fault: self.fault.clone() }
    }

    /// The condition that all of these hold.
    pub fn all(checks: &[Check]) -> Term {
        Term::all(checks.iter().map(|check| check.condition))
    }
}

/// A term with the checks under which it is defined, in the order of evaluation.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Checked {
    /// The value, which means something only where all the checks hold.
    pub term: Term,
    /// The checks.
    pub checks: Vec<Check>,
}

impl Checked {
    /// The condition that the term has a value.
    pub fn defined(&self) -> Term {
        Check::all(&self.checks)
    }

    /// The value and the conditions of the checks.
    pub fn terms(&self) -> impl Iterator<Item = Term> + '_ {
        self.checks.iter().map(|check| check.condition).chain([self.term])
    }

    /// Changes the term and every check alike, and drops the checks that become trivial.
    pub fn map(&self, mut change: impl FnMut(Term) -> Term) -> Checked {
        let checks = self.checks.iter().map(|check| check.map(&mut change));
        Checked {
            checks: checks.filter(|check| !check.condition.is_true()).collect(),
            term: change(self.term),
        }
    }
}

impl From<Term> for Checked {
    /// A term that is defined everywhere.
    fn from(term: Term) -> Checked {
        Checked { term, checks: Vec::new() }
    }
}
