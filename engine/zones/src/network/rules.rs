//! Edges and meetings, compiled.

use ahash::AHashSet;
use polytick_ir::{Check, Edge, Effect, Evaluator, Instance, Kind, Move, Num, Ranges, Term};

use super::conditions::{Case, Compiler};
use crate::expression::Expression;
use crate::{Fit, Unfit};

/// A meeting, or an edge that is taken alone.
pub(crate) struct Rule {
    pub(crate) meeting: Option<usize>,
    pub(crate) seats: Vec<Seat>,
    /// Whether two writes of one step may be to the same variable.
    pub(crate) may_clash: bool,
    pub(crate) has_guard_faults: bool,
}

/// A process takes one of these actions. A weak one has its absence as the last.
pub(crate) struct Seat {
    pub(crate) actions: std::ops::Range<usize>,
    pub(crate) is_weak: bool,
}

/// An edge, or the staying out of a weak participant.
pub(crate) struct Action {
    pub(crate) process: usize,
    /// `None` for staying out.
    pub(crate) step: Option<Move>,
    /// The process is where the edge starts.
    pub(crate) applies: Expression,
    pub(crate) guard: Vec<Case>,
    pub(crate) guard_faults: Vec<Case>,
    pub(crate) update_faults: Vec<Case>,
    pub(crate) writes: Vec<Write>,
    /// What the analysis of locations reads.
    pub(super) effect: Effect,
    pub(super) locations: Option<(u32, u32)>,
}

pub(crate) struct Write {
    pub(crate) when: Expression,
    pub(crate) target: Target,
    pub(crate) value: Expression,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Target {
    /// With its least and its greatest value.
    Variable(u32, i32, i32),
    Clock(u32),
    /// The clock is given its own value, which another write of the step may contradict.
    SameClock(u32),
}

pub(super) fn compile(instance: &Instance, compiler: &mut Compiler) -> Fit<(Vec<Action>, Vec<Rule>)> {
    let (mut actions, mut rules) = (Vec::new(), Vec::new());
    for (process, owner) in instance.processes.iter().enumerate() {
        for edge in &owner.edges {
            actions.push(of_edge(process, edge, compiler)?);
            let seats = vec![Seat { actions: actions.len() - 1..actions.len(), is_weak: false }];
            rules.push(rule(None, seats, &actions));
        }
    }
    for (position, meeting) in instance.meetings.iter().enumerate() {
        let mut seats = Vec::new();
        for seat in &meeting.seats {
            let first = actions.len();
            for edge in &seat.edges {
                actions.push(of_edge(seat.process, edge, compiler)?);
            }
            if seat.weak {
                // The faults of its guards are found as those of the edges.
                let absence = Effect { guard: seat.absence().guard.term.into(), ..Effect::default() };
                actions.push(of_effect(seat.process, absence, compiler)?);
            }
            seats.push(Seat { actions: first..actions.len(), is_weak: seat.weak });
        }
        rules.push(rule(Some(position), seats, &actions));
    }
    Ok((actions, rules))
}

fn rule(meeting: Option<usize>, seats: Vec<Seat>, actions: &[Action]) -> Rule {
    let (mut earlier, mut may_clash, mut has_guard_faults) = (AHashSet::new(), false, false);
    for seat in &seats {
        let mut written = Vec::new();
        for action in &actions[seat.actions.clone()] {
            let own: AHashSet<_> = action.effect.assignments.iter().map(|write| write.variable).collect();
            may_clash |= own.len() < action.effect.assignments.len() || !own.is_disjoint(&earlier);
            has_guard_faults |= !action.guard_faults.is_empty();
            written.extend(own);
        }
        earlier.extend(written);
    }
    Rule { meeting, seats, may_clash, has_guard_faults }
}

fn of_edge(process: usize, edge: &Edge, compiler: &mut Compiler) -> Fit<Action> {
    const OPEN: Unfit = Unfit("a transition has a parameter with many values");
    if !edge.parameters.is_empty() {
        return Err(OPEN);
    }
    let arguments =
        edge.arguments.iter().map(|it| Evaluator::new(&[], Num::ZERO).value(*it).map_err(|_| OPEN));
    let step = Move {
        component: edge.component,
        member: edge.member.clone(),
        transition: edge.transition,
        arguments: arguments.collect::<Fit<_>>()?,
    };
    Ok(Action {
        step: Some(step),
        locations: edge.locations,
        ..of_effect(process, edge.effect.clone(), compiler)?
    })
}

fn of_effect(process: usize, effect: Effect, compiler: &mut Compiler) -> Fit<Action> {
    compiler.poll()?;
    if !effect.relation.term.is_true() || !effect.outgrows.is_false() {
        return Err(Unfit("a transition has a relation, or makes a sequence grow"));
    }
    let enabled = effect.applies & effect.guard.term;
    let mut faults = |given: Term, defined: Term| match given & !defined {
        fault if Ranges::may_hold(fault) => compiler.cases(fault),
        _ => Ok(Vec::new()),
    };
    let guard_faults = faults(effect.applies, effect.guard.defined())?;
    let update_faults =
        faults(enabled, Check::all(&effect.checks) & effect.relation.defined() & Check::all(&effect.bounds))?;
    let mut writes = Vec::new();
    for write in &effect.assignments {
        let value = write.value.ok_or(Unfit("a transition leaves a value open"))?;
        add_write(write.variable, write.when, value, compiler, &mut writes)?;
    }
    Ok(Action {
        process,
        step: None,
        applies: compiler.discrete(effect.applies)?,
        guard: compiler.cases(enabled)?,
        guard_faults,
        update_faults,
        writes,
        effect,
        locations: None,
    })
}

fn add_write(
    variable: Term,
    when: Term,
    value: Term,
    compiler: &mut Compiler,
    writes: &mut Vec<Write>,
) -> Fit<()> {
    let (target, value) = match (compiler.clocks.number(variable), value.kind()) {
        _ if when.is_false() => return Ok(()),
        (Some(_), Kind::Ite(test, a, b)) if !value.ty().is_integer() => {
            compiler.poll()?;
            return [(*test, *a), (!*test, *b)].into_iter().try_for_each(|(test, value)| {
                polytick_ir::descend(|| add_write(variable, when & test, value, compiler, writes))
            });
        }
        (Some(clock), _) if value == variable => (Target::SameClock(clock), Expression::Constant(0)),
        (Some(clock), _) => (Target::Clock(clock), compiler.time(value)?.0),
        (None, _) => {
            let (id, (low, high)) =
                (variable.as_var().expect("only variables are assigned"), super::range(variable)?);
            (Target::Variable(id.0, low, high), compiler.discrete(value)?)
        }
    };
    writes.push(Write { when: compiler.discrete(when)?, target, value });
    Ok(())
}
