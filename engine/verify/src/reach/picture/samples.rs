//! A picture of single states: all of them if they are few, and else those of random runs too.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use indexmap::IndexSet;
use polytick_explicit::{Sampler, StepSize};
use polytick_ir::{
    Action, Instance, Interpreter, Leaves, Num, Phase, Refusal, Remark, Rewriter, State, System, Term, Value,
    VarId,
};

use super::polygon::{Point, Window};
use super::{ALLOWANCE, MOST_COLOURS, Picture, Shape, Target, colour_name, colourings, rounded, target};
use crate::Settings;

const MOST_ENUMERATED: usize = 5000;
const RUNS: usize = 100;
const RUN_LENGTH: usize = 100;
/// The cells along each axis in which a bad set is probed.
const GRID: i64 = 80;

pub(super) fn picture(
    system: &System,
    instance: &Instance,
    axes: [VarId; 2],
    settings: &Settings,
) -> Result<Picture, Remark> {
    let step = settings.step.clone().unwrap_or(StepSize::Fixed(Num::ONE));
    let (states, is_all) = states(system, instance, &step, settings)?;
    let place = |values: &Vec<Value>| {
        axes.map(|id| match &values[id.index()] {
            Value::Number(number) => number.clone(),
            other => Num::int((*other == Value::Bool(true)).into()),
        })
    };
    let dots = |points: &BTreeSet<Point>| points.iter().map(|point| vec![rounded(point)]).collect();

    let colouring = colourings(instance, axes).into_iter().find(|id| {
        let values: BTreeSet<_> = states.iter().map(|values| &values[id.index()]).collect();
        (2..=MOST_COLOURS).contains(&values.len())
    });
    let mut reachable: BTreeMap<_, BTreeSet<Point>> = BTreeMap::new();
    for values in &states {
        reachable.entry(colouring.map(|id| &values[id.index()])).or_default().insert(place(values));
    }
    let window = Window::around(reachable.values().flatten(), &Num::ratio(1, 10));

    let which = if is_all { "All the" } else { "Only some of the" };
    let before = settings.before.as_ref().map(|time| format!(" before time {time}")).unwrap_or_default();
    let how =
        if instance.timed { format!(" sampled at step {step}{before}") } else { " enumerated".to_owned() };
    let mut notes = vec![format!("{which} states{how}: {} are drawn.", states.len())];
    let mut targets = Vec::new();
    for property in &instance.properties {
        let condition = target(property);
        let hits = states.iter().filter(|values| holds(condition, |id| values.get(id.index()).cloned()));
        let is_planar = Term::variables([condition]).iter().all(|id| axes.contains(id));
        let is_dense = axes
            .iter()
            .map(|id| instance.variable(*id).term.ty())
            .all(|ty| ty.is_numeric() && !ty.is_integer());
        let anywhere = if is_planar && is_dense { probed(condition, axes, &window) } else { Vec::new() };
        notes.push(match anywhere.is_empty() {
            true => format!("Of the set of `{}`, only the states met are drawn.", property.name),
            false => format!("The set of `{}` is probed on a grid of {GRID} by {GRID}.", property.name),
        });
        targets.push(Target::new(property, anywhere, dots(&hits.map(place).collect())));
    }
    let coloured =
        reachable.iter().map(|(value, points)| (colour_name(instance, colouring.zip(*value)), dots(points)));
    Ok(Picture {
        window: window.0.each_ref().map(rounded),
        reachable: coloured.collect(),
        targets,
        notes,
        ..Picture::default()
    })
}

fn holds(condition: Term, value: impl Fn(VarId) -> Option<Value>) -> bool {
    Rewriter::new(Leaves::VAR, |leaf: Term| Some(value(leaf.as_var()?)?.to_term(leaf.ty())))
        .apply(condition)
        .is_true()
}

/// Each run of cells in a row at whose centres a condition on the axes holds.
fn probed(condition: Term, axes: [VarId; 2], window: &Window) -> Vec<Shape> {
    let at = |axis: usize, halves: i64| {
        let [low, high] = &window.0[axis];
        low + &(&(high - low) * &Num::ratio(halves, 2 * GRID))
    };
    let mut shapes = Vec::new();
    for row in 0..GRID {
        let centre = |column: i64, id| if id == axes[0] { at(0, 2 * column + 1) } else { at(1, 2 * row + 1) };
        let columns: Vec<_> =
            (0..GRID).filter(|&column| holds(condition, |id| Some(centre(column, id).into()))).collect();
        for run in columns.chunk_by(|a, b| a + 1 == *b) {
            let (left, right) = (run[0], run[run.len() - 1] + 1);
            let corners = [(left, row), (right, row), (right, row + 1), (left, row + 1)];
            shapes.push(corners.map(|(x, y)| rounded(&[at(0, 2 * x), at(1, 2 * y)])).to_vec());
        }
    }
    shapes
}

/// The values of the instance's variables in the states met, and whether no sampled state is missing.
fn states(
    system: &System,
    instance: &Instance,
    step: &StepSize,
    settings: &Settings,
) -> Result<(IndexSet<Vec<Value>>, bool), Remark> {
    let budget = ALLOWANCE.of(&settings.budget);
    let (mut sampler, interpreter) = (Sampler::new(system, step, &budget)?, Interpreter::new(system));
    let is_early =
        |state: &State| !instance.timed || settings.before.as_ref().is_none_or(|end| state.time < *end);
    let after = |state: &State, action: &Action| match interpreter.step(state, action) {
        Err(Refusal::Unsupported(why)) => Err(why),
        next => Ok(next.ok().filter(is_early)),
    };
    let initial: Vec<_> = sampler.initial_states()?.into_iter().filter(is_early).collect();
    let (mut found, mut seen, mut fits) = (IndexSet::new(), IndexSet::new(), true);

    let mut queue = VecDeque::from(initial.clone());
    while found.len() < MOST_ENUMERATED && budget.check().is_ok() {
        let Some(state) = queue.pop_front() else { return Ok((found, fits)) };
        let Some(values) = instance.lower(&state) else {
            fits = false;
            continue;
        };
        let time = settings.before.as_ref().map(|_| state.time.clone());
        if seen.insert((values.clone(), std::mem::discriminant::<Phase>(&state.phase), time)) {
            found.insert(values);
            for action in sampler.actions(&state)? {
                queue.extend(after(&state, &action)?);
            }
        }
    }

    let mut random = fastrand::Rng::with_seed(0);
    for start in initial.iter().cycle().step_by(initial.len() / RUNS + 1).take(RUNS) {
        let mut state = start.clone();
        for _ in (0..RUN_LENGTH).take_while(|_| budget.check().is_ok()) {
            // A coin decides between time and transitions, or the many transitions would starve time.
            let (mut actions, prefers_time) = (sampler.actions(&state)?, random.bool());
            let is_preferred = |action: &Action| matches!(action, Action::Tick(_)) == prefers_time;
            if actions.iter().any(is_preferred) {
                actions.retain(is_preferred);
            }
            let Some(action) = random.choice(&actions) else { break };
            let Some(next) = after(&state, action)? else { break };
            found.extend(instance.lower(&next));
            state = next;
        }
    }
    Ok((found, false))
}
