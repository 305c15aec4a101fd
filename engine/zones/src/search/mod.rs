//! The search of the zone graph.
//!
//! It goes level by level, since shallow zones tend to be large. Where a larger zone comes late, all that
//! came of the smaller one is wasted, and breadth first that waste can double at every level. So a zone that
//! subsumes an expanded one is expanded at once.

mod store;
mod worker;

use std::ops::ControlFlow;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use ahash::AHashSet;
use polytick_ir::{Remark, Trace};
use polytick_search::{Budget, Crew, Exhausted};

use self::store::Store;
use self::worker::{Sighting, Worker};
use crate::signature::Cell;
use crate::witness::Path;
use crate::{Network, Unfit};

/// How long the search goes on for `well_defined` alone, besides as long as it has already taken.
const WELL_DEFINED_TIME: Duration = Duration::from_secs(1);
/// A store with more discrete states than this takes long enough to free that nobody should wait.
const LARGE_STORE: u64 = 10_000;

/// How to search.
pub struct Job<'a> {
    /// The threads.
    pub crew: &'a Crew,
    /// The limits of time and memory.
    pub budget: &'a Budget,
    /// Whether to search to the end once every property but `well_defined` has its trace.
    pub is_exhaustive: bool,
}

/// Why a search did not cover all reachable states.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shortfall {
    /// It had found the traces that were asked for, or a fault.
    Answered,
    /// The budget ran out.
    Exhausted(Exhausted),
    /// It met something that is beyond zones.
    Unfit(Unfit),
}

impl From<Exhausted> for Shortfall {
    fn from(why: Exhausted) -> Shortfall {
        Shortfall::Exhausted(why)
    }
}

impl From<Unfit> for Shortfall {
    fn from(why: Unfit) -> Shortfall {
        Shortfall::Unfit(why)
    }
}

/// What a search found.
#[derive(Debug, Default)]
pub struct Exploration {
    /// For each property, a replayed run that refutes it or is its witness.
    pub traces: Vec<Option<Trace>>,
    /// Without one, a property that has no trace here has none at all.
    pub shortfall: Option<Shortfall>,
    /// Whether no fault is reachable.
    pub is_well_defined: bool,
    /// What never happens.
    pub warnings: Vec<Remark>,
    /// The zones that it kept.
    pub zones: u64,
    /// The discrete states that they belong to.
    pub discrete_states: u64,
    /// The steps that it followed.
    pub steps: u64,
}

/// Searches for traces of the properties. `on_trace` hears of each, by its position, as it is found.
pub fn explore(network: &Network, job: &Job, on_trace: &mut dyn FnMut(usize, &Trace)) -> Exploration {
    match network.program.greatest_constant {
        ..=i8::MAX_LIMIT => explore_with::<i8>(network, job, on_trace),
        limit if limit <= i16::MAX_LIMIT => explore_with::<i16>(network, job, on_trace),
        _ => explore_with::<i32>(network, job, on_trace),
    }
}

fn explore_with<C: Cell>(
    network: &Network,
    job: &Job,
    on_trace: &mut dyn FnMut(usize, &Trace),
) -> Exploration {
    let store = Store::<C>::new();
    let workers = (0..job.crew.threads()).map(|number| Worker::new(network, &store, job.budget, number));
    let mut search = Search {
        network,
        job,
        workers: workers.collect(),
        traces: vec![None; network.system.properties.len()],
    };
    let shortfall = search.run(on_trace).err();
    let (zones, discrete_states) = store.size();
    let is_well_defined =
        shortfall.is_none() || (!network.may_fault() && shortfall == Some(Shortfall::Answered));
    let warnings = if shortfall.is_none() { search.vacuity() } else { Vec::new() };
    let Search { workers, traces, .. } = search;
    let steps = workers.into_iter().map(|worker| worker.steps).sum();
    // The engine that comes after a lack of memory needs it back first.
    if discrete_states > LARGE_STORE && shortfall != Some(Exhausted::Memory.into()) {
        let _ = std::thread::Builder::new().spawn(move || drop(store));
    }
    Exploration { traces, shortfall, is_well_defined, warnings, zones, discrete_states, steps }
}

struct Search<'a, C> {
    network: &'a Network<'a>,
    job: &'a Job<'a>,
    workers: Vec<Worker<'a, C>>,
    traces: Vec<Option<Trace>>,
}

