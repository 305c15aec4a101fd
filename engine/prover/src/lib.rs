//! Proofs by induction for any number of processes, and the lemmas that they need.
//!
//! The system stays a family: its variables are arrays over the processes, and its size may be
//! open. A lemma has a base case, a case for each transition, and one for time. Quantifiers are
//! instantiated on the few processes that a case mentions, which leaves a formula for the embedded
//! solver. Lemmas are first tried on small instances, and missing ones are drawn from the model's
//! conditions, from what its flows conserve, and from the counterexamples to induction.

#![forbid(unsafe_code)]

mod binders;
mod candidates;
mod cubes;
mod falsify;
mod family;
mod flatten;
mod ground;
mod lemmas;
mod obligations;
mod places;
mod prove;
mod samples;
mod score;
mod time;
mod transitions;

pub use falsify::open_sizes;
pub use prove::{Job, Proof, Standing, induct, prove};
pub use score::{Case, Closure, LemmaScore, OpenCase, Origin};
