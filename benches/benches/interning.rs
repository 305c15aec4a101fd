//! Building terms, which simplifies and interns them.

use std::hint::black_box;

use criterion::{Criterion, criterion_group, criterion_main};
use polytick_ir::{Term, Type, VarId};

/// The guard `x0 + 2 * x1 + ... <= limit && x0 * x1 > limit`.
fn guard(variables: &[Term], limit: i64) -> Term {
    let weighted = (1..).zip(variables).map(|(weight, variable)| Term::int(weight) * *variable);
    let sum = weighted.fold(Term::int(0), |sum, part| sum + part);
    sum.le(Term::int(limit)) & (variables[0] * variables[1]).gt(Term::int(limit))
}

fn interning(criterion: &mut Criterion) {
    let variables: Vec<_> = (0..4).map(|id| Term::var(VarId(id), Type::real())).collect();
    let mut group = criterion.benchmark_group("interning");
    group.bench_function("known literal", |bencher| bencher.iter(|| Term::int(black_box(1_000_003))));
    group.bench_function("known guard", |bencher| bencher.iter(|| guard(&variables, black_box(7))));
    let mut limit = 7;
    group.bench_function("new guard", |bencher| {
        bencher.iter(|| {
            limit += 1;
            guard(&variables, limit)
        })
    });
    group.finish();
}

criterion_group!(benches, interning);
criterion_main!(benches);
