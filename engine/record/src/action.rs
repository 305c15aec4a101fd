//! The names of steps: `Car[0].press(brake)`, `Gate.lower`, `open_valve`, or that of a rendezvous.

use polytick_ir::{
    Action, Component, Evaluator, Firing, Local, Move, Num, Place, Refusal, Role, State, Type, Value,
    unknown_name,
};

use crate::syntax::{enclosed, show_call};
use crate::value::{read_arguments, read_number, show_number, show_value};
use crate::{Fields, Notation};

/// What traces and scripts call the passing of time.
pub(crate) const TICK: &str = "tick";

/// The position of a rendezvous, and the values of its binders.
pub(crate) type Meeting = (usize, Vec<Value>);

impl Notation<'_> {
    /// The name of a step, with the arguments of a discrete one.
    pub fn show_action(&self, action: &Action) -> String {
        match action {
            Action::Tick(_) => TICK.into(),
            Action::Fire(firing) if let Some(lockstep) = &self.system.lockstep => {
                self.show_events(lockstep, firing)
            }
            Action::Fire(Firing { rendezvous: Some((position, arguments)), .. }) => {
                let rendezvous = &self.system.rendezvous[*position];
                show_call(&rendezvous.name, show_arguments(arguments, &rendezvous.binders))
            }
            Action::Fire(firing) => firing.moves.iter().map(|one| self.show_move(one)).collect(),
        }
    }

    pub(crate) fn show_move(&self, one: &Move) -> String {
        let (component, transition) =
            (&self.system.components[one.component], self.interpreter.transition(one));
        let name = match component.member.zip(one.member.as_ref()) {
            Some((index, member)) => {
                format!("{}[{}].{}", component.name, show_number(member, index.ty), transition.name)
            }
            None => qualified(component, &transition.name),
        };
        show_call(&name, show_arguments(&one.arguments, &transition.parameters))
    }

    /// The moves that `head(arguments)` may stand for: at least one, and all of one component. The
    /// owner may be left out where that is not ambiguous, and a member's index may be the first argument.
    pub(crate) fn read_moves(&self, head: &str, arguments: &[&str]) -> Result<Vec<Move>, String> {
        let mut named = Vec::new();
        for (component, owner) in self.system.components.iter().enumerate() {
            for (transition, declared) in owner.transitions.iter().enumerate() {
                if let Some(index) =
                    head.strip_suffix(&declared.name).and_then(|prefix| index_in(prefix, owner))
                {
                    named.push((Move { component, member: None, transition, arguments: Vec::new() }, index));
                }
            }
        }
        let owner = |one: &Move| &self.system.components[one.component];
        if named.iter().any(|(one, _)| owner(one).name.is_empty()) {
            named.retain(|(one, _)| owner(one).name.is_empty());
        }
        let (Some((first, _)), Some((last, _))) = (named.first(), named.last()) else {
            return Err(self.unknown_step(head));
        };
        if owner(first).name != owner(last).name {
            let [first, last] = [first, last].map(|one| qualified(owner(one), head));
            return Err(format!("`{head}` could be `{first}` or `{last}`"));
        }
        any_that_read(named.into_iter().map(|(mut one, index)| {
            let mut arguments = arguments;
            if let Some(member) = owner(&one).member {
                let index = index.or_else(|| arguments.split_off_first().copied());
                let missing = || format!("`{head}` needs the index of a `{}` first", owner(&one).name);
                one.member = Some(read_number(index.ok_or_else(missing)?, member.ty)?);
            }
            one.arguments =
                read_arguments(head, arguments, types(&self.interpreter.transition(&one).parameters))?;
            Ok(one)
        }))
    }

    /// The rendezvous that `name(arguments)` may stand for; none if none has the name.
    pub(crate) fn read_meetings(&self, name: &str, arguments: &[&str]) -> Result<Vec<Meeting>, String> {
        let named =
            self.system.rendezvous.iter().enumerate().filter(|(_, rendezvous)| rendezvous.name == name);
        any_that_read(
            named.map(|(at, rendezvous)| {
                Ok((at, read_arguments(name, arguments, types(&rendezvous.binders))?))
            }),
        )
    }

    fn unknown_step(&self, head: &str) -> String {
        let mut known = vec![TICK.to_owned()];
        known.extend(self.system.rendezvous.iter().map(|rendezvous| rendezvous.name.clone()));
        let index = head.find('[').zip(head.rfind(']')).and_then(|(open, close)| head.get(open..=close));
        for owner in &self.system.components {
            for transition in &owner.transitions {
                known.extend([transition.name.clone(), qualified(owner, &transition.name)]);
                let index = index.filter(|_| owner.member.is_some());
                known.extend(index.map(|index| format!("{}{index}.{}", owner.name, transition.name)));
            }
        }
        unknown_name("step", head, known.iter().map(String::as_str))
    }

    /// The places whose values the moves leave open, with their names and types.
    pub(crate) fn open_places(
        &self,
        state: &State,
        moves: &[Move],
    ) -> Result<Vec<(Place, String, Type)>, Refusal> {
        let mut places = Vec::new();
        for one in moves {
            let transition = self.interpreter.transition(one);
            let index =
                self.system.components[one.component].member.zip(one.member.clone().map(Value::Number));
            let parameters = transition.parameters.iter().copied().zip(one.arguments.iter().cloned());
            Evaluator::of(state).with(index.into_iter().chain(parameters), |evaluator| {
                transition.chosen.iter().try_for_each(|open| {
                    let place = evaluator.place(open.term)?;
                    let (name, ty) = self.locate(&state.values, &place);
                    places.push((place, name, ty));
                    Ok(())
                })
            })?;
        }
        Ok(places)
    }

    /// The places whose rates a tick must choose, each with the middle of its range if it has one.
    pub(crate) fn open_rates(&self, state: &State) -> Result<Vec<(Place, Option<Num>)>, Refusal> {
        let corners = self.interpreter.extreme_rates(state)?.found;
        let ranges = corners.first().into_iter().flatten().zip(corners.last().into_iter().flatten());
        let ranged = ranges.map(|((place, low), (_, high))| (place.clone(), Some(low.midpoint(high))));
        let analog = self.system.declared().filter(|(_, variable)| variable.role == Role::Analog);
        Ok(ranged.chain(analog.map(|(variable, _)| (Place { variable, path: Vec::new() }, None))).collect())
    }

    pub(crate) fn read_rates(&self, state: &State, rates: &Fields) -> Result<Vec<(Place, Num)>, String> {
        let places = if rates.is_empty() { Vec::new() } else { self.real_places(&state.values) };
        let read = |(name, rate): (&String, &String)| {
            let unknown =
                || unknown_name("real variable", name, places.iter().map(|(known, _)| known.as_str()));
            let (_, place) = places.iter().find(|(known, _)| known == name).ok_or_else(unknown)?;
            Ok((place.clone(), read_number(rate, Type::real()).map_err(|why| format!("`{name}`: {why}"))?))
        };
        rates.iter().map(read).collect()
    }
}

