//! Edges as transitions, and each `sync` as rendezvous with its own copies of them.
//!
//! The statements of a `sync` run in turn, and the updates of a rendezvous at once. Where the order matters,
//! the locations tell which edge each process takes, so every participant can write the final values.
//! If a location offers several edges, there is one rendezvous for each choice.

use std::collections::BTreeMap;

use ahash::{AHashMap, AHashSet};
use polytick_ir::{Check, Leaves, Participant, Rendezvous, Span, System, Term, Transition, Update};

use super::declarations::{Edge, Network, Party, Sync};
use super::execute::{Machine, Memory};
use super::lower::is_at;
use crate::Outcome;
use crate::diagnostics::fail;

struct Steps<'a> {
    network: &'a Network<'a>,
    controls: &'a [Term],
    machine: &'a mut Machine,
    system: &'a mut System,
    /// For each process, that it is in a committed location.
    committed: Vec<Term>,
}

/// An edge, with what its statements do.
struct Taken<'a> {
    edge: &'a Edge,
    writes: Memory,
    checks: Vec<Check>,
}

pub(super) fn add(
    network: &Network,
    controls: &[Term],
    machine: &mut Machine,
    system: &mut System,
) -> Outcome<()> {
    let committed = network.processes.iter().zip(controls).map(|(process, control)| {
        let locations = process.locations.iter().enumerate();
        Term::any(locations.filter(|(_, location)| location.is_committed).map(|(at, _)| is_at(*control, at)))
    });
    let mut steps = Steps { network, controls, machine, system, committed: committed.collect() };
    let parties = network.syncs.iter().flat_map(|sync| &sync.parties);
    let mut synchronous: AHashMap<_, Vec<&Edge>> =
        parties.map(|it| ((it.process, it.event), Vec::new())).collect();
    for (position, process) in network.processes.iter().enumerate() {
        let others_allow = steps.none_committed_but(|other| other == position, process.name.span)?;
        for edge in &process.edges {
            if let Some(edges) = synchronous.get_mut(&(position, edge.event)) {
                edges.push(edge);
                continue;
            }
            let allowed = Term::bool(process.locations[edge.source].is_committed) | others_allow;
            let taken = steps.take(edge, &Memory::new())?;
            steps.transition(position, taken, None, allowed)?;
        }
    }
    for sync in &network.syncs {
        let offers: Vec<_> =
            sync.parties.iter().map(|it| &synchronous[&(it.process, it.event)][..]).collect();
        steps.sync(sync, &offers)?;
    }
    Ok(())
}

impl<'a> Steps<'a> {
    fn none_committed_but(&mut self, is_exempt: impl Fn(usize) -> bool, span: Span) -> Outcome<Term> {
        let others = self.committed.iter().enumerate().filter(|(at, it)| !it.is_false() && !is_exempt(*at));
        let any = Term::any(others.map(|(_, committed)| *committed));
        self.machine.spend(any.disjuncts().count() / 16, span)?;
        Ok(!any)
    }

