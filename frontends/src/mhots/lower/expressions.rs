//! Expressions in general, connectives and comparisons.

use polytick_ir::{Checked, Span, Term, Type};

use super::typing::{coerces, is_number};
use super::{Lowering, Value, check_depth, width};
use crate::Outcome;
use crate::definedness::{fits, short_circuit};
use crate::diagnostics::fail;
use crate::mhots::syntax::{Choice, Comparison, Connective, Expr, ExprKind, Let};
use crate::writes::{follow, split};

impl<'a> Lowering<'a> {
    /// The value of an expression. The hint gives a type to what has none of its own, such as `[]`.
    pub(super) fn value(&mut self, expr: &'a Expr, hint: Option<Type>) -> Outcome<Value> {
        let value = self.deeper(expr.span, |this| this.dispatch(expr, hint))?;
        check_depth(value.term.depth() as usize, expr.span)?;
        self.spend(width(value.term), expr.span)?;
        if !value.ty.is_scalar() {
            self.measure(value.ty, expr.span)?;
        }
        Ok(value)
    }

    /// The term of an expression that must have a type.
    pub(super) fn expect(&mut self, expr: &'a Expr, ty: Type) -> Outcome<Term> {
        let value = self.value(expr, Some(ty))?;
        if coerces(value.ty, ty) {
            Ok(value.term)
        } else {
            self.mismatch(expr.span, &self.show(ty), value.ty)
        }
    }

    /// The same, with a check that the value is within the type's bounds.
    pub(super) fn expect_within(&mut self, expr: &'a Expr, ty: Type, fault: &str) -> Outcome<Term> {
        let term = self.expect(expr, ty)?;
        self.require(fits(ty, term), expr.span, fault);
        Ok(term)
    }

    fn dispatch(&mut self, expr: &'a Expr, hint: Option<Type>) -> Outcome<Value> {
        let span = expr.span;
        match &*expr.kind {
            ExprKind::Bool(value) => Ok(Value::bool(Term::bool(*value))),
            ExprKind::Number(value) => Ok(Value::number(value.clone().into(), value.is_integer())),
            ExprKind::Name(name) => self.name(name, span, hint),
            ExprKind::Not(operand) => Ok(Value::bool(!self.expect(operand, Type::bool())?)),
            ExprKind::Negate(operand) => {
                self.number(operand).map(|value| Value { term: -value.term, ..value })
            }
            ExprKind::Logic(connective, operands) => self.logic(*connective, operands, span),
            ExprKind::Compare(first, rest) => self.comparisons(first, rest, span),
            ExprKind::In(item, domain) => self.membership(item, domain),
            ExprKind::Sum(first, rest) => self.sum(first, rest),
            ExprKind::Product(first, rest) => self.product(first, rest),
            ExprKind::Index(whole, position) => self.item(whole, position),
            ExprKind::Field(owner, name) => self.qualified(owner, name),
            ExprKind::Prime(place) => self.primed(place, span),
            ExprKind::Call(callee, arguments) => self.call(callee, arguments, span, hint),
            ExprKind::List(items) => self.list(items, span, hint),
            ExprKind::Repeat(item, positions) => self.repeat(item, positions, hint),
            ExprKind::Comprehension(item, binding) => self.comprehension(item, binding, hint),
            ExprKind::Record(name, fields) => self.record(name, fields),
            ExprKind::Let(definitions, body) => self.scoped(|this| {
                definitions.iter().try_for_each(|definition| this.define(definition))?;
                this.value(body, hint)
            }),
            ExprKind::Choice(choice) => self.choice(choice, span, hint),
            ExprKind::Quantified(quantifier, bindings, body) => self.quantified(*quantifier, bindings, body),
            ExprKind::Temporal(..) | ExprKind::Fixpoint { .. } => {
                fail(span, "a temporal operator stands only under another, a connective or a quantifier")
            }
        }
    }

