//! The passing of time.

use polytick_number::Num;

use super::options::extend_with_each;
use super::sweep::clock;
use super::{Evaluator, InForce, Interpreter, Refusal, all_are};
use crate::{Flow, Law, Local, Phase, Place, Remark, Role, Span, State, Tick, Value};

/// Far above any chain of derivatives that a model has, and low enough to stop `x' = x * x` quickly.
const MAX_DEGREE: usize = 64;

/// A flow with values for the member index and its binders.
pub(super) struct BoundFlow<'a> {
    pub(super) flow: &'a Flow,
    pub(super) bindings: Vec<(Local, Value)>,
}

impl<'a> Interpreter<'a> {
    pub(super) fn tick(&self, state: &State, tick: &Tick) -> Result<State, Refusal> {
        let refuse = |why| Err(Refusal::disabled(Span::default(), why));
        if !self.system.is_timed() || !tick.duration.is_positive() {
            return refuse("a tick needs a timed model and a positive duration");
        }
        let in_force = self.in_force(state)?;
        if !tick.ends && judges_duration(&in_force) {
            return refuse("this model has no states inside a time step");
        }
        if !self.may_start_tick(state, &in_force, tick.duration.clone().into())? {
            return refuse("a `tick from` condition does not hold");
        }
        let moving = self.motion(state, &tick.rates)?;
        let mut fault = None;
        let along = Evaluator::along(&moving, state);
        let pieces = along.sweep(|at| {
            (all_are(true, at, &in_force, |d| &d.invariants), all_are(false, at, &in_force, |d| &d.urgency))
        });
        for (piece, (invariants, calm)) in pieces.take_while(|(piece, _)| piece.starts_by(&tick.duration)) {
            if invariants == Ok(false) {
                return refuse("an invariant would not hold on the way");
            }
            if calm == Ok(false) && piece.starts_before(&tick.duration) {
                return refuse("something urgent stops time on the way");
            }
            for refusal in [invariants.err(), calm.err()].into_iter().flatten() {
                match refusal {
                    Refusal::Fault(_) => fault = fault.or(Some(refusal)),
                    _ => return Err(refusal),
                }
            }
        }
        fault.map_or(Ok(()), Err)?;
        let after = State {
            time: &state.time + &tick.duration,
            values: moving.iter().map(|value| value.after(&tick.duration)).collect(),
            phase: if tick.ends { Phase::Free } else { Phase::InsideTick },
        };
        if tick.ends && !all_are(true, &mut Evaluator::of(&after), &in_force, |d| &d.tick_to)? {
            return refuse("a `tick to` condition would not hold");
        }
        Ok(after)
    }

    fn may_start_tick(&self, state: &State, in_force: &[InForce], duration: Value) -> Result<bool, Refusal> {
        let mut start = Evaluator::of(state);
        start.elapsed = duration;
        Ok(state.phase == Phase::InsideTick || all_are(true, &mut start, in_force, |d| &d.tick_from)?)
    }

    /// Whether any positive time can pass, if that can be told.
    pub fn can_delay(&self, state: &State) -> Result<Option<bool>, Refusal> {
        let in_force = self.in_force(state)?;
        let is_urgent = !all_are(false, &mut Evaluator::of(state), &in_force, |d| &d.urgency)?;
        if !self.system.is_timed() || is_urgent {
            return Ok(Some(false));
        }
        if judges_duration(&in_force) {
            return self.can_take_whole_tick(state, &in_force);
        }
        if !self.may_start_tick(state, &in_force, Num::ZERO.into())? {
            return Ok(Some(false));
        }
        let options = self.extreme_rates(state)?;
        for rates in &options.found {
            self.poll()?;
            let moving = match self.motion(state, rates) {
                Err(Refusal::Disabled(_)) => continue,
                moving => moving?,
            };
            let along = Evaluator::along(&moving, state);
            let pieces = along.sweep(|at| {
                let invariants = all_are(true, at, &in_force, |d| &d.invariants)?;
                Ok((
                    invariants,
                    all_are(false, at, &in_force, |d| &d.urgency)?,
                    all_are(true, at, &in_force, |d| &d.tick_to)?,
                ))
            });
            for (piece, observed) in pieces.skip(1) {
                let (invariants, calm, may_end): (bool, bool, bool) = observed?;
                let is_stretch = matches!(piece, super::Piece::Stretch(..));
                if invariants && may_end && (calm || !is_stretch) {
                    return Ok(Some(true));
                }
                if !invariants || !calm {
                    break;
                }
            }
        }
        Ok(options.complete.then_some(false))
    }

    /// Tries one length from each stretch of lengths that the `tick from` conditions allow.
    fn can_take_whole_tick(&self, state: &State, in_force: &[InForce]) -> Result<Option<bool>, Refusal> {
        let start = Evaluator::of(state).with_running_clock();
        let mut answer = Some(false);
        for (piece, allowed) in start.sweep(|at| all_are(true, at, in_force, |d| &d.tick_from)).skip(1) {
            if allowed? {
                let tick = piece.sample().map(|duration| Tick { duration, rates: Vec::new(), ends: true });
                if tick.is_some_and(|tick| self.tick(state, &tick).is_ok()) {
                    return Ok(Some(true));
                }
                answer = None;
            }
        }
        Ok(answer)
    }

