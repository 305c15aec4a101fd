//! The visited set, in states per second on one thread.

use criterion::{BenchmarkId, Criterion, SamplingMode, Throughput, criterion_group, criterion_main};
use polytick_search::{Budget, Crew, MARK, Prober, Visited};

/// Enough for the table to outgrow the caches.
const STATES: u64 = 1 << 21;

/// The states that are probed at once.
const BATCH: usize = 1 << 10;

/// Inserts the states, and grows the set whenever it asks for that.
fn insert_all(visited: &mut Visited, states: &[u64], width: usize, crew: &Crew, budget: &Budget) {
    let (mut prober, mut fresh) = (Prober::default(), Vec::new());
    for batch in states.chunks(BATCH * width) {
        fresh.clear();
        while !visited.insert(batch, &mut fresh, &mut prober) {
            visited.release(&mut prober);
            visited.grow(crew, budget).expect("the table fits in memory");
        }
    }
    visited.release(&mut prober);
    assert_eq!(visited.count() as u64, STATES);
}

fn visited(criterion: &mut Criterion) {
    let (crew, budget) = (Crew::new(1), Budget::default());
    let mut group = criterion.benchmark_group("visited");
    group.sample_size(10).sampling_mode(SamplingMode::Flat).throughput(Throughput::Elements(STATES));
    for width in [1, 2, 4] {
        let states: Vec<_> = (0..STATES * width as u64).map(|word| MARK | word).collect();
        let filled = || {
            let mut visited = Visited::new(width, &budget).expect("the table fits in memory");
            insert_all(&mut visited, &states, width, &crew, &budget);
            visited
        };
        group.bench_function(BenchmarkId::new("new states", width), |bencher| bencher.iter(filled));
        let mut full = filled();
        group.bench_function(BenchmarkId::new("known states", width), |bencher| {
            bencher.iter(|| insert_all(&mut full, &states, width, &crew, &budget))
        });
    }
    group.finish();
}

criterion_group!(benches, visited);
criterion_main!(benches);
