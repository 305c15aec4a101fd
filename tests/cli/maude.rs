//! `export --to maude` and `--to rtmaude`, judged by Maude itself.

use std::io::{Seek, Write};
use std::process::Command;

use polytick::ir::{
    Binder, Claim, Component, Flow, Law, Num, Property, Role, Span, System, Term, Transition, Type, TypeKind,
    Update, Variable,
};
use polytick::maude::{Dialect, Options, export};
use polytick_testing::{Reference, random_automata, random_model, system};

use crate::run::{Scratch, polytick};

/// What Maude prints for a text, after loading these files.
fn maude(files: &[String], text: &str) -> (String, String) {
    let mut input = tempfile::tempfile().unwrap();
    input.write_all(text.as_bytes()).and_then(|()| input.rewind()).unwrap();
    let mut command = Command::new("maude");
    let output = command.args(["-no-banner", "-no-wrap"]).args(files).stdin(input).output();
    let output = output.expect("`maude` is installed");
    [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap()).into()
}

/// What Maude finds in an export.
#[derive(Debug, PartialEq)]
struct Found {
    states: u64,
    /// For each property, and then for `well_defined`, whether its search has a solution.
    solved: Vec<bool>,
}

/// An export in which nothing can be a fault has no search for one.
fn with_well_defined(mut solved: Vec<bool>, export: &str) -> Vec<bool> {
    solved.extend((!export.contains("=>* {fault}")).then_some(false));
    solved
}

fn explore(export: &str) -> Found {
    let main = export.lines().find_map(|line| line.strip_prefix("mod ")?.strip_suffix(" is")).unwrap();
    let count = format!("search in {main} : {{init}} =>* {{S:Observations}} such that false .");
    let (output, complaints) = maude(&[], &format!("{export}\n{count}\n"));
    assert_eq!(complaints, "", "{export}");
    let mut searches: Vec<_> = output.split("\nsearch ").skip(1).collect();
    let (_, count) = searches.pop().and_then(|last| last.split_once("states: ")).unwrap();
    let states: u64 = count.split(' ').next().unwrap().parse().unwrap();
    let solved =
        with_well_defined(searches.iter().map(|search| search.contains("Solution 1")).collect(), export);
    // With several initial states, `init` is a state of its own before them.
    Found { states: states - u64::from(export.contains("crl [init]")), solved }
}

/// Compares the export of a model with what `check` and `reach` say.
#[track_caller]
fn agrees(arguments: &str) {
    let found = explore(&polytick(&format!("export {arguments} --to maude")).exits(0).stdout);
    let explicit = format!("{arguments} --engine explicit --no-reduce --json");
    let states = polytick(&format!("reach {explicit}")).json()["stats"]["states"].as_u64().unwrap();
    let report = polytick(&format!("check {explicit}")).json();
    let results = report["results"].as_array().unwrap();
    let mut solved: Vec<_> = results.iter().map(|result| result["trace"].is_array()).collect();
    solved.extend(results.iter().all(|result| result["property"] != "well_defined").then_some(false));
    assert_eq!(found, Found { states, solved }, "{arguments}");
}

#[test]
fn the_datasets_have_the_same_states_and_violations() {
    for arguments in [
        "cruise-control.mhots --set N=2 --set NEAR=35 --before 2",
        "filter-lock.mhots --set N=2 --property mutex",
        "fischer.mhots --set N=2 --set WAIT=8 --step 4 --before 17",
        "gas-burner.mhots --step 1/2 --before 5",
        "highway-merge.mhots --set N=2 --before 3",
        "intersection.mhots --set N=2 --set ALL_RED=2 --before 3",
        "message-queue.mhots --set NEWEST_FIRST=true",
        "platoon.mhots --before 4",
        "platoon-delay.mhots --before 3",
        "platoon-entering.mhots --before 4",
        "platoon-friction.mhots --before 3",
        "platoon-sensor.mhots --before 2",
        "queue-lock.cafe --processes 3",
        "railroad.mhots --set N=1 --before 12",
        "reactor.mhots --before 12",
        "reservoirs.mhots --before 20",
        "tas-lock.cafe --processes 3",
        "thermostat.mhots --before 6",
        "two-reservoirs.mhots --before 20",
        "two-tanks.mhots --before 12",
        "platoon.mhots --set GAP=7 --init 'Car[0].x == 9 && Car[1].v == 4' --before 3",
        "water-monitor.mhots --set LAG=3 --set DELAY=3 --before 20",
    ] {
        agrees(arguments);
    }
}

