//! Algebraic laws, and agreement with the membership of points.

use polytick_number::Num;
use polytick_polyhedra::{Affine, Constraint, Jump, Polyhedron, Rates, Relation, Union};

use crate::random::for_seeds;

pub fn same(a: &Polyhedron, b: &Polyhedron) -> bool {
    a.contains(b) && b.contains(a)
}

fn same_union(a: &Union, b: &Union) -> bool {
    a.diff(b).is_empty() && b.diff(a).is_empty()
}

fn hold_at(constraints: &[Constraint], point: &[Num]) -> bool {
    constraints.iter().all(|constraint| constraint.holds_at(point))
}

/// Checks the minimal form with feasibility tests alone, which share no shortcut with minimisation.
fn assert_minimal(polyhedron: &Polyhedron) {
    let (constraints, space) = (polyhedron.constraints(), Polyhedron::universe(polyhedron.dimensions()));
    assert_eq!(constraints.len(), polyhedron.constraint_count());
    assert!(polyhedron.contains_point(&polyhedron.point()), "{polyhedron:?}");
    for (position, constraint) in constraints.iter().enumerate() {
        let with = |replacement: Constraint| {
            let mut changed = constraints.clone();
            changed[position] = replacement;
            space.meets(&changed)
        };
        assert!(
            constraint.negations().into_iter().any(with),
            "{constraint:?} is redundant in {polyhedron:?}"
        );
        let is_loose = with(Constraint::new(constraint.form(), Relation::Below));
        assert!(is_loose || constraint.relation() == Relation::Equal, "{polyhedron:?} hides an equation");
    }
}

#[test]
fn constraints_keep_their_meaning() {
    for_seeds(500, |random| {
        let (form, other) = (random.form(random.dimensions), random.form(random.dimensions));
        let constraint = random.constraint(random.dimensions);
        let scaled = constraint.form().scale(&Num::ratio(7, 3));
        assert_eq!(Constraint::new(&scaled, constraint.relation()), constraint);
        for point in random.points() {
            assert_eq!((&form - &other).at(&point), form.at(&point) - other.at(&point));
            assert_eq!(
                Constraint::new(&form, Relation::Below).holds_at(&point),
                form.at(&point).is_negative()
            );
            let failures = constraint.negations().iter().filter(|negation| negation.holds_at(&point)).count();
            assert_eq!(failures, usize::from(!constraint.holds_at(&point)));
            assert_eq!(hold_at(&constraint.inequalities(), &point), constraint.holds_at(&point));
        }
    });
}

#[test]
fn intersections_hold_the_common_points() {
    for_seeds(2000, |random| {
        let (a, b, added) = (random.polyhedron(), random.polyhedron(), random.constraints(5));
        let (met, common) = (a.meet(&added), a.intersection(&b));
        assert_eq!((a.meets(&added), a.intersects(&b)), (met.is_some(), common.is_some()));
        [&met, &common].into_iter().flatten().chain([&a]).for_each(assert_minimal);
        assert_eq!(b.contains(&a), common.as_ref().is_some_and(|common| same(common, &a)));
        for point in random.points() {
            let holds = |set: &Option<Polyhedron>| set.as_ref().is_some_and(|set| set.contains_point(&point));
            assert_eq!(holds(&met), a.contains_point(&point) && hold_at(&added, &point));
            assert_eq!(holds(&common), a.contains_point(&point) && b.contains_point(&point));
        }
    });
}

#[test]
fn many_rows_through_one_vertex_are_minimised() {
    for_seeds(60, |random| {
        random.dimensions = 14;
        let inside: Vec<_> = (1..=14).map(Num::int).collect();
        let through_origin = |row: &Constraint| {
            let form = row.form() - &row.form().constant().clone().into();
            let form = if form.at(&inside).is_positive() { -&form } else { form };
            let relation = if form.at(&inside).is_zero() { Relation::AtMost } else { row.relation() };
            Constraint::new(&form, relation.max(Relation::AtMost))
        };
        let rows: Vec<_> = random.constraints(120).iter().map(through_origin).collect();
        let cone = Polyhedron::new(14, &rows).unwrap();
        assert_minimal(&cone);
        let mut examiner = cone.examiner();
        assert!(rows.iter().all(|row| examiner.judge(row) == Some(true)));
    });
}

