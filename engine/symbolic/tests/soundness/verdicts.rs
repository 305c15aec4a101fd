//! Reachable sets and answers on random models, against every other way to get them.

use std::cell::Cell;

use polytick_explicit::{Job, StepSize, search};
use polytick_ir::{Interpreter, Num, Role, Term, Trace};
use polytick_search::{Crew, Exhausted};
use polytick_symbolic::{
    Answer, Direction, Failure, Keep, Reached, Region, Space, parameters_answering, reach,
};

use crate::support::{NEEDED, SHORT, Sample, answers, budget, for_random_models, goal, is_reached};
use crate::walk::walks;

fn whole(space: &Space, from: &Region, direction: Direction, threads: usize) -> Result<Reached, Failure> {
    let mut reached = reach(space, from, direction, &Crew::new(threads))?;
    reached.incomplete.take().map_or(Ok(reached), Err)
}

/// For each property, whether it has a trace.
fn verdicts(sample: &Sample, keep: &Keep, threads: usize) -> Result<Vec<bool>, Failure> {
    let each: Vec<_> = answers(&sample.system, keep, threads, SHORT)?.iter().map(is_reached).collect();
    each.into_iter().collect::<Option<_>>().ok_or(Exhausted::Time.into())
}

#[test]
fn runs_stay_in_the_reachable_set() {
    for_random_models(0..40, |Sample { seed, system }| {
        let walks = walks(system, *seed);
        for keep in [Keep::All, NEEDED] {
            let space = Space::new(system, &keep, &budget(SHORT))?;
            let reached = whole(&space, &space.initial()?, Direction::Forward, 2)?;
            for state in &walks.states {
                assert!(space.member(state, &reached.region), "{keep:?} misses {state:?}");
            }
            assert!(reached.has_fault || !walks.has_fault, "{keep:?} misses a fault");
        }
        Ok(())
    });
}

#[test]
fn what_a_run_or_sampling_refutes_is_not_proved() {
    let refuted = Cell::new(0);
    for_random_models(100..140, |Sample { seed, system }| {
        let answers = answers(system, &NEEDED, 1, SHORT)?;
        let (crew, budget) = (Crew::new(1), budget(SHORT / 8));
        let job = Job::new(StepSize::Fixed(Num::ratio(1, 2)), &crew, &budget);
        let job = Job { before: Some(Num::int(3)), warm_up: u64::MAX, ..job };
        // The grid may miss every initial state.
        let sampled = search(system, &job, &mut |_, _| {}).map(|findings| findings.goals).unwrap_or_default();
        let alone = Trace::at;
        let walked: Vec<_> = walks(system, *seed).steps.into_iter().map(|(_, end)| alone(end)).collect();
        for (position, (property, answer)) in system.properties.iter().zip(&answers).enumerate() {
            let shows = |trace| Interpreter::new(system).shows(trace, property) == Ok(true);
            if sampled.get(position).is_some_and(|goal| !goal.traces.is_empty()) || walked.iter().any(shows) {
                assert_ne!(is_reached(answer), Some(false), "`{}`", property.name);
                refuted.set(refuted.get() + 1);
            }
            if let Answer::Reached(trace) = answer {
                assert!(shows(trace), "`{}`", property.name);
            }
        }
        Ok(())
    });
    assert!(refuted.get() > 0);
}

#[test]
fn answers_depend_neither_on_threads_nor_on_what_is_kept() {
    for_random_models(200..240, |sample| {
        let first = verdicts(sample, &Keep::All, 1)?;
        for (keep, threads) in [(NEEDED, 1), (NEEDED, 2), (Keep::All, 8), (NEEDED, 8)] {
            assert_eq!(verdicts(sample, &keep, threads)?, first, "{keep:?} on {threads} threads");
        }
        Ok(())
    });
}

#[test]
fn answers_agree_with_exact_searches_both_ways() {
    let counts = [Cell::new(0), Cell::new(0)];
    for_random_models(300..340, |sample @ Sample { seed, system }| {
        let verdicts = verdicts(sample, &NEEDED, 1)?;
        let space = Space::new(system, &[Keep::All, NEEDED][*seed as usize % 2], &budget(2 * SHORT))?;
        let initial = space.initial()?;
        let forward = whole(&space, &initial, Direction::Forward, 1)?;
        assert_eq!(Some(&forward.has_fault), verdicts.last());
        // A backward search starts from states between steps, and knows no phases.
        let sees_all =
            !system.positive_dwell && space.instance().all_dynamics().all(|(_, d)| d.tick_to.is_empty());
        for (property, verdict) in verdicts.into_iter().enumerate() {
            let Some(goal) = goal(&space, property) else { continue };
            let is_met = !space.restrict(&forward.region, goal)?.is_empty();
            assert_eq!(is_met, verdict, "forward, property {property}");
            counts[usize::from(verdict)].update(|count| count + 1);
            if !system.positive_dwell {
                let backward = whole(&space, &space.region(goal)?, Direction::Backward, 1)?;
                let is_met = !space.guarded(|| Ok(backward.region.and(&initial)))?.is_empty();
                assert!(is_met == verdict || (verdict && !sees_all), "backward, property {property}");
            }
        }
        Ok(())
    });
    assert!(counts.iter().all(|count| count.get() > 0), "both answers occur");
}

#[test]
fn failing_parameters_are_those_that_fail_when_set() {
    let counts = [Cell::new(0), Cell::new(0)];
    for_random_models(400..460, |Sample { seed, system }| {
        let Some(position) = system.variables.iter().position(|variable| variable.role == Role::Constant)
        else {
            return Ok(());
        };
        let space = Space::new(system, &Keep::Needed(vec!["D".into()]), &budget(SHORT))?;
        let parameter = space.instance().variable(space.variables_named("D")?[0]).term;
        let failing = (0..system.properties.len() - 1)
            .map(|goal| Ok(parameters_answering(&space, goal, &Crew::new(2))?.condition(space.instance())))
            .collect::<Result<Vec<_>, Failure>>()?;
        for value in [0, 2, 3, 4, 6, 7, 8, 12].map(|quarters| Term::from(Num::ratio(quarters, 4))) {
            let mut fixed = Sample { seed: *seed, system: system.clone() };
            fixed.system.variables[position].initial = Some(value.into());
            let verdicts = match verdicts(&fixed, &NEEDED, 1) {
                // This value leaves no initial state.
                Err(Failure::Invalid(_)) => vec![false; failing.len()],
                other => other?,
            };
            for (condition, verdict) in failing.iter().zip(verdicts) {
                let shown = |term| space.instance().show(term);
                let there = condition.substitute(parameter, value);
                assert!(there == Term::bool(verdict), "`{}` at {}", shown(*condition), shown(value));
                counts[usize::from(verdict)].update(|count| count + 1);
            }
        }
        Ok(())
    });
    assert!(counts.iter().all(|count| count.get() > 0), "both answers occur");
}
