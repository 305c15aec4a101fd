//! Runs the zone engine on timed automata, and says what its answers allow.

use polytick_ir::{Remark, Span, System, Trace};
use polytick_search::{Budget, Crew};
use polytick_zones::{Exploration, Job, Network, Shortfall, explore};

use crate::dense::{Finding, outcomes};
use crate::portfolio::{Attempt, Question};
use crate::{Outcome, Reduction, Reductions, Report, Stats};

pub(crate) const ENGINE: &str = "zones";

/// `None` if the system is beyond zones. They yield no certificate.
pub(crate) fn check(
    question: &Question,
    budget: &Budget,
    on_outcome: &mut dyn FnMut(&Outcome),
) -> Option<Attempt> {
    if question.settings.certify {
        return None;
    }
    let (report, shortfall) = search(question, budget, on_outcome)?;
    let ran_out = matches!(shortfall, Some(Shortfall::Exhausted(_)));
    Some(Attempt { report, applies: true, ran_out })
}

/// The verdicts, and why they do not rest on all reachable states. `None` if the system is beyond zones.
pub(crate) fn search(
    question: &Question,
    budget: &Budget,
    on_outcome: &mut dyn FnMut(&Outcome),
) -> Option<(Report, Option<Shortfall>)> {
    let Question { system, settings, insists_on_well_defined } = *question;
    let mut network = Network::of(system, budget).ok()?;
    if settings.allowed_reductions().has(Reduction::Symmetry) {
        network = network.with_symmetry(budget);
    }
    let job =
        Job { crew: &Crew::new(settings.threads.get()), budget, is_exhaustive: insists_on_well_defined };
    let found = explore(&network, &job, &mut |goal, trace: &Trace| {
        on_outcome(&Outcome::shown_by(system, &system.properties[goal], vec![trace.clone()], ENGINE))
    });
    let shortfall = found.shortfall;
    let reason = match shortfall {
        Some(Shortfall::Unfit(_)) => return None,
        Some(Shortfall::Exhausted(why)) => why.to_string(),
        Some(Shortfall::Answered) | None => {
            "the search stopped once all other properties were answered".into()
        }
    };
    let mut report = report(system, found, &Remark::new(Span::default(), reason));
    report.stats.reductions = Reductions::default().with(Reduction::Symmetry, network.has_symmetry());
    Some((report, shortfall))
}

fn report(system: &System, found: Exploration, why_open: &Remark) -> Report {
    let well_defined = found.traces.len() - 1;
    let findings = found.traces.into_iter().enumerate().map(|(goal, trace)| match trace {
        Some(trace) => Finding::Reached(trace),
        None if found.shortfall.is_none() || (goal == well_defined && found.is_well_defined) => {
            Finding::Never
        }
        None => Finding::Open(why_open.clone()),
    });
    let stats = Stats {
        states: found.zones,
        discrete_states: Some(found.discrete_states),
        counts_zones: true,
        transitions: found.steps,
        ..Stats::default()
    };
    Report {
        outcomes: outcomes(system, findings.collect(), ENGINE),
        warnings: found.warnings,
        stats,
        ..Report::default()
    }
}
