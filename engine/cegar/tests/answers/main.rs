//! The answers of the engine on known models, and on random ones against the other engines.

mod known;
mod random;

use std::time::Duration;

use polytick_cegar::{Answer, Decision, Job, Method, decide};
use polytick_ir::{Claim, InstanceError, Property, System};
use polytick_search::Budget;

fn budget(time: Duration) -> Budget {
    Budget::new(Some(time), Some(u64::MAX))
}

fn with_well_defined(mut system: System) -> System {
    let built_in = Property::built_in().into_iter();
    system.properties.extend(built_in.filter(|property| matches!(property.claim, Claim::WellDefined)));
    system
}

/// Also checks that the listener hears of exactly the traces.
fn run(system: &System, method: Method, threads: usize, time: Duration) -> Result<Decision, InstanceError> {
    let (budget, mut heard) = (budget(time), Vec::new());
    let job = Job { method, threads, budget: &budget, external: None };
    let decision = decide(system, &job, &mut |at, _| heard.push(at))?;
    heard.sort_unstable();
    let reached = (0..decision.answers.len()).filter(|at| is_reached(&decision.answers[*at]) == Some(true));
    assert_eq!(heard, reached.collect::<Vec<_>>());
    Ok(decision)
}

fn is_reached(answer: &Answer) -> Option<bool> {
    match answer {
        Answer::Never(_) => Some(false),
        Answer::Reached(_) => Some(true),
        Answer::NoneWithin(_) | Answer::Open(_) => None,
    }
}
