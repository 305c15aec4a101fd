//! The entry point of the library: picks and runs engines for the properties of a system.

#![forbid(unsafe_code)]

mod allowance;
mod cegar;
mod certify;
mod dense;
mod findings;
mod hunt;
mod induction;
mod modular;
mod portfolio;
mod probe;
mod reach;
mod regions;
mod report;
mod sampling;
mod script;
mod settings;
mod temporal;
mod zones;

use std::time::Instant;

pub use certify::{certificate, refutation, refutation_scripts};
pub use findings::findings;
pub use polytick_explicit::{Checkpoint, Sampler, StepSize};
pub use polytick_ir::start_from;
use polytick_ir::{Checked, Claim, InstanceError, Property, Remark, Span, System, unknown_name};
pub use polytick_prover::{Case, Closure, LemmaScore, OpenCase, Origin};
pub use polytick_search::{Budget, Exhausted, Progress, Reduction, Reductions};
pub use polytick_solver::Theory;
pub use polytick_symbolic::Invariant;
pub use polytick_temporal::with_atoms;
pub use probe::single_start;
pub use reach::picture::{Picture, Shape, Target, picture};
pub use reach::{Query, Reach, reach};
pub use report::{Outcome, Report, Satisfaction, Stats, Verdict};
pub use script::{Printed, Transcript, check_with_script};
pub use settings::{Engine, Settings};

/// Decides the properties of a system. `on_outcome` hears of each violation and witness as soon as
/// it has its traces. An error is one in the model or in the settings.
pub fn check(
    system: &System,
    settings: &Settings,
    on_outcome: &mut dyn FnMut(&Outcome),
) -> Result<Report, Remark> {
    let started = Instant::now();
    validate(system, settings)?;
    let asked = System { properties: selected(system, &settings.asked_or_assumed())?, ..system.clone() };
    let lists_well_defined =
        asked.properties.len() == 1 || settings.properties.iter().any(|name| name == "well_defined");
    let question =
        portfolio::Question { system: &asked, settings, insists_on_well_defined: lists_well_defined };
    let mut report = match settings.hunt {
        Some(seed) => hunt::check(&question, seed, on_outcome)?,
        None => temporal::check(&question, on_outcome)?,
    };
    report
        .outcomes
        .retain(|outcome| !settings.assume.contains(&outcome.property) || !outcome.traces.is_empty());
    certify::add_well_definedness(&mut report.outcomes);
    if !lists_well_defined {
        report
            .outcomes
            .pop_if(|well_defined| matches!(well_defined.verdict, Verdict::Proved | Verdict::Bounded));
    }
    report.stats.seconds = started.elapsed().as_secs_f64();
    Ok(report)
}

/// Whether the settings make sense together, and for this system.
fn validate(system: &System, settings: &Settings) -> Result<(), Remark> {
    let invalid = |message: String| Err(Remark::new(Span::default(), message));
    if matches!(&settings.step, Some(StepSize::Fixed(step)) if !step.is_positive()) {
        return invalid("the step must be positive".into());
    }
    let samples = matches!(settings.engine, Engine::Auto | Engine::Explicit);
    if !samples && (settings.step.is_some() || settings.before.is_some()) {
        return invalid(
            "this engine works in dense time and with no bound, so it takes no step and no time bound".into(),
        );
    }
    if (settings.checkpoint.is_some() || settings.hunt.is_some()) && settings.engine != Engine::Explicit {
        return invalid("only the explicit engine hunts or keeps a checkpoint".into());
    }
    if settings.hunt.is_some() && (settings.checkpoint.is_some() || settings.solutions.get() > 1) {
        return invalid("a hunt keeps no checkpoint, and finds one trace for each property".into());
    }
    if settings.depth.is_some() && settings.engine != Engine::Bmc {
        return invalid("only the bmc engine takes a depth".into());
    }
    if !settings.assume.is_empty() && settings.engine != Engine::Induction {
        return invalid("only induction can assume a lemma".into());
    }
    if let Some(program) = &settings.solver {
        polytick_solver::External::new(program)
            .refute(&[], &settings.budget)
            .map_err(|why| Remark::new(Span::default(), why))?;
    }
    validate_bound(system, settings.before.as_ref())
}

/// Whether any state is earlier than a bound on time.
pub fn validate_bound(system: &System, before: Option<&polytick_ir::Num>) -> Result<(), Remark> {
    if let Some(before) = before.filter(|before| **before <= system.start_time) {
        let message = format!("no state is earlier than {before}: runs start at time {}", system.start_time);
        return Err(Remark::new(Span::default(), message));
    }
    Ok(())
}

/// The named properties in source order, or all the declared ones, and `well_defined` last.
pub fn selected(system: &System, names: &[String]) -> Result<Vec<Property>, Remark> {
    let built_in = Property::built_in();
    let known = || system.properties.iter().chain(&built_in).map(|property| property.name.as_str());
    if let Some(unknown) = names.iter().find(|name| known().all(|known| known != *name)) {
        return Err(Remark::new(Span::default(), unknown_name("property", unknown, known())));
    }
    let declared =
        system.properties.iter().filter(|property| names.is_empty() || names.contains(&property.name));
    let unasked = built_in
        .iter()
        .filter(|property| names.contains(&property.name) || matches!(property.claim, Claim::WellDefined));
    Ok(declared.chain(unasked).cloned().collect())
}

/// The [`selected`] properties that are about single states. A temporal one that says only that a condition
/// always holds becomes that lemma; any other is an error if it is named, and else is left out.
pub fn selected_of_states(system: &System, names: &[String]) -> Result<Vec<Property>, Remark> {
    let mut kept = Vec::new();
    for property in selected(system, names)? {
        let claim = if let Claim::Temporal(it) = &property.claim {
            it.as_lemma()
        } else {
            Some(property.claim.clone())
        };
        match claim {
            Some(claim) => kept.push(Property { claim, ..property }),
            None if names.is_empty() => {}
            None => {
                return Err(Remark::new(
                    property.span,
                    format!("`{}` is temporal, and only `check` decides it", property.name),
                ));
            }
        }
    }
    Ok(kept)
}

/// The system that starts wherever a condition holds. The parts of the state that the condition
/// does not read start as before.
pub fn start_where(system: &System, condition: &Checked) -> Result<System, Remark> {
    polytick_ir::start_where(system, condition).map_err(remark)
}

/// The [`selected`] properties as linear Horn clauses in the format of CHC-COMP. If they are
/// satisfiable, no lemma among them is violated and no `reachable` query has a witness.
pub fn horn_clauses(system: &System, names: &[String], budget: &Budget) -> Result<String, Remark> {
    let asked = System { properties: selected_of_states(system, names)?, ..system.clone() };
    polytick_cegar::export(&asked, budget).map_err(remark)
}

fn remark(error: InstanceError) -> Remark {
    match error {
        InstanceError::Invalid(remark) | InstanceError::Unsupported(remark) => remark,
        stopped @ InstanceError::Stopped => Remark::new(Span::default(), stopped.to_string()),
    }
}