    /// How every variable moves from a state on, given the rates that can be chosen.
    pub fn motion(&self, state: &State, rates: &[(Place, Num)]) -> Result<Vec<Value>, Refusal> {
        let mut start = Evaluator::of(state).with_running_clock();
        start.rates = rates;
        let mut moving = state.values.clone();
        let given_rate =
            |place: &Place| rates.iter().find(|(given, _)| given == place).map(|(_, rate)| rate.clone());
        let mut linear = Vec::new();
        for (id, variable) in self.system.declared().filter(|(_, variable)| variable.role == Role::Analog) {
            linear.push((Place { variable: id, path: Vec::new() }, None, variable.span));
        }
        let flows = self.flows(state)?;
        let mut equations = Vec::new();
        let mut broken = None;
        for bound in &flows {
            let span = bound.flow.span;
            start.with(bound.bindings.clone(), |start| {
                let allowed = match &bound.flow.law {
                    Law::Constraint(constraint) => start.holds(*constraint)?,
                    Law::Evolution { place, value } => {
                        start.place(*place)?.write(&mut moving, start.checked(value)?)
                    }
                    Law::Rate { place, low, high } if low.term == high.term => {
                        start.check(&low.checks)?;
                        equations.push((start.place(*place)?, low.term, bound));
                        true
                    }
                    Law::Rate { place, low, high } => {
                        let (place, low, high) =
                            (start.place(*place)?, start.checked(low)?, start.checked(high)?);
                        let allowed = given_rate(&place)
                            .map(Value::from)
                            .is_none_or(|rate| low <= rate && rate <= high);
                        // A range of one value leaves nothing to choose.
                        linear.push((place, low.as_number().filter(|_| low == high).cloned(), span));
                        allowed
                    }
                };
                broken = broken.or((!allowed).then_some(span));
                Ok(())
            })?;
        }
        if let Some(span) = broken {
            return Err(Refusal::disabled(span, "the flow does not allow these rates"));
        }
        let origin =
            |place: &Place| place.read(&state.values).and_then(Value::as_number).cloned().unwrap_or_default();
        for (place, only_rate, span) in linear {
            let rate = given_rate(&place)
                .or(only_rate)
                .ok_or_else(|| Refusal::disabled(span, "a rate is missing"))?;
            place.write(&mut moving, polytick_number::Polynomial::new(vec![origin(&place), rate]).into());
        }

        // Picard's iteration: each round settles one more link of a chain.
        for _ in 0..=equations.len() {
            let mut next = moving.clone();
            let mut current = Evaluator::along(&moving, state);
            for (place, rate, bound) in &equations {
                let rate = current
                    .with(bound.bindings.clone(), |inner| inner.value(*rate))?
                    .curve()
                    .unwrap_or_default();
                if rate.degree() >= MAX_DEGREE {
                    return Err(not_polynomial(bound.flow.span));
                }
                place.write(&mut next, rate.integral(origin(place)).into());
            }
            if next == moving {
                self.require_steady_bounds(state, &moving, &flows)?;
                return Ok(moving);
            }
            moving = next;
        }
        Err(not_polynomial(equations.first().map_or(Span::default(), |(.., bound)| bound.flow.span)))
    }

    /// A rate that is chosen once must stay allowed.
    fn require_steady_bounds(
        &self,
        state: &State,
        moving: &[Value],
        flows: &[BoundFlow],
    ) -> Result<(), Refusal> {
        let mut current = Evaluator::along(moving, state);
        for BoundFlow { flow, bindings } in flows {
            if let Law::Rate { low, high, .. } = &flow.law
                && low.term != high.term
            {
                current
                    .with(bindings.clone(), |inner| inner.number(low.term).and(inner.number(high.term)))?;
            }
        }
        Ok(())
    }

    pub(super) fn flows(&self, state: &State) -> Result<Vec<BoundFlow<'a>>, Refusal> {
        let mut flows = Vec::new();
        for InForce { member, dynamics } in self.in_force(state)? {
            for flow in &dynamics.flows {
                let all = extend_with_each(
                    &mut Evaluator::of(state),
                    member.iter().cloned().collect(),
                    &flow.binders,
                )?;
                flows.extend(all.found.into_iter().map(|bindings| BoundFlow { flow, bindings }));
            }
        }
        Ok(flows)
    }
}

fn judges_duration(in_force: &[InForce]) -> bool {
    in_force.iter().any(|own| own.dynamics.judges_duration())
}

impl<'v> Evaluator<'v> {
    /// Over the values that [`Interpreter::motion`] gives for a state.
    pub fn along(moving: &'v [Value], from: &State) -> Evaluator<'v> {
        let mut evaluator = Evaluator::new(moving, Num::ZERO);
        evaluator.now = clock(from.time.clone());
        evaluator
    }
}

fn not_polynomial(span: Span) -> Refusal {
    Refusal::Unsupported(Remark::new(span, "the solution of this flow is not a polynomial"))
}
