//! One thread's part of the search: the successors of a zone.

use polytick_search::{Budget, Exhausted};

use super::Shortfall;
use super::store::{Address, Name, Store};
use crate::Network;
use crate::expression::Valuation;
use crate::matrix::{AT_MOST_ZERO, Constraint, Matrix};
use crate::signature::{Cell, Signer};
use crate::sorting::Shuffler;
use crate::steps::{Arrival, Frame, Landing, Step};

/// The budget is asked after about this many entries of matrices have been worked on.
const POLL_AFTER: usize = 1 << 14;

/// A zone that waits to be expanded.
pub(super) struct Task {
    name: Name,
    address: Address,
    /// The discrete values, and then the matrix.
    numbers: Box<[i32]>,
}

/// How a zone was reached: by the step at this position from a zone, or as the start at this position.
#[derive(Clone, Copy)]
pub(super) struct Link {
    pub(super) parent: Option<Name>,
    pub(super) position: u32,
    /// The permutation that followed, among those of the worker.
    pub(super) sorting: Option<u32>,
}

/// A zone that meets a goal where these constraints hold, or a step that is a fault.
pub(super) struct Sighting {
    pub(super) property: usize,
    pub(super) link: Link,
    pub(super) end: Option<Vec<Constraint>>,
}

#[repr(align(128))]
pub(super) struct Worker<'a, C> {
    network: &'a Network<'a>,
    store: &'a Store<C>,
    budget: &'a Budget,
    number: u32,
    pub(super) links: Vec<Link>,
    /// The zones of the next level.
    pub(super) later: Vec<Task>,
    /// For each goal, whether it has been met.
    pub(super) is_met: Vec<bool>,
    pub(super) sightings: Vec<Sighting>,
    /// For each action.
    pub(super) has_fired: Vec<bool>,
    pub(super) steps: u64,
    pub(super) shuffler: Shuffler,
    work: usize,
    source: Frame,
    target: Frame,
    /// The zone being expanded, its part within a guard, and the successor.
    zone: Matrix,
    guarded: Matrix,
    successor: Matrix,
    step: Step,
    arrival: Arrival,
    origins: Vec<(usize, i32)>,
    key: Vec<u64>,
    signer: Signer<C>,
}

impl<'a, C: Cell> Worker<'a, C> {
    pub(super) fn new(network: &'a Network, store: &'a Store<C>, budget: &'a Budget, number: usize) -> Self {
        let (source, target, zone, guarded, successor, step, arrival) = Default::default();
        Worker {
            network,
            store,
            budget,
            number: number as u32,
            links: Vec::new(),
            later: Vec::new(),
            is_met: vec![false; network.program.goals.len()],
            sightings: Vec::new(),
            has_fired: vec![false; network.program.actions.len()],
            steps: 0,
            shuffler: Shuffler::default(),
            work: 0,
            source,
            target,
            zone,
            guarded,
            successor,
            step,
            arrival,
            origins: Vec::new(),
            key: vec![0; network.fields.last().map_or(0, |last| last.word + 1)],
            signer: Signer::new(),
        }
    }

    pub(super) fn start(&mut self, start: usize, sooner: &mut Vec<Task>) -> Result<(), Shortfall> {
        self.network.arrive_at(start, &mut self.arrival);
        self.guarded.load(1, &[AT_MOST_ZERO]);
        match self.network.program.land(&mut self.arrival)? {
            Landing::Allowed => self
                .arrive(Link { parent: None, position: start as u32, sorting: None }, false, sooner)
                .map(drop),
            Landing::Blocked => Ok(()),
            Landing::Fault => Err(crate::Unfit("an invariant is not defined at the start").into()),
        }
    }

    /// A successor that subsumes an expanded zone goes to `sooner`, to catch up with what came of that zone.
    pub(super) fn expand(&mut self, task: &Task, sooner: &mut Vec<Task>) -> Result<(), Shortfall> {
        if !self.store.claim(task.address, task.name) {
            return Ok(());
        }
        let program = &self.network.program;
        let (values, cells) = task.numbers.split_at(self.network.instance.variables.len());
        self.source.set(program, values);
        self.zone.load(self.source.limits.len(), cells);
        let (state, mut step) = (Valuation::new(&program.code, values), std::mem::take(&mut self.step));
        let mut link = Link { parent: Some(task.name), position: 0, sorting: None };
        let followed = program.each_step(&state, &mut step, &mut |step| {
            self.follow(step, &state, link, sooner)?;
            link.position = link.position.checked_add(1).ok_or(Exhausted::Memory)?;
            Ok(())
        });
        self.step = step;
        state.confirm()?;
        followed
    }

