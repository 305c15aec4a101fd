//! Module expressions: names, sums, arguments, views and renamings.

use polytick_ir::{Span, unknown_name};

use super::Reader;
use super::lexer::Cursor;
use super::library::{Unit, UnitRef};
use super::morphism::{Mapping, View};
use super::operators::operator_name;
use super::prelude::UNSUPPORTED;
use crate::Outcome;
use crate::diagnostics::fail;

const DERIVED: &str =
    "a view that maps an operator to a term is not supported; define an operator for the term";

/// A module made from others. Made twice, it is the same module.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Derivation {
    Sum(Vec<UnitRef>),
    Instance(UnitRef, Vec<(UnitRef, View)>),
    Renamed(UnitRef, Mapping),
}

impl Reader<'_> {
    /// A module expression, in which the names of `parameters` are modules too.
    pub(super) fn expression(&mut self, cursor: &mut Cursor, parameters: &[UnitRef]) -> Outcome<UnitRef> {
        let mut summands = vec![self.summand(cursor, parameters)?];
        while cursor.eat("+") {
            summands.push(self.summand(cursor, parameters)?);
        }
        match summands[..] {
            [only] => Ok(only),
            _ => self.derive(Derivation::Sum(summands), cursor.last),
        }
    }

    fn summand(&mut self, cursor: &mut Cursor, parameters: &[UnitRef]) -> Outcome<UnitRef> {
        let mut unit = if cursor.eat("(") {
            let unit = cursor.nested(|cursor| self.expression(cursor, parameters))?;
            cursor.expect(")")?;
            unit
        } else {
            let name = cursor.name("the name of a module")?;
            // A renaming may follow without a space, as in `LIST*{`.
            match name.text.strip_suffix('*').filter(|_| cursor.peek() == "{") {
                Some(bare) => {
                    let unit = self.module_named(bare, name.span, parameters)?;
                    self.renaming(cursor, unit)?
                }
                None => self.module_named(name.text, name.span, parameters)?,
            }
        };
        loop {
            unit = match (cursor.peek(), cursor.ahead(1)) {
                ("(", _) => cursor.nested(|cursor| self.arguments(cursor, unit, parameters))?,
                ("*", "{") => {
                    cursor.take(1);
                    self.renaming(cursor, unit)?
                }
                _ => return Ok(unit),
            };
        }
    }

    fn module_named(&self, name: &str, span: Span, parameters: &[UnitRef]) -> Outcome<UnitRef> {
        let library = &self.specification.library;
        let parameter = parameters.iter().find(|parameter| library.units[parameter.0].name == name);
        match parameter.or_else(|| library.named.get(name)) {
            Some(&unit) => Ok(unit),
            None if UNSUPPORTED.contains(&name) => {
                fail(span, format!("the built-in module `{name}` is not supported"))
            }
            None => fail(span, unknown_name("module", name, library.named.keys().map(String::as_str))),
        }
    }

    fn renaming(&mut self, cursor: &mut Cursor, unit: UnitRef) -> Outcome<UnitRef> {
        let start = cursor.last;
        let mapping = mapping(cursor)?;
        self.derive(Derivation::Renamed(unit, mapping), start.to(cursor.last))
    }

    /// `(E <= V, …)`, or the arguments alone in the order of the parameters.
    fn arguments(&mut self, cursor: &mut Cursor, unit: UnitRef, scope: &[UnitRef]) -> Outcome<UnitRef> {
        let start = cursor.last;
        let parameters = self.specification.library.parameters(unit);
        let mut arguments: Vec<(UnitRef, View)> = Vec::new();
        cursor.expect("(")?;
        while arguments.is_empty() || cursor.eat(",") {
            let units = &self.specification.library.units;
            let names = || parameters.iter().map(|parameter| units[parameter.0].name.as_str());
            let at = if cursor.ahead(1) == "<=" {
                let name = cursor.take(2)[0];
                let bare = name.text.split_once('.').map_or(name.text, |(bare, _)| bare);
                let Some(at) = names().position(|parameter| parameter == bare) else {
                    return fail(name.span, unknown_name("parameter", bare, names()));
                };
                at
            } else {
                arguments.len()
            };
            let Some(&parameter) =
                parameters.get(at).filter(|new| arguments.iter().all(|(old, _)| old != *new))
            else {
                return fail(cursor.last, format!("`{}` has no parameter left for this", units[unit.0].name));
            };
            arguments.push((parameter, self.argument(cursor, scope)?));
        }
        cursor.expect(")")?;
        arguments.sort_by_key(|(parameter, _)| *parameter);
        self.derive(Derivation::Instance(unit, arguments), start.to(cursor.last))
    }

    fn argument(&mut self, cursor: &mut Cursor, scope: &[UnitRef]) -> Outcome<View> {
        if cursor.eat("view") {
            return self.view(cursor, scope);
        }
        if let Some(view) = self.views.get(cursor.peek()) {
            cursor.take(1);
            return Ok(view.clone());
        }
        let target = self.expression(cursor, scope)?;
        Ok(View { target, mapping: if cursor.peek() == "{" { mapping(cursor)? } else { Mapping::default() } })
    }

    /// `from T to M { … }`, where `from T` is optional.
    pub(super) fn view(&mut self, cursor: &mut Cursor, scope: &[UnitRef]) -> Outcome<View> {
        if cursor.eat("from") {
            self.expression(cursor, scope)?;
        }
        cursor.expect("to")?;
        Ok(View { target: self.expression(cursor, scope)?, mapping: mapping(cursor)? })
    }

    fn derive(&mut self, derivation: Derivation, span: Span) -> Outcome<UnitRef> {
        if let Some(&unit) = self.derived.get(&derivation) {
            return Ok(unit);
        }
        let library = &mut self.specification.library;
        let unit = match &derivation {
            Derivation::Sum(summands) => {
                let names: Vec<_> = summands.iter().map(|unit| library.units[unit.0].name.as_str()).collect();
                library.add_unit(Unit {
                    name: names.join(" + "),
                    imports: summands.clone(),
                    ..Unit::default()
                })
            }
            Derivation::Instance(unit, arguments) => library.instance(*unit, arguments, span)?,
            Derivation::Renamed(unit, mapping) => library.renamed(*unit, mapping, span)?,
        };
        self.spend(self.specification.library.weight(unit, true), span)?;
        self.derived.insert(derivation, unit);
        Ok(unit)
    }
}

