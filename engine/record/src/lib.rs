//! States, steps and runs in the names of their model: as text, as tables, and in the stored JSON form.
//!
//! A [`Notation`] turns a [`Trace`](polytick_ir::Trace) into [`Entry`]s, which hold only text, and
//! turns them back by running them on the reference interpreter. Reading trusts nothing: whatever
//! it hands to the interpreter has been looked up in the system.

#![forbid(unsafe_code)]

mod action;
mod command;
mod constants;
mod document;
mod entry;
mod events;
mod replay;
mod sheet;
mod state;
mod syntax;
mod table;
mod value;

pub use command::commands;
pub use constants::Constant;
pub use document::{Inputs, Recording, SCHEMA, Snapshot, StoredRun};
pub use entry::{Delay, Entry};
pub use replay::Misfit;
pub use sheet::{text_cell, value_cell, write_csv};
pub use table::{changes, table};
pub use value::{read_value, show_value};

use polytick_ir::{Interpreter, System};

/// Values as text, by the names of their places, in the order in which they are shown.
pub type Fields = indexmap::IndexMap<String, String>;

/// Writes and reads the states, steps and runs of one system.
#[derive(Clone, Copy)]
pub struct Notation<'a> {
    system: &'a System,
    interpreter: Interpreter<'a>,
}

impl<'a> Notation<'a> {
    /// The notation of this system.
    pub fn new(system: &'a System) -> Notation<'a> {
        Notation::restarted(system, system)
    }

    /// The notation of `system`, for the runs of a copy that only starts elsewhere. A start may pin a
    /// symbolic parameter down, and its value is still shown.
    pub fn restarted(system: &'a System, copy: &'a System) -> Notation<'a> {
        Notation { system, interpreter: Interpreter::new(copy) }
    }
}
