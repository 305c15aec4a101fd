//! Conditions printed as source: how they read, and that they mean the same when loaded again.

use polytick_frontends::{Request, load_mhots, print_condition};
use polytick_ir::{Checked, Evaluator, Local, Num, System, Term, Type, TypeKind, Value};

use crate::support::{datasets, table};

const MODEL: &str = "
    const N: int = 3
    const GAP: real = 8
    enum Phase { idle, request, wait, critical }
    record Job { size: int, phase: Phase }
    var k: int
    var y: real
    var b: bool
    var mode: Phase
    var queue: seq<Job, 3>
    var owner: option<int in 1..=N>
    var seen: [bool; Phase]
    process Gate { var angle: real }
    process Car[i in 0..N] { var x: real  var v: real }
    process P[i in 1..=N] { var phase: Phase }";

fn with_lemmas(model: &str, invariants: Vec<String>) -> System {
    let request = Request { invariants, ..Request::default() };
    load_mhots("m.mhots", model, &request).unwrap_or_else(|errors| panic!("{errors}")).system
}

fn condition(system: &System, at: usize) -> &Checked {
    system.properties[at].condition().unwrap()
}

fn random_value(ty: Type, earlier: &mut Evaluator, random: &mut fastrand::Rng) -> Value {
    let mut several = |count, element, earlier: &mut Evaluator| {
        Value::List((0..count).map(|_| random_value(element, earlier, &mut random.fork())).collect())
    };
    match ty.kind() {
        TypeKind::Array { index, element } => {
            several(earlier.domain(*index).unwrap().len(), *element, earlier)
        }
        TypeKind::Seq { element, .. } => {
            let full = several(3, *element, earlier);
            Value::List(full.parts()[..random.usize(..=3)].into())
        }
        TypeKind::Data { constructors, .. } => {
            let tag = random.usize(..constructors.len());
            let fields =
                constructors[tag].fields.iter().map(|(_, field)| random_value(*field, earlier, random));
            Value::Data(tag as u32, fields.collect())
        }
        TypeKind::Number { integer: false, .. } => Num::ratio(random.i64(-6..=6), 2).into(),
        TypeKind::Number { low: None, .. } | TypeKind::Number { high: None, .. } => {
            Num::int(random.i64(-3..=3)).into()
        }
        _ => random.choice(earlier.domain(ty).unwrap()).unwrap(),
    }
}

/// Prints a condition, and checks on random states that the text has its value wherever it has one.
fn round_trip(model: &str, system: &System, original: &Checked) -> String {
    let text = print_condition(system, original.term);
    let reloaded = with_lemmas(model, vec![text.clone()]);
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..200 {
        let mut values = Vec::new();
        for variable in &system.variables {
            let mut earlier = Evaluator::new(&values, Num::ZERO);
            let value = match &variable.initial {
                Some(given) if variable.role == polytick_ir::Role::Constant => {
                    earlier.checked(given).unwrap()
                }
                _ => random_value(variable.ty, &mut earlier, &mut random),
            };
            values.push(value);
        }
        let evaluate = |checked| Evaluator::new(&values, Num::ONE).checked_holds(checked).ok();
        if let Some(expected) = evaluate(original) {
            assert_eq!(evaluate(condition(&reloaded, 0)), Some(expected), "{text}");
        }
    }
    text
}

fn reprint(lemma: &str) -> String {
    let system = with_lemmas(MODEL, vec![lemma.into()]);
    round_trip(MODEL, &system, condition(&system, 0))
}

#[test]
fn these_print_as_they_are_written() {
    let lemmas = "
        forall i in 1..N: Car[i].x + Car[i].v * Car[i].v / 2 < Car[i - 1].x
        forall i in 1..=N, j in 1..=N: P[i].phase == critical implies P[j].phase != request
        forall i in 1..=N, j in 1..=N: i != j implies P[i].phase != P[j].phase
        forall i in 0..N: i > 0 implies Car[i].x + GAP < Car[i - 1].x
        forall i in 0..N, j in 0..i, l in bool: l implies Car[j].v >= 0
        forall i in 0..len(queue): queue[i].phase == wait implies queue[i].size > 0
        exists i in Phase: i != idle && seen[i]
        is_some(owner) implies P[unwrap(owner)].phase == critical
        (count i in 1..=N: P[i].phase != idle) <= 1
        (sum i in 0..N: Car[i].v) < 3 * y
        b implies Gate.angle >= 1 / 2
        y != 0 implies Gate.angle / y <= now
        y <= -2
        k < N
        !seen[Phase.wait]
        owner == some(k)
        Car.x != Car.v";
    let rows: String =
        lemmas.lines().skip(1).map(|lemma| format!("{lemma} ==> {}\n", lemma.trim())).collect();
    table(&rows, reprint);
}

#[test]
fn other_forms_keep_their_meaning() {
    let lemmas = [
        "!(b && mode == idle && y > 1) || !(k == 1 || k == 2)",
        "!(forall i in 0..N: Car[i].x > 0) && (b || (y > 0 && k > 0) || (y < 0 && k < 0))",
        "b == (k > 0) && b != (y > 0 || mode == wait)",
        "match mode { idle => 1, request | wait => y, critical => -y } <= min(k, 2) - abs(y)",
        "(if b { idle } else { mode }) == P[1].phase",
        "seen[if b { idle } else { mode }]",
        "k % 3 == k div 2 - ceil(y) && -y * y / (1 + k * k) < 2 * y / 3",
        "push(queue, Job { size: k, phase: idle }) != queue && queue != []",
        "is_empty(queue) || last(queue) == first(replace(queue, 0, Job { size: 1, phase: mode })) || rest(queue) == []",
        "let a: [real; 1..=2] = [y, 0]; forall i in 1..=2: a[i] <= 1",
        "unwrap_or(if b { owner } else { none }, 0) < 2 && owner != none",
        "[Car[i].x + 1 for i in 0..N] == Car.v || k in [1, 2, 3]",
    ];
    lemmas.into_iter().for_each(|lemma| drop(reprint(lemma)));
}

#[test]
fn enums_are_never_numbers() {
    let system = with_lemmas(MODEL, Vec::new());
    let named =
        |name| system.declared().find(|(_, v)| v.name == name).map(|(id, _)| system.term(id)).unwrap();
    let (mode, phases) = (named("mode"), named("phase"));
    let print = |term: Term| round_trip(MODEL, &system, &term.into());
    assert_eq!(print(mode.le(Term::int(1))), "mode == idle || mode == request");
    assert_eq!(print(mode.ge(Term::int(1))), "mode != idle");
    assert_eq!(print(mode.le(Term::int(3))), "true");
    let member = Local { id: 99, ty: phases.positions() };
    print(Term::forall(member, phases.select(member.into()).lt(mode + named("k"))));
}

#[test]
fn the_lemmas_of_the_datasets_round_trip() {
    for model in datasets() {
        let system = with_lemmas(&model, Vec::new());
        for at in 0..system.properties.len() {
            round_trip(&model, &system, condition(&system, at));
        }
    }
}
