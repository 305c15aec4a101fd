//! Small models whose answers are worked out in their names and comments.

use std::time::Duration;

use polytick_ir::{Flow, Law, Phase, Role, Span, System, Term};
use polytick_search::{Crew, Exhausted};
use polytick_symbolic::{Answer, Direction, Failure, Keep, Space, parameters_answering, reach};
use polytick_testing::system;

use crate::support::{NEEDED, SHORT, answers, budget, goal, is_reached, with_well_defined};

/// For a model that has an end.
const AMPLE: Duration = Duration::from_secs(60);

/// The model with a query for each condition, of which the first are met and the others are not.
fn asking(model: &str, met: &[&str], unmet: &[&str]) -> System {
    let named = [("met", met), ("unmet", unmet)].into_iter().flat_map(|(kind, conditions)| {
        conditions
            .iter()
            .enumerate()
            .map(move |(at, condition)| format!("\nreachable {kind}{at}: {condition}"))
    });
    system(&(model.to_string() + &named.collect::<String>()))
}

/// Of `x`, `y` and the clock `t`, which all start at 0, with this flow for the first two.
fn analog(law: fn(Term, Term) -> Term, model: &str, met: &[&str], unmet: &[&str]) -> System {
    let declarations = "var x: real = 0\nvar y: real = 0\nvar t: real = 0\nflow t' = 1\n";
    let mut system = asking(&format!("{declarations}{model}"), met, unmet);
    let [x, y] = ["x", "y"].map(|name| {
        let (id, _) = system.declared().find(|(_, variable)| variable.name == name).unwrap();
        system.variables[id.index()].role = Role::Analog;
        system.term(id).rate()
    });
    let flow = Flow { binders: Vec::new(), law: Law::Constraint(law(x, y)), span: Span::default() };
    system.components[0].dynamics.flows.push(flow);
    system
}

fn assert_answers(system: &System) {
    for (keep, threads) in [(Keep::All, 1), (NEEDED, 2)] {
        for (property, answer) in
            system.properties.iter().zip(answers(system, &keep, threads, AMPLE).unwrap())
        {
            assert_eq!(is_reached(&answer), Some(property.name.starts_with("met")), "`{}`", property.name);
        }
    }
}

/// Also holds the reachable set to the answers.
fn assert_exact(system: &System) {
    assert_answers(system);
    let space = Space::new(system, &Keep::All, &budget(AMPLE)).unwrap();
    let reached = reach(&space, &space.initial().unwrap(), Direction::Forward, &Crew::new(1)).unwrap();
    for (position, property) in system.properties.iter().enumerate() {
        let is_met = !space.restrict(&reached.region, goal(&space, position).unwrap()).unwrap().is_empty();
        assert_eq!(is_met, property.name.starts_with("met"), "`{}` in the reachable set", property.name);
    }
}

#[test]
fn a_strict_rate_is_never_attained() {
    let law = |x: Term, y: Term| x.gt(Term::int(1)) & x.le(Term::int(2)) & y.equals(Term::int(0));
    let met = ["t == 0 && x == 0", "t == 1 && x == 2", "t == 1 && x < 1.000001"];
    assert_exact(&analog(law, "", &met, &["t > 0 && x == t", "x > 2 * t"]));
}

#[test]
fn an_unbounded_rate_moves_nothing_in_no_time() {
    let law = |x: Term, _| x.ge(Term::int(0));
    let met = ["t < 0.001 && x > 1000 && y < -1000", "t == 5 && x == 0"];
    assert_exact(&analog(law, "", &met, &["t == 0 && x > 0", "t == 0 && y != 0", "x < 0"]));
}

#[test]
fn coupled_rates_stay_coupled_when_one_is_dead() {
    let law = |x: Term, y: Term| (x + y).equals(Term::int(3)) & y.ge(Term::int(1)) & y.lt(Term::int(2));
    assert_exact(&analog(law, "", &["t == 1 && x == 2"], &["t == 1 && x == 1", "x > 2 * t"]));
}

#[test]
fn time_does_not_pass_through_a_wall() {
    let clock = "var x: real = 0\nflow x' = 1\n";
    assert_exact(&asking(&format!("{clock}invariant x != 1"), &["x > 0.999"], &["x >= 1"]));
    assert_exact(&asking(&format!("{clock}invariant x <= 1 || x >= 2"), &["x == 1"], &["x > 1"]));
    assert_exact(&asking(&format!("{clock}invariant x < 1 || 1 <= x < 2"), &["x > 1.999"], &["x >= 2"]));
}

