//! Models whose verdicts, traces and warnings are known.

use std::num::NonZeroUsize;
use std::time::Duration;

use polytick_frontends::{Request, load_mhots};
use polytick_ir::{Num, System};
use polytick_testing::system;
use polytick_verify::{Budget, Engine, Report, Settings, StepSize, check, start_from, start_where};

fn run(system: &System, settings: &Settings) -> Report {
    check(system, settings, &mut |_| {}).unwrap()
}

/// Each outcome as `name verdict`, then its scope or the time and length of each trace.
fn summary(report: &Report) -> String {
    let lines = report.outcomes.iter().map(|outcome| {
        let ends = outcome
            .traces
            .iter()
            .map(|trace| format!(" at {} in {}", trace.last_state().time, trace.steps.len()));
        let scope = outcome.scope.iter().filter(|_| outcome.traces.is_empty());
        let details: String = scope.map(|(name, value)| format!(" {name}={value}")).chain(ends).collect();
        format!("{} {}{details}", outcome.property, outcome.verdict)
    });
    lines.collect::<Vec<_>>().join("; ")
}

fn verdicts(text: &str, settings: Settings) -> String {
    summary(&run(&system(text), &settings))
}

fn warnings(text: &str, settings: Settings) -> Vec<String> {
    run(&system(text), &settings).warnings.iter().map(ToString::to_string).collect()
}

fn reason(report: &Report) -> String {
    report.outcomes[0].reason.as_ref().expect("there is a reason").to_string()
}

fn auto() -> Settings {
    Settings::default()
}

fn explicit() -> Settings {
    Settings { engine: Engine::Explicit, ..auto() }
}

fn sampled(step: StepSize, before: i64) -> Settings {
    Settings { step: Some(step), before: Some(Num::int(before)), ..auto() }
}

fn every(step: i64, before: i64) -> Settings {
    sampled(StepSize::Fixed(Num::int(step)), before)
}

fn asking(names: &[&str], settings: Settings) -> Settings {
    Settings { properties: names.iter().map(ToString::to_string).collect(), ..settings }
}

const CLOCK: &str = "var c: real = 0\nflow c' = 1\nvar done: bool = false\n";
/// A clock beside a chained flow, which leaves `auto` nothing but sampling.
const CHAINED: &str =
    "var c: real = 0\nvar area: real = 0\nflow c' = 1\nflow area' = c\nvar done: bool = false\n";
const COUNTER: &str = "var n: int = 0\ntransition up { n := n + 1 }\nlemma natural: n >= 0\n";

#[test]
fn a_maximal_step_meets_a_deadline() {
    let text = format!("{CHAINED} transition expire when c == 0.3 {{ done := true }} lemma never: !done");
    assert_eq!(verdicts(&text, every(1, 5)), "never bounded step=1 before=5");
    assert_eq!(verdicts(&text, sampled(StepSize::Max, 5)), "never violated at 3/10 in 2");
    assert_eq!(verdicts(&text, auto()), "never violated at 3/10 in 2");
}

#[test]
fn a_maximal_step_lands_on_speed_zero() {
    let text = "var x: real = 0\nvar v: real = 1\nflow x' = v\nflow v' = -0.7\ninvariant v >= 0
                reachable stopped: v == 0 && x == 5/7";
    assert_eq!(verdicts(text, every(1, 5)), "stopped unknown step=1 before=5");
    assert_eq!(verdicts(text, sampled(StepSize::Max, 5)), "stopped proved at 10/7 in 1");
    assert_eq!(verdicts(text, auto()), "stopped proved at 10/7 in 1");
}

#[test]
fn a_maximal_step_enters_strict_and_irrational_windows() {
    let irrational = ["2 <= c * c < 2.01", "2 < c * c < 2.01", "2 <= c * c <= 2.01", "2 < c * c <= 2.01"];
    for (guard, low, high) in
        irrational.map(|guard| (guard, 141, 142)).into_iter().chain([("0.31 < c < 0.32", 31, 32)])
    {
        let model =
            system(&format!("{CHAINED} transition t when {guard} {{ done := true }} lemma never: !done"));
        for settings in [sampled(StepSize::Max, 5), auto()] {
            let time = run(&model, &settings).outcomes[0].traces[0].last_state().time.clone();
            assert!(Num::ratio(low, 100) < time && time < Num::ratio(high, 100), "{guard} at {time}");
        }
    }
}

