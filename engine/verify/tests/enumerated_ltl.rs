//! LTL on the explicit engine: known verdicts, and random ones against a plain fixpoint and Maude.

use std::io::Write;
use std::num::NonZeroUsize;
use std::process::{Command, Stdio};

use fastrand::Rng;
use polytick_ir::{Num, System};
use polytick_testing::{random_model, satisfies, system};
use polytick_verify::{Budget, Engine, Outcome, Report, Settings, StepSize, Verdict, check};

fn run(system: &System, settings: &Settings) -> Report {
    check(system, settings, &mut |_| {}).unwrap()
}

fn explicit(threads: usize) -> Settings {
    Settings { engine: Engine::Explicit, threads: NonZeroUsize::new(threads).unwrap(), ..Settings::default() }
}

fn sampled(before: Option<i64>) -> Settings {
    Settings { step: Some(StepSize::Fixed(Num::ONE)), before: before.map(Num::int), ..explicit(2) }
}

fn outcome(model: &str, formula: &str, settings: &Settings) -> Outcome {
    run(&system(&format!("{model}\nltl claim: {formula}")), settings).outcomes.remove(0)
}

#[track_caller]
fn expect(model: &str, settings: &Settings, cases: &[(&str, Verdict)]) {
    for (formula, verdict) in cases {
        let found = outcome(model, formula, settings);
        assert_eq!(found.verdict, *verdict, "{formula}: {:?}", found.reason);
    }
}

use Verdict::{Bounded, Proved, Unknown, Violated};

#[test]
fn a_deadlock_repeats_and_a_bad_prefix_is_shortest() {
    let model = "var n: int in 0..=300 = 0\ntransition up when n < 300 { n := n + 1 }\n\
                 transition leap when n == 2 { n := 298 }";
    let cases = [
        ("eventually always n == 300", Proved),
        ("always (n == 300 implies next n == 300)", Proved),
        ("always (n == 300 implies next n == 0)", Violated),
        ("always eventually n == 0", Violated),
    ];
    expect(model, &explicit(1), &cases);
    let trace = &outcome(model, "always (n == 298 implies next n == 0)", &explicit(2)).traces[0];
    assert_eq!((trace.steps.len(), trace.loop_start), (4, None));
}

#[test]
fn only_strong_fairness_takes_what_is_enabled_now_and_then() {
    let model = |fairness: &str| {
        format!(
            "var on: bool = false\nvar done: bool = false\nfair transition flip {{ on := !on }}\n\
             {fairness} transition finish when on {{ done := true }}"
        )
    };
    for (fairness, verdict) in [("", Violated), ("fair", Violated), ("strongly fair", Proved)] {
        expect(
            &model(fairness),
            &explicit(1),
            &[("eventually done", verdict), ("always eventually on", Proved)],
        );
    }
}

#[test]
fn a_counter_that_grows_for_ever_is_held_at_its_last_bound() {
    let model = "var n: int = 0\nvar odd: bool = false\ntransition up { n := n + 1; odd := !odd }";
    let cases = [("eventually always n > 500", Proved), ("always eventually n < 500", Violated)];
    expect(model, &explicit(1), &cases);
}

const LAMP: &str = "var on: bool = false\nvar c: real = 0\nvar age: real = 0\nflow c' = 1\nflow age' = 1\n\
                    invariant on implies c <= 3\ntransition press when !on { on := true; c := 0 }\n\
                    transition fade when on && c >= 2 { on := false }";

#[test]
fn time_steps_are_cut_and_only_divergent_runs_count() {
    let cases = [
        ("always (on implies eventually !on)", Bounded),
        ("eventually on", Violated),
        ("eventually age == 401/2", Bounded),
        ("always age != 401/2", Violated),
        ("always (on && c == 0 implies eventually[<= 3] !on)", Bounded),
        ("always (on implies eventually[<= 2] !on)", Violated),
    ];
    expect(LAMP, &sampled(None), &cases);
    let pressed = LAMP.replace("transition press", "fair transition press");
    expect(
        &pressed,
        &sampled(None),
        &[("always eventually on", Bounded), ("eventually always on", Violated)],
    );
}

#[test]
fn a_time_bound_hides_no_cycle_and_breaks_no_promise() {
    let cases = [("eventually age > 50", Bounded), ("eventually on", Violated), ("always age < 20", Bounded)];
    expect(LAMP, &sampled(Some(10)), &cases);
    let scope = outcome(LAMP, cases[0].0, &sampled(Some(10))).scope;
    assert_eq!(scope, [("step".into(), "1".into()), ("before".into(), "10".into())]);
}

