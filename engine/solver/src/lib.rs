//! The embedded solver: quantifier-free arithmetic over reals and integers, with functions.
//!
//! A leaf is a variable, a local or a time of scalar type, or a chain of accesses to a variable,
//! which is an uninterpreted function of its indices. Bounds in types are not assumed.
//!
//! The search is clause learning over an exact simplex. Its propositional core is our own rather
//! than a SAT crate's, because it stops at a partial assignment that justifies the assertions.
//! Incremental callers leave thousands of atoms behind that a given call does not need, and a core
//! that assigns every variable would send them all through the simplex.

#![forbid(unsafe_code)]

mod activity;
mod certify;
mod congruence;
mod delta;
mod encode;
mod external;
mod integers;
mod interpolate;
mod model;
mod polynomial;
mod products;
mod project;
mod relaxation;
mod relevance;
mod repair;
mod sat;
mod simplex;
mod solver;
mod squares;

pub use certify::{Certified, Uncertified, certify};
pub use external::{External, script};
pub use interpolate::{farkas, interpolant};
pub use model::Model;
pub use polytick_checker::Theory;
pub use project::project;
pub use solver::{Answer, Doubt, Solver};
