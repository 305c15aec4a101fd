//! Labels and rendezvous.
//!
//! A `sync` names its participants' labels or transitions. A label that no `sync` names gets one
//! rendezvous of every process that uses it.

use ahash::{AHashMap, AHashSet};
use polytick_ir::{Leaves, Participant, Remark, Rendezvous, Span, Term, Type, unknown_name};

use super::names::GLOBAL;
use super::{Home, Lowering};
use crate::Outcome;
use crate::diagnostics::{counted, fail};
use crate::mhots::syntax::{self, Expr, ExprKind, ItemKind};

/// The labels so far, and who has them.
#[derive(Default)]
struct Labels<'a> {
    positions: AHashMap<String, usize>,
    /// For each unit, its transitions as written, in the order of the component's.
    written: Vec<Vec<&'a syntax::Transition>>,
    /// The positions of the transitions of each unit, by label or, without one, by name.
    actions: AHashMap<(usize, &'a str), Vec<usize>>,
}

impl<'a> Lowering<'a> {
    pub(super) fn rendezvous(&mut self) {
        let Some(mut labels) = self.written_labels() else { return };
        let mut is_complete = true;
        for item in self.names.units[GLOBAL].items {
            if let ItemKind::Sync(sync) = &item.kind {
                let rendezvous = self.attempt(|this| this.sync(sync, &mut labels));
                is_complete &= rendezvous.is_some();
                self.system.rendezvous.extend(rendezvous);
            }
        }
        if is_complete {
            self.share_labels(&labels);
        }
    }

