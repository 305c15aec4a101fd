//! A variable is dead for some values of a flag or a mode if, from there, it is written before anything reads
//! it: the clock of an idle process, or the stale contents of a buffer. It then gets one value.

use std::collections::{BTreeMap, BTreeSet};

use ahash::AHashMap;
use polytick_ir::{Kind, Leaves, Rewriter, Term, VarId};
use polytick_search::{Budget, Reduction};
use polytick_symmetry::Symmetry;

use super::few_values;
use crate::program::{Program, Purpose};

impl Program<'_> {
    pub(super) fn forget_dead_variables(&mut self, symmetry: &Symmetry, budget: &Budget) {
        let mut readers: AHashMap<VarId, Vec<usize>> = AHashMap::new();
        for (position, rule) in self.rules.iter_mut().enumerate() {
            let touched =
                Term::variables(rule.terms()).into_iter().chain(rule.updates.iter().map(|(id, _)| *id));
            touched.for_each(|id| readers.entry(id).or_default().push(position));
        }
        let mut dead = BTreeMap::new();
        for (mode, variables) in self.candidates() {
            let Some(values) = few_values(self.variables[mode.index()]).filter(|_| budget.check().is_ok())
            else {
                continue;
            };
            let concerned =
                variables.iter().chain([&mode]).filter_map(|id| readers.get(id)).flatten().copied();
            for (id, is_live) in self.liveness(mode, &values, &variables, &concerned.collect()) {
                let dead_values: Vec<_> = values
                    .iter()
                    .zip(&is_live)
                    .filter(|(_, is_live)| !**is_live)
                    .map(|(value, _)| *value)
                    .collect();
                if !dead_values.is_empty()
                    && dead.get(&id).is_none_or(|(_, known): &(_, Vec<_>)| known.len() < dead_values.len())
                {
                    dead.insert(id, (mode, dead_values));
                }
            }
        }
        // A mode must keep its own value, and of two that depend on each other either may.
        let modes: BTreeSet<_> = dead.values().map(|(mode, _)| *mode).collect();
        dead.retain(|id, _| !modes.contains(id));
        for (id, (mode, values)) in &dead {
            if self.forgets_alike(symmetry, *id, |id| dead.get(&id)) {
                self.forget(*id, *mode, values);
            }
        }
    }

    /// For each flag or mode, the variables that are written with it, or read only behind a test of it.
    fn candidates(&self) -> BTreeMap<VarId, BTreeSet<VarId>> {
        let mut all: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
        let mut common: BTreeMap<VarId, Vec<VarId>> = BTreeMap::new();
        for rule in self.rules.iter().filter(|rule| matches!(rule.purpose, Purpose::Fire { .. })) {
            let tested: Vec<_> = rule.guard.conjuncts().filter_map(tested_variable).collect();
            for id in Term::variables(rule.updates.iter().map(|(_, value)| *value).chain([rule.guard])) {
                common.entry(id).or_insert_with(|| tested.clone()).retain(|mode| tested.contains(mode));
            }
            for mode in tested.iter().filter(|mode| {
                self.variables[mode.index()].ty().is_numeric() && rule.update_of(**mode).is_some()
            }) {
                all.entry(*mode).or_default().extend(rule.updates.iter().map(|(id, _)| *id));
            }
        }
        common.into_iter().for_each(|(id, modes)| {
            modes.into_iter().for_each(|mode| _ = all.entry(mode).or_default().insert(id))
        });
        all.iter_mut().for_each(|(mode, variables)| {
            variables.retain(|id| id != mode && Some(*id) != self.instance.now)
        });
        all
    }

    /// For each variable and each value of the mode, whether the variable can still matter.
    fn liveness(
        &mut self,
        mode: VarId,
        values: &[Term],
        variables: &BTreeSet<VarId>,
        rules: &BTreeSet<usize>,
    ) -> BTreeMap<VarId, Vec<bool>> {
        let mut is_live: BTreeMap<_, _> =
            variables.iter().map(|id| (*id, vec![false; values.len()])).collect();
        // A variable is live at the first value if it is at the second; at any, where there is no second.
        let mut carried = BTreeSet::new();
        for (at, value) in values.iter().enumerate() {
            let mut here =
                Rewriter::new(Leaves::VAR, |term: Term| (term.as_var() == Some(mode)).then_some(*value));
            for position in rules {
                let rule = &mut self.rules[*position];
                if matches!(rule.purpose, Purpose::Movement) {
                    continue;
                }
                let mut read = rule.conditions().map(|term| here.apply(term)).to_vec();
                if !read[0].is_false() {
                    let target = here.apply(rule.update_of(mode).unwrap_or(*value));
                    let target = values.iter().position(|value| *value == target);
                    read.extend(rule.labels().into_iter().map(|term| here.apply(*term)));
                    for (id, value) in &rule.updates {
                        let others =
                            Term::variables([here.apply(*value)]).into_iter().filter(|other| other != id);
                        read.extend(others.map(|other| self.variables[other.index()]));
                    }
                    let survives = |id: &&VarId| {
                        rule.update_of(**id)
                            .is_none_or(|value| here.apply(value).contains(self.variables[id.index()]))
                    };
                    carried.extend(
                        variables
                            .iter()
                            .filter(|_| target != Some(at))
                            .filter(survives)
                            .map(|id| (*id, at, target)),
                    );
                }
                Term::variables(read)
                    .iter()
                    .for_each(|id| is_live.get_mut(id).into_iter().for_each(|is_live| is_live[at] = true));
            }
        }
        for _ in values {
            for (id, from, to) in &carried {
                let is_live = is_live.get_mut(id).expect("only candidates are carried");
                is_live[*from] |= to.map_or(is_live.contains(&true), |to| is_live[to]);
            }
        }
        is_live
    }

    /// Initial states keep their values, so that each is one of the model.
    fn forget(&mut self, id: VarId, mode: VarId, dead_values: &[Term]) {
        let (variable, blank, own_mode) =
            (self.variables[id.index()], self.blank(id), self.variables[mode.index()]);
        let mut changes_a_rule = false;
        for rule in self.rules.iter_mut().filter(|rule| rule.update_of(id).or(rule.update_of(mode)).is_some())
        {
            let (mode, value) =
                (rule.update_of(mode).unwrap_or(own_mode), rule.update_of(id).unwrap_or(variable));
            let reset = Term::ite(Term::any(dead_values.iter().map(|dead| mode.equals(*dead))), blank, value);
            changes_a_rule |= reset != value;
            rule.set_update(id, reset);
        }
        if changes_a_rule {
            self.note(Reduction::DeadVariables);
        }
    }
}

/// The variable of a literal that tests a flag, or compares one variable with a number.
fn tested_variable(literal: Term) -> Option<VarId> {
    match literal.kind() {
        Kind::Not(inner) => tested_variable(*inner),
        Kind::Compare(_, polynomial) if polynomial.monomials().count() == 1 => {
            polynomial.monomials().next()?.0.as_var()
        }
        _ => literal.as_var(),
    }
}
