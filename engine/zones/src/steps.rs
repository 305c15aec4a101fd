//! The discrete part of a step: which are offered in a state, what they ask of the clocks, and what they do.

use crate::expression::Valuation;
use crate::matrix::{Constraint, Limits, MAX_CONSTANT, bound};
use crate::network::{Atom, Case, Program, Rule, Target};
use crate::{Fit, Unfit};

/// Actions whose discrete tests hold, and what their guards ask of the clocks.
#[derive(Clone, Default)]
pub(crate) struct Step {
    pub(crate) rule: usize,
    pub(crate) actions: Vec<usize>,
    pub(crate) guard: Vec<Constraint>,
    /// It is not well defined, wherever its guard holds.
    pub(crate) is_fault: bool,
}

/// What a step leads to.
#[derive(Default)]
pub(crate) struct Arrival {
    pub(crate) values: Vec<i32>,
    /// The clocks that are set, with their values.
    pub(crate) resets: Vec<(u32, i32)>,
    pub(crate) invariant: Vec<Constraint>,
    pub(crate) lets_time_pass: bool,
    written: Vec<(Target, i64)>,
}

/// How a step ends, as far as the discrete state tells.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Landing {
    Allowed,
    Blocked,
    Fault,
}

impl Valuation<'_> {
    /// Whether the test of a case holds. If so, its bounds are added.
    #[inline]
    pub(crate) fn admits(&self, case: &Case, constraints: &mut Vec<Constraint>) -> bool {
        let holds = self.holds(case.test);
        if holds {
            constraints.extend(
                case.atoms.iter().filter(|atom| self.holds(atom.when)).map(|atom| self.constraint(atom)),
            );
        }
        holds
    }

    fn constraint(&self, atom: &Atom) -> Constraint {
        // No clock is negative, so all negative values compare alike.
        let value = self.of(atom.value).clamp(-1, MAX_CONSTANT) as i32;
        let bound = bound(if atom.is_upper { value } else { -value }, atom.is_strict);
        Constraint { clock: atom.clock, is_upper: atom.is_upper, bound }
    }
}

impl Program {
    /// Visits the steps from a discrete state, always in the same order, and a fault before the step that it
    /// spoils. `step` is scratch space.
    pub(crate) fn each_step<Stop>(
        &self,
        state: &Valuation,
        step: &mut Step,
        visit: &mut impl FnMut(&Step) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        for &position in self.controls.iter().flat_map(|control| &control.mode(state.values).rules) {
            let rule = &self.rules[position];
            step.rule = position;
            step.actions.clear();
            step.guard.clear();
            if rule.has_guard_faults {
                self.each_guard_fault(rule, state, step, visit)?;
            }
            // Without this look ahead, the choices of many seats could all fail at the last one.
            let is_open =
                |action: usize| self.actions[action].guard.iter().any(|case| state.holds(case.test));
            if rule.seats.iter().skip(2).all(|seat| seat.actions.clone().any(is_open)) {
                self.fill_seats(rule, state, step, visit)?;
            }
        }
        Ok(())
    }

    /// The first step from a discrete state that passes a test.
    pub(crate) fn find_step(&self, state: &Valuation, mut test: impl FnMut(&Step) -> bool) -> Option<Step> {
        let mut pick = |step: &Step| if test(step) { Err(step.clone()) } else { Ok(()) };
        self.each_step(state, &mut Step::default(), &mut pick).err()
    }

    /// A guard is evaluated wherever every strong seat has an edge, whether or not its guard holds.
    fn each_guard_fault<Stop>(
        &self,
        rule: &Rule,
        state: &Valuation,
        step: &mut Step,
        visit: &mut impl FnMut(&Step) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        let filled = rule
            .seats
            .iter()
            .map(|seat| seat.actions.clone().find(|at| state.holds(self.actions[*at].applies)));
        step.actions.extend(filled.map_while(|action| action));
        if step.actions.len() == rule.seats.len() {
            for (position, seat) in rule.seats.iter().enumerate() {
                for action in seat.actions.clone() {
                    let usual = std::mem::replace(&mut step.actions[position], action);
                    visit_faults(&self.actions[action].guard_faults, state, step, visit)?;
                    step.actions[position] = usual;
                }
            }
        }
        step.actions.clear();
        Ok(())
    }

    fn fill_seats<Stop>(
        &self,
        rule: &Rule,
        state: &Valuation,
        step: &mut Step,
        visit: &mut impl FnMut(&Step) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        let Some(seat) = rule.seats.get(step.actions.len()) else {
            for position in 0..step.actions.len() {
                visit_faults(&self.actions[step.actions[position]].update_faults, state, step, visit)?;
            }
            step.is_fault = false;
            return if step.actions.iter().any(|at| self.actions[*at].step.is_some()) {
                visit(step)
            } else {
                Ok(())
            };
        };
        let earlier = step.guard.len();
        for action in seat.actions.clone() {
            for case in &self.actions[action].guard {
                if state.admits(case, &mut step.guard) {
                    step.actions.push(action);
                    self.fill_seats(rule, state, step, visit)?;
                    step.actions.pop();
                    step.guard.truncate(earlier);
                }
            }
        }
        Ok(())
    }