/// The export of a system and what the interpreter finds in it, unless it is large or is refused.
fn with_reference(mut system: System, seed: u64, dialect: Dialect) -> Option<(String, Found)> {
    let [.., well_defined] = Property::built_in();
    system.properties.push(well_defined);
    let (step, before) = (Num::ratio(1, 1 + seed as i64 % 2), Num::int(2));
    let Reference { states, answers } = Reference::explore(&system, &step, Some(&before), 300)?;
    let export = export(&system, &Options { dialect, step, before: Some(before) })
        .inspect_err(|why| assert!(why.message.contains("throughout a time step"), "seed {seed}: {why}"));
    let solved = answers.iter().map(|answers| !answers.is_empty()).collect();
    Some((export.ok()?.text, Found { states, solved }))
}

/// Whether the system could be compared.
fn agrees_with_the_interpreter(system: System, seed: u64) -> bool {
    let compare = |(text, expected): (String, Found)| assert_eq!(explore(&text), expected, "seed {seed}");
    with_reference(system, seed, Dialect::Maude).map(compare).is_some()
}

#[test]
fn random_models_have_the_same_states_and_violations() {
    let compared = (0..100).filter(|seed| agrees_with_the_interpreter(system(&random_model(*seed)), *seed));
    assert!(compared.count() >= 60);
}

#[test]
fn random_automata_have_the_same_states_and_violations() {
    assert!((0..30).filter(|seed| agrees_with_the_interpreter(random_automata(*seed), *seed)).count() >= 20);
}

#[test]
fn structured_state_and_chained_flows_keep_their_meaning() {
    let scratch = Scratch::new();
    for (at, text) in [
        "enum Light { red, green }
         record Lamp { light: Light, uses: [int in 0..=1; Light] }
         var lamps: [[Lamp; 1..=2]; 1] = [[Lamp { light: red, uses: [0, 0] }; 2]]
         var wanted: option<Light>
         var past: seq<Light, 1>
         transition use(k in 1..=2, l: Light) when wanted == some(l) {
           lamps[0][k].light := l; lamps[0][k].uses[l] := 1; wanted := any
         }
         lemma apart: lamps[0][1] != lamps[0][2] || past == [green] || lamps[0][1].light == red",
        "process P[i in 0..3] {
           var x: real = 0
           flow x' = if i == 0 { 1 } else { P[max(i - 1, 0)].x }
           transition back when x >= 2 { x := 0 }
         }
         var total: real = 0
         flow total' = sum i in P: P[i].x
         invariant abs(P[0].x - 1) <= 3/2
         lemma slow: total < 3",
        "var a: [real; 2]
         var n: int
         init forall i in 0..2: i <= a[i] <= 1
         init 0 <= n <= 1
         flow forall i in 0..2: a[1 - i]' in [i, 2]
         urgent when exists i in 0..2: a[i] >= 4
         transition jump(d: real) when n == 0 && 0 <= d <= a[1] { a[0] := d; n := any where 0 < n' < 3 }
         reachable far: a[0] + a[1] > 7",
    ]
    .iter()
    .enumerate()
    {
        agrees(&format!("{} --before 3", scratch.write(&format!("m{at}.mhots"), text)));
    }
}

/// Process identifiers, a fold, an evolution and a condition on the length of a tick.
#[test]
fn what_only_observational_specifications_have_keeps_its_meaning() {
    let (mut system, span, [zero, one]) = (System::default(), Span::default(), [0, 1].map(Term::int));
    let size = system.declare(Variable::new("processes", Type::int(), Role::Constant, Some(Term::int(3))));
    let pid = Type::new(TypeKind::Opaque { name: "Pid".into(), stem: "p".into(), size });
    let (lane, p) = (Type::seq(pid, None), system.fresh_local(pid));
    let queue = system.declare(Variable::new("queue", lane, Role::State, Some(Term::list(lane, []))));
    let start = Some(Term::bind(Binder::Array, p, zero));
    let x = system.declare(Variable::new("x", Type::array(pid, Type::real()), Role::State, start));

    let (others, at) = (system.fresh_local(lane), system.fresh_local(queue.positions()));
    let (item, kept) = (queue.select(at.into()), Term::from(others));
    let step = Term::ite(item.equals(p.into()), kept, kept.insert(zero, item));
    let without = Term::fold(others, Term::list(lane, []), at, step);
    let value = without.insert(without.length(), p.into()).into();
    let updates = vec![Update { when: Term::bool(true), place: queue.into(), value, span }];
    let transitions = vec![Transition { parameters: vec![p], updates, ..Transition::new("requeue", span) }];
    let mut component = Component { transitions, ..Component::default() };
    let (place, leads) = (x.select(p.into()), queue.length().gt(zero) & queue.select(zero).equals(p.into()));
    let law = Law::Evolution { place, value: Term::ite(leads, place + Term::elapsed(), place).into() };
    component.dynamics.flows.push(Flow { binders: vec![p], law, span });
    component.dynamics.tick_from.push(Term::forall(p, (place + Term::elapsed()).le(one)).into());
    system.components.push(component);
    let claim = Claim::Reachable(x.select(one).equals(one).into());
    system.properties.push(Property { name: "far".into(), claim, span });

    let (text, expected) = with_reference(system, 0, Dialect::Maude).unwrap();
    assert!(text.contains("anyOf(p1 ; p2 ; p3)"), "{text}");
    assert_eq!(explore(&text), expected);
}

