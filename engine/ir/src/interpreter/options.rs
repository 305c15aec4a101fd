//! The steps that are worth trying in a state.

use polytick_number::Num;

use super::fire::Seat;
use super::{Evaluator, Interpreter, MAX_DOMAIN, Refusal, members};
use crate::{Firing, Law, Local, Move, Place, Role, State, Type, Value};

/// Into how many equal parts sampling cuts the range of a real-valued choice.
pub const GRID: i64 = 4;

/// Some of the things that could be chosen.
#[derive(Clone, Debug)]
pub struct Options<T> {
    /// Those that are listed.
    pub found: Vec<T>,
    /// Whether there are no others.
    pub complete: bool,
}

/// Every way to take one item from each list, or `None` if there are over [`MAX_DOMAIN`].
pub fn combinations<T: Clone>(lists: &[Vec<T>]) -> Option<Vec<Vec<T>>> {
    let count = lists.iter().fold(1usize, |count, list| count.saturating_mul(list.len()));
    let combination = |mut number: usize| {
        let pick = |list: &Vec<T>| {
            let item = list[number % list.len()].clone();
            number /= list.len();
            item
        };
        lists.iter().map(pick).collect()
    };
    (count <= MAX_DOMAIN).then(|| (0..count).map(combination).collect())
}

fn too_many() -> Refusal {
    Refusal::unsupported(format!("a step can be taken in over {MAX_DOMAIN} ways"))
}

/// All values of a finite scalar type, a grid over a range of reals, and nothing of other types.
fn sample(evaluator: &mut Evaluator, ty: Type) -> Result<Options<Value>, Refusal> {
    Ok(match ty.bounds() {
        (Some(low), Some(high)) if !ty.is_integer() => {
            let (low, high) = (evaluator.number(low)?, evaluator.number(high)?);
            let points = (0..=GRID).map(|k| (&low + (&high - &low) * Num::ratio(k, GRID)).into());
            Options { found: points.filter(|_| low <= high).collect(), complete: low >= high }
        }
        (Some(_), Some(_)) => Options { found: evaluator.domain(ty)?, complete: true },
        _ if ty.is_bool() => Options { found: evaluator.domain(ty)?, complete: true },
        _ => Options { found: Vec::new(), complete: false },
    })
}

/// The bindings, extended in every way by values for more locals.
pub(super) fn extend_with_each(
    evaluator: &mut Evaluator,
    bindings: Vec<(Local, Value)>,
    locals: &[Local],
) -> Result<Options<Vec<(Local, Value)>>, Refusal> {
    let mut all = Options { found: vec![bindings], complete: true };
    for local in locals {
        for shorter in std::mem::take(&mut all.found) {
            let values = evaluator.with(shorter.clone(), |inner| sample(inner, local.ty))?;
            all.complete &= values.complete;
            all.found
                .extend(values.found.into_iter().map(|value| [&shorter[..], &[(*local, value)]].concat()));
            if all.found.len() > MAX_DOMAIN {
                return Err(too_many());
            }
        }
    }
    Ok(all)
}

