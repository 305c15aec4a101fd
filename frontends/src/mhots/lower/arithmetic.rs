//! Sums and products, within the limits on how far a polynomial may multiply out.

use polytick_ir::{Num, Span, Term};

use super::typing::is_number;
use super::{Lowering, Value};
use crate::diagnostics::fail;
use crate::mhots::syntax::{Expr, Scaling, Sign};
use crate::{Outcome, limits};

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
        check_bits(Size::of(sum).bits, first.span)?;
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
        let (left, right) = (Size::of(a), Size::of(b));
        let (monomials, degree) =
            (left.monomials.saturating_mul(right.monomials), left.degree + right.degree);
        if monomials > limits::MONOMIALS {
            return fail(
                span,
                format!("this multiplies out to more terms than the limit of {}", limits::MONOMIALS),
            );
        }
        if degree > limits::DEGREE {
            return fail(
                span,
                format!("the degree of this product is above the limit of {}", limits::DEGREE),
            );
        }
        let bits = left.bits + right.bits;
        check_bits(bits, span)?;
        self.spend(monomials * (1 + degree + bits as usize / 64), span)?;
        Ok(a * b)
    }
}

fn check_bits(bits: u64, span: Span) -> Outcome<()> {
    if bits > limits::NUMBER_BITS {
        return fail(span, format!("a number here has more bits than the limit of {}", limits::NUMBER_BITS));
    }
    Ok(())
}

struct Size {
    monomials: usize,
    degree: usize,
    bits: u64,
}

impl Size {
    fn of(polynomial: Term) -> Size {
        let constant = polynomial.constant();
        let start = Size { monomials: usize::from(!constant.is_zero()), degree: 0, bits: constant.bits() };
        polynomial.monomials().fold(start, |size, (monomial, factor)| Size {
            monomials: size.monomials + 1,
            degree: size.degree.max(monomial.factors().count()),
            bits: size.bits.max(factor.bits()),
        })
    }
}