const CLASHING_NAMES: &str = "model BOOL
    enum Rat { nil, s, zero, fi, Größe, a_b, a__b }
    enum Time { zero, eq }
    const T: int = 1
    const I1: int = 2
    var S: Rat = nil
    var update: Time = eq
    var fault: real = 0
    var step: int in 0..=I1 = 0
    flow fault' = T
    transition tick(such: Rat) when step < I1 { S := such; step := step + 1 }
    transition op { update := Time.zero }
    lemma not: S != a__b || update == eq
    lemma or: S != Größe || step > 0";

#[test]
fn names_that_clash_stay_distinct_and_text_stays_text() {
    let model = Scratch::new();
    let model = model.write("m.mhots", CLASHING_NAMES);
    agrees(&format!("{model} --before 2"));
    agrees(&format!("{model} --before 2 --invariant 'step < 2 // ***( \n && true'"));
}

#[test]
fn a_family_has_one_rule_for_each_transition() {
    let export =
        polytick("export platoon-entering.mhots --set N=7 --to rtmaude --step 1/2 --before 9").exits(0);
    let (main, _) = export.stdout.split_once("endtm").unwrap();
    assert_eq!(main.matches("crl [").count(), 3);
    export.prints("crl [Car-press]").prints("(set tick def 1/2 .)").prints("in time < 9 .)");
}

#[test]
fn what_maude_cannot_express_is_refused_with_its_place() {
    let scratch = Scratch::new();
    let refused = |text: &str, options: &str| {
        polytick(&format!("export {} --to maude {options}", scratch.write("m.mhots", text))).exits(2)
    };
    refused("var b: bool\nparam D: real", "").notes("--set D=VALUE").notes("m.mhots:2");
    refused("var b: bool\nvar n: int", "")
        .notes("`n` at the start has no lower or no upper")
        .notes("m.mhots:2");
    refused("var a: [bool; 2000]", "").notes("over 1000 open values");
    refused("var q: seq<bool>", "").notes("of any length");
    refused("var n: int = 0\ntransition t { n := any }", "").notes("`n` has no lower").notes("m.mhots:2");
    refused("var x: real = 1\nflow x' = now * now\ninvariant x < 9", "").notes("throughout a time step");
    refused("var x: real = 1\nflow x' = floor(now)", "").notes("a value that moves").notes("m.mhots:2");
    refused("var x: real = 1\ninvariant x < 0", "").notes("no initial state");
    refused("var b: bool", "--step max").notes("needs a number");
    refused("var b: bool", "--property deadlock_free").notes("no condition on one state");
    polytick("export filter-lock.mhots --to maude --before 3").exits(0).notes("bounds nothing");
    polytick("export fischer.mhots --to chc --step 1").exits(2).notes("dense time");
}

/// For each search of an export, whether Real-Time Maude finds a solution.
fn solved_in_real_time_maude(export: &str) -> Vec<bool> {
    let tool = std::env::var("REAL_TIME_MAUDE").expect("REAL_TIME_MAUDE is set");
    let (output, _) = maude(&[tool], export);
    assert!(!output.contains("Error") && !output.contains("Warning"), "{output}\n{export}");
    output.split("imed search").skip(1).map(|search| search.contains("Solution 1")).collect()
}

#[test]
#[ignore = "needs REAL_TIME_MAUDE to name the file real-time-maude.maude"]
fn real_time_maude_finds_the_same_violations() {
    let scratch = Scratch::new();
    let clashing = format!("{} --before 2", scratch.write("m.mhots", CLASHING_NAMES));
    for (arguments, is_violated) in [
        ("platoon.mhots --set GAP=7 --before 10", true),
        ("platoon.mhots --before 10", false),
        ("fischer.mhots --set N=2 --set WAIT=8 --step 4 --before 21", true),
        ("filter-lock.mhots --set N=2", false),
        (&clashing, true),
    ] {
        let export = polytick(&format!("export {arguments} --to rtmaude")).exits(0).stdout;
        assert_eq!(solved_in_real_time_maude(&export)[0], is_violated, "{arguments}");
    }
}

#[test]
#[ignore = "needs REAL_TIME_MAUDE to name the file real-time-maude.maude"]
fn real_time_maude_agrees_on_random_models() {
    let compared = (0..60).filter_map(|seed| {
        let system = if seed % 4 == 0 { random_automata(seed) } else { system(&random_model(seed)) };
        let (text, expected) = with_reference(system, seed / 4, Dialect::RealTime)?;
        assert_eq!(
            with_well_defined(solved_in_real_time_maude(&text), &text),
            expected.solved,
            "seed {seed}"
        );
        Some(())
    });
    assert!(compared.count() >= 30);
}
