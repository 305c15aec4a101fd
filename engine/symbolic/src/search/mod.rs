//! Breadth-first search over regions, with subsumption, on all threads.
//!
//! A search can be stopped and taken up again.

mod sorting;
mod store;

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;

use ahash::{AHashMap, AHashSet, RandomState};
use dashmap::DashMap;
use polytick_ir::Num;
use polytick_polyhedra::{Constraint, Examiner, Jump, Polyhedron, Union};
use polytick_search::Crew;

pub(crate) use self::sorting::Sorting;
use self::store::{Bucket, Node};
use crate::jumps::{Branch, BranchKind};
use crate::slots::Discrete;
use crate::space::outgrown;
use crate::trail::Trail;
use crate::{Direction, Failure, Region, Space};

/// Few enough that threads can share one node, and that a turn ends on time.
const STEPS_PER_TASK: usize = 4;

/// Which discrete states are kept exactly.
#[derive(Clone)]
pub(crate) enum Precision {
    Exact,
    HullsBut(AHashSet<Discrete>),
}

/// For each discrete state that a run may reach, a polyhedron around all that it may reach there.
pub(crate) type Fence = AHashMap<Discrete, Polyhedron>;

/// Whoever looks at the sets that a search finds. An answer of `Break` stops the search for now.
pub(crate) trait Observer: Sync {
    /// A new set of states; one that is not settled counts only where its time step can be finished.
    fn found(
        &self,
        trail: &Arc<Trail>,
        set: &Polyhedron,
        is_settled: bool,
    ) -> Result<ControlFlow<()>, Failure>;

    /// A step that is ill defined from some state of the trail's set.
    fn fault(&self, _trail: &Arc<Trail>, _step: &Arc<Branch>) -> Result<ControlFlow<()>, Failure> {
        Ok(ControlFlow::Continue(()))
    }

    /// Whether nothing that follows from a set could be of interest.
    fn ignores(&self, _set: &Polyhedron) -> bool {
        false
    }
}

enum Task {
    Enter(Discrete, Polyhedron),
    Expand(Arc<Node>),
    /// Steps out of a node, each with the constraints that hold in only part of it.
    Take(Arc<Node>, Vec<(Arc<Branch>, Vec<Constraint>)>),
    /// Steps into a node, each with the discrete state that it leaves.
    Undo(Arc<Node>, Vec<(Discrete, Arc<Branch>)>),
    Grow(Arc<Bucket>),
}

/// What one thread has found in a level.
#[derive(Default)]
struct Lane {
    level: u64,
    /// For this level, and for the next.
    now: Vec<Task>,
    next: Vec<Task>,
    fired: AHashSet<(usize, usize)>,
    stop: bool,
}

pub(crate) struct Search<'a> {
    shared: Shared<'a>,
    tasks: Vec<Task>,
    lanes: Vec<Lane>,
    depth: u64,
}

struct Shared<'a> {
    space: &'a Space<'a>,
    direction: Direction,
    precision: Precision,
    fence: Option<Arc<Fence>>,
    sorting: Option<&'a Sorting>,
    buckets: DashMap<Discrete, Arc<Bucket>, RandomState>,
    regions: AtomicU64,
    steps: AtomicU64,
}

/// How much a search has done.
#[derive(Clone, Copy, Debug, Default)]
pub struct Effort {
    /// The polyhedra that it stored, those that later ones covered included.
    pub regions: u64,
    /// The discrete states that it reached.
    pub discrete_states: u64,
    /// The images of discrete steps that were not empty.
    pub steps: u64,
    /// Every run of fewer discrete steps than this is covered.
    pub depth: u64,
}

