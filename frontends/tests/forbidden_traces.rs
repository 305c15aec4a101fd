//! The automata of forbidden traces against what the traces mean, on seeded random formulas and runs.

use std::collections::BTreeSet;

use fastrand::Rng;
use polytick_frontends::{Request, load_cod};
use polytick_ir::{Action, Evaluator, Firing, Interpreter, Move, Num, Place, State, System, Tick, Value};

/// A run changes only at whole times. Each unit is cut finely enough for every chop point to have its own.
const CUTS: usize = 8;

#[derive(Debug)]
struct Phase {
    entry: Option<usize>,
    holds: Option<(usize, bool)>,
    bound: Option<(&'static str, usize)>,
    forbidden: Option<usize>,
}

/// The events at the start of one unit of time, and the data during it.
#[derive(Clone, Copy, Debug)]
struct Unit {
    events: [bool; 2],
    data: [bool; 2],
}

fn random_phase(random: &mut Rng) -> Phase {
    let mut sometimes = |chance: u8| (random.u8(..10) < chance).then(|| random.usize(..840));
    Phase {
        entry: sometimes(4).map(|it| it % 2),
        holds: sometimes(5).map(|it| (it % 2, it % 4 < 2)),
        bound: sometimes(6).map(|it| (["<", "<=", ">", ">="][it % 4], 1 + it % 3)),
        forbidden: sometimes(3).map(|it| it % 2),
    }
}

fn text(phases: &[Phase]) -> String {
    let show = |phase: &Phase| {
        let holds = phase.holds.map(|(variable, truth)| format!("[p{variable} = {truth}]"));
        let bound = phase.bound.map(|(operator, limit)| format!("len {operator} {limit}"));
        let parts = [holds, bound, phase.forbidden.map(|event| format!("no e{event}"))].into_iter().flatten();
        let entry = phase.entry.map(|event| format!("event e{event} ; ")).unwrap_or_default();
        entry + &parts.reduce(|a, b| format!("{a} and {b}")).unwrap_or("true".into())
    };
    phases.iter().map(show).collect::<Vec<_>>().join(" ; ")
}

/// Whether the run has chop points at which the phases start and end.
fn occurs(phases: &[Phase], run: &[Unit]) -> bool {
    let end = run.len() * CUTS;
    let has = |event: usize, at: usize| at.is_multiple_of(CUTS) && at < end && run[at / CUTS].events[event];
    let mut chops = BTreeSet::from_iter(0..=end);
    for phase in phases {
        let fits = |from: usize, to: usize| {
            let is_bare = phase.holds.is_none() && phase.bound.is_none() && phase.forbidden.is_none();
            let order = |limit: usize| (to - from).cmp(&(limit * CUTS));
            (from < to || is_bare)
                && phase.entry.is_none_or(|event| has(event, from))
                && phase.holds.is_none_or(|(variable, truth)| {
                    (from..to).all(|at| run[at / CUTS].data[variable] == truth)
                })
                && phase.forbidden.is_none_or(|event| !(from + 1..to).any(|at| has(event, at)))
                && phase.bound.is_none_or(|(operator, limit)| match operator {
                    "<" => order(limit).is_lt(),
                    "<=" => order(limit).is_le(),
                    ">" => order(limit).is_gt(),
                    _ => order(limit).is_ge(),
                })
        };
        chops = (0..=end).filter(|to| chops.range(..=to).any(|from| fits(*from, *to))).collect();
    }
    !chops.is_empty()
}

/// The states that the automaton called `name` can be in after each `1 / parts` of a unit, and after each step.
fn follow(system: &System, name: &str, run: &[Unit], parts: usize) -> Vec<BTreeSet<State>> {
    let component = system.components.iter().position(|it| it.name == name).unwrap();
    let mut alone = system.clone();
    alone.rendezvous[0].participants.retain(|it| it.component == 0 || it.component == component);
    let (interpreter, automaton) =
        (Interpreter::new(&alone), system.components[component].automaton.as_ref().unwrap());
    let value = |variable, unit: &Unit| {
        let name = system.variable(variable).name.as_bytes();
        Value::Bool(if name[0] == b'e' { unit.events } else { unit.data }[usize::from(name[1] - b'0')])
    };
    let start = |phase: usize| {
        interpreter
            .initial(|id, _| {
                Some(if id == automaton.variable { Num::from(phase).into() } else { value(id, &run[0]) })
            })
            .ok()
    };
    let mut all = vec![BTreeSet::from_iter((0..automaton.locations.len()).filter_map(start))];
    for part in 0..run.len() * parts {
        let mut unit = run[part / parts];
        unit.events = unit.events.map(|occurs| occurs && part % parts == 0);
        let shared =
            system.components[0].transitions[0].chosen.iter().map(|place| place.term.as_var().unwrap());
        let chosen: Vec<_> =
            shared.map(|variable| (Place { variable, path: Vec::new() }, value(variable, &unit))).collect();
        let fire = |transition| {
            let moves = [(0, 0), (component, transition)].map(|(component, transition)| Move {
                component,
                member: None,
                transition,
                arguments: Vec::new(),
            });
            Action::Fire(Firing {
                rendezvous: Some((0, Vec::new())),
                moves: moves.into(),
                chosen: chosen.clone(),
            })
        };
        let steps: Vec<_> = (0..system.components[component].transitions.len()).map(fire).collect();
        let tick =
            vec![Action::Tick(Tick { duration: Num::ratio(1, parts as i64), rates: Vec::new(), ends: true })];
        for actions in [steps, tick].iter().skip(usize::from(part == 0)) {
            let next = all[all.len() - 1]
                .iter()
                .flat_map(|state| actions.iter().filter_map(|it| interpreter.step(state, it).ok()));
            all.push(next.collect());
        }
    }
    all
}

fn load(inside: &str, after: &str) -> Result<System, String> {
    let text = format!("class C chan e0, e1 state p0, p1 : Bool {inside} end {after}");
    load_cod("c.cod", &text, &Request::default()).map(|model| model.system).map_err(|why| why.to_string())
}

fn random_run(random: &mut Rng, most_units: usize) -> Vec<Unit> {
    let mut data = [random.bool(), random.bool()];
    let unit = |position: usize| {
        data = data.map(|truth| truth ^ (random.u8(..4) == 0));
        Unit { events: [0, 1].map(|_| position > 0 && random.u8(..3) == 0), data }
    };
    (0..most_units).map(unit).collect()
}

#[test]
fn an_automaton_allows_exactly_the_runs_without_its_trace() {
    let (mut random, mut counts) = (Rng::with_seed(8), [0, 0]);
    for case in 0..600 {
        let phases: Vec<_> = (0..=case % 4).map(|_| random_phase(&mut random)).collect();
        let system = load(&format!("never {}", text(&phases)), "");
        for length in 1..=8 {
            let run = random_run(&mut random, length);
            let allows = match &system {
                Ok(system) => follow(system, "C.never1", &run, 1).iter().all(|states| states.len() == 1),
                Err(why) if why.contains("forbids every run") => false,
                Err(why) => panic!("{why}"),
            };
            assert_eq!(allows, !occurs(&phases, &run), "{}\n{run:?}", text(&phases));
            counts[usize::from(allows)] += 1;
        }
    }
    assert!(counts.iter().all(|count| *count > 1200), "{counts:?}");
}

#[test]
fn a_test_automaton_sees_exactly_the_runs_with_its_trace() {
    let (mut random, mut counts) = (Rng::with_seed(9), [0, 0]);
    for case in 0..150 {
        let phases: Vec<_> = (0..=case % 3).map(|_| random_phase(&mut random)).collect();
        let system = load("", &format!("require r: never {}", text(&phases))).unwrap();
        let run = random_run(&mut random, 1 + case % 5);
        let holds = system.properties[0].condition().unwrap();
        let sees = follow(&system, "r.test", &run, CUTS)
            .iter()
            .flatten()
            .any(|it| !Evaluator::of(it).checked_holds(holds).unwrap());
        assert_eq!(sees, occurs(&phases, &run), "{}\n{run:?}", text(&phases));
        counts[usize::from(sees)] += 1;
    }
    assert!(counts.iter().all(|count| *count > 30), "{counts:?}");
}

#[test]
fn the_rules_of_the_elevator_have_two_and_three_phases() {
    let system =
        load_cod("e.cod", include_str!("../../datasets/elevator.cod"), &Request::default()).unwrap().system;
    let phases = system
        .components
        .iter()
        .filter_map(|it| Some((it.name.as_str(), it.automaton.as_ref()?.locations.len())));
    assert_eq!(
        Vec::from_iter(phases),
        [("Elevator.process", 3), ("Elevator.never1", 2), ("Elevator.never2", 3)]
    );
}
