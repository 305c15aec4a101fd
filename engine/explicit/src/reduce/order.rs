//! Partial-order reduction: where a step commutes with all that can happen before it, it is taken first.
//!
//! A *lead* is such a step with a condition under which it is enabled, and with the rivals that it does not
//! commute with. No other step can end that condition, and the lead disables no other step and spoils no answer.
//! So any run can be reordered to start with the lead or a rival, and a state that meets the condition needs no
//! other successors. Leads alone cannot go on for ever, so nothing is put off for good. All this is settled
//! before the search, which makes it independent of threads and of the order of the states.

use std::collections::{BTreeMap, BTreeSet};

use polytick_ir::{Ranges, Term, VarId};
use polytick_search::{Budget, Reduction};

use super::progress::Progress;
use super::reason::Reasoner;
use crate::Job;
use crate::program::{Program, Purpose, Rule};

/// With more rivals than this, a lead saves little.
const MOST_RIVALS: usize = 8;

/// A guard with a wider disjunction than this is not taken apart.
const MOST_CASES: usize = 8;

struct Analysis<'a> {
    rules: &'a [Rule],
    /// For each rule, the variables that it reads or writes.
    footprints: Vec<Vec<VarId>>,
    users: BTreeMap<VarId, Vec<usize>>,
    reasoner: Reasoner<'a>,
}

impl Program<'_> {
    /// Whether a rule is followed in the states where this [`Purpose::Lead`] is the first to hold.
    #[inline]
    pub(crate) fn is_led_to(&self, lead: usize, rule: usize) -> bool {
        matches!(&self.rules[lead].purpose, Purpose::Lead(rules) if rules.contains(&rule))
    }

    /// The [reduced](Program::reduced) program with a [`Purpose::Lead`] rule in front for each lead, if it has any.
    pub(crate) fn with_leads(&self, job: &Job) -> Option<Self> {
        // Time passes for all processes at once, so it commutes with hardly any step.
        if !job.reductions.has(Reduction::PartialOrder) || self.instance.timed || !self.can_be_rewritten(job)
        {
            return None;
        }
        // Reordered runs are longer, so a search that cannot end would lose its bound on the depth.
        let is_finite = |(id, _): &(VarId, Term)| {
            let variable = self.variables[id.index()];
            variable.ty().is_bool()
                || (variable.ty().is_integer() && Ranges::default().of(variable).ends().is_some())
        };
        if !self.rules.iter().all(|rule| rule.outgrows.is_false() && rule.updates.iter().all(is_finite)) {
            return None;
        }
        let mut analysis = Analysis::new(&self.rules, &self.variables, job.budget);
        let mut progress = Progress::new(self);
        let mut leads = Vec::new();
        for (position, rule) in self.rules.iter().enumerate() {
            if rule.has_successor() && rule.choices.is_empty() {
                let found = analysis.leads_of(position);
                if !found.is_empty() && progress.admits(position, &mut analysis.reasoner) {
                    leads.extend(found);
                }
            }
        }
        // The first whose condition holds is taken.
        leads.sort_by_key(|(_, rules)| rules.len());
        let count = leads.len();
        let watchers = leads.into_iter().map(|(condition, rules)| {
            Rule::watching(Purpose::Lead(rules.into_iter().map(|rule| rule + count).collect()), condition)
        });
        (count > 0).then(|| Program {
            rules: watchers.chain(self.rules.iter().cloned()).collect(),
            reductions: self.reductions.with(Reduction::PartialOrder, true),
            ..self.clone()
        })
    }
}

