//! From stored entries back to a run, by taking every step and comparing every state.

use polytick_ir::{Action, Firing, Move, Num, Refusal, Span, State, Tick, Trace, Type, combinations};

use crate::action::{TICK, any_that_read};
use crate::entry::INIT;
use crate::syntax::read_call;
use crate::value::read_number;
use crate::{Delay, Entry, Notation};

/// Why stored entries are not a run of a system.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("step {step}, `{field}`: {message}")]
pub struct Misfit {
    /// The position of the entry; 0 is the initial state.
    pub step: usize,
    /// The field of the entry that is wrong.
    pub field: &'static str,
    /// What is wrong with it.
    pub message: String,
    /// The part of the model that refuses it, if one does.
    pub span: Span,
}

impl Misfit {
    fn new(field: &'static str, message: impl Into<String>) -> Misfit {
        Misfit { step: 0, field, message: message.into(), span: Span::default() }
    }

    fn refused(field: &'static str, refusal: &Refusal) -> Misfit {
        Misfit { span: refusal.remark().span, ..Misfit::new(field, refusal.to_string()) }
    }

    fn at(self, step: usize) -> Misfit {
        Misfit { step, ..self }
    }
}

impl Notation<'_> {
    /// The run that the entries record, if the reference interpreter takes each of their steps and
    /// arrives at each of their states.
    pub fn replay(&self, entries: &[Entry]) -> Result<Trace, Misfit> {
        let (Some(first), Some(last)) = (entries.first(), entries.last()) else {
            return Err(Misfit::new("action", "a trace starts with `init`, and this one is empty"));
        };
        let end = entries.len() - 1;
        for (step, entry) in entries.iter().enumerate() {
            require_fields_in_place(entry, step, end).map_err(|misfit| misfit.at(step))?;
        }
        let initial = self.replay_initial(first)?;
        let (mut state, mut actions) = (initial.clone(), Vec::new());
        for (step, entry) in entries.iter().enumerate().skip(1) {
            let (action, next) = self.replay_step(&state, entry).map_err(|misfit| misfit.at(step))?;
            actions.push(action);
            state = next;
        }
        let completion = last.completion.iter().map(|delay| self.read_tick(&state, delay));
        let completion = completion
            .collect::<Result<_, _>>()
            .map_err(|misfit| Misfit { field: "completion", ..misfit.at(end) })?;
        // Every step has been taken once, so only the completion can still be refused.
        let run = self.interpreter.run(&initial, actions, completion);
        let trace = run.map_err(|rejection| Misfit::refused("completion", &rejection.refusal).at(end))?;
        let mut loop_starts = (0..=end).filter(|step| entries[*step].starts_loop);
        match (loop_starts.next(), loop_starts.next().or(last.fault.as_ref().map(|_| end))) {
            (Some(_), Some(step)) => {
                Err(Misfit::new("starts_loop", "a run has one loop, and then no fault").at(step))
            }
            (loop_start, _) => Ok(Trace { loop_start, ..trace }),
        }
    }

    fn replay_initial(&self, entry: &Entry) -> Result<State, Misfit> {
        if entry.action != INIT {
            return Err(Misfit::new(
                "action",
                format!("a trace starts with `{INIT}`, not `{}`", entry.action),
            ));
        }
        let recorded = self.recorded_state(entry)?;
        let initial = self.interpreter.initial(|id, _| recorded.values.get(id.index()).cloned());
        self.require_same(initial.map_err(|refusal| Misfit::refused("state", &refusal))?, &recorded)
    }

    /// Of the steps that go by the entry's name, the first that has the recorded result.
    fn replay_step(&self, state: &State, entry: &Entry) -> Result<(Action, State), Misfit> {
        let recorded = self.recorded_state(entry)?;
        let (mut refused, mut differs) = (None, None);
        for action in self.candidates(state, entry, &recorded)? {
            let result = match (self.interpreter.step(state, &action), &entry.fault) {
                (Ok(_), _) if self.system.lockstep.is_some() && self.show_action(&action) != entry.action => {
                    Err(Misfit::new("action", format!("the step is `{}`", self.show_action(&action))))
                }
                (Ok(next), None) => self.require_same(next, &recorded),
                (Err(Refusal::Fault(_)), Some(_)) => self.require_same(state.clone(), &recorded),
                (Ok(_), Some(_)) => Err(Misfit::new("fault", "the step does not fail in the model")),
                (Err(refusal), _) => {
                    refused = refused.or_else(|| Some(self.explain(state, &action, &refusal)));
                    continue;
                }
            };
            match result {
                Ok(next) => return Ok((action, next)),
                Err(misfit) => differs = differs.or(Some(misfit)),
            }
        }
        let unknown = || Misfit::new("action", format!("no rendezvous is called `{}`", entry.action));
        Err(differs.or(refused).unwrap_or_else(unknown))
    }

    fn candidates(&self, state: &State, entry: &Entry, recorded: &State) -> Result<Vec<Action>, Misfit> {
        // A model may call a discrete step `tick` too, but then no time passes.
        let is_discrete = entry.duration.is_none() && recorded.time == state.time;
        if entry.action == TICK && !is_discrete {
            let duration =
                entry.duration.clone().unwrap_or_else(|| (&recorded.time - &state.time).to_string());
            let delay = Delay { duration, rates: entry.rates.clone(), ends: entry.ends.unwrap_or(true) };
            return Ok(vec![Action::Tick(self.read_tick(state, &delay)?)]);
        }
        let read_moves = |field, text| {
            let (head, arguments) = read_call(text);
            self.read_moves(head, &arguments).map_err(|why| Misfit::new(field, why))
        };
        let (meetings, per_seat) = if entry.moves.is_empty() {
            (vec![None], vec![read_moves("action", &entry.action)?])
        } else {
            let (name, arguments) = read_call(&entry.action);
            let meetings = match self.system.lockstep {
                Some(_) => vec![(0, Vec::new())],
                None => self.read_meetings(name, &arguments).map_err(|why| Misfit::new("action", why))?,
            };
            let per_seat =
                entry.moves.iter().map(|one| read_moves("moves", one)).collect::<Result<_, _>>()?;
            (meetings.into_iter().map(Some).collect(), per_seat)
        };
        // A step that fails records the state before it, which says nothing of its target.
        let ends = [Some(state), entry.fault.is_none().then_some(recorded)];
        let per_seat: Vec<_> = per_seat.into_iter().map(|moves| self.likeliest(moves, ends)).collect();
        let too_many = || Misfit::new("moves", "too many transitions share these names");
        let mut candidates = Vec::new();
        for moves in combinations(&per_seat).ok_or_else(too_many)? {
            let chosen = self
                .read_chosen(state, &moves, &entry.chosen, |place| place.read(&recorded.values).cloned())
                .map_err(|why| Misfit::new("chosen", why));
            candidates.extend(meetings.iter().cloned().map(|rendezvous| {
                Ok(Action::Fire(Firing { rendezvous, moves: moves.clone(), chosen: chosen.clone()? }))
            }));
        }
        any_that_read(candidates)
    }

    /// The moves that start where their automaton is and end where it is recorded, as far as there
    /// are any. Without this, the readings of a rendezvous would multiply.
    fn likeliest(&self, mut moves: Vec<Move>, ends: [Option<&State>; 2]) -> Vec<Move> {
        for (end, state) in ends.into_iter().flatten().enumerate() {
            let is_there = |one: &Move| {
                let automaton = self.system.components[one.component].automaton.as_ref();
                automaton.zip(self.interpreter.transition(one).edge).is_none_or(|(automaton, edge)| {
                    let location = Num::int(<[u32; 2]>::from(edge)[end].into());
                    state.values[automaton.variable.index()].as_number() == Some(&location)
                })
            };
            if moves.iter().any(is_there) {
                moves.retain(is_there);
            }
        }
        moves
    }

    fn read_tick(&self, state: &State, delay: &Delay) -> Result<Tick, Misfit> {
        Ok(Tick {
            duration: number("duration", &delay.duration)?,
            rates: self.read_rates(state, &delay.rates).map_err(|why| Misfit::new("rates", why))?,
            ends: delay.ends,
        })
    }

    fn explain(&self, state: &State, action: &Action, refusal: &Refusal) -> Misfit {
        if let (Action::Tick(tick), Ok(open)) = (action, self.open_rates(state))
            && let Some((place, _)) =
                open.iter().find(|(open, _)| tick.rates.iter().all(|(given, _)| given != open))
        {
            return Misfit::new("rates", format!("`{}` is missing", self.locate(&state.values, place).0));
        }
        Misfit::refused("action", refusal)
    }

    fn recorded_state(&self, entry: &Entry) -> Result<State, Misfit> {
        Ok(State {
            time: number("time", &entry.time)?,
            values: self.read_values(&entry.state).map_err(|why| Misfit::new("state", why))?,
            phase: Default::default(),
        })
    }

    fn require_same(&self, computed: State, recorded: &State) -> Result<State, Misfit> {
        if computed.time != recorded.time {
            let (recorded, computed) = (&recorded.time, &computed.time);
            return Err(Misfit::new(
                "time",
                format!("{recorded} is recorded, but the model gives {computed}"),
            ));
        }
        if computed.values == recorded.values {
            return Ok(computed);
        }
        let pairs = self.show_state(recorded).into_iter().zip(self.show_state(&computed).into_values());
        let differences: Vec<_> = pairs
            .filter(|((_, recorded), computed)| recorded != computed)
            .map(|((key, recorded), computed)| {
                format!("`{key}` is recorded as {recorded}, but the model gives {computed}")
            })
            .collect();
        Err(Misfit::new("state", differences.join("; ")))
    }
}

fn number(field: &'static str, text: &str) -> Result<Num, Misfit> {
    read_number(text, Type::real()).map_err(|why| Misfit::new(field, why))
}

fn require_fields_in_place(entry: &Entry, step: usize, end: usize) -> Result<(), Misfit> {
    let is_tick = step > 0 && entry.action == TICK && entry.moves.is_empty();
    let is_firing = step > 0 && entry.duration.is_none();
    let fields = [
        ("duration", entry.duration.is_some(), is_tick, "a tick"),
        ("rates", !entry.rates.is_empty(), is_tick, "a tick"),
        ("ends", entry.ends.is_some(), is_tick, "a tick"),
        ("moves", !entry.moves.is_empty(), is_firing, "a discrete step"),
        ("chosen", !entry.chosen.is_empty(), is_firing, "a discrete step"),
        ("fault", entry.fault.is_some(), step > 0 && step == end, "the last step"),
        ("completion", !entry.completion.is_empty(), step == end, "the last step"),
    ];
    match fields.into_iter().find(|(_, is_given, belongs, _)| *is_given && !belongs) {
        Some((field, .., owner)) => Err(Misfit::new(field, format!("only {owner} has this field"))),
        None => Ok(()),
    }
}
