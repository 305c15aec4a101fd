//! The symbolic engine against the reference interpreter, the explicit engine, itself, and models
//! whose answers are known.
//!
//! `POLYTICK_SEEDS=1000..5000` tries other random models than the usual ones.

mod known;
mod ltl;
mod operators;
mod quotients;
mod support;
mod symmetry;
mod verdicts;
mod walk;
