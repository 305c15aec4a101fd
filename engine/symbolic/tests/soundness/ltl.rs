//! Both algorithms for LTL, against each other and against the judge of single runs.

use std::time::Duration;

use fastrand::Rng;
use polytick_ir::{Action, Interpreter, Num, System, Tick};
use polytick_symbolic::ltl::{Algorithm, accepts, check};
use polytick_temporal::{Answer, Candidate, Task, Time};
use polytick_testing::system;

use crate::support::{budget, seeds};
use crate::walk::{firing, tick};

/// Far more than any case needs, since all of them must end.
const AMPLE: Duration = Duration::from_secs(120);

fn pick<'a>(rng: &mut Rng, options: &[&'a str]) -> &'a str {
    options[rng.usize(..options.len())]
}

fn comparison(rng: &mut Rng, variable: &str) -> String {
    format!("{variable} {} {}", pick(rng, &["<", "<=", "==", ">=", ">"]), rng.u8(..=3))
}

/// A formula with at most this many deadlines.
fn formula(rng: &mut Rng, depth: u8, deadlines: &mut u8, atom: fn(&mut Rng) -> String) -> String {
    if depth == 0 {
        return format!("({})", atom(rng));
    }
    let operator = pick(rng, &["G", "G", "F", "F", "U", "R", "&&", "||", "!"]);
    let mut bound = String::new();
    if "GFUR".contains(operator) && *deadlines > 0 && rng.bool() {
        *deadlines -= 1;
        bound = format!("[<= {}]", rng.u8(..=2));
    }
    let first = formula(rng, depth - 1, deadlines, atom);
    if "GF!".contains(operator) {
        return format!("({operator}{bound} {first})");
    }
    let shallower = rng.u8(..depth);
    let mut operands = [first, formula(rng, shallower, deadlines, atom)];
    rng.shuffle(&mut operands);
    format!("({} {operator}{bound} {})", operands[0], operands[1])
}

/// A bounded rectangular automaton. It is initialised, since `y` is set wherever its rate may change.
fn automaton(rng: &mut Rng) -> String {
    let [first, other] = [(); 2].map(|()| pick(rng, &["1", "1", "2"]));
    let mut text = format!(
        "model m var s: int in 0..=2 = 0 var x: real = 0 var y: real = 0
flow x' = 1 flow y' in [1, if s == 0 {{ {first} }} else {{ {other} }}]
invariant 0 <= x <= 3 && 0 <= y <= 4\n"
    );
    for number in 0..rng.u8(3..=6) {
        let (from, to, variable) = (number % 3, rng.u8(..3), pick(rng, &["x", "y"]));
        let guard = if rng.u8(..3) == 0 { "true".into() } else { comparison(rng, variable) };
        let kind = pick(rng, &["", "", "", "", "fair", "strongly fair"]);
        let x = pick(rng, &["x := 0", "x := 0", "x := 1", ""]);
        let y = if (first != other && (from == 0) != (to == 0)) || rng.u8(..4) > 0 { "y := 0;" } else { "" };
        text +=
            &format!("{kind} transition t{number} when s == {from} && {guard} {{ s := {to}; {y} {x} }}\n");
    }
    if rng.u8(..3) == 0 {
        let clause = pick(rng, &["tick to", "tick from", "urgent when s == 1 &&", "invariant s != 1 ||"]);
        text += &format!("{clause} {}\n", comparison(rng, "x"));
    }
    text
}

fn task(system: &System) -> Task {
    Task::new(system, &system.properties[0], Time::Dense, &|| true).unwrap()
}

/// Whether both algorithms find a run that breaks the formula.
fn is_broken(task: &Task, text: &str) -> bool {
    let [by_product, by_formula] = [Algorithm::Product, Algorithm::MuCalculus].map(|algorithm| {
        accepts(task, algorithm, &budget(AMPLE)).unwrap_or_else(|why| panic!("{algorithm:?}: {why}\n{text}"))
    });
    assert_eq!(by_product, by_formula, "{text}");
    by_product
}

