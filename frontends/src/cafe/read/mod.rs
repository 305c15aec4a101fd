//! The text of a CafeOBJ specification to flattened modules.

mod chart;
mod commands;
mod declarations;
mod equations;
mod expressions;
mod flatten;
mod lexer;
mod library;
mod morphism;
mod operators;
mod prelude;
mod term;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use ahash::{AHashMap, AHashSet};
use polytick_ir::{Remark, Sources, Span, unknown_name};

use self::declarations::Scope;
use self::expressions::Derivation;
use self::flatten::Flat;
use self::library::{Library, UnitRef};
use self::morphism::View;
use super::spec::{Expr, Module};
use crate::diagnostics::fail;
use crate::{Outcome, limits};

/// A file with those that it reads.
#[derive(Clone, Debug)]
pub struct Specification {
    /// One for each `red`, in the order of the text.
    pub passages: Vec<Passage>,
    /// What is ignored, or may not mean what it seems to.
    pub warnings: Vec<Remark>,
    definitions: Vec<Definition>,
    library: Library,
}

/// A module that the text defines.
#[derive(Clone, Debug)]
pub struct Definition {
    /// Its name.
    pub name: String,
    /// Whether it has a parameter without an argument.
    pub parameterised: bool,
    /// The place of its name.
    pub span: Span,
}

/// A term to reduce.
#[derive(Clone, Debug)]
pub struct Passage {
    /// The module as it stands at the command; the same one where nothing was declared between two.
    pub module: Arc<Module>,
    /// The term, not yet reduced.
    pub term: Expr,
    /// The place of the command.
    pub span: Span,
}

impl Specification {
    /// The modules that the text defines, in that order.
    pub fn modules(&self) -> &[Definition] {
        &self.definitions
    }

    /// The sum of some modules, with each import once.
    pub fn flatten(&self, names: &[&str]) -> Result<Module, Remark> {
        let named = &self.library.named;
        let unknown = |name| {
            Remark::new(Span::default(), unknown_name("module", name, named.keys().map(String::as_str)))
        };
        let roots = names.iter().map(|&name| named.get(name).copied().ok_or_else(|| unknown(name)));
        Flat::whole(&self.library, &roots.collect::<Result<Vec<_>, _>>()?)
    }
}

struct Reader<'a> {
    specification: Specification,
    sources: &'a mut Sources,
    views: AHashMap<String, View>,
    derived: AHashMap<Derivation, UnitRef>,
    opened: Option<Scope>,
    selected: Option<Scope>,
    /// The files that are being read, the innermost last.
    reading: Vec<PathBuf>,
    finished: AHashSet<PathBuf>,
    /// The earlier files that the caller named.
    given: Vec<PathBuf>,
    /// The steps that putting modules together may still take.
    work: usize,
}

impl Reader<'_> {
    fn spend(&mut self, steps: usize, span: Span) -> Outcome<()> {
        let Some(left) = self.work.checked_sub(steps) else {
            return fail(
                span,
                "putting these modules together takes more than the limit of work for a text of this size",
            );
        };
        self.work = left;
        Ok(())
    }
}

/// Reads a text, and the files in `folder` that it names with `in`.
pub fn read(
    name: &str,
    text: &str,
    folder: Option<&Path>,
    sources: &mut Sources,
) -> Result<Specification, Remark> {
    read_all(&[Text { name, text, folder }], sources)
}

/// A text, with the folder of the files that it names.
pub(super) struct Text<'a> {
    pub(super) name: &'a str,
    pub(super) text: &'a str,
    pub(super) folder: Option<&'a Path>,
}

/// Reads texts in order. Each may use the modules of the earlier ones, and need not name their files.
pub(super) fn read_all(texts: &[Text], sources: &mut Sources) -> Outcome<Specification> {
    let (passages, warnings, definitions) = Default::default();
    let mut reader = Reader {
        specification: Specification { passages, warnings, definitions, library: prelude::prelude() },
        sources,
        views: AHashMap::new(),
        derived: AHashMap::new(),
        opened: None,
        selected: None,
        reading: Vec::new(),
        finished: AHashSet::new(),
        given: Vec::new(),
        work: limits::BASE_WORK,
    };
    for Text { name, text, folder } in texts {
        reader.file(name, text, *folder, Span::default())?;
        reader.given.extend(folder.and(Path::new(name).canonicalize().ok()));
    }
    Ok(reader.specification)
}
