//! A network as a system: its variables, locations and properties.

use std::collections::BTreeMap;

use ahash::AHashMap;
use polytick_ir::{
    Automaton, Checked, Claim, Component, Dynamics, Flow, Law, Num, Owner, Property, Role, Span, System,
    Term, Type, Variable, unknown_name,
};

use super::declarations::{Declared, Location, Network, Process};
use super::execute::{Cells, Machine};
use super::program::Expression;
use super::steps;
use crate::diagnostics::fail;
use crate::{Outcome, limits};

pub(super) fn lower(
    network: &Network,
    target: &[String],
    candidates: &[(String, Expression)],
    system: &mut System,
) -> Outcome<()> {
    let bytes: usize = system.sources.iter().map(|source| source.text.len()).sum();
    let mut machine = Machine::new(limits::BASE_WORK + limits::WORK_PER_BYTE * bytes);
    let controls =
        network.processes.iter().map(|process| control(process, system)).collect::<Outcome<Vec<_>>>()?;
    let mut clocks = Vec::new();
    for declared in &network.variables {
        machine.spend(declared.size, declared.name.span)?;
        let first = machine.places.len();
        declare(declared, &mut machine, system);
        let places = machine.places[first..].iter().filter(|_| declared.range.is_none());
        clocks.extend(places.map(|clock| (*clock, declared.name.span)));
    }
    let mut labels: BTreeMap<String, Vec<Term>> = BTreeMap::new();
    for (process, control) in network.processes.iter().zip(&controls) {
        let mut locations = Vec::new();
        for (position, location) in process.locations.iter().enumerate() {
            locations.push(dynamics(location, &mut machine)?);
            for label in &location.labels {
                labels.entry((*label).into()).or_default().push(is_at(*control, position));
            }
        }
        let automaton = control.as_var().map(|variable| Automaton { variable, locations });
        system.components.push(Component {
            name: process.name.text.into(),
            automaton,
            ..Component::default()
        });
    }
    steps::add(network, &controls, &mut machine, system)?;
    // A clock goes with a process that sets it, so that like processes can be exchanged with their clocks.
    let owners = system.components.iter().enumerate().flat_map(|(at, component)| {
        component.transitions.iter().flat_map(|it| &it.updates).map(move |update| (update.place.term, at))
    });
    let owners: AHashMap<_, _> = owners.collect();
    for (clock, span) in clocks {
        let law = Law::Rate { place: clock, low: Term::int(1).into(), high: Term::int(1).into() };
        let owner = &mut system.components[owners.get(&clock).copied().unwrap_or(0)];
        owner.dynamics.flows.push(Flow { binders: Vec::new(), law, span });
    }

    machine.labels = labels.into_iter().map(|(label, places)| (label, Term::any(places))).collect();
    let mut claim = |name: &str, condition: Checked, span| {
        let claim = Claim::Always { condition, premise: None };
        system.properties.push(Property { name: name.into(), claim, span });
    };
    let holds = target.iter().map(|label| match machine.labels.get(label) {
        Some(holds) => Ok(*holds),
        None => {
            fail(Span::default(), unknown_name("label", label, machine.labels.keys().map(String::as_str)))
        }
    });
    if !target.is_empty() {
        claim("forbidden", (!Term::all(holds.collect::<Outcome<Vec<_>>>()?)).into(), Span::default());
    }
    for (name, candidate) in candidates {
        claim(name, machine.conditions(std::slice::from_ref(candidate))?, candidate.span);
    }
    Ok(())
}

pub(super) fn is_at(control: Term, location: usize) -> Term {
    control.equals(Num::from(location).into())
}

/// Declares the variable that holds the location of a process.
fn control(Process { name, locations, .. }: &Process, system: &mut System) -> Outcome<Term> {
    let starts: Vec<_> = (0..locations.len()).filter(|at| locations[*at].is_initial).collect();
    let initial = match starts[..] {
        [] => return fail(name.span, format!("`{}` has no location with `initial:`", name.text)),
        [only] => Some(Num::from(only).into()),
        _ => None,
    };
    let ty = Type::enumeration(name.text, locations.iter().map(|location| location.name.into()).collect());
    let control = system.declare(Variable {
        owner: Some(Owner::Process(name.text.into())),
        span: name.span,
        ..Variable::new("location", ty, Role::State, initial)
    });
    if initial.is_none() {
        system.initial.push(Term::any(starts.into_iter().map(|start| is_at(control, start))).into());
    }
    Ok(control)
}

fn declare(declared: &Declared, machine: &mut Machine, system: &mut System) {
    let Declared { name, size, range, initial } = *declared;
    let mut ty = range.map_or_else(Type::real, |(low, high)| Type::range(Term::int(low), Term::int(high)));
    let mut initial = Term::int(initial);
    if size > 1 {
        ty = Type::array(Type::range(Term::int(0), Num::from(size - 1).into()), ty);
        initial = Term::list(ty, vec![initial; size]);
    }
    let whole = system
        .declare(Variable { span: name.span, ..Variable::new(name.text, ty, Role::State, Some(initial)) });
    let first = machine.places.len();
    machine.names.insert(name.text.into(), Cells { first, size, holds_clocks: range.is_none(), range });
    machine
        .places
        .extend((0..size).map(|at| if size > 1 { whole.select(Num::from(at).into()) } else { whole }));
}

fn dynamics(location: &Location, machine: &mut Machine) -> Outcome<Dynamics> {
    let invariant = (!location.invariants.is_empty()).then(|| machine.conditions(&location.invariants));
    let stops_time = location.is_committed || location.is_urgent;
    Ok(Dynamics {
        invariants: Vec::from_iter(invariant.transpose()?),
        urgency: Vec::from_iter(stops_time.then(|| Term::bool(true).into())),
        ..Dynamics::default()
    })
}
