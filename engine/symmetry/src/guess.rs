//! Guesses at groups. Nothing here has to be right.

use std::collections::{BTreeMap, BTreeSet};

use ahash::{AHashMap, AHashSet};
use polytick_ir::{Edge, Instance, Kind, Law, Leaves, Num, Ranges, Relation, Role, Term, TypeKind, VarId};

use crate::rename::alternatives;
use crate::{Group, Member};

/// A process with its edges, those in meetings included.
struct Peer<'a> {
    process: usize,
    edges: Vec<&'a Edge>,
    /// What it alone changes.
    written: Vec<VarId>,
}

/// A variable as the members see it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Seen {
    Own(usize),
    Other(VarId),
}

/// A number that a variable is given (`true`) or compared with.
type Use = (Seen, bool, Num);

/// For each set of processes that look alike, guesses with the likeliest first.
pub(crate) fn peers(instance: &Instance) -> impl Iterator<Item = Vec<Group>> {
    let mut peers: Vec<_> = (instance.processes.iter().enumerate())
        .map(|(process, it)| Peer { process, edges: it.edges.iter().collect(), written: Vec::new() })
        .collect();
    for seat in instance.meetings.iter().flat_map(|meeting| &meeting.seats) {
        peers[seat.process].edges.extend(&seat.edges);
    }
    let mut writers = BTreeMap::new();
    // A clock goes with the process that resets it, wherever its flow is declared.
    let assigned: AHashSet<_> = instance.edges().flat_map(assigned_by).collect();
    for peer in &peers {
        let moved = peer.moves(instance).into_iter().filter(|id| !assigned.contains(id));
        for id in moved.chain(peer.edges.iter().copied().flat_map(assigned_by)) {
            let writer = writers.entry(id).or_insert(Some(peer.process));
            *writer = writer.filter(|process| *process == peer.process);
        }
    }
    writers
        .into_iter()
        .filter_map(|(id, it)| Some((id, it?)))
        .for_each(|(id, it)| peers[it].written.push(id));
    let mut alike: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for peer in peers {
        let family = peer.edges.first().filter(|edge| edge.member.is_some()).map(|edge| edge.component);
        let look = (peer.edges.len(), instance.processes[peer.process].locations.len(), peer.written.len());
        alike.entry(family.ok_or(look)).or_default().push(peer);
    }
    alike.into_values().filter(|peers| peers.len() > 1).map(|peers| guesses(instance, &peers))
}

fn assigned_by(edge: &Edge) -> impl Iterator<Item = VarId> {
    edge.effect.assignments.iter().filter_map(|write| write.variable.as_var())
}

fn guesses(instance: &Instance, peers: &[Peer]) -> Vec<Group> {
    let written: Vec<_> = peers.iter().map(|peer| peer.written.clone()).collect();
    let mut ownerships = vec![written.clone()];
    if peers[0].index().is_some() {
        let is_local = |id: &VarId| written[0].contains(id) || instance.variable(*id).name.contains("].");
        ownerships.push(items(instance, peers.len(), |first| first.iter().any(is_local)));
        ownerships.push(items(instance, peers.len(), |_| true));
    }
    let mut bounds = Vec::new();
    instance.variables.iter().for_each(|it| it.term.ty().for_each_term(&mut |bound| bounds.push(bound)));
    let mut fixed: AHashSet<_> = Term::variables(bounds).into_iter().chain(instance.now).collect();
    fixed.extend(instance.declared().filter(|(_, it)| it.role == Role::Constant).map(|(id, _)| id));
    let look = |id: &VarId| {
        let (ty, role) = (instance.variable(*id).term.ty(), instance.variable(*id).role);
        (ty.is_bool(), ty.is_integer(), ty.bounds(), role)
    };
    let mut all = Vec::new();
    for mut owned in ownerships {
        owned.iter_mut().for_each(|own| own.retain(|id| !fixed.contains(id)));
        if owned[0].is_empty() || !owned.iter().all(|own| own.iter().map(look).eq(owned[0].iter().map(look)))
        {
            continue;
        }
        let uses: Vec<_> = peers.iter().zip(&owned).map(|(peer, own)| peer.uses(own)).collect();
        let mut users: BTreeMap<&Use, usize> = BTreeMap::new();
        uses.iter().flatten().for_each(|one| *users.entry(one).or_default() += 1);
        let members = peers.iter().zip(owned).zip(&uses).map(|((peer, variables), uses)| {
            let own_number = || uses.iter().find(|one| users[one] == 1).map(|(.., number)| number.clone());
            Member {
                process: peer.process,
                variables,
                name: peer.index().or_else(own_number).unwrap_or_default(),
            }
        });
        let plain = Group { members: members.collect(), identifiers: Vec::new() };

        let mut naming: BTreeMap<Seen, BTreeSet<&Num>> = BTreeMap::new();
        for (member, uses) in plain.members.iter().zip(&uses) {
            for (seen, _, name) in uses.iter().filter(|one| one.2 == member.name && users[one] < peers.len())
            {
                naming.entry(*seen).or_default().insert(name);
            }
        }
        let by_use = naming.into_iter().filter(|(_, names)| names.len() > 1).map(|(seen, _)| match seen {
            Seen::Own(at) => plain.members[0].variables[at],
            Seen::Other(id) => id,
        });
        let has_few_values = |variable: Term| {
            let range = Ranges::default().of(variable);
            range.ends().is_some_and(|(low, high)| high - low <= Num::from(peers.len()))
        };
        let by_range: Vec<_> =
            instance.declared().filter(|(_, it)| has_few_values(it.term)).map(|(id, _)| id).collect();
        let own: AHashSet<_> = plain.variables().collect();
        let shared = by_range.iter().copied().filter(|id| !own.contains(id)).collect();
        for seeds in [by_use.collect(), Vec::new(), shared, by_range] {
            let mut identifiers = holders_of_names(instance, &plain, seeds);
            identifiers.retain(|id| !fixed.contains(id));
            let guess = Group { identifiers, ..plain.clone() };
            if !all.contains(&guess) {
                all.push(guess);
            }
        }
    }
    all
}