impl<'a> Search<'a> {
    /// A search from sets that satisfy the invariants.
    pub(crate) fn new(
        space: &'a Space<'a>,
        direction: Direction,
        precision: Precision,
        from: impl IntoIterator<Item = (Discrete, Polyhedron)>,
        crew: &Crew,
    ) -> Self {
        let (buckets, regions, steps) = Default::default();
        Search {
            shared: Shared {
                space,
                direction,
                precision,
                fence: None,
                sorting: None,
                buckets,
                regions,
                steps,
            },
            tasks: from.into_iter().map(|(discrete, set)| Task::Enter(discrete, set)).collect(),
            lanes: (0..crew.threads()).map(|_| Lane::default()).collect(),
            depth: 0,
        }
    }

    /// The same search, which leaves out whatever lies outside a fence.
    pub(crate) fn within(mut self, fence: Option<Arc<Fence>>) -> Self {
        self.shared.fence = fence;
        self
    }

    /// The same forward search, in which a set stands for all its permutations.
    pub(crate) fn sorted(mut self, sorting: Option<&'a Sorting>) -> Self {
        self.shared.sorting = sorting;
        self
    }

    /// Goes on until the search is complete, which it then says, or the observer or the clock stops it.
    pub(crate) fn run(
        &mut self,
        observer: &impl Observer,
        crew: &Crew,
        until: Option<Instant>,
    ) -> Result<bool, Failure> {
        let (shared, budget) = (&self.shared, &self.shared.space.budget);
        loop {
            let stop = crew.run(&mut self.lanes, &mut self.tasks, |lane, task, tasks| {
                let done = shared.space.guarded(|| shared.work(task, lane, observer));
                tasks.append(&mut lane.now);
                match done.and_then(|()| Ok(budget.check()?)) {
                    Err(failure) => ControlFlow::Break(Err(failure)),
                    Ok(())
                        if std::mem::take(&mut lane.stop)
                            || until.is_some_and(|until| Instant::now() >= until) =>
                    {
                        ControlFlow::Break(Ok(false))
                    }
                    Ok(()) => ControlFlow::Continue(()),
                }
            });
            budget.report_states(shared.regions.load(Relaxed));
            budget.report_depth(format_args!("depth {}", self.depth));
            if let ControlFlow::Break(outcome) = stop {
                return outcome;
            }
            self.tasks.extend(self.lanes.iter_mut().flat_map(|lane| lane.next.drain(..).rev()));
            if self.tasks.is_empty() {
                return Ok(true);
            }
            self.depth += 1;
            self.lanes.iter_mut().for_each(|lane| lane.level = self.depth);
        }
    }

    pub(crate) fn effort(&self) -> Effort {
        let Shared { buckets, regions, steps, .. } = &self.shared;
        let discrete_states = buckets.iter().filter(|bucket| !bucket.lock().nodes.is_empty()).count() as u64;
        Effort {
            regions: regions.load(Relaxed),
            discrete_states,
            steps: steps.load(Relaxed),
            depth: self.depth.saturating_sub(1),
        }
    }

    /// Tells whether the transition of a component, or a twin of it, has had an image.
    pub(crate) fn firings(&self) -> impl Fn(usize, usize) -> bool {
        let twin = |one| self.shared.sorting.map_or(one, |sorting| sorting.symmetry.twin(one));
        let fired: AHashSet<_> = self.lanes.iter().flat_map(|lane| &lane.fired).copied().map(twin).collect();
        move |component, transition| fired.contains(&twin((component, transition)))
    }

    /// The settled states that are stored.
    pub(crate) fn region(&self) -> Region {
        let sets =
            |bucket: &Bucket| bucket.lock().nodes.iter().map(|node| node.set.clone()).collect::<Union>();
        Region::of(self.shared.buckets.iter().map(|entry| (entry.key().clone(), sets(entry.value()))))
    }
}

