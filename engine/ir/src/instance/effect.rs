//! What a discrete step needs and does, and how the steps of several processes combine.

use std::collections::BTreeMap;

use crate::{Check, Checked, Kind, Leaves, Rewriter, Span, Term, VarId};

/// A write to one scalar.
#[derive(Clone, Debug)]
pub struct Assignment {
    /// The variable, as a term.
    pub variable: Term,
    /// The write happens only where this holds.
    pub when: Term,
    /// Without one, any value that the relation allows.
    pub value: Option<Term>,
    /// The update in the source.
    pub span: Span,
}

/// The meaning of a step. The fields are in the order of evaluation: a check matters only where
/// the conditions above it hold.
#[derive(Clone, Debug)]
pub struct Effect {
    /// The processes are in the right locations, and the arguments in their ranges.
    pub applies: Term,
    /// When the step may be taken.
    pub guard: Checked,
    /// When the updates are defined.
    pub checks: Vec<Check>,
    /// The updates.
    pub assignments: Vec<Assignment>,
    /// Between the states before and after.
    pub relation: Checked,
    /// That the new values are within their types.
    pub bounds: Vec<Check>,
    /// When a sequence with no stated limit becomes longer than this instance has room for.
    pub outgrows: Term,
}

/// An [`Effect`] with one new value for each variable that it may change.
#[derive(Clone, Debug)]
pub struct Resolved {
    /// In the order of the variables. A value that is left open is the variable's [`Term::next`].
    pub updates: Vec<(VarId, Term)>,
    /// The effect's checks, and that no two writes to one variable differ.
    pub checks: Vec<Check>,
    /// The relation, in which only the values that are left open are still primed.
    pub relation: Checked,
}

impl Default for Effect {
    /// Always enabled, and changes nothing.
    fn default() -> Effect {
        Effect {
            applies: Term::bool(true),
            guard: Term::bool(true).into(),
            checks: Vec::new(),
            assignments: Vec::new(),
            relation: Term::bool(true).into(),
            bounds: Vec::new(),
            outgrows: Term::bool(false),
        }
    }
}

impl Effect {
    /// All of these at once.
    pub fn together(parts: &[&Effect]) -> Effect {
        let checks =
            |of: fn(&Effect) -> &Vec<Check>| parts.iter().flat_map(|part| of(part)).cloned().collect();
        Effect {
            applies: Term::all(parts.iter().map(|part| part.applies)),
            guard: Checked {
                term: Term::all(parts.iter().map(|p| p.guard.term)),
                checks: checks(|p| &p.guard.checks),
            },
            checks: checks(|part| &part.checks),
            assignments: parts.iter().flat_map(|part| &part.assignments).cloned().collect(),
            relation: Checked {
                term: Term::all(parts.iter().map(|p| p.relation.term)),
                checks: checks(|p| &p.relation.checks),
            },
            bounds: checks(|part| &part.bounds),
            outgrows: Term::any(parts.iter().map(|part| part.outgrows)),
        }
    }

    /// This effect where the condition holds, and the default one elsewhere.
    pub fn only_if(&self, condition: Term) -> Effect {
        let guarded = |term| condition.implies(term);
        let checks = |checks: &[Check]| checks.iter().map(|check| check.map(guarded)).collect();
        Effect {
            applies: guarded(self.applies),
            guard: self.guard.map(guarded),
            checks: checks(&self.checks),
            assignments: self
                .assignments
                .iter()
                .map(|a| Assignment { when: condition & a.when, ..a.clone() })
                .collect(),
            relation: self.relation.map(guarded),
            bounds: checks(&self.bounds),
            outgrows: condition & self.outgrows,
        }
    }

    /// Merges the writes to each variable.
    pub fn resolve(&self) -> Resolved {
        let mut writes: BTreeMap<VarId, Vec<&Assignment>> = BTreeMap::new();
        for assignment in &self.assignments {
            writes
                .entry(assignment.variable.as_var().expect("only variables are assigned"))
                .or_default()
                .push(assignment);
        }
        let mut checks = self.checks.clone();
        let mut updates = Vec::new();
        for (id, writes) in writes {
            let variable = writes[0].variable;
            let is_open =
                Term::any(writes.iter().filter(|write| write.value.is_none()).map(|write| write.when));
            let mut value = Term::ite(is_open, Term::next(id, variable.ty()), variable);
            let mut written = Term::bool(false);
            for (write, own) in writes.iter().filter_map(|write| Some((write, write.value?))) {
                let both = written & write.when;
                if !both.is_false() && super::Ranges::may_hold(both & !own.equals(value)) {
                    checks.push(Check::new(
                        both.implies(own.equals(value)),
                        write.span,
                        "two updates of one place differ",
                    ));
                }
                (value, written) = (Term::ite(write.when, own, value), written | write.when);
            }
            if value != variable {
                updates.push((id, value));
            }
        }
        let mut unprime = Rewriter::new(Leaves::NEXT, |term| match term.kind() {
            Kind::Next(id, ty) => Some(
                updates
                    .binary_search_by_key(id, |(id, _)| *id)
                    .map_or(Term::var(*id, *ty), |at| updates[at].1),
            ),
            _ => None,
        });
        let relation = self.relation.map(|term| unprime.apply(term));
        Resolved { updates, checks, relation }
    }
}
