//! Discrete steps.

use polytick_number::Num;

use super::{Evaluator, Interpreter, Refusal, location, members};
use crate::{Firing, Local, Move, Phase, Place, Remark, Rendezvous, Span, State, Transition, Value};

/// What a rendezvous asks of one process.
pub(super) struct Seat {
    pub(super) component: usize,
    pub(super) member: Option<Num>,
    pub(super) label: usize,
    pub(super) arguments: Vec<Value>,
    pub(super) weak: bool,
}

impl<'a> Interpreter<'a> {
    pub(super) fn fire(&self, state: &State, firing: &Firing) -> Result<State, Refusal> {
        if state.phase != Phase::Free {
            return Err(Refusal::disabled(Span::default(), "time must pass first"));
        }
        let mut before = Evaluator::of(state);
        let mut moves = Vec::new();
        for one in &firing.moves {
            moves.push((self.transition(one), self.bindings(state, one)?));
        }
        let mut verdicts = Vec::new();
        for left_out in self.left_out(state, firing)? {
            let (transition, bindings) = (self.transition(&left_out), self.bindings(state, &left_out)?);
            let joins = before.with(bindings, |inner| inner.checked_holds(&transition.guard))?;
            verdicts.push((!joins, transition, "must join in"));
        }
        for (transition, bindings) in &moves {
            let holds = before.with(bindings.clone(), |inner| inner.checked_holds(&transition.guard))?;
            verdicts.push((holds, transition, "has a guard that does not hold"));
        }
        if let Some((_, transition, why)) = verdicts.into_iter().find(|(allowed, ..)| !allowed) {
            return Err(Refusal::disabled(transition.span, format!("`{}` {why}", transition.name)));
        }

        let mut writes = Vec::new();
        let mut values = state.values.clone();
        for (transition, bindings) in &moves {
            before.with(bindings.clone(), |inner| {
                for open in &transition.chosen {
                    inner.check(&open.checks)?;
                    let place = inner.place(open.term)?;
                    match firing.chosen.iter().find(|(given, _)| *given == place) {
                        Some((_, value)) if inner.fits(value, open.term.ty())? => {
                            place.write(&mut values, value.clone())
                        }
                        _ => {
                            return Err(Refusal::disabled(
                                transition.span,
                                "a chosen value is missing or out of range",
                            ));
                        }
                    };
                }
                for update in &transition.updates {
                    inner.check(&update.place.checks)?;
                    inner.check(&update.value.checks)?;
                    if inner.holds(update.when)? {
                        writes.push((
                            inner.place(update.place.term)?,
                            inner.value(update.value.term)?,
                            update,
                        ));
                    }
                }
                Ok(())
            })?;
        }
        for (place, value, _) in &writes {
            place.write(&mut values, value.clone());
        }
        let fault = |span, place: &Place, what: &str| {
            let name = self.system.variable(place.variable).full_name();
            Err(Refusal::Fault(Remark::new(span, format!("`{name}` {what}"))))
        };
        if let Some((place, _, update)) =
            writes.iter().find(|(place, value, _)| place.read(&values) != Some(value))
        {
            return fault(update.span, place, "is given two different values in one step");
        }
        for (one, (transition, _)) in firing.moves.iter().zip(&moves) {
            if let (Some(automaton), Some((_, target))) =
                (&self.system.components[one.component].automaton, transition.edge)
            {
                values[automaton.variable.index()] = Num::int(target.into()).into();
            }
        }

        let mut across = Evaluator::of(state);
        across.next = &values;
        let mut unrelated = None;
        for (transition, bindings) in &moves {
            if !across.with(bindings.clone(), |inner| inner.checked_holds(&transition.relation))? {
                unrelated = Some(Refusal::disabled(transition.span, "the chosen values break the relation"));
            }
        }
        unrelated.map_or(Ok(()), Err)?;
        for (place, value, update) in &writes {
            if !before.fits(value, update.place.term.ty())? {
                let what = value
                    .as_number()
                    .map_or("leaves its range".into(), |n| format!("would be {n}, outside its range"));
                return fault(update.span, place, &what);
            }
        }
        let after = State { time: state.time.clone(), values, phase: self.phase_on_arrival() };
        self.require_invariants(&after)?;
        Ok(after)
    }

    /// The places that these moves leave open, each with what it holds among the values `after`.
    pub fn chosen_as_in(
        &self,
        state: &State,
        moves: &[Move],
        after: &[Value],
    ) -> Result<Vec<(Place, Value)>, Refusal> {
        let mut chosen = Vec::new();
        for one in moves {
            for open in &self.transition(one).chosen {
                let place =
                    Evaluator::of(state).with(self.bindings(state, one)?, |inner| inner.place(open.term))?;
                let entry = place.read(after).map(|value| (place.clone(), value.clone()));
                chosen.extend(entry.filter(|entry| !chosen.contains(entry)));
            }
        }
        Ok(chosen)
    }

