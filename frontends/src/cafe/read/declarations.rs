//! What stands in a module or between `open` and `close`.

use std::sync::Arc;

use polytick_ir::{Span, descend, unknown_name};

use super::Reader;
use super::flatten::Flat;
use super::lexer::{Cursor, Token, outermost, position};
use super::library::{Axiom, OpDeclaration, SortDeclaration, SortRef, Unit, UnitRef};
use super::term::Terms;
use crate::Outcome;
use crate::cafe::spec::{Expr, Form, Module};
use crate::diagnostics::fail;

const IMPORTS: [&str; 8] = ["pr", "protecting", "ex", "extending", "us", "using", "inc", "including"];
const OPERATORS: [&str; 12] =
    ["op", "ops", "bop", "bops", "pred", "preds", "bpred", "bpreds", "pd", "pds", "bpd", "bpds"];
const EQUATIONS: [&str; 8] = ["eq", "beq", "ax", "bax", "ceq", "cq", "bceq", "bcq"];
const RULES: [&str; 12] =
    ["trans", "tr", "ctrans", "ctr", "btrans", "btr", "bctrans", "bctr", "rule", "rl", "crule", "crl"];
const OTHERS: [&str; 5] = ["var", "vars", "imports", "signature", "axioms"];

pub(super) fn keywords() -> impl Iterator<Item = &'static str> {
    IMPORTS.into_iter().chain(OPERATORS).chain(EQUATIONS).chain(RULES).chain(OTHERS)
}

pub(super) fn is_keyword(word: &str) -> bool {
    keywords().chain(["red", "reduce", "close"]).any(|keyword| keyword == word)
}

/// A module that is being declared.
pub(super) struct Scope {
    pub(super) unit: UnitRef,
    pub(super) tight: bool,
    pub(super) parameters: Vec<UnitRef>,
    /// Its signature and its own variables, unless an import or a subsort has outdated them.
    flat: Option<Flat>,
    /// All of it, if nothing was declared since this was last asked for.
    whole: Option<Arc<Module>>,
}

impl Scope {
    pub(super) fn new(unit: UnitRef) -> Scope {
        Scope { unit, tight: false, parameters: Vec::new(), flat: None, whole: None }
    }
}

/// Adds declarations to a module.
pub(super) struct Draft<'a, 's> {
    pub(super) reader: &'a mut Reader<'s>,
    pub(super) scope: &'a mut Scope,
}

impl Draft<'_, '_> {
    /// `{ … }`
    pub(super) fn block(&mut self, cursor: &mut Cursor) -> Outcome<()> {
        cursor.expect("{")?;
        while !cursor.eat("}") {
            if !self.declaration(cursor)? {
                return match cursor.name("a declaration or `}`")? {
                    Token { text, span } => fail(span, unknown_name("declaration", text, keywords())),
                };
            }
        }
        self.flat().map(drop)
    }

    /// Reads a declaration, if one comes next.
    pub(super) fn declaration(&mut self, cursor: &mut Cursor) -> Outcome<bool> {
        let word = cursor.peek();
        if word == "." || word.starts_with('"') {
            cursor.take(1);
            return Ok(true);
        }
        if !["[", "*"].contains(&word) && !keywords().any(|keyword| keyword == word) {
            return Ok(false);
        }
        let keyword = cursor.take(1)[0];
        match word {
            "[" => self.sorts(cursor, false)?,
            "*" => {
                cursor.expect("[")?;
                self.sorts(cursor, true)?;
                cursor.expect("*")?;
            }
            "var" | "vars" => self.variables(cursor)?,
            _ if IMPORTS.contains(&word) => self.import(cursor)?,
            _ if OPERATORS.contains(&word) => self.operators(keyword, cursor)?,
            _ if EQUATIONS.contains(&word) => self.equation(keyword, cursor)?,
            _ if RULES.contains(&word) => {
                return fail(
                    keyword.span,
                    format!("`{word}` rules are not supported; an OTS is made of equations"),
                );
            }
            _ => descend(|| self.block(cursor))?,
        }
        self.scope.whole = None;
        Ok(true)
    }

    fn unit(&mut self) -> &mut Unit {
        &mut self.reader.specification.library.units[self.scope.unit.0]
    }

    pub(super) fn flat(&mut self) -> Outcome<&mut Flat> {
        let library = &self.reader.specification.library;
        let flat = match self.scope.flat.take() {
            Some(flat) => flat,
            None => {
                let mut flat = Flat::signature(library, &[self.scope.unit])?;
                flat.add_variables(library, self.scope.unit);
                flat
            }
        };
        Ok(self.scope.flat.insert(flat))
    }

    /// The module as it stands, with only its own variables in scope.
    pub(super) fn whole(&mut self) -> Outcome<Arc<Module>> {
        if let Some(whole) = &self.scope.whole {
            return Ok(whole.clone());
        }
        let mut module = Flat::whole(&self.reader.specification.library, &[self.scope.unit])?;
        let own = self.unit().variables.clone();
        module.variables.retain(|name, _| own.iter().any(|(declared, _)| declared == name));
        Ok(self.scope.whole.insert(Arc::new(module)).clone())
    }

    pub(super) fn sort(&mut self, name: &Token) -> Outcome<SortRef> {
        let flat = self.flat()?;
        Ok(flat.sort_origin(flat.module.sort_named(name.text, name.span)?))
    }

    pub(super) fn add_operator(&mut self, declared: OpDeclaration) {
        let operator = self.reader.specification.library.add_operator(declared);
        self.unit().operators.push(operator);
        if let Some(flat) = &mut self.scope.flat {
            flat.add_operator(&self.reader.specification.library, operator);
        }
    }

