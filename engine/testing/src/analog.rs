//! Random linear hybrid automata, whose flows are constraints on the rates.

use fastrand::Rng;
use polytick_ir::{
    Automaton, Checked, Claim, Component, Dynamics, Flow, Law, Num, Participant, Property, Rendezvous, Role,
    Span, System, Term, Transition, Type, Update, Variable,
};

const LOCATIONS: u32 = 3;

struct Builder {
    rng: Rng,
    /// The first automaton governs the first two, and the second the third.
    reals: [Term; 3],
}

/// Two automata over three analog variables, with strict, unbounded and coupled rates, invariants
/// that need not be convex, urgency, tick conditions, relational updates, one rendezvous, and perhaps
/// a positive dwell. Most have no cycle, so that an exact search ends.
pub fn random_analog_automata(seed: u64) -> System {
    let mut rng = Rng::with_seed(seed);
    let (positive_dwell, has_cycles, span) = (rng.u32(..5) == 0, rng.u32(..6) == 0, Span::default());
    let mut system = System { labels: vec!["meet".into()], positive_dwell, ..System::default() };
    let mut declare = |name, ty, role| system.declare(Variable::new(name, ty, role, Some(Term::int(0))));
    let reals = ["x", "y", "z"].map(|name| declare(name, Type::real(), Role::Analog));
    let location = Type::enumeration("Location", (0..LOCATIONS).map(|at| format!("l{at}")).collect());
    let locations = ["A", "B"].map(|name| declare(name, location, Role::State));
    let mut builder = Builder { rng, reals };
    let mut participants = Vec::new();
    for (component, location) in locations.iter().enumerate() {
        let automaton = Automaton {
            variable: location.as_var().expect("a location is a variable"),
            locations: (0..LOCATIONS).map(|at| builder.dynamics(component, at)).collect(),
        };
        let back = has_cycles.then(|| (2, builder.rng.u32(..LOCATIONS)));
        let edges = [(0, 1), (1, 2), (0, 2)].into_iter().chain(back);
        system.components.push(Component {
            name: format!("P{component}"),
            automaton: Some(automaton),
            transitions: edges.map(|edge| builder.transition(component, edge)).collect(),
            ..Component::default()
        });
        let weak = builder.rng.u32(..4) == 0;
        participants.push(Participant { component, member: None, label: 0, arguments: Vec::new(), weak });
    }
    system.rendezvous.push(Rendezvous { name: "meet".into(), binders: Vec::new(), participants, span });
    // What no property reads can be dead.
    let read = builder.rng.usize(1..=3);
    for number in 0..4 {
        let is_there = builder.pick(&locations).equals(Term::int(builder.rng.i64(0..3)));
        let condition = is_there & builder.atom(&reals[..read]) & builder.atom(&reals[..read]);
        let claim = Claim::Reachable(condition.into());
        system.properties.push(Property { name: format!("q{number}"), claim, span });
    }
    system
}

impl Builder {
    fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.rng.usize(..options.len())]
    }

    fn constant(&mut self) -> Term {
        Num::ratio(self.pick(&[0, 0, 1, 2, 2, 4]), 2).into()
    }

    fn atom(&mut self, over: &[Term]) -> Term {
        let (a, b, bound) = (self.pick(over), self.pick(over), self.constant());
        let left = self.pick(&[a, a, if a == b { a } else { a - b }, a + b]);
        self.pick(&[left.le(bound), left.lt(bound), left.ge(bound), left.gt(bound), left.equals(bound)])
    }

    fn condition(&mut self) -> Term {
        let reals = self.reals;
        let (a, b) = (self.atom(&reals), self.atom(&reals));
        self.pick(&[a, !a, a | b, a | b, a & b])
    }

    fn rate_bounds(&mut self, variable: Term) -> Term {
        let (rate, [zero, one, two]) = (variable.rate(), [0, 1, 2].map(Term::int));
        self.pick(&[
            rate.equals(one),
            rate.equals(one),
            rate.equals(zero),
            one.le(rate) & rate.le(two),
            one.lt(rate) & rate.le(two),
            zero.lt(rate) & rate.lt(one),
            (-one).le(rate) & rate.lt(one),
            rate.ge(one),
            rate.gt(zero),
            Term::bool(true),
        ])
    }

    fn dynamics(&mut self, component: usize, location: u32) -> Dynamics {
        let [x, y, z] = self.reals;
        let law = if component == 0 {
            let coupled =
                [y.rate().equals(x.rate()), y.rate().lt(x.rate()), (x.rate() + y.rate()).le(Term::int(2))];
            let (apart, coupled) = (self.rate_bounds(y), self.pick(&coupled));
            self.rate_bounds(x) & self.pick(&[apart, apart, coupled, apart & coupled])
        } else {
            let apart = self.rate_bounds(z);
            self.pick(&[apart, apart, apart, z.rate().le(x.rate())])
        };
        let mut clauses = |one_in: u32, or: Term| -> Vec<Checked> {
            Vec::from_iter((self.rng.u32(..one_in) == 0).then(|| (self.condition() | or).into()))
        };
        let never = Term::bool(false);
        Dynamics {
            flows: vec![Flow { binders: Vec::new(), law: Law::Constraint(law), span: Span::default() }],
            // The initial state satisfies it.
            invariants: clauses(3, if location == 0 { x.le(Term::int(0)) } else { never }),
            urgency: clauses(8, never),
            tick_from: clauses(12, never),
            tick_to: clauses(8, never),
        }
    }

    fn transition(&mut self, component: usize, edge: (u32, u32)) -> Transition {
        let ([x, y, z], span) = (self.reals, Span::default());
        let place = if component == 0 { self.pick(&[x, y]) } else { z };
        let mut transition = Transition {
            edge: Some(edge),
            label: (self.rng.u32(..4) == 0).then_some(0),
            guard: if self.rng.bool() { self.condition() } else { Term::bool(true) }.into(),
            ..Transition::new(format!("e{}{}", edge.0, edge.1), span)
        };
        let (constant, other) = (self.constant(), self.pick(&[x, y, z]));
        let value = self.pick(&[constant, constant, other + constant]);
        match self.rng.u32(..4) {
            0 => {}
            1 => {
                let next = Term::next(place.as_var().expect("a real is a variable"), place.ty());
                transition.chosen.push(place.into());
                transition.relation = (next.gt(value - Term::int(1)) & next.le(value)).into();
            }
            _ => transition.updates.push(Update {
                when: Term::bool(true),
                place: place.into(),
                value: value.into(),
                span,
            }),
        }
        transition
    }
}