#[test]
fn deadlocks() {
    let ask = |text: &str, settings| verdicts(text, asking(&["deadlock_free"], settings));
    let counter = "var n: int in 0..3 = 0\ntransition up when n < 2 { n := n + 1 }\n";
    assert_eq!(ask(counter, auto()), "deadlock_free violated at 0 in 2");
    assert_eq!(ask(&format!("{counter} transition reset {{ n := 0 }}"), auto()), "deadlock_free proved");
    let stops = format!("{CLOCK} invariant c <= 2\n");
    assert_eq!(ask(&stops, every(1, 5)), "deadlock_free violated at 2 in 2");
    assert_eq!(
        ask(&stops, every(3, 5)),
        "deadlock_free bounded step=3 before=5",
        "a shorter step is possible"
    );
    let disabled = format!("{stops} transition t when done {{ c := any where c' == 1 }}");
    assert_eq!(ask(&disabled, every(1, 5)), "deadlock_free violated at 2 in 2");
    let blocked = format!("{stops} transition t {{ c := any where c' == 3 }}");
    assert_eq!(ask(&blocked, every(1, 5)), "deadlock_free unknown step=1 before=5");
}

#[test]
fn time_locks() {
    let ask = |text: &str| verdicts(text, asking(&["deadlock_free", "timelock_free"], every(1, 5)));
    let spins = format!("{CLOCK} invariant c <= 2\ntransition spin {{ done := !done }}\n");
    assert_eq!(ask(&spins), "deadlock_free bounded step=1 before=5; timelock_free violated at 2 in 2");
    assert_eq!(
        ask(&format!("{spins} transition reset when done {{ c := 0 }}")),
        "deadlock_free bounded step=1 before=5; timelock_free bounded step=1 before=5"
    );
}

#[test]
fn a_time_out_ends_the_confirmation_of_a_lock() {
    // Sampling solves for the argument, where the interpreter tries each value in each state.
    let text = format!(
        "{CLOCK} invariant c <= 0\nvar n: int in 0..1000 = 0
         transition shuffle(to in 0..100000) when to == (n + 1) % 1000 {{ n := to }}"
    );
    let budget = Budget::new(Some(Duration::from_millis(300)), None);
    let report = run(&system(&text), &asking(&["timelock_free"], Settings { budget, ..every(1, 5) }));
    assert!(summary(&report).starts_with("timelock_free unknown"), "{}", summary(&report));
    assert!(reason(&report).starts_with("time limit reached"), "{}", reason(&report));
}

#[test]
fn reachable_queries() {
    let model = system(
        "var n: int in 0..3 = 0\ntransition up when n < 2 { n := n + 1 }\nreachable odd: n == 7\nreachable top: n == 2",
    );
    for settings in [auto(), every(1, 5)] {
        let report = run(&model, &settings);
        assert_eq!(summary(&report), "odd violated; top proved at 0 in 2");
        assert_eq!(reason(&report), "it holds in no reachable state; all 3 were searched");
    }
}

#[test]
fn a_grid_proves_nothing() {
    let text = "var x: real = 0\ntransition set(d: real in [0, 1]) { x := d }\nlemma misses: x != 1/3";
    assert_eq!(verdicts(text, explicit()), "misses bounded grid=4");
}

#[test]
fn vacuity_is_reported() {
    let idle = "var b: bool = false\ntransition stay { b := b }\ntransition idle when b { b := false }\nlemma l: b implies !b";
    assert_eq!(warnings(idle, auto()), ["transition `idle` never fires", "the premise of `l` never holds"]);
    let resets = format!("{CLOCK} invariant c <= 2\ntransition reset {{ c := 0 }}");
    assert_eq!(warnings(&resets, every(1, 9)), [""; 0]);
    assert!(warnings(&resets, every(5, 9))[0].starts_with("time never passes"));
    assert!(warnings("var b: bool = false", auto())[0].starts_with("a deadlock is reachable"));
}

#[test]
fn a_branch_that_is_not_taken_writes_nothing() {
    let model = |condition: &str| {
        format!(
            "var n: int in 0..3 = 0
             process P[i in 0..2] {{ transition t on go when n == 0 {{ if {condition} {{ n := i + 1 }} }} }}
             reachable set: n == 2"
        )
    };
    assert_eq!(verdicts(&model("i == 1"), auto()), "set proved at 0 in 1");
    assert_eq!(verdicts(&model("n == 0"), auto()), "set unknown; well_defined violated at 0 in 1");
}

#[test]
fn writing_an_item_that_the_same_step_removes_is_a_fault() {
    let text = "var q: seq<int> = [0]
                transition t when len(q) == 1 { q[0] := 0; q := [] }
                lemma short: len(q) <= 1";
    for settings in [auto(), explicit()] {
        assert_eq!(verdicts(text, settings), "short unknown; well_defined violated at 0 in 1");
    }
}

