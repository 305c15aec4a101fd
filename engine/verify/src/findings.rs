//! What one run shows about properties, as the reference interpreter judges its states.

use polytick_ir::{Action, Claim, Evaluator, Interpreter, Logic, Property, Refusal, Remark, System, Trace};
use polytick_temporal::{Task, refutes};

use crate::Outcome;

/// An outcome for each property that the run refutes or witnesses, with the shortest part of the run
/// that does. Conditions are judged in the states of the run, and locks in its last state.
pub fn findings(
    system: &System,
    trace: &Trace,
    properties: &[Property],
    engine: &'static str,
) -> Result<Vec<Outcome>, Remark> {
    // A fault in a property that was not asked for is no finding.
    let asked = System { properties: properties.to_vec(), ..system.clone() };
    let interpreter = Interpreter::new(&asked);
    let mut found: Vec<Option<Trace>> = vec![None; properties.len()];
    for (steps, state) in trace.states().enumerate() {
        let is_last = steps == trace.steps.len();
        let instant = Trace::at(state.clone());
        for (property, found) in properties.iter().zip(&mut found).filter(|(_, found)| found.is_none()) {
            let is_lock = matches!(property.claim, Claim::DeadlockFree | Claim::TimelockFree);
            if (is_lock && !is_last) || matches!(property.claim, Claim::Temporal(_)) {
                continue;
            }
            match interpreter.shows(if is_last { trace } else { &instant }, property) {
                Ok(true) => *found = Some(prefix(trace, steps)),
                Ok(false) | Err(Refusal::Fault(_) | Refusal::Disabled(_)) => {}
                Err(Refusal::Unsupported(why)) => return Err(why),
            }
        }
    }
    for (property, found) in properties.iter().zip(&mut found) {
        Task::validate(system, property)?;
        if let Claim::Temporal(temporal) = &property.claim
            && let Logic::Linear(ltl, root) = &temporal.logic
            && trace.states().all(|state| Evaluator::of(state).check(&temporal.defined.checks).is_ok())
            && refutes(&asked, trace, ltl, *root)?
        {
            *found = Some(trace.clone());
        }
    }
    let outcome = |property, trace| Outcome::shown_by(&asked, property, vec![trace], engine);
    Ok(properties.iter().zip(found).filter_map(|(property, trace)| Some(outcome(property, trace?))).collect())
}

/// The first steps of a run, as a run: the ticks that finish its last time step are its completion.
fn prefix(trace: &Trace, steps: usize) -> Trace {
    if steps == trace.steps.len() {
        return Trace { loop_start: None, ..trace.clone() };
    }
    let (taken, rest) = trace.steps.split_at(steps);
    let mut is_inside =
        matches!(taken.last().map(|step| &step.action), Some(Action::Tick(tick)) if !tick.ends);
    let ticks = rest.iter().map_while(|step| match &step.action {
        Action::Tick(tick) => Some(tick),
        Action::Fire(_) => None,
    });
    let completion =
        ticks.chain(&trace.completion).take_while(|tick| std::mem::replace(&mut is_inside, !tick.ends));
    Trace {
        steps: taken.to_vec(),
        completion: completion.cloned().collect(),
        ..Trace::at(trace.initial.clone())
    }
}
