//! From a solver's model of a path to a run that the interpreter accepts.
//!
//! The model only says which steps to take and what to choose. The interpreter computes the states,
//! those of sliced variables included, and judges the last one.

use polytick_ir::{
    Action, Firing, Interpreter, Leaves, Move, Num, Phase, Rewriter, State, Term, Tick, Value,
};
use polytick_solver::Model;

use crate::Answer;
use crate::steps::{Cause, Step, next};
use crate::task::{Stop, Task};
use crate::unroll::Unrolling;

struct Reader<'a> {
    task: &'a Task<'a>,
    model: &'a Model,
    path: &'a mut Unrolling,
}

/// The model is of a path of `length` steps from an initial state to the goal.
pub(crate) fn replay(
    task: &Task,
    model: &Model,
    path: &mut Unrolling,
    length: usize,
) -> Result<Answer, Stop> {
    let (system, mut reader) = (task.system, Reader { task, model, path });
    let interpreter = Interpreter::new(system);
    let phase = if system.positive_dwell { Phase::Dwelling } else { Phase::Free };
    let initial = State { time: system.start_time.clone(), values: reader.state(0), phase };
    // With how many actions come before each position of the path.
    let (mut state, mut actions, mut before) = (initial.clone(), Vec::new(), vec![0]);
    for position in 0..length {
        let cause = reader.cause(position);
        let parts = if let Some(Cause::Phase(parts)) = cause {
            &parts[..]
        } else {
            cause.map_or(&[][..], std::slice::from_ref)
        };
        for part in parts {
            let Some(action) = reader.action(part, &state, position) else { break };
            state = interpreter.step(&state, &action).unwrap_or(state);
            actions.push(action);
        }
        if parts.is_empty() || actions.len() < before[position] + parts.len() {
            return Err(Stop::Stuck("a path has a gap".into()));
        }
        before.push(actions.len());
    }

    let end = (0..length).find(|at| reader.holds(task.machine().answering, *at)).unwrap_or(length);
    let unfinished = (end..length).take_while(|at| reader.holds(task.steps.time.inside, *at));
    let completion = unfinished.filter_map(|at| match &actions[before[at]] {
        Action::Tick(tick) => Some(tick.clone()),
        Action::Fire(_) => None,
    });
    let mut runs = vec![(actions[..before[end]].to_vec(), completion.collect())];
    if end > 0 && task.steps.stride > 1 {
        runs.insert(0, (actions[..before[end] - 1].to_vec(), Vec::new()));
    }
    // A clause about time fails only once a whole time step is tried.
    if let Some(Action::Tick(tick)) = actions.last() {
        runs.push((
            [&actions[..actions.len() - 1], &[Action::Tick(Tick { ends: true, ..tick.clone() })]].concat(),
            Vec::new(),
        ));
    }
    actions.push(Action::Tick(Tick { duration: Num::ONE, rates: Vec::new(), ends: true }));
    runs.push((actions, Vec::new()));

    let mut first_objection = None;
    for (actions, completion) in runs {
        let objection = match interpreter.run(&initial, actions, completion) {
            Ok(trace) if interpreter.shows(&trace, task.question.property) == Ok(true) => {
                return Ok(Answer::Reached(Box::new(trace)));
            }
            Ok(_) => "it does not end there".into(),
            Err(rejection) => rejection.to_string(),
        };
        first_objection.get_or_insert(objection);
    }
    let why = first_objection.unwrap_or_default();
    Err(Stop::Stuck(format!("the formulas admit a path that answers it, which is not a run: {why}")))
}

impl<'a> Reader<'a> {
    fn value(&mut self, term: Term, position: usize) -> Value {
        let known = |leaf: Term| (leaf.depth() == 0).then(|| self.model.value(leaf).to_term(leaf.ty()));
        let literal = Rewriter::new(Leaves::ANY, known).apply(self.path.at(term, position));
        literal.as_number().map_or(Value::Bool(literal.is_true()), |number| number.clone().into())
    }

    fn holds(&mut self, condition: Term, position: usize) -> bool {
        self.value(condition, position) == Value::Bool(true)
    }

    fn number(&mut self, term: Term, position: usize) -> Option<Num> {
        self.value(term, position).as_number().cloned()
    }

    fn state(&mut self, position: usize) -> Vec<Value> {
        let instance = &self.task.steps.instance;
        instance.lift(&instance.variables.iter().map(|v| self.value(v.term, position)).collect::<Vec<_>>())
    }

    fn cause(&mut self, position: usize) -> Option<&'a Cause> {
        let machine = self.task.machine();
        let mut changed = machine.variables.clone();
        changed.retain(|variable| !self.holds(next(*variable).equals(*variable), position));
        let explains = |step: &&Step| changed.iter().all(|x| step.updates.iter().any(|(own, _)| own == x));
        machine
            .steps
            .iter()
            .filter(explains)
            .find(|step| self.holds(step.relation(), position))
            .map(|step| &step.cause)
    }

    fn action(&mut self, cause: &Cause, state: &State, position: usize) -> Option<Action> {
        Some(match cause {
            Cause::Phase(_) => return None,
            Cause::Tick { duration, rates, ends } => {
                let rates =
                    rates.iter().map(|(place, rate)| Some((place.clone(), self.number(*rate, position)?)));
                let rates = rates.collect::<Option<_>>()?;
                let duration = self.number(*duration, position)?;
                Action::Tick(Tick { duration, rates, ends: self.holds(*ends, position) })
            }
            Cause::Fire { rendezvous, edges } => {
                let mut moves = Vec::new();
                for (picked, edge) in edges {
                    if self.holds(*picked, position) {
                        let arguments =
                            edge.arguments.iter().map(|term| self.value(*term, position)).collect();
                        let (component, member, transition) =
                            (edge.component, edge.member.clone(), edge.transition);
                        moves.push(Move { component, member, transition, arguments });
                    }
                }
                let after = self.state(position + 1);
                let chosen = Interpreter::new(self.task.system).chosen_as_in(state, &moves, &after);
                Action::Fire(Firing {
                    rendezvous: rendezvous.clone(),
                    moves,
                    chosen: chosen.unwrap_or_default(),
                })
            }
        })
    }
}
