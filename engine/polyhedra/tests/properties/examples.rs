//! Corner cases that random polyhedra seldom hit.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use polytick_number::Num;
use polytick_polyhedra::Relation::{AtMost, Below, Equal};
use polytick_polyhedra::{Affine, Constraint, Polyhedron, Rates, Relation, Union, interruptible};

use crate::laws::same;

/// Each row holds the coefficients and then the constant.
fn set<const WIDTH: usize>(rows: &[([i64; WIDTH], Relation)]) -> Polyhedron {
    let constraint = |(row, relation): &([i64; WIDTH], Relation)| {
        let terms = row[..WIDTH - 1].iter().map(|&coefficient| Num::int(coefficient)).enumerate();
        Constraint::new(&Affine::new(terms, Num::int(row[WIDTH - 1])), *relation)
    };
    Polyhedron::new(WIDTH - 1, &rows.iter().map(constraint).collect::<Vec<_>>()).unwrap()
}

#[test]
fn a_strict_row_that_cuts_off_only_a_vertex_is_kept_once() {
    let quadrant = [([-1, 0, 0], AtMost), ([0, -1, 0], AtMost)];
    let cut =
        set(&[quadrant[0], quadrant[1], ([-1, -1, 0], Below), ([-1, -9, 0], Below), ([-9, -1, 0], Below)]);
    assert_eq!(cut.constraint_count(), 3);
    assert!(!cut.contains_point(&[Num::ZERO, Num::ZERO]) && !cut.contains(&set(&quadrant)));

    let sides = [set(&[([-1, 0, 0], Below), quadrant[1]]), set(&[quadrant[0], ([0, -1, 0], Below)])];
    assert!(matches!(Union::from_iter(sides).simplified().pieces(), [piece] if same(piece, &cut)));
}

#[test]
fn a_cycle_of_inequalities_becomes_equations() {
    let cycle = set(&[([1, -1, 0, 0], AtMost), ([0, 1, -1, 0], AtMost), ([-1, 0, 1, 0], AtMost)]);
    assert_eq!(cycle.constraints().iter().map(Constraint::relation).collect::<Vec<_>>(), [Equal, Equal]);
}

#[test]
fn strict_and_unbounded_rates_need_time_to_move() {
    let origin = set(&[([1, 0, 0], Equal), ([0, 1, 0], Equal)]);
    let strict = Rates::new(&set(&[([1, 0, -1], Equal), ([0, -1, 0], Below), ([0, 1, -1], AtMost)]));
    let unbounded = Rates::new(&set(&[([1, 0, -1], Equal)]));
    assert!(!strict.is_compact() && !unbounded.is_compact());
    let wedge = set(&[([0, -1, 0], Below), ([-1, 1, 0], AtMost)]);
    assert!(same(&origin.elapse(&strict, true, &[]).unwrap(), &wedge));
    assert!(same(&origin.elapse(&unbounded, true, &[]).unwrap(), &set(&[([-1, 0, 0], Below)])));
}

#[test]
fn the_constraint_hull_keeps_the_affine_hull() {
    let point = |x: i64, y: i64| set(&[([1, 0, -x], Equal), ([0, 1, -y], Equal)]);
    let segment = set(&[([2, -1, 0], Equal), ([-1, 0, 0], AtMost), ([1, 0, -1], AtMost)]);
    assert!(same(&point(0, 0).constraint_hull(&point(1, 2)), &segment));
}

#[test]
fn points_are_simple() {
    let point = |rows: &[([i64; 2], Relation)]| set(rows).point()[0].to_string();
    assert_eq!(point(&[]), "0");
    assert_eq!(point(&[([-1, 3], AtMost)]), "3");
    assert_eq!(point(&[([1, 3], Below)]), "-4");
    assert_eq!(point(&[([-7, 1], AtMost), ([1, -1], Below)]), "1/2");
}

#[test]
fn the_least_machine_word_is_exact() {
    let extreme = set(&[([i64::MIN, i64::MIN, 1], AtMost), ([1, 0, i64::MIN], Equal)]);
    let lowest = extreme.bounds(&Affine::dimension(1)).0.unwrap().value;
    assert_eq!(lowest, Num::int(i64::MIN) - Num::ONE / Num::int(i64::MIN));
    assert_eq!(extreme.bits(), 126);
}

#[test]
fn a_hopeless_projection_can_be_interrupted() {
    let mut rng = fastrand::Rng::with_seed(0);
    let row = |_| (std::array::from_fn(|at| if at == 20 { -100 } else { rng.i64(-9..=9) }), AtMost);
    let dense = set::<21>(&(0..60).map(row).collect::<Vec<_>>());
    let polls = AtomicUsize::new(0);
    let should_stop: Arc<dyn Fn() -> bool + Send + Sync> = Arc::new(move || polls.fetch_add(1, Relaxed) > 0);
    assert!(interruptible(&should_stop, || dense.forget(&(0..10).collect::<Vec<_>>())).is_none());
    assert!(dense.intersection(&dense).is_some_and(|again| same(&again, &dense)));
    let never: Arc<dyn Fn() -> bool + Send + Sync> = Arc::new(|| false);
    assert_eq!(interruptible(&never, || dense.intersects(&dense)), Some(true));
}
