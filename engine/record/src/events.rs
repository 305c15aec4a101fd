//! Runs of automata in lockstep, as people read them: a step is called by its events, and what only the
//! automata need is left out.

use polytick_ir::{Firing, Lockstep, Signal, Trace, VarId};

use crate::syntax::show_call;
use crate::value::show_value;
use crate::{Entry, Notation};

const NO_EVENT: &str = "no event";

impl Notation<'_> {
    pub(crate) fn show_events(&self, lockstep: &Lockstep, firing: &Firing) -> String {
        let chosen =
            |id: VarId| firing.chosen.iter().find(|(place, _)| place.variable == id).map(|(_, value)| value);
        let occurs = |event: &&Signal| chosen(event.occurs) == Some(&polytick_ir::Value::Bool(true));
        let show = |event: &Signal| {
            let fields = event
                .message
                .iter()
                .filter_map(|id| Some(show_value(chosen(*id)?, self.system.variable(*id).ty)));
            show_call(&event.name, fields)
        };
        lockstep
            .events
            .iter()
            .filter(occurs)
            .map(show)
            .reduce(|a, b| format!("{a} & {b}"))
            .unwrap_or(NO_EVENT.into())
    }

    /// Whether a variable says nothing that the events and phases do not.
    pub fn is_internal(&self, variable: VarId) -> bool {
        self.system.lockstep.as_ref().is_some_and(|lockstep| lockstep.internal.contains(&variable))
    }

    /// [`Notation::record`] without the internal variables, which cannot be replayed.
    pub fn outline(&self, trace: &Trace) -> Vec<Entry> {
        let internal = self.system.lockstep.iter().flat_map(|lockstep| &lockstep.internal);
        let hidden: std::collections::HashSet<_> =
            internal.map(|id| self.system.variable(*id).full_name()).collect();
        let mut entries = self.record(trace);
        entries.iter_mut().for_each(|entry| entry.state.retain(|name, _| !hidden.contains(name)));
        entries
    }
}