/// Whether the judge rejects one of some random runs, or a lasso that one of them closes.
fn is_broken_by_chance(system: &System, task: &Task, rng: &mut Rng) -> bool {
    let interpreter = Interpreter::new(system);
    let initial = interpreter.initial(|_, _| None).unwrap();
    (0..10).any(|_| {
        let (mut states, mut actions) = (vec![initial.clone()], Vec::new());
        let breaks = |actions: &[Action], loop_start| {
            let (initial, actions) = (initial.clone(), actions.to_vec());
            task.confirm(&Candidate { initial, actions, loop_start, completion: Vec::new() }).is_ok()
        };
        for _ in 0..30 {
            let last = &states[actions.len()];
            let Some(action) = (if rng.bool() { tick } else { firing })(system, last, rng) else { continue };
            let Ok(next) = interpreter.step(last, &action) else { continue };
            actions.push(action);
            let earlier = states.iter().position(|state| state.values == next.values);
            if earlier.is_some() && breaks(&actions, earlier) {
                return true;
            }
            states.push(next);
        }
        breaks(&actions, None)
    })
}

#[test]
fn the_algorithms_agree_and_prove_nothing_that_a_run_refutes() {
    let (mut proved, mut shown, mut unshown, mut by_chance) = (0, 0, 0, 0);
    for seed in seeds(0..120) {
        let rng = &mut Rng::with_seed(seed);
        let atom = |rng: &mut Rng| match pick(rng, &["s", "s", "x", "y"]) {
            "s" => format!("s == {}", rng.u8(..3)),
            real => comparison(rng, real),
        };
        let (depth, mut deadlines) = (rng.u8(2..=3), u8::from(seed % 4 == 0));
        let text = format!("{}ltl p: {}", automaton(rng), formula(rng, depth, &mut deadlines, atom));
        let system = system(&text);
        let task = task(&system);
        let is_broken = is_broken(&task, &text);
        if is_broken_by_chance(&system, &task, rng) {
            assert!(is_broken, "seed {seed}: {text}");
            by_chance += 1;
        }
        let (answer, _) = check(&task, Algorithm::default(), &budget(AMPLE)).unwrap();
        assert_eq!(matches!(answer, Answer::Violated(_) | Answer::Open(_)), is_broken, "{text}");
        match answer {
            Answer::Holds => proved += 1,
            Answer::Violated(_) => shown += 1,
            Answer::Open(why) => {
                eprintln!("seed {seed}: {why}\n{text}");
                unshown += 1;
            }
            Answer::NoRunCounts => {}
        }
    }
    eprintln!("{proved} proved, {shown} shown, {unshown} not shown, {by_chance} refuted by chance");
    assert!(proved > 0 && by_chance > 0 && shown > 10 * unshown);
}

/// The model has one run, so the judge knows the verdict. Whole numbers make most bounds be met exactly.
#[test]
fn deadlines_mean_what_the_judge_says() {
    for seed in seeds(0..100) {
        let rng = &mut Rng::with_seed(seed);
        let formula = formula(rng, 3, &mut 2, |rng| comparison(rng, "x"));
        let text = format!(
            "model m var x: real = 0 flow x' = 1 invariant x <= 3
transition back when x == 3 {{ x := 0 }} ltl p: {formula}"
        );
        let system = system(&text);
        let (interpreter, task) = (Interpreter::new(&system), task(&system));
        let initial = interpreter.initial(|_, _| None).unwrap();
        let wait = Action::Tick(Tick { duration: Num::int(3), rates: Vec::new(), ends: true });
        let back = firing(&system, &interpreter.step(&initial, &wait).unwrap(), rng).unwrap();
        let run =
            Candidate { initial, actions: vec![wait, back], loop_start: Some(0), completion: Vec::new() };
        match check(&task, Algorithm::default(), &budget(AMPLE)).map(|(answer, _)| answer) {
            Ok(Answer::Holds) => assert!(task.confirm(&run).is_err(), "seed {seed}: {formula}"),
            Ok(Answer::Violated(_)) => assert!(task.confirm(&run).is_ok(), "seed {seed}: {formula}"),
            other => panic!("seed {seed}: {formula}: {other:?}"),
        }
    }
}