    /// The transition of a move.
    pub fn transition(&self, one: &Move) -> &'a Transition {
        &self.system.components[one.component].transitions[one.transition]
    }

    /// The member index and the parameters of a move that starts where its process is.
    pub(super) fn bindings(&self, state: &State, one: &Move) -> Result<Vec<(Local, Value)>, Refusal> {
        let (component, transition) = (&self.system.components[one.component], self.transition(one));
        let refuse =
            |why: &str| Err(Refusal::disabled(transition.span, format!("`{}` {why}", transition.name)));
        if transition.edge.map(|(source, _)| source as usize) != location(component, state) {
            return refuse("starts in another location");
        }
        if component.member.is_some() != one.member.is_some()
            || transition.parameters.len() != one.arguments.len()
        {
            return refuse("has the wrong number of arguments");
        }
        let locals = component.member.iter().chain(&transition.parameters);
        let values = one.member.iter().cloned().map(Value::Number).chain(one.arguments.iter().cloned());
        let mut bindings = Vec::new();
        for (local, value) in locals.zip(values) {
            if !Evaluator::of(state).with(bindings.clone(), |inner| inner.fits(&value, local.ty))? {
                return refuse("has an argument outside its range");
            }
            bindings.push((*local, value));
        }
        Ok(bindings)
    }

    /// Checks that the moves are one unlabelled transition or fill a rendezvous, and gives the moves
    /// that weak participants could have made and did not.
    fn left_out(&self, state: &State, firing: &Firing) -> Result<Vec<Move>, Refusal> {
        let Some((position, arguments)) = &firing.rendezvous else {
            return match &firing.moves[..] {
                [only] if self.transition(only).label.is_none() => Ok(Vec::new()),
                _ => Err(Refusal::disabled(
                    Span::default(),
                    "only a transition without a label can be taken alone",
                )),
            };
        };
        let rendezvous = &self.system.rendezvous[*position];
        let mismatch = || {
            Refusal::disabled(rendezvous.span, format!("these moves do not make up `{}`", rendezvous.name))
        };
        let mut moves = firing.moves.iter().peekable();
        let mut left_out = Vec::new();
        for seat in self.seats(state, rendezvous, arguments)? {
            let takes_seat = |one: &&Move| {
                (one.component, &one.member, self.transition(one).label)
                    == (seat.component, &seat.member, Some(seat.label))
                    && one.arguments.starts_with(&seat.arguments)
            };
            match moves.next_if(takes_seat) {
                Some(_) => {}
                None if seat.weak => left_out.extend(self.moves_for(state, &seat)?.found),
                None => return Err(mismatch()),
            }
        }
        if moves.next().is_some() || firing.moves.is_empty() { Err(mismatch()) } else { Ok(left_out) }
    }

    /// The processes that a rendezvous calls on for these values of its binders.
    pub(super) fn seats(
        &self,
        state: &State,
        rendezvous: &Rendezvous,
        arguments: &[Value],
    ) -> Result<Vec<Seat>, Refusal> {
        let bindings = rendezvous.binders.iter().copied().zip(arguments.iter().cloned());
        Evaluator::of(state).with(bindings, |evaluator| {
            let mut in_range = arguments.len() == rendezvous.binders.len();
            for (binder, value) in rendezvous.binders.iter().zip(arguments) {
                in_range = in_range && evaluator.fits(value, binder.ty)?;
            }
            if !in_range {
                return Err(Refusal::disabled(
                    rendezvous.span,
                    format!("`{}` has the wrong arguments", rendezvous.name),
                ));
            }
            let mut seats = Vec::new();
            for participant in &rendezvous.participants {
                let indices = match participant.member {
                    Some(index) => vec![Some(evaluator.number(index)?)],
                    None => members(&self.system.components[participant.component], evaluator)?
                        .into_iter()
                        .map(|member| member.and_then(|(_, index)| index.as_number().cloned()))
                        .collect(),
                };
                let arguments: Vec<_> =
                    participant.arguments.iter().map(|a| evaluator.value(*a)).collect::<Result<_, _>>()?;
                seats.extend(indices.into_iter().map(|member| Seat {
                    component: participant.component,
                    member,
                    label: participant.label,
                    arguments: arguments.clone(),
                    weak: participant.weak,
                }));
            }
            Ok(seats)
        })
    }
}
