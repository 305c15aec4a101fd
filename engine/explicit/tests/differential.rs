//! The engine against plain exploration by the reference interpreter.
//!
//! `POLYTICK_SEEDS=1000..5000` tries other random models than the usual ones.

use std::ops::Range;

use polytick_explicit::{Ending, Job, StepSize, search};
use polytick_ir::{Claim, Num, Property, Span, System, Term};
use polytick_search::{Budget, Crew};
use polytick_testing::{Distance, Reference, random_automata, random_model, system};

const COMPILED: u64 = 0;
const EXACT: u64 = u64::MAX;

/// Threads, warm-up, spare history and solutions.
const SETUPS: [(usize, u64, usize, usize); 4] =
    [(1, COMPILED, 0, 1), (2, EXACT, 0, 1), (2, 5, usize::MAX, 1), (8, COMPILED, usize::MAX, 3)];

fn seeds(usual: Range<u64>) -> Range<u64> {
    let Ok(range) = std::env::var("POLYTICK_SEEDS") else { return usual };
    let (first, end) = range.split_once("..").expect("the seeds are a range");
    first.parse().unwrap()..end.parse().unwrap()
}

struct Agreement {
    states: u64,
    compiled: bool,
}

/// Panics unless every setup finds what the reference does; `None` if the reference gives up.
fn compare(
    mut system: System,
    step: Num,
    before: Option<Num>,
    limit: usize,
    shown: &str,
) -> Option<Agreement> {
    // A property that is never answered makes the search go to the end.
    let claim = Claim::Always { condition: Term::bool(true).into(), premise: None };
    system.properties.push(Property { name: "open".into(), claim, span: Span::default() });
    system.properties.extend(Property::built_in());
    let reference = Reference::explore(&system, &step, before.as_ref(), limit)?;
    let mut compiled = false;
    for setup @ (threads, warm_up, spare_history, solutions) in SETUPS {
        let (crew, budget) = (Crew::new(threads), Budget::new(None, Some(u64::MAX)));
        let plain = Job::new(StepSize::Fixed(step.clone()), &crew, &budget);
        let job = Job { before: before.clone(), warm_up, spare_history, solutions, ..plain };
        let mut heard = vec![0; system.properties.len()];
        let findings = search(&system, &job, &mut |goal, traces| heard[goal] += traces.len()).unwrap();
        let context = format!("{setup:?}, step {step}, before {before:?}, in\n{shown}");
        assert_eq!((&findings.ending, findings.states), (&Ending::Complete, reference.states), "{context}");
        for (position, goal) in findings.goals.iter().enumerate() {
            let (property, expected) = (&system.properties[position], &reference.answers[position]);
            let found: Vec<_> = goal.traces.iter().map(Distance::of).collect();
            let expected = &expected[..expected.len().min(solutions)];
            assert_eq!(found, expected, "`{}` ({:?}) with {context}", property.name, goal.doubt);
            assert_eq!(heard[position], found.len(), "`{}` with {context}", property.name);
        }
        assert!(warm_up != EXACT || !findings.compiled);
        compiled |= findings.compiled;
    }
    Some(Agreement { states: reference.states, compiled })
}

fn compare_random(seeds: Range<u64>, generate: impl Fn(u64) -> (System, String)) {
    let compare_one = |seed| {
        let (system, text) = generate(seed);
        let step = [Num::ONE, Num::ratio(1, 2), Num::ratio(2, 3)][seed as usize % 3].clone();
        let before = system.is_timed().then(|| &step * Num::int(4));
        compare(system, step, before, 400, &format!("seed {seed}\n{text}"))
    };
    let agreed: Vec<_> = seeds.clone().filter_map(compare_one).collect();
    assert!(2 * agreed.len() > seeds.count(), "most models are small enough");
    assert!(2 * agreed.iter().filter(|one| one.compiled).count() > agreed.len(), "most are compiled");
    assert!(2 * agreed.iter().filter(|one| one.states >= 10).count() > agreed.len(), "most do something");
}

fn compare_fixed(text: &str, before: Option<i64>) -> Agreement {
    compare(system(text), Num::ONE, before.map(Num::int), usize::MAX, text)
        .expect("there is an initial state")
}

#[test]
fn random_models() {
    compare_random(seeds(0..100), |seed| {
        let text = random_model(seed);
        (system(&text), text)
    });
}

#[test]
fn random_networks_of_automata() {
    compare_random(seeds(0..24), |seed| (random_automata(seed), String::new()));
}

#[test]
fn threads_share_a_table_that_grows_and_widens() {
    let text = "
        process P[i in 0..7] {
          var n: int = 0
          transition up when n < 3000000 { n := 200 * n + 100 + i }
        }
        reachable far: forall i in 0..7: P[i].n > 200
        lemma low: P[0].n + P[6].n < 8000000";
    let Agreement { states, compiled } = compare_fixed(text, None);
    assert_eq!((states, compiled), (4u64.pow(7), true));
}

#[test]
fn threads_share_layers_of_time() {
    let text = "
        process P[i in 0..3] {
          var c: real = 0
          flow c' in [1, 2]
          transition reset when c >= 3 + i { c := 0 }
        }
        lemma close: P[0].c - P[2].c < 15";
    assert!(compare_fixed(text, Some(9)).states > 5_000);
}

#[test]
fn a_trace_passes_states_whose_successors_lie_beyond_the_bound() {
    for rate in [-900, -3, 5, 70_000] {
        let text = format!(
            "var x: [real; 12] = [0; 12]
             var n: int = 0
             flow forall i in 0..12: x[i]' = if n == 1 {{ {rate} }} else {{ 0 }}
             transition up when n < 5000 {{ n := 3 * n + 1; x[0] := x[0] - {rate} * n }}
             lemma low: n < 5000"
        );
        assert_eq!(compare_fixed(&text, Some(1)).states, 10);
    }
}
