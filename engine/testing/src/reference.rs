//! Breadth-first exploration with nothing but the reference interpreter.

use std::collections::{BTreeMap, HashSet, VecDeque};

use polytick_ir::{
    Action, Claim, Evaluator, Interpreter, Num, Refusal, State, System, Tick, Trace, combinations,
};

/// How far a state is from the start, in the order in which traces are preferred.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Distance {
    /// The elapsed time.
    pub time: Num,
    /// The discrete steps since the last time step.
    pub steps: usize,
}

impl Distance {
    /// That of the last state of a trace. A step that fails does not count.
    pub fn of(trace: &Trace) -> Distance {
        let taken = trace.steps.iter().rev().skip(usize::from(trace.fault.is_some()));
        let steps = taken.take_while(|step| matches!(step.action, Action::Fire(_))).count();
        Distance { time: trace.last_state().time.clone(), steps }
    }
}

/// All that a sampled search of a system should find.
#[derive(Clone, Debug)]
pub struct Reference {
    /// The distinct states. Time tells states apart if it is bounded or read.
    pub states: u64,
    /// For each property, the distance of every state that answers it, the nearest first.
    pub answers: Vec<Vec<Distance>>,
}

impl Reference {
    /// Explores with time steps of `step`, up to `before`; `None` if there is no initial state, or
    /// there are more than `limit` states. Variables with no initial value must be finite scalars.
    pub fn explore(system: &System, step: &Num, before: Option<&Num>, limit: usize) -> Option<Reference> {
        let interpreter = Interpreter::new(system);
        let time_matters = before.is_some() || system.reads_now();
        let mut layers = BTreeMap::from([(system.start_time.clone(), initial_states(system))]);
        let (mut seen, mut answers) = (HashSet::new(), vec![Vec::new(); system.properties.len()]);
        while let Some((time, seeds)) =
            layers.pop_first().filter(|(time, _)| before.is_none_or(|end| time < end))
        {
            let mut queue: VecDeque<_> = seeds.into_iter().map(|state| (state, 0)).collect();
            while let Some((state, steps)) = queue.pop_front() {
                if !seen.insert((time_matters.then(|| time.clone()), state.values.clone(), state.phase)) {
                    continue;
                }
                if seen.len() > limit {
                    return None;
                }
                let mut has_fault = false;
                for action in actions(system, &state, step) {
                    match interpreter.step(&state, &action) {
                        Ok(next) if next.time == time => queue.push_back((next, steps + 1)),
                        Ok(next) => layers.entry(next.time.clone()).or_default().push(next),
                        Err(Refusal::Disabled(_)) => {}
                        Err(Refusal::Fault(_)) => has_fault = true,
                        Err(Refusal::Unsupported(remark)) => panic!("{remark}"),
                    }
                }
                let alone = Trace::at(state);
                for (property, answers) in system.properties.iter().zip(&mut answers) {
                    let has_failing_step = has_fault && matches!(property.claim, Claim::WellDefined);
                    if has_failing_step || interpreter.shows(&alone, property) == Ok(true) {
                        answers.push(Distance { time: time.clone(), steps });
                    }
                }
            }
        }
        (!seen.is_empty()).then_some(Reference { states: seen.len() as u64, answers })
    }
}

pub(crate) fn initial_states(system: &System) -> Vec<State> {
    let free = system.variables.iter().filter(|variable| variable.initial.is_none());
    let domain = |ty| Evaluator::new(&[], Num::ZERO).domain(ty).expect("a free variable is a finite scalar");
    let choices = combinations(&free.map(|variable| domain(variable.ty)).collect::<Vec<_>>());
    let start = |values: Vec<_>| {
        let mut values = values.into_iter();
        Interpreter::new(system).initial(|_, _| values.next()).ok()
    };
    choices.expect("the initial states are few").into_iter().filter_map(start).collect()
}

fn actions(system: &System, state: &State, step: &Num) -> impl Iterator<Item = Action> {
    let interpreter = Interpreter::new(system);
    let firings = interpreter.firings(state).expect("the steps can be listed").found;
    let rates = interpreter.extreme_rates(state).expect("the rates can be listed").found;
    let ticks =
        rates.into_iter().map(|rates| Action::Tick(Tick { duration: step.clone(), rates, ends: true }));
    firings.into_iter().map(Action::Fire).chain(ticks)
}