impl<C: Cell> Search<'_, C> {
    fn run(&mut self, on_trace: &mut dyn FnMut(usize, &Trace)) -> Result<(), Shortfall> {
        let (started, mut give_up_at, mut tasks, mut level) = (Instant::now(), None, Vec::new(), 0);
        (0..self.network.starts.len()).try_for_each(|start| self.workers[0].start(start, &mut tasks))?;
        if self.workers[0].links.is_empty() {
            return Err(Unfit("there is no initial state").into());
        }
        loop {
            self.replay_sightings(on_trace)?;
            let (fault, others) = self.traces.split_last().expect("`well_defined` is a property");
            if fault.is_some() {
                return Err(Shortfall::Answered);
            }
            if !self.job.is_exhaustive && !others.is_empty() && others.iter().all(Option::is_some) {
                if !self.network.may_fault() {
                    return Err(Shortfall::Answered);
                }
                give_up_at.get_or_insert_with(|| Instant::now() + started.elapsed() + WELL_DEFINED_TIME);
            }
            if tasks.is_empty() {
                self.workers.iter_mut().for_each(|worker| tasks.append(&mut worker.later));
                tasks.reverse();
                self.job.budget.report_depth(format_args!("depth {level}"));
                self.job.budget.report_states(self.workers.iter().map(|it| it.links.len() as u64).sum());
                level += 1;
            }
            if tasks.is_empty() {
                return Ok(());
            }
            // A crew gives only its first reason to stop, which may be a mere sighting.
            let (failure, is_overdue) =
                (OnceLock::new(), || give_up_at.is_some_and(|at| Instant::now() > at));
            let _ = self.job.crew.run(&mut self.workers, &mut tasks, |worker, task, sooner| {
                let has_failed = worker.expand(&task, sooner).map_err(|why| failure.set(why)).is_err();
                if has_failed || !worker.sightings.is_empty() || is_overdue() {
                    ControlFlow::Break(())
                } else {
                    ControlFlow::Continue(())
                }
            });
            if let Some(why) = failure.into_inner() {
                return Err(why);
            }
            if is_overdue() {
                self.replay_sightings(on_trace)?;
                return Err(Shortfall::Answered);
            }
        }
    }

    fn replay_sightings(&mut self, on_trace: &mut dyn FnMut(usize, &Trace)) -> Result<(), Shortfall> {
        let mut sightings = Vec::new();
        for (number, worker) in self.workers.iter_mut().enumerate() {
            sightings.extend(worker.sightings.drain(..).map(|sighting| (number, sighting)));
        }
        // A fault comes first, since other paths may lead through it.
        sightings.sort_by_key(|(_, sighting)| sighting.end.is_some());
        for (number, Sighting { property, link, end }) in sightings {
            if self.traces[property].is_some() {
                continue;
            }
            let links = std::iter::successors(Some((&self.workers[number], link)), |(_, link)| {
                let worker = &self.workers[link.parent?.worker as usize];
                Some((worker, worker.links[link.parent?.position as usize]))
            });
            let choices = links.map(|(worker, link)| {
                (link.position, link.sorting.map(|at| &worker.shuffler.permutations[at as usize]))
            });
            let mut path = Path { choices: choices.collect(), end };
            path.choices.reverse();
            let Some(trace) = self.network.witness(&path, property, self.job.budget) else {
                if let Some(Some(_)) = self.traces.last() {
                    continue;
                }
                self.job.budget.check()?;
                return Err(Unfit("a zone answers a property, but no run into it was found").into());
            };
            on_trace(property, self.traces[property].insert(trace));
        }
        Ok(())
    }

    /// What never happened in a complete search.
    fn vacuity(&self) -> Vec<Remark> {
        let Network { system, program, sorting, .. } = self.network;
        let twin = |one| sorting.as_ref().map_or(one, |sorting| sorting.symmetry.twin(one));
        let actions = program.actions.iter().enumerate();
        let fired = actions.filter(|(at, _)| self.workers.iter().any(|worker| worker.has_fired[*at]));
        let fired: AHashSet<_> = fired
            .filter_map(|(_, it)| it.step.as_ref())
            .map(|it| twin((it.component, it.transition)))
            .collect();
        let mut warnings =
            system.never_fired(|component, transition| fired.contains(&twin((component, transition))), "");
        for (at, goal) in program.goals.iter().enumerate() {
            if goal.is_premise && !self.workers.iter().any(|worker| worker.is_met[at]) {
                let lemma = &system.properties[goal.property];
                warnings
                    .push(Remark::new(lemma.span, format!("the premise of `{}` never holds", lemma.name)));
            }
        }
        warnings
    }
}
