//! The polyhedron: its stored form, its set operations and its containment test.

use std::borrow::Cow;
use std::fmt;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use polytick_number::Num;

use crate::integer::{Exact, Int, exactly};
use crate::minimise::Workspace;
use crate::point::Point;
use crate::pool::Pooled;
use crate::probe::Probe;
use crate::stored::Stored;
use crate::system::{Status, Support, System};
use crate::{Affine, Bound, Constraint, Examiner, Jump};

/// A bounding box takes two optimisations per dimension, so a polyhedron gets one only after this
/// many containment tests that its sample point let through and the simplex then refuted.
const MISSES_BEFORE_BOX: u32 = 3;

/// The infimum and the supremum along each dimension.
type BoundingBox = Box<[[Option<Num>; 2]]>;

/// A convex set of rational points that is not empty. Cheap to clone.
///
/// It is always in minimal form: the equations are in reduced echelon form, each solved for its
/// highest dimension, which no other constraint mentions; no inequality is redundant, and none
/// holds as an equation throughout.
#[derive(Clone)]
pub struct Polyhedron(Arc<Minimal>);

struct Minimal {
    dimensions: usize,
    equations: usize,
    support: Support,
    /// The equations come first, by rising leading dimension.
    system: Stored<System<i64>>,
    /// A point in the closure.
    sample: OnceLock<Stored<Point<i64>>>,
    misses: AtomicU32,
    bounding_box: OnceLock<BoundingBox>,
}

impl Polyhedron {
    /// The whole space.
    pub fn universe(dimensions: usize) -> Polyhedron {
        Polyhedron::from_minimal(dimensions, &mut System::<i64>::default())
    }

    /// The points that satisfy all constraints, if there are any.
    pub fn new(dimensions: usize, constraints: &[Constraint]) -> Option<Polyhedron> {
        exactly!(Z => Polyhedron::finish(dimensions, &mut Workspace::<Z>::take(), constraints))
    }

    fn from_minimal<Z: Int>(dimensions: usize, system: &mut System<Z>) -> Polyhedron {
        let mut rows = std::mem::take(&mut system.rows);
        rows.sort_by_key(|row| if row.is_equation() { system.leading(row).dimension } else { usize::MAX });
        debug_assert!(
            rows.iter().all(|row| system.leading(row).dimension < dimensions),
            "a dimension is unknown"
        );
        system.rows = rows;
        Polyhedron(Arc::new(Minimal {
            dimensions,
            equations: system.rows.partition_point(|row| row.is_equation()),
            support: system.rows.iter().fold(0, |all, row| all | row.support),
            system: Stored::new::<Z>(system),
            sample: OnceLock::new(),
            misses: AtomicU32::new(0),
            bounding_box: OnceLock::new(),
        }))
    }

    /// The points of a workspace that lie within some more constraints.
    pub(crate) fn finish<Z: Int>(
        dimensions: usize,
        work: &mut Workspace<Z>,
        within: &[Constraint],
    ) -> Exact<Polyhedron> {
        work.system.add_constraints(within, |dimension| dimension)?;
        work.minimise()?;
        Ok(Polyhedron::from_minimal(dimensions, &mut work.system))
    }

