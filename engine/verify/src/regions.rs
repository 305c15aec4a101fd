//! Runs the symbolic engine, and says what its answers allow.

use std::time::Duration;

use polytick_ir::{Claim, Remark, Role, Span, System, Trace};
use polytick_search::{Budget, Crew};
use polytick_symbolic::{Answer, Failure, Job, Keep, Space, decide, parameters_answering};

use crate::report::AFTER_A_FAULT;
use crate::{Engine, Outcome, Report, Settings, Stats, Verdict};

const ENGINE: &str = "regions";

/// How long the exact set of failing parameters is sought, unless a time-out is set.
const SYNTHESIS_BUDGET: Duration = Duration::from_secs(10);

pub(crate) struct Attempt {
    pub(crate) report: Report,
    /// Whether the budget ended it.
    pub(crate) ran_out: bool,
}

/// The last property is `well_defined`.
pub(crate) fn check(
    system: &System,
    settings: &Settings,
    budget: &Budget,
    insist_on_well_defined: bool,
    on_outcome: &mut dyn FnMut(&Outcome),
) -> Result<Attempt, Remark> {
    let crew = Crew::new(settings.threads.get());
    let keep = if settings.reduce { Keep::Needed(Vec::new()) } else { Keep::All };
    let shown = |goal: usize, trace: &Trace| {
        Outcome::shown_by(system, &system.properties[goal], vec![trace.clone()], ENGINE)
    };
    let decided = Space::new(system, &keep, budget).and_then(|space| {
        let is_discrete =
            !system.is_timed() && space.instance().declared().all(|(id, _)| !space.is_dimension(id));
        if is_discrete && settings.engine == Engine::Auto && !settings.certify {
            return Err(Failure::Unsupported(Remark::new(
                Span::default(),
                "the model has nothing continuous",
            )));
        }
        let job = Job { crew: &crew, insist_on_well_defined, certify: settings.certify };
        decide(&space, &job, &mut |goal, trace| on_outcome(&shown(goal, trace)))
    });
    let ran_out = budget.check().is_err();
    let unknown = |property, reason| Outcome {
        reason: Some(reason),
        ..Outcome::new(property, Verdict::Unknown, ENGINE)
    };
    let decision = match decided {
        Ok(decision) => decision,
        Err(Failure::Invalid(remark)) => return Err(remark),
        Err(failure) => {
            let outcomes = system
                .properties
                .iter()
                .map(|property| unknown(property, failure.clone().into_remark()))
                .collect();
            return Ok(Attempt { report: Report { outcomes, ..Report::default() }, ran_out });
        }
    };
    let plain = |message: &str| Remark::new(Span::default(), message);
    let well_defined = decision.answers.last().expect("`well_defined` is a property");
    let outcome = |(goal, answer): (usize, &Answer)| {
        let property = &system.properties[goal];
        match (answer, well_defined) {
            (Answer::Reached(trace), _) => {
                Outcome { parameters: parameters(system, settings, &crew, goal), ..shown(goal, trace) }
            }
            (_, Answer::Reached(_)) => unknown(property, plain(AFTER_A_FAULT)),
            (Answer::Open(reason), _) => unknown(property, reason.clone()),
            (_, Answer::Open(reason)) => unknown(
                property,
                Remark::new(reason.span, format!("the model may not be well defined: {reason}")),
            ),
            (Answer::Never(invariant), Answer::Never(_)) => {
                let is_query = matches!(property.claim, Claim::Reachable(_));
                let verdict = if is_query { Verdict::Violated } else { Verdict::Proved };
                let reason = is_query.then(|| plain("it holds in no reachable state"));
                Outcome { reason, invariant: invariant.clone(), ..Outcome::new(property, verdict, ENGINE) }
            }
        }
    };
    let outcomes = decision.answers.iter().enumerate().map(outcome).collect();
    let effort = decision.effort;
    let stats = Stats {
        states: effort.regions,
        discrete_states: Some(effort.discrete_states),
        transitions: effort.steps,
        ..Stats::default()
    };
    Ok(Attempt { report: Report { outcomes, warnings: decision.warnings, stats }, ran_out })
}

/// The values of the symbolic parameters for which a property has a trace, if there are any such parameters.
fn parameters(
    system: &System,
    settings: &Settings,
    crew: &Crew,
    goal: usize,
) -> Option<Result<String, Remark>> {
    let open = system
        .variables
        .iter()
        .filter(|variable| variable.role == Role::Constant && variable.initial.is_none());
    let names: Vec<_> = open.map(|variable| variable.full_name()).collect();
    if names.is_empty() || system.properties[goal].condition().is_none() {
        return None;
    }
    let budget = settings
        .budget
        .within(settings.budget.remaining().map_or(SYNTHESIS_BUDGET, |timeout| timeout.mul_f64(0.9)));
    let found = Space::new(system, &Keep::Needed(names), &budget).and_then(|space| {
        Ok(space.instance().show(parameters_answering(&space, goal, crew)?.condition(space.instance())))
    });
    Some(found.map_err(Failure::into_remark))
}
