//! Temporal properties are decided one by one; the portfolio then takes the others, and `well_defined`.

mod branching;
mod explicit;
mod regions;

use std::time::Duration;

use polytick_ir::{Claim, Logic, Property, Remark, Role, Span, System};
use polytick_temporal::Task;

use crate::allowance::Allowance;
use crate::modular;
use crate::portfolio::Question;
use crate::report::AFTER_A_FAULT;
use crate::sampling::is_finite;
use crate::{Engine, Outcome, Report, Settings, Stats, Verdict};

/// The turns of the engines, where the model may be beyond the first.
const REGIONS: Allowance = Allowance { usual: Duration::from_secs(60), share: 0.7 };
const ENUMERATION: Allowance = Allowance { usual: Duration::from_secs(10), share: 0.9 };

/// What an engine has made of one property, following only steps that are well defined.
struct Decided {
    outcome: Outcome,
    stats: Stats,
    warnings: Vec<Remark>,
    /// That of `well_defined`, if the search also showed that no step and no atom has a fault.
    well_defined: Option<Outcome>,
}

impl Decided {
    fn unknown(property: &Property, reason: Remark, engine: &'static str) -> Decided {
        let outcome = Outcome { reason: Some(reason), ..Outcome::new(property, Verdict::Unknown, engine) };
        Decided { outcome, stats: Stats::default(), warnings: Vec::new(), well_defined: None }
    }
}

pub(crate) fn check(question: &Question, on_outcome: &mut dyn FnMut(&Outcome)) -> Result<Report, Remark> {
    let Question { system, settings, .. } = *question;
    let (mut decided, mut others) = (Vec::new(), Vec::new());
    for (position, property) in system.properties.iter().enumerate() {
        Task::validate(system, property)?;
        let Claim::Temporal(temporal) = &property.claim else {
            others.push(property.clone());
            continue;
        };
        // Sampling judges a lemma at the samples, and a formula between them too.
        let lemma = temporal.as_lemma().filter(|_| !(system.is_timed() && enumerates(settings)));
        if let Some(claim) = lemma {
            others.push(Property { claim, ..property.clone() });
            continue;
        }
        if settings.checkpoint.is_some() {
            let message =
                "is temporal, and a checkpoint holds only a search for states; name the other properties";
            return Err(Remark::new(property.span, format!("`{}` {message}", property.name)));
        }
        let found = decide(system, property, &temporal.logic, settings)?;
        if !found.outcome.traces.is_empty() {
            on_outcome(&found.outcome);
        }
        decided.push((position, found));
    }
    let rest = System { properties: others, ..system.clone() };
    if decided.is_empty() {
        return modular::check(&Question { system: &rest, ..*question }, on_outcome);
    }
    let mut report = check_the_rest(question, rest, &decided, on_outcome)?;
    let well_defined = report.outcomes.last().expect("`well_defined` is a property").clone();
    for (position, Decided { outcome, stats, mut warnings, .. }) in decided {
        report.outcomes.insert(position, given(outcome, &well_defined));
        warnings.retain(|warning| !report.warnings.contains(warning));
        report.warnings.extend(warnings);
        if position == 0 {
            report.stats = stats;
        }
    }
    Ok(report)
}

fn enumerates(settings: &Settings) -> bool {
    settings.engine == Engine::Explicit || settings.step.is_some() || settings.before.is_some()
}

