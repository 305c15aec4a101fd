//! Slicing and linear lumping: the least space of linear forms that holds all that a condition reads, and is
//! closed under the updates. Two states that agree on those forms cannot be told apart. A variable that is in
//! no form is sliced away; of a form over several variables, only one need vary.

use std::collections::BTreeMap;

use ahash::AHashMap;
use polytick_ir::{Kind, Leaves, Num, Term, VarId, descend};
use polytick_search::{Budget, Reduction, Reductions};

use crate::program::{Program, Purpose};

/// Forms and their images are sums of variables with no constant.
struct Observer<'a> {
    variables: &'a [Term],
    /// In reduced echelon form: each has its key with the factor 1, and no other key.
    forms: BTreeMap<VarId, Term>,
    /// The forms that have been added, and whose images under the updates are still to be observed.
    pending: Vec<Term>,
    slopes: AHashMap<Term, Term>,
    may_combine: bool,
}

fn factor_of(form: Term, variable: Term) -> Num {
    form.monomials().find(|(own, _)| *own == variable).map(|(_, factor)| factor).unwrap_or_default()
}

impl Observer<'_> {
    /// Makes the value of a term the same for all states of a class.
    fn observe(&mut self, term: Term) {
        let slope = self.slope(term);
        self.add(slope);
    }

    /// The form that the term follows within a class, once all else that it depends on is observed.
    fn slope(&mut self, term: Term) -> Term {
        let zero = Term::int(0);
        if !term.mentions(Leaves::VAR) {
            return zero;
        }
        if let Some(known) = self.slopes.get(&term) {
            return *known;
        }
        let slope = descend(|| match term.kind() {
            Kind::Var(_, ty) if self.may_combine && ty.is_numeric() && ty.bounds() == (None, None) => term,
            Kind::Var(id, _) => {
                self.keep(*id);
                zero
            }
            Kind::Sum(_, parts) => Term::linear(
                Num::ZERO,
                parts.iter().map(|(part, factor)| (self.slope(*part), factor.clone())).collect::<Vec<_>>(),
            ),
            Kind::Ite(condition, a, b) => {
                self.observe(*condition);
                let (a, b) = (self.slope(*a), self.slope(*b));
                self.add(a - b);
                a
            }
            other => {
                other.for_each_child(&mut |child| self.observe(child));
                zero
            }
        });
        self.slopes.insert(term, slope);
        slope
    }

    /// Observes a variable that is in no form with others.
    fn keep(&mut self, id: VarId) {
        if self.forms.insert(id, self.variables[id.index()]).is_none() {
            self.pending.push(self.variables[id.index()]);
        }
    }

    fn add(&mut self, form: Term) {
        let known = form
            .monomials()
            .filter_map(|(variable, factor)| Some((*self.forms.get(&variable.as_var()?)?, -factor)));
        let rest = form + Term::linear(Num::ZERO, known.collect::<Vec<_>>());
        // A real can take any value of a form, where an integer may not.
        let Some((key, factor)) =
            rest.monomials().max_by_key(|(variable, _)| (!variable.ty().is_integer(), variable.as_var()))
        else {
            return;
        };
        let rest = rest.scale(Num::ONE / factor);
        for other in self.forms.values_mut().filter(|other| other.depth() > 0) {
            *other = *other - rest.scale(factor_of(*other, key));
        }
        self.forms.insert(key.as_var().expect("a form has only variables"), rest);
        self.pending.push(rest);
    }

    /// The variables of a form whose key could not hold its value.
    fn misfits(&self) -> Vec<Term> {
        let is_misfit = |(key, form): &(&VarId, &Term)| {
            self.variables[key.index()].ty().is_integer() && !form.ty().is_integer()
        };
        self.forms.iter().filter(is_misfit).map(|(key, _)| self.variables[key.index()]).collect()
    }
}

