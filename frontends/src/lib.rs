//! The input languages of polytick: each is parsed, checked and lowered to a [`System`].

#![forbid(unsafe_code)]

pub mod cafe;
mod definedness;
mod diagnostics;
mod file;
mod horn;
mod hybrid;
pub mod limits;
mod mhots;
mod writes;

use std::path::{Path, PathBuf};

use polytick_ir::script::Script;
use polytick_ir::{Checked, Remark, System};

pub use diagnostics::Diagnostics;
pub use horn::load_horn;
pub use mhots::{load_mhots, print_condition};

/// A step of reading a model, which stops at its first error.
type Outcome<T> = Result<T, Remark>;

/// What the caller changes about a model, or asks of it.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// Constants by name, each with the expression that replaces its value.
    pub set: Vec<(String, String)>,
    /// Constants that lose their value.
    pub any: Vec<String>,
    /// Candidates named `invariant`, `invariant2` and so on, in place of the model's properties.
    pub invariants: Vec<String>,
    /// A file of properties, in place of the model's.
    pub lemmas: Option<PathBuf>,
    /// A condition on the states to start from.
    pub init: Option<String>,
    /// The query, for languages that keep it in a file of its own.
    pub config: Option<PathBuf>,
}

/// A model, ready for an engine.
#[derive(Clone, Debug)]
pub struct Model {
    /// The system with its properties.
    pub system: System,
    /// [`Request::init`], lowered and not yet applied.
    pub init: Option<Checked>,
    /// What the model computes over regions, besides asking for its properties.
    pub script: Option<Script>,
}

/// Reads a model in the language that the extension of its path names.
pub fn load(path: &Path, request: &Request) -> Result<Model, Diagnostics> {
    let name = path.display().to_string();
    match path.extension().map(|extension| extension.to_ascii_lowercase()) {
        Some(extension) if extension == "mhots" => {
            load_mhots(&name, &file::read(path).map_err(Diagnostics::unplaced)?, request)
        }
        Some(extension) if extension == "pha" => hybrid::PHAVER.load(path, request),
        Some(extension) if extension == "xml" => hybrid::SPACEEX.load(path, request),
        Some(extension) if extension == "hy" => hybrid::HYTECH.load(path, request),
        Some(extension) if extension == "smt2" => {
            load_horn(&name, &file::read(path).map_err(Diagnostics::unplaced)?, request)
        }
        _ => Err(Diagnostics::unplaced(format!(
            "cannot tell the language of `{name}`: the name of a model ends in `.mhots`, `.pha`, `.xml`, `.hy` or `.smt2`"
        ))),
    }
}
