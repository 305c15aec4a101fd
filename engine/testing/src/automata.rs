//! Random networks of automata, with what `.mhots` has no words for.

use fastrand::Rng;
use polytick_ir::{
    Automaton, Claim, Component, Dynamics, Flow, Law, Participant, Property, Rendezvous, Role, Span, System,
    Term, Transition, Type, Update, Variable,
};

const LOCATIONS: u32 = 3;

/// Three automata with labelled edges, one rendezvous that may have hundreds of forms, flows and
/// evolutions that depend on the location, and perhaps a positive dwell.
pub fn random_automata(seed: u64) -> System {
    let mut rng = Rng::with_seed(seed);
    let timed = rng.bool();
    let mut system =
        System { labels: vec!["meet".into()], positive_dwell: timed && rng.bool(), ..System::default() };
    let mut declare =
        |name: &str, ty| system.declare(Variable::new(name, ty, Role::State, Some(Term::int(0))));
    let shared = declare("shared", Type::range(Term::int(0), Term::int(2)));
    let clock = declare("clock", Type::real());
    let location_type = Type::enumeration("Location", (0..LOCATIONS).map(|at| format!("l{at}")).collect());
    let locations = ["A", "B", "C"].map(|name| declare(name, location_type));
    let labelled = [2, 6][rng.usize(..2)];
    let mut participants = Vec::new();
    for (component, location) in locations.iter().enumerate() {
        let edge = |number| Transition {
            label: (number < labelled).then_some(0),
            ..edge(&mut rng, number, shared, clock)
        };
        let transitions = (0..labelled + 2).map(edge).collect();
        let dynamics =
            |_| if timed && component == 0 { dynamics(&mut rng, clock) } else { Dynamics::default() };
        let automaton = Automaton {
            variable: location.as_var().expect("a location is a variable"),
            locations: (0..LOCATIONS).map(dynamics).collect(),
        };
        let name = format!("P{component}");
        system.components.push(Component {
            name,
            automaton: Some(automaton),
            transitions,
            ..Component::default()
        });
        participants.push(Participant {
            component,
            member: None,
            label: 0,
            arguments: Vec::new(),
            weak: rng.bool(),
        });
    }
    let span = Span::default();
    system.rendezvous.push(Rendezvous { name: "meet".into(), binders: Vec::new(), participants, span });
    let together = Term::all(locations.map(|location| location.equals(Term::int(rng.i64(..).rem_euclid(3)))));
    for (name, condition) in [("together", together), ("late", clock.gt(Term::int(1)))] {
        system.properties.push(Property {
            name: name.into(),
            claim: Claim::Reachable(condition.into()),
            span,
        });
    }
    system
}

fn edge(rng: &mut Rng, number: u32, shared: Term, clock: Term) -> Transition {
    let value = Term::int(rng.i64(0..3));
    let guard = [Term::bool(true), !shared.equals(value), clock.le(value)][rng.usize(..3)];
    let span = Span::default();
    let update = |when, place: Term, value: Term| {
        vec![Update { when, place: place.into(), value: value.into(), span }]
    };
    Transition {
        edge: Some((number % LOCATIONS, rng.u32(..LOCATIONS))),
        guard: guard.into(),
        updates: match rng.u32(..5) {
            0 => update(shared.le(value), shared, Term::int(rng.i64(0..3))),
            1 => update(Term::bool(true), clock, Term::int(0)),
            _ => Vec::new(),
        },
        ..Transition::new(format!("e{number}"), span)
    }
}

fn dynamics(rng: &mut Rng, clock: Term) -> Dynamics {
    let rate =
        |low, high| Law::Rate { place: clock, low: Term::int(low).into(), high: Term::int(high).into() };
    let arc = clock + Term::elapsed() * (Term::int(2) - Term::elapsed());
    let laws = [rate(1, 1), rate(1, 2), Law::Evolution { place: clock, value: arc.into() }];
    let flow = rng.choice(laws).map(|law| Flow { binders: Vec::new(), law, span: Span::default() });
    let invariant = rng.bool().then(|| clock.le(Term::int(rng.i64(1..4))).into());
    Dynamics { flows: Vec::from_iter(flow), invariants: Vec::from_iter(invariant), ..Dynamics::default() }
}
