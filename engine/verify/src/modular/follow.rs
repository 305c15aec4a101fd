//! Whether one automaton can follow a run that others have made.

use std::collections::BTreeSet;

use polytick_ir::{
    Action, Evaluator, Firing, Interpreter, Kind, Leaves, Move, Num, Piece, Place, Rewriter, State, System,
    Term, Tick, Trace, Value,
};
use polytick_search::Budget;
use polytick_solver::{Answer, Solver};

use super::{Kept, Network};

/// How many ways of following a run are kept for an automaton that has a choice.
const MOST_WAYS: usize = 64;

impl Network<'_> {
    /// How many steps of a run an automaton can follow, unless it can follow all.
    pub(super) fn steps_followed(&self, automaton: usize, trace: &Trace, budget: &Budget) -> Option<usize> {
        let part = self.part(&Kept::from([automaton]), |_| true, Vec::new());
        let follower = Follower { network: self, system: &part, automaton, budget };
        let mut ways = Vec::from_iter(
            Interpreter::new(&part).initial(|id, _| trace.initial.values.get(id.index()).cloned()).ok(),
        );
        for (followed, step) in trace.steps.iter().enumerate() {
            if ways.is_empty() {
                return Some(followed);
            }
            let next = ways.iter().flat_map(|state| match &step.action {
                Action::Tick(tick) => Vec::from_iter(follower.wait(state.clone(), &tick.duration)),
                Action::Fire(_) => follower.step(state, &step.state.values),
            });
            ways = BTreeSet::from_iter(next).into_iter().take(MOST_WAYS).collect();
        }
        ways.is_empty().then_some(trace.steps.len())
    }
}

pub(super) fn first_move(component: usize) -> Move {
    Move { component, member: None, transition: 0, arguments: Vec::new() }
}

/// One automaton on its own, beside the component that chooses.
struct Follower<'a> {
    network: &'a Network<'a>,
    system: &'a System,
    automaton: usize,
    budget: &'a Budget,
}

impl Follower<'_> {
    /// The states after a step that gives the shared variables these values.
    fn step(&self, state: &State, after: &[Value]) -> Vec<State> {
        let (interpreter, component) =
            (Interpreter::new(self.system), &self.system.components[self.automaton]);
        let phase = component
            .automaton
            .as_ref()
            .and_then(|it| state.values[it.variable.index()].as_number()?.to_usize());
        let here = component
            .transitions
            .iter()
            .enumerate()
            .filter(|(_, it)| it.edge.map(|(source, _)| source as usize) == phase);
        let take = |(position, transition): (usize, &polytick_ir::Transition)| {
            let mut chosen: Vec<_> = self.network.shared(after).collect();
            if !transition.chosen.is_empty() {
                let known = |term: Term| match term.kind() {
                    Kind::Var(id, ty) => Some(state.values[id.index()].to_term(*ty)),
                    Kind::Next(id, ty) => chosen
                        .iter()
                        .find(|(place, _)| place.variable == *id)
                        .map(|(_, value)| value.to_term(*ty)),
                    _ => None,
                };
                let mut solver = Solver::new(self.budget);
                solver.assert(
                    Rewriter::new(Leaves::VAR.and(Leaves::NEXT), known).apply(transition.relation.term),
                );
                let model = matches!(solver.check(&[]), Answer::Sat).then(|| solver.model())?;
                let own = transition
                    .chosen
                    .iter()
                    .filter_map(|place| Some((place.term.as_var()?, place.term.ty())));
                chosen.extend(own.map(|(variable, ty)| {
                    (Place { variable, path: Vec::new() }, model.value(Term::next(variable, ty)))
                }));
            }
            let moves = vec![first_move(0), Move { transition: position, ..first_move(self.automaton) }];
            interpreter
                .step(state, &Action::Fire(Firing { rendezvous: Some((0, Vec::new())), moves, chosen }))
                .ok()
        };
        here.filter_map(take).collect()
    }

    /// The state after some time, with a step in which nothing happens wherever a clock demands one.
    fn wait(&self, mut state: State, duration: &Num) -> Option<State> {
        let (interpreter, end) = (Interpreter::new(self.system), &state.time + duration);
        let tick = |state: &State, duration| {
            interpreter.step(state, &Action::Tick(Tick { duration, rates: Vec::new(), ends: true })).ok()
        };
        loop {
            if let Some(after) = tick(&state, &end - &state.time) {
                return Some(after);
            }
            let automaton = self.system.components[self.automaton].automaton.as_ref()?;
            let dynamics =
                &automaton.locations[state.values[automaton.variable.index()].as_number()?.to_usize()?];
            let (allowed, moving) = (
                Term::all(dynamics.invariants.iter().map(|it| it.term)),
                interpreter.motion(&state, &[]).ok()?,
            );
            let along = Evaluator::along(&moving, &state);
            let (Piece::Stretch(limit, _), _) =
                along.sweep(|at| at.holds(allowed)).find(|(_, holds)| *holds != Ok(true))?
            else {
                return None;
            };
            let at_limit = tick(&state, limit.rational()?.clone())?;
            let mut quiet = at_limit.values.clone();
            self.system
                .lockstep
                .iter()
                .flat_map(|it| &it.events)
                .for_each(|event| quiet[event.occurs.index()] = Value::Bool(false));
            state = self.step(&at_limit, &quiet).pop()?;
        }
    }
}