    #[inline]
    pub(crate) fn system<Z: Int>(&self) -> Exact<Cow<'_, System<Z>>> {
        self.0.system.view::<Z>()
    }

    pub(crate) fn workspace<Z: Int>(&self) -> Exact<Pooled<Workspace<Z>>> {
        let mut work = Workspace::take();
        work.system.copy_from(&*self.system()?);
        Ok(work)
    }

    pub(crate) fn probe<Z: Int>(&self) -> Exact<Pooled<Probe<Z>>> {
        Ok(Probe::new(&*self.system()?, self.dimensions()))
    }

    pub(crate) fn support(&self) -> Support {
        self.0.support
    }

    pub(crate) fn equation_count(&self) -> usize {
        self.0.equations
    }

    pub(crate) fn is_shared_with(&self, other: &Polyhedron) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    pub(crate) fn has_sample(&self) -> bool {
        self.0.sample.get().is_some()
    }

    #[inline]
    pub(crate) fn sample_or(
        &self,
        find: impl FnOnce() -> Exact<Stored<Point<i64>>>,
    ) -> Exact<&Stored<Point<i64>>> {
        match self.0.sample.get() {
            Some(sample) => Ok(sample),
            None => find().map(|found| self.0.sample.get_or_init(|| found)),
        }
    }

    /// The number of dimensions of the space.
    pub fn dimensions(&self) -> usize {
        self.0.dimensions
    }

    /// The constraints of the minimal form, equations first.
    pub fn constraints(&self) -> Vec<Constraint> {
        match &self.0.system {
            Stored::Narrow(system) => system.constraints(),
            Stored::Wide(system) => system.constraints(),
        }
    }

    /// The number of constraints in the minimal form.
    pub fn constraint_count(&self) -> usize {
        match &self.0.system {
            Stored::Narrow(system) => system.rows.len(),
            Stored::Wide(system) => system.rows.len(),
        }
    }

    /// The size of the largest coefficient or constant, to within one bit.
    pub fn bits(&self) -> u64 {
        match &self.0.system {
            Stored::Narrow(system) => system.bits().into(),
            Stored::Wide(system) => system.bits().into(),
        }
    }

    /// Whether a point belongs to the polyhedron.
    pub fn contains_point(&self, point: &[Num]) -> bool {
        match &self.0.system {
            Stored::Narrow(system) => system.holds_at(point),
            Stored::Wide(system) => system.holds_at(point),
        }
    }

    /// Prepares for many questions about this polyhedron.
    pub fn examiner(&self) -> Examiner {
        Examiner::new(self.clone())
    }

    /// The infimum and the supremum of a form, where they are finite.
    pub fn bounds(&self, form: &Affine) -> (Option<Bound>, Option<Bound>) {
        self.examiner().bounds(form)
    }

    /// The points that also satisfy the constraints, if there are any.
    pub fn meet(&self, constraints: &[Constraint]) -> Option<Polyhedron> {
        if constraints.is_empty() {
            return Some(self.clone());
        }
        exactly!(Z => Polyhedron::finish(self.dimensions(), &mut *self.workspace::<Z>()?, constraints))
    }

    /// Whether some point satisfies the constraints. Cheaper than [`meet`](Self::meet).
    pub fn meets(&self, constraints: &[Constraint]) -> bool {
        let solved = exactly!(Z => {
            let mut work = self.workspace::<Z>()?;
            work.system.add_constraints(constraints, |dimension| dimension)?;
            work.require_solution()
        });
        solved.is_some()
    }

    fn workspace_with<Z: Int>(&self, other: &Polyhedron) -> Exact<Pooled<Workspace<Z>>> {
        debug_assert_eq!(self.dimensions(), other.dimensions());
        let (mut work, added) = (self.workspace::<Z>()?, other.system::<Z>()?);
        for row in &added.rows {
            work.system.push_scaled(added.terms(row), &1.into(), |dimension| dimension)?;
            work.system.finish(row.constant.clone(), row.relation, Status::Fresh)?;
        }
        Ok(work)
    }

    /// The common points, if there are any.
    pub fn intersection(&self, other: &Polyhedron) -> Option<Polyhedron> {
        exactly!(Z => Polyhedron::finish(self.dimensions(), &mut *self.workspace_with::<Z>(other)?, &[]))
    }

    /// Whether there is a common point. Cheaper than [`intersection`](Self::intersection).
    pub fn intersects(&self, other: &Polyhedron) -> bool {
        exactly!(Z => self.workspace_with::<Z>(other)?.require_solution()).is_some()
    }

    /// The points that differ from one of the polyhedron in the given dimensions at most.
    pub fn forget(&self, dimensions: &[usize]) -> Polyhedron {
        let jump = Jump { forgets: dimensions.to_vec(), ..Jump::default() };
        // Only an interruption leaves no image.
        self.image(&jump, &[]).unwrap_or_else(|| self.clone())
    }

    /// The points outside `other`, as disjoint pieces.
    pub fn minus(&self, other: &Polyhedron) -> Vec<Polyhedron> {
        if !self.intersects(other) {
            return vec![self.clone()];
        }
        let mut examiner = self.examiner();
        let mut cuts = other.constraints();
        cuts.retain(|cut| examiner.judge(cut).is_none());
        let mut pieces = Vec::new();
        for position in 0..cuts.len() {
            let cut = cuts[position].clone();
            for negation in cut.negations() {
                cuts[position] = negation;
                pieces.extend(self.meet(&cuts[..=position]));
            }
            cuts[position] = cut;
        }
        pieces
    }

    /// Whether `smaller` is a subset.
    pub fn contains(&self, smaller: &Polyhedron) -> bool {
        if smaller.is_plainly_not_within(self) {
            return false;
        }
        let had_sample = smaller.has_sample();
        let is_subset = smaller.examiner().is_within(self);
        if had_sample && !is_subset {
            self.note_miss();
            smaller.note_miss();
        }
        is_subset
    }

    fn note_miss(&self) {
        if self.0.misses.fetch_add(1, Relaxed) == MISSES_BEFORE_BOX {
            let mut examiner = self.examiner();
            let sides = (0..self.dimensions()).map(|dimension| {
                let (lower, upper) = examiner.bounds(&Affine::dimension(dimension));
                [lower, upper].map(|bound| bound.map(|bound| bound.value))
            });
            self.0.bounding_box.get_or_init(|| sides.collect());
        }
    }

    /// Whether what is cached already shows that this is no subset of `larger`.
    #[inline]
    pub(crate) fn is_plainly_not_within(&self, larger: &Polyhedron) -> bool {
        debug_assert_eq!(self.dimensions(), larger.dimensions());
        let escapes = |sample: &Stored<Point<i64>>| {
            exactly!(Z => sample.view::<Z>()?.escapes(&*larger.system::<Z>()?)) == Some(true)
        };
        let boxes = || self.0.bounding_box.get().zip(larger.0.bounding_box.get());
        larger.0.support & !self.0.support != 0
            || larger.0.equations > self.0.equations
            || self.0.sample.get().is_some_and(escapes)
            || boxes().is_some_and(|(inner, outer)| sticks_out(inner, outer))
    }
}

fn sticks_out(inner: &BoundingBox, outer: &BoundingBox) -> bool {
    inner.iter().zip(outer).any(|([low, high], [floor, ceiling])| {
        low < floor || ceiling.as_ref().is_some_and(|ceiling| high.as_ref().is_none_or(|high| high > ceiling))
    })
}

impl fmt::Debug for Polyhedron {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_set().entries(self.constraints()).finish()
    }
}
