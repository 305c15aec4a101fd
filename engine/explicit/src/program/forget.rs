//! A variable that is read only while a flag is up, and written whenever the flag goes up, is dead while
//! the flag is down. Giving it one value there merges states that no step and no property tells apart:
//! the stale contents of a message buffer, say. A path is still a run of the model, with the same actions.

use std::collections::BTreeMap;

use ahash::AHashMap;
use polytick_ir::{Kind, Leaves, Rewriter, Term, VarId};

use super::{Program, Purpose, Rule};
use crate::Job;

/// A Boolean variable or its negation.
fn flag_of(literal: Term) -> Option<VarId> {
    if let Kind::Not(inner) = literal.kind() { inner.as_var() } else { literal.as_var() }
}

impl Rule {
    /// The terms that matter only where the guard holds.
    fn effects(&self) -> Vec<Term> {
        let mut terms: Vec<_> = self.updates.iter().map(|(_, value)| *value).collect();
        if let Purpose::Fire { moves, .. } = &self.purpose {
            terms.extend(moves.iter().flat_map(|one| one.arguments.iter().copied().chain([one.condition])));
        }
        terms
    }

    fn update_of(&self, id: VarId) -> Option<Term> {
        self.updates.iter().find(|(written, _)| *written == id).map(|(_, value)| *value)
    }

    /// What a flag is after the step.
    fn after(&self, flag: Term) -> Term {
        let written = flag_of(flag).and_then(|id| self.update_of(id));
        written.map_or(flag, |value| if flag.as_var().is_some() { value } else { !value })
    }
}

impl Program<'_> {
    /// The program that forgets dead variables, if the job allows that.
    pub(crate) fn reduced(mut self, job: &Job) -> Self {
        let mut transitions = self.system.components.iter().flat_map(|component| &component.transitions);
        // A trace takes freely chosen values from the state after the step.
        if !job.reduce || self.instance.timed || transitions.any(|one| !one.chosen.is_empty()) {
            return self;
        }
        let mut dead = BTreeMap::new();
        for (flag, mut variables) in self.guarded_variables() {
            if job.budget.check().is_ok() {
                self.keep_dead(flag, &mut variables);
                dead.extend(variables.into_iter().map(|id| (id, flag)));
            }
        }
        let flags: Vec<_> = dead.values().filter_map(|flag| flag_of(*flag)).collect();
        for (id, flag) in dead.into_iter().filter(|(id, _)| !flags.contains(id)) {
            self.forget(id, flag);
        }
        self
    }

    /// For each flag, the variables whose readers all have it in their guards.
    fn guarded_variables(&self) -> Vec<(Term, Vec<VarId>)> {
        let mut common: BTreeMap<VarId, Vec<Term>> = BTreeMap::new();
        for rule in self.rules.iter().filter(|rule| rule.has_successor()) {
            let flags: Vec<_> = rule.guard.conjuncts().filter(|part| flag_of(*part).is_some()).collect();
            for id in Term::variables(rule.effects().into_iter().chain([rule.guard])) {
                let shared = common.entry(id).or_insert_with(|| flags.clone());
                shared.retain(|flag| flags.contains(flag) && flag_of(*flag) != Some(id));
            }
        }
        let mut guarded: AHashMap<Term, Vec<VarId>> = AHashMap::new();
        for (id, flags) in common {
            flags.into_iter().for_each(|flag| guarded.entry(flag).or_default().push(id));
        }
        let mut guarded = Vec::from_iter(guarded);
        guarded.sort_by_key(|(flag, _)| (flag_of(*flag), flag.as_var()));
        guarded
    }

    /// Keeps the variables that are dead while the flag is down.
    fn keep_dead(&self, flag: Term, variables: &mut Vec<VarId>) {
        let (id, down) = (flag_of(flag), Term::bool(flag.as_var().is_none()));
        let mut while_down = Rewriter::new(Leaves::VAR, |term: Term| (term.as_var() == id).then_some(down));
        for rule in &self.rules {
            if variables.is_empty() {
                return;
            }
            let is_possible = !while_down.apply(rule.guard).is_false();
            let effects = if is_possible { rule.effects() } else { Vec::new() };
            let terms = effects.into_iter().chain([rule.guard, rule.fault, rule.outgrows]);
            let read = Term::variables(terms.map(|term| while_down.apply(term)).collect::<Vec<_>>());
            let may_raise = is_possible && !while_down.apply(rule.after(flag)).is_false();
            variables.retain(|id| !read.contains(id) && (!may_raise || rule.update_of(*id).is_some()));
        }
    }

    /// Initial states keep their values, so that each is one of the model.
    fn forget(&mut self, id: VarId, flag: Term) {
        let (variable, Some(first)) = (self.variables[id.index()], self.initial.first()) else { return };
        let blank = first[id.index()].to_term(variable.ty());
        for rule in self.rules.iter_mut().filter(|rule| rule.has_successor()) {
            let value = Term::ite(rule.after(flag), rule.update_of(id).unwrap_or(variable), blank);
            rule.updates.retain(|(written, _)| *written != id);
            rule.updates.insert(rule.updates.partition_point(|(written, _)| *written < id), (id, value));
        }
        self.forgets = true;
    }
}
