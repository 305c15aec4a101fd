//! When a step is taken and when it is a fault, each as one condition.

use super::{Edge, Effect, Ranges, Seat};
use crate::{Check, Checked, Kind, Leaves, Local, Term, Type, VarId};

/// A condition that is a chain of "unless this is ill defined" and "if this holds", in the
/// interpreter's order of evaluation.
#[derive(Clone, Debug)]
pub struct Stages {
    /// Every stage so far is defined and holds.
    pub passed: Term,
    /// The ways in which a stage is reached and not defined.
    pub faults: Vec<Term>,
}

impl Default for Stages {
    fn default() -> Stages {
        Stages { passed: Term::bool(true), faults: Vec::new() }
    }
}

impl Stages {
    /// Goes on only where the condition holds.
    pub fn require(&mut self, condition: Term) {
        if !condition.is_true() {
            self.passed = self.passed & condition;
        }
    }

    /// Goes on where the condition holds, and is a fault elsewhere.
    pub fn check(&mut self, defined: Term) {
        if !defined.is_true() && Ranges::may_hold(self.passed & !defined) {
            self.faults.push(self.passed & !defined);
            self.require(defined);
        }
    }
}

/// An [`Effect`] up to the point where the invariants judge the state after it.
#[derive(Clone, Debug)]
pub struct Meaning {
    /// The open parameters, and the values after the step that are left open.
    pub unknowns: Vec<Term>,
    /// Holds for all values of the unknowns that lead to a step or to a fault.
    pub bounds: Term,
    /// When the step is taken, and when it is a fault.
    pub stages: Stages,
    /// When it would be taken if a sequence had more room.
    pub outgrows: Term,
    /// In the order of the variables.
    pub updates: Vec<(VarId, Term)>,
}

impl Effect {
    /// What the effect comes to, given the parameters that its edges leave open.
    pub fn meaning(&self, parameters: impl Iterator<Item = Local>) -> Meaning {
        let resolved = self.resolve();
        let mut chosen = Vec::new();
        Term::walk(resolved.updates.iter().map(|(_, value)| *value), Leaves::NEXT, |term| {
            chosen.extend(matches!(term.kind(), Kind::Next(..)).then_some(term));
        });
        let mut stages = Stages { passed: self.applies, faults: Vec::new() };
        stages.check(self.guard.defined());
        stages.require(self.guard.term);
        stages.require(Term::all(chosen.iter().map(|value| value.within_type())));
        stages.check(Check::all(&resolved.checks) & resolved.relation.defined());
        stages.require(resolved.relation.term);
        let bounds = if stages.faults.is_empty() { stages.passed } else { self.applies };
        stages.check(Check::all(&self.bounds));
        let outgrows = stages.passed & self.outgrows;
        stages.require(!self.outgrows);
        let unknowns = parameters.map(Term::from).chain(chosen).collect();
        Meaning { unknowns, bounds, stages, outgrows, updates: resolved.updates }
    }
}

impl Seat {
    /// The effect of a weak participant that stays out.
    pub fn absence(&self) -> Effect {
        let refusals = self.edges.iter().map(|Edge { effect, .. }| {
            Checked { term: !effect.guard.term, checks: effect.guard.checks.clone() }
                .map(|term| effect.applies.implies(term))
        });
        let (terms, checks): (Vec<_>, Vec<_>) =
            refusals.map(|refusal| (refusal.term, refusal.checks)).unzip();
        Effect { guard: Checked { term: Term::all(terms), checks: checks.concat() }, ..Effect::default() }
    }
}

impl Term {
    /// That this scalar variable or local lies within the bounds of its type.
    pub fn within_type(self) -> Term {
        let (low, high) = self.ty().bounds();
        Type::number(false, low, high).contains(self)
    }
}
