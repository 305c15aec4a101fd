//! The RAISE Specification Language: applicative modules with transition systems and LTL assertions.
//!
//! The files are parsed, type checked into a [`program::Program`] without modules or overloading,
//! and that is evaluated symbolically on the state variables.

mod check;
mod lexer;
mod lower;
mod parser;
mod program;
mod syntax;

use std::path::{Path, PathBuf};

use polytick_ir::{Remark, Sources, Span};

use crate::diagnostics::{Errors, fail};
use crate::{Diagnostics, Model, Outcome, Request, candidate_name, file, limits, numbered};
use syntax::{Expr, Module};

/// The expressions of a [`Request`].
struct Asked {
    set: Vec<(String, Expr)>,
    invariants: Vec<(String, Expr)>,
    formulas: Vec<(String, Expr)>,
    init: Option<Expr>,
}

#[derive(Default)]
struct Reader {
    sources: Sources,
    /// Each after those of its context.
    modules: Vec<Module>,
    done: Vec<PathBuf>,
    open: Vec<PathBuf>,
}

pub(crate) fn load(path: &Path, request: &Request) -> Result<Model, Diagnostics> {
    request.refuse(&["--any", "--lemmas", "--config"], "an RSL model")?;
    let mut reader = Reader::default();
    let asked = reader.read(path, Span::default()).and_then(|()| reader.asked(request));
    let Reader { sources, modules, .. } = reader;
    let refusal = |error| Diagnostics { sources: sources.clone(), errors: vec![error] };
    let (asked, mut errors) = (asked.map_err(refusal)?, Errors::default());
    let program = check::check(&modules, &asked, &mut errors);
    errors.finish(&sources)?;
    let mut model = lower::lower(&program, request).map_err(refusal)?;
    model.system.sources = sources;
    Ok(model)
}

impl Reader {
    fn read(&mut self, path: &Path, mention: Span) -> Outcome<()> {
        let identity = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        if self.done.contains(&identity) {
            return Ok(());
        }
        if self.open.contains(&identity) {
            return fail(mention, format!("`{}` is in its own context", path.display()));
        }
        if self.open.len() == limits::INCLUDES {
            return fail(
                mention,
                format!("contexts are nested deeper than the limit of {}", limits::INCLUDES),
            );
        }
        let text = file::read(path).map_err(|why| Remark::new(mention, why))?;
        let module = self.parse(&path.display().to_string(), &text, parser::module)?;
        self.open.push(identity);
        for needed in &module.context {
            self.read(&path.with_file_name(format!("{}.rsl", needed.text)), needed.span)?;
        }
        self.done.extend(self.open.pop());
        self.modules.push(module);
        Ok(())
    }

    fn parse<T>(&mut self, name: &str, text: &str, parser: fn(&str, u32) -> Outcome<T>) -> Outcome<T> {
        let span =
            file::register(&mut self.sources, name, text).map_err(|why| Remark::new(Span::default(), why))?;
        parser(self.sources.get(span).map_or("", |source| &source.text), span.file)
    }

    fn asked(&mut self, request: &Request) -> Outcome<Asked> {
        let mut named =
            |option, name: String, text: &str| Ok((name, self.parse(option, text, parser::expression)?));
        let set = request
            .set
            .iter()
            .map(|(name, text)| named("--set", name.clone(), text))
            .collect::<Outcome<_>>()?;
        let invariants = request
            .invariants
            .iter()
            .enumerate()
            .map(|(at, text)| named("--invariant", candidate_name(at), text));
        let invariants = invariants.collect::<Outcome<_>>()?;
        let formulas =
            request.ltl.iter().enumerate().map(|(at, text)| named("--ltl", numbered("ltl", at), text));
        let formulas = formulas.collect::<Outcome<_>>()?;
        let init =
            request.init.as_ref().map(|text| self.parse("--init", text, parser::expression)).transpose()?;
        Ok(Asked { set, invariants, formulas, init })
    }
}
