//! Structured values as trees of scalar terms.

use std::sync::Arc;

use polytick_number::Num;

use crate::{Evaluator, Term, Type, Value};

/// A value of any type, with a scalar term at each leaf.
#[derive(Clone, Debug)]
pub(super) enum Shape {
    Scalar(Term),
    /// The length, and room for that many items or more.
    List(Term, Arc<[Shape]>),
    /// The constructor, and the fields that each constructor would have.
    Data(Term, Arc<[Vec<Shape>]>),
    /// What no defined expression reads, such as the value of `none`.
    Absent,
}

/// What a scalar holds while it is not in use, so that equal values are equal states.
pub(super) fn padding(ty: Type) -> Term {
    let (low, high) = ty.bounds();
    if ty.is_bool() { Term::bool(false) } else { low.or(high).unwrap_or(Term::int(0)) }
}

impl Shape {
    pub(super) fn array(items: Vec<Shape>) -> Shape {
        Shape::List(Num::from(items.len()).into(), items.into())
    }

    pub(super) fn items(&self) -> &[Shape] {
        match self {
            Shape::List(_, items) => items,
            _ => &[],
        }
    }

    pub(super) fn item(&self, position: usize) -> &Shape {
        self.items().get(position).unwrap_or(&Shape::Absent)
    }

    pub(super) fn field(&self, constructor: usize, position: usize) -> &Shape {
        match self {
            Shape::Data(_, fields) => fields[constructor].get(position).unwrap_or(&Shape::Absent),
            _ => &Shape::Absent,
        }
    }

    /// The scalar itself, the length or the constructor.
    pub(super) fn head(&self) -> Option<Term> {
        match self {
            Shape::Scalar(head) | Shape::List(head, _) | Shape::Data(head, _) => Some(*head),
            Shape::Absent => None,
        }
    }

