//! The types of expressions.

use polytick_ir::{Span, Term, descend};

use super::Checker;
use super::types::limited;
use crate::Outcome;
use crate::diagnostics::fail;
use crate::rsl::program::{Entry, Expr, Kind, Ty};
use crate::rsl::syntax::{self, ExprKind};

pub(super) fn typed(kind: Kind, ty: Ty, span: Span) -> Expr {
    Expr { kind: Box::new(kind), ty, span, is_temporal: false }
}

impl<'a> Checker<'a> {
    /// An expression whose value must belong to a type.
    pub(super) fn expect(&mut self, written: &'a syntax::Expr, ty: &Ty) -> Outcome<Expr> {
        let expr = self.infer(written, ty)?;
        self.narrow(expr, ty)
    }

    /// Adds a confidence condition where the types alone do not settle it.
    pub(super) fn narrow(&self, mut expr: Expr, ty: &Ty) -> Outcome<Expr> {
        if let (Kind::Product(items), Ty::Product(factors)) = (&mut *expr.kind, ty)
            && items.len() == factors.len()
        {
            let narrowed =
                items.drain(..).zip(factors.iter()).map(|(item, ty)| descend(|| self.narrow(item, ty)));
            return Ok(typed(Kind::Product(narrowed.collect::<Outcome<_>>()?), ty.clone(), expr.span));
        }
        let (span, joined) = (expr.span, self.join(ty, &expr)?);
        let is_settled = joined == *ty && !matches!(ty, Ty::Array(..)) || expr.ty == *ty;
        Ok(if is_settled { expr } else { typed(Kind::Narrow(expr), ty.clone(), span) })
    }

    pub(super) fn join(&self, ty: &Ty, expr: &Expr) -> Outcome<Ty> {
        ty.join(&expr.ty).map_or_else(|| self.mismatch(&format!("`{}`", self.program.show(ty)), expr), Ok)
    }

    pub(super) fn mismatch<T>(&self, wanted: &str, found: &Expr) -> Outcome<T> {
        fail(found.span, format!("expected {wanted}, found `{}`", self.program.show(&found.ty)))
    }

    /// The hint only picks among overloaded names. Names that the expression binds end with it.
    pub(super) fn infer(&mut self, written: &'a syntax::Expr, hint: &Ty) -> Outcome<Expr> {
        let (locals, operators) = (self.context.locals.len(), self.context.temporal_operators);
        let inferred = descend(|| self.kind(written, hint));
        self.context.locals.truncate(locals);
        let (kind, ty) = inferred?;
        let is_temporal = self.context.temporal_operators > operators;
        Ok(Expr { is_temporal, ..typed(kind, limited(ty, written.span)?, written.span) })
    }

    /// One of several alternatives, whose type so far is widened to take it in.
    fn alternative(&mut self, written: &'a syntax::Expr, hint: &Ty, so_far: &mut Ty) -> Outcome<Expr> {
        let expr = self.infer(written, if *hint == Ty::Any { so_far } else { hint })?;
        *so_far = self.join(so_far, &expr)?;
        Ok(expr)
    }

