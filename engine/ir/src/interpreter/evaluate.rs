//! The value of a term, straight from its definition.

use std::cmp::Ordering;

use ahash::AHashMap;
use polytick_number::{Num, Polynomial};

use super::Refusal;
use super::sweep::Probe;
use crate::{
    Binder, Check, Checked, Kind, Leaves, Local, Place, State, Term, Type, TypeKind, Value, descend,
};

/// The most values that an array, a quantifier or a parameter may range over.
pub const MAX_DOMAIN: usize = 1 << 20;

/// Shallower terms are quicker to evaluate again than to look up.
const REMEMBER_FROM_DEPTH: u32 = 4;

/// Evaluates terms over one valuation of the variables.
#[derive(Clone)]
pub struct Evaluator<'a> {
    values: &'a [Value],
    pub(super) next: &'a [Value],
    pub(super) rates: &'a [(Place, Num)],
    pub(super) now: Value,
    pub(super) elapsed: Value,
    /// The instant at which moving numbers are compared.
    pub(super) probe: Option<Probe>,
    locals: Vec<(u32, Value)>,
    /// Terms are shared, so without these a small term could take exponential time.
    remembered: AHashMap<Term, Value>,
    remembered_in_scope: AHashMap<Term, Value>,
}

impl<'a> Evaluator<'a> {
    /// Over these values of the variables, at this time.
    pub fn new(values: &'a [Value], now: Num) -> Evaluator<'a> {
        Evaluator {
            values,
            next: &[],
            rates: &[],
            now: now.into(),
            elapsed: Num::ZERO.into(),
            probe: None,
            locals: Vec::new(),
            remembered: AHashMap::new(),
            remembered_in_scope: AHashMap::new(),
        }
    }

    /// Over a state.
    pub fn of(state: &'a State) -> Evaluator<'a> {
        Evaluator::new(&state.values, state.time.clone())
    }

    /// Runs `body` with these locals bound.
    pub fn with<T>(
        &mut self,
        bindings: impl IntoIterator<Item = (Local, Value)>,
        body: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = self.locals.len();
        self.locals.extend(bindings.into_iter().map(|(local, value)| (local.id, value)));
        let outer_memory = std::mem::take(&mut self.remembered_in_scope);
        let result = body(self);
        self.remembered_in_scope = outer_memory;
        self.locals.truncate(outer);
        result
    }

    /// A copy that compares moving numbers at another instant.
    pub(super) fn probing(&self, probe: Probe) -> Evaluator<'a> {
        Evaluator {
            next: self.next,
            rates: self.rates,
            now: self.now.clone(),
            elapsed: self.elapsed.clone(),
            probe: Some(probe),
            locals: self.locals.clone(),
            ..Evaluator::new(self.values, Num::ZERO)
        }
    }

    /// The first of these checks that fails, as a fault.
    pub fn check(&mut self, checks: &[Check]) -> Result<(), Refusal> {
        for check in checks {
            if !self.holds(check.condition)? {
                return Err(Refusal::Fault(crate::Remark::clone(&check.fault)));
            }
        }
        Ok(())
    }

    /// The value of a term, or the fault that leaves it without one.
    pub fn checked(&mut self, checked: &Checked) -> Result<Value, Refusal> {
        self.check(&checked.checks)?;
        self.value(checked.term)
    }

    /// Whether a condition holds, or the fault that leaves it without a value.
    pub fn checked_holds(&mut self, condition: &Checked) -> Result<bool, Refusal> {
        Ok(self.checked(condition)? == Value::Bool(true))
    }

    /// Whether a condition holds.
    pub fn holds(&mut self, condition: Term) -> Result<bool, Refusal> {
        Ok(matches!(self.value(condition)?, Value::Bool(true)))
    }

    /// The value of a numeric term that does not move.
    pub fn number(&mut self, term: Term) -> Result<Num, Refusal> {
        match self.value(term)? {
            Value::Number(value) => Ok(value),
            _ => Err(Refusal::unsupported("a value that moves with time is used other than in a polynomial")),
        }
    }

    /// The value of a term.
    pub fn value(&mut self, term: Term) -> Result<Value, Refusal> {
        if term.depth() < REMEMBER_FROM_DEPTH {
            return self.compute(term);
        }
        if let Some(known) = self.memory_for(term).get(&term) {
            return Ok(known.clone());
        }
        let value = descend(|| self.compute(term))?;
        self.memory_for(term).insert(term, value.clone());
        Ok(value)
    }

    fn memory_for(&mut self, term: Term) -> &mut AHashMap<Term, Value> {
        if term.mentions(Leaves::LOCAL) { &mut self.remembered_in_scope } else { &mut self.remembered }
    }

    fn compute(&mut self, term: Term) -> Result<Value, Refusal> {
        let out_of_place = || Refusal::unsupported(format!("`{term:?}` has no value here"));
        Ok(match term.kind() {
            Kind::Bool(value) => Value::Bool(*value),
            Kind::Number(value) => value.clone().into(),
            Kind::Var(id, _) => self.values.get(id.index()).ok_or_else(out_of_place)?.clone(),
            Kind::Next(id, _) => self.next.get(id.index()).ok_or_else(out_of_place)?.clone(),
            Kind::Local(local) => {
                self.locals.iter().rfind(|(id, _)| *id == local.id).ok_or_else(out_of_place)?.1.clone()
            }
            Kind::Now => self.now.clone(),
            Kind::Elapsed => self.elapsed.clone(),
            Kind::Rate(place) => {
                let place = self.place(*place)?;
                self.rates
                    .iter()
                    .find(|(known, _)| *known == place)
                    .ok_or_else(out_of_place)?
                    .1
                    .clone()
                    .into()
            }
            Kind::Sum(constant, monomials) => {
                let mut sum = Value::from(constant.clone());
                for (monomial, k) in monomials {
                    sum = add(&sum, &multiply(&self.value(*monomial)?, &k.clone().into()));
                }
                sum
            }
            Kind::Product(factors) => factors
                .iter()
                .try_fold(Num::ONE.into(), |product, f| Ok(multiply(&product, &self.value(*f)?)))?,
            Kind::Inverse(a) => Num::ONE.checked_div(&self.number(*a)?).unwrap_or_default().into(),
            Kind::Floor(a) => self.number(*a)?.floor().into(),
            Kind::Compare(relation, polynomial) => {
                let value = self.value(*polynomial)?;
                Value::Bool(relation.admits(self.sign(&value)?))
            }
            Kind::Equal(a, b) => {
                let (a, b) = (self.value(*a)?, self.value(*b)?);
                Value::Bool(self.equal(&a, &b)?)
            }
            Kind::Not(a) => Value::Bool(!self.holds(*a)?),
            Kind::And(parts) => Value::Bool(!self.any_is(false, parts)?),
            Kind::Or(parts) => Value::Bool(self.any_is(true, parts)?),
            Kind::Ite(condition, a, b) => {
                let branch = if self.holds(*condition)? { a } else { b };
                self.value(*branch)?
            }
            Kind::Bind(binder, local, body) => self.bind(*binder, *local, *body)?,
            Kind::Fold(so_far, first, steps) => {
                let (index, step) = steps.fold_step();
                self.domain(index.ty)?.into_iter().try_rfold(self.value(*first)?, |value, at| {
                    self.with([(*so_far, value), (index, at)], |inner| inner.value(step))
                })?
            }
            Kind::List(_, items) => {
                Value::List(items.iter().map(|i| self.value(*i)).collect::<Result<_, _>>()?)
            }
            Kind::Construct(_, tag, fields) => {
                Value::Data(*tag, fields.iter().map(|f| self.value(*f)).collect::<Result<_, _>>()?)
            }
            Kind::Length(whole) => Num::from(self.value(*whole)?.parts().len()).into(),
            Kind::Tag(whole) => match self.value(*whole)? {
                Value::Data(tag, _) => Num::int(tag.into()).into(),
                _ => return Err(out_of_place()),
            },
            Kind::Field(whole, constructor, at) => match self.value(*whole)? {
                Value::Data(tag, fields) if tag == *constructor => fields[*at as usize].clone(),
                _ => self.any_value(term.ty())?,
            },
            Kind::Select(whole, at) => match self.value(*whole)?.parts().get(self.offset(*whole, *at)?) {
                Some(item) => item.clone(),
                None => self.any_value(term.ty())?,
            },
            Kind::Store(whole, at, _) | Kind::Insert(whole, at, _) | Kind::Remove(whole, at) => {
                let (mut items, at) = (self.value(*whole)?.parts().to_vec(), self.offset(*whole, *at)?);
                match term.kind() {
                    Kind::Store(.., item) if at < items.len() => items[at] = self.value(*item)?,
                    Kind::Insert(.., item) if at <= items.len() => items.insert(at, self.value(*item)?),
                    Kind::Remove(..) if at < items.len() => drop(items.remove(at)),
                    _ => {}
                }
                Value::List(items.into())
            }
        })
    }

    fn any_is(&mut self, wanted: bool, conditions: &[Term]) -> Result<bool, Refusal> {
        for condition in conditions {
            if self.holds(*condition)? == wanted {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn bind(&mut self, binder: Binder, local: Local, body: Term) -> Result<Value, Refusal> {
        if binder == Binder::Forall && local.ty.is_numeric() && !local.ty.is_integer() {
            return self.holds_on_interval(local, body).map(Value::Bool);
        }
        let mut results = Vec::new();
        for value in self.domain(local.ty)? {
            match (binder, self.with([(local, value)], |inner| inner.value(body))?) {
                (Binder::Forall, Value::Bool(false)) => return Ok(Value::Bool(false)),
                (Binder::Exists, Value::Bool(true)) => return Ok(Value::Bool(true)),
                (_, result) => results.push(result),
            }
        }
        Ok(match binder {
            Binder::Forall | Binder::Exists => Value::Bool(binder == Binder::Forall),
            Binder::Sum => results.iter().fold(Num::ZERO.into(), |sum, result| add(&sum, result)),
            Binder::Array => Value::List(results.into()),
        })
    }

    fn sign(&mut self, number: &Value) -> Result<Ordering, Refusal> {
        match (number, &mut self.probe) {
            (Value::Number(value), _) => Ok(value.sign()),
            (Value::Moving(curve), Some(probe)) => Ok(probe.sign(curve)),
            _ => Err(Refusal::unsupported("a flow depends on a comparison of values that move")),
        }
    }

    fn equal(&mut self, a: &Value, b: &Value) -> Result<bool, Refusal> {
        match (a, b) {
            (Value::Moving(_), _) | (_, Value::Moving(_)) => {
                Ok(self.sign(&add(a, &multiply(b, &Num::int(-1).into())))?.is_eq())
            }
            (Value::Data(tag, _), Value::Data(other, _)) if tag != other => Ok(false),
            (Value::List(xs), Value::List(ys)) | (Value::Data(_, xs), Value::Data(_, ys))
                if xs.len() == ys.len() =>
            {
                xs.iter().zip(ys.iter()).try_fold(true, |same, (x, y)| Ok(same && self.equal(x, y)?))
            }
            _ => Ok(a == b),
        }
    }

    /// The position of an index among the items; past every list if there is no such item.
    fn offset(&mut self, whole: Term, index: Term) -> Result<usize, Refusal> {
        let first = match whole.ty().kind() {
            TypeKind::Array { index, .. } => {
                index.bounds().0.map_or(Ok(Num::ZERO), |low| self.number(low))?
            }
            _ => Num::ZERO,
        };
        Ok((self.number(index)? - first).to_usize().unwrap_or(usize::MAX))
    }

    /// The place that a term names.
    pub fn place(&mut self, term: Term) -> Result<Place, Refusal> {
        let (whole, step) = match term.kind() {
            Kind::Var(id, _) => return Ok(Place { variable: *id, path: Vec::new() }),
            Kind::Select(whole, at) => (whole, self.offset(*whole, *at)?),
            Kind::Field(whole, _, at) => (whole, *at as usize),
            _ => return Err(Refusal::unsupported(format!("`{term:?}` is not a place"))),
        };
        let mut place = self.place(*whole)?;
        place.path.push(step);
        Ok(place)
    }

    /// Every value of a Boolean, integer, enum or opaque type, in order.
    pub fn domain(&mut self, ty: Type) -> Result<Vec<Value>, Refusal> {
        if ty.is_bool() {
            return Ok(vec![Value::Bool(false), Value::Bool(true)]);
        }
        let (Some(low), Some(high), true) = (ty.bounds().0, ty.bounds().1, ty.is_integer()) else {
            return Err(Refusal::unsupported("a range has infinitely many values"));
        };
        let (low, high) = (self.number(low)?.ceil(), self.number(high)?.floor());
        let count = (high - &low + Num::ONE).max(Num::ZERO).to_usize().filter(|count| *count <= MAX_DOMAIN);
        let count =
            count.ok_or_else(|| Refusal::unsupported(format!("a range has over {MAX_DOMAIN} values")))?;
        Ok((0..count).map(|step| (&low + Num::from(step)).into()).collect())
    }

    /// What an expression that is not defined gives, so that evaluation can go on to its check.
    fn any_value(&mut self, ty: Type) -> Result<Value, Refusal> {
        Ok(match ty.kind() {
            TypeKind::Bool => Value::Bool(false),
            TypeKind::Number { .. } | TypeKind::Enum { .. } | TypeKind::Opaque { .. } => Num::ZERO.into(),
            TypeKind::Seq { .. } => Value::List([].into()),
            TypeKind::Array { index, element } => {
                Value::List(vec![self.any_value(*element)?; self.domain(*index)?.len()].into())
            }
            TypeKind::Data { constructors, .. } => {
                let fields = constructors[0].fields.iter().map(|(_, field)| self.any_value(*field));
                Value::Data(0, fields.collect::<Result<_, _>>()?)
            }
        })
    }

    /// Whether a value has the shape of a type and lies within its bounds.
    pub fn fits(&mut self, value: &Value, ty: Type) -> Result<bool, Refusal> {
        let has_shape = match (value, ty.kind()) {
            (Value::Bool(_), TypeKind::Bool) => true,
            (Value::Number(number), _) if ty.is_numeric() => {
                let (low, high) = ty.bounds();
                (number.is_integer() || !ty.is_integer())
                    && low.map_or(Ok(true), |low| Ok(self.number(low)? <= *number))?
                    && high.map_or(Ok(true), |high| Ok(*number <= self.number(high)?))?
            }
            (Value::List(items), TypeKind::Array { index, .. }) => items.len() == self.domain(*index)?.len(),
            (Value::List(items), TypeKind::Seq { limit, .. }) => {
                limit.map_or(Ok(true), |limit| Ok(Num::from(items.len()) <= self.number(limit)?))?
            }
            (Value::Data(tag, fields), TypeKind::Data { constructors, .. }) => {
                constructors.get(*tag as usize).is_some_and(|form| form.fields.len() == fields.len())
            }
            _ => false,
        };
        let mut parts = value.parts().iter().enumerate();
        parts.try_fold(has_shape, |fit, (at, part)| Ok(fit && self.fits(part, value.part_type(ty, at))?))
    }
}

fn on_curves(a: &Value, b: &Value, operation: impl FnOnce(&Polynomial, &Polynomial) -> Polynomial) -> Value {
    operation(&a.curve().unwrap_or_default(), &b.curve().unwrap_or_default()).into()
}

fn add(a: &Value, b: &Value) -> Value {
    match (a, b) {
        (Value::Number(a), Value::Number(b)) => (a + b).into(),
        _ => on_curves(a, b, |a, b| a + b),
    }
}

fn multiply(a: &Value, b: &Value) -> Value {
    match (a, b) {
        (Value::Number(a), Value::Number(b)) => (a * b).into(),
        _ => on_curves(a, b, |a, b| a * b),
    }
}
