//! Which engines get a system, and in which order.

use std::time::Duration;

use polytick_ir::{Remark, Role, System};

use crate::regions::{self, Attempt};
use crate::sampling::{self, is_finite};
use crate::{Engine, Outcome, Report, Settings, Verdict};

/// How long `auto` lets regions run, unless a time-out is set; then they get this share of it.
const REGIONS_BUDGET: Duration = Duration::from_secs(60);
const REGIONS_SHARE: f64 = 0.85;

/// The last property is `well_defined`.
pub(crate) fn check(
    system: &System,
    settings: &Settings,
    insist_on_well_defined: bool,
    on_outcome: &mut dyn FnMut(&Outcome),
) -> Result<Report, Remark> {
    let unanswered = vec![None; system.properties.len()];
    let has_parameters =
        system.variables.iter().any(|variable| variable.role == Role::Constant && variable.initial.is_none());
    let may_need_regions = system.is_timed() || has_parameters || !is_finite(system) || settings.certify;
    let is_sampled = settings.step.is_some() || settings.before.is_some();
    let budget = match settings.engine {
        Engine::Regions => settings.budget.clone(),
        Engine::Auto if may_need_regions && !is_sampled => settings.budget.within(
            settings.budget.remaining().map_or(REGIONS_BUDGET, |timeout| timeout.mul_f64(REGIONS_SHARE)),
        ),
        _ => return sampling::check(system, settings, insist_on_well_defined, unanswered, on_outcome),
    };
    let Attempt { report, ran_out } =
        regions::check(system, settings, &budget, insist_on_well_defined, on_outcome)?;
    let (well_defined, others) = report.outcomes.split_last().expect("`well_defined` is a property");
    let is_open = |outcome: &Outcome| outcome.verdict == Verdict::Unknown;
    let has_refuted = others.iter().any(|outcome| outcome.verdict == Verdict::Violated);
    let wants_more =
        others.iter().any(is_open) || (is_open(well_defined) && (insist_on_well_defined || !has_refuted));
    if settings.engine == Engine::Regions || !wants_more || well_defined.verdict == Verdict::Violated {
        return Ok(report);
    }

    let answered = report
        .outcomes
        .iter()
        .map(|outcome| Some(outcome.clone()).filter(|outcome| !outcome.traces.is_empty()))
        .collect();
    let sampled = sampling::check(system, settings, insist_on_well_defined, answered, on_outcome)?;
    // How far regions got in dense time says more than that sampling found nothing either.
    let is_better = |exact: &Outcome, sample: &Outcome| match sample.verdict {
        Verdict::Proved | Verdict::Violated => is_open(exact),
        Verdict::Bounded | Verdict::Unknown => is_open(exact) && !ran_out,
    };
    let pairs = || report.outcomes.iter().zip(&sampled.outcomes);
    let outcomes = pairs()
        .map(|(exact, sample)| if is_better(exact, sample) { sample } else { exact })
        .cloned()
        .collect();
    Ok(Report {
        outcomes,
        ..if pairs().any(|(exact, sample)| is_better(exact, sample)) {
            sampled.clone()
        } else {
            report.clone()
        }
    })
}
