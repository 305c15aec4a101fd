//! What stands in a module or between `open` and `close`.

use std::sync::Arc;

use ahash::AHashSet;
use polytick_ir::{Span, unknown_name};

use super::Reader;
use super::flatten::Flat;
use super::lexer::{Cursor, Token};
use super::library::{OpDeclaration, SortDeclaration, SortRef, Unit, UnitRef};

use crate::Outcome;
use crate::cafe::spec::Module;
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
    /// The place of its latest declaration.
    place: Span,
    /// Its signature and its own variables, unless an import has outdated them.
    flat: Option<Flat>,
    /// Whether a subsort has outdated the operators there.
    reordered: bool,
    /// All of it, if nothing was declared since this was last asked for.
    whole: Option<Arc<Module>>,
}

impl Scope {
    pub(super) fn new(unit: UnitRef, place: Span) -> Scope {
        Scope { unit, tight: false, parameters: Vec::new(), place, flat: None, reordered: false, whole: None }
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
                let Token { text, span } = cursor.name("a declaration or `}`")?;
                return fail(span, unknown_name("declaration", text, keywords()));
            }
        }
        self.flat().map(drop)
    }

    /// Reads a declaration, if one comes next.
    pub(super) fn declaration(&mut self, cursor: &mut Cursor) -> Outcome<bool> {
        let word = cursor.peek();
        if word.starts_with('"') {
            return cursor.skip_string().map(|()| true);
        }
        if cursor.eat(".") {
            return Ok(true);
        }
        if !["[", "*"].contains(&word) && !keywords().any(|keyword| keyword == word) {
            return Ok(false);
        }
        let keyword = cursor.take(1)[0];
        self.scope.place = keyword.span;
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
            _ => cursor.nested(|cursor| self.block(cursor))?,
        }
        self.scope.whole = None;
        Ok(true)
    }

    pub(super) fn unit(&mut self) -> &mut Unit {
        &mut self.reader.specification.library.units[self.scope.unit.0]
    }

    /// The signature, of which only the sorts are sure to be up to date.
    pub(super) fn flat(&mut self) -> Outcome<&mut Flat> {
        let flat = match self.scope.flat.take() {
            Some(flat) => flat,
            None => {
                self.spend(false)?;
                let library = &self.reader.specification.library;
                let mut flat = Flat::signature(library, &[self.scope.unit])?;
                flat.add_variables(library, self.scope.unit);
                self.scope.reordered = false;
                flat
            }
        };
        Ok(self.scope.flat.insert(flat))
    }

    /// The signature to parse terms by.
    pub(super) fn grammar(&mut self) -> Outcome<&mut Flat> {
        self.scope.flat.take_if(|_| self.scope.reordered);
        self.flat()
    }

    fn spend(&mut self, equations: bool) -> Outcome<()> {
        let steps = self.reader.specification.library.weight(self.scope.unit, equations);
        self.reader.spend(steps, self.scope.place)
    }

    /// The module as it stands, with only its own variables in scope.
    pub(super) fn whole(&mut self) -> Outcome<Arc<Module>> {
        if let Some(whole) = &self.scope.whole {
            return Ok(whole.clone());
        }
        self.spend(true)?;
        let mut module = Flat::whole(&self.reader.specification.library, &[self.scope.unit])?;
        let own: AHashSet<_> = self.unit().variables.iter().map(|(name, _)| name).collect();
        module.variables.retain(|name, _| own.contains(name));
        Ok(self.scope.whole.insert(Arc::new(module)).clone())
    }

    pub(super) fn sort(&mut self, name: &Token) -> Outcome<SortRef> {
        let flat = self.flat()?;
        Ok(flat.sort_origin(flat.module.sort_named(name.text, name.span)?))
    }

    /// Gives whether it is new; CafeOBJ ignores a second declaration of a rank.
    pub(super) fn add_operator(&mut self, declared: OpDeclaration) -> Outcome<bool> {
        if self.flat()?.declared.contains(&(declared.name.clone(), declared.sorts.clone())) {
            return Ok(false);
        }
        let operator = self.reader.specification.library.add_operator(declared);
        self.unit().operators.push(operator);
        self.scope.whole = None;
        if let Some(flat) = &mut self.scope.flat {
            flat.add_operator(&self.reader.specification.library, operator);
        }
        Ok(true)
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
        let mut lower = Vec::new();
        loop {
            let names = cursor.until(|token| !token.is_name() || token.text == "<");
            if names.is_empty() {
                return cursor.expected("a sort");
            }
            let group =
                names.iter().map(|name| self.declare_sort(name, hidden)).collect::<Outcome<Vec<_>>>()?;
            self.reader.spend(lower.len() * group.len(), cursor.last)?;
            for (low, high) in lower.iter().flat_map(|&low| group.iter().map(move |&high| (low, high))) {
                let flat = self.flat()?;
                flat.add_subsort(flat.sort_ids[&low], flat.sort_ids[&high])?;
                self.unit().subsorts.push((low, high));
                self.scope.reordered = true;
            }
            lower = match cursor.eat("<") {
                true => group,
                false if cursor.eat(",") => Vec::new(),
                false => break,
            };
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
            flat.add_sort(&self.reader.specification.library, sort)?;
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
}
