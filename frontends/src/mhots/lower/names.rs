//! What is declared where, and what a name refers to.

use ahash::{AHashMap, AHashSet};
use polytick_ir::{Remark, Span, Term, Type, unknown_name};

use super::structures::optional;
use super::{Home, Lowering, Value};
use crate::Outcome;
use crate::diagnostics::{Errors, fail};
use crate::mhots::program::{Override, Program};
use crate::mhots::syntax::{
    Binding, Expr, ExprKind, Function, Item, ItemKind, Name, TypeDeclaration, TypeDefinition, Variable,
};

/// The position of the unit, and of the component, that holds what is outside all processes.
pub(super) const GLOBAL: usize = 0;

pub(super) const BUILT_IN_TYPES: [&str; 5] = ["bool", "int", "real", "seq", "option"];

/// A process, or all that is outside them.
#[derive(Default)]
pub(super) struct Unit<'a> {
    pub name: &'a str,
    pub member: Option<&'a Binding>,
    pub items: &'a [Item],
    pub variables: AHashMap<&'a str, &'a Variable>,
    pub functions: AHashMap<&'a str, &'a Function>,
}

impl Unit<'_> {
    /// A name of this unit as it is written outside.
    pub(super) fn qualify(&self, name: &str) -> String {
        if self.name.is_empty() { name.into() } else { format!("{}.{name}", self.name) }
    }
}

#[derive(Default)]
pub(super) struct Names<'a> {
    pub units: Vec<Unit<'a>>,
    pub processes: AHashMap<&'a str, usize>,
    pub types: AHashMap<&'a str, &'a TypeDeclaration>,
    /// The enums that have a value of each name, with its position there.
    pub enum_values: AHashMap<&'a str, Vec<(&'a TypeDeclaration, usize)>>,
    /// By the full name of the constant.
    pub overrides: AHashMap<&'a str, &'a Override>,
}

impl<'a> Names<'a> {
    pub(super) fn collect(program: &'a Program, errors: &mut Errors) -> Self {
        let mut names = Names::default();
        names.units.push(Unit { items: &program.items, ..Unit::default() });
        names.collect_unit(GLOBAL, errors);
        for unit in 1..names.units.len() {
            names.collect_unit(unit, errors);
        }
        for change in &program.overrides {
            errors.keep(names.add_override(change));
        }
        names
    }

    fn collect_unit(&mut self, unit: usize, errors: &mut Errors) {
        let [mut values, mut types, mut functions, mut steps] = [const { Vec::new() }; 4];
        values.extend(self.units[unit].member.map(|member| &member.name));
        for item in self.units[unit].items {
            match &item.kind {
                ItemKind::Variable(variable) => {
                    values.push(&variable.name);
                    self.units[unit].variables.entry(&variable.name.text).or_insert(variable);
                }
                ItemKind::Function(function) => {
                    functions.push(&function.name);
                    self.units[unit].functions.entry(&function.name.text).or_insert(function);
                }
                ItemKind::Process(process) => {
                    values.push(&process.name);
                    types.push(&process.name);
                    let (name, member) = (process.name.text.as_str(), process.member.as_ref());
                    self.processes.entry(name).or_insert(self.units.len());
                    self.units.push(Unit { name, member, items: &process.items, ..Unit::default() });
                }
                ItemKind::Type(declaration) => {
                    types.push(&declaration.name);
                    errors.keep(self.add_type(declaration));
                }
                ItemKind::Transition(transition) => steps.push(&transition.name),
                ItemKind::Sync(sync) => steps.push(&sync.name),
                _ => {}
            }
        }
        for name in values.iter().filter(|_| unit == GLOBAL) {
            if let Some(enums) = self.enum_values.get(name.text.as_str()) {
                let message = format!("`{}` is also a value of `{}`", name.text, enums[0].0.name.text);
                errors.report(Remark::new(name.span, message));
            }
        }
        for namespace in [values, types, functions, steps] {
            repeated(namespace).for_each(|error| errors.report(error));
        }
    }