fn qualified(owner: &Component, name: &str) -> String {
    if owner.name.is_empty() { name.to_owned() } else { format!("{}.{name}", owner.name) }
}

/// If the text before a transition's name is empty, `Owner.` or `Owner[index].`, the index in it.
fn index_in<'t>(prefix: &'t str, owner: &Component) -> Option<Option<&'t str>> {
    if prefix.is_empty() || prefix.strip_suffix('.')? == owner.name {
        return Some(None);
    }
    let (family, indices) = enclosed(prefix.strip_suffix('.')?, '[', ']')?;
    (owner.member.is_some() && family == owner.name && indices.len() == 1).then(|| Some(indices[0]))
}

/// The readings that succeed, or the first error if there are only errors.
pub(crate) fn any_that_read<T, E>(readings: impl IntoIterator<Item = Result<T, E>>) -> Result<Vec<T>, E> {
    let (read, failed): (Vec<_>, Vec<_>) = readings.into_iter().partition(Result::is_ok);
    if read.is_empty() { failed } else { read }.into_iter().collect()
}

fn types(locals: &[Local]) -> impl ExactSizeIterator<Item = Type> {
    locals.iter().map(|local| local.ty)
}

fn show_arguments(values: &[Value], locals: &[Local]) -> impl Iterator<Item = String> {
    values.iter().zip(locals).map(|(value, local)| show_value(value, local.ty))
}
