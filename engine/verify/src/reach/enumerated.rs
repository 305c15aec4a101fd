//! The reachable set as a count of untimed or time-sampled states.

use polytick_explicit::{Ending, Job, StepSize};
use polytick_ir::{GRID, Num, Remark, Span, System};
use polytick_search::Crew;

use super::{ALLOWANCE, Reach};
use crate::allowance::explain;
use crate::{Outcome, Report, Settings, Stats};

const ENGINE: &str = "explicit";

/// The only property is `well_defined`.
pub(super) fn search(system: &System, settings: &Settings) -> Result<Reach, Remark> {
    let (crew, checkpoint) = (Crew::new(settings.threads.get()), settings.checkpoint.as_deref());
    // A search that is worth a checkpoint is meant to be long.
    let budget = if checkpoint.is_some() { settings.budget.clone() } else { ALLOWANCE.of(&settings.budget) };
    let step = settings.step.clone().unwrap_or(StepSize::Fixed(Num::ONE));
    let job = Job {
        before: settings.before.clone(),
        insist_on_well_defined: true,
        checkpoint,
        ..Job::new(step, &crew, &budget)
    };
    let findings = polytick_explicit::search(system, &job, &mut |_, _| {})?;

    let timed = system.is_timed();
    let limits = [
        ("step", timed.then(|| job.step.to_string())),
        ("before", job.before.as_ref().filter(|_| timed).map(Num::to_string)),
        ("grid", findings.on_grid.then(|| GRID.to_string())),
        ("length", findings.sequence_length.map(|length| length.to_string())),
    ];
    let scope: Vec<_> = limits.into_iter().filter_map(|(name, value)| Some((name.into(), value?))).collect();
    let faults = findings.goals.iter().zip(&system.properties).filter(|(goal, _)| !goal.traces.is_empty());
    let outcomes: Vec<_> = faults
        .map(|(goal, property)| Outcome {
            scope: scope.clone(),
            ..Outcome::shown_by(system, property, goal.traces.clone(), ENGINE)
        })
        .collect();

    let plain = |message: &str| Some(Remark::new(Span::default(), message));
    let is_sampled_as_asked = timed && (settings.step.is_some() || settings.before.is_some());
    let incomplete = match findings.ending {
        _ if !outcomes.is_empty() => plain("the search stopped at a fault"),
        Ending::Unsupported(why) => Some(why),
        Ending::Exhausted(limit) => {
            let covered = match timed {
                true => format!("the states before time {}", findings.time),
                false => format!("the runs of fewer than {} steps", findings.depth),
            };
            plain(&format!("{}; it covers {covered}", explain(limit.into(), &ALLOWANCE, &settings.budget)))
        }
        Ending::Answered => plain("the search stopped at a fault that it could not trace"),
        Ending::Complete if findings.sequence_length.is_some() => plain("a sequence would grow longer"),
        Ending::Complete if !scope.is_empty() && !is_sampled_as_asked => plain("these are only samples"),
        Ending::Complete => findings.goals.into_iter().find_map(|goal| goal.doubt),
    };
    let (states, transitions) = (findings.states, findings.transitions);
    let stats = Stats { states, discrete_states: Some(states), transitions, ..Stats::default() };
    let report = Report { outcomes, warnings: findings.warnings, stats, ..Report::default() };
    Ok(Reach { report, engine: ENGINE, scope, incomplete, ..Reach::default() })
}
