//! The limits on how far a product may multiply out.

use polytick_ir::{Span, Term};

use crate::diagnostics::fail;
use crate::{Outcome, limits};

/// The work of multiplying two polynomials, unless the result would be past a limit.
pub(crate) fn product_work(a: Term, b: Term, span: Span) -> Outcome<usize> {
    let (left, right) = (Size::of(a), Size::of(b));
    let (monomials, degree) = (left.monomials.saturating_mul(right.monomials), left.degree + right.degree);
    if monomials > limits::MONOMIALS {
        return fail(
            span,
            format!("this multiplies out to more terms than the limit of {}", limits::MONOMIALS),
        );
    }
    if degree > limits::DEGREE {
        return fail(span, format!("the degree of this product is above the limit of {}", limits::DEGREE));
    }
    let bits = left.bits + right.bits;
    check_bits(bits, span)?;
    Ok(monomials * (1 + degree + bits as usize / 64))
}

pub(crate) fn check_coefficients(polynomial: Term, span: Span) -> Outcome<()> {
    check_bits(Size::of(polynomial).bits, span)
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
