//! The transition-constraint IR of polytick, and its reference interpreter.
//!
//! Front ends build a [`System`] out of [`Term`]s.

#![forbid(unsafe_code)]

mod check;
mod intern;
mod property;
mod source;
mod system;
mod term;
mod types;

pub use check::{Check, Checked};
pub use intern::descend;
pub use polytick_number::{Num, ParseNumError, Polynomial, Root};
pub use property::{Claim, Property};
pub use source::{Remark, Source, Sources, Span, nearest, unknown_name};
pub use system::{
    Automaton, Component, Dynamics, Fairness, Flow, Law, Owner, Participant, Rendezvous, Role, System,
    Transition, Update, Variable,
};
pub use term::{Binder, Kind, Leaves, Local, Named, Relation, Rewriter, Term, VarId};
pub use types::{Constructor, Type, TypeKind};
