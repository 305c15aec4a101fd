//! Building arrays, sequences and records, and taking them apart.

use polytick_ir::{Binder, Checked, Span, Term, Type, TypeKind, unknown_name};

use super::names::{distinct, find};
use super::quantifiers::close;
use super::typing::is_number;
use super::{Lowering, Value};
use crate::Outcome;
use crate::diagnostics::{counted, fail};
use crate::mhots::syntax::{Binding, Domain, Expr, Name};

/// The type inside an option.
pub(super) fn optional(ty: Type) -> Option<Type> {
    match ty.constructors() {
        [_, some] => Some(some.fields[0].1),
        _ => None,
    }
}

fn fields_of(ty: Type) -> Option<&'static [(String, Type)]> {
    match ty.constructors() {
        [record] => Some(&record.fields),
        _ => None,
    }
}

fn index_of(ty: Type) -> Option<Type> {
    match ty.kind() {
        TypeKind::Array { index, .. } => Some(*index),
        _ => None,
    }
}

/// The first of an array's positions, and how many there are.
pub(super) fn extent(index: Type) -> (Term, Term) {
    let (low, high) = index.bounds();
    let (low, high) = low.zip(high).expect("the positions of an array are a range or an enum");
    (low, high - low + Term::int(1))
}

impl<'a> Lowering<'a> {
    /// An array or a sequence, and the type of its items.
    pub(super) fn collection(&mut self, expr: &'a Expr, hint: Option<Type>) -> Outcome<(Value, Type)> {
        let whole = self.value(expr, hint)?;
        match whole.ty.element() {
            Some(element) => Ok((whole, element)),
            None => self.mismatch(expr.span, "an array or a sequence", whole.ty),
        }
    }

    pub(super) fn item(&mut self, whole: &'a Expr, index: &'a Expr) -> Outcome<Value> {
        if let Some(name) = self.free_name(whole).filter(|name| self.names.processes.contains_key(name)) {
            return fail(
                whole.span.to(index.span),
                format!("this member of `{name}` is not a value; name one of its variables"),
            );
        }
        let (whole, ty) = self.collection(whole, None)?;
        Ok(Value { term: whole.term.select(self.index_into(whole, index)?), ty })
    }

    /// The position of an item of an array or a sequence.
    pub(super) fn index_into(&mut self, whole: Value, index: &'a Expr) -> Outcome<Term> {
        self.expect_within(index, whole.term.positions(), "index out of range")
    }

    pub(super) fn field(&mut self, record: &'a Expr, name: &Name) -> Outcome<Value> {
        let whole = self.value(record, None)?;
        let Some(fields) = fields_of(whole.ty) else {
            return self.mismatch(record.span, "a record", whole.ty);
        };
        let position = find("field", name, fields.iter().map(|(field, _)| field.as_str()))?;
        Ok(Value { term: whole.term.field(0, position as u32), ty: fields[position].1 })
    }

    pub(super) fn record(&mut self, name: &Name, given: &'a [(Name, Expr)]) -> Outcome<Value> {
        let Some(ty) = self.lookup_type(&name.text).transpose()? else {
            return fail(name.span, unknown_name("record", &name.text, self.names.types.keys().copied()));
        };
        let Some(fields) = fields_of(ty) else { return self.mismatch(name.span, "a record", ty) };
        distinct(given.iter().map(|(field, _)| field))?;
        let mut terms = vec![None; fields.len()];
        for (field, expr) in given {
            let position = find("field", field, fields.iter().map(|(field, _)| field.as_str()))?;
            terms[position] = Some(self.expect(expr, fields[position].1)?);
        }
        if let Some(missing) = terms.iter().position(Option::is_none) {
            return fail(name.span, format!("the field `{}` is missing", fields[missing].0));
        }
        Ok(Value { term: Term::construct(ty, 0, terms.into_iter().flatten()), ty })
    }

    /// `[a, b, c]` is an array where one is wanted, and otherwise a sequence.
    pub(super) fn list(&mut self, items: &'a [Expr], span: Span, hint: Option<Type>) -> Outcome<Value> {
        let wanted = hint.and_then(Type::element);
        let (mut element, mut terms) = (wanted, Vec::new());
        for item in items {
            let value = self.value(item, element)?;
            element = Some(self.common_type(element.unwrap_or(value.ty), value.ty, item.span)?);
            terms.push(value.term);
        }
        let Some(element) = element else {
            return match hint {
                Some(ty) => fail(span, format!("expected {}, found `[]`", self.show(ty))),
                None => fail(span, "cannot tell the type of this `[]`; give it one with `let`"),
            };
        };
        let Some(index) = hint.and_then(index_of) else {
            let ty = hint.filter(|_| wanted == Some(element)).unwrap_or_else(|| Type::seq(element, None));
            return Ok(Value { term: Term::list(ty, terms), ty });
        };
        let (ty, count) = (Type::array(index, element), Term::int(terms.len() as i64));
        let (first, size) = extent(index);
        self.require_size(index, count, &counted(terms.len(), "item"), span)?;
        if size == count {
            return Ok(Value { term: Term::list(ty, terms), ty });
        }
        // The size is symbolic, and a list must have an item for each position whatever it turns out to be.
        let listed = Term::list(Type::array(Type::range(Term::int(0), count - Term::int(1)), element), terms);
        let position = self.system.fresh_local(index);
        Ok(Value {
            term: Term::bind(Binder::Array, position, listed.select(Term::from(position) - first)),
            ty,
        })
    }

    fn require_size(&mut self, index: Type, count: Term, found: &str, span: Span) -> Outcome<()> {
        let size = extent(index).1;
        let fault = format!("the array has size {}, but this has {found}", self.show_term(size));
        let agrees = size.equals(count);
        if agrees.is_false() {
            return fail(span, fault);
        }
        self.require(agrees, span, fault);
        Ok(())
    }

    /// `[item; positions]`. A mere size takes on the positions of the array that is wanted.
    pub(super) fn repeat(
        &mut self,
        item: &'a Expr,
        positions: &'a Domain,
        hint: Option<Type>,
    ) -> Outcome<Value> {
        let each = self.value(item, hint.and_then(Type::element))?;
        let mut index = self.array_index(positions)?;
        if let (Some(wanted), Domain::Other(size), true) =
            (hint.and_then(index_of), positions, is_number(index))
        {
            let count = extent(index).1;
            self.require_size(wanted, count, &format!("size {}", self.show_term(count)), size.span)?;
            index = wanted;
        }
        let term = Term::bind(Binder::Array, self.system.fresh_local(index), each.term);
        Ok(Value { term, ty: Type::array(index, each.ty) })
    }

    pub(super) fn comprehension(
        &mut self,
        item: &'a Expr,
        binding: &'a Binding,
        hint: Option<Type>,
    ) -> Outcome<Value> {
        let index = self.index_type(&binding.domain)?;
        let position = self.system.fresh_local(index);
        let (each, checks) = self.scoped(|this| {
            this.frame.locals.push((&binding.name.text, Term::from(position).into()));
            this.apart(|this| this.value(item, hint.and_then(Type::element)))
        })?;
        let array = close(Binder::Array, &[position], Checked { term: each.term, checks });
        self.adopt(array.checks, item.span)?;
        Ok(Value { term: array.term, ty: Type::array(index, each.ty) })
    }
}
