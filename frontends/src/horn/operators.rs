//! The operators of SMT-LIB's core and linear arithmetic. An integer may stand for a real.

use polytick_ir::{Num, Term};

use crate::diagnostics::counted;
use crate::limits;

/// What the operands of an operator must be.
#[derive(Clone, Copy)]
enum Operands {
    Booleans,
    Numbers,
    Integers,
    Alike,
    Choice,
}

const MANY: usize = usize::MAX;

/// The value of an operator, or why it has none; nothing if there is no such operator.
pub(super) fn apply(operator: &str, operands: &[Term]) -> Option<Result<Term, String>> {
    type Build = fn(&[Term]) -> Result<Term, String>;
    let (kind, least, most, build): (Operands, usize, usize, Build) = match operator {
        "true" => (Operands::Booleans, 0, 0, |_| Ok(Term::bool(true))),
        "false" => (Operands::Booleans, 0, 0, |_| Ok(Term::bool(false))),
        "not" => (Operands::Booleans, 1, 1, |a| Ok(!a[0])),
        "and" => (Operands::Booleans, 0, MANY, |a| Ok(Term::all(a.iter().copied()))),
        "or" => (Operands::Booleans, 0, MANY, |a| Ok(Term::any(a.iter().copied()))),
        "=>" => (Operands::Booleans, 2, MANY, |a| {
            Ok(Term::all(a[..a.len() - 1].iter().copied()).implies(a[a.len() - 1]))
        }),
        "xor" => (Operands::Booleans, 2, MANY, |a| fold(a, |x, y| Ok(!x.equals(y)))),
        "=" => (Operands::Alike, 2, MANY, |a| chain(a, Term::equals)),
        "distinct" => (Operands::Alike, 2, MANY, |a| {
            Ok(Term::all((0..a.len()).flat_map(|i| a[..i].iter().map(move |x| !x.equals(a[i])))))
        }),
        "ite" => (Operands::Choice, 3, 3, |a| Ok(Term::ite(a[0], a[1], a[2]))),
        "<" => (Operands::Numbers, 2, MANY, |a| chain(a, Term::lt)),
        "<=" => (Operands::Numbers, 2, MANY, |a| chain(a, Term::le)),
        ">" => (Operands::Numbers, 2, MANY, |a| chain(a, Term::gt)),
        ">=" => (Operands::Numbers, 2, MANY, |a| chain(a, Term::ge)),
        "+" => (Operands::Numbers, 1, MANY, |a| Ok(a.iter().copied().sum())),
        "-" => (Operands::Numbers, 1, MANY, |a| {
            Ok(if a.len() == 1 { -a[0] } else { a[0] - a[1..].iter().copied().sum() })
        }),
        "*" => (Operands::Numbers, 1, MANY, |a| fold(a, multiply)),
        "/" => {
            (Operands::Numbers, 2, MANY, |a| fold(a, |x, y| multiply(x, divisor(y).map(|_| y.inverse())?)))
        }
        "div" => (Operands::Integers, 2, MANY, |a| fold(a, quotient)),
        "mod" => (Operands::Integers, 2, 2, |a| Ok(a[0].modulo(divisor(a[1])?.abs().into()))),
        "abs" => (Operands::Numbers, 1, 1, |a| Ok(Term::ite(a[0].ge(Term::int(0)), a[0], -a[0]))),
        "to_real" => (Operands::Numbers, 1, 1, |a| Ok(a[0])),
        "to_int" => (Operands::Numbers, 1, 1, |a| Ok(a[0].floor())),
        "is_int" => (Operands::Numbers, 1, 1, |a| Ok(a[0].floor().equals(a[0]))),
        _ => return None,
    };
    if !(least..=most).contains(&operands.len()) {
        let bound = if least == most { "" } else { "at least " };
        return Some(Err(format!("`{operator}` takes {bound}{}", counted(least, "argument"))));
    }
    let alike = |terms: &[Term]| terms.iter().all(|term| term.ty().is_bool() == terms[0].ty().is_bool());
    let (fits, wanted) = match kind {
        Operands::Booleans => (operands.iter().all(|term| term.ty().is_bool()), "Booleans"),
        Operands::Numbers => (operands.iter().all(|term| term.ty().is_numeric()), "numbers"),
        Operands::Integers => (operands.iter().all(|term| term.ty().is_integer()), "integers"),
        Operands::Alike => (alike(operands), "arguments of one sort"),
        Operands::Choice => {
            (operands[0].ty().is_bool() && alike(&operands[1..]), "a Boolean and two arguments of one sort")
        }
    };
    Some(if fits { build(operands) } else { Err(format!("`{operator}` takes {wanted}")) })
}

fn chain(operands: &[Term], relate: fn(Term, Term) -> Term) -> Result<Term, String> {
    Ok(Term::all(operands.windows(2).map(|pair| relate(pair[0], pair[1]))))
}

fn fold(operands: &[Term], join: fn(Term, Term) -> Result<Term, String>) -> Result<Term, String> {
    operands[1..].iter().copied().try_fold(operands[0], join)
}

fn multiply(a: Term, b: Term) -> Result<Term, String> {
    if a.as_number().or(b.as_number()).is_none() {
        return Err("a product of two variables is not supported".into());
    }
    let product = a * b;
    let mut numbers = product.monomials().map(|(_, k)| k).chain([product.constant()]);
    if numbers.any(|number| number.bits() > limits::NUMBER_BITS) {
        return Err(format!("a coefficient is larger than the limit of {} bits", limits::NUMBER_BITS));
    }
    Ok(product)
}

fn divisor(term: Term) -> Result<&'static Num, String> {
    match term.as_number() {
        None => Err("division by a variable is not supported".into()),
        Some(value) if value.is_zero() => Err("division by zero is not supported".into()),
        Some(value) => Ok(value),
    }
}

/// Euclidean: the remainder is never negative.
fn quotient(a: Term, b: Term) -> Result<Term, String> {
    Ok(if divisor(b)?.is_negative() { -(a / -b).floor() } else { (a / b).floor() })
}