#[test]
fn a_loop_may_drift_where_no_limit_applies() {
    let model = "var x: real = 0\nvar y: real = 0\nflow x' = 2\nflow y' = 1";
    expect(model, &sampled(None), &[("eventually y > x", Violated)]);
    expect(model, &sampled(Some(10)), &[("eventually x > y + 100", Bounded)]);
    // The same step twice is no round of this one, whose rounds have two.
    let model = "var a: int = 0\nvar b: int = 0\nvar odd: bool = false\n\
                 transition up { a := a + 2; b := b + 1; odd := !odd }";
    expect(model, &explicit(1), &[("eventually b > a", Violated)]);
}

#[test]
fn a_model_in_which_time_stops_is_reported() {
    let model = "var c: real = 0\nflow c' = 1\ninvariant c <= 3\ntransition idle { c := c }";
    let found = outcome(model, "eventually c > 5", &sampled(None));
    assert_eq!(found.verdict, Unknown);
    assert!(found.reason.unwrap().message.contains("no run lets time diverge"));
}

#[test]
fn a_fault_is_found_even_where_the_formula_has_stopped_looking() {
    let model = "var n: int in 0..=3 = 0\ntransition up { n := n + 1 }\n";
    for formula in ["eventually n == 1", "always (n == 0 implies eventually n == 1)"] {
        let report = run(&system(&format!("{model}ltl claim: {formula}")), &explicit(1));
        assert_eq!(Vec::from_iter(report.outcomes.iter().map(|it| it.verdict)), [Unknown, Violated]);
    }
}

#[test]
fn an_endless_search_stops_with_its_budget() {
    let budget = Budget::new(Some(std::time::Duration::from_millis(300)), None);
    let model = "var a: int = 0\nvar b: int = 0\ntransition up { a := a + 1; b := b + a }";
    expect(model, &Settings { budget, ..explicit(2) }, &[("eventually b < 0", Unknown)]);
}

/// The same text for polytick and for Maude.
type Both = [String; 2];

fn random_formula(rng: &mut Rng, depth: u32, atoms: &[Both]) -> Both {
    if depth == 0 {
        return atoms[rng.usize(..atoms.len())].clone();
    }
    let shapes = [
        ["(always $a)", "([] $a)"],
        ["(eventually $a)", "(<> $a)"],
        ["(always eventually $a)", "([] <> $a)"],
        ["(eventually always $a)", "(<> [] $a)"],
        ["(always ($a implies eventually $b))", "([] ($a -> <> $b))"],
        ["(next $a)", "(O $a)"],
        ["(!$a)", "(~ $a)"],
        ["($a until $b)", "($a U $b)"],
        ["($a release $b)", "($a R $b)"],
        ["($a || $b)", "($a \\/ $b)"],
    ];
    let (shape, other) = (shapes[rng.usize(..shapes.len())], rng.u32(..depth));
    let [a, b] = [depth - 1, other].map(|depth| random_formula(rng, depth, atoms));
    [0, 1].map(|side| shape[side].replace("$a", &a[side]).replace("$b", &b[side]))
}

/// The verdicts on one and on two threads, which must be those of the plain fixpoint.
fn agreed(text: &str) -> Option<Vec<bool>> {
    let system = system(text);
    let expected = system.properties.iter().map(|property| satisfies(&system, property, 6_000));
    let expected = expected.collect::<Option<Vec<_>>>()?;
    let [one, two] = [1, 2].map(|threads| run(&system, &explicit(threads)).outcomes);
    if one.last()?.verdict == Violated && one.len() > expected.len() {
        return None;
    }
    for ((one, two), holds) in one.iter().zip(&two).zip(&expected) {
        let is_right = if *holds { matches!(one.verdict, Proved | Bounded) } else { one.verdict == Violated };
        assert!(is_right && one.verdict == two.verdict, "{one:?}\n{two:?}\n{text}");
    }
    Some(expected)
}

#[test]
fn random_models_with_data_agree_with_the_plain_fixpoint() {
    let atoms = ["flag", "(k == 0)", "(k > 0)", "(fuel == 3)"].map(|atom| [atom.to_string(), String::new()]);
    let mut verdicts = Vec::new();
    for seed in 0..160 {
        let (mut rng, model) = (Rng::with_seed(seed), random_model(seed));
        let model = &model[..model.find("lemma likely").unwrap()];
        let mut text = model
            .replace("transition t0", "fair transition t0")
            .replace("transition meet", "fair transition meet");
        if model.contains("any") || seed % 3 == 0 {
            text = model.into();
        }
        for number in 0..2 {
            text += &format!("ltl f{number}: {}\n", random_formula(&mut rng, 2, &atoms)[0]);
        }
        if !model.contains("flow") && !model.contains("now") {
            verdicts.extend(agreed(&text).into_iter().flatten());
        }
    }
    assert!([false, true].iter().all(|it| verdicts.iter().filter(|verdict| *verdict == it).count() > 10));
}

