//! The laws of the region operators, on regions of random models.

use fastrand::Rng;
use polytick_ir::{Evaluator, Num, State, Term};
use polytick_symbolic::{Failure, Keep, Region, Space};

use crate::support::{SHORT, Sample, budget, for_random_models, goal};
use crate::walk::{displaced, walks};

/// A condition of the model, widened and cut by random ones.
fn condition(space: &Space, rng: &mut Rng) -> Term {
    let instance = space.instance();
    let reals: Vec<_> =
        instance.declared().filter(|(id, _)| space.is_dimension(*id)).map(|(_, v)| v.term).collect();
    let mut atom = || {
        let mut pick = || *rng.choice(&reals).unwrap() * Term::int(rng.i64(-1..=2));
        let (left, bound) = (pick() + pick(), Term::int(rng.i64(0..=2)));
        [left.le(bound), left.lt(bound), left.gt(bound), left.equals(bound)][rng.usize(..4)]
    };
    let (wider, cut) = (atom() & atom(), atom());
    // Counters are pinned, which keeps the discrete states few.
    let is_counter = |name: &str| ["fuel", "count"].contains(&name);
    let counters = instance.variables.iter().filter(|variable| is_counter(&variable.name));
    let few = Term::all(counters.map(|counter| counter.term.le(Term::int(1))));
    (goal(space, rng.usize(..2)).unwrap() | wider) & cut & few
}

fn point(space: &Space, state: &State) -> Result<Region, Failure> {
    let values = space.instance().lower(state).unwrap();
    let scalars = space.instance().variables.iter().zip(values);
    space
        .region(Term::all(scalars.map(|(scalar, value)| scalar.term.equals(value.to_term(scalar.term.ty())))))
}

fn same(a: &Region, b: &Region) -> bool {
    a.includes(b) && b.includes(a)
}

#[test]
fn and_or_and_diff_obey_their_laws_and_membership() {
    for_random_models(0..30, |Sample { seed, system }| {
        let (space, mut rng) = (Space::new(system, &Keep::All, &budget(SHORT))?, Rng::with_seed(*seed));
        let [p, q, r] = [(); 3].map(|()| condition(&space, &mut rng));
        let (a, b, c) = (space.region(p)?, space.region(q)?, space.region(r)?);
        let (and, or, diff) = (a.and(&b), a.or(&b), a.diff(&b));
        assert!(same(&and, &b.and(&a)) && same(&or, &b.or(&a)));
        assert!(same(&and, &space.restrict(&a, q)?) && same(&diff, &space.restrict(&a, !q)?));
        assert!(same(&diff.or(&and), &a) && diff.and(&b).is_empty() && a.diff(&a).is_empty());
        assert!(same(&or.and(&c), &a.and(&c).or(&b.and(&c))));
        assert!(same(&c.diff(&or), &c.diff(&a).diff(&b)));
        assert!(same(&c.diff(&and), &c.diff(&a).or(&c.diff(&b))));
        assert_eq!(b.includes(&a), diff.is_empty());
        assert!(a.weak_diff(&b).includes(&diff) && a.includes(&a.weak_diff(&b)) && or.hull().includes(&or));
        assert!(same(&space.region(space.condition(&diff))?, &diff));
        for state in walks(system, *seed).states.iter().map(|state| displaced(system, state, &mut rng)) {
            let values = space.instance().lower(&state).unwrap();
            let [in_a, in_b] = [p, q].map(|term| Evaluator::new(&values, Num::ZERO).holds(term).unwrap());
            let found = [&a, &and, &or, &diff].map(|region| space.member(&state, region));
            assert_eq!(found, [in_a, in_a && in_b, in_a || in_b, in_a && !in_b], "{state:?}");
        }
        Ok(())
    });
}

#[test]
fn pre_and_post_are_dual_and_distribute_over_or() {
    for_random_models(100..130, |Sample { seed, system }| {
        let (space, mut rng) = (Space::new(system, &Keep::All, &budget(2 * SHORT))?, Rng::with_seed(*seed));
        let [a, b] = [(); 2].map(|()| space.region(condition(&space, &mut rng)));
        let (a, b) = (a?, b?);
        let (after, before) = (space.post(&a)?, space.pre(&b)?);
        let (ends, starts) = (after.and(&b), a.and(&before));
        assert_eq!(ends.is_empty(), starts.is_empty());
        let (forth, back) = (space.post(&starts)?, space.pre(&ends)?);
        let (rest_after, rest_before) = (space.post(&a.diff(&before))?, space.pre(&b.diff(&after))?);
        let posts = (space.post(&a.or(&b))?, after.or(&space.post(&b)?));
        let pres = (space.pre(&a.or(&b))?, before.or(&space.pre(&a)?));
        let laws = space.guarded(|| {
            Ok([
                forth.includes(&ends) && back.includes(&starts),
                rest_after.and(&b).is_empty() && rest_before.and(&a).is_empty(),
                same(&posts.0, &posts.1),
                same(&pres.0, &pres.1),
            ])
        })?;
        assert_eq!(laws, [true; 4]);
        Ok(())
    });
}

#[test]
fn each_step_of_a_run_is_in_post_and_in_pre() {
    for_random_models(200..225, |Sample { seed, system }| {
        let space = Space::new(system, &Keep::All, &budget(2 * SHORT))?;
        // Pre cannot list the earlier values of a real that is part of the discrete state.
        let is_listed = |(id, scalar): (_, &polytick_ir::Scalar)| {
            space.is_dimension(id) || scalar.term.ty().is_bool() || scalar.term.ty().is_integer()
        };
        let has_pre = space.instance().declared().all(is_listed);
        for (before, after) in walks(system, *seed).steps.iter().step_by(4) {
            assert!(space.member(after, &space.post(&point(&space, before)?)?), "{before:?} to {after:?}");
            let is_in_pre = !has_pre || space.member(before, &space.pre(&point(&space, after)?)?);
            assert!(is_in_pre, "{after:?} from {before:?}");
        }
        Ok(())
    });
}
