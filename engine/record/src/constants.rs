//! The constants of a system, as the scope of a verdict names them.

use polytick_ir::{Checked, Evaluator, Num, Role, Term, Value};

use crate::{Notation, show_value};

/// A constant that has a value, or is left open.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Constant {
    /// What the model calls it.
    pub name: String,
    /// Its value as text; `None` for a symbolic parameter.
    pub value: Option<String>,
    /// Whether a type or the range of a family depends on it.
    pub sizes_model: bool,
}

impl Notation<'_> {
    /// The constants in source order, without those that are computed from symbolic parameters.
    pub fn constants(&self) -> Vec<Constant> {
        let sizing = self.sizing_variables();
        // A variable with no known value gets a filler, which nothing that is evaluated reads.
        let (mut values, mut is_known) = (Vec::new(), Vec::<bool>::new());
        let mut constants = Vec::new();
        for (id, variable) in self.system.declared() {
            let is_constant = variable.role == Role::Constant;
            let reads_known =
                |value: &&Checked| Term::variables(value.terms()).iter().all(|read| is_known[read.index()]);
            let definition = variable.initial.as_ref().filter(|_| is_constant).filter(reads_known);
            let value = definition.and_then(|value| Evaluator::new(&values, Num::ZERO).checked(value).ok());
            if is_constant && (value.is_some() || variable.initial.is_none()) {
                constants.push(Constant {
                    name: variable.full_name(),
                    value: value.as_ref().map(|value| show_value(value, variable.ty)),
                    sizes_model: sizing[id.index()],
                });
            }
            is_known.push(value.is_some());
            values.push(value.unwrap_or(Value::Bool(false)));
        }
        constants
    }

    /// For each variable, whether a type reads it, directly or through the value of a constant.
    fn sizing_variables(&self) -> Vec<bool> {
        let (variables, components) = (&self.system.variables, &self.system.components);
        let parameters = components.iter().flat_map(|c| &c.transitions).flat_map(|t| &t.parameters);
        let locals = components.iter().flat_map(|component| &component.member).chain(parameters);
        let mut bounds = Vec::new();
        for ty in variables.iter().map(|variable| variable.ty).chain(locals.map(|local| local.ty)) {
            ty.for_each_term(&mut |bound| bounds.push(bound));
        }
        let mut sizing = vec![false; variables.len()];
        let mut open = Term::variables(bounds);
        while let Some(id) = open.pop() {
            let variable = self.system.variable(id);
            if !std::mem::replace(&mut sizing[id.index()], true) && variable.role == Role::Constant {
                open.extend(Term::variables(variable.initial.iter().map(|value| value.term)));
            }
        }
        sizing
    }
}
