//! Temporal properties on the regions engine.

use polytick_ir::{Property, Remark, System};
use polytick_search::Budget;
use polytick_symbolic::Failure;
use polytick_symbolic::ltl::{self, Algorithm};
use polytick_temporal::{Answer, Task, Time};

use super::Decided;
use crate::{Outcome, Stats, Verdict};

const ENGINE: &str = "regions";

const NO_RUN_COUNTS: &str =
    "the model has no fair run in which time diverges, so the formula speaks of nothing";

/// Also says whether the search came to its end.
pub(super) fn decide(
    system: &System,
    property: &Property,
    budget: &Budget,
) -> Result<(Decided, bool), Remark> {
    let task = Task::new(system, property, Time::Dense, &|| budget.check().is_ok());
    let checked =
        task.map_err(Failure::Unsupported).and_then(|task| ltl::check(&task, Algorithm::default(), budget));
    let unknown = |reason| Decided::unknown(property, reason, ENGINE);
    let (answer, effort) = match checked {
        Ok(checked) => checked,
        Err(Failure::Invalid(remark)) => return Err(remark),
        Err(failure) => return Ok((unknown(failure.into_remark()), false)),
    };
    let outcome = match answer {
        Answer::Holds => Outcome::new(property, Verdict::Proved, ENGINE),
        Answer::Violated(trace) => Outcome::shown_by(system, property, vec![*trace], ENGINE),
        Answer::NoRunCounts => unknown(Remark::new(property.span, NO_RUN_COUNTS)).outcome,
        Answer::Open(reason) => unknown(reason).outcome,
    };
    let stats = Stats {
        states: effort.regions,
        discrete_states: Some(effort.discrete_states),
        transitions: effort.steps,
        ..Stats::default()
    };
    Ok((Decided { outcome, stats, warnings: Vec::new(), well_defined: None }, true))
}
