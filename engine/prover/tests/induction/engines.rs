//! Each engine on its own, with its answers in one form.

use std::time::Duration;

use polytick_explicit::StepSize;
use polytick_ir::{Claim, Num, Property, System};
use polytick_prover::{Job, Standing, induct};
use polytick_search::{Budget, Crew};
use polytick_symbolic::{Keep, Space};

/// What an engine says about the states that answer a property.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Said {
    Never,
    Reached,
    Nothing,
}

/// The system with `well_defined` as its last property, as the engines expect it.
pub fn with_well_defined(mut system: System) -> System {
    let built_in = Property::built_in().into_iter();
    system.properties.extend(built_in.filter(|property| matches!(property.claim, Claim::WellDefined)));
    system
}

pub fn budget(milliseconds: u64) -> Budget {
    Budget::new(Some(Duration::from_millis(milliseconds)), None)
}

pub fn job<'a>(crew: &'a Crew, budget: &'a Budget) -> Job<'a> {
    Job { crew, budget, infer: true, assumed: Vec::new(), external: None }
}

/// A proof counts only together with that of `well_defined`.
fn said(system: &System, never: Vec<bool>, reached: &[usize]) -> Vec<Said> {
    let one = |goal: usize| match never.last() {
        _ if reached.contains(&goal) => Said::Reached,
        Some(true) if never[goal] => Said::Never,
        _ => Said::Nothing,
    };
    (0..system.properties.len()).map(one).collect()
}

/// With no search for traces first, which would hide a wrong proof.
pub fn induction(system: &System, milliseconds: u64) -> Vec<Said> {
    let proof = induct(system, &job(&Crew::new(1), &budget(milliseconds))).unwrap();
    said(system, proof.standings.iter().map(|standing| matches!(standing, Standing::Never(_))).collect(), &[])
}

pub fn regions(system: &System, milliseconds: u64) -> Vec<Said> {
    let (crew, budget, mut reached) = (Crew::new(1), budget(milliseconds), Vec::new());
    let job = polytick_symbolic::Job { crew: &crew, insist_on_well_defined: true, certify: false };
    let answers = Space::new(system, &Keep::Needed(Vec::new()), &budget)
        .and_then(|space| polytick_symbolic::decide(&space, &job, &mut |goal, _| reached.push(goal)))
        .map_or(Vec::new(), |decision| decision.answers);
    let never = answers.iter().map(|answer| matches!(answer, polytick_symbolic::Answer::Never(_)));
    said(system, never.collect(), &reached)
}

pub fn cegar(system: &System, milliseconds: u64) -> Vec<Said> {
    let (budget, mut reached) = (budget(milliseconds), Vec::new());
    let job = polytick_cegar::Job {
        method: polytick_cegar::Method::Cegar,
        threads: 1,
        budget: &budget,
        external: None,
    };
    let answers = polytick_cegar::decide(system, &job, &mut |goal, _| reached.push(goal))
        .map_or(Vec::new(), |decision| decision.answers);
    let never = answers.iter().map(|answer| matches!(answer, polytick_cegar::Answer::Never(_)));
    said(system, never.collect(), &reached)
}

/// Only its traces count.
pub fn sampling(system: &System, milliseconds: u64) -> Vec<Said> {
    let (crew, budget, mut reached) = (Crew::new(1), budget(milliseconds), Vec::new());
    let job = polytick_explicit::Job::new(StepSize::Fixed(Num::ONE), &crew, &budget);
    // A model that cannot be sampled has no traces.
    _ = polytick_explicit::search(system, &job, &mut |goal, _| reached.push(goal));
    said(system, Vec::new(), &reached)
}

/// For each property, what any of the engines says. Panics if two contradict each other.
#[track_caller]
pub fn agreed(answers: &[Vec<Said>], subject: &str) -> Vec<Said> {
    let one = |goal: usize| {
        let mut decided = answers.iter().map(|engine| engine[goal]).filter(|said| *said != Said::Nothing);
        let first = decided.next().unwrap_or(Said::Nothing);
        assert!(decided.all(|other| other == first), "property {goal}: {answers:?}\n{subject}");
        first
    };
    (0..answers[0].len()).map(one).collect()
}
