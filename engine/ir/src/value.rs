//! The values that terms take, and places within them.

use std::sync::Arc;

use polytick_number::{Num, Polynomial};

use crate::{Term, Type, TypeKind, VarId};

/// The value of a term. Its [`Type`] says what the numbers and positions in it are called.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Value {
    /// `true` or `false`.
    Bool(bool),
    /// A number, or the position of a value in its enum or opaque type.
    Number(Num),
    /// The items of an array or a sequence.
    List(Arc<[Value]>),
    /// The constructor and the fields of a record or a variant.
    Data(u32, Arc<[Value]>),
    /// A number that changes with the elapsed time. No state holds one.
    Moving(Arc<Polynomial>),
}

/// A variable or a part of one.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Place {
    /// The variable.
    pub variable: VarId,
    /// The items and fields to enter, each counted from 0 whatever the array's first index.
    pub path: Vec<usize>,
}

impl Value {
    /// The number, if the value is one.
    pub fn as_number(&self) -> Option<&Num> {
        match self {
            Value::Number(value) => Some(value),
            _ => None,
        }
    }

    /// The items of a list or the fields of a record; none for a scalar.
    pub fn parts(&self) -> &[Value] {
        match self {
            Value::List(parts) | Value::Data(_, parts) => parts,
            _ => &[],
        }
    }

    /// How a number moves; `None` for other values.
    pub fn curve(&self) -> Option<Polynomial> {
        match self {
            Value::Number(value) => Some(value.clone().into()),
            Value::Moving(curve) => Some(Polynomial::clone(curve)),
            _ => None,
        }
    }

    /// The value once this much time has elapsed.
    pub fn after(&self, elapsed: &Num) -> Value {
        let each = |parts: &[Value]| parts.iter().map(|part| part.after(elapsed)).collect();
        match self {
            Value::Bool(_) | Value::Number(_) => self.clone(),
            Value::Moving(curve) => Value::Number(curve.at(elapsed)),
            Value::List(items) => Value::List(each(items)),
            Value::Data(tag, fields) => Value::Data(*tag, each(fields)),
        }
    }

    /// The literal for a value of this type; a moving number stands where it starts.
    pub fn to_term(&self, ty: Type) -> Term {
        match self {
            Value::Bool(value) => Term::bool(*value),
            Value::Number(value) => value.clone().into(),
            Value::Moving(curve) => curve.at(&Num::ZERO).into(),
            Value::List(items) => Term::list(
                ty,
                items.iter().enumerate().map(|(at, item)| item.to_term(self.part_type(ty, at))),
            ),
            Value::Data(tag, fields) => {
                let fields =
                    fields.iter().enumerate().map(|(at, field)| field.to_term(self.part_type(ty, at)));
                Term::construct(ty, *tag, fields)
            }
        }
    }

    /// The type of one of the [`Value::parts`] of a value of this type.
    pub fn part_type(&self, ty: Type, position: usize) -> Type {
        match (self, ty.kind()) {
            (Value::Data(tag, _), TypeKind::Data { constructors, .. }) => {
                constructors[*tag as usize].fields[position].1
            }
            _ => ty.element().unwrap_or(ty),
        }
    }
}

impl From<Num> for Value {
    fn from(value: Num) -> Value {
        Value::Number(value)
    }
}

impl From<Polynomial> for Value {
    fn from(curve: Polynomial) -> Value {
        if curve.degree() == 0 { Value::Number(curve.at(&Num::ZERO)) } else { Value::Moving(Arc::new(curve)) }
    }
}

impl Place {
    /// What the place holds among these values of the variables, if it exists there.
    pub fn read<'a>(&self, values: &'a [Value]) -> Option<&'a Value> {
        self.path.iter().try_fold(values.get(self.variable.index())?, |whole, at| whole.parts().get(*at))
    }

    /// Puts a value in the place, and says whether the place exists.
    pub fn write(&self, values: &mut [Value], value: Value) -> bool {
        let slot = values.get_mut(self.variable.index()).and_then(|root| {
            self.path.iter().try_fold(root, |whole, at| match whole {
                Value::List(parts) | Value::Data(_, parts) => Arc::make_mut(parts).get_mut(*at),
                _ => None,
            })
        });
        slot.map(|slot| *slot = value).is_some()
    }
}
