//! Running the engine on a model, and on many random ones.

use std::ops::Range;
use std::time::Duration;

use polytick_ir::{Claim, NO_INITIAL_STATE, Property, System, Term};
use polytick_search::{Budget, Crew};
use polytick_symbolic::{Answer, Failure, Job, Keep, Space, decide};
use polytick_testing::{random_analog_automata, random_linear_model, system};

/// For a random model, which may have no end.
pub const SHORT: Duration = Duration::from_millis(400);

pub const NEEDED: Keep = Keep::Needed(Vec::new());

/// A random model, with `well_defined` as its last property.
pub struct Sample {
    pub seed: u64,
    pub system: System,
}

pub fn budget(time: Duration) -> Budget {
    Budget::new(Some(time), Some(u64::MAX))
}

pub fn with_well_defined(mut system: System) -> System {
    let built_in = Property::built_in().into_iter();
    system.properties.extend(built_in.filter(|property| matches!(property.claim, Claim::WellDefined)));
    system
}

pub fn answers(system: &System, keep: &Keep, threads: usize, time: Duration) -> Result<Vec<Answer>, Failure> {
    let job = Job { crew: &Crew::new(threads), insist_on_well_defined: true, certify: false };
    Ok(decide(&Space::new(system, keep, &budget(time))?, &job, &mut |_, _| {})?.answers)
}

/// Whether the property has a trace; `None` if time ran out, which alone may leave it open.
pub fn is_reached(answer: &Answer) -> Option<bool> {
    match answer {
        Answer::Never(_) => Some(false),
        Answer::Reached(_) => Some(true),
        Answer::Open(reason) => {
            assert!(reason.to_string().starts_with("time limit"), "open, because {reason}");
            None
        }
    }
}

/// The states that refute a lemma of the space, or witness a query.
pub fn goal(space: &Space, property: usize) -> Option<Term> {
    match &space.instance().properties[property].claim {
        Claim::Always { condition, .. } => Some(!condition.term),
        Claim::Reachable(condition) => Some(condition.term),
        _ => None,
    }
}

pub fn seeds(usual: Range<u64>) -> Range<u64> {
    let Ok(range) = std::env::var("POLYTICK_SEEDS") else { return usual };
    let (first, end) = range.split_once("..").expect("the seeds are a range");
    first.parse().unwrap()..end.parse().unwrap()
}

/// Tests two models for each seed. A test gives up on a model if time runs out, which most must not.
pub fn for_random_models(usual: Range<u64>, test: impl Fn(&Sample) -> Result<(), Failure>) {
    let (mut finished, mut given_up, mut failed) = (0, 0, Vec::new());
    for seed in seeds(usual) {
        let text = random_linear_model(seed);
        for (system, shown) in [(system(&text), &*text), (random_analog_automata(seed), "analog automata")] {
            let sample = Sample { seed, system: with_well_defined(system) };
            let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| match test(&sample) {
                Ok(()) => true,
                Err(Failure::Exhausted(_)) => false,
                Err(Failure::Invalid(remark)) if remark.to_string() == NO_INITIAL_STATE => false,
                Err(failure) => panic!("{failure}"),
            }));
            match outcome {
                Ok(true) => finished += 1,
                Ok(false) => given_up += 1,
                Err(_) => {
                    eprintln!("in seed {seed}:\n{shown}\n");
                    failed.push(seed);
                }
            }
        }
    }
    assert!(failed.is_empty(), "seeds {failed:?} fail");
    assert!(finished > given_up, "{finished} models were finished, and {given_up} given up");
}
