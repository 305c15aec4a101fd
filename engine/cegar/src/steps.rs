//! The steps of an instance, each as a condition and updates.
//!
//! A meeting is one step, in which each seat picks its edge by a number, so the size is the sum of
//! the seats and not their product. What the interpreter keeps beside the variables, such as whether
//! a time step is under way, becomes Booleans of the state.

use polytick_ir::{
    Checked, Edge, Effect, Instance, InstanceError, Kind, Leaves, Local, Meeting, Num, Place, Rewriter, Role,
    Scalar, Span, Term, Type, Value, VarId,
};

use crate::time::{self, Time};

/// One way to get from a state to the next.
#[derive(Clone)]
pub(crate) struct Step {
    /// Over the state, locals, and the values after the step that it leaves open.
    pub(crate) condition: Term,
    /// Variables with their new values. One that is left open has its own [`next`].
    pub(crate) updates: Vec<(Term, Term)>,
    pub(crate) cause: Cause,
}

/// What the interpreter has to be told to take a step.
#[derive(Clone)]
pub(crate) enum Cause {
    /// Each edge is taken where its condition holds.
    Fire {
        rendezvous: Option<(usize, Vec<Value>)>,
        edges: Vec<(Term, Edge)>,
    },
    Tick {
        duration: Term,
        rates: Vec<(Place, Term)>,
        ends: Term,
    },
    /// A discrete step, and the time step after it.
    Phase(Box<[Cause; 2]>),
}

/// What the transition systems of all properties share. A flag that is not needed is `false`.
pub(crate) struct Steps {
    /// With the flags after its own variables.
    pub(crate) instance: Instance,
    pub(crate) discrete: Vec<Step>,
    /// The discrete steps that are not well defined. They set `failed`.
    pub(crate) faults: Vec<Step>,
    pub(crate) time: Time,
    pub(crate) failed: Term,
    /// The most steps of a run that one of these stands for.
    pub(crate) stride: usize,
}

/// The value of a variable after the step.
pub(crate) fn next(variable: Term) -> Term {
    Term::next(variable.as_var().expect("only variables have a next value"), variable.ty())
}

pub(crate) fn is_quantified(terms: impl IntoIterator<Item = Term>) -> bool {
    let mut found = false;
    Term::walk(terms, Leaves::LOCAL, |part| found |= matches!(part.kind(), Kind::Bind(..)));
    found
}

pub(crate) fn fresh(instance: &mut Instance, ty: Type) -> Term {
    instance.local_count += 1;
    Local { id: instance.local_count - 1, ty }.into()
}

/// A new Boolean of the state, or `false` if it is not needed.
pub(crate) fn flag(instance: &mut Instance, name: &str, is_needed: bool, initial: bool) -> Term {
    if !is_needed {
        return Term::bool(false);
    }
    let term = Term::var(VarId(instance.variables.len() as u32), Type::bool());
    let (name, initial) = (format!("<{name}>"), Some(Term::bool(initial)));
    instance.variables.push(Scalar {
        name,
        term,
        role: Role::State,
        initial,
        place: None,
        span: Span::default(),
    });
    term
}

impl Step {
    /// Sets a flag, if there is one.
    pub(crate) fn setting(mut self, flag: Term, value: Term) -> Step {
        self.updates.extend(flag.as_var().map(|_| (flag, value)));
        self
    }
}

