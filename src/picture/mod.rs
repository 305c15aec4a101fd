//! A trace as a [`Run`] for a report to draw, with the exact solution of the flows along each tick.

mod causes;

use std::collections::{HashMap, HashSet};

use polytick_ir::{
    Action, Claim, Interpreter, Owner, Place, Property, Signal, System, Term, Trace, Type, TypeKind, Value,
};
use polytick_record::{Notation, show_value};
use polytick_report::page::Tone;
use polytick_report::run::{Finding, Run, Step, Stretch, Variable};

/// Integers with more values than this are easier to read as a curve than as a lane.
const MOST_LANE_VALUES: usize = 8;
/// A longer array with no reals is shown whole.
const MOST_ITEMS: usize = 16;
/// The value of an item beyond the end of its sequence.
const ABSENT: &str = "–";

/// The picture of a trace. `shown` has the properties that it decides, each with the step that does.
pub fn run(
    system: &System,
    notation: Notation,
    trace: &Trace,
    title: String,
    shown: &[(&Property, usize)],
) -> Run {
    let follows_time = trace.last_state().time.to_f64() > trace.initial.time.to_f64();
    let steps = steps(system, notation, trace, follows_time);
    let places = places(notation, trace);
    let read = Term::variables(shown.iter().filter_map(|(property, _)| Some(property.condition()?.term)));
    let variable = |(place, name, ty): &(Place, String, Type)| Variable {
        name: name.clone(),
        family: family(system, place, name),
        is_read: read.contains(&place.variable),
        changes: changes(trace, place, *ty),
        curve: Vec::new(),
    };
    let mut variables: Vec<_> = places.iter().map(variable).collect();
    let curved = curved(&places, &variables);
    let interpreter = Interpreter::new(system);
    for (number, state) in trace.states().enumerate() {
        // Only a tick that fails has no solution, and it takes no time.
        let moving = match trace.steps.get(number).map(|step| &step.action) {
            Some(Action::Tick(tick)) if follows_time => interpreter.motion(state, &tick.rates).ok(),
            _ => None,
        };
        let (from, to) = (steps[number].at, steps.get(number + 1).unwrap_or(&steps[number]).at);
        for &at in &curved {
            let value = places[at].0.read(moving.as_ref().unwrap_or(&state.values));
            if let Some(curve) = value.and_then(Value::curve) {
                let coefficients = curve.coefficients().iter().map(|number| number.to_f64()).collect();
                extend(&mut variables[at].curve, Stretch { from, to, coefficients });
            }
        }
    }
    variables.extend(
        system
            .lockstep
            .iter()
            .flat_map(|lockstep| &lockstep.events)
            .filter_map(|event| event_lane(event, trace)),
    );
    let findings = shown.iter().map(|(property, step)| finding(trace, &places, property, *step)).collect();
    Run { title, follows_time, steps, variables, findings }
}

/// A lane of a timing diagram that counts the occurrences of an event, if it has any.
fn event_lane(event: &Signal, trace: &Trace) -> Option<Variable> {
    let has_it = |step: &polytick_ir::Step| {
        matches!(step.action, Action::Fire(_)) && step.state.values[event.occurs.index()] == Value::Bool(true)
    };
    let steps = trace.steps.iter().zip(1..).filter(|(step, _)| has_it(step));
    let mut changes = vec![(0, ABSENT.to_owned())];
    changes.extend(steps.zip(1..).map(|((_, number), count)| (number, format!("#{count}"))));
    let name = format!("event {}", event.name);
    (changes.len() > 1).then(|| Variable {
        family: name.clone(),
        name,
        is_read: false,
        changes,
        curve: Vec::new(),
    })
}

fn steps(system: &System, notation: Notation, trace: &Trace, follows_time: bool) -> Vec<Step> {
    let actions = [None].into_iter().chain(trace.steps.iter().map(|step| Some(&step.action)));
    let is_timed = system.is_timed();
    let steps = trace.states().zip(actions).enumerate().map(|(number, (state, action))| Step {
        at: if follows_time { state.time.to_f64() } else { number as f64 },
        time: if is_timed { state.time.to_string() } else { String::new() },
        action: match action {
            None => "init".into(),
            Some(Action::Tick(tick)) => format!("tick({})", tick.duration),
            Some(action) => notation.show_action(action),
        },
        is_discrete: matches!(action, Some(Action::Fire(_))),
    });
    steps.collect()
}