    fn kind(&mut self, written: &'a syntax::Expr, hint: &Ty) -> Outcome<(Kind, Ty)> {
        let mut ty = Ty::Any;
        Ok(match &*written.kind {
            ExprKind::Bool(value) => (Kind::Literal(Term::bool(*value)), Ty::Bool),
            ExprKind::Number(value) => (Kind::Literal(value.clone().into()), Ty::Int),
            ExprKind::Name(path) => self.name(path, hint)?,
            ExprKind::Apply(head, argument) | ExprKind::Index(head, argument) => {
                self.apply(head, argument, hint)?
            }
            ExprKind::Prefix(operator, operand) => self.prefix(operator, operand)?,
            ExprKind::Infix(operator, left, right) => self.infix(operator, left, right, hint)?,
            ExprKind::Product(items) => {
                let hints = if let Ty::Product(factors) = hint.base() { &factors[..] } else { &[] };
                let items =
                    items.iter().enumerate().map(|(at, item)| self.infer(item, hints.get(at).unwrap_or(&ty)));
                let items = items.collect::<Outcome<Vec<_>>>()?;
                ty = Ty::Product(items.iter().map(|item| item.ty.clone()).collect());
                (Kind::Product(items), ty)
            }
            ExprKind::Junction(is_and, operands) => {
                let operands = operands.iter().map(|operand| self.expect(operand, &Ty::Bool));
                (Kind::Junction(*is_and, operands.collect::<Outcome<_>>()?), Ty::Bool)
            }
            ExprKind::Typed(value, written) => {
                ty = self.resolve(written, self.context.scope)?;
                (*self.expect(value, &ty)?.kind, ty)
            }
            ExprKind::If(condition, then, otherwise) => {
                let (condition, then) =
                    (self.expect(condition, &Ty::Bool)?, self.alternative(then, hint, &mut ty)?);
                (Kind::If(condition, then, self.alternative(otherwise, hint, &mut ty)?), ty)
            }
            ExprKind::Case(subject, branches) => {
                let (subject, outer, mut checked) =
                    (self.infer(subject, &ty)?, self.context.locals.len(), Vec::new());
                for (pattern, body) in branches {
                    checked
                        .push((self.pattern(pattern, &subject.ty)?, self.alternative(body, hint, &mut ty)?));
                    self.context.locals.truncate(outer);
                }
                (Kind::Case(subject, checked), ty)
            }
            ExprKind::Let(pattern, value, body) => {
                let value = self.infer(value, &ty)?;
                let branch = (self.pattern(pattern, &value.ty)?, self.alternative(body, hint, &mut ty)?);
                (Kind::Case(value, vec![branch]), ty)
            }
            ExprKind::The(typing, property) => {
                let binder = self.binder(typing)?;
                ty = binder.ty.clone();
                (Kind::The(binder, self.expect(property, &Ty::Bool)?), ty)
            }
            ExprKind::Quantified(quantifier, typings, body) => (
                Kind::Quantified(*quantifier, self.binders(typings)?, self.expect(body, &Ty::Bool)?),
                Ty::Bool,
            ),
            ExprKind::Range(low, high) => (
                Kind::Range(self.expect(low, &Ty::Int)?, self.expect(high, &Ty::Int)?),
                Ty::Set(Ty::Int.into()),
            ),
            ExprKind::Enumerated { is_map, entries } => {
                let (entries, ty) = self.entries(entries, *is_map, hint)?;
                (Kind::Enumerated(entries), ty)
            }
            ExprKind::Comprehended(entry, typings, restriction) => {
                let binders = self.binders(typings)?;
                let (mut entries, ty) = self.entries(std::slice::from_ref(entry), entry.1.is_some(), hint)?;
                (Kind::Comprehended(entries.remove(0), binders, self.expect(restriction, &Ty::Bool)?), ty)
            }
            ExprKind::Array(items) => {
                let Ty::Array(index, item) = hint.base() else {
                    return fail(
                        written.span,
                        "the indices of this array are not known; write `{. ... .} : T`",
                    );
                };
                let items =
                    items.iter().map(|one| self.alternative(one, item, &mut ty)).collect::<Outcome<_>>()?;
                (Kind::Array(Ty::clone(index), items), Ty::Array(index.clone(), ty.into()))
            }
        })
    }

    fn entries(
        &mut self,
        written: &'a [syntax::Entry],
        is_map: bool,
        hint: &Ty,
    ) -> Outcome<(Vec<Entry>, Ty)> {
        let (key_hint, value_hint) = match hint.base() {
            Ty::Set(item) => (&**item, &Ty::Any),
            Ty::Map(key, value) => (&**key, &**value),
            _ => (&Ty::Any, &Ty::Any),
        };
        let (mut keys, mut values, mut entries) = (Ty::Any, Ty::Any, Vec::new());
        for (key, value) in written {
            let key = self.alternative(key, key_hint, &mut keys)?;
            entries.push((
                key,
                value.as_ref().map(|one| self.alternative(one, value_hint, &mut values)).transpose()?,
            ));
        }
        Ok((entries, if is_map { Ty::Map(keys.into(), values.into()) } else { Ty::Set(keys.into()) }))
    }
}
