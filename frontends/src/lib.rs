//! The input languages of polytick: each is parsed, checked and lowered to a [`System`].

#![forbid(unsafe_code)]

pub mod cafe;
mod cod;
mod definedness;
mod diagnostics;
mod file;
mod horn;
mod hybrid;
pub mod limits;
mod mhots;
mod products;
mod rsl;
mod tck;
mod writes;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use polytick_ir::script::Script;
use polytick_ir::{Checked, Remark, System};

pub use cafe::load_cafe;
pub use cod::load_cod;
pub use diagnostics::Diagnostics;
pub use file::{depend_on, observe_files, read as read_text};
pub use horn::load_horn;
pub use mhots::{load_mhots, print_condition};
pub use tck::load_tck;

/// The constant that is the number of processes, where a language leaves that open.
pub const PROCESSES: &str = "processes";

/// A step of reading a model, which stops at its first error.
type Outcome<T> = Result<T, Remark>;

/// What the caller changes about a model, or asks of it.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// Constants by name, each with the expression that replaces its value.
    pub set: Vec<(String, String)>,
    /// Constants that lose their value.
    pub any: Vec<String>,
    /// The properties that will be asked, for languages in which others than the usual ones may be.
    pub properties: Vec<String>,
    /// Candidates named `invariant`, `invariant2` and so on, in place of the model's properties.
    pub invariants: Vec<String>,
    /// Formulas named `ltl`, `ltl2` and so on, likewise.
    pub ltl: Vec<String>,
    /// A file of properties, in place of the model's.
    pub lemmas: Option<PathBuf>,
    /// A condition on the states to start from.
    pub init: Option<String>,
    /// The query, for languages that keep it in a file of its own.
    pub config: Option<PathBuf>,
    /// The labels of a TChecker model that must never hold at once: the property `forbidden`.
    pub labels: Vec<String>,
}

impl Request {
    /// Fails at the first of these options that is given, since `language` has no use for them.
    fn refuse(&self, options: &[&str], language: &str) -> Result<(), Diagnostics> {
        let all = [
            ("--set", !self.set.is_empty()),
            ("--any", !self.any.is_empty()),
            ("--invariant", !self.invariants.is_empty()),
            ("--lemmas", self.lemmas.is_some()),
            ("--init", self.init.is_some()),
            ("--config", self.config.is_some()),
        ];
        debug_assert!(options.iter().all(|option| all.iter().any(|(known, _)| known == option)));
        match all.into_iter().find(|(option, is_given)| *is_given && options.contains(option)) {
            Some((option, _)) => {
                Err(Diagnostics::unplaced(format!("`{option}` does not apply to {language}")))
            }
            None => Ok(()),
        }
    }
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
    /// The CafeOBJ specification that it was lowered from.
    pub ots: Option<Arc<cafe::Ots>>,
    /// What was left out, or may not mean what it seems to.
    pub warnings: Vec<Remark>,
}

impl Model {
    fn of(system: System) -> Model {
        Model { system, init: None, script: None, ots: None, warnings: Vec::new() }
    }

    /// The system that `fill` builds, named after the file at `path`.
    fn read(path: &str, fill: impl FnOnce(&mut System) -> Outcome<()>) -> Result<Model, Diagnostics> {
        let stem = Path::new(path).file_stem().unwrap_or_default();
        let mut system = System { name: stem.to_string_lossy().into_owned(), ..System::default() };
        match fill(&mut system) {
            Ok(()) => Ok(Model::of(system)),
            Err(error) => Err(Diagnostics { sources: system.sources, errors: vec![error] }),
        }
    }
}

/// What the candidate at this position among [`Request::invariants`] is called.
fn candidate_name(position: usize) -> String {
    numbered("invariant", position)
}

fn numbered(stem: &str, position: usize) -> String {
    if position == 0 { stem.into() } else { format!("{stem}{}", position + 1) }
}

/// Reads a model in the language that the extension of its path names.
pub fn load(path: &Path, request: &Request) -> Result<Model, Diagnostics> {
    let name = path.display().to_string();
    match path.extension().map(|extension| extension.to_ascii_lowercase()) {
        Some(extension) if extension == "tck" && request.ltl.is_empty() => {
            load_tck(&name, &file::read(path).map_err(Diagnostics::unplaced)?, request)
        }
        extension if !request.labels.is_empty() && extension.as_ref().is_none_or(|it| it != "tck") => {
            Err(Diagnostics::unplaced("`--labels` needs a .tck model"))
        }
        Some(extension) if extension == "mhots" => {
            load_mhots(&name, &file::read(path).map_err(Diagnostics::unplaced)?, request)
        }
        Some(extension) if extension == "rsl" => rsl::load(path, request),
        _ if !request.ltl.is_empty() => Err(Diagnostics::unplaced("`--ltl` needs a .mhots or .rsl model")),
        Some(extension) if extension == "cafe" => {
            load_cafe(&name, &file::read(path).map_err(Diagnostics::unplaced)?, path.parent(), request)
        }
        Some(extension) if extension == "cod" => {
            load_cod(&name, &file::read(path).map_err(Diagnostics::unplaced)?, request)
        }
        Some(extension) if extension == "pha" => hybrid::PHAVER.load(path, request),
        Some(extension) if extension == "xml" => hybrid::SPACEEX.load(path, request),
        Some(extension) if extension == "hy" => hybrid::HYTECH.load(path, request),
        Some(extension) if extension == "smt2" => {
            load_horn(&name, &file::read(path).map_err(Diagnostics::unplaced)?, request)
        }
        _ => Err(Diagnostics::unplaced(format!(
            "cannot tell the language of `{name}`: the name of a model ends in `.mhots`, `.cafe`, `.rsl`, `.cod`, `.tck`, `.pha`, `.xml`, `.hy` or `.smt2`"
        ))),
    }
}
