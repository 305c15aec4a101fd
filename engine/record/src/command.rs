//! Steps as a person types them: `press(0, brake)`, `tick(4, P[1].c = 11/10)`, `pick(x = 3)`.

use polytick_ir::{Action, Firing, Move, Num, Place, Refusal, State, Tick, Type, Value, unknown_name};

use crate::action::{TICK, any_that_read};
use crate::syntax::{read_call, show_call, split};
use crate::value::{read_number, read_value};
use crate::{Fields, Notation};

/// The commands of a script, which semicolons or line breaks separate.
pub fn commands(script: &str) -> impl Iterator<Item = &str> {
    script.lines().flat_map(|line| split(line, ';')).filter(|command| !command.is_empty())
}

impl Notation<'_> {
    /// A step with all its choices, as [`Notation::read_command`] takes it.
    pub fn show_command(&self, state: &State, action: &Action) -> String {
        let name = self.show_action(action);
        let (head, arguments) = read_call(&name);
        let (duration, choices) = match action {
            Action::Tick(tick) => (Some(tick.duration.to_string()), self.show_rates(state, tick)),
            Action::Fire(firing) => (None, self.show_chosen(state, firing)),
        };
        let choices = choices.into_iter().map(|(place, value)| format!("{place} = {value}"));
        show_call(head, arguments.into_iter().map(str::to_owned).chain(duration).chain(choices))
    }

    /// The steps that a command may stand for in a state: at least one, though perhaps none is
    /// enabled. `usual_duration` is asked how long a `tick` without a duration lasts.
    pub fn read_command(
        &self,
        state: &State,
        command: &str,
        usual_duration: impl FnOnce() -> Result<Num, String>,
    ) -> Result<Vec<Action>, String> {
        let (head, items) = read_call(command);
        if head.contains('(') {
            return Err("expected one step such as `name(a, b)`; steps are separated by `;`".into());
        }
        let (mut arguments, mut choices) = (Vec::new(), Fields::new());
        for item in items {
            match item.split_once('=') {
                None => arguments.push(item),
                Some((place, value)) => {
                    if choices.insert(place.trim().into(), value.trim().into()).is_some() {
                        return Err(format!("`{}` is given twice", place.trim()));
                    }
                }
            }
        }
        let meetings = self.read_meetings(head, &arguments);
        let moves = self.read_moves(head, &arguments);
        let firings: Vec<_> = match (meetings, moves) {
            (Ok(meetings), _) if !meetings.is_empty() => {
                let is_meant =
                    |firing: &Firing| firing.rendezvous.as_ref().is_some_and(|at| meetings.contains(at));
                self.listed_firings(state)?.into_iter().filter(is_meant).collect()
            }
            (_, Ok(moves)) => moves
                .into_iter()
                .map(|one| self.with_listed_choices(state, one))
                .collect::<Result<Vec<_>, _>>()?
                .concat(),
            _ if head == TICK => {
                let duration = match arguments[..] {
                    [] => usual_duration()?,
                    [duration] => read_number(duration, Type::real())?,
                    _ => return Err("`tick` takes a duration, and then rates such as `x = 1`".into()),
                };
                return Ok(vec![Action::Tick(Tick {
                    duration,
                    rates: self.all_rates(state, &choices)?,
                    ends: true,
                })]);
            }
            (Err(why), _) | (_, Err(why)) => return Err(why),
        };
        if firings.is_empty() {
            return Err(format!("a participant of `{head}` has no such transition where it is"));
        }
        any_that_read(
            firings
                .into_iter()
                .map(|firing| self.with_given_choices(state, firing, &choices).map(Action::Fire)),
        )
    }

    fn listed_firings(&self, state: &State) -> Result<Vec<Firing>, String> {
        Ok(self.interpreter.firings(state).map_err(text)?.found)
    }

    /// The move on its own, in each way that sampling would fill the places that it leaves open.
    fn with_listed_choices(&self, state: &State, one: Move) -> Result<Vec<Firing>, String> {
        let leaves_choices = !self.interpreter.transition(&one).chosen.is_empty();
        let bare = Firing { moves: vec![one], ..Firing::default() };
        let mut listed = if leaves_choices { self.listed_firings(state)? } else { Vec::new() };
        listed.retain(|firing| firing.rendezvous.is_none() && firing.moves == bare.moves);
        Ok(if listed.is_empty() { vec![bare] } else { listed })
    }

    fn with_given_choices(
        &self,
        state: &State,
        mut firing: Firing,
        given: &Fields,
    ) -> Result<Firing, String> {
        firing.chosen = self.read_chosen(state, &firing.moves, given, |place| {
            firing.chosen.iter().find(|(listed, _)| listed == place).map(|(_, value)| value.clone())
        })?;
        Ok(firing)
    }

    /// A value for each place that the moves leave open: the given one, or else that of `fallback`.
    pub(crate) fn read_chosen(
        &self,
        state: &State,
        moves: &[Move],
        given: &Fields,
        fallback: impl Fn(&Place) -> Option<Value>,
    ) -> Result<Vec<(Place, Value)>, String> {
        let open = self.open_places(state, moves).map_err(text)?;
        let names = || open.iter().map(|(_, name, _)| name.as_str());
        if let Some(stray) = given.keys().find(|given| names().all(|name| name != *given)) {
            return Err(unknown_name("choice", stray, names()));
        }
        let mut chosen: Vec<(Place, Value)> = Vec::new();
        for (place, name, ty) in open {
            let value = match given.get(&name) {
                Some(text) => Some(read_value(text, ty).map_err(|why| format!("`{name}`: {why}"))?),
                None => fallback(&place),
            };
            // Without a value the interpreter refuses the step, or finds the fault in its place.
            if let (Some(value), false) = (value, chosen.iter().any(|(known, _)| *known == place)) {
                chosen.push((place, value));
            }
        }
        Ok(chosen)
    }

    /// The given rates, and the middle of its range for each other rate that is open.
    fn all_rates(&self, state: &State, given: &Fields) -> Result<Vec<(Place, Num)>, String> {
        let mut given = self.read_rates(state, given)?;
        let name = |place: &Place| self.locate(&state.values, place).0;
        let mut rates = Vec::new();
        for (place, middle) in self.open_rates(state).map_err(text)? {
            let rate = given.extract_if(.., |(known, _)| *known == place).next().map(|(_, rate)| rate);
            let rate = rate
                .or(middle)
                .ok_or_else(|| format!("`{0}` needs a rate, as in `tick(1, {0} = 1)`", name(&place)))?;
            rates.push((place, rate));
        }
        match given.first() {
            Some((place, _)) => Err(format!("the rate of `{}` is not open to choice", name(place))),
            None => Ok(rates),
        }
    }
}

fn text(refusal: Refusal) -> String {
    refusal.to_string()
}
