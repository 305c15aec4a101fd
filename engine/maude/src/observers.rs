//! The state as a soup: a variable is one observer value, and an array is one for each index.

use polytick_ir::{Binder, Kind, Role, Term, Type, TypeKind, VarId};

use crate::Result;
use crate::binders::Fold;
use crate::expression::{choice, operand};
use crate::model::{Access, afterwards, path};
use crate::names::rename;
use crate::writer::{AFTER, BEFORE, Writer, call, line};

const EACH: Fold = Fold { name: "each", sort: "Observations", neutral: "empty", operator: " " };

/// `place := value`, where a condition holds.
#[derive(Clone, Copy)]
pub(crate) struct Write {
    pub(crate) when: Term,
    pub(crate) place: Term,
    pub(crate) value: Term,
}

impl Write {
    pub(crate) fn always(place: Term, value: Term) -> Write {
        Write { when: Term::bool(true), place, value }
    }
}

/// The types of the arguments of an observer.
fn indices(mut ty: Type) -> Vec<Type> {
    let mut indices = Vec::new();
    while let TypeKind::Array { index, element } = ty.kind() {
        indices.push(*index);
        ty = *element;
    }
    indices
}

impl Writer<'_> {
    /// The operators that hold, read and replace the value of a variable.
    pub(crate) fn observer_declaration(&mut self, id: VarId) -> String {
        let count = indices(self.model.system.variable(id).ty).len();
        let arguments: Vec<_> = (1..=count).map(|at| self.variable(format!("X{at}"), "Value")).collect();
        let name = &self.observers[id.index()];
        let [old, new] = ["V", "W"].map(|value| observed(name, &arguments, value));
        let holes = if count == 0 { String::new() } else { format!("`[{}`]", vec!["_"; count].join("`,")) };
        let sorts = "Value ".repeat(count);
        let read = |state: String| call(name, &[&[state], &arguments[..]].concat());
        let mut statements = vec![
            format!("op {name}{holes}:_ : {sorts}Value -> OValue [ctor prec 60] ."),
            format!("op {name} : Observations {sorts}-> Value ."),
            format!("eq {} = V .", read(format!("{old} S"))),
            format!("eq update({old} S, {new} NEW) = update({new} S, NEW) ."),
        ];
        statements.extend((count > 0).then(|| format!("eq {} = 0 [owise] .", read("S".into()))));
        statements.iter().map(|statement| line(statement)).collect()
    }

    /// Whether a term is an array that is spread over the soup.
    pub(crate) fn is_spread(&self, term: Term) -> bool {
        let (root, steps) = path(term);
        self.state_of(root).is_some() && steps.len() < indices(root.ty()).len()
    }

    fn state_of(&self, root: Term) -> Option<(&'static str, VarId)> {
        match root.kind() {
            Kind::Var(id, _) if self.model.system.variable(*id).role != Role::Constant => Some((BEFORE, *id)),
            Kind::Next(id, _) if self.model.system.variable(*id).role != Role::Constant => Some((AFTER, *id)),
            _ => None,
        }
    }

    /// The reading of a term that is a constant or one observer value.
    pub(crate) fn observation(&mut self, term: Term) -> Result<Option<String>> {
        let (root, steps) = path(term);
        Ok(match (self.state_of(root), term.kind()) {
            (Some((state, id)), _) if steps.len() == indices(root.ty()).len() => {
                let arguments = [vec![state.into()], self.arguments(term)?].concat();
                Some(call(&self.observers[id.index()], &arguments))
            }
            (None, Kind::Var(id, _) | Kind::Next(id, _)) => Some(self.observers[id.index()].clone()),
            _ => None,
        })
    }

    fn arguments(&mut self, observer: Term) -> Result<Vec<String>> {
        let Kind::Select(whole, at) = observer.kind() else { return Ok(Vec::new()) };
        let mut arguments = self.arguments(*whole)?;
        arguments.push(self.value(*at, whole.positions())?);
        Ok(arguments)
    }

    /// The observer values that put a value in a place that is no smaller than one of them.
    pub(crate) fn soup(&mut self, place: Term, value: Term) -> Result<String> {
        if !self.is_spread(place) {
            let name = self.observers[place.root().expect("a place is in a variable").index()].clone();
            return Ok(observed(&name, &self.arguments(place)?, &self.value(value, place.ty())?));
        }
        let position = self.model.fresh(place.positions());
        let item = match value.kind() {
            Kind::Bind(Binder::Array, local, body) => {
                self.model.substitute(*body, &[(*local, position.into())])
            }
            _ => value.select(position.into()),
        };
        let one = self.soup(place.select(position.into()), item)?;
        self.fold(&EACH, position, &one)
    }

    /// A state with writes made, whose places and values all read the state before the step.
    pub(crate) fn updated(&mut self, mut state: String, writes: &[Write]) -> Result<String> {
        let mut simultaneous = Vec::new();
        for write in writes.iter().filter(|write| !write.when.is_false()) {
            let (root, steps) = path(write.place);
            let (outer, inner) = steps.split_at(steps.len().min(indices(root.ty()).len()));
            let observer = outer.iter().fold(root, |whole, step| step.of(whole));
            let mut soup = self.soup(observer, with_part(afterwards(observer), inner, write.value))?;
            if !write.when.is_true() {
                soup = operand(&choice(&self.condition(write.when)?, &soup, "empty"));
            }
            if inner.is_empty() {
                simultaneous.push(soup);
            } else {
                // Another write may be to another part of the same value, so each builds on the last.
                let written = self.define_part("write", "Observations", &format!("update({AFTER}, {soup})"));
                state = rename(&written, AFTER, &state);
            }
        }
        Ok(if simultaneous.is_empty() { state } else { call("update", &[state, simultaneous.join(" ")]) })
    }
}

fn observed(name: &str, arguments: &[String], value: &str) -> String {
    let indices = if arguments.is_empty() { String::new() } else { format!("[{}]", arguments.join(", ")) };
    format!("({name}{indices}: {value})")
}

/// A value with one of its parts replaced.
fn with_part(whole: Term, steps: &[Access], part: Term) -> Term {
    let Some((step, deeper)) = steps.split_first() else { return part };
    let part = with_part(step.of(whole), deeper, part);
    match *step {
        Access::Item(at) => whole.store(at, part),
        Access::Field(tag, changed) => {
            let fields = 0..whole.ty().constructors()[tag as usize].fields.len() as u32;
            Term::construct(
                whole.ty(),
                tag,
                fields.map(|at| if at == changed { part } else { whole.field(tag, at) }),
            )
        }
    }
}
