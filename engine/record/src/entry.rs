//! The stored form of a trace: an array with one entry for each state.

use polytick_ir::{Action, Firing, State, Tick, Trace};
use serde::{Deserialize, Serialize};

use crate::{Fields, Notation};

/// The action of the first entry.
pub(crate) const INIT: &str = "init";

/// A state of a run, and the step that led to it. Unknown fields are refused, since a replay that
/// passed over one would confirm another run than the recorded one.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a step with `action`, `time` and `state`")]
pub struct Entry {
    /// `init`, `tick`, or the name of a transition or a rendezvous with its arguments.
    pub action: String,
    /// The time of the state.
    pub time: String,
    /// How long a tick lasts; without it, until `time`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub duration: Option<String>,
    /// The rates that a tick chooses.
    #[serde(default, skip_serializing_if = "Fields::is_empty")]
    pub rates: Fields,
    /// Whether the time step ends with this tick; without it, it does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ends: Option<bool>,
    /// The transitions that make up a rendezvous.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub moves: Vec<String>,
    /// The values of the places that the step leaves open; without them, those in `state`.
    #[serde(default, skip_serializing_if = "Fields::is_empty")]
    pub chosen: Fields,
    /// The state after the step; for a step that fails, the state before it.
    pub state: Fields,
    /// Whether the steps after this state repeat for ever; in the last entry, the state itself does.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub starts_loop: bool,
    /// In the last entry, why its step is not well defined.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fault: Option<String>,
    /// In the last entry, the ticks that finish the time step that it lies inside.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub completion: Vec<Delay>,
}

/// A tick whose state is not recorded.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a tick with `duration` and `ends`")]
pub struct Delay {
    /// How long it lasts.
    pub duration: String,
    /// The rates that it chooses.
    #[serde(default, skip_serializing_if = "Fields::is_empty")]
    pub rates: Fields,
    /// Whether the time step ends with it.
    pub ends: bool,
}

impl Notation<'_> {
    /// The stored form of a run, which [`Notation::replay`] turns back.
    pub fn record(&self, trace: &Trace) -> Vec<Entry> {
        let mut entries = vec![self.entry(INIT.into(), &trace.initial)];
        for (before, step) in trace.states().zip(&trace.steps) {
            let entry = self.entry(self.show_action(&step.action), &step.state);
            entries.push(match &step.action {
                Action::Tick(tick) => {
                    let Delay { duration, rates, ends } = self.delay(before, tick);
                    Entry { duration: Some(duration), rates, ends: Some(ends), ..entry }
                }
                Action::Fire(firing) => {
                    let moves = firing.rendezvous.iter().flat_map(|_| &firing.moves);
                    let moves = moves.map(|one| self.show_move(one)).collect();
                    Entry { moves, chosen: self.show_chosen(before, firing), ..entry }
                }
            });
        }
        if let Some(start) = trace.loop_start {
            entries[start].starts_loop = true;
        }
        let last = &mut entries[trace.steps.len()];
        last.fault = trace.fault.as_ref().map(|fault| fault.message.clone());
        last.completion = trace.completion.iter().map(|tick| self.delay(trace.last_state(), tick)).collect();
        entries
    }

    fn entry(&self, action: String, state: &State) -> Entry {
        Entry { action, time: state.time.to_string(), state: self.show_state(state), ..Entry::default() }
    }

    fn delay(&self, state: &State, tick: &Tick) -> Delay {
        Delay { duration: tick.duration.to_string(), rates: self.show_rates(state, tick), ends: tick.ends }
    }

    pub(crate) fn show_rates(&self, state: &State, tick: &Tick) -> Fields {
        tick.rates
            .iter()
            .map(|(place, rate)| (self.locate(&state.values, place).0, rate.to_string()))
            .collect()
    }

    pub(crate) fn show_chosen(&self, state: &State, firing: &Firing) -> Fields {
        firing.chosen.iter().map(|(place, value)| self.show_field(&state.values, place, value)).collect()
    }
}
