//! The operators of `polytick-polyhedra`, on seeded walks through the regions of typical automata.

use std::hint::black_box;

use criterion::{Criterion, criterion_group, criterion_main};
use fastrand::Rng;
use polytick_number::Num;
use polytick_polyhedra::{Affine, Constraint, Jump, Polyhedron, Rates, Relation};

const STEPS: usize = 200;

/// A jump, then the passage of time within an invariant.
struct Step {
    jump: Jump,
    rates: Rates,
    invariant: Vec<Constraint>,
}

/// Steps that can be taken, each with the region that it starts from.
struct Walk(Vec<(Polyhedron, Step)>);

impl Walk {
    /// Starts over from `start` after every `depth` steps, and skips the steps that are not enabled.
    fn new(start: &[Constraint], dimensions: usize, depth: usize, step: impl Fn(&mut Rng) -> Step) -> Walk {
        let start = Polyhedron::new(dimensions, start).unwrap();
        let (mut rng, mut region, mut steps) = (Rng::with_seed(0), start.clone(), Vec::new());
        while steps.len() < STEPS {
            let step = step(&mut rng);
            if let Some(next) = step.take(&region) {
                steps.push((region, step));
                region = if steps.len() % depth == 0 { start.clone() } else { next };
            }
        }
        Walk(steps)
    }
}

impl Step {
    fn new(dimensions: usize, jump: Jump, flow: &[Constraint], invariant: Vec<Constraint>) -> Step {
        Step { jump, rates: Rates::new(&Polyhedron::new(dimensions, flow).unwrap()), invariant }
    }

    fn take(&self, region: &Polyhedron) -> Option<Polyhedron> {
        region.image(&self.jump, &self.invariant)?.elapse(&self.rates, false, &self.invariant)
    }
}

fn x(dimension: usize) -> Affine {
    Affine::dimension(dimension)
}

fn at_most(form: &Affine, limit: Num) -> Constraint {
    Constraint::new(&(form - &limit.into()), Relation::AtMost)
}

fn at_least(form: &Affine, limit: Num) -> Constraint {
    at_most(&-form, -limit)
}

fn between(form: &Affine, low: i64, high: i64, denominator: i64) -> [Constraint; 2] {
    [at_least(form, Num::ratio(low, denominator)), at_most(form, Num::ratio(high, denominator))]
}

fn cube(dimensions: usize, low: i64, high: i64) -> Vec<Constraint> {
    (0..dimensions).flat_map(|at| between(&x(at), low, high, 1)).collect()
}

fn guarded(guard: Constraint, assignments: Vec<(usize, Affine)>) -> Jump {
    Jump { constraints: vec![guard], assignments, ..Jump::default() }
}

/// Six clocks with rates from 1 to 2, as in Fischer's protocol.
fn drifting_clocks() -> Walk {
    Walk::new(&cube(6, 0, 0), 6, 12, |rng| {
        let (tested, reset) = (rng.usize(..6), rng.usize(..6));
        let wait = Num::ratio(21 * rng.i64(0..=1), 10);
        let jump = guarded(at_least(&x(tested), wait), vec![(reset, Affine::default())]);
        let invariant = rng.bool().then(|| at_most(&x(reset), Num::ONE));
        Step::new(6, jump, &cube(6, 1, 2), invariant.into_iter().collect())
    })
}

/// Eight cars whose speeds are bounded relative to the car ahead.
fn cruise_control() -> Walk {
    let gap = |car: usize| &x(car) - &x(car + 1);
    let start: Vec<_> =
        (0..8).flat_map(|car| between(&x(car), -3 * car as i64, -3 * car as i64, 1)).collect();
    Walk::new(&start, 8, 4, |rng| {
        let (mut flow, mut invariant) = (Vec::from(between(&x(0), 36, 36, 1)), Vec::new());
        for car in 0..7 {
            let is_recovering = rng.u8(..4) == 0;
            flow.extend(if is_recovering {
                between(&gap(car), 1, 3, 1)
            } else {
                between(&gap(car), -1, 1, 1)
            });
            flow.push(at_least(&x(car + 1), Num::ZERO));
            invariant.push(if is_recovering {
                at_most(&gap(car), Num::int(3))
            } else {
                at_least(&gap(car), Num::ONE)
            });
        }
        Step::new(8, guarded(at_most(&gap(rng.usize(..7)), Num::int(3)), Vec::new()), &flow, invariant)
    })
}