#[test]
fn time_bends_round_a_wall_and_through_a_point() {
    let plane = "var x: real = 0\nvar y: real = 0\nflow x' = 1\nflow y' in [-1, 1]\n";
    // The only way is by (1, 1).
    let wall = format!("{plane}invariant x != 1 || y >= 1");
    assert_exact(&asking(&wall, &["x == 2 && y == 0", "x == 3 && y == -1"], &["x == 2 && y < 0"]));
    let closed = format!("{plane}invariant x != 1 || y > 1");
    assert_exact(&asking(&closed, &["x > 0.999"], &["x >= 1"]));
}

#[test]
fn time_runs_up_to_an_urgent_instant_and_no_further() {
    let clock = "var x: real = 0\nvar done: bool = false\nflow x' = 1\n";
    let at = format!("{clock}urgent transition ring when !done && x == 1 {{ done := true }}");
    assert_exact(&asking(&at, &["!done && x == 1", "done && x > 9"], &["!done && x > 1", "done && x < 1"]));
    // There is no first instant after 1, so time stops short of the guard.
    let after = format!("{clock}urgent transition ring when !done && x > 1 {{ done := true }}");
    assert_exact(&asking(&after, &["x == 1"], &["x > 1", "done"]));
}

const LEAP: &str = "var x: real = 0\nvar seen: bool = false\nflow x' = 1\ntick to x == 2\n\
                    transition look when 0 < x < 2 { seen := true }";

#[test]
fn an_instant_inside_a_time_step_counts_if_the_step_can_end() {
    let system = asking(LEAP, &["x == 1", "x == 2"], &["x > 2", "seen"]);
    assert_exact(&system);
    let Answer::Reached(trace) = &answers(&system, &NEEDED, 1, AMPLE).unwrap()[0] else { panic!("no trace") };
    assert_eq!((trace.last_state().phase, trace.completion.len()), (Phase::InsideTick, 1));
}

#[test]
fn a_positive_dwell_parts_the_steps() {
    let model =
        "var x: real = 0\nvar n: int in 0..=2 = 0\nflow x' = 1\ntransition up when n < 2 { n := n + 1 }";
    let dwelling = |system| System { positive_dwell: true, ..system };
    assert_exact(&dwelling(asking(model, &["x == 0", "n == 2 && x < 0.001"], &["n > 0 && x == 0"])));
    assert_exact(&dwelling(asking(LEAP, &["x == 0", "x == 1", "x == 2"], &["x > 2", "seen"])));
}

#[test]
fn a_real_is_forgotten_only_while_it_is_dead() {
    let model = "var m: int in 0..4 = 0\nvar x: real = 0\nvar y: real = 0\nflow x' = 1\nflow y' = 1\n\
                 transition arm when m == 0 && x == 1 { m := 1; y := 0 }\n\
                 transition wait when m == 1 { m := 2 }\n\
                 transition ring when m == 2 && y == 2 { m := 3 }";
    let system = asking(model, &["m == 3 && x == 3"], &["m == 3 && x < 3"]);
    assert_exact(&system);
    let space = Space::new(&system, &NEEDED, &budget(AMPLE)).unwrap();
    let reached = reach(&space, &space.initial().unwrap(), Direction::Forward, &Crew::new(1)).unwrap().region;
    let [m, y] =
        ["m", "y"].map(|name| space.instance().variable(space.variables_named(name).unwrap()[0]).term);
    let is_free =
        |at| !space.restrict(&reached, m.equals(Term::int(at)) & y.lt(Term::int(0))).unwrap().is_empty();
    assert_eq!([0, 1, 2, 3].map(is_free), [true, false, false, true]);
}

#[test]
fn an_initialised_rectangular_automaton_is_decided_though_no_forward_search_ends() {
    // `y - x` is a whole number, which neither a hull nor finitely many exact sets can say. Backward,
    // the bounds leave finitely many.
    let model = "var x: real = 0\nvar y: real = 0\nvar z: real = 0\nvar odd: bool = false\n\
                 flow x' = 1\nflow y' = 1\nflow z' in [1, 2]\ninvariant 0 <= x <= 1 && y >= 0 && z >= 0\n\
                 transition lap when x == 1 { x := 0; z := 0 }\n\
                 transition check when x == 0 && 3 < y < 4 { odd := true }";
    assert_answers(&asking(model, &["x == 0 && y == 4"], &["odd", "z > 2"]));
}

