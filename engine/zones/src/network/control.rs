//! What depends on the location of a process: its invariant, its rules, and the limits of the clocks.
//!
//! A process that is no automaton is located by the variable that only it writes and that it tests most.

use std::collections::BTreeMap;

use ahash::AHashMap;
use polytick_ir::{Checked, Dynamics, Instance, Kind, Leaves, Num, Process, Term};

use super::conditions::{Case, Compiler};
use super::rules::{Action, Rule};
use crate::expression::{Expression, as_equation};
use crate::matrix::Limits;
use crate::{Fit, Unfit};

/// A variable with more values than this does not locate a process that is no automaton.
const MAX_MODES: u32 = 64;

/// A process, by its locations.
pub(crate) struct Control {
    /// The variable that locates it, and its least value.
    variable: Option<(usize, i32)>,
    pub(crate) modes: Vec<Mode>,
}

/// A process in one location.
pub(crate) struct Mode {
    /// `None` if it cannot be there.
    pub(crate) invariant: Option<Case>,
    /// When the invariant is not defined.
    pub(crate) fault: Option<Expression>,
    pub(crate) lets_time_pass: Expression,
    /// The rules that it leads from here. Each rule has one leader.
    pub(crate) rules: Vec<usize>,
    /// For each clock that the process may read before it sets it.
    pub(crate) limits: Vec<(u32, Limits)>,
}

impl Control {
    #[inline]
    pub(crate) fn mode(&self, values: &[i32]) -> &Mode {
        &self.modes[self.variable.map_or(0, |(at, low)| values[at].abs_diff(low) as usize)]
    }
}

/// The variable that locates a process, if there is one, and its value in each location.
struct Locator {
    variable: Option<Term>,
    values: Vec<Term>,
}

impl Locator {
    fn at(&self, mode: usize, term: Term) -> Term {
        self.variable.map_or(term, |variable| term.substitute(variable, self.values[mode]))
    }

    /// Every location in which an action may be taken or fail, with every one that it may lead to.
    fn arrows(&self, action: &Action) -> Vec<(usize, usize)> {
        if let Some((source, target)) = action.locations {
            return vec![(source as usize, target as usize)];
        }
        let (effect, modes, mut arrows) = (&action.effect, 0..self.values.len(), Vec::new());
        let matters = effect.applies & effect.guard.defined().implies(effect.guard.term);
        for source in modes.clone().filter(|mode| !self.at(*mode, matters).is_false()) {
            let mut may_stay = true;
            for write in effect.assignments.iter().filter(|write| Some(write.variable) == self.variable) {
                may_stay &= !write.when.is_true();
                let value = write.value.map(|value| self.at(source, value));
                let may_be = |mode: &usize| value.is_none_or(|it| !it.equals(self.values[*mode]).is_false());
                arrows.extend(modes.clone().filter(may_be).map(|target| (source, target)));
            }
            arrows.extend(may_stay.then_some((source, source)));
        }
        arrows
    }
}

pub(super) fn compile(
    instance: &Instance,
    actions: &[Action],
    rules: &[Rule],
    compiler: &mut Compiler,
) -> Fit<Vec<Control>> {
    let mut own: Vec<Vec<usize>> = vec![Vec::new(); instance.processes.len()];
    let mut sole_writer: AHashMap<Term, Option<usize>> = AHashMap::new();
    for (position, action) in actions.iter().enumerate() {
        own[action.process].push(position);
        for write in &action.effect.assignments {
            sole_writer
                .entry(write.variable)
                .or_insert(Some(action.process))
                .take_if(|it| *it != action.process);
        }
    }
    let (mut controls, mut arrows) = (Vec::new(), vec![Vec::new(); actions.len()]);
    for (position, (process, own)) in instance.processes.iter().zip(&own).enumerate() {
        let variable = process.location.map(|id| instance.variable(id).term).or_else(|| {
            let is_own = |variable: &Term| sole_writer.get(variable) == Some(&Some(position));
            most_tested(instance, own.iter().map(|at| &actions[*at]), is_own)
        });
        let (low, high) = variable.map_or(Ok((0, 0)), super::range)?;
        let is_flag = variable.is_some_and(|variable| variable.ty().is_bool());
        let values = (low..=high).map(|it| if is_flag { Term::bool(it == 1) } else { Term::int(it.into()) });
        let locator = Locator { variable, values: values.collect() };
        let modes = (0..locator.values.len()).map(|at| mode(process, &locator, at, compiler));
        let mut modes = modes.collect::<Fit<Vec<_>>>()?;
        for at in own {
            compiler.poll()?;
            arrows[*at] = locator.arrows(&actions[*at]);
        }
        spread_limits(&mut modes, own.iter().map(|at| (&actions[*at], &arrows[*at][..])), compiler)?;
        controls
            .push(Control { variable: variable.and_then(Term::as_var).map(|id| (id.index(), low)), modes });
    }
    for (position, rule) in rules.iter().enumerate() {
        let seats = rule.seats.iter().filter(|seat| !seat.actions.is_empty()).map(|seat| {
            let mut sources: Vec<_> =
                arrows[seat.actions.clone()].iter().flatten().map(|arrow| arrow.0).collect();
            sources.sort_unstable();
            sources.dedup();
            (actions[seat.actions.start].process, sources, seat.is_weak)
        });
        let leader = seats.min_by_key(|(process, sources, _)| {
            Num::from(sources.len()) / Num::from(controls[*process].modes.len())
        });
        let Some((process, sources, is_weak)) = leader else { continue };
        // The guard of one seat can fail where that of the leader is false.
        let modes = &mut controls[process].modes;
        if rule.has_guard_faults || is_weak {
            modes.iter_mut().for_each(|mode| mode.rules.push(position));
        } else {
            sources.into_iter().for_each(|source| modes[source].rules.push(position));
        }
    }
    Ok(controls)
}

