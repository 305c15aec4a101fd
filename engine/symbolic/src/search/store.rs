//! What a search keeps of each discrete state: a list of polyhedra, none inside another, or one
//! that grows by hulls and is widened if it keeps growing.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use polytick_ir::Num;
use polytick_polyhedra::Polyhedron;
use polytick_symmetry::Permutation;

use super::{Lane, Observer, Precision, Shared, Task};
use crate::Failure;
use crate::flow::{Closure, Reached};
use crate::jumps::Branch;
use crate::mode::Mode;
use crate::trail::{Trail, merged};

/// A hull that has grown this often is widened, and after twice as often given up for the invariant.
const WIDEN_AFTER: u32 = 16;

/// A hull with a coefficient this long is creeping up on a limit, and is widened at once.
const WIDEN_BITS: u64 = 128;

pub(super) struct Node {
    pub(super) set: Polyhedron,
    pub(super) trail: Arc<Trail>,
    /// The level in which it is to be expanded.
    pub(super) due: u64,
    /// It has been expanded, or a later node contains it.
    pub(super) is_done: AtomicBool,
}

pub(super) struct Bucket {
    pub(super) mode: Arc<Mode>,
    is_exact: bool,
    contents: Mutex<Contents>,
}

#[derive(Default)]
pub(super) struct Contents {
    /// Settled sets, whose successors in time are all stored.
    pub(super) nodes: Vec<Arc<Node>>,
    /// Around everything that has entered.
    hull: Option<Polyhedron>,
    /// What has entered since time last passed, and the way of the first to do so.
    waiting: Option<(Polyhedron, Arc<Trail>)>,
    growths: u32,
}

impl Bucket {
    pub(super) fn lock(&self) -> MutexGuard<'_, Contents> {
        self.contents.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Shared<'_> {
    pub(super) fn bucket(&self, discrete: &[Num]) -> Result<Arc<Bucket>, Failure> {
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

    /// Enters a set whose dead dimensions are forgotten, with its processes in order if the search sorts them.
    pub(super) fn arrive(
        &self,
        mode: &Mode,
        set: Polyhedron,
        step: Option<(&Arc<Branch>, &Arc<Trail>)>,
        lane: &mut Lane,
        observer: &impl Observer,
    ) -> Result<(), Failure> {
        match self.sorting.and_then(|sorting| sorting.sort(mode, &set)) {
            Some((discrete, set, applied)) => {
                let bucket = self.bucket(&discrete)?;
                self.enter(&bucket, set, step, Some(applied), lane, observer)
            }
            None => self.enter(&self.bucket(&mode.discrete)?, set, step, None, lane, observer),
        }
    }

    /// Most images are subsumed as they arrive, before time has to pass in them.
    pub(super) fn enter(
        &self,
        bucket: &Arc<Bucket>,
        set: Polyhedron,
        step: Option<(&Arc<Branch>, &Arc<Trail>)>,
        sorting: Option<Permutation>,
        lane: &mut Lane,
        observer: &impl Observer,
    ) -> Result<(), Failure> {
        self.steps.fetch_add(u64::from(step.is_some()), Relaxed);
        let Some(set) = self.fenced(bucket, set) else { return Ok(()) };
        let trail = || {
            Arc::new(Trail {
                mode: bucket.mode.clone(),
                step: step.map(|(branch, previous)| (branch.clone(), previous.clone())),
                sorting: sorting.clone(),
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
    pub(super) fn grow(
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
        let rough = (!bucket.is_exact).then(|| self.space.rough_closure(&bucket.mode, &entry)).flatten();
        let (closure, trail) = match rough {
            Some(set) => (Closure { settled: vec![Reached::new(set)], passing: Vec::new() }, &merged(trail)),
            None => (self.space.closure(&bucket.mode, Reached::new(entry), self.direction)?, trail),
        };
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
