//! The transition-constraint IR of polytick, and its reference interpreter.
//!
//! Front ends build a [`System`] out of [`Term`]s. The [`Interpreter`] says what it means, and an
//! [`Instance`] is one size of it in scalars, for engines to explore.

#![forbid(unsafe_code)]

mod check;
mod instance;
mod intern;
mod interpreter;
mod lockstep;
mod property;
pub mod script;
mod source;
mod system;
mod temporal;
mod term;
mod trace;
mod types;
mod vacuity;
mod value;

pub use check::{Check, Checked};
pub use instance::{
    Assignment, Edge, Effect, FreeRate, Instance, InstanceError, Interval, Meaning, Meeting, Motion, Process,
    Ranges, Resolved, Scalar, Seat, Stages, in_powers_of, start_from, start_where,
};
pub use instance::{Bounds, UNKNOWN, integral, take_tightest, throughout};
pub use intern::descend;
pub use interpreter::{
    Evaluator, GRID, Interpreter, MAX_DOMAIN, Options, Piece, Refusal, Rejection, combinations,
};
pub use lockstep::{Lockstep, Signal};
pub use polytick_number::{Num, ParseNumError, Polynomial, Root};
pub use property::{Claim, Property};
pub use source::{Remark, Source, Sources, Span, nearest, unknown_name};
pub use system::{
    Automaton, Component, Dynamics, Fairness, Flow, Law, Owner, Participant, Rendezvous, Role, System,
    Transition, Update, Variable,
};
pub use temporal::{Formula, Logic, Ltl, Mu, Operator, Temporal};
pub use term::{Binder, Kind, Leaves, Local, Named, Relation, Rewriter, Syntax, Term, VarId};
pub use trace::{Action, Firing, Move, Phase, State, Step, Tick, Trace};
pub use types::{Constructor, Type, TypeKind};
pub use vacuity::NO_INITIAL_STATE;
pub use value::{Place, Value};
