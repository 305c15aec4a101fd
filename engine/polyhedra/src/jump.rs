//! Discrete steps: images and preimages under guarded, simultaneous assignments.

use crate::integer::{Exact, Int, exactly};
use crate::system::{Status, support_of};
use crate::{Affine, Constraint, Polyhedron, Relation};

/// A relation between the points of an `n`-dimensional space. The default is the identity.
///
/// Constraints and right-hand sides read the old values and the auxiliaries. A dimension that is
/// neither assigned nor forgotten keeps its value.
#[derive(Clone, Debug, Default)]
pub struct Jump {
    /// How many further dimensions, numbered from `n` on, are chosen freely during the jump.
    pub auxiliaries: usize,
    /// What must hold for the jump to be taken.
    pub constraints: Vec<Constraint>,
    /// The new values, all given at once, and at most one per dimension.
    pub assignments: Vec<(usize, Affine)>,
    /// The dimensions that have any value afterwards, even if they are assigned.
    pub forgets: Vec<usize>,
}

impl Jump {
    /// The assignments whose effect is not forgotten.
    pub(crate) fn lasting_assignments(&self) -> impl Iterator<Item = &(usize, Affine)> {
        self.assignments.iter().filter(|(dimension, _)| !self.forgets.contains(dimension))
    }

    /// The dimensions that need not keep their value.
    pub(crate) fn written(&self) -> impl Iterator<Item = usize> {
        self.assignments.iter().map(|assignment| assignment.0).chain(self.forgets.iter().copied())
    }
}

impl Polyhedron {
    /// The points `within` the constraints that the jump leads to from this polyhedron.
    pub fn image(&self, jump: &Jump, within: &[Constraint]) -> Option<Polyhedron> {
        self.across(jump, true, within)
    }

    /// The points `within` the constraints from which the jump leads into this polyhedron.
    pub fn preimage(&self, jump: &Jump, within: &[Constraint]) -> Option<Polyhedron> {
        self.across(jump, false, within)
    }

    fn across(&self, jump: &Jump, is_forward: bool, within: &[Constraint]) -> Option<Polyhedron> {
        let only_forgets_the_unconstrained = jump.constraints.is_empty()
            && jump.assignments.is_empty()
            && jump.forgets.iter().all(|&dimension| self.support() & support_of(dimension) == 0);
        if only_forgets_the_unconstrained {
            return self.meet(within);
        }
        exactly!(Z => self.eliminate_across::<Z>(jump, is_forward, within))
    }

    /// Moves the written dimensions of this side of the jump above the auxiliaries, relates them
    /// to the other side, and eliminates them.
    fn eliminate_across<Z: Int>(
        &self,
        jump: &Jump,
        is_forward: bool,
        within: &[Constraint],
    ) -> Exact<Polyhedron> {
        let dimensions = self.dimensions();
        let written = jump.written().fold(0, |all, dimension| all | support_of(dimension));
        let shift = dimensions + jump.auxiliaries;
        let hide = |dimension: usize| {
            let is_written = written & support_of(dimension) != 0
                && (shift <= 64 || jump.written().any(|other| other == dimension));
            if is_written { shift + dimension } else { dimension }
        };
        let old = |dimension| if is_forward { hide(dimension) } else { dimension };
        let new = |dimension| if is_forward { dimension } else { hide(dimension) };

        let mut work = self.workspace::<Z>()?;
        work.system.rename(written, hide)?;
        // Forwards, an assignment only defines a dimension that nothing else mentions.
        let status = if is_forward { Status::Needed } else { Status::Fresh };
        for (dimension, value) in jump.lasting_assignments() {
            let (factor, constant) = work.system.push_form(value, old)?;
            work.system.push(new(*dimension), factor.negated()?);
            work.system.finish(constant, Relation::Equal, status)?;
        }
        work.system.add_constraints(&jump.constraints, old)?;
        work.project(dimensions)?;
        Polyhedron::finish(dimensions, &mut work, within)
    }
}
