//! The discrete steps by which a search came to a set.

use std::sync::Arc;

use polytick_symmetry::Permutation;

use crate::jumps::Branch;
use crate::mode::Mode;

/// How a set was come to, the last step first.
pub(crate) struct Trail {
    pub(crate) mode: Arc<Mode>,
    /// The step that joins the previous set to this one, in the direction of the search.
    pub(crate) step: Option<(Arc<Branch>, Arc<Trail>)>,
    /// What put the processes in order after that step.
    pub(crate) sorting: Option<Permutation>,
    /// Whether a hull added points to the set.
    pub(crate) is_merged: bool,
}

impl Trail {
    pub(crate) fn back(&self) -> impl Iterator<Item = &Trail> {
        std::iter::successors(Some(self), |trail| trail.step.as_ref().map(|(_, previous)| &**previous))
    }
}

impl Drop for Trail {
    /// One step at a time, since a trail can be longer than the stack is deep.
    fn drop(&mut self) {
        let mut next = self.step.take();
        while let Some(mut trail) = next.and_then(|(_, previous)| Arc::into_inner(previous)) {
            next = trail.step.take();
        }
    }
}

/// The same way, to a set that a hull has added points to.
pub(crate) fn merged(trail: &Arc<Trail>) -> Arc<Trail> {
    if trail.is_merged {
        trail.clone()
    } else {
        Arc::new(Trail {
            mode: trail.mode.clone(),
            step: trail.step.clone(),
            sorting: trail.sorting.clone(),
            is_merged: true,
        })
    }
}