fn decide(
    system: &System,
    property: &Property,
    logic: &Logic,
    settings: &Settings,
) -> Result<Decided, Remark> {
    let (budget, is_linear) = (&settings.budget, matches!(logic, Logic::Linear(..)));
    let refuse = |why: &str| Ok(Decided::unknown(property, Remark::new(property.span, why), "none"));
    let has_parameters = system.variables.iter().any(|it| it.role == Role::Constant && it.initial.is_none());
    let is_finite = !system.is_timed() && !has_parameters && is_finite(system);
    match settings.engine {
        Engine::Cegar | Engine::Bmc => refuse("only regions and enumeration decide this temporal property"),
        _ if enumerates(settings) && !is_linear => {
            refuse("only regions decide `mu` and `control` properties")
        }
        _ if enumerates(settings) => explicit::decide(system, property, settings, budget),
        Engine::Regions if !is_linear => branching::decide(system, property, logic, budget),
        _ if !is_linear => branching::decide(system, property, logic, &REGIONS.of(budget)),
        Engine::Regions => Ok(regions::decide(system, property, budget)?.0),
        _ if is_finite => explicit::decide(system, property, settings, budget),
        _ => {
            let (exact, has_ended) = regions::decide(system, property, &REGIONS.of(budget))?;
            if exact.outcome.verdict != Verdict::Unknown {
                return Ok(exact);
            }
            let sampled = explicit::decide(system, property, settings, &ENUMERATION.of(budget))?;
            // `bounded` must not hide that no run counts, or that some run breaks the formula.
            Ok(match sampled.outcome.verdict {
                Verdict::Unknown => exact,
                Verdict::Bounded if has_ended => exact,
                _ => sampled,
            })
        }
    }
}

/// The outcomes of the other properties. Faults in the atoms of the decided ones count too.
fn check_the_rest(
    question: &Question,
    mut rest: System,
    decided: &[(usize, Decided)],
    on_outcome: &mut dyn FnMut(&Outcome),
) -> Result<Report, Remark> {
    let is_alone = rest.properties.len() == 1;
    let is_refuted = |(_, found): &(usize, Decided)| !found.outcome.traces.is_empty();
    if is_alone && decided.iter().all(is_refuted) && !question.insists_on_well_defined {
        let unasked = Outcome::new(&rest.properties[0], Verdict::Bounded, "none");
        return Ok(Report { outcomes: vec![unasked], ..Report::default() });
    }
    let mut unsettled = decided.iter().filter(|found| question.insists_on_well_defined || !is_refuted(found));
    let is_enough = |known: &Outcome| {
        known.verdict == Verdict::Proved || (known.verdict == Verdict::Bounded && known.scope_was_asked)
    };
    let known =
        unsettled.try_fold(None, |_, (_, found)| found.well_defined.clone().filter(is_enough).map(Some));
    if let Some(known) = known.flatten().filter(|_| is_alone) {
        return Ok(Report { outcomes: vec![known], ..Report::default() });
    }
    let checks = decided.iter().flat_map(|(position, _)| question.system.properties[*position].condition());
    let checks: Vec<_> = checks.flat_map(|defined| defined.checks.clone()).collect();
    let has_stand_in = !checks.is_empty();
    if has_stand_in {
        let condition = polytick_ir::Checked { term: polytick_ir::Term::bool(true), checks };
        let claim = Claim::Always { condition, premise: None };
        rest.properties.insert(0, Property { name: "(atoms)".into(), claim, span: Span::default() });
    }
    let insists_on_well_defined = question.insists_on_well_defined || !decided.iter().all(is_refuted);
    let mut report = modular::check(
        &Question { system: &rest, settings: question.settings, insists_on_well_defined },
        on_outcome,
    )?;
    report.outcomes.drain(..usize::from(has_stand_in));
    Ok(report)
}

/// Without a trace, a verdict is no surer than `well_defined` is.
pub(crate) fn given(outcome: Outcome, well_defined: &Outcome) -> Outcome {
    let doubt = match (well_defined.verdict, outcome.verdict) {
        _ if !outcome.traces.is_empty() => None,
        (_, Verdict::Unknown) | (Verdict::Proved, _) | (Verdict::Bounded, Verdict::Bounded) => None,
        (Verdict::Violated, _) => Some(AFTER_A_FAULT),
        _ => Some("the model may not be well defined"),
    };
    match doubt {
        Some(why) => {
            Outcome { verdict: Verdict::Unknown, reason: Some(Remark::new(Span::default(), why)), ..outcome }
        }
        None => outcome,
    }
}
