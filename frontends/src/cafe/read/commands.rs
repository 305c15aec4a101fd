//! What stands outside modules: their definitions, other files, and the interpreter's commands.

use std::path::Path;

use polytick_ir::{Remark, Span, unknown_name};

use super::declarations::{Draft, Scope, keywords};
use super::lexer::{Cursor, Token, tokens};
use super::library::{Unit, UnitRef};
use super::prelude::TRIV;
use super::term::Terms;
use super::{Definition, Passage, Reader};
use crate::diagnostics::fail;
use crate::{Outcome, file, limits};

const COMMANDS: [&str; 18] = [
    "mod", "mod!", "mod*", "module", "module!", "module*", "make", "view", "open", "close", "select", "red",
    "reduce", "in", "input", "load", "require", "eof",
];
/// Commands that end with their line and change no module.
const IGNORED_LINES: [&str; 11] = [
    "set",
    "show",
    "sh",
    "describe",
    "desc",
    "check",
    "provide",
    "protect",
    "unprotect",
    "clean",
    "regularize",
];
/// The same, for those that end with a period.
const IGNORED_SENTENCES: [&str; 8] =
    ["apply", "parse", "exec", "execute", "bred", "breduce", "cbred", "start"];

impl Reader<'_> {
    pub(super) fn file(&mut self, name: &str, text: &str, folder: Option<&Path>, place: Span) -> Outcome<()> {
        let whole = file::register(self.sources, name, text).map_err(|cause| Remark::new(place, cause))?;
        let text = self.sources.get(whole).expect("it was just added").text.clone();
        let tokens = tokens(&text, whole)?;
        let cursor = &mut Cursor::new(&text, &tokens, whole);
        self.work += limits::WORK_PER_BYTE * text.len();
        while !["", "eof", "quit", "q"].contains(&cursor.peek()) {
            if let Some(mut scope) = self.opened.take() {
                let declared = Draft { reader: self, scope: &mut scope }.declaration(cursor)?;
                self.opened = Some(scope);
                if declared {
                    continue;
                }
            }
            if cursor.peek().starts_with('"') {
                cursor.skip_string()?;
                continue;
            }
            if cursor.rest[0].opens_comment() {
                return cursor.expected("a command");
            }
            let command = cursor.take(1)[0];
            match command.text {
                "in" | "input" | "load" | "require" => {
                    self.include(command, cursor.line(&command), folder)?
                }
                word if IGNORED_LINES.contains(&word) => self.ignore(command, cursor.line(&command)),
                word if IGNORED_SENTENCES.contains(&word) => self.ignore(command, cursor.sentence()?),
                _ => self.command(command, cursor)?,
            }
        }
        Ok(())
    }

    fn ignore(&mut self, command: Token, rest: &[Token]) {
        let span = command.span.to(rest.last().unwrap_or(&command).span);
        self.specification
            .warnings
            .push(Remark::new(span, format!("the command `{}` is ignored", command.text)));
    }

    fn command(&mut self, Token { text, span }: Token, cursor: &mut Cursor) -> Outcome<()> {
        match text {
            "mod" | "mod*" | "module" | "module*" => self.module(cursor, false)?,
            "mod!" | "module!" => self.module(cursor, true)?,
            "make" => {
                let name = cursor.name("the name of a module")?;
                cursor.expect("(")?;
                let imports = vec![self.expression(cursor, &[])?];
                self.spend(self.specification.library.weight(imports[0], false), name.span)?;
                cursor.expect(")")?;
                let unit = Unit { name: name.text.into(), imports, ..Unit::default() };
                let unit = self.specification.library.add_unit(unit);
                self.define(name, unit)?;
            }
            "view" => {
                let name = cursor.name("the name of a view")?;
                let view = self.view(cursor, &[])?;
                self.views.insert(name.text.into(), view);
            }
            "open" if self.opened.is_some() => return fail(span, "expected `close` before the next `open`"),
            "open" => self.opened = Some(self.enter(cursor)?),
            "close" if self.opened.is_none() => return fail(span, "no module is open"),
            "close" => self.opened = None,
            "select" => self.selected = Some(self.enter(cursor)?),
            "red" | "reduce" => self.reduction(span, cursor)?,
            "." => {}
            _ if text.starts_with(':') => {
                return fail(
                    span,
                    format!("`{text}` is a command of CafeOBJ's prover, which is not supported"),
                );
            }
            _ if text == "[" || keywords().any(|keyword| keyword == text) => {
                return fail(span, format!("`{text}` must stand in a module, or between `open` and `close`"));
            }
            _ => return fail(span, unknown_name("command", text, COMMANDS)),
        }
        Ok(())
    }

    fn module(&mut self, cursor: &mut Cursor, tight: bool) -> Outcome<()> {
        let name = cursor.name("the name of a module")?;
        let mut parameters = Vec::new();
        if cursor.eat("(") {
            while parameters.is_empty() || cursor.eat(",") {
                if cursor.ahead(2) == "::" && keywords().any(|keyword| keyword == cursor.peek()) {
                    cursor.take(1);
                }
                let parameter = cursor.name("the name of a parameter")?;
                cursor.expect("::")?;
                let theory = self.expression(cursor, &parameters)?;
                if theory < TRIV {
                    return fail(cursor.last, "built-in data as the theory of a parameter is not supported");
                }
                self.spend(self.specification.library.weight(theory, true), cursor.last)?;
                parameters.push(self.specification.library.parameter(parameter.text, theory));
            }
            cursor.expect(")")?;
        }
        let is_declared = cursor.eat("principal-sort") || cursor.eat("psort");
        let principal = is_declared.then(|| cursor.name("a sort")).transpose()?;
        let unit = Unit { name: name.text.into(), imports: parameters.clone(), ..Unit::default() };
        let unit = self.specification.library.add_unit(unit);
        let mut scope = Scope::new(unit, name.span);
        (scope.tight, scope.parameters) = (tight, parameters);
        let mut draft = Draft { reader: self, scope: &mut scope };
        draft.block(cursor)?;
        let principal = principal.map(|sort| draft.sort(&sort)).transpose()?;
        self.specification.library.units[unit.0].principal = principal;
        self.define(name, unit)
    }

    /// CafeOBJ would read again all that imports a module that is defined again, so that is refused.
    fn define(&mut self, Token { text, span }: Token, unit: UnitRef) -> Outcome<()> {
        if self.specification.library.named.contains_key(text) {
            self.spend(self.specification.library.units.len(), span)?;
        }
        let specification = &mut self.specification;
        let library = &mut specification.library;
        if let Some(earlier) = library.named.insert(text.into(), unit) {
            let others = library.named.values().copied().filter(|&other| other > TRIV && other != unit);
            let roots: Vec<_> =
                others.chain(self.views.values().map(|view| view.target)).chain([unit]).collect();
            let used = library.closure(&roots);
            if used.iter().any(|&old| old == earlier || old != unit && library.units[old.0].name == text) {
                return fail(
                    span,
                    format!("`{text}` is in use and cannot be defined again; give this module another name"),
                );
            }
            if let Some(at) = specification.definitions.iter().position(|earlier| earlier.name == text) {
                specification.definitions.remove(at);
                specification.warnings.push(Remark::new(span, format!("this replaces the earlier `{text}`")));
            }
        }
        let parameterised = !specification.library.parameters(unit).is_empty();
        specification.definitions.push(Definition { name: text.into(), parameterised, span });
        Ok(())
    }

    /// A module to work in, which has the variables of the one that it extends.
    fn enter(&mut self, cursor: &mut Cursor) -> Outcome<Scope> {
        let base = self.expression(cursor, &[])?;
        let library = &mut self.specification.library;
        let Unit { name, variables, .. } = &library.units[base.0];
        let (name, variables) = (name.clone(), variables.clone());
        let unit = library.add_unit(Unit { name, variables, imports: vec![base], ..Unit::default() });
        Ok(Scope::new(unit, cursor.last))
    }

    fn reduction(&mut self, start: Span, cursor: &mut Cursor) -> Outcome<()> {
        let mut own = None;
        if cursor.eat("in") {
            own = Some(self.enter(cursor)?);
            cursor.expect(":")?;
        }
        let words = cursor.sentence()?;
        let span = start.to(cursor.last);
        let (mut opened, mut selected) = (self.opened.take(), self.selected.take());
        let Some(scope) = own.as_mut().or(opened.as_mut()).or(selected.as_mut()) else {
            return fail(start, "no module is open or selected; write `red in MODULE : term .`");
        };
        let mut draft = Draft { reader: self, scope };
        draft.sort_tests(words)?;
        let module = draft.whole()?;
        (self.opened, self.selected) = (opened, selected);
        let term = Terms::new(&module, &mut self.specification.warnings).term(words, span, None)?;
        self.specification.passages.push(Passage { module, term, span });
        Ok(())
    }

    /// Reads the file that the rest of a line names. A file that was read before is not read again.
    fn include(&mut self, command: Token, line: &[Token], folder: Option<&Path>) -> Outcome<()> {
        let ([name] | [name, Token { text: ".", .. }]) = line else {
            return fail(command.span, format!("expected the name of one file after `{}`", command.text));
        };
        let written = name.text.trim_matches('"');
        let refuse = |cause: String| Remark::new(name.span, cause);
        let folder =
            folder.ok_or_else(|| refuse(format!("cannot read `{written}`: this text is not in a folder")))?;
        let mut paths =
            ["", ".cafe", ".mod"].into_iter().map(|suffix| folder.join(format!("{written}{suffix}")));
        let path = paths.find(|path| file::exists(path)).unwrap_or_else(|| folder.join(written));
        let identity =
            path.canonicalize().map_err(|error| refuse(file::failure(&path, &error.to_string())))?;
        if self.reading.contains(&identity) {
            return Err(refuse(format!("`{written}` is read from itself, directly or not")));
        }
        if self.reading.len() == limits::INCLUDES {
            return Err(refuse(format!(
                "files read one another deeper than the limit of {}",
                limits::INCLUDES
            )));
        }
        if self.given.contains(&identity) {
            return Ok(());
        }
        if self.finished.contains(&identity) {
            if command.text != "require" {
                self.specification
                    .warnings
                    .push(refuse(format!("`{written}` was read before, and is not read again")));
            }
            return Ok(());
        }
        let text = file::read(&path).map_err(refuse)?;
        self.reading.push(identity);
        self.file(&path.display().to_string(), &text, path.parent(), name.span)?;
        self.finished.extend(self.reading.pop());
        Ok(())
    }
}
