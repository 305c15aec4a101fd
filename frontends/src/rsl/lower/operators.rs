//! The built-in operators on numbers, sets and maps.

use polytick_ir::{Span, Term};

use super::Lowering;
use super::evaluate::count;
use super::value::{Entry, Val};
use crate::diagnostics::fail;
use crate::products::product_work;
use crate::rsl::program::{Expr, Kind, Ty};
use crate::{Outcome, limits};

impl<'a> Lowering<'a> {
    pub(super) fn prefix(&mut self, operator: &str, operand: &'a Expr, span: Span) -> Outcome<Val> {
        let value = self.eval(operand)?;
        let entries = value.entries();
        Ok(match operator {
            "~" => (!value.truth()).into(),
            "-" => (-value.number()).into(),
            "abs" => magnitude(value.number()).into(),
            "dom" => entries.iter().map(|entry| Entry::member(entry.key.clone(), entry.present)).collect(),
            "rng" => entries.iter().map(|entry| Entry::member(entry.value.clone(), entry.present)).collect(),
            "card" => {
                self.spend(entries.len() * entries.len() / 64, span)?;
                let is_first = |(at, entry): (usize, &Entry)| {
                    let same =
                        entries[..at].iter().map(|other| (other.key.equals(&entry.key), other.present));
                    entry.present & !Term::any(same.filter(|(same, _)| !same.is_false()).map(|(a, b)| a & b))
                };
                count(entries.iter().enumerate().map(is_first)).into()
            }
            "hd" => self.least(entries, span)?,
            _ => value,
        })
    }

    /// The least key, so that equal sets have the same `hd`.
    fn least(&mut self, entries: &[Entry], span: Span) -> Outcome<Val> {
        let mut options = Vec::new();
        for entry in entries {
            let Some(cases) = self.cases(&entry.key) else {
                return fail(span, "`hd` needs a set whose items have few possible values");
            };
            options.extend(cases.into_iter().map(|key| (entry.present & key.equals(&entry.key), key)));
        }
        options.sort_by_cached_key(|(_, key)| key.literal());
        self.require(Term::any(entries.iter().map(|entry| entry.present)), span, || {
            "`hd` of an empty set".into()
        });
        Ok(Val::first_of(options.iter().map(|(present, key)| (*present, key))))
    }

    pub(super) fn infix(
        &mut self,
        operator: &str,
        left: &'a Expr,
        right: &'a Expr,
        span: Span,
    ) -> Outcome<Val> {
        let a = self.eval(left)?;
        if let ("isin" | "~isin", Kind::Range(low, high)) = (operator, &*right.kind) {
            let within = self.eval(low)?.number().le(a.number()) & a.number().le(self.eval(high)?.number());
            return Ok(if operator == "isin" { within } else { !within }.into());
        }
        let b = self.eval(right)?;
        self.spend(a.entries().len() * b.entries().len() / 64, span)?;
        let theirs = b.entries().iter().cloned();
        Ok(match operator {
            "=" => a.equals(&b).into(),
            "~=" => (!a.equals(&b)).into(),
            "isin" => b.has(&a).into(),
            "~isin" => (!b.has(&a)).into(),
            _ if *left.ty.base() == Ty::Int => {
                self.arithmetic(operator, a.number(), b.number(), span)?.into()
            }
            "<<=" => a.is_subset(&b).into(),
            ">>=" => b.is_subset(&a).into(),
            "<<" => (a.is_subset(&b) & !b.is_subset(&a)).into(),
            ">>" => (b.is_subset(&a) & !a.is_subset(&b)).into(),
            "inter" | "/" => a.filter(|key| b.has(key)).collect(),
            "\\" => a.filter(|key| !b.has(key)).collect(),
            "!!" => theirs.chain(a.filter(|key| !b.has(key))).collect(),
            "#" => theirs
                .map(|inner| Entry { value: a.get(&inner.value), ..inner.only_if(a.has(&inner.value)) })
                .collect(),
            _ => self.collect(a.entries().iter().cloned().chain(theirs).collect(), span)?,
        })
    }

    fn arithmetic(&mut self, operator: &str, a: Term, b: Term, span: Span) -> Outcome<Term> {
        let zero = Term::int(0);
        Ok(match operator {
            "<" => a.lt(b),
            "<=" => a.le(b),
            ">" => a.gt(b),
            ">=" => a.ge(b),
            "+" => a + b,
            "-" => a - b,
            "*" => self.times(a, b, span)?,
            "**" => self.power(a, b, span)?,
            _ => {
                self.require(!b.equals(zero), span, || "division by zero".into());
                // The quotient is rounded towards zero, so the remainder has the sign of the dividend.
                let (dividend, divisor) = (magnitude(a), magnitude(b));
                let (size, is_positive) = if operator == "/" {
                    ((dividend / divisor).floor(), a.ge(zero).equals(b.ge(zero)))
                } else {
                    (dividend.modulo(divisor), a.ge(zero))
                };
                Term::ite(is_positive, size, -size)
            }
        })
    }

    fn times(&mut self, a: Term, b: Term, span: Span) -> Outcome<Term> {
        self.spend(product_work(a, b, span)?, span).map(|()| a * b)
    }

    fn power(&mut self, base: Term, exponent: Term, span: Span) -> Outcome<Term> {
        let zero = Term::int(0);
        let is_defined = exponent.ge(zero) & !(base.equals(zero) & exponent.equals(zero));
        self.require(is_defined, span, || "a negative exponent, or `0 ** 0`".into());
        let Some(cases) = self.cases(&exponent.into()) else {
            return fail(
                span,
                format!("an exponent needs bounds that leave at most {} values", limits::CASES),
            );
        };
        let (mut result, mut power, mut reached) = (zero, Term::int(1), zero);
        for case in cases.iter().map(Val::number) {
            while reached.lt(case).is_true() {
                (power, reached) = (self.times(power, base, span)?, reached + Term::int(1));
            }
            result = Term::ite(exponent.equals(case), power, result);
        }
        Ok(result)
    }
}

fn magnitude(number: Term) -> Term {
    Term::ite(number.ge(Term::int(0)), number, -number)
}
