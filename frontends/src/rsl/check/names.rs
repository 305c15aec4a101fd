//! What an overloaded name stands for, alone or applied.

use polytick_ir::unknown_name;

use super::Checker;
use super::expressions::typed;
use crate::Outcome;
use crate::diagnostics::{counted, fail};
use crate::rsl::program::{Expr, Kind, Ty};
use crate::rsl::syntax::{self, ExprKind, Qualified};

/// One meaning of a name.
pub(super) struct Reading {
    /// Readings of an inner scope have a lower one, and hide the others.
    level: usize,
    source: Source,
    /// Only a function has one.
    parameter: Option<Ty>,
    ty: Ty,
}

#[derive(Clone, Copy)]
enum Source {
    Slot(usize),
    Variable(usize),
    Next(usize),
    Function(usize),
}

impl Reading {
    /// What it takes and gives when it is applied.
    fn signature(&self) -> Option<(&Ty, &Ty)> {
        match (&self.parameter, self.ty.base()) {
            (Some(parameter), _) => Some((parameter, &self.ty)),
            (None, Ty::Map(key, value) | Ty::Array(key, value)) => Some((key, value)),
            _ => None,
        }
    }

    fn value(&self, path: &Qualified) -> Kind {
        match self.source {
            Source::Slot(slot) => Kind::Slot(slot),
            Source::Variable(id) => Kind::Variable(id),
            Source::Next(id) => Kind::Next(id, Vec::new()),
            Source::Function(id) => {
                Kind::Call(id, typed(Kind::Product(Vec::new()), Ty::unit(), path.name.span))
            }
        }
    }
}

impl<'a> Checker<'a> {
    fn readings(&self, path: &Qualified) -> Outcome<Vec<Reading>> {
        let (text, context, mut near) = (path.name.text.as_str(), &self.context, Vec::new());
        if path.objects.is_empty() {
            let locals = context.locals.iter().rev().filter(|(name, ..)| name == text);
            near.extend(locals.map(|(_, slot, ty)| (Source::Slot(*slot), ty)));
            near.extend(self.variable(text).map(|id| (Source::Variable(id), &self.program.variables[id].ty)));
            let primed = text
                .strip_suffix('\'')
                .and_then(|name| self.variable(name))
                .filter(|_| context.allows_primes);
            near.extend(primed.map(|id| (Source::Next(id), &self.program.variables[id].ty)));
        }
        let plain = |((source, ty), level): ((Source, &Ty), _)| Reading {
            level,
            source,
            parameter: None,
            ty: ty.clone(),
        };
        let mut readings: Vec<_> = near.into_iter().zip(0..).map(plain).collect();
        for (ids, level) in self.functions_named(context.scope, path)?.into_iter().zip(readings.len()..) {
            readings.extend(ids.into_iter().map(|id| {
                let function = &self.program.functions[id];
                let parameter = (!function.is_constant).then(|| function.parameter.clone());
                Reading { level, source: Source::Function(id), parameter, ty: function.result.clone() }
            }));
        }
        Ok(readings)
    }

    /// The state variable of this name that can be read here.
    pub(super) fn variable(&self, name: &str) -> Option<usize> {
        self.program
            .variables
            .iter()
            .position(|one| Some(one.system) == self.context.system && one.name.text == name)
    }

    fn unknown<T>(&self, path: &Qualified) -> Outcome<T> {
        let mut known = self.visible(self.context.scope, &path.objects, "value")?;
        known.extend(self.context.locals.iter().map(|(name, ..)| name.as_str()));
        let variables = self.program.variables.iter().filter(|one| Some(one.system) == self.context.system);
        known.extend(variables.map(|one| one.name.text.as_str()));
        fail(path.name.span, unknown_name("name", &path.name.text, known))
    }

    /// Whether an expression is a name with several values to choose from.
    pub(super) fn is_overloaded(&self, expr: &syntax::Expr) -> bool {
        let is_several =
            |readings: Vec<Reading>| readings.iter().filter(|one| one.parameter.is_none()).count() > 1;
        matches!(&*expr.kind, ExprKind::Name(path) if self.readings(path).is_ok_and(is_several))
    }

