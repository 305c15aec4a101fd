//! Sums and products, within the limits on how far a polynomial may multiply out.

use polytick_ir::{Num, Span, Term};

use super::typing::is_number;
use super::{Lowering, Value};
use crate::Outcome;
use crate::mhots::syntax::{Expr, Scaling, Sign};
use crate::products::{check_coefficients, product_work};

impl<'a> Lowering<'a> {
    /// An `int` or a `real`.
    pub(super) fn number(&mut self, expr: &'a Expr) -> Outcome<Value> {
        let value = self.value(expr, None)?;
        if !is_number(value.ty) {
            return self.mismatch(expr.span, "a number", value.ty);
        }
        Ok(Value::number(value.term, value.ty.is_integer()))
    }

    pub(super) fn sum(&mut self, first: &'a Expr, rest: &'a [(Sign, Expr)]) -> Outcome<Value> {
        let (mut parts, mut is_integer) = (Vec::new(), true);
        for (sign, operand) in
            [(Sign::Plus, first)].into_iter().chain(rest.iter().map(|(sign, e)| (*sign, e)))
        {
            let value = self.number(operand)?;
            is_integer &= value.ty.is_integer();
            parts.push((value.term, Num::int(if sign == Sign::Plus { 1 } else { -1 })));
        }
        let sum = Term::linear(Num::ZERO, parts);
        check_coefficients(sum, first.span)?;
        Ok(Value::number(sum, is_integer))
    }

    pub(super) fn product(&mut self, first: &'a Expr, rest: &'a [(Scaling, Expr)]) -> Outcome<Value> {
        let mut left = self.number(first)?;
        for (scaling, operand) in rest {
            let (right, span) = (self.number(operand)?, first.span.to(operand.span));
            let (a, b, both_integers) =
                (left.term, right.term, left.ty.is_integer() && right.ty.is_integer());
            if *scaling != Scaling::Times {
                self.require(!b.equals(Term::int(0)), span, "division by zero");
            }
            let result = self.multiply(a, if *scaling == Scaling::Times { b } else { b.inverse() }, span)?;
            left = match scaling {
                Scaling::Times => Value::number(result, both_integers),
                Scaling::Over => Value::number(result, false),
                Scaling::Div => Value::number(result.floor(), true),
                Scaling::Modulo => Value::number(a - self.multiply(b, result.floor(), span)?, both_integers),
            };
        }
        Ok(left)
    }

    fn multiply(&mut self, a: Term, b: Term, span: Span) -> Outcome<Term> {
        self.spend(product_work(a, b, span)?, span)?;
        Ok(a * b)
    }
}
