//! Successor generation, in transitions per second of a whole search on one thread.
//!
//! The compiled searches are large, so that compilation is a small part of their time.

use criterion::{Criterion, SamplingMode, Throughput, criterion_group, criterion_main};
use polytick_explicit::{Ending, Job, StepSize, search};
use polytick_frontends::{Request, load_mhots};
use polytick_ir::Num;
use polytick_search::{Budget, Crew};

const PLATOON: &str = include_str!("../../datasets/platoon.mhots");

fn successors(criterion: &mut Criterion) {
    let mut system =
        load_mhots("platoon.mhots", PLATOON, &Request::default()).expect("the platoon loads").system;
    // A search ends once all its properties are answered, and so never if it has none.
    system.properties.clear();
    let (crew, budget) = (Crew::new(1), Budget::default());
    let plain = Job::new(StepSize::Fixed(Num::ONE), &crew, &budget);
    let mut group = criterion.benchmark_group("successors");
    group.sample_size(10).sampling_mode(SamplingMode::Flat);
    for (name, compiled, before) in [("compiled", true, 20), ("exact", false, 5)] {
        let warm_up = if compiled { plain.warm_up } else { u64::MAX };
        let job = Job { before: Some(Num::int(before)), warm_up, ..plain.clone() };
        let run = || search(&system, &job, &mut |_, _| {}).expect("the platoon has an initial state");
        let findings = run();
        assert_eq!((findings.ending, findings.compiled), (Ending::Complete, compiled));
        group.throughput(Throughput::Elements(findings.transitions));
        group.bench_function(name, |bencher| bencher.iter(run));
    }
    group.finish();
}

criterion_group!(benches, successors);
criterion_main!(benches);
