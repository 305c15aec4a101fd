//! The `.mhots` language: text is lexed and parsed, imports are gathered, and one pass checks types
//! and lowers.

mod lexer;
mod lower;
mod parser;
mod print;
mod program;
mod syntax;

use crate::{Diagnostics, Model, Request};

pub use print::print_condition;

/// Reads a model from its text. `name` is the path that messages show and imports start from.
pub fn load_mhots(name: &str, text: &str, request: &Request) -> Result<Model, Diagnostics> {
    if request.config.is_some() {
        return Err(Diagnostics::unplaced("`--config` does not apply to a .mhots model"));
    }
    lower::lower(&program::gather(name, text, request)?)
}
