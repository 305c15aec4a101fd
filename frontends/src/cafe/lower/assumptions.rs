//! What a specification says of the constants and functions that it leaves open.

use polytick_ir::{Local, Remark, Term};

use super::Lowering;
use super::opens::Open;
use super::sorts::belongs;
use crate::Outcome;
use crate::cafe::spec::{BuiltinSort, Equation, Expr, OpId};
use crate::diagnostics::fail;

impl Lowering<'_> {
    pub(super) fn free_constants<'e>(&'e self, equation: &'e Equation) -> impl Iterator<Item = OpId> + 'e {
        let is_free =
            |op: &OpId| self.definitions.is_free_constant(*op) && !self.module.yields(*op, self.roles.state);
        equation.sides().flat_map(Expr::subterms).filter_map(Expr::head).filter(is_free)
    }

    pub(super) fn assume_constraints(&mut self) -> Outcome<()> {
        let is_on_builtin = |equation: &&Equation| {
            equation.head().is_some_and(|op| self.module.operator(op).builtin.is_some())
        };
        let mut waiting: Vec<_> = self.definitions.live.iter().copied().filter(is_on_builtin).collect();
        while let Some(at) = waiting.iter().position(|equation| self.is_constraint(equation)) {
            self.assume_equation(waiting.remove(at))?;
        }
        let operators = self.opens.iter().filter_map(|(open, term)| match open {
            Open::Operator(op) => Some((*op, *term)),
            Open::Size(_) => None,
        });
        let operators: Vec<_> = operators.collect();
        for (at, &(op, term)) in operators.iter().enumerate() {
            self.assume_declaration(op, term)?;
            let others = operators[..at].iter().filter(|(other, _)| self.definitions.differ(op, *other));
            self.system.assumptions.extend(others.map(|(_, other)| (!term.equals(*other)).into()));
        }
        Ok(())
    }

    /// Whether an equation reduces terms of what the model reads and nothing defines, as
    /// `eq d1 < d2 = true` and `eq 0 < cost(P) = true` do.
    fn is_constraint(&self, equation: &Equation) -> bool {
        let module = self.module;
        let is_read = |op: OpId| self.opens.iter().any(|(own, _)| *own == Open::Operator(op));
        let heads = || equation.left.subterms().filter_map(Expr::head);
        let is_of_function = heads().any(|op| module.arity(op) > 0 && is_read(op))
            && heads().all(|op| {
                module.operator(op).builtin.is_some()
                    || is_read(op)
                    || self.definitions.equations(op).is_empty()
            })
            && equation.left.variables().iter().all(|own| !module.connected(own.sort(), self.roles.state));
        let is_of_constant =
            equation.left.variables().is_empty() && self.free_constants(equation).any(is_read);
        // A process that only a proof names is not one of the system's.
        (is_of_function || is_of_constant)
            && self
                .free_constants(equation)
                .all(|op| is_read(op) || !self.definitions.is_opaque(module.range(op)))
    }

    fn assume_equation(&mut self, equation: &Equation) -> Outcome<()> {
        self.span = equation.span;
        let (mut bindings, mut locals, mut applies) = (Vec::new(), Vec::new(), Term::bool(true));
        for variable in equation.left.variables() {
            let any = self.arbitrary(variable.sort())?;
            applies = applies & any.condition;
            locals.extend(any.locals);
            bindings.push((variable, any.value));
        }
        let sides =
            equation.sides().map(|side| self.evaluate(side, &bindings)).collect::<Outcome<Vec<_>>>()?;
        if let Some(condition) = sides.get(2) {
            let condition = self.truth(condition)?;
            applies = applies & condition.defined() & condition.term;
        }
        let same = self.equal(&sides[0], &sides[1])?;
        let same = self.truth(&same)?;
        let assumption = (applies & same.defined()).implies(same.term);
        if assumption.is_false() {
            return fail(equation.span, "this equation is false of the constants' values");
        }
        self.assume_for_all(&locals, assumption);
        Ok(())
    }

    /// Assumes what the declaration of an open operator says beyond the type of its table.
    fn assume_declaration(&mut self, op: OpId, table: Term) -> Outcome<()> {
        let (module, operator) = (self.module, self.module.operator(op));
        self.span = module.declaration(op);
        let mut indices = Vec::new();
        for sort in module.arguments(op) {
            let ty = self.type_of(*sort)?;
            indices.push(self.system.fresh_local(ty));
        }
        let select = |whole: Term, index: &Local| whole.select((*index).into());
        let value = indices.iter().fold(table, select);
        if let Some(sort @ (BuiltinSort::NzInt | BuiltinSort::NzRat)) = module.sort(module.range(op)).builtin
        {
            self.assume_for_all(&indices, belongs(value, sort));
        }
        if operator.comm {
            self.assume_for_all(&indices, value.equals(indices.iter().rfold(table, select)));
        }
        if operator.assoc || operator.idempotent || operator.identity.is_some() {
            let message = format!(
                "`{}` is an arbitrary function here, of whose attributes only `comm` is assumed",
                operator.name
            );
            self.warnings.push(Remark::new(self.span, message));
        }
        Ok(())
    }

    fn assume_for_all(&mut self, locals: &[Local], condition: Term) {
        let can_bind = |local: &Local| local.ty.is_integer() || local.ty.is_bool();
        if locals.iter().all(can_bind) {
            let closed = locals.iter().rfold(condition, |body, local| Term::forall(*local, body));
            self.system.assumptions.push(closed.into());
        } else {
            let message = "this equation speaks of all rationals or all lists, so it is not assumed";
            self.warnings.push(Remark::new(self.span, message));
        }
    }
}