#[test]
fn a_range_that_is_not_defined_is_a_fault() {
    let text =
        "var n: int in 0..2 = 0\ntransition t(k in 0..4 div n, j in 0..n) { n := 1 }\nlemma zero: n == 0";
    assert_eq!(verdicts(text, auto()), "zero unknown; well_defined violated at 0 in 1");
}

#[test]
fn a_range_that_ends_at_a_quotient_is_searched_whole() {
    let text = "var n: int in 1..3 = 1\nvar last: int in 0..20 = 0
                transition t(k in 0..12 div n) { last := k; n := 2 }
                lemma low: last < 12\nreachable top: last == 11";
    assert_eq!(verdicts(text, explicit()), "low proved; top proved at 0 in 1");
}

#[test]
fn an_initial_condition_guards_the_later_ones() {
    assert_eq!(
        verdicts("var n: int in 0..4\ninit n > 0\ninit 4 / n < 2\nlemma l: n == 3", auto()),
        "l proved"
    );
}

#[test]
fn other_starts() {
    let text = "var a: [int in 0..4; 2] = [0, 1]\ntransition up when a[0] < 3 { a[0] := a[0] + 1 }
                lemma kept: a[1] == 1\nlemma low: a[0] < 3";
    let request = Request { init: Some("a[0] >= 2".into()), ..Request::default() };
    let model = load_mhots("test.mhots", text, &request).unwrap();
    let report = run(&start_where(&model.system, &model.init.unwrap()).unwrap(), &auto());
    assert_eq!((summary(&report).as_str(), report.stats.states), ("kept proved; low violated at 0 in 0", 2));

    let clock = system(&format!("{CLOCK} reachable two: c == 2\nlemma early: now < 3"));
    let later = start_from(&clock, run(&clock, &every(1, 9)).outcomes[0].traces[0].last_state());
    assert_eq!(summary(&run(&later, &every(1, 9))), "two proved at 2 in 0; early violated at 3 in 1");
}

const QUEUE: &str = "var q: seq<bool> = []\ntransition put { q := push(q, true) }\n";

#[test]
fn a_queue_that_keeps_growing_is_bounded() {
    let text = format!("{QUEUE} lemma short: len(q) < 10\nlemma natural: len(q) >= 0");
    let report = run(&system(&text), &explicit());
    assert_eq!(summary(&report), "short violated at 0 in 10; natural bounded length=256");
    assert!(!report.outcomes[1].scope_was_asked);
}

#[test]
fn a_fault_beyond_the_first_room_of_a_queue_is_found() {
    let text = format!(
        "{QUEUE} var n: int in 0..=6 = 0\ntransition note {{ n := len(q) }}\nreachable one: len(q) == 1"
    );
    let settings = asking(&["one", "well_defined"], explicit());
    assert_eq!(verdicts(&text, settings), "one proved at 0 in 1; well_defined violated at 0 in 8");
}

#[test]
fn fewer_solutions_than_asked_for_survive_a_time_out() {
    let budget = Budget::new(Some(Duration::from_millis(500)), None);
    let settings = Settings { solutions: NonZeroUsize::new(3).unwrap(), budget, ..explicit() };
    assert_eq!(
        verdicts(&format!("{QUEUE} lemma used: len(q) > 0"), settings).split("; ").next(),
        Some("used violated at 0 in 0")
    );
}

#[test]
fn a_limit_leaves_the_verdict_unknown() {
    let interrupted = Budget::default();
    interrupted.interrupt();
    let budgets = [
        (Budget::new(Some(Duration::from_millis(100)), None), "time limit reached"),
        (Budget::new(None, Some(1)), "memory limit reached"),
        (interrupted, "interrupted"),
    ];
    for (budget, expected) in budgets {
        let report = run(&system(COUNTER), &Settings { budget, ..explicit() });
        assert!(summary(&report).starts_with("natural unknown"), "{}", summary(&report));
        assert!(reason(&report).starts_with(expected), "{}", reason(&report));
        assert_eq!(report.exit_status(), 3);
    }
}

#[test]
fn auto_never_proves_what_it_cut_short() {
    // The square keeps regions out, and the lemma fails only far beyond any search.
    let text = "var n: int = 0\ntransition up when n * n >= n { n := n + 1 }\nlemma small: n < 1000000000000";
    let budget = Budget::new(Some(Duration::from_millis(500)), None);
    let report = run(&system(text), &Settings { budget, ..auto() });
    let summary = summary(&report);
    // On a busy machine the user's time-out can come first.
    assert!(summary.starts_with("small bounded depth=") || summary == "small unknown", "{summary}");
    assert_eq!(report.exit_status(), 3);
}
