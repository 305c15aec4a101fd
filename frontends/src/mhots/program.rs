//! Gathers all that a run reads: the model, what it imports, and the texts of the request.

use std::path::{Path, PathBuf};

use ahash::AHashSet;
use polytick_ir::{Remark, Sources, Span, descend};

use super::parser::Parser;
use super::syntax::{Expr, Item, ItemKind, Name, Property, PropertyKind, Variable};
use crate::diagnostics::{Errors, fail};
use crate::{Diagnostics, Outcome, Request, file};

/// A model and a request, free of syntax errors.
#[derive(Default)]
pub(super) struct Program {
    pub name: String,
    pub sources: Sources,
    /// Each import is replaced by what it brings.
    pub items: Vec<Item>,
    /// What is asked in place of the model's properties, if anything is.
    pub candidates: Option<Vec<Item>>,
    pub overrides: Vec<Override>,
    pub init: Option<Expr>,
}

/// Another value for a constant, or none at all.
pub(super) struct Override {
    pub constant: String,
    pub value: Option<Expr>,
}

pub(super) fn gather(name: &str, text: &str, request: &Request) -> Result<Program, Diagnostics> {
    let mut reader = Reader::default();
    let path = Path::new(name);
    let items = reader.parse(name, text, Parser::file).unwrap_or_default();
    reader.program.name = items
        .iter()
        .find_map(|item| if let ItemKind::Model(name) = &item.kind { Some(name.text.clone()) } else { None })
        .unwrap_or_else(|| path.file_stem().unwrap_or_default().to_string_lossy().into_owned());
    reader.include(path, items);
    reader.read_request(request);
    reader.errors.finish(&reader.program.sources)?;
    if reader.program.items.is_empty() {
        return Err(Diagnostics::unplaced(format!("`{name}` declares nothing")));
    }
    Ok(reader.program)
}

#[derive(Default)]
struct Reader {
    program: Program,
    errors: Errors,
    /// The chain of imports that leads to the current file.
    open: Vec<PathBuf>,
    finished: AHashSet<PathBuf>,
}

impl Reader {
    fn parse<T>(&mut self, name: &str, text: &str, rule: fn(&mut Parser) -> Option<T>) -> Option<T> {
        let whole = file::register(&mut self.program.sources, name, text);
        let whole = self.errors.keep(whole.map_err(|message| Remark::new(Span::default(), message)))?;
        let text = &self.program.sources.get(whole)?.text;
        rule(&mut Parser::new(text, whole.file, &mut self.errors))
    }

    fn parse_file(&mut self, path: &Path, mention: Span) -> Outcome<Vec<Item>> {
        let text = file::read(path).map_err(|message| Remark::new(mention, message))?;
        Ok(self.parse(&path.display().to_string(), &text, Parser::file).unwrap_or_default())
    }

    fn include(&mut self, path: &Path, items: Vec<Item>) {
        self.open.push(identity(path));
        let mut is_named = false;
        for item in items {
            match &item.kind {
                ItemKind::Import(relative) => {
                    let imported =
                        descend(|| self.import(&path.with_file_name("").join(relative), item.span));
                    self.errors.keep(imported);
                }
                ItemKind::Model(_) if is_named => {
                    self.errors.report(Remark::new(item.span, "the model already has a name"));
                }
                ItemKind::Model(_) => is_named = true,
                _ => self.program.items.push(item),
            }
        }
        self.finished.extend(self.open.pop());
    }

    fn import(&mut self, path: &Path, span: Span) -> Outcome<()> {
        let identity = identity(path);
        if let Some(start) = self.open.iter().position(|open| *open == identity) {
            let cycle = self.open[start..].iter().chain([&identity]);
            let names: Vec<_> =
                cycle.map(|file| file.file_name().unwrap_or_default().to_string_lossy()).collect();
            return fail(span, format!("the imports form a cycle: {}", names.join(" -> ")));
        }
        if !self.finished.contains(&identity) {
            let items = self.parse_file(path, span)?;
            self.include(path, items);
        }
        Ok(())
    }

    fn read_request(&mut self, request: &Request) {
        for (constant, text) in &request.set {
            let value = self.parse(&format!("--set {constant}"), text, Parser::lone_expression);
            self.program.overrides.push(Override { constant: constant.trim().into(), value });
        }
        let arbitrary = request.any.iter().map(|name| Override { constant: name.trim().into(), value: None });
        self.program.overrides.extend(arbitrary);
        self.program.init =
            request.init.as_ref().and_then(|text| self.parse("--init", text, Parser::lone_expression));
        let invariants = ("invariant", &request.invariants, PropertyKind::Lemma);
        for (option, texts, kind) in [invariants, ("ltl", &request.ltl, PropertyKind::Ltl)] {
            let rule = if kind == PropertyKind::Ltl { Parser::lone_formula } else { Parser::lone_expression };
            for (position, text) in texts.iter().enumerate() {
                let Some(condition) = self.parse(&format!("--{option}"), text, rule) else { continue };
                let (text, span) = (crate::numbered(option, position), condition.span);
                let kind = ItemKind::Property(Property { name: Name { text, span }, kind, condition });
                self.program.candidates.get_or_insert_default().push(Item { kind, span });
            }
        }
        if let Some(path) = &request.lemmas {
            let read = self.read_lemmas(path);
            self.errors.keep(read);
        }
    }

    fn read_lemmas(&mut self, path: &Path) -> Outcome<()> {
        let items = self.parse_file(path, Span::default())?;
        let candidates = self.program.candidates.get_or_insert_default();
        for item in items {
            match item.kind {
                ItemKind::Property(_) => candidates.push(item),
                ItemKind::Function(_)
                | ItemKind::Variable(Variable { is_constant: true, assumption: None, .. }) => {
                    self.program.items.push(item);
                }
                _ => self.errors.report(Remark::new(
                    item.span,
                    "a file of lemmas holds only properties, `fn`, and `const` without `where`",
                )),
            }
        }
        Ok(())
    }
}

/// The same for every path to one file.
fn identity(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.into())
}