    fn add_type(&mut self, declaration: &'a TypeDeclaration) -> Outcome<()> {
        let name = &declaration.name;
        if BUILT_IN_TYPES.contains(&name.text.as_str()) {
            return fail(name.span, format!("`{}` is a built-in type", name.text));
        }
        self.types.entry(&name.text).or_insert(declaration);
        if let TypeDefinition::Enum(values) = &declaration.definition {
            for (position, value) in values.iter().enumerate() {
                self.enum_values.entry(&value.text).or_default().push((declaration, position));
            }
        }
        Ok(())
    }

    fn add_override(&mut self, change: &'a Override) -> Outcome<()> {
        let name = change.constant.as_str();
        let option = if change.value.is_some() { "--set" } else { "--any" };
        let declared = |is_constant: bool| -> Vec<String> {
            let of_unit = |unit: &Unit| -> Vec<String> {
                let variables = unit.variables.values().filter(|found| found.is_constant == is_constant);
                variables.map(|found| unit.qualify(&found.name.text)).collect()
            };
            self.units.iter().flat_map(of_unit).collect()
        };
        let constants = declared(true);
        let problem = if declared(false).iter().any(|variable| variable == name) {
            format!("`{name}` is a variable, not a constant")
        } else if !constants.iter().any(|constant| constant == name) {
            unknown_name("constant", name, constants.iter().map(String::as_str))
        } else if self.overrides.insert(name, change).is_some() {
            format!("`{name}` is given more than once")
        } else {
            return Ok(());
        };
        fail(Span::default(), format!("{option}: {problem}"))
    }
}

fn repeated<'n>(names: impl IntoIterator<Item = &'n Name>) -> impl Iterator<Item = Remark> {
    let mut seen = AHashSet::new();
    let again = names.into_iter().filter(move |name| !seen.insert(&name.text));
    again.map(|name| Remark::new(name.span, format!("`{}` is declared twice", name.text)))
}

/// Fails if two of the names are the same.
pub(super) fn distinct<'n>(names: impl IntoIterator<Item = &'n Name>) -> Outcome<()> {
    repeated(names).next().map_or(Ok(()), Err)
}

impl<'a> Lowering<'a> {
    /// The current process and then the global part: where a plain name is looked for.
    pub(super) fn homes(&self) -> [Home; 2] {
        [self.frame.home, Home::default()]
    }

    /// A local, or the index of the current member.
    pub(super) fn local(&self, name: &str) -> Option<Term> {
        self.bound(name).map(|value| value.term).or(self.frame.home.member.filter(|_| {
            self.names.units[self.frame.home.unit].member.is_some_and(|member| member.name.text == name)
        }))
    }

    fn bound(&self, name: &str) -> Option<Value> {
        self.frame.locals.iter().rev().find(|(local, _)| *local == name).map(|(_, value)| *value)
    }

    fn visible_variable(&self, name: &str) -> Option<(Home, &'a Variable)> {
        self.homes()
            .into_iter()
            .find_map(|home| Some((home, *self.names.units[home.unit].variables.get(name)?)))
    }

