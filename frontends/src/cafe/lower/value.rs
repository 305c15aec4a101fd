//! The values of CafeOBJ terms in an unknown state, and evaluation by cases on that state.

use std::rc::Rc;
use std::sync::Arc;

use polytick_ir::{Check, Checked, Remark, Term, descend};

use super::Lowering;
use crate::Outcome;
use crate::cafe::spec::{OpId, SortId};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Sym {
    /// A Boolean or a built-in number.
    Scalar(Checked),
    /// A value of this sort, in the sort's representation.
    Atom(SortId, Term),
    /// A constructor, the initial state or a transition, with its arguments.
    Node(OpId, Rc<[Sym]>),
    /// What the constructor of a list makes of these.
    List(OpId, Rc<[Piece]>),
    Choice(Term, Rc<Sym>, Rc<Sym>),
    /// The state that observers are read in.
    Current,
    /// A term that does not reduce to a value.
    Stuck(Arc<Remark>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Piece {
    Item(Sym),
    Slice(Slice),
}

/// The items of a sequence from one position up to another, which is left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Slice {
    pub(super) whole: Term,
    pub(super) from: Term,
    pub(super) to: Term,
}

/// Why one case of an evaluation has no value.
pub(super) enum Pause {
    /// It must be tried again where this condition holds, and where it does not.
    Split(Term),
    Stuck(Arc<Remark>),
    Refuse(Remark),
}

pub(super) type Case<T> = Result<T, Pause>;

impl From<Remark> for Pause {
    fn from(error: Remark) -> Pause {
        Pause::Refuse(error)
    }
}

impl From<Term> for Sym {
    fn from(term: Term) -> Sym {
        Sym::Scalar(term.into())
    }
}

impl Slice {
    pub(super) fn all_of(whole: Term) -> Slice {
        Slice { whole, from: Term::int(0), to: whole.length() }
    }

    pub(super) fn length(self) -> Term {
        self.to - self.from
    }
}

impl Sym {
    pub(super) fn choose(condition: Term, yes: Sym, no: Sym) -> Sym {
        match (&yes, &no) {
            _ if condition.is_true() || yes == no => yes,
            _ if condition.is_false() => no,
            (Sym::Stuck(_), Sym::Stuck(_)) => yes,
            (Sym::Scalar(a), Sym::Scalar(b)) => Sym::Scalar(either(condition, a, b)),
            (Sym::Scalar(a), Sym::Stuck(fault)) => Sym::Scalar(either(condition, a, &faulty(fault, a.term))),
            (Sym::Stuck(fault), Sym::Scalar(b)) => Sym::Scalar(either(condition, &faulty(fault, b.term), b)),
            _ => Sym::Choice(condition, Rc::new(yes), Rc::new(no)),
        }
    }

    /// The value where all the checks hold, and stuck elsewhere.
    pub(super) fn under(self, checks: &[Check]) -> Sym {
        checks
            .iter()
            .rfold(self, |value, check| Sym::choose(check.condition, value, Sym::Stuck(check.fault.clone())))
    }
}

/// A term that is defined nowhere.
pub(super) fn faulty(fault: &Arc<Remark>, term: Term) -> Checked {
    Checked { term, checks: vec![Check { condition: Term::bool(false), fault: fault.clone() }] }
}

fn either(condition: Term, yes: &Checked, no: &Checked) -> Checked {
    let of = |side: &Checked, fault: &Arc<Remark>| {
        Term::all(side.checks.iter().filter(|check| check.fault == *fault).map(|check| check.condition))
    };
    let checks = faults(yes.checks.iter().chain(&no.checks))
        .into_iter()
        .map(|fault| Check { condition: Term::ite(condition, of(yes, &fault), of(no, &fault)), fault });
    Checked { term: Term::ite(condition, yes.term, no.term), checks: checks.collect() }
}

/// The distinct faults of some checks.
pub(super) fn faults<'c>(checks: impl IntoIterator<Item = &'c Check>) -> Vec<Arc<Remark>> {
    let mut found = Vec::new();
    for check in checks {
        found.extend((!found.contains(&check.fault)).then(|| check.fault.clone()));
    }
    found
}

impl Lowering<'_> {
    pub(super) fn ask(&self, condition: Term) -> Case<bool> {
        self.facts.decide(condition).ok_or(Pause::Split(condition))
    }

    pub(super) fn defined(&self, value: &Checked) -> Case<Term> {
        for check in &value.checks {
            if !self.ask(check.condition)? {
                return Err(Pause::Stuck(check.fault.clone()));
            }
        }
        Ok(value.term)
    }

    /// The branch of a choice that this case is in.
    pub(super) fn resolve(&self, mut value: &Sym) -> Case<Sym> {
        while let Sym::Choice(condition, yes, no) = value {
            value = if self.ask(*condition)? { yes } else { no };
        }
        if let Sym::Stuck(fault) = value { Err(Pause::Stuck(fault.clone())) } else { Ok(value.clone()) }
    }

    pub(super) fn assuming<T>(&mut self, fact: Term, work: impl FnOnce(&mut Self) -> T) -> T {
        let known = self.facts.len();
        self.facts.assume(fact);
        let result = work(self);
        self.facts.truncate(known);
        result
    }

    /// Works with no facts, so that one expression gives one term wherever it is met.
    pub(super) fn afresh<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::take(&mut self.facts);
        let result = work(self);
        self.facts = outer;
        result
    }

    /// Evaluates only the sides that the facts leave possible.
    pub(super) fn branch(
        &mut self,
        condition: Term,
        mut side: impl FnMut(&mut Self, bool) -> Outcome<Sym>,
    ) -> Outcome<Sym> {
        if let Some(holds) = self.facts.decide(condition) {
            return side(self, holds);
        }
        let yes = self.assuming(condition, |this| side(this, true))?;
        let no = self.assuming(!condition, |this| side(this, false))?;
        Ok(Sym::choose(condition, yes, no))
    }

    /// Runs `case` again and again, knowing more each time, until it has a value everywhere.
    pub(super) fn by_cases(&mut self, case: &dyn Fn(&mut Self) -> Case<Sym>) -> Outcome<Sym> {
        self.spend(1)?;
        match case(self) {
            Ok(value) => Ok(value),
            Err(Pause::Stuck(fault)) => Ok(Sym::Stuck(fault)),
            Err(Pause::Refuse(error)) => Err(error),
            Err(Pause::Split(condition)) => descend(|| self.branch(condition, |this, _| this.by_cases(case))),
        }
    }
}
