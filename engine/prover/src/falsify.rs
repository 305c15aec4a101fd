//! Small instances of a family, and quick searches of them for real counterexamples.

use std::time::Duration;

use polytick_explicit::{StepSize, search};
use polytick_ir::{Num, Property, Remark, Role, System, Term, Trace, VarId, combinations};
use polytick_search::{Budget, Crew};
use polytick_symbolic::{Answer, Failure, Keep, Space, decide};

use crate::family::Change;

/// The most constants whose values are tried in every combination; further ones grow together.
const MAX_INDEPENDENT: usize = 2;

/// A model that allows only larger sizes has no small instances.
const MAX_LEAST_SIZE: i64 = 16;

/// The constants that have no value and give a size.
pub fn open_sizes(system: &System) -> Vec<VarId> {
    let mut bounds = Vec::new();
    let types = system.variables.iter().map(|variable| variable.ty).filter(|ty| !ty.is_scalar());
    types
        .chain(system.components.iter().filter_map(|component| Some(component.member?.ty)))
        .for_each(|ty| ty.for_each_term(&mut |bound| bounds.push(bound)));
    // Such a bound may be a constant that is defined by an open one.
    for variable in system.declared().collect::<Vec<_>>().into_iter().rev() {
        if let (true, Some(value)) =
            (Term::variables(bounds.iter().copied()).contains(&variable.0), &variable.1.initial)
        {
            bounds.push(value.term);
        }
    }
    let is_open = |id: &VarId| {
        system.variable(*id).role == Role::Constant
            && system.variable(*id).initial.is_none()
            && system.variable(*id).ty.is_integer()
    };
    Term::variables(bounds).into_iter().filter(is_open).collect()
}

/// The system at the `count` smallest sizes that its assumptions allow, the smallest first; the system
/// itself if it has one size.
pub(crate) fn instances(system: &System, count: i64) -> Vec<System> {
    let open = open_sizes(system);
    if open.is_empty() {
        return vec![system.clone()];
    }
    let fix = |sizes: &Vec<i64>| {
        let mut instance = system.clone();
        for (id, size) in open.iter().zip(sizes.iter().cycle()) {
            instance.variables[id.index()].initial = Some(Term::int(*size).into());
        }
        Some(instance).filter(may_be_allowed)
    };
    let from = |least: i64| {
        let values = vec![(least..least + count).collect(); open.len().min(MAX_INDEPENDENT)];
        let mut sizes = combinations(&values).unwrap_or_default();
        sizes.sort_by_key(|sizes| sizes.iter().sum::<i64>());
        Some(sizes.iter().filter_map(fix).collect::<Vec<_>>()).filter(|allowed| !allowed.is_empty())
    };
    (1..=MAX_LEAST_SIZE).find_map(from).unwrap_or_default()
}

/// False if the values of the constants plainly break their ranges or the assumptions.
fn may_be_allowed(system: &System) -> bool {
    let mut constants = Change::default();
    let mut conditions: Vec<_> = system.assumptions.iter().map(|assumption| assumption.term).collect();
    for (id, variable) in system.declared().filter(|(_, variable)| variable.role == Role::Constant) {
        if let Some(value) = &variable.initial {
            conditions.push(variable.ty.contains(value.term));
            constants.variables.insert(id, constants.apply(value.term));
        }
    }
    !constants.apply(Term::all(conditions)).is_false()
}

pub(crate) struct Falsifier<'a> {
    pub(crate) crew: &'a Crew,
    pub(crate) budget: &'a Budget,
}

impl Falsifier<'_> {
    /// For each property, a replayed trace that answers it, if a search of about `time` on each
    /// instance finds one. It is an error if every instance is in error.
    pub(crate) fn traces(
        &self,
        instances: &[System],
        properties: &[Property],
        time: Duration,
    ) -> Result<Vec<Option<Trace>>, Remark> {
        let mut traces: Vec<Option<Trace>> = vec![None; properties.len()];
        let mut errors = Vec::new();
        for (position, instance) in instances.iter().enumerate() {
            // The smallest of several sizes has little interaction, and the next one covers most of it.
            let time = if position == 0 && instances.len() > 1 { time / 4 } else { time };
            let open: Vec<_> = (0..properties.len()).filter(|goal| traces[*goal].is_none()).collect();
            let is_only_faults = open.len() < properties.len()
                && open.iter().all(|goal| properties[*goal].condition().is_none());
            if is_only_faults || self.budget.check().is_err() {
                break;
            }
            let asked = System {
                properties: open.iter().map(|goal| properties[*goal].clone()).collect(),
                ..instance.clone()
            };
            errors.extend(
                self.search(&asked, time, &mut |goal, trace| {
                    _ = traces[open[goal]].get_or_insert_with(|| trace.clone())
                })
                .err(),
            );
        }
        if errors.len() == instances.len() { errors.pop().map_or(Ok(traces), Err) } else { Ok(traces) }
    }

    fn search(
        &self,
        system: &System,
        time: Duration,
        found: &mut dyn FnMut(usize, &Trace),
    ) -> Result<(), Remark> {
        if system.is_timed() {
            let budget = self.budget.within(time * 2);
            let job =
                polytick_symbolic::Job { crew: self.crew, insist_on_well_defined: false, certify: false };
            match Space::new(system, &Keep::Needed(Vec::new()), &budget)
                .and_then(|space| decide(&space, &job, found))
            {
                Ok(decision) if decision.answers.iter().all(|answer| !matches!(answer, Answer::Open(_))) => {
                    return Ok(());
                }
                Err(Failure::Invalid(remark)) => return Err(remark),
                _ => {}
            }
        }
        let mut answered = vec![false; system.properties.len()];
        let steps =
            [(StepSize::Fixed(Num::ONE), 2), (StepSize::Max, 4), (StepSize::Fixed(Num::ratio(1, 2)), 4)];
        for (step, parts) in steps.into_iter().take(if system.is_timed() { usize::MAX } else { 1 }) {
            let budget = self.budget.within(time * 2 / parts);
            let job = polytick_explicit::Job {
                answered: answered.clone(),
                ..polytick_explicit::Job::new(step, self.crew, &budget)
            };
            search(system, &job, &mut |goal, traces| {
                answered[goal] = true;
                found(goal, &traces[0]);
            })?;
            if answered.contains(&true)
                && system
                    .properties
                    .iter()
                    .zip(&answered)
                    .all(|(property, answered)| *answered || property.condition().is_none())
            {
                break;
            }
        }
        Ok(())
    }
}