fn most_tested<'a>(
    instance: &Instance,
    actions: impl Iterator<Item = &'a Action>,
    is_own: impl Fn(&Term) -> bool,
) -> Option<Term> {
    let mut tests: BTreeMap<usize, usize> = BTreeMap::new();
    for test in actions.flat_map(|action| action.effect.guard.term.conjuncts()) {
        let flag = if let Kind::Not(opposite) = test.kind() { *opposite } else { test };
        if let Some(variable) = as_equation(test).map(|it| it.0).or(flag.as_var().map(|id| id.0)) {
            *tests.entry(variable as usize).or_default() += 1;
        }
    }
    let is_small =
        |variable: Term| super::range(variable).is_ok_and(|(low, high)| high.abs_diff(low) < MAX_MODES);
    let tested = tests.into_iter().map(|(at, count)| (instance.variables[at].term, count));
    tested.filter(|(it, _)| is_own(it) && is_small(*it)).max_by_key(|(_, count)| *count).map(|(it, _)| it)
}

fn mode(process: &Process, locator: &Locator, at: usize, compiler: &mut Compiler) -> Fit<Mode> {
    compiler.poll()?;
    let in_force = || [&process.dynamics].into_iter().chain(process.locations.get(at));
    let clauses = |kind: fn(&Dynamics) -> &Vec<Checked>| in_force().flat_map(kind);
    let steps = clauses(|it| &it.tick_from).chain(clauses(|it| &it.tick_to));
    if steps
        .clone()
        .chain(clauses(|it| &it.urgency))
        .any(|it| !it.checks.is_empty() || it.term.mentions(Leaves::ELAPSED))
    {
        return Err(Unfit("a condition on time steps can fail, or reads their length"));
    }
    let passes = Term::all(steps.map(|it| it.term).chain(clauses(|it| &it.urgency).map(|it| !it.term)));
    let defined = locator.at(at, Term::all(clauses(|it| &it.invariants).map(Checked::defined)));
    let mut cases =
        compiler.cases(locator.at(at, Term::all(clauses(|it| &it.invariants).map(|it| it.term))))?;
    if cases.len() > 1 {
        return Err(Unfit("an invariant is not convex"));
    }
    Ok(Mode {
        invariant: cases.pop(),
        fault: (!defined.is_true()).then(|| compiler.discrete(!defined)).transpose()?,
        lets_time_pass: compiler.discrete(locator.at(at, passes))?,
        rules: Vec::new(),
        limits: Vec::new(),
    })
}

/// Carries the constants of invariants and guards back along the edges that may leave a clock as it is.
/// The greatest limits over all processes are then limits of the network.
fn spread_limits<'a>(
    modes: &mut [Mode],
    actions: impl Iterator<Item = (&'a Action, &'a [(usize, usize)])>,
    compiler: &Compiler,
) -> Fit<()> {
    let (mut incoming, mut pending) = (vec![Vec::new(); modes.len()], Vec::new());
    let mut read =
        |at: usize, case: &Case| pending.extend(case.atoms.iter().map(|it| (at, it.clock, it.limits)));
    for (at, mode) in modes.iter().enumerate() {
        mode.invariant.iter().for_each(|case| read(at, case));
    }
    for (action, arrows) in actions {
        for &(source, target) in arrows {
            let cases = action.guard.iter().chain(&action.guard_faults).chain(&action.update_faults);
            cases.for_each(|case| read(source, case));
            incoming[target].push((source, action));
        }
    }
    // With the greatest first, each limit is raised once.
    pending.sort_unstable_by_key(|(_, _, limits)| limits.lower.max(limits.upper));
    let mut found = vec![BTreeMap::new(); modes.len()];
    while let Some((at, clock, limits)) = pending.pop() {
        let known = found[at].entry(clock).or_insert(Limits::DEAD);
        if limits.max(*known) != *known {
            compiler.poll()?;
            *known = limits.max(*known);
            let keeping = incoming[at].iter().filter(|(_, action)| !action.always_sets(clock));
            pending.extend(keeping.map(|(source, _)| (*source, clock, limits)));
        }
    }
    modes.iter_mut().zip(found).for_each(|(mode, limits)| mode.limits = limits.into_iter().collect());
    Ok(())
}

impl Action {
    fn always_sets(&self, clock: u32) -> bool {
        self.writes
            .iter()
            .any(|it| it.target == super::Target::Clock(clock) && it.when == crate::expression::TRUE)
    }
}
