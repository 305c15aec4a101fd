//! Each reduction alone, and all together, against a search with none.

use std::time::Duration;

use fastrand::Rng;
use polytick_explicit::{Ending, Findings, Job, StepSize, search};
use polytick_ir::{Claim, Num, Property, Span, System, Term};
use polytick_search::{Budget, Crew, Reduction, Reductions};
use polytick_testing::{random_automata, random_family, random_model, system};

/// For a search that is known to end.
const LONG: Duration = Duration::from_secs(60);

fn run(system: &System, before: i64, reductions: Reductions, time: Duration) -> Option<Findings> {
    let (crew, budget) = (Crew::new(2), Budget::new(Some(time), None));
    let job = Job {
        before: system.is_timed().then(|| Num::int(before)),
        reductions,
        plain_states: 20,
        ..Job::new(StepSize::Fixed(Num::ONE), &crew, &budget)
    };
    search(system, &job, &mut |_, _| {})
        .ok()
        .filter(|found| found.ending == Ending::Complete && found.sequence_length.is_none())
}

/// Panics on a difference, and gives the reductions that left states out.
fn compare(system: System, before: i64, shown: &str) -> Vec<Reduction> {
    compare_some(system, before, shown, &Reduction::NAMED.map(|(it, _)| it), Duration::from_millis(250))
}

/// The same for these reductions, if the plain search ends in this time.
fn compare_some(
    mut system: System,
    before: i64,
    shown: &str,
    tried: &[Reduction],
    time: Duration,
) -> Vec<Reduction> {
    let claim = Claim::Always { condition: Term::bool(true).into(), premise: None };
    system.properties.push(Property { name: "open".into(), claim, span: Span::default() });
    let asks_for_deadlocks = !system.is_timed();
    system.properties.extend(Property::built_in().into_iter().filter(|it| match it.claim {
        Claim::DeadlockFree => asks_for_deadlocks,
        _ => matches!(it.claim, Claim::WellDefined),
    }));
    let Some(plain) = run(&system, before, Reductions::default(), time) else { return Vec::new() };
    // A sampled trace is the earliest, and an untimed one the shortest.
    let answers = |found: &Findings| -> Vec<_> {
        let distance = |trace: &polytick_ir::Trace| {
            if system.is_timed() { trace.last_state().time.clone() } else { trace.steps.len().into() }
        };
        found.goals.iter().map(|goal| (goal.traces.first().map(distance), goal.doubt.clone())).collect()
    };
    let states_under = |reductions| {
        let found = run(&system, before, reductions, LONG)
            .unwrap_or_else(|| panic!("no end with {reductions:?} in\n{shown}"));
        assert_eq!(answers(&found), answers(&plain), "with {reductions:?} in\n{shown}");
        if reductions.names().iter().all(|name| ["symmetry", "partial-order"].contains(name)) {
            // Unasked, each thread looks at only a few states for a lock, so that warning may come or not.
            let sure = |found: &Findings| {
                Vec::from_iter(found.warnings.iter().filter(|it| !it.message.contains("lock")).cloned())
            };
            assert_eq!(sure(&found), sure(&plain), "with {reductions:?} in\n{shown}");
        }
        found.states
    };
    states_under(Reductions::ALL);
    tried.iter().copied().filter(|it| states_under(Reductions::from_iter([*it])) < plain.states).collect()
}