/// `{ sort A -> B, op f -> g }`
fn mapping(cursor: &mut Cursor) -> Outcome<Mapping> {
    let mut mapping = Mapping::default();
    cursor.expect("{")?;
    while !cursor.eat("}") {
        if cursor.eat("sort") || cursor.eat("hsort") {
            let old = cursor.name("a sort")?;
            cursor.expect("->")?;
            mapping.sorts.push((old.text.into(), cursor.name("a sort")?.text.into()));
        } else if cursor.eat("op") || cursor.eat("bop") {
            let old = operator_name(cursor.until(|token| token.text == "->"), cursor.last)?;
            cursor.expect("->")?;
            let ends = |at: &usize| match cursor.ahead(*at) {
                "," => ["sort", "hsort", "op", "bop", "var", "vars", "}"].contains(&cursor.ahead(at + 1)),
                word => ["sort", "hsort", "op", "bop", "}", ".", "", "--"].contains(&word),
            };
            let length = (0..).find(ends).unwrap_or_default();
            if old.split(' ').any(|word| word.contains(':') && word.starts_with(char::is_alphabetic)) {
                return fail(cursor.last, DERIVED);
            }
            mapping.operators.push((old, operator_name(cursor.take(length), cursor.last)?));
        } else if cursor.eat("var") || cursor.eat("vars") {
            return fail(cursor.last, DERIVED);
        } else if !cursor.eat(",") && !cursor.eat(".") {
            return cursor.expected("`sort`, `op` or `}`");
        }
    }
    mapping.sorts.sort();
    mapping.operators.sort();
    Ok(mapping)
}