    /// Takes a step whose guard some state of the clocks satisfies.
    pub(crate) fn take(&self, step: &Step, state: &Valuation, arrival: &mut Arrival) -> Fit<Landing> {
        if step.is_fault {
            return Ok(Landing::Fault);
        }
        arrival.values.clear();
        arrival.values.extend_from_slice(state.values);
        arrival.resets.clear();
        arrival.written.clear();
        for write in
            step.actions.iter().flat_map(|at| &self.actions[*at].writes).filter(|it| state.holds(it.when))
        {
            let value = state.of(write.value);
            if self.rules[step.rule].may_clash {
                for earlier in &arrival.written {
                    match (earlier.0, write.target) {
                        (a, b) if a == b && earlier.1 != value => return Ok(Landing::Fault),
                        (Target::Clock(a), Target::SameClock(b))
                        | (Target::SameClock(a), Target::Clock(b))
                            if a == b =>
                        {
                            return Err(Unfit("a clock is both kept and set in one step"));
                        }
                        _ => {}
                    }
                }
                arrival.written.push((write.target, value));
            }
            match write.target {
                Target::Variable(_, low, high) if !(i64::from(low)..=i64::from(high)).contains(&value) => {
                    return Ok(Landing::Fault);
                }
                Target::Variable(at, ..) => arrival.values[at as usize] = value as i32,
                Target::Clock(_) if !(0..=MAX_CONSTANT).contains(&value) => {
                    return Err(Unfit("a clock is set below 0"));
                }
                Target::Clock(clock) => arrival.resets.push((clock, value as i32)),
                Target::SameClock(_) => {}
            }
        }
        self.land(arrival)
    }

    /// Judges the invariants in the values of an arrival.
    pub(crate) fn land(&self, arrival: &mut Arrival) -> Fit<Landing> {
        let (state, mut landing) = (Valuation::new(&self.code, &arrival.values), Landing::Allowed);
        arrival.invariant.clear();
        arrival.lets_time_pass = true;
        for mode in self.controls.iter().map(|control| control.mode(state.values)) {
            if mode.fault.is_some_and(|fault| state.holds(fault)) {
                return Ok(Landing::Fault);
            }
            if !mode.invariant.as_ref().is_some_and(|case| state.admits(case, &mut arrival.invariant)) {
                landing = Landing::Blocked;
            }
            arrival.lets_time_pass &= state.holds(mode.lets_time_pass);
        }
        state.confirm().map(|()| landing)
    }
}

fn visit_faults<Stop>(
    faults: &[Case],
    state: &Valuation,
    step: &mut Step,
    visit: &mut impl FnMut(&Step) -> Result<(), Stop>,
) -> Result<(), Stop> {
    let earlier = step.guard.len();
    for case in faults {
        if state.admits(case, &mut step.guard) {
            step.is_fault = true;
            visit(step)?;
            step.guard.truncate(earlier);
        }
    }
    Ok(())
}

/// The clocks that are live in a discrete state. Its matrices have only those.
#[derive(Default)]
pub(crate) struct Frame {
    /// The clock at each position after 0.
    pub(crate) clocks: Vec<u32>,
    /// By position.
    pub(crate) limits: Vec<Limits>,
    /// By clock; 0 for a dead one.
    positions: Vec<usize>,
    all_limits: Vec<Limits>,
}

impl Frame {
    pub(crate) fn set(&mut self, program: &Program, values: &[i32]) {
        self.all_limits.clone_from(&program.limits);
        for control in &program.controls {
            for &(clock, limits) in &control.mode(values).limits {
                self.all_limits[clock as usize] = limits.max(self.all_limits[clock as usize]);
            }
        }
        self.clocks.clear();
        self.limits.clear();
        self.limits.push(Limits::OF_ZERO);
        self.positions.clear();
        self.positions.resize(self.all_limits.len(), 0);
        for (clock, limits) in
            self.all_limits.iter().enumerate().filter(|(_, limits)| **limits != Limits::DEAD)
        {
            self.positions[clock] = self.limits.len();
            self.clocks.push(clock as u32);
            self.limits.push(*limits);
        }
    }

    /// The position of a clock, if it is live.
    pub(crate) fn find(&self, clock: u32) -> Option<usize> {
        Some(self.positions[clock as usize]).filter(|position| *position > 0)
    }

    /// The position of a clock that is read, and so is live.
    #[inline]
    pub(crate) fn position(&self, clock: u32) -> usize {
        debug_assert_ne!(self.positions[clock as usize], 0);
        self.positions[clock as usize]
    }
}
