//! Machines become components: flows, transitions, rendezvous and urgency.

use ahash::{AHashMap, AHashSet};
use polytick_ir::{
    Automaton, Checked, Component, Dynamics, Flow, Kind, Law, Leaves, Participant, Rendezvous, Rewriter,
    Role, Span, Term, Transition, Update, VarId,
};

use super::linear::Symbol;
use super::network::{Machine, Network};
use super::step::{Step, isolate};

/// Who synchronises on what.
struct Sharing {
    /// For each label, the machines that declare it.
    declarers: Vec<Vec<usize>>,
    /// For each label that several machines declare, its position in the system.
    positions: Vec<Option<usize>>,
    /// The variables that several machines may give different values under one label.
    contested: AHashSet<(usize, VarId)>,
}

impl Network {
    /// Moves the machines into the system.
    pub fn build_components(&mut self) {
        self.settle_still_variables();
        let sharing = self.share_labels();
        let mut enabled = AHashMap::new();
        let components = (0..self.machines.len()).map(|at| self.component(at, &sharing, &mut enabled));
        self.system.components = components.collect();
        let ticking = Term::all(self.clocks.iter().map(|id| Symbol::Rate(*id).term().equals(Term::int(1))));
        if let (Some(first), Some(clock)) = (self.system.components.first_mut(), self.clocks.first()) {
            first.dynamics.flows = flows(ticking, self.system.variables[clock.index()].span);
        }
    }

    /// A variable that one machine holds still in all its locations is no analog variable.
    fn settle_still_variables(&mut self) {
        for machine in &self.machines {
            let flows: AHashSet<Term> = machine.locations.iter().map(|location| location.flow).collect();
            let still = flows.iter().filter(|flow| !flow.is_false()).map(|flow| held_still(*flow));
            for id in still.reduce(|common, more| &common & &more).unwrap_or_default() {
                self.system.variables[id.index()].role = Role::State;
            }
        }
        let system = &self.system;
        let mut rewriter = Rewriter::new(Leaves::RATE, |term| {
            moved(term).filter(|id| system.variable(*id).role != Role::Analog).map(|_| Term::int(0))
        });
        for location in self.machines.iter_mut().flat_map(|machine| &mut machine.locations) {
            location.flow = rewriter.apply(location.flow);
        }
    }

    fn share_labels(&mut self) -> Sharing {
        let mut declarers = vec![Vec::new(); self.labels.names.len()];
        for (at, machine) in self.machines.iter().enumerate() {
            machine.labels.iter().for_each(|label| declarers[*label].push(at));
        }
        let mut positions = vec![None; declarers.len()];
        for (label, machines) in declarers.iter().enumerate().filter(|(_, machines)| machines.len() > 1) {
            let (name, position) = (&self.labels.names[label], self.system.labels.len());
            positions[label] = Some(position);
            self.system.labels.push(name.clone());
            let participant = |at: &usize| Participant {
                component: *at,
                member: None,
                label: position,
                arguments: Vec::new(),
                weak: false,
            };
            self.system.rendezvous.push(Rendezvous {
                name: name.clone(),
                binders: Vec::new(),
                participants: machines.iter().map(participant).collect(),
                span: self.machines[machines[0]].span,
            });
        }
        Sharing { contested: contested(&self.machines, &positions), declarers, positions }
    }

