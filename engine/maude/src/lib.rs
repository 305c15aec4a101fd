//! A [`System`] as modules of Maude or of Real-Time Maude.
//!
//! The state is a soup of observer values. Each transition and each rendezvous is one rule, whose
//! conditions follow the stages of the reference interpreter.

#![forbid(unsafe_code)]

mod binders;
mod choice;
mod data;
mod discrete;
mod dynamics;
mod expression;
mod flows;
mod initial;
mod model;
mod modules;
mod names;
mod observers;
mod rule;
mod tick;
mod writer;

use polytick_ir::{Num, Remark, System};

type Result<T> = std::result::Result<T, Remark>;

/// Which tool the modules are for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// Core Maude. A time step has a fixed length.
    Maude,
    /// Real-Time Maude. A time step has any length, and the commands choose one.
    RealTime,
}

/// What to write.
#[derive(Clone, Debug)]
pub struct Options {
    /// The tool.
    pub dialect: Dialect,
    /// The positive length of a sampled time step.
    pub step: Num,
    /// Only states earlier than this are searched. It is later than the start.
    pub before: Option<Num>,
}

/// The result of [`export`].
#[derive(Clone, Debug)]
pub struct Export {
    /// The modules, and a search for each of the system's properties.
    pub text: String,
    /// Where the rules try a grid over a range of reals, so that a search can miss runs.
    pub warnings: Vec<Remark>,
}

/// Translates a system whose constants all have values, or says what Maude cannot express.
pub fn export(system: &System, options: &Options) -> Result<Export> {
    let model = model::Model::new(system, options)?;
    writer::Writer::new(&model).modules()
}
