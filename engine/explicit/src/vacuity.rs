//! Warnings about a model, or a sampling of it, that does less than it seems to.

use std::collections::BTreeSet;

use polytick_ir::{Action, Num, Remark, Span};

use crate::program::{Program, Purpose};
use crate::reduce::Free;

/// What the whole of a search has shown about the rules.
pub(crate) struct Coverage<'a> {
    pub(crate) program: &'a Program<'a>,
    /// Whether the guard of a rule has held.
    pub(crate) has_held: &'a dyn Fn(usize) -> bool,
}

impl Coverage<'_> {
    fn purposes(&self, held: bool) -> impl Iterator<Item = &Purpose> {
        self.program
            .rules
            .iter()
            .enumerate()
            .filter(move |(rule, _)| (self.has_held)(*rule) == held)
            .map(|(_, rule)| &rule.purpose)
    }

    pub(crate) fn moved(&self) -> bool {
        self.purposes(true).any(|purpose| matches!(purpose, Purpose::Movement))
    }

    /// What never happened, for a search that was complete. `stuck_at` is the last time that was
    /// reached, if no run went on to the time bound.
    pub(crate) fn never(&self, stuck_at: Option<&Num>) -> Vec<Remark> {
        let Program { system, instance, step, .. } = self.program;
        let in_scope = if instance.timed || self.program.on_grid { " in the sampled states" } else { "" };
        let mut warnings = Vec::new();
        let mut warn = |span, message| warnings.push(Remark::new(span, message));
        let ticked = self.purposes(true).any(|purpose| matches!(purpose, Purpose::Tick { .. }));
        let has_flows = instance.all_dynamics().flat_map(|(_, dynamics)| &dynamics.flows).count()
            > instance.now.iter().len();
        if instance.timed && !ticked {
            warn(
                Span::default(),
                format!(
                    "time never passes, so nothing ever moves: no time step of {step} is possible; the step may be too coarse"
                ),
            );
        } else if has_flows && !self.moved() {
            warn(
                Span::default(),
                format!(
                    "nothing ever moves at step {step}: no time step that is allowed changes a variable; the step may be too coarse"
                ),
            );
        } else if let Some(time) = stuck_at {
            warn(
                Span::default(),
                format!(
                    "no run gets past time {time} at step {step}: there is a time lock, or the step is too coarse"
                ),
            );
        }

        let moves = self
            .purposes(true)
            .flat_map(|purpose| if let Purpose::Fire { moves, .. } = purpose { &moves[..] } else { &[] });
        let mut fired: BTreeSet<_> = moves.map(|one| (one.component, one.transition)).collect();
        for action in self.program.free.iter().flat_map(Free::actions) {
            if let Action::Fire(firing) = action {
                fired.extend(firing.moves.iter().map(|one| (one.component, one.transition)));
            }
        }
        let twin = |one| self.program.twin(one);
        let fired: BTreeSet<_> = fired.into_iter().map(twin).collect();
        warnings.extend(
            system.never_fired(
                |component, transition| fired.contains(&twin((component, transition))),
                in_scope,
            ),
        );
        for purpose in self.purposes(false) {
            if let Purpose::Premise(goal) = purpose {
                let lemma = &system.properties[*goal];
                let message = format!("the premise of `{}` never holds{in_scope}", lemma.name);
                warnings.push(Remark::new(lemma.span, message));
            }
        }
        warnings
    }
}

/// The locks that were confirmed, which holds however the search ended.
pub(crate) fn lock_warning(program: &Program, deadlock: bool, timelock: bool) -> Option<Remark> {
    let (kind, property) = if deadlock {
        ("deadlock", "deadlock_free")
    } else if timelock {
        ("time lock", "timelock_free")
    } else {
        return None;
    };
    let also = if program.instance.timed && kind == "deadlock" { ", which is also a time lock," } else { "" };
    Some(Remark::new(
        Span::default(),
        format!("a {kind}{also} is reachable; `--property {property}` shows the way to it"),
    ))
}