/// For each position, the items there of the arrays of this length that are `wanted` by their first item.
fn items(instance: &Instance, length: usize, wanted: impl Fn(&[VarId]) -> bool) -> Vec<Vec<VarId>> {
    let mut wholes: BTreeMap<_, BTreeMap<_, Vec<_>>> = BTreeMap::new();
    for (id, place) in instance.declared().filter_map(|(id, it)| Some((id, it.place.as_ref()?))) {
        wholes.entry(place.variable).or_default().entry(place.path.first()).or_default().push(id);
    }
    let mut owned = vec![Vec::new(); length];
    for parts in wholes.values().filter(|parts| parts.len() == length && !parts.contains_key(&None)) {
        if parts.values().next().is_some_and(|first| wanted(first)) {
            owned.iter_mut().zip(parts.values()).for_each(|(own, part)| own.extend(part));
        }
    }
    owned
}

/// The seeds and all that they are copied to, copied from or compared with, as far as they can hold every name.
fn holders_of_names(instance: &Instance, group: &Group, mut open: Vec<VarId>) -> Vec<VarId> {
    let names: BTreeSet<_> = group.members.iter().map(|member| &member.name).collect();
    if open.is_empty() || names.len() < group.members.len() || names.iter().any(|name| !name.is_integer()) {
        return Vec::new();
    }
    let can_hold = |id: VarId| {
        let variable = instance.variable(id).term;
        let range = Ranges::default().of(variable);
        let is_literal = |end: Option<Term>| end.is_none_or(|end| end.as_number().is_some());
        variable.ty().is_integer()
            && !matches!(variable.ty().kind(), TypeKind::Enum { .. })
            && <[_; 2]>::from(variable.ty().bounds()).into_iter().all(is_literal)
            && range.low.is_none_or(|low| names.iter().all(|name| low <= **name))
            && range.high.is_none_or(|high| names.iter().all(|name| **name <= high))
    };
    let mut links: Vec<Vec<VarId>> = group.orbits().collect();
    for edge in instance.edges() {
        for_each_pair(edge, |a, b, _| {
            links.push([a, b].into_iter().flat_map(alternatives).filter_map(Term::as_var).collect())
        });
    }
    let mut links_of: AHashMap<VarId, Vec<usize>> = AHashMap::new();
    for (at, link) in links.iter().enumerate() {
        link.iter().for_each(|id| links_of.entry(*id).or_default().push(at));
    }
    let mut found = BTreeSet::new();
    while let Some(id) = open.pop() {
        if can_hold(id) && found.insert(id) {
            links_of.get(&id).into_iter().flatten().for_each(|at| open.append(&mut links[*at]));
        }
    }
    // A member's variable is an identifier for all members, or for none.
    if group.respects(|id| found.contains(&id)) { found.into_iter().collect() } else { Vec::new() }
}

/// Visits the two sides of each write (`true`), and of each equation between two plain terms.
fn for_each_pair(edge: &Edge, mut visit: impl FnMut(Term, Term, bool)) {
    let mut terms = vec![edge.effect.guard.term];
    for write in &edge.effect.assignments {
        write.value.into_iter().for_each(|value| visit(write.variable, value, true));
        terms.extend(write.value);
    }
    Term::walk(terms, Leaves::VAR, |term| {
        if let Kind::Compare(Relation::Equal, polynomial) = term.kind() {
            match &polynomial.monomials().collect::<Vec<_>>()[..] {
                [(only, k)] => visit(*only, (-polynomial.constant() / k).into(), false),
                [(a, _), (b, _)] => visit(*a, *b, false),
                _ => {}
            }
        }
    });
}

impl Peer<'_> {
    fn index(&self) -> Option<Num> {
        self.edges.first()?.member.clone()
    }

    /// Its location, and what its flows move.
    fn moves(&self, instance: &Instance) -> Vec<VarId> {
        let process = &instance.processes[self.process];
        let mut places = Vec::new();
        for flow in process.locations.iter().chain([&process.dynamics]).flat_map(|it| &it.flows) {
            match &flow.law {
                Law::Rate { place, .. } | Law::Evolution { place, .. } => places.push(*place),
                Law::Constraint(constraint) => places.push(*constraint),
            }
        }
        Term::variables(places).into_iter().chain(process.location).collect()
    }

    fn uses(&self, own: &[VarId]) -> BTreeSet<Use> {
        let mut uses = BTreeSet::new();
        for edge in &self.edges {
            for_each_pair(edge, |a, b, is_write| {
                let numbers: Vec<_> = alternatives(b).into_iter().filter_map(Term::as_number).collect();
                for id in
                    alternatives(a).into_iter().filter(|it| it.ty().is_integer()).filter_map(Term::as_var)
                {
                    let seen = own.iter().position(|it| *it == id).map_or(Seen::Other(id), Seen::Own);
                    uses.extend(numbers.iter().map(|number| (seen, is_write, (*number).clone())));
                }
            });
        }
        uses
    }
}
