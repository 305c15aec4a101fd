//! What an engine is asked about a formula, and how its findings become a trace.

use polytick_ir::{
    Action, Checked, Claim, Formula, Interpreter, Logic, Ltl, Operator, Property, Remark, State, System,
    Term, Tick, Trace,
};

use crate::deadlines::observed;
use crate::judge::refutes_while;
use crate::{Automaton, remark, translate};

/// The system with a [`Claim::Reachable`] for each atom in place of each temporal property, which no
/// instance takes.
pub fn with_atoms(system: &System) -> System {
    let stand_ins = |property: &Property| match property.claim {
        Claim::Temporal(_) => {
            let stand_in =
                |atom: &Checked| Property { claim: Claim::Reachable(atom.clone()), ..property.clone() };
            property.atoms().into_iter().map(stand_in).collect()
        }
        _ => vec![property.clone()],
    };
    System { properties: system.properties.iter().flat_map(stand_ins).collect(), ..system.clone() }
}

/// How an engine follows time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Time {
    /// In whole steps, between which the observer acts.
    Sampled,
    /// Exactly. The observer must be let act inside time steps too, and owes no dwell.
    Dense,
}

/// The search for a run of `system` whose word `automaton` accepts.
///
/// The word has a letter for each state and, in a time step, for each instant and each open stretch
/// between changes of an atom. In a timed system the language is closed under stuttering, so a letter may
/// be read any number of times, at least once.
pub struct Task {
    /// The model, then the variables and the component of the observer of deadlines, if there is one.
    /// Its properties are a [`Claim::Reachable`] for each atom, so an instance has them in scalars.
    pub system: System,
    /// The position of the observer among the components.
    pub observer: Option<usize>,
    /// The conditions that the automaton reads.
    pub atoms: Vec<Term>,
    /// Accepts the words that break the formula.
    pub automaton: Automaton,
    /// The model with the property alone.
    model: System,
    formula: (Ltl, Formula),
}

/// A run of a task's system, as an engine found it. Variables and components after those of that system
/// may occur in it, and are left out.
#[derive(Clone, Debug)]
pub struct Candidate {
    /// Where it starts.
    pub initial: State,
    /// Its steps.
    pub actions: Vec<Action>,
    /// For a lasso, how many steps come before the loop; all of them, if a deadlock repeats. The loop need
    /// not close, as long as it can be repeated for ever with values that drift steadily.
    pub loop_start: Option<usize>,
    /// For a prefix that ends inside a time step, ticks that finish that step.
    pub completion: Vec<Tick>,
}

/// What an engine says of a task. It follows only steps that are well defined.
#[derive(Clone, Debug)]
pub enum Answer {
    /// No run is accepted, of all that the engine was asked to follow.
    Holds,
    /// The same, but only because no fair run lets time diverge.
    NoRunCounts,
    /// What [`Task::confirm`] gave.
    Violated(Box<Trace>),
    /// Why it does not know.
    Open(Remark),
}

impl Task {
    /// The task for a property of linear time.
    pub fn new(
        model: &System,
        property: &Property,
        time: Time,
        keep_going: &dyn Fn() -> bool,
    ) -> Result<Task, Remark> {
        let wrong = |message: &str| Err(Remark::new(property.span, message));
        let Claim::Temporal(temporal) = &property.claim else {
            return wrong("this is not a temporal property");
        };
        let Logic::Linear(ltl, root) = &temporal.logic else { return wrong("this is not a formula of LTL") };
        let model = System { properties: vec![property.clone()], ..model.clone() };
        Task::validate(&model, property)?;
        let (mut system, negation, negated) = observed(&model, ltl, *root, false, time);
        let automaton = translate(&negation, negated, keep_going)?;
        let stand_in =
            |atom: &Checked| Property { claim: Claim::Reachable(atom.clone()), ..property.clone() };
        system.properties = negation.atoms().iter().map(stand_in).collect();
        Ok(Task {
            observer: (system.components.len() > model.components.len()).then_some(model.components.len()),
            atoms: negation.atoms().iter().map(|atom| atom.term).collect(),
            system,
            automaton,
            model,
            formula: (ltl.clone(), *root),
        })
    }