impl Interpreter<'_> {
    /// Discrete steps to try in a state. [`Interpreter::step`] says which of them are enabled.
    pub fn firings(&self, state: &State) -> Result<Options<Firing>, Refusal> {
        let mut evaluator = Evaluator::of(state);
        let mut all = Options { found: Vec::new(), complete: true };
        for (position, component) in self.system.components.iter().enumerate() {
            for member in members(component, &mut evaluator)? {
                let member = member.and_then(|(_, index)| index.as_number().cloned());
                let moves = self.moves(state, position, member, None, &[])?;
                all.complete &= moves.complete;
                for one in moves.found {
                    self.add_each_choice(state, Firing { moves: vec![one], ..Firing::default() }, &mut all)?;
                }
            }
        }
        for (position, rendezvous) in self.system.rendezvous.iter().enumerate() {
            for bindings in extend_with_each(&mut evaluator, Vec::new(), &rendezvous.binders)?.found {
                let arguments: Vec<_> = bindings.into_iter().map(|(_, value)| value).collect();
                let mut per_seat = Vec::new();
                for seat in self.seats(state, rendezvous, &arguments)? {
                    let moves = self.moves_for(state, &seat)?;
                    all.complete &= moves.complete;
                    per_seat
                        .push(moves.found.into_iter().map(Some).chain(seat.weak.then_some(None)).collect());
                }
                for moves in combinations(&per_seat).ok_or_else(too_many)? {
                    let moves = moves.into_iter().flatten().collect();
                    let firing =
                        Firing { rendezvous: Some((position, arguments.clone())), moves, chosen: Vec::new() };
                    self.add_each_choice(state, firing, &mut all)?;
                }
            }
        }
        Ok(all)
    }

    pub(super) fn moves_for(&self, state: &State, seat: &Seat) -> Result<Options<Move>, Refusal> {
        self.moves(state, seat.component, seat.member.clone(), Some(seat.label), &seat.arguments)
    }

    /// The moves with this label and these first arguments that start where a process is.
    fn moves(
        &self,
        state: &State,
        component: usize,
        member: Option<Num>,
        label: Option<usize>,
        first: &[Value],
    ) -> Result<Options<Move>, Refusal> {
        let owner = &self.system.components[component];
        let index: Vec<_> = owner.member.zip(member.clone().map(Value::Number)).into_iter().collect();
        let mut all = Options { found: Vec::new(), complete: true };
        for (position, transition) in owner.transitions.iter().enumerate().filter(|(_, t)| t.label == label) {
            let Some((given, open)) = transition.parameters.split_at_checked(first.len()) else { continue };
            let known =
                index.iter().cloned().chain(given.iter().copied().zip(first.iter().cloned())).collect();
            let bindings = extend_with_each(&mut Evaluator::of(state), known, open)?;
            all.complete &= bindings.complete;
            for bindings in bindings.found {
                self.poll()?;
                let arguments = bindings.into_iter().skip(index.len()).map(|(_, value)| value).collect();
                let one = Move { component, member: member.clone(), transition: position, arguments };
                if self.bindings(state, &one).is_ok() {
                    all.found.push(one);
                }
            }
        }
        Ok(all)
    }

    fn add_each_choice(
        &self,
        state: &State,
        firing: Firing,
        all: &mut Options<Firing>,
    ) -> Result<(), Refusal> {
        self.poll()?;
        for one in firing.moves.iter().filter(|one| !self.transition(one).chosen.is_empty()) {
            let guard = &self.transition(one).guard;
            // Behind a guard that does not hold, no choice makes a difference.
            if Evaluator::of(state).with(self.bindings(state, one)?, |inner| inner.checked_holds(guard))
                != Ok(true)
            {
                all.found.push(firing);
                return Ok(());
            }
        }
        let mut per_place: Vec<Vec<(Place, Value)>> = Vec::new();
        let mut places = Vec::new();
        for one in &firing.moves {
            for open in &self.transition(one).chosen {
                let mut evaluator = Evaluator::of(state);
                let place = evaluator.with(self.bindings(state, one)?, |inner| inner.place(open.term))?;
                if !places.contains(&place) {
                    let values = sample(&mut evaluator, open.term.ty())?;
                    all.complete &= values.complete;
                    per_place.push(values.found.into_iter().map(|value| (place.clone(), value)).collect());
                    places.push(place);
                }
            }
        }
        let choices = combinations(&per_place).ok_or_else(too_many)?;
        all.found.extend(choices.into_iter().map(|chosen| Firing { chosen, ..firing.clone() }));
        Ok(())
    }

    /// Each way to put every rate that has a range at one end of it. Analog variables give none.
    pub fn extreme_rates(&self, state: &State) -> Result<Options<Vec<(Place, Num)>>, Refusal> {
        if self.system.variables.iter().any(|variable| variable.role == Role::Analog) {
            return Ok(Options { found: Vec::new(), complete: false });
        }
        let mut per_place = Vec::new();
        for bound in self.flows(state)? {
            if let Law::Rate { place, low, high } = &bound.flow.law
                && low.term != high.term
            {
                Evaluator::of(state).with(bound.bindings, |inner| {
                    let place = inner.place(*place)?;
                    let mut ends =
                        vec![(place.clone(), inner.number(low.term)?), (place, inner.number(high.term)?)];
                    ends.dedup();
                    per_place.push(ends);
                    Ok(())
                })?;
            }
        }
        let complete = per_place.iter().all(|ends| ends.len() == 1);
        Ok(Options { found: combinations(&per_place).ok_or_else(too_many)?, complete })
    }
}
