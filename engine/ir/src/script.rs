//! Programs over regions, which are sets of states of a [`System`](crate::System).
//!
//! A script names its own starting regions: the initial values and conditions of the system play no
//! part in it. A constant with a value has that value throughout.

use crate::{Span, Term, VarId};

/// A program over regions.
#[derive(Clone, Debug, Default)]
pub struct Script {
    /// The names of its region variables, which are referred to by position. Each starts empty.
    pub names: Vec<String>,
    /// What it does, in order.
    pub statements: Vec<Statement>,
}

/// A command with its place.
#[derive(Clone, Debug)]
pub struct Statement {
    /// What it does.
    pub command: Command,
    /// Where it is written.
    pub span: Span,
}

/// What a [`Statement`] does.
#[derive(Clone, Debug)]
pub enum Command {
    /// Gives a region variable a value.
    Assign(usize, Region),
    /// Prints a line.
    PrintText(String),
    /// Prints a region, location by location.
    Print {
        /// What to print.
        region: Region,
        /// The components, by position, whose locations are not told apart.
        omitted: Vec<usize>,
    },
    /// Prints how many locations and convex pieces a region has.
    PrintSize(Region),
    /// Prints a run that links a region with the start of a search, or says that there is none.
    PrintTrace {
        /// Where the run ends if the search went forward, and starts if it went backward.
        target: Region,
        /// The region variable that holds the result of an [`Operation::Reach`].
        reached: usize,
    },
    /// Runs the first block if the test holds, and the second if not.
    If(Test, Vec<Statement>, Vec<Statement>),
    /// Runs the block for as long as the test holds.
    While(Test, Vec<Statement>),
}

/// A question about regions.
#[derive(Clone, Debug)]
pub enum Test {
    /// The region has no state.
    Empty(Region),
    /// Every state of the first region is in the second.
    Subset(Region, Region),
    /// The test fails.
    Not(Box<Test>),
    /// All the tests hold.
    All(Vec<Test>),
    /// One of the tests holds.
    Any(Vec<Test>),
}

/// An expression whose value is a set of states.
#[derive(Clone, Debug)]
pub struct Region {
    /// How it is computed.
    pub operation: Operation,
    /// Where it is written.
    pub span: Span,
}

/// How a [`Region`] is computed.
#[derive(Clone, Debug)]
pub enum Operation {
    /// The states that satisfy a linear condition, whether or not they satisfy the invariants.
    Predicate(Term),
    /// The value of a region variable.
    Named(usize),
    /// The intersection.
    And(Vec<Region>),
    /// The union.
    Or(Vec<Region>),
    /// The complement.
    Not(Box<Region>),
    /// The states of the first that are not in the second.
    Diff(Box<Region>, Box<Region>),
    /// The convex pieces of the first that no single piece of the second contains.
    WeakDiff(Box<Region>, Box<Region>),
    /// The convex hull, in each location.
    Hull(Box<Region>),
    /// The region with these real variables and parameters left free.
    Hide(Vec<VarId>, Box<Region>),
    /// The region with every automaton in any location.
    ForgetLocations(Box<Region>),
    /// The states from which one transition or one time step, of no length too, leads into it.
    Pre(Box<Region>),
    /// The states to which one transition or one time step, of no length too, leads from it.
    Post(Box<Region>),
    /// The states that any number of steps link with the region.
    Reach(Direction, Box<Region>),
    /// The value at which a region variable settles.
    Iterate {
        /// The region variable.
        name: usize,
        /// Its first value.
        from: Box<Region>,
        /// Run until a round leaves the variable as it was.
        body: Vec<Statement>,
    },
}

/// Which way a search follows the steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// To the successors.
    Forward,
    /// To the predecessors.
    Backward,
}

impl Operation {
    /// The region that this computes, written at a place.
    pub fn at(self, span: Span) -> Region {
        Region { operation: self, span }
    }
}