#[test]
fn an_integer_parameter_takes_no_fraction() {
    let model = "param K: int where K > 0\nvar x: real = 0\nflow x' = 1";
    let system = asking(model, &[], &["x == K && 1 < x < 2"]);
    assert!(!matches!(answers(&system, &NEEDED, 1, AMPLE).unwrap()[0], Answer::Reached(_)));
}

#[test]
fn a_sequence_with_no_limit_is_not_proved_short() {
    for start in ["var q: seq<bool>", "var q: seq<bool> = []\ntransition add { q := push(q, true) }"] {
        let system = asking(&format!("{start}\nvar x: real = 0\nflow x' = 1"), &["len(q) > 20"], &[]);
        let answers = answers(&system, &NEEDED, 1, AMPLE);
        assert!(!matches!(answers.as_deref(), Ok([Answer::Never(_)])), "{start}");
    }
}

#[test]
fn a_clause_about_time_is_a_fault_only_where_it_is_evaluated() {
    let clock = "var x: real = 0\nvar n: int in 0..=1 = 1\nflow x' = 1\n";
    let drop = "transition drop when x == 1/4 { n := 0 }\n";
    for (clauses, is_fault) in [
        ("invariant x < 1 / n", true),
        ("tick to x < 1 / n\ninvariant x <= 1/2", true),
        ("tick from x < 1 / n\ninvariant x <= 1/2", true),
        ("urgent when x > 1 / n\ninvariant x <= 1/2", true),
        ("var y: real = 0\nflow y' = 1 / n\ninvariant x <= 1/2", true),
        ("invariant n == 0 || x < 1 / n", false),
    ] {
        let system = with_well_defined(system(&format!("{clock}{drop}{clauses}")));
        assert_eq!(is_reached(&answers(&system, &NEEDED, 1, AMPLE).unwrap()[0]), Some(is_fault), "{clauses}");
    }
}

#[test]
fn the_failing_parameters_are_exact() {
    let model = "param D: real where D >= 0\nvar x: real = 0\nvar t: real = 0\nflow t' = 1\nflow x' in [1, 2]\n\
                 invariant t <= D";
    let system = asking(model, &["x > 3"], &[]);
    let space = Space::new(&system, &Keep::Needed(vec!["D".into()]), &budget(AMPLE)).unwrap();
    let parameter = space.instance().variable(space.variables_named("D").unwrap()[0]).term;
    let found = parameters_answering(&space, 0, &Crew::new(1)).unwrap().condition(space.instance());
    assert!(found == (parameter * Term::int(2)).gt(Term::int(3)), "{}", space.instance().show(found));
}

/// Halving and doubling for ever: `x` is a power of two, which no search can prove.
const ENDLESS: &str =
    "var x: real\ninit x == 1\ntransition halve { x := x / 2 }\ntransition double { x := 2 * x }";

#[test]
fn a_time_out_leaves_a_property_open_and_a_set_incomplete() {
    let system = asking(ENDLESS, &["x == 4"], &["x == 3"]);
    let found: Vec<_> = answers(&system, &NEEDED, 2, SHORT).unwrap().iter().map(is_reached).collect();
    assert!(found[0] != Some(false) && found[1].is_none(), "{found:?}");
    let space = Space::new(&system, &Keep::All, &budget(SHORT)).unwrap();
    let initial = space.initial().unwrap();
    let reached = reach(&space, &initial, Direction::Forward, &Crew::new(2)).unwrap();
    assert_eq!(reached.incomplete, Some(Failure::Exhausted(Exhausted::Time)));
    assert_eq!(space.post(&initial).unwrap_err(), Failure::Exhausted(Exhausted::Time));
}

#[test]
fn a_set_that_keeps_being_covered_is_still_expanded() {
    // Each lap widens the set at `m == 1`, and from there the fault is one step away.
    let lap = "transition lap when m == 0 { x := x + 1 }\n";
    let leave = "transition leave when m == 0 { m := 1; x := any where 0 <= x' <= x }\n";
    for steps in [[lap, leave], [leave, lap]] {
        let declarations =
            "var m: int in 0..=1 = 0\nvar x: real = 0\ntransition fail when m == 1 { m := m + 1 }\n";
        let system = system(&(declarations.to_string() + &steps.concat()));
        let space = Space::new(&system, &Keep::All, &budget(SHORT)).unwrap();
        let reached = reach(&space, &space.initial().unwrap(), Direction::Forward, &Crew::new(1)).unwrap();
        assert!(reached.has_fault || reached.effort.depth < 3, "missed at depth {}", reached.effort.depth);
    }
}