    pub(super) fn name(&self, path: &Qualified, hint: &Ty) -> Outcome<(Kind, Ty)> {
        let mut readings = self.readings(path)?;
        if readings.is_empty() {
            return self.unknown(path);
        }
        readings.retain(|reading| reading.parameter.is_none());
        if readings.is_empty() {
            return fail(path.name.span, format!("the function `{}` needs its arguments", path.name.text));
        }
        prefer(&mut readings, |reading| reading.ty.join(hint).is_some());
        innermost(readings, path).map(|reading| (reading.value(path), reading.ty))
    }

    pub(super) fn apply(
        &mut self,
        head: &'a syntax::Expr,
        argument: &'a syntax::Expr,
        hint: &Ty,
    ) -> Outcome<(Kind, Ty)> {
        let ExprKind::Name(path) = &*head.kind else {
            let whole = self.infer(head, &Ty::Any)?;
            let key_hint =
                if let Ty::Map(key, _) | Ty::Array(key, _) = whole.ty.base() { key } else { &Ty::Any };
            let key = self.infer(argument, key_hint)?;
            return self.lookup(whole, key);
        };
        let mut readings = self.readings(path)?;
        let (text, is_known) = (path.name.text.as_str(), !readings.is_empty());
        readings.retain(|reading| reading.signature().is_some());
        let is_operator = path.objects.is_empty() && ["G", "F", "X", "U", "W", "R"].contains(&text);
        if readings.is_empty() {
            return match (is_operator && self.context.allows_temporal, is_known) {
                (true, _) => self.temporal(path, argument),
                (_, true) => fail(path.name.span, format!("`{text}` is not a function, a map or an array")),
                _ if is_operator => {
                    fail(path.name.span, format!("`{text}` is only allowed in an LTL formula"))
                }
                _ => self.unknown(path),
            };
        }
        let wanted = if let [only] = &readings[..] { only.signature().map(|(from, _)| from) } else { None };
        let argument = self.infer(argument, wanted.unwrap_or(&Ty::Any))?;
        prefer(&mut readings, |one| {
            one.signature().is_some_and(|(from, _)| from.join(&argument.ty).is_some())
        });
        prefer(&mut readings, |one| one.signature().is_some_and(|(_, to)| to.join(hint).is_some()));
        let reading = innermost(readings, path)?;
        match (reading.source, &reading.parameter) {
            (Source::Function(id), Some(parameter)) => {
                Ok((Kind::Call(id, self.narrow(argument, parameter)?), reading.ty))
            }
            _ => self.lookup(typed(reading.value(path), reading.ty, head.span), argument),
        }
    }

    fn lookup(&self, mut whole: Expr, key: Expr) -> Outcome<(Kind, Ty)> {
        let (Ty::Map(keys, ty) | Ty::Array(keys, ty)) = whole.ty.base() else {
            return self.mismatch("a map or an array", &whole);
        };
        let ty = self.join(keys, &key).map(|_| Ty::clone(ty))?;
        if let (Kind::Next(_, path), Ty::Array(..)) = (&mut *whole.kind, &whole.ty) {
            path.push(key);
            return Ok((*whole.kind, ty));
        }
        Ok((Kind::Lookup(whole, key), ty))
    }

    fn temporal(&mut self, path: &Qualified, argument: &'a syntax::Expr) -> Outcome<(Kind, Ty)> {
        let letter = path.name.text.chars().next().unwrap_or_default();
        let arity = if "UWR".contains(letter) { 2 } else { 1 };
        let operands = if let ExprKind::Product(items) = &*argument.kind {
            items
        } else {
            std::slice::from_ref(argument)
        };
        if operands.len() != arity {
            return fail(path.name.span, format!("`{letter}` takes {}", counted(arity, "formula")));
        }
        self.context.temporal_operators += 1;
        let operands = operands.iter().map(|operand| self.expect(operand, &Ty::Bool));
        Ok((Kind::Temporal(letter, operands.collect::<Outcome<_>>()?), Ty::Bool))
    }
}

/// Keeps the readings that fit. If none does, one is kept, for an error about its type.
fn prefer(readings: &mut Vec<Reading>, fits: impl Fn(&Reading) -> bool) {
    if readings.iter().any(&fits) { readings.retain(fits) } else { readings.truncate(1) }
}

fn innermost(mut readings: Vec<Reading>, path: &Qualified) -> Outcome<Reading> {
    if readings.get(1).is_some_and(|second| second.level == readings[0].level) {
        let text = &path.name.text;
        return fail(
            path.name.span,
            format!("`{text}` is ambiguous here; give its type, as in `({text} : T)`"),
        );
    }
    Ok(readings.swap_remove(0))
}
