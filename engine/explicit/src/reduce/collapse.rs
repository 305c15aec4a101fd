//! A variable is free if transitions that read and write nothing else lead from each of its values to each
//! other one: a pedal that a driver may change at any moment. If no property reads it, states that differ only
//! in it are one. It then leaves the state, and each rule that reads it chooses its value.

use std::collections::VecDeque;

use polytick_ir::{Action, Leaves, Local, Num, Refusal, Rewriter, Term, Type, Value, VarId};
use polytick_search::{Budget, Reduction};

use super::few_values;
use crate::exact::Outcome;
use crate::program::{Choice, Program, Purpose, Rule};

/// A rule is given no more ways than this; past it, a state is cheaper than the choice.
const MOST_WAYS: usize = 20_000;

/// A variable that has left the state.
#[derive(Clone)]
pub(crate) struct Free {
    pub(crate) variable: VarId,
    /// Its value in a rule that reads it.
    pub(crate) chosen: Term,
    pub(crate) choice: Local,
    /// The steps between its values.
    steps: Vec<(Value, Action, Value)>,
}

impl Free {
    /// The fewest steps from one value to another, if there are any.
    pub(crate) fn route(&self, from: &Value, to: &Value) -> Option<Vec<Action>> {
        let (mut open, mut seen) = (VecDeque::from([(from, Vec::new())]), vec![from]);
        while let Some((value, route)) = open.pop_front() {
            if value == to {
                return Some(route);
            }
            for (_, action, next) in self.steps.iter().filter(|(source, ..)| source == value) {
                if !seen.contains(&next) {
                    seen.push(next);
                    open.push_back((next, [&route[..], std::slice::from_ref(action)].concat()));
                }
            }
        }
        None
    }

    pub(crate) fn actions(&self) -> impl Iterator<Item = &Action> {
        self.steps.iter().map(|(_, action, _)| action)
    }
}

impl Program<'_> {
    pub(super) fn collapse(&mut self, budget: &Budget) {
        let only_written = self
            .rules
            .iter()
            .filter_map(|rule| if let [(id, _)] = rule.updates[..] { Some(id) } else { None });
        for id in std::collections::BTreeSet::from_iter(only_written) {
            let variable = self.variables[id.index()];
            let Some(values) = few_values(variable).filter(|_| budget.check().is_ok()) else { continue };
            let reads_free = |rule: &Rule| {
                rule.choices.iter().any(|it| self.free.iter().any(|free| free.choice == it.local))
            };
            let is_setter: Vec<_> =
                self.rules.iter_mut().map(|rule| !reads_free(rule) && only_sets(rule, id)).collect();
            let reads: Vec<_> =
                self.rules.iter_mut().map(|rule| Term::variables(rule.terms()).contains(&id)).collect();
            let is_obstacle = |(rule, reads): (&Rule, &bool)| {
                *reads
                    && (matches!(rule.purpose, Purpose::Goal(_) | Purpose::Premise(_))
                        || rule.ways() * values.len() > MOST_WAYS)
            };
            if !is_setter.contains(&true) || self.rules.iter().zip(&reads).any(is_obstacle) {
                continue;
            }
            let Some(free) = self.free(id, &values, &is_setter) else { continue };
            let mut chosen = Rewriter::new(Leaves::VAR, |term| (term == variable).then_some(free.chosen));
            for (rule, _) in self.rules.iter_mut().zip(&reads).filter(|(_, reads)| **reads) {
                rule.choices.push(Choice { local: free.choice, count: values.len() });
                rule.labels().into_iter().for_each(|term| *term = chosen.apply(*term));
                let conditions = [&mut rule.guard, &mut rule.fault, &mut rule.outgrows];
                rule.updates
                    .iter_mut()
                    .map(|(_, value)| value)
                    .chain(conditions)
                    .for_each(|term| *term = chosen.apply(*term));
            }
            let mut is_setter = is_setter.into_iter();
            self.rules.retain(|_| is_setter.next() == Some(false));
            self.rules.iter_mut().for_each(|rule| rule.set_update(id, variable));
            self.free.push(free);
            self.note(Reduction::ZeroTime);
        }
    }

    /// The variable as a free one, if the setters join all its values.
    fn free(&self, id: VarId, values: &[Term], is_setter: &[bool]) -> Option<Free> {
        let as_value = |term: &Term| {
            term.as_number().map_or(Value::Bool(term.is_true()), |number| number.clone().into())
        };
        let (mut steps, mut state) = (Vec::new(), self.initial[0].clone());
        for value in values.iter().map(as_value) {
            state[id.index()] = value.clone();
            let record = |mut found: crate::exact::Application| {
                if let (Some(action), Outcome::Holds(next)) =
                    (self.action(&state, &mut found)?, &found.outcome)
                {
                    steps.push((value.clone(), action, next[id.index()].clone()));
                }
                Ok::<_, Refusal>(())
            };
            self.apply(&state, |rule| is_setter[rule], || Ok(()), record).ok()?;
        }
        let used = self
            .rules
            .iter()
            .flat_map(|rule| &rule.choices)
            .map(|choice| choice.local.id + 1)
            .max()
            .unwrap_or(0);
        let choice = Local {
            id: used.max(self.local_count),
            ty: Type::range(Term::int(0), Num::from(values.len() - 1).into()),
        };
        let pick = Term::from(choice);
        let chosen = if values[0].ty().is_bool() { pick.equals(Term::int(1)) } else { pick + values[0] };
        let (free, first) = (Free { variable: id, chosen, choice, steps }, as_value(&values[0]));
        values
            .iter()
            .map(as_value)
            .all(|value| free.route(&first, &value).and(free.route(&value, &first)).is_some())
            .then_some(free)
    }
}

fn only_sets(rule: &mut Rule, id: VarId) -> bool {
    matches!(rule.purpose, Purpose::Fire { .. })
        && matches!(rule.updates[..], [(written, _)] if written == id)
        && (rule.fault | rule.outgrows).is_false()
        && Term::variables(rule.terms()).iter().all(|read| *read == id)
}