/// Three counters, five transitions of which two may be fair, and six formulas. In Maude a state also says
/// which transition led to it, and fairness is a premise.
fn random_counters(seed: u64) -> Both {
    let mut rng = Rng::with_seed(seed);
    let (names, size) = (["x", "y", "z"], rng.u32(3..9));
    let condition = |rng: &mut Rng| {
        let (a, b, sign) = (names[rng.usize(..3)], names[rng.usize(..3)], ["<", ">="][rng.usize(..2)]);
        format!("({a} + {b} {sign} {})", rng.u32(1..2 * size - 1))
    };
    let mut ours: String = names.iter().map(|name| format!("var {name}: int in 0..{size} = 0\n")).collect();
    let mut maude = String::from(
        "mod M is including MODEL-CHECKER . including LTL-SIMPLIFIER . vars x y z l n : Nat .\n\
         op st : Nat Nat Nat Nat -> State . ops atom on took : Nat -> Prop .\n\
         eq st(x, y, z, l) |= took(n) = l == n .\n",
    );
    let mut premise = String::from("True");
    for number in 1..=5 {
        let (guard, target) = (condition(&mut rng), if number <= 3 { number - 1 } else { rng.usize(..3) });
        let added = if number <= 3 { "1" } else { names[rng.usize(..3)] };
        let value = format!("({} + {added})", names[target]);
        let fairness = if number <= 2 { ["", "fair", "strongly fair"][rng.usize(..3)] } else { "" };
        ours += &format!(
            "{fairness} transition t{number} when {guard} {{ {} := {value} % {size} }}\n",
            names[target]
        );
        let mut after = names.map(String::from);
        after[target] = format!("{value} rem {size}");
        maude += &format!("crl st(x, y, z, l) => st({}, {number}) if {guard} .\n", after.join(", "));
        maude += &format!("eq st(x, y, z, l) |= on({number}) = {guard} .\n");
        let asks = match fairness {
            "" => continue,
            "fair" => "<> []",
            _ => "[] <>",
        };
        premise += &format!(" /\\ (({asks} on({number})) -> ([] <> took({number})))");
    }
    let atoms = [0, 1, 2].map(|number| [condition(&mut rng), format!("atom({number})")]);
    for [condition, name] in &atoms {
        maude += &format!("eq st(x, y, z, l) |= {name} = {condition} .\n");
    }
    maude += "endm\n";
    for number in 0..6 {
        let [own, other] = random_formula(&mut rng, 1 + number % 2, &atoms);
        ours += &format!("ltl f{number}: {own}\n");
        maude += &format!("red modelCheck(st(0, 0, 0, 0), ({premise}) -> {other}) == true .\n");
    }
    [ours, maude]
}

#[test]
fn random_fair_counters_agree_with_the_plain_fixpoint_and_with_maude() {
    let (mut verdicts, mut script) =
        (Vec::new(), String::from("load model-checker\nset show command off .\n"));
    for [ours, maude] in (0..60).map(random_counters) {
        verdicts.extend(agreed(&ours).unwrap_or_else(|| panic!("the reference gave up on\n{ours}")));
        script += &maude;
    }
    assert!([false, true].iter().all(|it| verdicts.iter().filter(|verdict| *verdict == it).count() > 60));
    let mut maude = Command::new("maude");
    maude.args(["-no-banner", "-no-advise", "-batch"]).stdin(Stdio::piped()).stdout(Stdio::piped());
    let Ok(mut maude) = maude.spawn() else {
        assert!(std::env::var_os("CI").is_none(), "`maude` is not on PATH");
        return eprintln!("`maude` is not on PATH, so it was not compared with");
    };
    let mut input = maude.stdin.take().unwrap();
    std::thread::spawn(move || input.write_all(script.as_bytes()));
    let output = String::from_utf8(maude.wait_with_output().unwrap().stdout).unwrap();
    let results = output.lines().filter_map(|line| line.split_once("result Bool: "));
    assert_eq!(Vec::from_iter(results.map(|(_, result)| result == "true")), verdicts);
}