/// What is shown as one variable, with its name and type: the fields of a state, taken apart where
/// that makes them easier to draw.
fn places(notation: Notation, trace: &Trace) -> Vec<(Place, String, Type)> {
    let mut open = notation.shown_places(&trace.initial);
    open.retain(|place| !notation.is_internal(place.variable));
    open.reverse();
    let mut places = Vec::new();
    while let Some(place) = open.pop() {
        let (name, ty) = notation.locate(&trace.initial.values, &place);
        let values = || trace.states().filter_map(|state| place.read(&state.values));
        let most_parts = || values().map(|value| value.parts().len()).max().unwrap_or(0);
        let parts = match ty.kind() {
            _ if holds_reals(ty) => most_parts(),
            TypeKind::Array { .. } => Some(most_parts()).filter(|count| *count <= MOST_ITEMS).unwrap_or(0),
            _ => 0,
        };
        let part = |at| Place { variable: place.variable, path: [&place.path[..], &[at]].concat() };
        open.extend((0..parts).rev().map(part));
        if parts == 0 {
            places.push((place, name, ty));
        }
    }
    places
}

/// Whether the type has a real that is a place, as the fields of a variant are not.
fn holds_reals(ty: Type) -> bool {
    match (ty.element(), ty.constructors()) {
        (Some(element), _) => holds_reals(element),
        (_, [record]) => record.fields.iter().any(|(_, field)| holds_reals(*field)),
        _ => ty.is_numeric() && !ty.is_integer(),
    }
}

/// The name without its indices, and without the process where each has a variable of that name.
fn family(system: &System, place: &Place, name: &str) -> String {
    let own = match &system.variable(place.variable).owner {
        Some(Owner::Process(owner)) => name.strip_prefix(owner.as_str()).unwrap_or(name),
        _ => name,
    };
    own.split(['[', ']']).step_by(2).collect::<Vec<_>>().join("[*]")
}

fn changes(trace: &Trace, place: &Place, ty: Type) -> Vec<(usize, String)> {
    let mut values: Vec<_> = trace.states().map(|state| place.read(&state.values)).enumerate().collect();
    values.dedup_by_key(|(_, value)| *value);
    let text = |value: Option<&Value>| value.map_or(ABSENT.into(), |value| show_value(value, ty));
    values.into_iter().map(|(step, value)| (step, text(value))).collect()
}

/// The positions of the numbers whose family has a real that changes, or an integer with many values.
fn curved(places: &[(Place, String, Type)], variables: &[Variable]) -> Vec<usize> {
    let numbers = || (0..places.len()).filter(|at| matches!(places[*at].2.kind(), TypeKind::Number { .. }));
    let mut families: HashMap<_, bool> = HashMap::new();
    for at in numbers() {
        let values: HashSet<_> = variables[at].changes.iter().map(|(_, value)| value).collect();
        let most = if places[at].2.is_integer() { MOST_LANE_VALUES } else { 1 };
        *families.entry(&variables[at].family).or_default() |= values.len() > most;
    }
    numbers().filter(|at| families[&variables[*at].family]).collect()
}

/// Adds a stretch, or lengthens the last where the value stands still.
fn extend(curve: &mut Vec<Stretch>, next: Stretch) {
    match curve.last_mut() {
        Some(last)
            if last.to == next.from
                && next.coefficients.len() < 2
                && last.coefficients == next.coefficients =>
        {
            last.to = next.to;
        }
        _ => curve.push(next),
    }
}

fn finding(trace: &Trace, places: &[(Place, String, Type)], property: &Property, step: usize) -> Finding {
    let state = trace.states().nth(step).unwrap_or(trace.last_state());
    let found =
        property.condition().map(|condition| causes::causes(condition.term, state)).unwrap_or_default();
    let overlap =
        |a: &Place, b: &Place| a.variable == b.variable && a.path.iter().zip(&b.path).all(|(a, b)| a == b);
    let causes =
        places.iter().enumerate().filter(|(_, (place, ..))| found.iter().any(|it| overlap(it, place)));
    let value = |place: &Place| Some(place.read(&state.values)?.as_number()?.to_f64());
    let (word, tone) = match property.claim {
        Claim::Reachable(_) => ("reached", Tone::Good),
        _ => ("violated", Tone::Bad),
    };
    Finding {
        step,
        label: format!("{} is {word}", property.name),
        tone,
        causes: causes.map(|(at, (place, ..))| (at, value(place))).collect(),
    }
}