    /// `enabled` remembers when a machine has an enabled edge with a label.
    fn component(
        &self,
        at: usize,
        sharing: &Sharing,
        enabled: &mut AHashMap<(usize, usize), Term>,
    ) -> Component {
        let machine = &self.machines[at];
        let locations = machine.locations.iter().map(|location| Dynamics {
            invariants: [location.invariant]
                .into_iter()
                .filter(|term| !term.is_true())
                .map(Checked::from)
                .collect(),
            flows: flows(location.flow, location.flow_span),
            ..Dynamics::default()
        });
        let mut locations: Vec<_> = locations.collect();
        let patterns: Vec<_> = machine.steps.iter().map(|step| self.transition(step, sharing)).collect();
        let mut transitions = Vec::with_capacity(machine.edges.len());
        for edge in &machine.edges {
            let step = &machine.steps[edge.step];
            let mut transition = patterns[edge.step].clone();
            (transition.edge, transition.span) = (Some((edge.source as u32, edge.target as u32)), edge.span);
            transition.updates.iter_mut().for_each(|update| update.span = edge.span);
            if step.label.is_none() {
                transition.name = format!("to_{}", machine.location_names.names[edge.target]);
            }
            transitions.push(transition);
            if step.is_urgent {
                let partners = step.label.into_iter().flat_map(|label| {
                    sharing.declarers[label]
                        .iter()
                        .filter(|other| **other != at)
                        .map(move |other| (*other, label))
                });
                let ready = partners.map(|(other, label)| {
                    *enabled.entry((other, label)).or_insert_with(|| offers(&self.machines[other], label))
                });
                locations[edge.source].urgency.push(Term::all(ready.chain([step.guard])).into());
            }
        }
        let automaton = machine.variable().as_var().map(|variable| Automaton { variable, locations });
        Component { name: machine.name.clone(), automaton, transitions, ..Component::default() }
    }

    /// The transition of a step, without its edge.
    fn transition(&self, step: &Step, sharing: &Sharing) -> Transition {
        let name =
            step.label.map_or("", |label| self.labels.names[label].rsplit('.').next().unwrap_or_default());
        let mut transition = Transition::new(name, Span::default());
        let mut relation = vec![step.relation];
        let mut chosen = [&step.open[..], &self.inputs].concat();
        for (&id, &value) in &step.assigned {
            let changes = value.as_var() != Some(id);
            if step.label.is_some_and(|label| sharing.contested.contains(&(label, id))) {
                relation.push(Symbol::Next(id).term().equals(value));
                chosen.extend(changes.then_some(id));
            } else if changes {
                let (place, value) = (self.system.term(id).into(), value.into());
                transition.updates.push(Update {
                    when: Term::bool(true),
                    place,
                    value,
                    span: Span::default(),
                });
            }
        }
        transition.label = step.label.and_then(|label| sharing.positions[label]);
        transition.guard = step.guard.into();
        transition.chosen = chosen.into_iter().map(|id| self.system.term(id).into()).collect();
        transition.relation = Term::all(relation).into();
        transition
    }
}

fn flows(constraint: Term, span: Span) -> Vec<Flow> {
    let flow = Flow { binders: Vec::new(), law: Law::Constraint(constraint), span };
    if constraint.is_true() { Vec::new() } else { vec![flow] }
}

/// The variable, if the term is the rate of one.
fn moved(term: Term) -> Option<VarId> {
    if let Kind::Rate(place) = term.kind() { place.as_var() } else { None }
}

fn held_still(flow: Term) -> AHashSet<VarId> {
    let rates = flow.conjuncts().filter_map(|part| isolate(part, Leaves::RATE));
    rates.filter(|(_, value)| *value == Term::int(0)).filter_map(|(rate, _)| moved(rate)).collect()
}

/// The condition that a machine has an enabled edge with a label.
fn offers(machine: &Machine, label: usize) -> Term {
    let edges = machine.edges.iter().map(|edge| (edge.source, &machine.steps[edge.step]));
    let labelled = edges.filter(|(_, step)| step.label == Some(label));
    Term::any(labelled.map(|(source, step)| machine.is_in(&[source]) & step.guard))
}

fn contested(machines: &[Machine], positions: &[Option<usize>]) -> AHashSet<(usize, VarId)> {
    let mut first_writes = AHashMap::new();
    let (mut shared, mut varied) = (AHashSet::new(), AHashSet::new());
    for (at, machine) in machines.iter().enumerate() {
        for step in &machine.steps {
            let Some(label) = step.label.filter(|label| positions[*label].is_some()) else { continue };
            let assigned = step.assigned.iter().map(|(id, value)| (*id, Some(*value)));
            for (id, value) in assigned.chain(step.open.iter().map(|id| (*id, None))) {
                let (first_machine, first_value) = *first_writes.entry((label, id)).or_insert((at, value));
                shared.extend((first_machine != at).then_some((label, id)));
                varied.extend((first_value != value).then_some((label, id)));
            }
        }
    }
    &shared & &varied
}
