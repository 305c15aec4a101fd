//! Calls. A function is inlined, once for each list of arguments.

use polytick_ir::{Checked, Span, Term, Type, unknown_name};

use super::builtins::BUILT_INS;
use super::names::distinct;
use super::{Home, Lowering, Value};
use crate::Outcome;
use crate::diagnostics::{counted, fail};
use crate::mhots::syntax::{Expr, ExprKind, Function, ItemKind};

/// Fails unless a call has as many arguments as its function takes.
pub(super) fn check_arity(name: &str, takes: usize, given: usize, span: Span) -> Outcome<()> {
    if takes != given {
        return fail(span, format!("`{name}` takes {}, not {given}", counted(takes, "argument")));
    }
    Ok(())
}

impl<'a> Lowering<'a> {
    pub(super) fn call(
        &mut self,
        callee: &'a Expr,
        arguments: &'a [Expr],
        span: Span,
        hint: Option<Type>,
    ) -> Outcome<Value> {
        let (homes, name, built_ins) = match &*callee.kind {
            ExprKind::Name(name) => (self.homes(), name, &BUILT_INS[..]),
            ExprKind::Field(owner, name) => ([self.one_process(owner, &name.text)?; 2], &name.text, &[][..]),
            _ => return fail(callee.span, "this is not a function"),
        };
        let functions = |home: Home| &self.names.units[home.unit].functions;
        if let Some((home, function)) =
            homes.iter().find_map(|home| Some((*home, *functions(*home).get(name.as_str())?)))
        {
            return self.apply(home, function, arguments, span);
        }
        if let Some((_, built_in)) = built_ins.iter().find(|(known, _)| known == name) {
            return self.built_in(name, *built_in, arguments, span, hint);
        }
        let declared = homes.iter().flat_map(|home| functions(*home).keys().copied());
        fail(
            callee.span,
            unknown_name("function", name, declared.chain(built_ins.iter().map(|(known, _)| *known))),
        )
    }

    fn one_process(&mut self, owner: &'a Expr, function: &str) -> Outcome<Home> {
        match self.process(owner)? {
            Some(home) if home.member.is_some() || self.names.units[home.unit].member.is_none() => Ok(home),
            Some(_) => fail(owner.span, "say which member of the family, with an index"),
            None => {
                self.value(owner, None)?;
                fail(
                    owner.span,
                    format!("only a process has functions; pass this as an argument, as in `{function}(x)`"),
                )
            }
        }
    }

    /// The types of the parameters and of the result.
    fn signature(&mut self, unit: usize, function: &'a Function) -> Outcome<(Vec<Type>, Type)> {
        let mut types = Vec::new();
        for (name, written) in function
            .parameters
            .iter()
            .map(|(name, ty)| (name, ty))
            .chain([(&function.name, &function.result)])
        {
            types.push(self.once(|this| &mut this.types, name, |this| this.static_type(unit, written))?);
        }
        let result = types.remove(function.parameters.len());
        Ok((types, result))
    }

    fn apply(
        &mut self,
        home: Home,
        function: &'a Function,
        arguments: &'a [Expr],
        span: Span,
    ) -> Outcome<Value> {
        let name = &function.name.text;
        check_arity(name, function.parameters.len(), arguments.len(), span)?;
        let (parameters, ty) = self.signature(home.unit, function)?;
        let mut terms = Vec::new();
        for (((parameter, _), ty), argument) in function.parameters.iter().zip(parameters).zip(arguments) {
            let fault = format!("the argument `{}` of `{name}` is outside its range", parameter.text);
            terms.push(self.expect_within(argument, ty, &fault)?);
        }
        let Checked { term, checks } = self.inline(home, function, terms)?;
        self.adopt(checks, span)?;
        Ok(Value { term, ty })
    }

    fn inline(&mut self, home: Home, function: &'a Function, arguments: Vec<Term>) -> Outcome<Checked> {
        let (name, key) = (&function.name, (function.name.span, home, arguments));
        if let Some(known) = self.calls.get(&key) {
            return known.clone();
        }
        if let Some((start, _)) = self.inlining.get(&name.span) {
            // Every function of a cycle blames the same one, so that the cycle is reported once.
            let cycle = self.inlining.iter().filter(|(_, (position, _))| position >= start);
            let (span, first) =
                cycle.map(|(span, (_, name))| (*span, *name)).min().unwrap_or((name.span, &name.text));
            return fail(span, format!("`{first}` calls itself; a function cannot be recursive"));
        }
        let (parameters, result) = self.signature(home.unit, function)?;
        self.inlining.insert(name.span, (self.inlining.len(), &name.text));
        let body = self.at_home(home, |this| {
            let values = key.2.iter().zip(parameters).map(|(term, ty)| Value { term: *term, ty });
            this.frame
                .locals
                .extend(function.parameters.iter().map(|(name, _)| name.text.as_str()).zip(values));
            let fault = format!("the result of `{}` is outside its range", name.text);
            this.checked(|this| this.expect_within(&function.body, result, &fault))
        });
        self.inlining.remove(&name.span);
        self.inlined.insert(name.span);
        self.calls.insert(key, body.clone());
        body
    }

    /// Finds the errors of the functions, called or not. Callers tend to follow what they call, so going
    /// backwards checks most functions on the way.
    pub(super) fn check_functions(&mut self) {
        for unit in (0..self.names.units.len()).rev() {
            for item in self.names.units[unit].items.iter().rev() {
                if let ItemKind::Function(function) = &item.kind {
                    self.attempt(|this| this.check_function(unit, function));
                }
            }
        }
    }

    fn check_function(&mut self, unit: usize, function: &'a Function) -> Outcome<()> {
        distinct(function.parameters.iter().map(|(name, _)| name))?;
        if !self.inlined.contains(&function.name.span) {
            let (home, _) = self.enter(unit)?;
            let (parameters, _) = self.signature(unit, function)?;
            let arguments = parameters.into_iter().map(|ty| self.system.fresh_local(ty).into()).collect();
            self.inline(home, function, arguments)?;
        }
        Ok(())
    }
}