impl Shared<'_> {
    fn work(&self, task: Task, lane: &mut Lane, observer: &impl Observer) -> Result<(), Failure> {
        match task {
            Task::Enter(discrete, set) => {
                let mode = self.space.mode(&discrete)?;
                self.arrive(&mode, set.forget(&mode.dead), None, lane, observer)
            }
            Task::Expand(node) if node.is_done.swap(true, Relaxed) || observer.ignores(&node.set) => Ok(()),
            Task::Expand(node) if self.direction == Direction::Forward => self.successors(&node, lane),
            Task::Expand(node) => self.predecessors(&node, lane),
            Task::Take(node, steps) => steps
                .into_iter()
                .try_for_each(|(branch, constraints)| self.take(&node, &branch, constraints, lane, observer)),
            Task::Undo(node, steps) => {
                steps.iter().try_for_each(|(source, branch)| self.undo(&node, source, branch, lane, observer))
            }
            Task::Grow(bucket) => {
                let nodes = self.grow(&bucket, lane, observer)?;
                lane.now.extend(nodes.into_iter().map(Task::Expand));
                Ok(())
            }
        }
    }

    fn successors(&self, node: &Arc<Node>, lane: &mut Lane) -> Result<(), Failure> {
        let mut examiner = node.set.examiner();
        let mut open = Vec::new();
        for branch in self.space.branches(&node.trail.mode.discrete)? {
            open.extend(
                undecided(&mut examiner, &branch.jump, node.set.dimensions())
                    .map(|constraints| (branch, constraints)),
            );
        }
        while !open.is_empty() {
            lane.now
                .push(Task::Take(node.clone(), open.split_off(open.len().saturating_sub(STEPS_PER_TASK))));
        }
        Ok(())
    }

    fn take(
        &self,
        node: &Node,
        branch: &Arc<Branch>,
        constraints: Vec<Constraint>,
        lane: &mut Lane,
        observer: &impl Observer,
    ) -> Result<(), Failure> {
        let Jump { auxiliaries, assignments, .. } = &branch.jump;
        let mut jump = Jump {
            constraints,
            assignments: assignments.clone(),
            auxiliaries: *auxiliaries,
            forgets: Vec::new(),
        };
        match branch.kind {
            BranchKind::Step => {
                let mode = self.space.mode(&branch.target(&node.trail.mode.discrete))?;
                jump.forgets.clone_from(&mode.dead);
                for image in mode.invariant.iter().filter_map(|case| node.set.image(&jump, case)) {
                    lane.fired.extend(
                        self.space.edges_of(&branch.cause).1.map(|edge| (edge.component, edge.transition)),
                    );
                    self.arrive(&mode, image, Some((branch, &node.trail)), lane, observer)?;
                }
            }
            _ if node.set.image(&jump, &[]).is_none() => {}
            BranchKind::Fault => lane.stop |= observer.fault(&node.trail, branch)?.is_break(),
            BranchKind::Outgrows => return Err(outgrown()),
        }
        Ok(())
    }

    fn predecessors(&self, node: &Arc<Node>, lane: &mut Lane) -> Result<(), Failure> {
        let steps = self.space.branches_into(&node.trail.mode.discrete)?;
        lane.now.extend(steps.chunks(STEPS_PER_TASK).map(|steps| Task::Undo(node.clone(), steps.to_vec())));
        Ok(())
    }

    fn undo(
        &self,
        node: &Node,
        source: &[Num],
        branch: &Arc<Branch>,
        lane: &mut Lane,
        observer: &impl Observer,
    ) -> Result<(), Failure> {
        let bucket = self.bucket(source)?;
        for image in bucket.mode.invariant.iter().filter_map(|case| node.set.preimage(&branch.jump, case)) {
            self.enter(&bucket, image, Some((branch, &node.trail)), None, lane, observer)?;
        }
        Ok(())
    }
}

/// The constraints of a jump that hold in only part of a set; `None` if one holds nowhere in it.
fn undecided(examiner: &mut Examiner, jump: &Jump, dimensions: usize) -> Option<Vec<Constraint>> {
    let mut open = Vec::new();
    for constraint in &jump.constraints {
        let reads_auxiliary = constraint.form().terms().iter().any(|(dimension, _)| *dimension >= dimensions);
        match if reads_auxiliary { None } else { examiner.judge(constraint) } {
            Some(false) => return None,
            Some(true) => {}
            None => open.push(constraint.clone()),
        }
    }
    Some(open)
}
