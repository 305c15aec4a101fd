//! Temporal properties on the explicit engine.

use polytick_explicit::{Job, Refutation, refute};
use polytick_ir::{Property, Remark, System};
use polytick_search::{Budget, Crew};
use polytick_temporal::{Task, Time};

use super::Decided;
use crate::{Reduction, Reductions, Settings, Stats, sampling};

pub(super) fn decide(
    system: &System,
    property: &Property,
    settings: &Settings,
    budget: &Budget,
) -> Result<Decided, Remark> {
    let task = match Task::new(system, property, Time::Sampled, &|| budget.check().is_ok()) {
        Ok(task) => task,
        Err(reason) => return Ok(Decided::unknown(property, reason, "explicit")),
    };
    let crew = Crew::new(settings.threads.get());
    let job = Job {
        before: settings.before.clone(),
        // The others would hide loops, or the truth of an atom between two samples.
        reductions: Reductions::default().with(
            Reduction::DeadVariables,
            settings.allowed_reductions().has(Reduction::DeadVariables)
                && !system.is_timed()
                && sampling::is_finite(system),
        ),
        ..Job::new(sampling::step_of(settings), &crew, budget)
    };
    let defined = property.condition().expect("a temporal property has the checks of its atoms");
    let Refutation { mut findings, is_well_defined } = refute(&task, defined, &job)?;
    let stats = Stats { states: findings.states, transitions: findings.transitions, ..Stats::default() };
    let warnings = std::mem::take(&mut findings.warnings);
    let [outcome, well_defined] = sampling::outcomes_of_one(system, property, settings, findings);
    Ok(Decided { outcome, stats, warnings, well_defined: is_well_defined.then_some(well_defined) })
}
