//! States as fields named `Car[0].x`, `Gate.x` and `lock`, and the names of places within them.

use std::collections::{HashMap, HashSet};

use polytick_ir::{
    Evaluator, Num, Owner, Phase, Place, Role, State, Type, TypeKind, Value, VarId, Variable, unknown_name,
};

use crate::value::{read_value, show_number, show_value};
use crate::{Fields, Notation};

impl Notation<'_> {
    /// The variables and symbolic parameters of a state, those of one process side by side.
    pub fn show_state(&self, state: &State) -> Fields {
        let places = self.shown_places(state);
        let shown = places.iter().filter_map(|place| Some((place, place.read(&state.values)?)));
        shown.map(|(place, value)| self.show_field(&state.values, place, value)).collect()
    }

    /// The places that [`Notation::show_state`] shows, in its order.
    pub fn shown_places(&self, state: &State) -> Vec<Place> {
        let mut first_of_owner = HashMap::new();
        let mut fields = Vec::new();
        for (id, variable) in self.system.declared().filter(|(_, variable)| is_shown(variable)) {
            let (group, members) = match &variable.owner {
                Some(Owner::Family(family)) => {
                    let members = (0..state.values[id.index()].parts().len()).map(|member| vec![member]);
                    (*first_of_owner.entry(family).or_insert(id), members.collect())
                }
                _ => (id, vec![Vec::new()]),
            };
            fields.extend(members.into_iter().map(|path| (group, Place { variable: id, path })));
        }
        fields.sort_by_key(|(group, place)| (*group, place.path.first().copied()));
        fields.into_iter().map(|(_, place)| place).collect()
    }

    /// The state with these fields, each within the bounds of its type.
    pub fn read_state(&self, time: Num, fields: &Fields) -> Result<State, String> {
        let state = State { values: self.read_values(fields)?, time, phase: Phase::Free };
        let mut evaluator = Evaluator::of(&state);
        for (variable, value) in self.system.variables.iter().zip(&state.values) {
            if !evaluator.fits(value, variable.ty).map_err(|refusal| refusal.to_string())? {
                let (name, value) = (variable.full_name(), show_value(value, variable.ty));
                return Err(format!("`{name}` = {value} is outside its type"));
            }
        }
        Ok(state)
    }

    /// A value for every variable, of the right shape but perhaps out of bounds.
    pub(crate) fn read_values(&self, fields: &Fields) -> Result<Vec<Value>, String> {
        let mut values = Vec::new();
        let mut keys = HashSet::new();
        for (id, variable) in self.system.declared() {
            let mut earlier = Evaluator::new(&values, self.system.start_time.clone());
            let mut read = |path| {
                let (key, ty) = self.locate(&values, &Place { variable: id, path });
                let text = fields.get(&key).ok_or_else(|| format!("`{key}` is missing"))?;
                let value = read_value(text, ty).map_err(|why| format!("`{key}`: {why}"));
                keys.insert(key);
                value
            };
            let value = match (&variable.initial, &variable.owner, variable.ty.kind()) {
                (Some(value), ..) if !is_shown(variable) => {
                    earlier.checked(value).map_err(|why| why.to_string())?
                }
                (_, Some(Owner::Family(_)), TypeKind::Array { index, .. }) => {
                    let members = earlier.domain(*index).map_err(|why| why.to_string())?.len();
                    Value::List((0..members).map(|member| read(vec![member])).collect::<Result<_, _>>()?)
                }
                _ => read(Vec::new())?,
            };
            values.push(value);
        }
        match fields.keys().find(|key| !keys.contains(*key)) {
            Some(key) => Err(unknown_name("variable", key, keys.iter().map(String::as_str))),
            None => Ok(values),
        }
    }

    /// The name of a place, and a value for it as text.
    pub(crate) fn show_field(&self, values: &[Value], place: &Place, value: &Value) -> (String, String) {
        let (name, ty) = self.locate(values, place);
        (name, show_value(value, ty))
    }

    /// The name and the type of a place. `values` has at least the variables before its own.
    pub fn locate(&self, values: &[Value], place: &Place) -> (String, Type) {
        let variable = self.system.variable(place.variable);
        let (mut name, mut ty) = (variable.full_name(), variable.ty);
        for (depth, &at) in place.path.iter().enumerate() {
            (name, ty) = match (ty.kind(), &variable.owner) {
                (TypeKind::Array { index, element }, Some(Owner::Family(family))) if depth == 0 => {
                    (format!("{family}[{}].{}", show_index(values, *index, at), variable.name), *element)
                }
                (TypeKind::Array { index, element }, _) => {
                    (format!("{name}[{}]", show_index(values, *index, at)), *element)
                }
                (TypeKind::Seq { element, .. }, _) => (format!("{name}[{at}]"), *element),
                // The fields of a variant are no places, so this is a record.
                _ => match ty.constructors().first().and_then(|record| record.fields.get(at)) {
                    Some((field, ty)) => (format!("{name}.{field}"), *ty),
                    None => break,
                },
            };
        }
        (name, ty)
    }

    /// Every place that time could move, by name.
    pub(crate) fn real_places(&self, values: &[Value]) -> Vec<(String, Place)> {
        let is_state = |(_, variable): &(VarId, &Variable)| variable.role != Role::Constant;
        let roots = self.system.declared().filter(is_state);
        let mut open: Vec<_> =
            roots.map(|(id, root)| (Place { variable: id, path: Vec::new() }, root.ty)).collect();
        let mut found = Vec::new();
        while let Some((place, ty)) = open.pop() {
            if ty.is_numeric() && !ty.is_integer() {
                found.push((self.locate(values, &place).0, place));
            } else if let (Some(whole), 0..=1) = (place.read(values), ty.constructors().len()) {
                open.extend((0..whole.parts().len()).map(|at| {
                    let path = place.path.iter().copied().chain([at]).collect();
                    (Place { variable: place.variable, path }, whole.part_type(ty, at))
                }));
            }
        }
        found
    }
}

/// A constant with a value is the same in every state of every run.
fn is_shown(variable: &Variable) -> bool {
    variable.role != Role::Constant || variable.initial.is_none()
}

fn show_index(values: &[Value], index: Type, position: usize) -> String {
    let first = index.bounds().0.and_then(|low| Evaluator::new(values, Num::ZERO).number(low).ok());
    show_number(&(first.unwrap_or_default() + Num::from(position)), index)
}