#[test]
fn a_warm_examiner_agrees_with_feasibility_tests() {
    for_seeds(1000, |random| {
        let polyhedron = random.polyhedron();
        let mut examiner = polyhedron.examiner();
        let can = |constraint: &Constraint| polyhedron.meets(std::slice::from_ref(constraint));
        for constraint in random.constraints(30).into_iter().chain(polyhedron.constraints()) {
            let (holds, fails) = (can(&constraint), constraint.negations().iter().any(can));
            assert_eq!(examiner.judge(&constraint), (holds != fails).then_some(holds));

            let (lower, upper) = examiner.bounds(constraint.form());
            let negated = lower.map(|bound| (-bound.value, bound.attained));
            let upper = upper.map(|bound| (bound.value, bound.attained));
            for (form, bound) in [(constraint.form().clone(), upper), (-constraint.form(), negated)] {
                let reaches =
                    |value: Num, relation| can(&Constraint::new(&(&Affine::from(value) - &form), relation));
                let Some((value, attained)) = bound else {
                    assert!(reaches("1e400".parse().unwrap(), Relation::Below));
                    continue;
                };
                assert!(reaches(&value - "1e-400".parse::<Num>().unwrap(), Relation::Below));
                assert!(!reaches(value.clone(), Relation::Below));
                assert_eq!(reaches(value, Relation::Equal), attained);
            }
        }
    });
}

#[test]
fn containment_does_not_depend_on_what_is_cached() {
    for_seeds(150, |random| {
        let base = random.polyhedron();
        let family: Vec<_> = (0..12).filter_map(|_| base.meet(&random.constraints(2))).collect();
        for smaller in family.iter().chain(&family) {
            let mut examiner = smaller.examiner();
            for larger in &family {
                let mut negations = larger.constraints().into_iter().flat_map(|row| row.negations());
                let is_subset = !negations.any(|negation| smaller.meets(&[negation]));
                assert_eq!((larger.contains(smaller), examiner.is_within(larger)), (is_subset, is_subset));
            }
        }
    });
}

#[test]
fn differences_are_disjoint_and_complete() {
    for_seeds(1000, |random| {
        let (a, b) = (random.polyhedron(), random.polyhedron());
        let pieces = a.minus(&b);
        for point in random.points().into_iter().chain(pieces.iter().map(Polyhedron::point)) {
            let holders = pieces.iter().filter(|piece| piece.contains_point(&point)).count();
            assert_eq!(holders, usize::from(a.contains_point(&point) && !b.contains_point(&point)));
        }
    });
}

#[test]
fn images_hold_the_points_that_have_an_origin() {
    for_seeds(1500, |random| {
        let (start, jump, within) = (random.polyhedron(), random.jump(), random.constraints(2));
        let (image, preimage) = (start.image(&jump, &within), start.preimage(&jump, &within));
        [&image, &preimage].into_iter().flatten().for_each(assert_minimal);
        for target in random.points().into_iter().take(6).chain(image.iter().map(Polyhedron::point)) {
            let origin = start.jump_origin(&jump, &target);
            let is_reached = image.as_ref().is_some_and(|image| image.contains_point(&target));
            assert_eq!(is_reached, origin.is_some() && hold_at(&within, &target));
            let Some(origin) = origin else { continue };
            assert!(start.contains_point(&origin) && hold_at(&jump.constraints, &origin));
            let mut moved = origin[..random.dimensions].to_vec();
            jump.assignments.iter().for_each(|(dimension, value)| moved[*dimension] = value.at(&origin));
            jump.forgets.iter().for_each(|&dimension| moved[dimension] = target[dimension].clone());
            assert_eq!(moved, target);
        }
        let other = random.polyhedron();
        let forwards = start.image(&jump, &other.constraints());
        assert_eq!(forwards.is_some(), other.preimage(&jump, &start.constraints()).is_some());
    });
}

#[test]
fn elapsing_holds_the_points_that_have_an_origin() {
    for_seeds(1000, |random| {
        let (start, within, is_compact) = (random.polyhedron(), random.constraints(2), random.flip());
        let derivatives = if is_compact { random.compact() } else { random.polyhedron() };
        let rates = Rates::new(&derivatives);
        assert!(rates.is_compact() || !is_compact);
        let positive = !rates.is_compact() || random.flip();
        let later = start.elapse(&rates, positive, &within);
        later.iter().for_each(assert_minimal);
        for target in random.points().into_iter().take(6).chain(later.iter().map(Polyhedron::point)) {
            let origin = start.elapse_origin(&rates, positive, &target);
            let is_reached = later.as_ref().is_some_and(|later| later.contains_point(&target));
            assert_eq!(is_reached, origin.is_some() && hold_at(&within, &target));
            let Some((duration, origin)) = origin else { continue };
            assert!(start.contains_point(&origin) && !duration.is_negative());
            if duration.is_zero() {
                assert!(!positive && origin == target);
            } else {
                let rate: Vec<_> =
                    target.iter().zip(&origin).map(|(to, from)| (to - from) / &duration).collect();
                assert!(derivatives.contains_point(&rate));
            }
        }
        let (other, reversed) = (random.polyhedron(), rates.reversed());
        let is_linked = start.elapse(&rates, positive, &other.constraints()).is_some();
        assert_eq!(is_linked, other.elapse(&reversed, positive, &start.constraints()).is_some());
        let earlier = start.elapse(&reversed, positive, &[]).unwrap();
        assert!(start.elapse_origin(&reversed, positive, &earlier.point()).is_some());
        assert!(same(&earlier, &earlier.elapse(&reversed, positive, &[]).unwrap()));
    });
}