    /// Nothing if a transition failed to lower, since all that names it would fail too.
    fn written_labels(&mut self) -> Option<Labels<'a>> {
        let mut labels = Labels::default();
        for unit in 0..self.names.units.len() {
            let written: Vec<_> = (self.names.units[unit].items.iter())
                .filter_map(
                    |item| if let ItemKind::Transition(found) = &item.kind { Some(found) } else { None },
                )
                .collect();
            if written.len() != self.system.components[unit].transitions.len() {
                return None;
            }
            for (at, transition) in written.iter().enumerate() {
                let action = transition.label.as_ref().unwrap_or(&transition.name);
                labels.actions.entry((unit, &action.text)).or_default().push(at);
                if let Some(label) = &transition.label {
                    self.system.components[unit].transitions[at].label =
                        Some(self.label(&label.text, &mut labels));
                }
            }
            labels.written.push(written);
        }
        Some(labels)
    }

    fn label(&mut self, name: &str, labels: &mut Labels) -> usize {
        *labels.positions.entry(name.into()).or_insert_with(|| {
            self.system.labels.push(name.into());
            self.system.labels.len() - 1
        })
    }

    fn sync(&mut self, sync: &'a syntax::Sync, labels: &mut Labels<'a>) -> Outcome<Rendezvous> {
        let (binders, participants) = self.assuming(|this| {
            this.under(&sync.bindings, |this| {
                let mut participants: Vec<Participant> = Vec::new();
                for written in &sync.participants {
                    let (next, span) = (this.participant(written, labels)?, written.action.span);
                    this.require_newcomer(&next, &participants, span)?;
                    participants.push(next);
                }
                this.require_static(
                    this.checks.iter().map(|check| check.condition),
                    sync.name.span,
                    "a `sync`",
                )?;
                Ok(participants)
            })
        })?;
        self.require_static_ranges(&binders, &sync.bindings)?;
        Ok(Rendezvous { name: sync.name.text.clone(), binders, participants, span: sync.name.span })
    }

    /// No process may take part twice.
    fn require_newcomer(&mut self, next: &Participant, earlier: &[Participant], span: Span) -> Outcome<()> {
        const FAULT: &str = "this process already takes part";
        let peers: Vec<_> = earlier.iter().filter(|peer| peer.component == next.component).collect();
        self.spend(peers.len() + earlier.len() / 16, span)?;
        let differs = |peer: &&Participant| match peer.member.zip(next.member) {
            Some((a, b)) => !a.equals(b),
            None => Term::bool(false),
        };
        let is_new = Term::all(peers.iter().map(differs));
        if is_new.is_false() {
            return fail(span, FAULT);
        }
        self.require(is_new, span, FAULT);
        Ok(())
    }

    /// A range that moves with the state is part of the guard; leaving a fixed one is a fault.
    fn argument(&mut self, argument: &'a Expr, ty: Type) -> Outcome<Term> {
        let mut ends = <[_; 2]>::from(ty.bounds()).into_iter().flatten();
        let is_fixed =
            self.moving_leaf(ends.clone()).is_none() && !ends.any(|end| end.mentions(Leaves::LOCAL));
        match is_fixed {
            true => self.expect_within(argument, ty, "this argument is outside its parameter's range"),
            false => self.expect(argument, ty),
        }
    }

    fn participant(
        &mut self,
        written: &'a syntax::Participant,
        labels: &mut Labels<'a>,
    ) -> Outcome<Participant> {
        let span = written.action.span;
        let (action, given) = match &*written.action.kind {
            ExprKind::Call(action, arguments) => (action, &arguments[..]),
            _ => (&written.action, &[][..]),
        };
        let (Home { unit, member }, name) = self.action(action)?;
        let Some(positions) = labels.actions.get(&(unit, name)).cloned() else {
            let known = labels.actions.keys().filter(|(owner, _)| *owner == unit).map(|(_, name)| *name);
            let labelled = labels.written[unit].iter().find(|transition| transition.name.text == name);
            return fail(
                span,
                match labelled.and_then(|transition| transition.label.as_ref()) {
                    Some(label) => format!("`{name}` has the label `{}`; name that instead", label.text),
                    None => unknown_name("transition or label", name, known),
                },
            );
        };
        let is_label = positions.iter().any(|at| labels.written[unit][*at].label.is_some());
        let label = if is_label { name.into() } else { format!("{}.{name}", self.names.units[unit].name) };
        let (label, mut arguments) = (self.label(&label, labels), Vec::new());
        for at in positions {
            let transition = &mut self.system.components[unit].transitions[at];
            transition.label = Some(label);
            let types: Vec<Type> = transition.parameters.iter().map(|parameter| parameter.ty).collect();
            if given.len() > types.len() || (written.is_weak && given.len() < types.len()) {
                let takes = counted(types.len(), "argument");
                return fail(span, format!("`{}` takes {takes}, not {}", transition.name, given.len()));
            }
            let terms = given.iter().zip(types).map(|(argument, ty)| self.argument(argument, ty));
            arguments = terms.collect::<Outcome<Vec<Term>>>()?;
        }
        self.require_static(arguments.iter().copied().chain(member), span, "a `sync`")?;
        Ok(Participant { component: unit, member, label, arguments, weak: written.is_weak })
    }

    fn action(&mut self, action: &'a Expr) -> Outcome<(Home, &'a str)> {
        let (owner, name) = match &*action.kind {
            ExprKind::Name(name) => return Ok((Home::default(), name)),
            ExprKind::Field(owner, name) => (owner, name),
            _ => {
                return fail(
                    action.span,
                    "expected a participant such as `Gate.close` or `Train[i].leave(1)`",
                );
            }
        };
        if let Some(home) = self.process(owner)? {
            return Ok((home, &name.text));
        }
        let process = if let ExprKind::Index(family, _) = &*owner.kind { family } else { owner };
        let known = self.names.processes.keys().copied();
        fail(
            owner.span,
            process
                .as_name()
                .map_or("expected a process".into(), |name| unknown_name("process", name, known)),
        )
    }

    /// Gives each label that no `sync` names its rendezvous.
    fn share_labels(&mut self, labels: &Labels) {
        let named = self.system.rendezvous.iter().flat_map(|rendezvous| &rendezvous.participants);
        let mut taking_part: AHashSet<_> =
            named.map(|participant| (participant.component, participant.label)).collect();
        let explicit: AHashSet<_> = taking_part.iter().map(|(_, label)| *label).collect();
        let mut shared: Vec<(Span, Vec<Participant>)> = vec![Default::default(); self.system.labels.len()];
        for (component, written) in labels.written.iter().enumerate() {
            for (transition, written) in self.system.components[component].transitions.iter().zip(written) {
                let Some(label) = transition.label else { continue };
                let span = written.label.as_ref().map_or(transition.span, |label| label.span);
                if written.is_urgent {
                    let message =
                        "a synchronised transition cannot be urgent by its own guard; use `urgent when`";
                    self.errors.report(Remark::new(transition.span, message));
                }
                if !taking_part.insert((component, label)) {
                    continue;
                }
                if explicit.contains(&label) {
                    let message =
                        "this could never fire: a `sync` names its label, but none does for this process";
                    self.errors.report(Remark::new(span, message));
                }
                shared[label].0 = span;
                shared[label].1.push(Participant {
                    component,
                    member: None,
                    label,
                    arguments: Vec::new(),
                    weak: false,
                });
            }
        }
        for (name, (span, participants)) in self.system.labels.iter().zip(shared) {
            if !participants.is_empty() {
                self.system.rendezvous.push(Rendezvous {
                    name: name.clone(),
                    binders: Vec::new(),
                    participants,
                    span,
                });
            }
        }
    }
}
