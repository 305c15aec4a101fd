//! Random runs of the reference interpreter, off any grid of times.

use fastrand::Rng;
use polytick_ir::{Action, Firing, Interpreter, Move, Num, Place, Refusal, Role, State, System, Tick, Value};

const RUNS: usize = 12;
const TRIES: usize = 40;

/// What some runs went through.
#[derive(Default)]
pub struct Walks {
    /// Those inside time steps included.
    pub states: Vec<State>,
    /// The states before and after each step.
    pub steps: Vec<(State, State)>,
    pub has_fault: bool,
}

/// Often a boundary of the random models' conditions, and sometimes between two.
fn number(rng: &mut Rng, least: i64) -> Num {
    let denominator = [1, 1, 2, 2, 2, 4, 7][rng.usize(..7)];
    Num::ratio(rng.i64(least * denominator..=2 * denominator), denominator)
}

/// Any state at all, reachable or not, that differs from this one in its reals.
pub fn displaced(system: &System, state: &State, rng: &mut Rng) -> State {
    let mut other = state.clone();
    for (value, variable) in other.values.iter_mut().zip(&system.variables) {
        if variable.ty.is_numeric() && !variable.ty.is_integer() {
            *value = number(rng, 0).into();
        }
    }
    other
}

pub fn walks(system: &System, seed: u64) -> Walks {
    let (interpreter, mut rng, mut walks) =
        (Interpreter::new(system), Rng::with_seed(seed), Walks::default());
    for _ in 0..RUNS {
        let Ok(mut state) = interpreter.initial(|_, _| Some(number(&mut rng, 0).into())) else { continue };
        walks.states.push(state.clone());
        for _ in 0..TRIES {
            let action =
                if rng.bool() { tick(system, &state, &mut rng) } else { firing(system, &state, &mut rng) };
            let Some(action) = action else { continue };
            match interpreter.step(&state, &action) {
                Ok(next) => {
                    if let Action::Tick(whole) = action {
                        let half = Tick { duration: &whole.duration / Num::int(2), ends: false, ..whole };
                        walks.states.push(interpreter.step(&state, &Action::Tick(half)).unwrap());
                    }
                    walks.states.push(next.clone());
                    walks.steps.push((std::mem::replace(&mut state, next.clone()), next));
                }
                Err(Refusal::Disabled(_)) => {}
                Err(Refusal::Fault(_)) => walks.has_fault = true,
                Err(Refusal::Unsupported(remark)) => panic!("{remark}"),
            }
        }
    }
    walks
}

pub fn tick(system: &System, state: &State, rng: &mut Rng) -> Option<Action> {
    let interpreter = Interpreter::new(system);
    let extremes = interpreter.extreme_rates(state).unwrap().found;
    let rates = match (rng.choice(&extremes), rng.choice(&extremes)) {
        (Some(one), Some(other)) => {
            let middle =
                |((place, a), (_, b)): (&(Place, Num), &(Place, Num))| (place.clone(), (a + b) / Num::int(2));
            one.iter().zip(other).map(middle).collect()
        }
        _ => {
            let analog = || system.declared().filter(|(_, variable)| variable.role == Role::Analog);
            let mut guess = |_| -> Vec<_> {
                analog()
                    .map(|(variable, _)| (Place { variable, path: Vec::new() }, number(rng, -1)))
                    .collect()
            };
            (0..200).map(&mut guess).find(|rates| interpreter.motion(state, rates).is_ok())?
        }
    };
    let duration = number(rng, 0);
    duration.is_positive().then_some(Action::Tick(Tick { duration, rates, ends: true }))
}

/// The interpreter lists no step that leaves a real with no range open, so those are guessed.
pub fn firing(system: &System, state: &State, rng: &mut Rng) -> Option<Action> {
    let mut firings = Interpreter::new(system).firings(state).unwrap().found;
    for (component, owner) in system.components.iter().enumerate() {
        for (transition, open) in owner.transitions.iter().enumerate().filter(|(_, t)| t.label.is_none()) {
            let Some(variable) = open.chosen.first().and_then(|place| place.term.as_var()) else { continue };
            firings.push(Firing {
                rendezvous: None,
                moves: vec![Move { component, member: None, transition, arguments: Vec::new() }],
                chosen: vec![(Place { variable, path: Vec::new() }, Value::from(number(rng, -1)))],
            });
        }
    }
    rng.choice(firings).map(Action::Fire)
}