/// Vehicles with free pedals, a common shift, timers and a log, any of which a random detail may spoil.
fn convoy(seed: u64) -> String {
    let mut random = Rng::with_seed(seed);
    let mut pick = |options: &[&'static str]| options[random.usize(..options.len())];
    format!(
        "var log: int = 0
         var n: int = 0
         var m: int = 1
         process Car[i in 0..2] {{
           var pedal: int in 0..=2 = 0
           var x: real = 3 - 3 * i
           var mode: int in 0..=2 = 0
           var timer: real = 0
           flow x' = {}
           flow timer' = 1
           transition press(p in 0..=2) when {} {{ pedal := p }}
           transition arm when mode == 0 {{ mode := 1; {} }}
           transition fire when mode == 1 && timer >= 2 {{ mode := {}; log := log + 1; {} }}
           tick to i == 1 implies {}
         }}
         lemma apart: {}
         reachable far: {}",
        pick(&["pedal", "pedal - 1", "if mode == 1 { 2 } else { pedal }"]),
        pick(&["p != pedal", "p == (pedal + 1) % 3", "p > pedal", "mode == 0"]),
        pick(&["timer := 0", "timer := 0", "timer := timer / 2", ""]),
        pick(&["0", "2"]),
        pick(&[
            "",
            "x := x + 1",
            "x := 2 * x",
            "x := Car[0].x - 2",
            "n := n + 2; m := m + i",
            "x := max(x, 4)"
        ]),
        pick(&["true", "pedal == 0 || x + 1 < Car[0].x", "x < 6"]),
        pick(&[
            "Car[1].x < Car[0].x",
            "2 * Car[1].x < Car[0].x + 5",
            "n < 2 * m + 2",
            "Car[0].pedal + Car[1].mode < 4"
        ]),
        pick(&[
            "Car[0].x - Car[1].x > 8",
            "Car[1].mode == 1 && Car[1].timer == 3",
            "3 * n > m + Car[0].x + 4",
            "false"
        ]),
    )
}

#[test]
fn convoys() {
    let helped: Vec<_> = (0..40).map(convoy).flat_map(|text| compare(system(&text), 5, &text)).collect();
    for reduction in [
        Reduction::Slicing,
        Reduction::DeadVariables,
        Reduction::Lumping,
        Reduction::TimeDominance,
        Reduction::ZeroTime,
    ] {
        assert!(helped.iter().filter(|it| **it == reduction).count() >= 3, "{reduction:?} hardly helps");
    }
}

#[test]
fn random_models_and_networks() {
    let models = (0..150).map(random_model).flat_map(|text| compare(system(&text), 4, &text));
    let networks = (0..30).flat_map(|seed| compare(random_automata(seed), 4, &format!("network {seed}")));
    let helped = models.chain(networks).count();
    assert!(helped > 10, "{helped}");
}

/// `POLYTICK_MODELS=1000` tries more random models than usual.
fn seeds(usual: u64) -> std::ops::Range<u64> {
    0..std::env::var("POLYTICK_MODELS").map_or(usual, |count| count.parse().expect("a count"))
}

#[test]
fn families() {
    let tried = [Reduction::Symmetry, Reduction::PartialOrder];
    let texts = seeds(40).map(|seed| random_family(seed, seed % 3 == 0));
    let helped: Vec<_> = texts.flat_map(|text| compare_some(system(&text), 3, &text, &tried, LONG)).collect();
    for reduction in tried {
        let count = helped.iter().filter(|it| **it == reduction).count();
        assert!(count >= 5, "{reduction:?} helps only {count} times");
    }
}

/// Three unlike processes whose steps are mostly their own, with cycles, choices, faults and deadlocks.
fn interleaving(seed: u64) -> String {
    let mut random = Rng::with_seed(seed);
    let mut text = String::from("var x: int in 0..=2 = 0\nvar done: bool = false\n");
    for name in ["A", "B", "C"] {
        text += &format!("process {name} {{\n var at: int in 0..=3 = 0\n var n: int in 0..=2 = 0\n");
        for step in 0..random.usize(3..=5) {
            let (from, to) = (if step < 3 { step } else { random.usize(..4) }, random.usize(..4));
            let to = if step < 3 && random.u8(..5) > 0 { step + 1 } else { to };
            let guards = ["n < 2", "x == 1", "x != 2", "done", "!done", "(done || x == 0)", "B.at < 2"];
            let updates = ["n := n + 1", "n := x", "n := 0", "x := n", "x := (x + 1) % 3", "done := true"];
            let guard = guards.get(random.usize(..2 * guards.len())).unwrap_or(&"true");
            let update = updates.get(random.usize(..3 * updates.len() / 2)).unwrap_or(&"");
            text += &format!(" transition t{step} when at == {from} && {guard} {{ at := {to}; {update} }}\n");
        }
        text += "}\n";
    }
    let mut pick = |options: &[&'static str]| options[random.usize(..options.len())];
    let lemma = pick(&["A.at == 3 implies B.at != 3", "A.at == 1 implies x < 2", "C.n <= A.n + 1", "x < 2"]);
    let query = pick(&["A.at == 2 && B.at == 1", "done && C.at == 0", "x == 1 && B.n == 1", "C.at == 3"]);
    format!("{text}lemma safe: {lemma}\nreachable met: {query}")
}

#[test]
fn interleavings() {
    let texts = seeds(60).map(interleaving);
    let helped =
        texts.flat_map(|text| compare_some(system(&text), 0, &text, &[Reduction::PartialOrder], LONG));
    assert!(helped.count() >= 20);
}

#[test]
fn a_setter_that_needs_a_free_variable_is_no_setter() {
    let text = "var x: real = 0 var a: bool = false var b: bool = false
        flow x' = if b && !a { 1 } else { 0 }
        transition set_a { a := !a }
        transition set_b when a { b := !b }
        lemma low: x < 2";
    assert!(compare_some(system(text), 5, text, &[Reduction::ZeroTime], LONG).contains(&Reduction::ZeroTime));
}
