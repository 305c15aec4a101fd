//! Transitions: parameters, guards and bodies.

use polytick_ir::{Binder, Check, Checked, Component, Local, Role, Span, Term, Transition, VarId};

use super::names::distinct;
use super::quantifiers::close;
use super::types::is_finite;
use super::{Lowering, Value, check_depth, width};
use crate::Outcome;
use crate::definedness::{essential, short_circuit};
use crate::diagnostics::fail;
use crate::mhots::syntax::{self, Block, Expr, ExprKind, Name, Parameter, Statement};
use crate::writes::{Write, first_of, overlap};

/// The `any`s of a body, each with its relation.
type Choices = Vec<(Checked, Checked)>;

fn name_of(parameter: &Parameter) -> &Name {
    match parameter {
        Parameter::Typed(name, _) => name,
        Parameter::Ranging(binding) => &binding.name,
    }
}

impl<'a> Lowering<'a> {
    pub(super) fn transition(
        &mut self,
        written: &'a syntax::Transition,
        component: &mut Component,
    ) -> Outcome<()> {
        let mut transition = Transition::new(&written.name.text, written.name.span);
        (transition.fairness, transition.is_controllable) = (written.fairness, written.is_controllable);
        distinct(written.parameters.iter().map(name_of))?;
        for parameter in &written.parameters {
            let local = self.parameter(parameter, &mut transition.guard.checks)?;
            transition.parameters.push(local);
        }
        if let Some(guard) =
            written.guard.as_ref().and_then(|guard| self.attempt(|this| this.condition(guard)))
        {
            let checks = essential([transition.guard.checks, guard.checks].concat());
            transition.guard = Checked { term: guard.term, checks };
        }
        if written.is_urgent {
            if !transition.parameters.iter().all(|parameter| is_finite(parameter.ty)) {
                return fail(
                    transition.span,
                    "an urgent transition needs finite parameters; use `urgent when` instead",
                );
            }
            component.dynamics.urgency.push(close(
                Binder::Exists,
                &transition.parameters,
                transition.guard.clone(),
            ));
        }
        self.attempt(|this| this.body(&written.body, &mut transition));
        component.transitions.push(transition);
        Ok(())
    }

    /// Adds the checks of the parameter's range to those of the earlier ones.
    fn parameter(&mut self, parameter: &'a Parameter, checks: &mut Vec<Check>) -> Outcome<Local> {
        let ((ty, span), own_checks) = self.apart(|this| {
            Ok(match parameter {
                Parameter::Typed(_, written) => (Some(this.type_of(written)?), written.span),
                Parameter::Ranging(binding) => (this.domain_type(&binding.domain)?, binding.domain.span()),
            })
        })?;
        checks.extend(own_checks);
        let Some(ty) = ty.filter(|ty| ty.is_scalar()) else {
            return fail(span, "a parameter is a `bool`, an enum, an `int in a..b` or a `real in [a, b]`");
        };
        // A range that is not defined must not be empty, or no step would be left to show the fault.
        let defined = Check::all(checks);
        let local = self.system.fresh_local(ty.map_terms(&mut |end| Term::ite(defined, end, Term::int(0))));
        self.frame.locals.push((&name_of(parameter).text, Term::from(local).into()));
        Ok(local)
    }

    fn body(&mut self, block: &'a Block, transition: &mut Transition) -> Outcome<()> {
        let mut choices = Choices::new();
        let (writes, checks) = self.apart(|this| this.block(block, Some(&mut choices)))?;
        for write in writes {
            self.spend(choices.len(), write.span)?;
            if choices.iter().any(|(place, _)| overlap(place.term, write.place).is_true()) {
                return fail(write.span, "this assigns what an `any` of the same transition chooses");
            }
            check_depth(write.value.depth().max(write.condition.depth()) as usize, write.span)?;
            transition.updates.push(write.into());
        }
        let relations;
        (transition.chosen, relations) = choices.into_iter().unzip::<_, _, _, Vec<_>>();
        let relation = Term::all(relations.iter().map(|relation| relation.term));
        transition.relation = Checked { term: relation, checks: essential(short_circuit(&relations)) };
        // Conditions and `let`s belong to no one update, so all the checks come before the first.
        match transition.updates.first_mut() {
            Some(first) => first.place.checks = checks,
            None => drop(transition.relation.checks.splice(0..0, checks)),
        }
        Ok(())
    }

    /// The writes of a block. Only the outermost has room for choices.
    fn block(&mut self, block: &'a Block, mut choices: Option<&mut Choices>) -> Outcome<Vec<Write>> {
        let mut writes = Vec::new();
        for statement in block {
            match statement {
                Statement::Let(definition) => self.define(definition)?,
                Statement::Assign { place, value } => writes.extend(self.attempt(|this| {
                    let (span, (_, place)) = (place.span.to(value.span), this.place(place)?);
                    let value = this.expect(value, place.ty)?;
                    Ok(Write { condition: Term::bool(true), place: place.term, value, span })
                })),
                Statement::Choose { place, relation } => match &mut choices {
                    Some(choices) => {
                        choices.extend(self.attempt(|this| this.choose(place, relation.as_ref())))
                    }
                    None => {
                        return fail(
                            place.span,
                            "`any` cannot be in a branch; put the condition in its `where`",
                        );
                    }
                },
                Statement::Choice(choice, span) => {
                    writes.extend(self.deeper(*span, |this| this.conditional_writes(choice, *span))?);
                }
            }
        }
        Ok(writes)
    }

    fn conditional_writes(&mut self, choice: &'a syntax::Choice<Block>, span: Span) -> Outcome<Vec<Write>> {
        let branches = self.branches(choice)?;
        let bodies = branches.iter().map(|branch| self.inside(branch, |this, block| this.block(block, None)));
        let bodies = bodies.collect::<Outcome<_>>()?;
        let writes = first_of(&self.settle(branches, bodies, span)?);
        self.spend(writes.iter().map(|write| width(write.condition)).sum(), span)?;
        Ok(writes)
    }

    fn choose(&mut self, place: &'a Expr, relation: Option<&'a Expr>) -> Outcome<(Checked, Checked)> {
        let place = self.checked(|this| Ok(this.place(place)?.1.term))?;
        self.frame.allows_primes = true;
        let relation =
            relation.map_or_else(|| Ok(Term::bool(true).into()), |relation| self.condition(relation));
        self.frame.allows_primes = false;
        Ok((place, relation?))
    }

    /// A variable, or an item or a field of a place, with the variable that it is in.
    pub(super) fn place(&mut self, expr: &'a Expr) -> Outcome<(VarId, Value)> {
        let value = self.value(expr, None)?;
        let mut base = expr;
        while let ExprKind::Index(whole, _) | ExprKind::Field(whole, _) = &*base.kind {
            base = whole;
        }
        let is_variable = base.as_name().is_some_and(|name| self.local(name).is_none());
        let Some(id) = value.term.root().filter(|_| is_variable) else {
            return fail(expr.span, "expected a variable, or an item or a field of one");
        };
        match self.system.variable(id) {
            constant if constant.role == Role::Constant => {
                fail(expr.span, format!("`{}` is a constant, and cannot change", constant.full_name()))
            }
            _ => Ok((id, value)),
        }
    }
}
