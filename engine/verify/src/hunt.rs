//! Runs a hunt, which finds traces and shows nothing else.

use std::time::Duration;

use polytick_explicit::{Ending, Job, hunt};
use polytick_ir::{Claim, Property, Remark, Span, System, Trace};
use polytick_search::{Crew, Exhausted};

use crate::allowance::Allowance;
use crate::portfolio::Question;
use crate::sampling::{scope_of, step_of};
use crate::{Outcome, Report, Stats, Verdict};

const ENGINE: &str = "hunt";

/// The rest of a time-out is for shortening a trace.
const ALLOWANCE: Allowance = Allowance { usual: Duration::from_secs(60), share: 0.95 };

pub(crate) fn check(
    question: &Question,
    seed: u64,
    on_outcome: &mut dyn FnMut(&Outcome),
) -> Result<Report, Remark> {
    let Question { system, settings, insists_on_well_defined } = *question;
    let about_states = |property: &Property| match &property.claim {
        Claim::Temporal(temporal) => temporal.as_lemma().map(|claim| Property { claim, ..property.clone() }),
        _ => Some(property.clone()),
    };
    let hunted =
        System { properties: system.properties.iter().filter_map(about_states).collect(), ..system.clone() };
    let (crew, step) = (Crew::new(settings.threads.get()), step_of(settings));
    let scope = scope_of(system, settings, &step);
    let job = Job {
        before: settings.before.clone(),
        insist_on_well_defined: insists_on_well_defined,
        ..Job::new(step, &crew, &settings.budget)
    };
    let shown = |goal: usize, traces: &[Trace]| Outcome {
        scope: scope.clone(),
        ..Outcome::shown_by(&hunted, &hunted.properties[goal], traces.to_vec(), ENGINE)
    };
    let haul = hunt(&hunted, &job, seed, &ALLOWANCE.of(&settings.budget), &mut |goal, traces| {
        on_outcome(&shown(goal, traces))
    })?;

    let plain = |message: String| Remark::new(Span::default(), message);
    let nothing = format!("{} randomised searches with seed {seed} found nothing", haul.searches);
    let reason = match haul.ending {
        Ending::Unsupported(why) => why,
        Ending::Complete => plain(format!("{nothing}; the model seems small enough for a whole search")),
        Ending::Exhausted(Exhausted::Time) if settings.budget.remaining().is_none() => {
            plain(format!("{nothing} in {} s; a time-out sets another limit", ALLOWANCE.usual.as_secs()))
        }
        Ending::Exhausted(limit) => plain(format!("{limit}; {nothing}")),
        Ending::Answered => plain(nothing),
    };
    let mut goals = haul.goals.into_iter().enumerate();
    let mut outcome = |property: &Property| {
        let unknown = |why| Outcome { reason: Some(why), ..Outcome::new(property, Verdict::Unknown, ENGINE) };
        match about_states(property).and_then(|_| goals.next()) {
            None => {
                unknown(Remark::new(property.span, "a hunt looks for states, and this property is temporal"))
            }
            Some((position, goal)) if !goal.traces.is_empty() => shown(position, &goal.traces),
            // Unless it is asked for, `well_defined` is listed only if there is something to say.
            Some((_, goal))
                if matches!(property.claim, Claim::WellDefined)
                    && !insists_on_well_defined
                    && goal.doubt.is_none() =>
            {
                Outcome::new(property, Verdict::Bounded, ENGINE)
            }
            Some((_, goal)) => {
                Outcome { scope: scope.clone(), ..unknown(goal.doubt.unwrap_or(reason.clone())) }
            }
        }
    };
    let stats = Stats { states: haul.states, transitions: haul.transitions, ..Stats::default() };
    Ok(Report { outcomes: system.properties.iter().map(&mut outcome).collect(), stats, ..Report::default() })
}
