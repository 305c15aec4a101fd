//! What the parts of an export share: names, variables, and the operators defined so far.

use std::fmt::Write;

use ahash::AHashMap;
use indexmap::{IndexMap, IndexSet};
use polytick_ir::{Local, Remark, Span, Term, Type, TypeKind};

use crate::data::Data;
use crate::model::Model;
use crate::names::{Names, words};

/// The variables for the state before a step, the state after it, and its duration.
pub(crate) const BEFORE: &str = "S";
pub(crate) const AFTER: &str = "S'";
pub(crate) const DURATION: &str = "T";

const WIDTH: usize = 100;

pub(crate) struct Writer<'a> {
    pub(crate) model: &'a Model<'a>,
    pub(crate) names: Names,
    /// The name of each variable and constant of the system.
    pub(crate) observers: Vec<String>,
    pub(crate) data: Data,
    /// The equations of the conditions, the quantifiers and the other helpers.
    pub(crate) definitions: String,
    pub(crate) scope: Scope,
    pub(crate) warnings: Vec<Remark>,
    /// Each Maude variable, with its sort, by the name that was wanted for it.
    variables: IndexMap<String, (String, &'static str)>,
    sorts: AHashMap<String, &'static str>,
}

/// The rule or the operator that is being written.
#[derive(Default)]
pub(crate) struct Scope {
    /// What the names of its helpers start with.
    pub(crate) name: String,
    pub(crate) span: Span,
    /// The calls of helpers that stand for terms, by the type that they are written at.
    pub(crate) known: AHashMap<(Term, Option<Type>), String>,
    locals: AHashMap<u32, String>,
    counts: AHashMap<&'static str, usize>,
}

impl<'a> Writer<'a> {
    pub(crate) fn new(model: &'a Model<'a>) -> Writer<'a> {
        let mut names = Names::new();
        let observers = model.system.variables.iter().map(|v| names.claim(&v.full_name())).collect();
        let fixed = [(BEFORE, "Observations"), (AFTER, "Observations"), (DURATION, "Value")];
        Writer {
            model,
            names,
            observers,
            data: Data::default(),
            definitions: String::new(),
            scope: Scope::default(),
            warnings: Vec::new(),
            variables: IndexMap::new(),
            sorts: fixed.into_iter().map(|(name, sort)| (name.into(), sort)).collect(),
        }
    }

    pub(crate) fn enter(&mut self, name: &str, span: Span) {
        self.scope = Scope { name: name.into(), span, ..Scope::default() };
    }

    /// The Maude variable of this sort that goes by this name.
    pub(crate) fn variable(&mut self, wanted: String, sort: &'static str) -> String {
        let entry = self.variables.entry(wanted).or_insert_with_key(|name| (self.names.claim(name), sort));
        self.sorts.insert(entry.0.clone(), sort);
        entry.0.clone()
    }

    /// A Maude variable that the scope does not use yet.
    pub(crate) fn numbered(&mut self, stem: &'static str, sort: &'static str) -> String {
        let count = self.scope.counts.entry(stem).or_default();
        *count += 1;
        let wanted = format!("{stem}{count}");
        self.variable(wanted, sort)
    }

    pub(crate) fn local(&mut self, local: Local) -> String {
        if let Some(known) = self.scope.locals.get(&local.id) {
            return known.clone();
        }
        let stem = match local.ty.kind() {
            TypeKind::Opaque { .. } => "P",
            TypeKind::Number { integer: true, .. } => "I",
            TypeKind::Number { .. } => "R",
            _ => "X",
        };
        let name = self.numbered(stem, "Value");
        self.scope.locals.insert(local.id, name.clone());
        name
    }

    /// The declarations of the numbered variables that a text uses.
    pub(crate) fn declarations(&self, text: &str) -> String {
        let used: IndexSet<_> = words(text).collect();
        let of_sort = |sort| {
            let all = self.variables.values().filter(|(name, own)| *own == sort && used.contains(&**name));
            let names: Vec<_> = all.map(|(name, _)| name.as_str()).collect();
            if names.is_empty() {
                String::new()
            } else {
                line(&format!("vars {} : {sort} .", names.join(" ")))
            }
        };
        ["Value", "Choices"].map(of_sort).concat()
    }

    /// The variables that a text reads, the states first.
    pub(crate) fn read_by(&self, text: &str) -> Vec<String> {
        let read: IndexSet<_> = words(text).filter(|word| self.sorts.contains_key(*word)).collect();
        let mut read: Vec<_> = read.into_iter().map(String::from).collect();
        read.sort_by_key(|name| (![BEFORE, AFTER, DURATION].contains(&name.as_str()), name.clone()));
        read
    }

    /// Declares an operator over these variables, and then over arguments of other sorts.
    pub(crate) fn declare(&mut self, name: &str, variables: &[String], more: &[&str], sort: &str) {
        let sorts = variables.iter().map(|variable| self.sorts[variable]).chain(more.iter().copied());
        let arguments: String = sorts.map(|sort| format!("{sort} ")).collect();
        write!(self.definitions, "\n  op {name} : {arguments}-> {sort} .\n").expect("a string has room");
    }

    pub(crate) fn equation(&mut self, left: &str, right: &str) {
        self.definitions += &line(&format!("eq {left} = {right} ."));
    }

    /// Defines an operator over the variables that its body reads, and gives its call.
    pub(crate) fn define(&mut self, wanted: &str, sort: &str, body: &str) -> String {
        let (name, variables) = (self.names.claim(wanted), self.read_by(body));
        self.declare(&name, &variables, &[], sort);
        let call = call(&name, &variables);
        self.equation(&call, body);
        call
    }

    /// The same for a part of the scope.
    pub(crate) fn define_part(&mut self, suffix: &str, sort: &str, body: &str) -> String {
        self.define(&format!("{}-{suffix}", self.scope.name), sort, body)
    }
}

/// An operator applied to arguments, or a constant.
pub(crate) fn call(name: &str, arguments: &[String]) -> String {
    if arguments.is_empty() { name.into() } else { format!("{name}({})", arguments.join(", ")) }
}

/// A statement of a module, broken at spaces so that it fits the page.
pub(crate) fn line(statement: &str) -> String {
    let (mut text, mut column) = (String::from(" "), 1);
    for word in statement.split(' ') {
        if column + word.len() > WIDTH && word != "." {
            text += "\n     ";
            column = 5;
        }
        text += " ";
        text += word;
        column += word.len() + 1;
    }
    text + "\n"
}
