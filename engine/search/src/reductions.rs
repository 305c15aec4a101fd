//! The ways in which a search may merge or leave out states without changing a verdict.

use std::fmt;

/// One exact reduction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reduction {
    /// Variables that nothing depends on are left out.
    Slicing,
    /// A variable has one value wherever it is written before it is read.
    DeadVariables,
    /// Only the linear combinations that guards and properties can tell apart are kept.
    Lumping,
    /// A state covers the same state at a later time.
    TimeDominance,
    /// States that reach each other in no time are one.
    ZeroTime,
    /// States that differ by an exchange of like processes are one.
    Symmetry,
    /// Of steps that commute, only some orders are followed.
    PartialOrder,
}

impl Reduction {
    /// Each with the name that options and reports use.
    pub const NAMED: [(Reduction, &str); 7] = [
        (Reduction::Slicing, "slicing"),
        (Reduction::DeadVariables, "dead-variables"),
        (Reduction::Lumping, "lumping"),
        (Reduction::TimeDominance, "time-dominance"),
        (Reduction::ZeroTime, "zero-time"),
        (Reduction::Symmetry, "symmetry"),
        (Reduction::PartialOrder, "partial-order"),
    ];
}

/// A set of reductions; the default is none.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Reductions(u8);

impl Reductions {
    /// Every one.
    pub const ALL: Reductions = Reductions((1 << Reduction::NAMED.len()) - 1);

    /// Whether it has this one.
    pub fn has(self, reduction: Reduction) -> bool {
        self.0 & (1 << reduction as u8) != 0
    }

    /// The set with this one, or without it.
    pub fn with(self, reduction: Reduction, is_in: bool) -> Reductions {
        Reductions((self.0 & !(1 << reduction as u8)) | (u8::from(is_in) << reduction as u8))
    }

    /// The names of its members.
    pub fn names(self) -> Vec<&'static str> {
        Reduction::NAMED.iter().filter(|(reduction, _)| self.has(*reduction)).map(|(_, name)| *name).collect()
    }
}

impl FromIterator<Reduction> for Reductions {
    fn from_iter<I: IntoIterator<Item = Reduction>>(members: I) -> Reductions {
        members.into_iter().fold(Reductions::default(), |set, member| set.with(member, true))
    }
}

impl fmt::Debug for Reductions {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.names().fmt(f)
    }
}