    /// Whether the formula promises anything, so that it could hold merely because time stops.
    pub fn may_hold_vacuously(&self) -> bool {
        let (ltl, root) = &self.formula;
        // For each formula: whether its negation, and whether it, has an `eventually` with a deadline.
        let mut awaits: Vec<[bool; 2]> = Vec::new();
        for operator in &ltl.operators()[..=root.0] {
            awaits.push([0, 1].map(|truth| match operator {
                Operator::Atom(_) => false,
                Operator::Not(a) => awaits[a.0][1 - truth],
                Operator::And(parts) => parts.iter().any(|part| awaits[part.0][truth]),
                Operator::Next(a) => awaits[a.0][truth],
                Operator::Until(a, b) => awaits[a.0][truth] || awaits[b.0][truth],
                Operator::Within(_, a) => truth == 1 || awaits[a.0][truth],
            }));
        }
        self.model.is_timed() && (awaits[root.0][1] || !self.automaton.needs_only_prefixes())
    }

    /// Whether the operators of a property have a meaning in a model.
    pub fn validate(model: &System, property: &Property) -> Result<(), Remark> {
        let Claim::Temporal(temporal) = &property.claim else { return Ok(()) };
        let Logic::Linear(ltl, _) = &temporal.logic else { return Ok(()) };
        let is_timed = System { properties: vec![property.clone()], ..model.clone() }.is_timed();
        let fault = ltl.operators().iter().find_map(|operator| match operator {
            Operator::Next(_) if is_timed => Some("`next` has no meaning in dense time"),
            Operator::Within(..) if !is_timed => Some("a deadline needs a timed model"),
            _ => None,
        });
        fault.map_or(Ok(()), |message| Err(Remark::new(property.span, message)))
    }

    /// The candidate as a trace of the model, if the interpreter can take it and it breaks the formula.
    pub fn confirm(&self, candidate: &Candidate) -> Result<Trace, Remark> {
        self.confirm_while(candidate, &|| true)
    }

    /// Likewise, but it rejects a loop that has not settled when it is told to stop.
    pub fn confirm_while(
        &self,
        candidate: &Candidate,
        keep_going: &dyn Fn() -> bool,
    ) -> Result<Trace, Remark> {
        let (variables, components) = (self.model.variables.len(), self.model.components.len());
        let own_tick = |tick: &Tick| {
            let rates = tick.rates.iter().filter(|(place, _)| place.variable.index() < variables);
            Tick { rates: rates.cloned().collect(), ..tick.clone() }
        };
        let own = |action: &Action| match action {
            Action::Tick(tick) => Some(Action::Tick(own_tick(tick))),
            Action::Fire(firing) => {
                let mut firing = firing.clone();
                firing.moves.retain(|one| one.component < components);
                firing.chosen.retain(|(place, _)| place.variable.index() < variables);
                (!firing.moves.is_empty()).then_some(Action::Fire(firing))
            }
        };
        let initial =
            State { values: candidate.initial.values[..variables].to_vec(), ..candidate.initial.clone() };
        let interpreter = Interpreter::new(&self.model);
        let initial = interpreter
            .initial(|id, _| initial.values.get(id.index()).cloned())
            .map_err(crate::judge::refused)?;
        let actions = candidate.actions.iter().filter_map(own).collect();
        let run = interpreter.run(&initial, actions, candidate.completion.iter().map(own_tick).collect());
        let mut trace =
            run.map_err(|rejection| remark(format!("a counterexample did not replay: {rejection}")))?;
        trace.loop_start =
            candidate.loop_start.map(|start| candidate.actions[..start].iter().filter_map(own).count());
        match trace.fault.is_none()
            && refutes_while(&self.model, &trace, &self.formula.0, self.formula.1, keep_going)?
        {
            true => Ok(trace),
            false => Err(remark("a run that the search accepted does not break the formula in dense time")),
        }
    }
}
