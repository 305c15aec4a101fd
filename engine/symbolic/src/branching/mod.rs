//! Questions about the tree of runs: the mu-calculus, games, and the quotients that closures give.
//!
//! All of them work within a universe that no step leaves, so that complements are finite.

mod closures;
mod games;
mod mu;

pub use closures::{Quotient, bisimilarity, trace_equivalence};
pub use games::{Objective, Rule, Solution, solve_game};
pub use mu::satisfying;

use ahash::AHashSet;
use polytick_polyhedra::Polyhedron;

use crate::jumps::BranchKind;
use crate::mode::fixed;
use crate::{Direction, Failure, Region, Space};

impl Space<'_> {
    /// All states that satisfy the invariants, of the discrete states that steps lead to from the initial
    /// ones when the reals may be anything.
    pub fn universe(&self) -> Result<Region, Failure> {
        if self.instance.positive_dwell {
            return Err(Failure::unsupported("regions do not say whether a state must still dwell"));
        }
        let (mut universe, mut seen, mut fresh) = (Region::default(), AHashSet::new(), self.initial()?);
        while !fresh.is_empty() {
            let mut anywhere = Region::default();
            for (discrete, _) in fresh.parts().filter(|(discrete, _)| seen.insert((*discrete).clone())) {
                if self.guarded(|| self.branches(discrete))?.iter().any(|it| it.kind == BranchKind::Outgrows)
                {
                    return Err(Failure::unsupported(
                        "a sequence may grow past the room that regions have for it",
                    ));
                }
                anywhere.insert(discrete.clone(), Polyhedron::universe(self.slots.dimensions.len()));
            }
            let typed =
                polytick_ir::Term::all(self.instance.variables.iter().map(|it| it.term.within_type()));
            let added = self.restrict(&self.admissible(&anywhere)?, typed)?;
            fresh = self.after_jump(&added, Direction::Forward)?;
            added.sets().for_each(|(discrete, set)| universe.insert(discrete, set));
        }
        Ok(universe)
    }

    /// Whether a region is seen to have a state. One that is not empty may have none, since a parameter that
    /// is an integer with no range takes all real values in it.
    pub fn has_evident_state(&self, region: &Region) -> Result<bool, Failure> {
        let dimensions = &self.slots.dimensions;
        let has_whole_point = |set: Polyhedron| {
            let mut integers = (0..dimensions.len()).filter(|at| dimensions[*at].ty().is_integer());
            let rounded = integers.try_fold(set, |set, at| {
                let near = &set.point()[at];
                [near.floor(), near.ceil()].iter().find_map(|whole| set.meet(&[fixed(at, whole)]))
            });
            rounded.is_some()
        };
        self.guarded(|| Ok(region.sets().any(|(_, set)| has_whole_point(set))))
    }

    /// The states of a universe from which one step leads into a region.
    fn pre_within(&self, universe: &Region, region: &Region) -> Result<Region, Failure> {
        let before = self.pre(region)?;
        self.guarded(|| Ok(before.and(universe).simplified()))
    }
}

impl Region {
    fn closure(&self) -> Region {
        Region::from_sets(self.sets().filter_map(|(discrete, set)| {
            let sides: Vec<_> =
                set.constraints().iter().map(polytick_polyhedra::Constraint::closure).collect();
            Some((discrete, Polyhedron::new(set.dimensions(), &sides)?))
        }))
    }

    fn simplified(&self) -> Region {
        Region::of(self.parts().map(|(discrete, sets)| (discrete.clone(), sets.simplified())))
    }
}