impl<'a> Analysis<'a> {
    fn new(rules: &'a [Rule], variables: &[Term], budget: &'a Budget) -> Analysis<'a> {
        let footprint = |rule: &Rule| {
            let updates = rule.updates.iter().flat_map(|(id, value)| [variables[id.index()], *value]);
            Term::variables(updates.chain(rule.conditions()))
        };
        let footprints: Vec<_> = rules.iter().map(footprint).collect();
        let mut users: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (position, footprint) in footprints.iter().enumerate() {
            footprint.iter().for_each(|id| users.entry(*id).or_default().push(position));
        }
        Analysis { rules, footprints, users, reasoner: Reasoner::new(budget) }
    }

    /// Conditions under which a rule leads, each with the rule and its rivals.
    fn leads_of(&mut self, lead: usize) -> Vec<(Term, Vec<usize>)> {
        let guard = self.rules[lead].guard;
        let whole = self.with_rivals(lead, guard);
        let mut conditions: BTreeMap<Vec<usize>, Vec<Term>> = BTreeMap::new();
        // A process that waits for one of several things can lead once one that lasts has happened.
        if whole.as_ref().is_none_or(|rules| rules.len() > 1) {
            for choice in guard.conjuncts().filter(|it| (2..=MOST_CASES).contains(&it.disjuncts().count())) {
                let rest = Term::all(guard.conjuncts().filter(|other| *other != choice));
                for case in choice.disjuncts().map(|case| rest & case) {
                    let rules = self.with_rivals(lead, case);
                    if let Some(rules) =
                        rules.filter(|it| whole.as_ref().is_none_or(|whole| it.len() < whole.len()))
                    {
                        conditions.entry(rules).or_default().push(case);
                    }
                }
            }
        }
        let cases = conditions.into_iter().map(|(rules, cases)| (Term::any(cases), rules));
        cases.chain(whole.map(|rules| (guard, rules))).collect()
    }

    /// The rules that have to be followed where a condition holds, which implies the guard of `lead`.
    fn with_rivals(&mut self, lead: usize, condition: Term) -> Option<Vec<usize>> {
        let (rules, own) = (self.rules, &self.rules[lead]);
        if !self.reasoner.may_hold(condition) {
            return None;
        }
        let mut chosen = vec![lead];
        for position in self.dependants(lead)? {
            let other = &rules[position];
            if !self.reasoner.keeps(own, other.fault, condition) {
                return None;
            }
            if !other.has_successor() {
                self.reasoner.keeps(own, other.guard, condition).then_some(())?;
            } else if position != lead && !self.commutes(own, other, condition) {
                chosen.push(position);
                (chosen.len() <= MOST_RIVALS).then_some(())?;
            }
        }
        for rival in &chosen[1..] {
            for other in self.dependants(*rival)?.into_iter().filter(|other| !chosen.contains(other)) {
                if rules[other].has_successor() && self.reasoner.may_hold(condition & rules[other].guard) {
                    return None;
                }
            }
        }
        // Nothing is saved unless some other step can be taken at the same time.
        let mut others =
            rules.iter().enumerate().filter(|(at, it)| it.has_successor() && !chosen.contains(at));
        others.any(|(_, other)| self.reasoner.may_hold(condition & other.guard)).then_some(chosen)
    }

    /// The rules that write what this one uses, or use what it writes.
    fn dependants(&mut self, rule: usize) -> Option<BTreeSet<usize>> {
        let mut found = BTreeSet::new();
        for id in &self.footprints[rule] {
            let writes = |rule: usize| self.rules[rule].update_of(*id).is_some();
            self.reasoner.spend(self.users[id].len() / 8).then_some(())?;
            found.extend(self.users[id].iter().filter(|other| writes(rule) || writes(**other)));
        }
        Some(found)
    }

    /// Whether either order of two steps is possible and ends in one state, wherever both can be taken.
    fn commutes(&mut self, lead: &Rule, other: &Rule, condition: Term) -> bool {
        let reasoner = &mut self.reasoner;
        let is_confluent = |reasoner: &mut Reasoner| {
            let mut after = |first: &Rule, second: &Rule, id| match second.update_of(id) {
                Some(value) => Some(reasoner.after(first, value)),
                None => first.update_of(id),
            };
            let mut written = lead.updates.iter().chain(&other.updates);
            written.all(|(id, _)| after(lead, other, *id) == after(other, lead, *id))
        };
        !reasoner.may_hold(condition & other.guard)
            || (is_confluent(reasoner)
                && reasoner.keeps(other, condition, other.guard)
                && reasoner.keeps(lead, other.guard, condition))
    }
}