    /// Whether an expression takes its type from its neighbours, which are then lowered first.
    pub(super) fn needs_hint(&self, expr: &Expr) -> bool {
        match &*expr.kind {
            ExprKind::Name(name) => {
                name == "none"
                    || self.names.enum_values.get(name.as_str()).is_some_and(|enums| enums.len() > 1)
            }
            ExprKind::List(_) | ExprKind::Repeat(..) => true,
            ExprKind::Call(callee, arguments) => {
                callee.as_name() == Some("some") && arguments.iter().any(|argument| self.needs_hint(argument))
            }
            ExprKind::Choice(Choice::If(branches, otherwise)) => {
                self.needs_hint(otherwise) && branches.iter().all(|(_, body)| self.needs_hint(body))
            }
            _ => false,
        }
    }

    /// Brings the name of a `let` into sight.
    pub(super) fn define(&mut self, Let { name, ty, value }: &'a Let) -> Outcome<()> {
        check_depth(self.frame.locals.len(), name.span)?;
        let value = match ty {
            Some(written) => {
                let ty = self.type_of(written)?;
                Value {
                    term: self.expect_within(value, ty, &format!("`{}` is outside its range", name.text))?,
                    ty,
                }
            }
            None => self.value(value, None)?,
        };
        self.frame.locals.push((&name.text, value));
        Ok(())
    }

    /// All three connectives evaluate operands until one settles the matter.
    pub(super) fn logic(
        &mut self,
        connective: Connective,
        operands: &'a [Expr],
        span: Span,
    ) -> Outcome<Value> {
        let mut going_on = Vec::new();
        for (operand, remaining) in operands.iter().zip((0..operands.len()).rev()) {
            let Checked { term, checks } = self.condition(operand)?;
            let stops_if_true =
                connective == Connective::Or || (connective == Connective::Implies && remaining == 0);
            going_on.push(Checked { term: if stops_if_true { !term } else { term }, checks });
        }
        self.adopt(short_circuit(&going_on), span)?;
        let terms = going_on.iter().map(|step| step.term);
        Ok(Value::bool(if connective == Connective::And {
            Term::all(terms)
        } else {
            Term::any(terms.map(|term| !term))
        }))
    }

    /// `a < b <= c` is `a < b && b <= c`.
    fn comparisons(&mut self, first: &'a Expr, rest: &'a [(Comparison, Expr)], span: Span) -> Outcome<Value> {
        let hint = match self.needs_hint(first) && !self.needs_hint(&rest[0].1) {
            true => Some(self.apart(|this| this.value(&rest[0].1, None))?.0.ty),
            false => None,
        };
        let (mut left, mut left_span, mut links) = (self.value(first, hint)?, first.span, Vec::new());
        for (comparison, operand) in rest {
            let (right, checks) = self.apart(|this| this.value(operand, Some(left.ty)))?;
            if !matches!(comparison, Comparison::Equal | Comparison::Unequal) && !is_number(left.ty) {
                return self.mismatch(left_span, "a number", left.ty);
            }
            self.common_type(left.ty, right.ty, operand.span)?;
            let (a, b) = (left.term, right.term);
            let term = match comparison {
                Comparison::Equal => a.equals(b),
                Comparison::Unequal => !a.equals(b),
                Comparison::Below => a.lt(b),
                Comparison::AtMost => a.le(b),
                Comparison::Above => a.gt(b),
                Comparison::AtLeast => a.ge(b),
            };
            links.push(Checked { term, checks });
            (left, left_span) = (right, operand.span);
        }
        self.adopt(short_circuit(&links), span)?;
        Ok(Value::bool(Term::all(links.iter().map(|link| link.term))))
    }

    fn primed(&mut self, place: &'a Expr, span: Span) -> Outcome<Value> {
        if !self.frame.allows_primes {
            return fail(span, "`'` stands only on the left of a flow, and in the `where` of an `any`");
        }
        let (id, before) = self.place(place)?;
        let after = Term::next(id, self.system.variable(id).ty);
        Ok(Value { term: follow(after, &split(before.term).1), ..before })
    }
}
