//! Random models, against the traces of sampling and regions.

use polytick_ir::System;
use polytick_testing::{random_automata, random_linear_model, random_model, system};

use crate::engines::{Said, agreed, induction, regions, sampling, with_well_defined};

/// Also fails if few properties were proved or few refuted, since agreement would then say little.
fn compare(seeds: u64, model: impl Fn(u64) -> (System, String)) {
    let (mut proved, mut refuted) = (0, 0);
    for seed in 0..seeds {
        let (system, text) = model(seed);
        let system = with_well_defined(system);
        let answers = [induction(&system, 200), sampling(&system, 30), regions(&system, 60)];
        let all = agreed(&answers, &format!("seed {seed}\n{text}"));
        proved += answers[0].iter().filter(|said| **said == Said::Never).count() as u64;
        refuted += all.iter().filter(|said| **said == Said::Reached).count() as u64;
    }
    assert!(proved > seeds / 8 && refuted > seeds / 8, "{proved} proved, {refuted} refuted");
}

fn from_text(text: String) -> (System, String) {
    (system(&text), text)
}

#[test]
fn models_with_data_and_faults() {
    compare(60, |seed| from_text(random_model(seed)));
}

#[test]
fn linear_hybrid_models() {
    compare(60, |seed| from_text(random_linear_model(seed)));
}

/// Induction follows no flows that locations give, so those of the first one hold everywhere.
fn with_common_flows(mut system: System) -> System {
    for component in &mut system.components {
        for (at, location) in
            component.automaton.iter_mut().flat_map(|automaton| &mut automaton.locations).enumerate()
        {
            let flows = std::mem::take(&mut location.flows);
            component.dynamics.flows.extend(flows.into_iter().filter(|_| at == 0));
        }
    }
    system
}

#[test]
fn automata() {
    compare(40, |seed| (with_common_flows(random_automata(seed)), String::new()));
}