    fn take(&mut self, edge: &'a Edge, before: &Memory) -> Outcome<Taken<'a>> {
        self.machine.spend(1 + before.len(), edge.span)?;
        let (writes, checks) = self.machine.run(&edge.statements, before)?;
        Ok(Taken { edge, writes, checks })
    }

    fn transition(
        &mut self,
        process: usize,
        taken: Taken,
        label: Option<usize>,
        allowed: Term,
    ) -> Outcome<()> {
        let Taken { edge, writes, checks } = taken;
        let mut transition = Transition::new(self.network.events[edge.event], edge.span);
        (transition.edge, transition.label) = (Some((edge.source as u32, edge.target as u32)), label);
        let guard = self.machine.conditions(&edge.guards)?;
        transition.guard.term = allowed & guard.term;
        transition.guard.checks =
            guard.checks.iter().map(|check| check.map(|it| allowed.implies(it))).collect();
        for (cell, value) in writes {
            let place = self.machine.places[cell].into();
            transition.updates.push(Update {
                when: Term::bool(true),
                place,
                value: value.into(),
                span: edge.span,
            });
        }
        match transition.updates.first_mut() {
            Some(update) => update.value.checks = checks,
            None => transition.relation.checks = checks,
        }
        self.system.components[process].transitions.push(transition);
        Ok(())
    }

    /// `offers` has the edges of each party.
    fn sync(&mut self, sync: &Sync, offers: &[&[&'a Edge]]) -> Outcome<()> {
        let mut alone = Vec::new();
        for (party, edges) in sync.parties.iter().zip(offers) {
            if let Some(guard) = edges.iter().find_map(|edge| edge.guards.first()).filter(|_| party.is_weak) {
                return fail(guard.span, "an edge that joins a `sync` weakly, with `?`, cannot have a guard");
            }
            alone
                .push(edges.iter().map(|edge| self.take(edge, &Memory::new())).collect::<Outcome<Vec<_>>>()?);
        }
        let allowed = self.priority(sync, offers)?;
        if !self.order_matters(&alone) {
            return self.rendezvous(sync, alone, allowed);
        }
        let by_source = offers.iter().map(|edges| {
            let mut groups: BTreeMap<usize, Vec<&Edge>> = BTreeMap::new();
            edges.iter().for_each(|edge| groups.entry(edge.source).or_default().push(edge));
            groups
        });
        let by_source: Vec<_> = by_source.collect();
        let widths: Vec<_> =
            by_source.iter().map(|groups| groups.values().map(Vec::len).max().unwrap_or(1)).collect();
        let choices = widths.iter().fold(1, |product: usize, width| product.saturating_mul(*width));
        self.machine.spend(choices, sync.span)?;
        for mut choice in 0..choices {
            let chosen = by_source.iter().zip(&widths).map(|(groups, width)| {
                let position = choice % width;
                choice /= width;
                groups.values().map(|edges| edges[position.min(edges.len() - 1)]).collect()
            });
            let in_turn = self.in_turn(sync, chosen.collect())?;
            self.rendezvous(sync, in_turn, allowed)?;
        }
        Ok(())
    }

    /// That a committed process takes part, if there is one.
    fn priority(&mut self, sync: &Sync, offers: &[&[&Edge]]) -> Outcome<Term> {
        let mut involved = Vec::new();
        for (Party { process, .. }, edges) in sync.parties.iter().zip(offers) {
            let locations = &self.network.processes[*process].locations;
            let sources =
                edges.iter().map(|edge| edge.source).filter(|source| locations[*source].is_committed);
            involved.extend(sources.map(|source| is_at(self.controls[*process], source)));
        }
        let is_strong = |process| sync.parties.iter().any(|party| party.process == process && !party.is_weak);
        Ok(Term::any(involved) | self.none_committed_but(is_strong, sync.span)?)
    }

    /// Whether a party may read or write what an earlier one writes.
    fn order_matters(&self, parties: &[Vec<Taken>]) -> bool {
        let mut written = AHashSet::new();
        parties.iter().any(|edges| {
            let writes = edges.iter().flat_map(|taken| &taken.writes);
            let places = writes.clone().map(|(cell, _)| self.machine.places[*cell]);
            let checks = edges.iter().flat_map(|taken| &taken.checks).map(|check| check.condition);
            let mut meets = false;
            let touched = writes.map(|(_, value)| *value).chain(checks).chain(places.clone());
            Term::walk(touched, Leaves::VAR, |part| meets |= written.contains(&part));
            written.extend(places);
            meets
        })
    }

    /// The edges, of which each party has at most one for each location, with the values after all of them.
    fn in_turn(&mut self, sync: &Sync, chosen: Vec<Vec<&'a Edge>>) -> Outcome<Vec<Vec<Taken<'a>>>> {
        let (mut memory, mut parties) = (Memory::new(), Vec::new());
        for (party, edges) in sync.parties.iter().zip(chosen) {
            let mut edges =
                edges.into_iter().map(|edge| self.take(edge, &memory)).collect::<Outcome<Vec<_>>>()?;
            let before = memory.clone();
            for (position, Taken { edge, writes, .. }) in edges.iter_mut().enumerate() {
                // A strong party takes one of its edges, so the first needs no test.
                let is_default = position == 0 && !party.is_weak;
                let is_taken = Term::bool(is_default) | is_at(self.controls[party.process], edge.source);
                memory = self.machine.merge(is_taken, writes, &memory, sync.span)?;
                writes.retain(|cell, value| before.get(cell) != Some(value));
            }
            parties.push(edges);
        }
        for (cell, value) in parties.iter_mut().flatten().flat_map(|taken| &mut taken.writes) {
            *value = memory[cell];
        }
        Ok(parties)
    }

    fn rendezvous(&mut self, sync: &Sync, parties: Vec<Vec<Taken>>, allowed: Term) -> Outcome<()> {
        let shown = sync.parties.iter().map(|party| {
            format!(
                "{}@{}",
                self.network.processes[party.process].name.text, self.network.events[party.event]
            )
        });
        let (name, label) = (shown.collect::<Vec<_>>().join(":"), self.system.labels.len());
        let mut participants = Vec::new();
        for (Party { process, is_weak, .. }, edges) in sync.parties.iter().zip(parties) {
            edges.into_iter().try_for_each(|taken| self.transition(*process, taken, Some(label), allowed))?;
            let (component, weak) = (*process, *is_weak);
            participants.push(Participant { component, member: None, label, arguments: Vec::new(), weak });
        }
        self.system.labels.push(name.clone());
        self.system.rendezvous.push(Rendezvous { name, binders: Vec::new(), participants, span: sync.span });
        Ok(())
    }
}