    /// The name that an expression is, unless a local or a variable has taken it.
    pub(super) fn free_name(&self, expr: &'a Expr) -> Option<&'a str> {
        expr.as_name().filter(|name| self.local(name).is_none() && self.visible_variable(name).is_none())
    }

    pub(super) fn name(&mut self, name: &str, span: Span, hint: Option<Type>) -> Outcome<Value> {
        if let Some(value) = self.bound(name) {
            return Ok(value);
        }
        if let Some(term) = self.local(name) {
            let ty = self.member_type(self.frame.home.unit)?.unwrap_or(term.ty());
            return Ok(Value { term, ty });
        }
        if let Some((home, variable)) = self.visible_variable(name) {
            return self.variable_of(home, variable);
        }
        if let Some(ty) = hint.filter(|ty| name == "none" && optional(*ty).is_some()) {
            return Ok(Value { term: Term::construct(ty, Type::NONE, []), ty });
        }
        if let Some(value) = self.enum_value(name, span, hint)? {
            return Ok(value);
        }
        match (name, hint) {
            ("now", _) => Ok(Term::now().into()),
            ("none", Some(ty)) => fail(span, format!("expected {}, found `none`", self.show(ty))),
            ("none", None) => fail(span, "cannot tell the type of this `none`; give it one with `let`"),
            _ => fail(span, self.why_unknown(name)),
        }
    }

    fn enum_value(&mut self, name: &str, span: Span, hint: Option<Type>) -> Outcome<Option<Value>> {
        let Some(enums) = self.names.enum_values.get(name).cloned() else { return Ok(None) };
        for (declaration, position) in &enums {
            let ty = self.declared_type(declaration)?;
            if enums.len() == 1 || hint == Some(ty) {
                return Ok(Some(Value { term: Term::int(*position as i64), ty }));
            }
        }
        let [a, b] = [0, 1].map(|at| &enums[at].0.name.text);
        fail(span, format!("`{name}` is in several enums; write `{a}.{name}` or `{b}.{name}`"))
    }

    fn why_unknown(&self, name: &str) -> String {
        let units = self.homes().map(|home| &self.names.units[home.unit]);
        if self.names.processes.contains_key(name) {
            return format!("`{name}` is a process, not a value; name one of its variables");
        }
        if self.names.types.contains_key(name) {
            return format!("`{name}` is a type, not a value");
        }
        if units.iter().any(|unit| unit.functions.contains_key(name)) {
            return format!("`{name}` is a function; call it, as in `{name}()`");
        }
        if let Some(owner) = self.names.units.iter().find(|unit| unit.variables.contains_key(name)) {
            let index = owner.member.map_or(String::new(), |member| format!("[{}]", member.name.text));
            return format!("`{name}` belongs to a process; write `{}{index}.{name}`", owner.name);
        }
        let known = (self.frame.locals.iter().map(|(local, _)| *local))
            .chain(units[0].member.map(|member| member.name.text.as_str()))
            .chain(units.iter().flat_map(|unit| unit.variables.keys().copied()))
            .chain(self.names.enum_values.keys().chain(self.names.processes.keys()).copied())
            .chain(["true", "false", "now", "none"]);
        unknown_name("name", name, known)
    }

    /// The process, the family or the member that an expression names, if it names one.
    pub(super) fn process(&mut self, expr: &'a Expr) -> Outcome<Option<Home>> {
        let (name, index) = match &*expr.kind {
            ExprKind::Index(family, index) => (family, Some(index)),
            _ => (expr, None),
        };
        let Some(&unit) = self.free_name(name).and_then(|name| self.names.processes.get(name)) else {
            return Ok(None);
        };
        let process = self.names.units[unit].name;
        let member = match (index, self.member_type(unit)?) {
            (None, _) => None,
            (Some(index), Some(ty)) => {
                Some(self.expect_within(index, ty, &format!("`{process}` has no such member"))?)
            }
            (Some(_), None) => {
                return fail(expr.span, format!("`{process}` is one process, and takes no index"));
            }
        };
        Ok(Some(Home { unit, member }))
    }

    /// `Process.variable`, `Enum.value` or `record.field`.
    pub(super) fn qualified(&mut self, owner: &'a Expr, name: &Name) -> Outcome<Value> {
        if let Some(home) = self.process(owner)? {
            let variables = &self.names.units[home.unit].variables;
            return match variables.get(name.text.as_str()) {
                Some(variable) => self.variable_of(home, variable),
                None => fail(name.span, unknown_name("variable", &name.text, variables.keys().copied())),
            };
        }
        if let Some(declaration) =
            self.free_name(owner).and_then(|owner| self.names.types.get(owner).copied())
            && let TypeDefinition::Enum(values) = &declaration.definition
        {
            let position = find("value", name, values.iter().map(|value| value.text.as_str()))?;
            return Ok(Value { term: Term::int(position as i64), ty: self.declared_type(declaration)? });
        }
        self.field(owner, name)
    }

    fn variable_of(&mut self, home: Home, variable: &'a Variable) -> Outcome<Value> {
        let whole = self.variable(home.unit, variable)?;
        Ok(home.member.map_or(whole, |member| whole.select(member)).into())
    }
}

/// The position of a name among the known ones of its kind.
pub(super) fn find<'n>(
    kind: &str,
    name: &Name,
    known: impl Iterator<Item = &'n str> + Clone,
) -> Outcome<usize> {
    let position = known.clone().position(|known| known == name.text);
    position.ok_or_else(|| Remark::new(name.span, unknown_name(kind, &name.text, known)))
}
