//! The functions that every model has, on numbers, sequences and options.

use polytick_ir::{Span, Term, Type, TypeKind};

use super::functions::check_arity;
use super::structures::{extent, optional};
use super::typing::coerces;
use super::{Lowering, Value};
use crate::Outcome;
use crate::diagnostics::fail;
use crate::mhots::syntax::Expr;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum BuiltIn {
    Min,
    Max,
    Abs,
    Floor,
    Ceil,
    Len,
    IsEmpty,
    Contains,
    Replace,
    First,
    Last,
    Rest,
    Push,
    Insert,
    Remove,
    Wrap,
    IsSome,
    IsNone,
    Unwrap,
    UnwrapOr,
}

use BuiltIn::*;

pub(super) const BUILT_INS: [(&str, BuiltIn); 20] = [
    ("min", Min),
    ("max", Max),
    ("abs", Abs),
    ("floor", Floor),
    ("ceil", Ceil),
    ("len", Len),
    ("is_empty", IsEmpty),
    ("contains", Contains),
    ("replace", Replace),
    ("first", First),
    ("last", Last),
    ("rest", Rest),
    ("push", Push),
    ("insert", Insert),
    ("remove", Remove),
    ("some", Wrap),
    ("is_some", IsSome),
    ("is_none", IsNone),
    ("unwrap", Unwrap),
    ("unwrap_or", UnwrapOr),
];

impl<'a> Lowering<'a> {
    pub(super) fn built_in(
        &mut self,
        name: &str,
        function: BuiltIn,
        arguments: &'a [Expr],
        span: Span,
        hint: Option<Type>,
    ) -> Outcome<Value> {
        let takes = match function {
            Min | Max => arguments.len().max(2),
            Contains | Push | Remove | UnwrapOr => 2,
            Replace | Insert => 3,
            _ => 1,
        };
        check_arity(name, takes, arguments.len(), span)?;
        match function {
            Min | Max | Abs | Floor | Ceil => self.on_numbers(function, arguments),
            Contains => self.contains(&arguments[0], &arguments[1]).map(Value::bool),
            Len | IsEmpty | Replace => self.on_collection(function, arguments, hint),
            First | Last | Rest | Push | Insert | Remove => {
                self.on_sequence(name, function, arguments, span, hint)
            }
            Wrap => {
                let value = self.value(&arguments[0], hint.and_then(optional))?;
                let wanted = hint.and_then(optional).filter(|wanted| coerces(value.ty, *wanted));
                let ty = Type::option(wanted.unwrap_or(value.ty));
                Ok(Value { term: Term::construct(ty, Type::SOME, [value.term]), ty })
            }
            IsSome | IsNone | Unwrap | UnwrapOr => self.on_option(function, arguments, span),
        }
    }

    fn on_numbers(&mut self, function: BuiltIn, arguments: &'a [Expr]) -> Outcome<Value> {
        let mut result = self.number(&arguments[0])?;
        for argument in &arguments[1..] {
            let next = self.number(argument)?;
            let term = if function == Min { result.term.min(next.term) } else { result.term.max(next.term) };
            result = Value::number(term, result.ty.is_integer() && next.ty.is_integer());
        }
        Ok(match function {
            Abs => Value { term: result.term.max(-result.term), ..result },
            Floor => Value::number(result.term.floor(), true),
            Ceil => Value::number(-(-result.term).floor(), true),
            _ => result,
        })
    }

    fn on_collection(
        &mut self,
        function: BuiltIn,
        arguments: &'a [Expr],
        hint: Option<Type>,
    ) -> Outcome<Value> {
        let (whole, element) = self.collection(&arguments[0], hint.filter(|_| function == Replace))?;
        let length = extent(whole.term.positions()).1;
        Ok(match function {
            Len => Value::number(length, true),
            IsEmpty => Value::bool(length.le(Term::int(0))),
            _ => {
                let position = self.index_into(whole, &arguments[1])?;
                Value { term: whole.term.store(position, self.expect(&arguments[2], element)?), ..whole }
            }
        })
    }

    fn on_sequence(
        &mut self,
        name: &str,
        function: BuiltIn,
        arguments: &'a [Expr],
        span: Span,
        hint: Option<Type>,
    ) -> Outcome<Value> {
        let whole = self.value(&arguments[0], hint.filter(|_| !matches!(function, First | Last)))?;
        let TypeKind::Seq { element, .. } = *whole.ty.kind() else {
            return self.mismatch(arguments[0].span, "a sequence", whole.ty);
        };
        let (sequence, start, length) = (whole.term, Term::int(0), whole.term.length());
        if matches!(function, First | Last | Rest) {
            self.require(start.lt(length), span, format!("`{name}` of an empty sequence"));
        }
        let term = match function {
            First => return Ok(Value { term: sequence.select(start), ty: element }),
            Last => return Ok(Value { term: sequence.select(length - Term::int(1)), ty: element }),
            Rest => sequence.remove(start),
            Remove => sequence.remove(self.index_into(whole, &arguments[1])?),
            Push => sequence.insert(length, self.expect(&arguments[1], element)?),
            _ => {
                let position =
                    self.expect_within(&arguments[1], Type::range(start, length), "index out of range")?;
                sequence.insert(position, self.expect(&arguments[2], element)?)
            }
        };
        Ok(Value { term, ..whole })
    }

    fn on_option(&mut self, function: BuiltIn, arguments: &'a [Expr], span: Span) -> Outcome<Value> {
        let option = self.value(&arguments[0], None)?;
        let Some(ty) = optional(option.ty) else {
            return fail(arguments[0].span, format!("expected an option, found {}", self.show(option.ty)));
        };
        let (is_some, inside) = (option.term.is(Type::SOME), option.term.field(Type::SOME, 0));
        Ok(match function {
            IsSome => Value::bool(is_some),
            IsNone => Value::bool(!is_some),
            Unwrap => {
                self.require(is_some, span, "`unwrap` of `none`");
                Value { term: inside, ty }
            }
            _ => Value { term: Term::ite(is_some, inside, self.expect(&arguments[1], ty)?), ty },
        })
    }
}