    fn follow(
        &mut self,
        step: &Step,
        state: &Valuation,
        link: Link,
        sooner: &mut Vec<Task>,
    ) -> Result<(), Shortfall> {
        self.work += 16 + state.values.len() + self.zone.cells().len();
        if self.work > POLL_AFTER {
            self.work = 0;
            self.budget.check()?;
        }
        let is_guarded = !step.guard.is_empty();
        if is_guarded && !intersect(&self.zone, &self.source, &step.guard, &mut self.guarded) {
            return Ok(());
        }
        let landing = self.network.program.take(step, state, &mut self.arrival)?;
        if landing == Landing::Fault && self.sightings.iter().all(|earlier| earlier.end.is_some()) {
            self.sightings.push(Sighting {
                property: self.network.system.properties.len() - 1,
                link,
                end: None,
            });
        }
        if landing == Landing::Allowed && self.arrive(link, !is_guarded, sooner)? {
            self.steps += 1;
            step.actions.iter().for_each(|action| self.has_fired[*action] = true);
        }
        Ok(())
    }

    /// Makes the zone of the arrival, and stores it. Tells whether the invariant allows any of it.
    fn arrive(&mut self, mut link: Link, is_whole: bool, sooner: &mut Vec<Task>) -> Result<bool, Shortfall> {
        let (program, Arrival { values, resets, invariant, lets_time_pass, .. }) =
            (&self.network.program, &mut self.arrival);
        self.target.set(program, values);
        self.origins.clear();
        self.origins.push((0, 0));
        self.origins.extend(self.target.clocks.iter().map(|clock| {
            match resets.iter().find(|it| it.0 == *clock) {
                Some(&(_, value)) => (0, value),
                None => (self.source.position(*clock), 0),
            }
        }));
        let (zone, frame) = (&mut self.successor, &mut self.target);
        zone.gather(if is_whole { &self.zone } else { &self.guarded }, &self.origins);
        if !invariant.iter().all(|it| zone.constrain(frame.position(it.clock), *it)) {
            return Ok(false);
        }
        if *lets_time_pass {
            zone.elapse(
                invariant.iter().filter(|it| it.is_upper).map(|it| (frame.position(it.clock), it.bound)),
            );
        }
        let is_permuted = self.shuffler.sort(self.network, values, frame, zone);
        self.key.fill(0);
        for field in &self.network.fields {
            self.key[field.word] |= u64::from(values[field.variable].abs_diff(field.low)) << field.shift;
        }
        let name = Name {
            worker: self.number,
            position: self.links.len().try_into().map_err(|_| Exhausted::Memory)?,
        };
        let signature = self.signer.sign(zone, &frame.limits);
        let Some((address, overtakes)) = self.store.insert(&self.key, signature, name) else {
            return Ok(true);
        };
        link.sorting = is_permuted.then(|| self.shuffler.remember());
        self.links.push(link);
        // Subsumption alone ends the search. This only keeps the numbers small.
        if zone.exceeds(program.greatest_constant * frame.limits.len() as i32) {
            zone.extrapolate(&frame.limits);
        }
        let task = Task { name, address, numbers: [&values[..], zone.cells()].concat().into() };
        if overtakes {
            sooner.push(task)
        } else {
            self.later.push(task)
        }
        self.look_for_goals(link)?;
        Ok(true)
    }

    fn look_for_goals(&mut self, link: Link) -> Result<(), Shortfall> {
        let program = &self.network.program;
        let (state, mut bounds) = (Valuation::new(&program.code, &self.arrival.values), Vec::new());
        for (goal, is_met) in program.goals.iter().zip(&mut self.is_met).filter(|(_, is_met)| !**is_met) {
            *is_met = goal.cases.iter().any(|case| {
                bounds.clear();
                state.admits(case, &mut bounds)
                    && intersect(&self.successor, &self.target, &bounds, &mut self.guarded)
            });
            if *is_met && !goal.is_premise {
                self.sightings.push(Sighting { property: goal.property, link, end: Some(bounds.clone()) });
            }
        }
        Ok(state.confirm()?)
    }
}

/// Makes `part` what some constraints leave of a zone, unless that is nothing.
fn intersect(zone: &Matrix, frame: &Frame, constraints: &[Constraint], part: &mut Matrix) -> bool {
    constraints.iter().all(|it| zone.meets(frame.position(it.clock), *it)) && {
        part.load(frame.limits.len(), zone.cells());
        constraints.iter().all(|it| part.constrain(frame.position(it.clock), *it))
    }
}
