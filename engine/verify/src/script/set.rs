//! Sets of states that stay conditions for as long as they can.
//!
//! A condition, or the complement of a region, may hold in most of a product of locations that is
//! far too large to list. Scripts mostly use such sets to cut regions down, which needs no listing.

use polytick_ir::Term;
use polytick_symbolic::{Failure, Region, Space};

/// The states that satisfy `condition` and are not `excluded`, and those that are `included`.
#[derive(Clone)]
pub(super) struct Set {
    condition: Term,
    excluded: Region,
    included: Region,
}

impl From<Term> for Set {
    fn from(condition: Term) -> Set {
        Set { condition, excluded: Region::default(), included: Region::default() }
    }
}

impl From<Region> for Set {
    fn from(included: Region) -> Set {
        Set { included, ..Term::bool(false).into() }
    }
}

impl Set {
    pub(super) fn not(&self, space: &Space) -> Result<Set, Failure> {
        let included = space.guarded(|| Ok(self.excluded.diff(&self.included)))?;
        let excluded = if self.condition.is_true() { Region::default() } else { self.included.clone() };
        Ok(Set { condition: !self.condition, excluded, included })
    }

    pub(super) fn and(&self, other: &Set, space: &Space) -> Result<Set, Failure> {
        let condition = self.condition & other.condition;
        let (mine, theirs) = (other.cut(&self.included, space)?, self.cut(&other.included, space)?);
        space.guarded(|| {
            let excluded =
                if condition.is_false() { Region::default() } else { self.excluded.or(&other.excluded) };
            Ok(Set {
                condition,
                excluded,
                included: mine.or(&theirs).or(&self.included.and(&other.included)),
            })
        })
    }

    pub(super) fn or(&self, other: &Set, space: &Space) -> Result<Set, Failure> {
        self.not(space)?.diff(other, space)?.not(space)
    }

    pub(super) fn diff(&self, other: &Set, space: &Space) -> Result<Set, Failure> {
        self.and(&other.not(space)?, space)
    }

    /// The states of a region that satisfy the condition and are not excluded.
    fn cut(&self, region: &Region, space: &Space) -> Result<Region, Failure> {
        if self.condition.is_false() {
            return Ok(Region::default());
        }
        let within = space.restrict(region, self.condition)?;
        space.guarded(|| Ok(within.diff(&self.excluded)))
    }

    pub(super) fn is_empty(&self, space: &Space) -> Result<bool, Failure> {
        Ok(self.included.is_empty() && self.states(space)?.is_empty())
    }

    /// Lists the discrete states.
    pub(super) fn states(&self, space: &Space) -> Result<Region, Failure> {
        let satisfying = space.region(self.condition)?;
        space.guarded(|| Ok(self.included.or(&satisfying.diff(&self.excluded))))
    }

    /// The whole set as a condition over the instance.
    pub(super) fn to_condition(&self, space: &Space) -> Term {
        (self.condition & !space.condition(&self.excluded)) | space.condition(&self.included)
    }
}