impl Steps {
    pub(crate) fn of(mut instance: Instance) -> Result<Steps, InstanceError> {
        let alone = |edge: &Edge| {
            let cause = Cause::Fire { rendezvous: None, edges: vec![(Term::bool(true), edge.clone())] };
            (edge.effect.clone(), cause)
        };
        let mut firings: Vec<_> = instance.processes.iter().flat_map(|p| &p.edges).map(alone).collect();
        for meeting in instance.meetings.clone() {
            firings.push(meet(&mut instance, &meeting));
        }
        let time = time::encode(&mut instance)?;
        let may_fire = !time.dwelling & !time.inside;
        let (mut discrete, mut faults) = (Vec::new(), Vec::new());
        for (effect, cause) in firings {
            let meaning = effect.meaning(std::iter::empty());
            if !meaning.outgrows.is_false() {
                let message = "a sequence has no greatest length; state one in its type";
                return Err(InstanceError::unsupported(Span::default(), message));
            }
            if !meaning.stages.faults.is_empty() {
                let open = meaning.unknowns.iter().filter_map(|unknown| match unknown.kind() {
                    Kind::Next(id, _) => Some((instance.variable(*id).term, *unknown)),
                    _ => None,
                });
                let condition = may_fire & Term::any(meaning.stages.faults);
                faults.push(Step { condition, updates: open.collect(), cause: cause.clone() });
            }
            let updates = meaning.updates.iter().map(|(id, value)| (instance.variable(*id).term, *value));
            let step =
                Step { condition: may_fire & meaning.stages.passed, updates: updates.collect(), cause };
            discrete.push(step.setting(time.dwelling, Term::bool(true)));
        }
        discrete.retain(|step| !step.condition.is_false());
        let failed = flag(&mut instance, "a step has failed", !faults.is_empty(), false);
        let faults = faults.into_iter().map(|step| step.setting(failed, Term::bool(true))).collect();
        Ok(Steps { instance, discrete, faults, time, failed, stride: 1 })
    }

    /// Joins each discrete step with the time that must follow it, which halves the depth of every search.
    /// The instants of arrival are left out, as automata in [`Lockstep`](polytick_ir::Lockstep) allow.
    pub(crate) fn by_phases(mut self) -> Steps {
        let (dwelling, admissible) = (self.time.dwelling, self.time.clauses.admissible);
        let Some(leg) = &mut self.time.leg else { return self };
        for step in &mut self.discrete {
            step.updates.retain(|(variable, _)| *variable != dwelling);
            let moves = |variable: Term| leg.updates.iter().any(|(own, _)| *own == variable);
            let on_arrival = |term: Term| {
                let (_, value) = step.updates.iter().find(|(variable, _)| *variable == term)?;
                Some(if moves(term) { *value } else { next(term) })
            };
            let passage = Rewriter::new(Leaves::VAR, on_arrival).apply(admissible & leg.condition);
            step.condition = step.condition & passage;
            step.updates.retain(|(variable, _)| !moves(*variable));
            step.updates.extend(&leg.updates);
            step.cause = Cause::Phase([step.cause.clone(), leg.cause.clone()].into());
        }
        leg.condition = dwelling & leg.condition;
        Steps { stride: 2, ..self }
    }

    /// That the invariants of the model have values.
    pub(crate) fn invariants_defined(&self) -> Term {
        Term::all(self.instance.clauses(|dynamics| dynamics.invariants.clone()).iter().map(Checked::defined))
    }

    /// The initial states, before the invariants judge them.
    pub(crate) fn start(&self) -> Term {
        let start = |variable: &Scalar| {
            variable.initial.map_or_else(|| variable.term.within_type(), |value| variable.term.equals(value))
        };
        Term::all(self.instance.variables.iter().map(start))
    }
}

fn meet(instance: &mut Instance, meeting: &Meeting) -> (Effect, Cause) {
    let (mut parts, mut edges, mut seated) = (Vec::new(), Vec::new(), Vec::new());
    for seat in &meeting.seats {
        let selector = (seat.edges.len() > 1 || seat.weak).then(|| fresh(instance, Type::int()));
        let picks =
            |at: usize| selector.map_or(Term::bool(true), |number| number.equals(Num::from(at).into()));
        for (at, edge) in seat.edges.iter().enumerate() {
            parts.push(edge.effect.only_if(picks(at)));
            edges.push((picks(at), edge.clone()));
        }
        let joins = Term::any((0..seat.edges.len()).map(picks));
        if seat.weak {
            parts.push(seat.absence().only_if(!joins));
        } else {
            seated.push(joins);
        }
    }
    let mut effect = Effect::together(&parts.iter().collect::<Vec<_>>());
    effect.applies = effect.applies & Term::all(seated) & Term::any(edges.iter().map(|(picked, _)| *picked));
    (effect, Cause::Fire { rendezvous: Some(meeting.rendezvous.clone()), edges })
}
