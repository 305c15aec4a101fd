//! Builds a thermostat in Rust, with no model file, and checks two lemmas of it in dense time.
//!
//! Run it with `cargo run --example thermostat`.

use polytick::ir::{
    Claim, Component, Flow, Law, Property, Role, Span, System, Term, Transition, Type, Update, Variable,
};
use polytick::record::{Notation, table};
use polytick::verify::{self, Settings, Verdict};

fn thermostat() -> System {
    let (mut system, span) = (System { name: "thermostat".into(), ..System::default() }, Span::default());
    let heating =
        system.declare(Variable::new("heating", Type::bool(), Role::State, Some(Term::bool(false))));
    let degrees = system.declare(Variable::new("degrees", Type::real(), Role::State, Some(Term::int(20))));
    let by_mode = |on: i64, off: i64| Term::ite(heating, Term::int(on), Term::int(off));

    let mut room = Component::default();
    // It warms by 1 to 2 degrees in a unit of time, and cools by 1.
    let law = Law::Rate { place: degrees, low: by_mode(1, -1).into(), high: by_mode(2, -1).into() };
    room.dynamics.flows.push(Flow { binders: Vec::new(), law, span });
    room.dynamics
        .invariants
        .push(Term::ite(heating, degrees.le(Term::int(23)), degrees.ge(Term::int(17))).into());
    room.transitions.push(Transition {
        guard: Term::ite(heating, degrees.ge(Term::int(22)), degrees.le(Term::int(18))).into(),
        updates: vec![Update {
            when: Term::bool(true),
            place: heating.into(),
            value: (!heating).into(),
            span,
        }],
        ..Transition::new("switch", span)
    });
    system.components.push(room);

    for (name, condition) in
        [("never_freezes", degrees.ge(Term::int(17))), ("stays_mild", degrees.le(Term::int(22)))]
    {
        let claim = Claim::Always { condition: condition.into(), premise: None };
        system.properties.push(Property { name: name.into(), claim, span });
    }
    system
}

fn main() -> Result<(), polytick::ir::Remark> {
    let system = thermostat();
    let report = verify::check(&system, &Settings::default(), &mut |_| {})?;
    for outcome in &report.outcomes {
        println!("{} is {}", outcome.property, outcome.verdict);
        for trace in &outcome.traces {
            print!("{}", table(&Notation::new(&system).record(trace), &[]));
        }
    }
    let verdicts: Vec<_> = report.outcomes.iter().map(|outcome| outcome.verdict).collect();
    assert_eq!(verdicts, [Verdict::Proved, Verdict::Violated]);
    Ok(())
}

#[test]
fn gives_its_verdicts() {
    main().unwrap();
}
