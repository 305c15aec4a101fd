//! Agreement with regions and with the explicit engine on random models.
//!
//! `POLYTICK_SEEDS=1000..5000` tries other models than the usual ones.

use std::time::Duration;

use polytick_cegar::{Answer, Method};
use polytick_explicit::{Ending, StepSize, search};
use polytick_ir::{InstanceError, Num, System};
use polytick_search::Crew;
use polytick_symbolic::{self as symbolic, Keep, Space};
use polytick_testing::{random_analog_automata, random_automata, random_linear_model, random_model, system};

use crate::{budget, is_reached, run, with_well_defined};

/// For a random model, which may have no end.
const SHORT: Duration = Duration::from_millis(300);

/// For each property, whether another engine has a trace, if it knows.
type Oracle = fn(&System) -> Option<Vec<Option<bool>>>;

fn regions(system: &System) -> Option<Vec<Option<bool>>> {
    let space = Space::new(system, &Keep::Needed(Vec::new()), &budget(SHORT)).ok()?;
    let job = symbolic::Job { crew: &Crew::new(1), insist_on_well_defined: true, certify: false };
    let verdict = |answer: &symbolic::Answer| match answer {
        symbolic::Answer::Never(_) => Some(false),
        symbolic::Answer::Reached(_) => Some(true),
        symbolic::Answer::Open(_) => None,
    };
    Some(symbolic::decide(&space, &job, &mut |_, _| {}).ok()?.answers.iter().map(verdict).collect())
}

/// Sampling proves nothing about time, or about a real that is chosen.
fn sampling(system: &System) -> Option<Vec<Option<bool>>> {
    let (crew, budget) = (Crew::new(1), budget(SHORT));
    let job = polytick_explicit::Job::new(StepSize::Fixed(Num::ratio(1, 2)), &crew, &budget);
    let job =
        polytick_explicit::Job { before: system.is_timed().then_some(Num::int(2)), warm_up: u64::MAX, ..job };
    let findings = search(system, &job, &mut |_, _| {}).ok()?;
    let is_discrete =
        system.components.iter().flat_map(|component| &component.transitions).all(|transition| {
            transition.chosen.is_empty()
                && transition.parameters.iter().all(|p| p.ty.is_integer() || p.ty.is_bool())
        });
    let is_whole = findings.ending == Ending::Complete && !system.is_timed() && is_discrete;
    let verdict = |has_trace| (has_trace || is_whole).then_some(has_trace);
    Some(findings.goals.iter().map(|goal| verdict(!goal.traces.is_empty())).collect())
}

/// Both answers must occur, and most that the oracle gives must be given too.
fn compare(count: u64, generate: impl Fn(u64) -> System, oracle: Oracle) {
    let seeds = std::env::var("POLYTICK_SEEDS").map_or(0..count, |range| {
        let (first, end) = range.split_once("..").expect("the seeds are a range");
        first.parse().unwrap()..end.parse().unwrap()
    });
    let (mut agreed, mut open) = ([0, 0], 0);
    for seed in seeds {
        let system = with_well_defined(generate(seed));
        let Some(expected) = oracle(&system) else { continue };
        let answers = match run(&system, Method::Cegar, 1 + seed as usize % 2, SHORT) {
            Err(InstanceError::Unsupported(_) | InstanceError::Stopped) => continue,
            decision => decision.unwrap_or_else(|error| panic!("seed {seed}: {error}")).answers,
        };
        for ((answer, expected), property) in answers.iter().zip(expected).zip(&system.properties) {
            if let Answer::Open(why) = answer {
                eprintln!("seed {seed} {} {expected:?}: {why}", property.name);
            }
            match (is_reached(answer), expected) {
                (Some(found), Some(expected)) => {
                    assert_eq!(found, expected, "`{}` of seed {seed}", property.name);
                    agreed[usize::from(found)] += 1;
                }
                (Some(found), None) => agreed[usize::from(found)] += 1,
                (None, expected) => open += usize::from(expected.is_some()),
            }
        }
    }
    assert!(agreed.iter().all(|count| *count > 0) && open < agreed[0] + agreed[1], "{agreed:?}, {open} open");
}

#[test]
fn linear_models_agree_with_regions() {
    compare(40, |seed| system(&random_linear_model(seed)), regions);
}

#[test]
fn analog_automata_agree_with_regions() {
    compare(40, random_analog_automata, regions);
}

#[test]
fn structured_models_agree_with_sampling() {
    compare(30, |seed| system(&random_model(seed)), sampling);
}

#[test]
fn automata_that_meet_agree_with_sampling() {
    compare(15, random_automata, sampling);
}