#[test]
fn hulls_and_widening_are_nested() {
    for_seeds(600, |random| {
        let (a, b) = (random.polyhedron(), random.polyhedron());
        let (convex, coarse) = (a.convex_hull(&b), a.constraint_hull(&b));
        [&convex, &coarse].into_iter().for_each(assert_minimal);
        assert!(convex.contains(&a) && convex.contains(&b) && coarse.contains(&convex));
        assert!(a.widen(&coarse).contains(&coarse) && same(&a.widen(&a), &a));
        assert!(same(&a.constraint_hull(&a), &a) && same(&a.convex_hull(&a), &a));
        for constraint in random.constraints(10).iter().flat_map(Constraint::inequalities) {
            let holds = |set: &Polyhedron| set.examiner().judge(&constraint) == Some(true);
            assert_eq!(holds(&convex), holds(&a) && holds(&b));
        }
        for form in (0..random.dimensions).map(Affine::dimension) {
            assert_eq!(coarse.bounds(&form), convex.bounds(&form));
        }
    });
}

#[test]
fn unions_form_a_boolean_algebra() {
    for_seeds(300, |random| {
        let (a, b, c) = (random.union(), random.union(), random.union());
        let (and, or, diff) = (a.and(&b), a.or(&b), a.diff(&b));
        for point in random.points() {
            let (in_a, in_b) = (a.contains_point(&point), b.contains_point(&point));
            let found = [&and, &or, &diff].map(|union| union.contains_point(&point));
            assert_eq!(found, [in_a && in_b, in_a || in_b, in_a && !in_b]);
        }
        assert!(same_union(&diff.or(&and), &a) && diff.and(&b).is_empty());
        assert!(same_union(&c.and(&or), &c.and(&a).or(&c.and(&b))));
        assert!(same_union(&c.diff(&or), &c.diff(&a).diff(&b)));
        assert!(same_union(&or.simplified(), &or));
        assert_eq!(c.pieces().iter().all(|piece| or.covers(piece)), c.diff(&or).is_empty());
        let forgotten = random.some_dimensions(2);
        assert!(same_union(&or.forget(&forgotten), &a.forget(&forgotten).or(&b.forget(&forgotten))));
    });
}

#[test]
fn a_shattered_polyhedron_simplifies_to_one_piece() {
    for_seeds(400, |random| {
        let (whole, cutter) = (random.polyhedron(), random.polyhedron());
        let shards: Union = whole.minus(&cutter).into_iter().chain(whole.intersection(&cutter)).collect();
        assert!(shards.covers(&whole));
        assert!(matches!(shards.simplified().pieces(), [piece] if same(piece, &whole)));
    });
}

/// Dimensions that are equal modulo 64 look alike to the bit sets that skip work.
#[test]
fn results_do_not_depend_on_how_far_apart_the_dimensions_lie() {
    let spread_form = |form: &Affine| {
        Affine::new(
            form.terms().iter().map(|(at, factor)| (32 * at, factor.clone())),
            form.constant().clone(),
        )
    };
    let spread_all = |constraints: &[Constraint]| -> Vec<_> {
        constraints.iter().map(|row| Constraint::new(&spread_form(row.form()), row.relation())).collect()
    };
    let spread =
        |set: &Polyhedron| Polyhedron::new(32 * set.dimensions(), &spread_all(&set.constraints())).unwrap();
    for_seeds(400, |random| {
        let (start, rates, jump) = (random.polyhedron(), random.polyhedron(), random.jump());
        let spread_jump = Jump {
            auxiliaries: jump.auxiliaries,
            constraints: spread_all(&jump.constraints),
            assignments: jump.assignments.iter().map(|(at, value)| (32 * at, spread_form(value))).collect(),
            forgets: jump.forgets.iter().map(|at| 32 * at).collect(),
        };
        let results = |start: &Polyhedron, rates: &Polyhedron, jump| {
            let later = start.elapse(&Rates::new(rates), true, &[]);
            [start.image(jump, &[]), start.preimage(jump, &[]), later]
        };
        let far = results(&spread(&start), &spread(&rates), &spread_jump);
        for (near, far) in results(&start, &rates, &jump).into_iter().zip(far) {
            assert_eq!(near.is_some(), far.is_some());
            assert!(near.zip(far).is_none_or(|(near, far)| same(&spread(&near), &far)));
        }
    });
}
