//! Breadth-first search over regions, with subsumption, on all threads.
//!
//! A discrete state is either kept exactly, as a list of polyhedra, or as one polyhedron that grows
//! by hulls and is widened if it keeps growing. A search can be stopped and taken up again.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use ahash::{AHashMap, AHashSet, RandomState};
use dashmap::DashMap;
use polytick_ir::Num;
use polytick_polyhedra::{Constraint, Examiner, Jump, Polyhedron, Union};
use polytick_search::Crew;

use crate::flow::Reached;
use crate::jumps::{Branch, BranchKind};
use crate::mode::Mode;
use crate::slots::Discrete;
use crate::space::SEQUENCE_ROOM;
use crate::{Direction, Failure, Region, Space};

/// A hull that has grown this often is widened, and after twice as often given up for the invariant.
const WIDEN_AFTER: u32 = 16;

/// A hull with a coefficient this long is creeping up on a limit, and is widened at once.
const WIDEN_BITS: u64 = 128;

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

/// How a set was come to, the last step first.
pub(crate) struct Trail {
    pub(crate) mode: Arc<Mode>,
    /// The step that joins the previous set to this one, in the direction of the search.
    pub(crate) step: Option<(Arc<Branch>, Arc<Trail>)>,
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

struct Node {
    set: Polyhedron,
    trail: Arc<Trail>,
    /// The level in which it is to be expanded.
    due: u64,
    /// It has been expanded, or a later node contains it.
    is_done: AtomicBool,
}

struct Bucket {
    mode: Arc<Mode>,
    is_exact: bool,
    contents: Mutex<Contents>,
}

#[derive(Default)]
struct Contents {
    /// Settled sets, whose successors in time are all stored.
    nodes: Vec<Arc<Node>>,
    /// Around everything that has entered.
    hull: Option<Polyhedron>,
    /// What has entered since time last passed, and the way of the first to do so.
    waiting: Option<(Polyhedron, Arc<Trail>)>,
    growths: u32,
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
            shared: Shared { space, direction, precision, fence: None, buckets, regions, steps },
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

    /// Whether the transition of this component has had an image.
    pub(crate) fn has_fired(&self, component: usize, transition: usize) -> bool {
        self.lanes.iter().any(|lane| lane.fired.contains(&(component, transition)))
    }

    /// The settled states that are stored.
    pub(crate) fn region(&self) -> Region {
        let sets =
            |bucket: &Bucket| bucket.lock().nodes.iter().map(|node| node.set.clone()).collect::<Union>();
        Region::of(self.shared.buckets.iter().map(|entry| (entry.key().clone(), sets(entry.value()))))
    }
}

impl Bucket {
    fn lock(&self) -> MutexGuard<'_, Contents> {
        self.contents.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Shared<'_> {
    fn bucket(&self, discrete: &[Num]) -> Result<Arc<Bucket>, Failure> {
        if let Some(known) = self.buckets.get(discrete) {
            return Ok(known.clone());
        }
        let mode = self.space.mode(discrete)?;
        let is_exact = match &self.precision {
            Precision::Exact => true,
            Precision::HullsBut(exact) => exact.contains(discrete),
        };
        Ok(self
            .buckets
            .entry(mode.discrete.clone())
            .or_insert_with(|| Arc::new(Bucket { mode, is_exact, contents: Mutex::default() }))
            .clone())
    }

    fn work(&self, task: Task, lane: &mut Lane, observer: &impl Observer) -> Result<(), Failure> {
        match task {
            Task::Enter(discrete, set) => {
                let bucket = self.bucket(&discrete)?;
                self.enter(&bucket, set.forget(&bucket.mode.dead), None, lane, observer)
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
                let bucket = self.bucket(&branch.target(&node.trail.mode.discrete))?;
                jump.forgets.clone_from(&bucket.mode.dead);
                for image in bucket.mode.invariant.iter().filter_map(|case| node.set.image(&jump, case)) {
                    lane.fired.extend(
                        self.space.edges_of(&branch.cause).1.map(|edge| (edge.component, edge.transition)),
                    );
                    self.enter(&bucket, image, Some((branch, &node.trail)), lane, observer)?;
                }
            }
            _ if node.set.image(&jump, &[]).is_none() => {}
            BranchKind::Fault => lane.stop |= observer.fault(&node.trail, branch)?.is_break(),
            BranchKind::Outgrows => {
                return Err(Failure::unsupported(format!(
                    "a sequence may grow past {SEQUENCE_ROOM} items; give it a greatest length"
                )));
            }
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
            self.enter(&bucket, image, Some((branch, &node.trail)), lane, observer)?;
        }
        Ok(())
    }