    /// The parts that the two shapes can have, paired, each with the condition that `self` has it.
    pub(super) fn zip<'a>(&'a self, other: &'a Shape) -> Vec<(Term, &'a Shape, &'a Shape)> {
        match self {
            Shape::List(length, items) => (0..items.len().max(other.items().len()))
                .map(|at| (Term::from(Num::from(at)).lt(*length), self.item(at), other.item(at)))
                .collect(),
            Shape::Data(tag, forms) => (0..forms.len())
                .flat_map(|form| (0..self.arity(form).max(other.arity(form))).map(move |at| (form, at)))
                .map(|(form, at)| {
                    (tag.equals(Num::from(form).into()), self.field(form, at), other.field(form, at))
                })
                .collect(),
            Shape::Scalar(_) | Shape::Absent => Vec::new(),
        }
    }

    fn arity(&self, constructor: usize) -> usize {
        match self {
            Shape::Data(_, fields) => fields[constructor].len(),
            _ => 0,
        }
    }

    pub(super) fn ite(condition: Term, a: &Shape, b: &Shape) -> Shape {
        let head = |x: &Term, y: &Term| Term::ite(condition, *x, *y);
        match (a, b) {
            _ if condition.is_true() => a.clone(),
            _ if condition.is_false() => b.clone(),
            (Shape::Scalar(x), Shape::Scalar(y)) => Shape::Scalar(head(x, y)),
            (Shape::List(x, xs), Shape::List(y, ys)) => {
                let items =
                    (0..xs.len().max(ys.len())).map(|at| Shape::ite(condition, a.item(at), b.item(at)));
                Shape::List(head(x, y), items.collect())
            }
            (Shape::Data(x, forms), Shape::Data(y, _)) => {
                let fields = |form| {
                    let field = |at| Shape::ite(condition, a.field(form, at), b.field(form, at));
                    (0..a.arity(form).max(b.arity(form))).map(field).collect()
                };
                Shape::Data(head(x, y), (0..forms.len()).map(fields).collect())
            }
            (Shape::Absent, _) => b.clone(),
            _ => a.clone(),
        }
    }

    pub(super) fn equals(&self, other: &Shape) -> Term {
        let Some((a, b)) = self.head().zip(other.head()) else { return Term::bool(true) };
        let parts = self.zip(other).into_iter().map(|(present, a, b)| present.implies(a.equals(b)));
        Term::all([a.equals(b)].into_iter().chain(parts))
    }

    /// The item at an offset, by halving, so that a long array gives no deep term.
    pub(super) fn select(items: &[Shape], first: usize, offset: Term) -> Shape {
        if let Some(known) = offset.as_number() {
            return known.to_usize().and_then(|at| items.get(at)).cloned().unwrap_or(Shape::Absent);
        }
        match items {
            [] => Shape::Absent,
            [only] => only.clone(),
            _ => {
                let (low, high) = items.split_at(items.len() / 2);
                let middle = first + low.len();
                let (low, high) = (Shape::select(low, first, offset), Shape::select(high, middle, offset));
                Shape::ite(offset.lt(Num::from(middle).into()), &low, &high)
            }
        }
    }

    /// Pairs each variable of this layout with what it must hold for `value`, padding included, and
    /// gives the condition that a sequence in the value is too long for the layout.
    pub(super) fn receive(&self, value: &Shape, present: Term, pairs: &mut Vec<(Term, Term)>) -> Term {
        let Some(slot) = self.head() else { return Term::bool(false) };
        if slot.as_var().is_some() {
            let padding = padding(slot.ty());
            pairs.push((slot, Term::ite(present, value.head().unwrap_or(padding), padding)));
        }
        let mut too_long = Vec::new();
        if let (Shape::List(_, room), Shape::List(length, _)) = (self, value) {
            too_long.push(present & length.gt(Num::from(room.len()).into()));
        }
        if value.head().is_some() {
            too_long.extend(
                value.zip(self).into_iter().map(|(has, part, slot)| slot.receive(part, present & has, pairs)),
            );
        } else {
            too_long.extend(
                self.zip(value).into_iter().map(|(_, slot, part)| slot.receive(part, present, pairs)),
            );
        }
        Term::any(too_long)
    }

    /// The value, where the evaluator knows every leaf.
    pub(super) fn value(&self, evaluator: &mut Evaluator) -> Value {
        let head = self.head().and_then(|head| evaluator.value(head).ok()).unwrap_or(Value::Bool(false));
        let position = head.as_number().and_then(Num::to_usize).unwrap_or(0);
        match self {
            Shape::List(_, items) => {
                Value::List(items.iter().take(position).map(|item| item.value(evaluator)).collect())
            }
            Shape::Data(_, forms) => Value::Data(
                position as u32,
                forms[position].iter().map(|field| field.value(evaluator)).collect(),
            ),
            Shape::Scalar(_) | Shape::Absent => head,
        }
    }

    /// Gives each variable of this layout that the value uses its part of the value.
    pub(super) fn spread(&self, value: &Value, scalars: &mut [Option<Value>]) -> Option<()> {
        let (head, slots) = match (self, value) {
            (Shape::List(_, room), Value::List(items)) => {
                (Num::from(items.len()).into(), room.get(..items.len())?)
            }
            (Shape::Data(_, forms), Value::Data(tag, _)) => {
                (Num::int((*tag).into()).into(), &forms[*tag as usize][..])
            }
            _ => (value.clone(), &[][..]),
        };
        if let Some(variable) = self.head()?.as_var() {
            scalars[variable.index()] = Some(head);
        }
        slots.iter().zip(value.parts()).try_for_each(|(slot, part)| slot.spread(part, scalars))
    }
}

/// The leaves of a layout that are not literals, in the order of [`Shape::receive`].
pub(super) fn scalars_of(layout: &Shape, scalars: &mut Vec<Term>) {
    scalars.extend(layout.head().filter(|head| head.as_number().is_none()));
    for (_, part, _) in layout.zip(layout) {
        scalars_of(part, scalars);
    }
}