/// Twenty-one clocks that are set to one another with small offsets.
fn differences() -> Walk {
    Walk::new(&cube(21, 0, 1), 21, 40, |rng| {
        let mut clock = || rng.usize(..21);
        let (target, source, early, late) = (clock(), clock(), clock(), clock());
        let value = &x(source) + &Num::ratio(rng.i64(-9..=9), 1000).into();
        let jump = guarded(at_most(&(&x(early) - &x(late)), Num::ratio(1, 2)), vec![(target, value)]);
        Step::new(21, jump, &cube(21, 1, 1), vec![at_most(&x(target), Num::int(20))])
    })
}

/// Forty stopwatches, most of them tied by equations.
fn stopwatches() -> Walk {
    Walk::new(&cube(40, 0, 0), 40, 10, |rng| {
        let watch = rng.usize(..40);
        let rate = |at: usize| i64::from(at.is_multiple_of(2) || at == watch);
        let flow: Vec<_> = (0..40).flat_map(|at| between(&x(at), rate(at), rate(at), 1)).collect();
        let jump = guarded(at_least(&x(rng.usize(..40)), Num::ZERO), vec![(watch, Affine::default())]);
        Step::new(40, jump, &flow, vec![at_most(&x(watch), Num::int(rng.i64(1..=5)))])
    })
}

/// An object that crosses cells at decimal velocities, so that the coefficients keep growing.
fn navigation() -> Walk {
    Walk::new(&cube(4, 0, 1), 4, 20, |rng| {
        let mut flow = Vec::from(between(&x(0), 1, 1, 1));
        for axis in 1..4 {
            let speed = rng.i64(-130..=130);
            flow.extend(between(&x(axis), speed, speed + 7 * i64::from(axis == 1), 100));
        }
        let wall = rng.usize(1..4);
        let crossing = vec![(0, Affine::default()), (wall, Affine::default())];
        let jump = if rng.bool() { guarded(at_least(&x(wall), Num::ONE), crossing) } else { Jump::default() };
        Step::new(4, jump, &flow, cube(4, 0, 1))
    })
}

fn operators(criterion: &mut Criterion) {
    let walks = [
        ("drifting_clocks", drifting_clocks()),
        ("cruise_control", cruise_control()),
        ("differences", differences()),
        ("stopwatches", stopwatches()),
        ("navigation", navigation()),
    ];
    for (name, Walk(steps)) in &walks {
        let regions: Vec<_> = steps.iter().map(|(region, _)| region).collect();
        let mut measure = |operator: &str, work: &dyn Fn(&Polyhedron, &Step) -> usize| {
            criterion.bench_function(&format!("{name}/{operator}"), |bencher| {
                bencher
                    .iter(|| steps.iter().map(|(region, step)| work(black_box(region), step)).sum::<usize>());
            });
        };
        measure("post", &|region, step| step.take(region).iter().count());
        measure("judge", &|region, _| {
            let mut examiner = region.examiner();
            steps.iter().flat_map(|(_, step)| &step.invariant).filter_map(|atom| examiner.judge(atom)).count()
        });
        measure("is_within", &|region, _| {
            let mut examiner = region.examiner();
            regions.iter().filter(|stored| examiner.is_within(stored)).count()
        });
        measure("contains", &|region, _| regions.iter().filter(|stored| region.contains(stored)).count());
        measure("constraint_hull", &|region, _| region.constraint_hull(regions[2]).constraint_count());
    }
}

criterion_group!(benches, operators);
criterion_main!(benches);