    /// Most images are subsumed as they arrive, before time has to pass in them.
    fn enter(
        &self,
        bucket: &Arc<Bucket>,
        set: Polyhedron,
        step: Option<(&Arc<Branch>, &Arc<Trail>)>,
        lane: &mut Lane,
        observer: &impl Observer,
    ) -> Result<(), Failure> {
        self.steps.fetch_add(u64::from(step.is_some()), Relaxed);
        let Some(set) = self.fenced(bucket, set) else { return Ok(()) };
        let trail = || {
            Arc::new(Trail {
                mode: bucket.mode.clone(),
                step: step.map(|(branch, previous)| (branch.clone(), previous.clone())),
                is_merged: false,
            })
        };
        let mut contents = bucket.lock();
        if !bucket.is_exact {
            if contents.hull.as_ref().is_some_and(|hull| hull.contains(&set)) {
                return Ok(());
            }
            contents.waiting = Some(match contents.waiting.take() {
                Some((waiting, first)) if waiting.contains(&set) => (waiting, first),
                Some((waiting, _)) if set.contains(&waiting) => (set, trail()),
                Some((waiting, first)) => (waiting.constraint_hull(&set), merged(&first)),
                None => {
                    lane.next.push(Task::Grow(bucket.clone()));
                    (set, trail())
                }
            });
            return Ok(());
        }
        let known = contents.nodes.clone();
        drop(contents);
        if !known.iter().rev().any(|node| node.set.contains(&set)) && !observer.ignores(&set) {
            for node in self.settle(bucket, set, &trail(), lane, observer)? {
                let tasks = if node.due == lane.level { &mut lane.now } else { &mut lane.next };
                tasks.push(Task::Expand(node));
            }
        }
        Ok(())
    }

    fn fenced(&self, bucket: &Bucket, set: Polyhedron) -> Option<Polyhedron> {
        match &self.fence {
            Some(fence) => set.intersection(fence.get(&bucket.mode.discrete)?),
            None => Some(set),
        }
    }

    /// Takes what is waiting into the hull, and lets time pass from there.
    fn grow(
        &self,
        bucket: &Bucket,
        lane: &mut Lane,
        observer: &impl Observer,
    ) -> Result<Vec<Arc<Node>>, Failure> {
        let mut contents = bucket.lock();
        let Some((waiting, trail)) = contents.waiting.take() else { return Ok(Vec::new()) };
        contents.growths += 1;
        let (hull, trail) = match contents.hull.as_ref().filter(|hull| !waiting.contains(hull)) {
            _ if contents.growths > 2 * WIDEN_AFTER => {
                (Polyhedron::universe(waiting.dimensions()), merged(&trail))
            }
            None => (waiting, trail),
            Some(hull) if hull.contains(&waiting) => return Ok(Vec::new()),
            Some(hull) => {
                let joined = hull.constraint_hull(&waiting);
                let is_creeping = contents.growths > WIDEN_AFTER || joined.bits() > WIDEN_BITS;
                (if is_creeping { hull.widen(&joined) } else { joined }, merged(&trail))
            }
        };
        contents.hull = Some(hull.clone());
        drop(contents);
        let mut nodes = Vec::new();
        for entry in bucket.mode.invariant.iter().filter_map(|case| hull.meet(case)) {
            nodes.extend(self.settle(bucket, entry, &trail, lane, observer)?);
        }
        // Where time keeps the hull convex, what it has passed through need not enter again.
        let mut contents = bucket.lock();
        if let ([only], [_], true) = (&nodes[..], &bucket.mode.invariant[..], contents.nodes.len() == 1)
            && !self.space.instance.positive_dwell
        {
            contents.hull = Some(only.set.clone());
        }
        Ok(nodes)
    }

    /// Lets time pass from a set, and gives the settled sets that are new.
    fn settle(
        &self,
        bucket: &Bucket,
        entry: Polyhedron,
        trail: &Arc<Trail>,
        lane: &mut Lane,
        observer: &impl Observer,
    ) -> Result<Vec<Arc<Node>>, Failure> {
        if self.space.instance.positive_dwell {
            // These are states of runs, whether or not a time step can follow.
            lane.stop |= observer.found(trail, &entry, true)?.is_break();
        }
        let closure = self.space.closure(&bucket.mode, Reached::new(entry), self.direction)?;
        let mut nodes = Vec::new();
        for set in closure.settled.into_iter().filter_map(|reached| self.fenced(bucket, reached.set)) {
            let mut contents = bucket.lock();
            if contents.nodes.iter().rev().any(|node| node.set.contains(&set)) {
                continue;
            }
            // It takes the turn of a node that it covers, which could otherwise be put off for ever.
            let mut due = lane.level + 1;
            for covered in contents.nodes.extract_if(.., |node| set.contains(&node.set)) {
                if !covered.is_done.swap(true, Relaxed) {
                    due = due.min(covered.due);
                }
            }
            let node = Arc::new(Node { set, trail: trail.clone(), due, is_done: AtomicBool::new(false) });
            contents.nodes.push(node.clone());
            drop(contents);
            self.regions.fetch_add(1, Relaxed);
            lane.stop |= observer.found(trail, &node.set, true)?.is_break();
            nodes.push(node);
        }
        for Reached { set, .. } in closure.passing {
            lane.stop |= observer.found(trail, &set, false)?.is_break();
        }
        Ok(nodes)
    }
}

fn merged(trail: &Arc<Trail>) -> Arc<Trail> {
    if trail.is_merged {
        trail.clone()
    } else {
        Arc::new(Trail { mode: trail.mode.clone(), step: trail.step.clone(), is_merged: true })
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