impl Program<'_> {
    /// Gives the variables that it has combined with others.
    pub(super) fn lump(&mut self, allowed: Reductions, budget: &Budget) -> Vec<VarId> {
        let Some(forms) = self.observed_forms(allowed, budget) else { return Vec::new() };
        let is_read: ahash::AHashSet<_> = Term::variables(forms.values().copied()).into_iter().collect();
        let fixed: Vec<_> =
            (0..self.variables.len() as u32).map(VarId).filter(|id| !forms.contains_key(id)).collect();
        for &id in &fixed {
            let is_written = self.rules.iter().any(|rule| rule.update_of(id).is_some());
            if is_written || is_read.contains(&id) {
                self.note(if is_read.contains(&id) { Reduction::Lumping } else { Reduction::Slicing });
            }
        }
        let combined: Vec<_> = forms.into_iter().filter(|(_, form)| form.depth() > 0).collect();
        for rule in self.rules.iter_mut().filter(|rule| rule.has_successor()) {
            let moved = |(key, form): &(VarId, Term)| {
                let after = |(variable, factor): (Term, Num)| {
                    let id = variable.as_var().expect("a form has only variables");
                    // A fixed variable keeps its value, so the key takes over its change.
                    let value = rule.update_of(id).unwrap_or(variable);
                    (if id == *key { value } else { value - variable }, factor)
                };
                (*key, Term::linear(Num::ZERO, form.monomials().map(after)))
            };
            let updates: Vec<_> = combined.iter().map(moved).collect();
            rule.updates.retain(|(id, _)| fixed.binary_search(id).is_err());
            updates.into_iter().for_each(|(key, value)| rule.set_update(key, value));
        }
        Term::variables(combined.into_iter().map(|(_, form)| form))
    }

    fn observed_forms(&mut self, allowed: Reductions, budget: &Budget) -> Option<BTreeMap<VarId, Term>> {
        let may_combine = allowed.has(Reduction::Lumping);
        if !may_combine && !allowed.has(Reduction::Slicing) {
            return None;
        }
        let mut observer = Observer {
            variables: &self.variables,
            forms: BTreeMap::new(),
            pending: Vec::new(),
            slopes: AHashMap::new(),
            may_combine,
        };
        let mut writers: AHashMap<VarId, Vec<usize>> = AHashMap::new();
        for (position, rule) in self.rules.iter_mut().enumerate() {
            // Whether anything moves is only a warning, and would keep every clock.
            if !matches!(rule.purpose, Purpose::Movement) {
                rule.conditions().into_iter().for_each(|term| observer.observe(term));
                rule.labels().into_iter().for_each(|term| observer.observe(*term));
            }
            rule.updates.iter().for_each(|(id, _)| writers.entry(*id).or_default().push(position));
            budget.check().ok()?;
        }
        self.instance.now.into_iter().for_each(|now| observer.observe(self.variables[now.index()]));
        loop {
            while let Some(form) = observer.pending.pop() {
                budget.check().ok()?;
                let rules: std::collections::BTreeSet<_> =
                    Term::variables([form]).iter().filter_map(|id| writers.get(id)).flatten().collect();
                for rule in rules.into_iter().map(|position| &self.rules[*position]) {
                    let after = |variable: Term| {
                        variable.as_var().and_then(|id| rule.update_of(id)).unwrap_or(variable)
                    };
                    let image = if form.depth() == 0 {
                        after(form)
                    } else {
                        Term::linear(Num::ZERO, form.monomials().map(|(it, factor)| (after(it), factor)))
                    };
                    observer.observe(image);
                }
            }
            let mut needed = observer.misfits();
            if !allowed.has(Reduction::Slicing) {
                let read = Term::variables(observer.forms.values().copied());
                needed.extend(
                    self.variables
                        .iter()
                        .filter(|it| it.as_var().is_some_and(|id| read.binary_search(&id).is_err())),
                );
            }
            if needed.is_empty() {
                return Some(observer.forms);
            }
            needed.into_iter().for_each(|variable| observer.observe(variable));
        }
    }
}