    fn import(&mut self, cursor: &mut Cursor) -> Outcome<()> {
        cursor.expect("(")?;
        loop {
            let import = self.reader.expression(cursor, &self.scope.parameters)?;
            self.unit().imports.push(import);
            if !cursor.eat(",") {
                break;
            }
        }
        self.scope.flat = None;
        cursor.expect(")")
    }

    /// `A B < C, D ]`. A name that is a sort already stands for that sort.
    fn sorts(&mut self, cursor: &mut Cursor, hidden: bool) -> Outcome<()> {
        let (mut lower, mut subsorts) = (Vec::new(), Vec::new());
        loop {
            let names = cursor.until(|token| !token.is_name() || token.text == "<");
            if names.is_empty() {
                return cursor.expected("a sort");
            }
            let group =
                names.iter().map(|name| self.declare_sort(name, hidden)).collect::<Outcome<Vec<_>>>()?;
            subsorts.extend(lower.iter().flat_map(|&lower| group.iter().map(move |&upper| (lower, upper))));
            lower = match cursor.eat("<") {
                true => group,
                false if cursor.eat(",") => Vec::new(),
                false => break,
            };
        }
        if !subsorts.is_empty() {
            self.unit().subsorts.extend(subsorts);
            self.scope.flat = None;
        }
        cursor.expect("]")
    }

    fn declare_sort(&mut self, name: &Token, hidden: bool) -> Outcome<SortRef> {
        if name.text.contains('.') || !self.flat()?.module.sorts_named(name.text).is_empty() {
            return self.sort(name);
        }
        let (home, tight, span) = (self.unit().name.clone(), self.scope.tight, name.span);
        let declared = SortDeclaration { name: name.text.into(), home, hidden, tight, builtin: None, span };
        let sort = self.reader.specification.library.add_sort(declared);
        self.unit().sorts.push(sort);
        if let Some(flat) = &mut self.scope.flat {
            flat.add_sort(&self.reader.specification.library, sort);
        }
        Ok(sort)
    }

    fn variables(&mut self, cursor: &mut Cursor) -> Outcome<()> {
        let names = cursor.until(|token| !token.is_name() || token.text.contains(':'));
        if names.is_empty() || !cursor.eat(":") {
            return cursor.expected("variables and then ` : `, with a space on each side");
        }
        let sort = self.sort(&cursor.name("a sort")?)?;
        for name in names {
            let name = Arc::<str>::from(name.text);
            let flat = self.flat()?;
            flat.module.variables.insert(name.clone(), flat.sort_ids[&sort]);
            self.unit().variables.push((name, sort));
        }
        Ok(())
    }

    fn equation(&mut self, keyword: Token, cursor: &mut Cursor) -> Outcome<()> {
        let mut words = cursor.sentence()?;
        let span = keyword.span.to(cursor.last);
        let mut inert = false;
        if words.first().is_some_and(|first| first.text == "[")
            && let Some(end) = position(words, "]")
            && words.get(end + 1).is_some_and(|next| next.text == ":")
        {
            inert = words[..end].iter().any(|label| label.text == ":nonexec");
            words = &words[end + 2..];
        }
        let Some(sign) = position(words, "=") else {
            return fail(span, "this equation has no ` = ` outside parentheses");
        };
        let (left, mut right, mut condition) = (&words[..sign], &words[sign + 1..], None);
        match (condition_start(right), keyword.text.contains('c')) {
            (Some(at), true) => (right, condition) = (&right[..at], Some(&right[at + 1..])),
            (None, true) => return fail(span, format!("this `{}` has no `if`", keyword.text)),
            (_, false) => {}
        }
        let mut warnings = Vec::new();
        let flat = self.flat()?;
        let mut terms = Terms::new(&flat.module, &mut warnings);
        let (left, right) = terms.sides(left, right, span)?;
        let condition =
            condition.map(|words| terms.term(words, span, Some(flat.module.truth()))).transpose()?;
        if !inert {
            check_variables(&left, [&right].into_iter().chain(&condition))?;
        }
        let condition = condition.map(|condition| flat.tree(&condition));
        let axiom = Axiom { left: flat.tree(&left), right: flat.tree(&right), condition, inert, span };
        self.unit().axioms.push(axiom);
        self.reader.specification.warnings.append(&mut warnings);
        Ok(())
    }
}

/// The position of the `if` that no `fi` closes.
fn condition_start(words: &[Token]) -> Option<usize> {
    let mut open = Vec::new();
    for at in outermost(words) {
        match words[at].text {
            "if" => open.push(at),
            "fi" => drop(open.pop()),
            _ => {}
        }
    }
    open.first().copied()
}

/// Fails if matching the left side would leave a variable of the others without a value.
fn check_variables<'a>(left: &'a Expr, others: impl Iterator<Item = &'a Expr>) -> Outcome<()> {
    let bound: ahash::AHashSet<_> = variables([left].into_iter()).map(|(name, _)| name).collect();
    match variables(others).find(|(name, _)| !bound.contains(name)) {
        Some((name, span)) => fail(
            span,
            format!(
                "`{name}` is not on the left side; if this is no rule for rewriting, mark it `[:nonexec]:`"
            ),
        ),
        None => Ok(()),
    }
}

fn variables<'a>(terms: impl Iterator<Item = &'a Expr>) -> impl Iterator<Item = (&'a str, Span)> {
    let mut pending: Vec<_> = terms.collect();
    std::iter::from_fn(move || {
        loop {
            let term = pending.pop()?;
            match term.form() {
                Form::Variable(name) => return Some((&**name, term.span())),
                Form::Number(_) => {}
                Form::Apply(_, arguments) => pending.extend(arguments.iter().rev()),
            }
        }
    })
}
