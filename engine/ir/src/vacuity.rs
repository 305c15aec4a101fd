//! What every engine says about a model that does less than it seems to.

use crate::{Remark, System};

/// The error of a system that cannot start.
pub const NO_INITIAL_STATE: &str = "there is no initial state: the initial values and conditions, the ranges and the invariants contradict each other";

/// An automaton that a tool generated can have thousands of dead edges.
const MAX_LISTED: usize = 10;

impl System {
    /// Warnings about the transitions that `has_fired` denies, given the positions of a component
    /// and a transition. `where_not` ends each sentence.
    pub fn never_fired(&self, has_fired: impl Fn(usize, usize) -> bool, where_not: &str) -> Vec<Remark> {
        let all = self
            .components
            .iter()
            .enumerate()
            .flat_map(|(at, owner)| owner.transitions.iter().enumerate().map(move |t| (at, owner, t)));
        // A front end may make several transitions of one declaration, with a parameter or a label to tell them apart.
        let declaration = |component, one: &crate::Transition| {
            (!one.parameters.is_empty() || one.label.is_some())
                .then(|| (component, one.span.file, one.span.start, one.name.clone()))
        };
        let fired = all.clone().filter(|(component, _, (at, _))| has_fired(*component, *at));
        let mut settled: ahash::AHashSet<_> =
            fired.filter_map(|(component, _, (_, one))| declaration(component, one)).collect();
        let mut dead = all.filter(|(component, _, (at, one))| {
            !one.is_implied
                && !has_fired(*component, *at)
                && declaration(*component, one).is_none_or(|declaration| settled.insert(declaration))
        });
        let warning = |(_, owner, (_, transition)): (_, &crate::Component, (_, &crate::Transition))| {
            let dot = if owner.name.is_empty() { "" } else { "." };
            Remark::new(
                transition.span,
                format!("transition `{}{dot}{}` never fires{where_not}", owner.name, transition.name),
            )
        };
        let mut warnings: Vec<_> = dead.by_ref().take(MAX_LISTED).map(warning).collect();
        let others = dead.count();
        warnings.extend((others > 0).then(|| {
            Remark::new(Default::default(), format!("{others} more transitions never fire{where_not}"))
        }));
        warnings
    }
}
