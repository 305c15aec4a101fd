//! Reduces terms by the equations, as CafeOBJ would for each ground instance of them.

use std::sync::Arc;

use polytick_ir::{Check, Checked, Remark, Term, descend};

use super::Lowering;
use super::lists::list;
use super::matching::{Bindings, Matcher};
use super::value::{Case, Pause, Sym};
use crate::cafe::spec::{Equation, Expr, Form, OpId};
use crate::diagnostics::fail;
use crate::{Outcome, limits};

impl<'a> Lowering<'a> {
    pub(super) fn evaluate(&mut self, term: &Expr, bindings: &Bindings) -> Outcome<Sym> {
        match term.form() {
            Form::Number(value) => Ok(Term::from(value.clone()).into()),
            Form::Variable(name) => match bindings.iter().find(|(variable, _)| variable == term) {
                Some((_, value)) => Ok(value.clone()),
                None => fail(term.span(), format!("`{name}` does not occur on the left side")),
            },
            Form::Apply(op, operands) => descend(|| {
                if let Some(value) = self.lazily(*op, operands, bindings)? {
                    return Ok(value);
                }
                let arguments = operands.iter().map(|operand| self.evaluate(operand, bindings));
                let mut arguments = arguments.collect::<Outcome<Vec<_>>>()?;
                while arguments.len() > 2 && self.module.operator(*op).assoc {
                    let last_two = arguments.split_off(arguments.len() - 2);
                    arguments.push(self.call(*op, &last_two)?);
                }
                self.call(*op, &arguments)
            }),
        }
    }

    pub(super) fn call(&mut self, op: OpId, arguments: &[Sym]) -> Outcome<Sym> {
        if self.calls.len() >= limits::NESTING {
            let (op, _) = self.calls[self.calls.len() / 2];
            let name = &self.module.operator(op).name;
            let place = self.recursion_of(op).map_or(self.span, |recursion| recursion.span);
            let cause = "on a number, on a list inside another term, or without end";
            return fail(
                place,
                format!(
                    "`{name}` recurses {cause}; a model can follow only a list that is an argument itself"
                ),
            );
        }
        // Lemmas that define two operators by each other lead back to a call that is under way.
        if self.calls.iter().any(|(own, earlier)| *own == op && earlier == arguments) {
            let message = format!("the equations define `{}` by itself", self.module.operator(op).name);
            return Ok(Sym::Stuck(Arc::new(Remark::new(self.span, message))));
        }
        self.calls.push((op, arguments.to_vec()));
        let value = descend(|| self.by_cases(&|this| this.call_in_case(op, arguments)));
        self.calls.pop();
        value
    }

    fn call_in_case(&mut self, op: OpId, arguments: &[Sym]) -> Case<Sym> {
        if let Some(builtin) = self.module.operator(op).builtin {
            return self.builtin(op, builtin, arguments);
        }
        if let Some(form) = self.definitions.list(op) {
            return if form.op == op { self.join(form, arguments) } else { Ok(list(form, Vec::new())) };
        }
        if let Some(value) = self.overridden.get(&op) {
            return Ok(value.clone());
        }
        if let Some(place) = self.observers.get(&op).copied() {
            let at = self.module.position_of(op, self.roles.state).expect("an observer takes one state");
            if self.resolve(&arguments[at])? == Sym::Current {
                let indices =
                    arguments.iter().zip(self.module.arguments(op)).enumerate().filter(|(own, _)| *own != at);
                return Ok(self.item(place, indices.map(|(_, index)| index), self.module.range(op))?);
            }
        } else if let Some(value) = self.recursion(op, arguments)? {
            return Ok(value);
        }
        self.reduce(op, arguments)
    }

    /// The part of an array at some indices, as a value of a sort.
    pub(super) fn item<'v>(
        &mut self,
        array: Term,
        indices: impl Iterator<Item = (&'v Sym, &'v crate::cafe::spec::SortId)>,
        sort: crate::cafe::spec::SortId,
    ) -> Outcome<Sym> {
        let mut place = Checked::from(array);
        for (index, sort) in indices {
            let index = self.term(index, *sort)?;
            place.term = place.term.select(index.term);
            place.checks.extend(index.checks);
        }
        Ok(self.wrap(sort, place.term)?.under(&place.checks))
    }

    /// The value that the equations give. Where several apply, they must agree.
    pub(super) fn reduce(&mut self, op: OpId, arguments: &[Sym]) -> Case<Sym> {
        let (mut applicable, mut obstacle, mut is_partial) = (Vec::new(), None, false);
        let swapped =
            self.module.operator(op).comm.then(|| arguments.iter().rev().cloned().collect::<Vec<_>>());
        for searches in [false, true] {
            for equation in self.definitions.equations(op).to_vec() {
                for arguments in [arguments].into_iter().chain(swapped.as_deref()) {
                    let mut matcher = Matcher { bindings: Vec::new(), searches, is_partial: false };
                    match self.within(equation, |this| this.applies(equation, arguments, &mut matcher)) {
                        Ok(true) => applicable.push((equation, matcher.bindings)),
                        Ok(false) => is_partial |= matcher.is_partial,
                        Err(Pause::Stuck(fault)) => obstacle = obstacle.or(Some(fault)),
                        Err(pause) => return Err(pause),
                    }
                }
            }
            // An equation for any set at all does not show that no other fits further inside it.
            let takes_apart = |equation: &Equation| {
                let mut heads = equation.left.subterms().skip(1).filter_map(Expr::head);
                heads.any(|op| self.definitions.list(op).is_some_and(|form| form.is_unordered()))
            };
            let is_settled = applicable.iter().any(|(equation, _)| takes_apart(equation))
                || !self.definitions.equations(op).iter().any(|equation| takes_apart(equation));
            if searches || is_settled {
                break;
            }
            applicable.clear();
        }
        let mut values = applicable.iter().map(|(equation, bindings)| (*equation, bindings));
        let Some((first, bindings)) = values.next() else {
            if is_partial {
                let message = format!(
                    "`{}` picks a member of a set by a pattern or a condition",
                    self.module.operator(op).name
                );
                return Err(Pause::Refuse(Remark::new(self.definitions.equations(op)[0].span, message)));
            }
            return obstacle
                .map_or_else(|| self.irreducible(op, arguments), |fault| Err(Pause::Stuck(fault)));
        };
        let value = self.within(first, |this| this.evaluate(&first.right, bindings))?;
        let mut agreements = Vec::new();
        for (other, bindings) in values {
            let rival = self.within(other, |this| this.evaluate(&other.right, bindings))?;
            if rival != value {
                let same = self.equal(&value, &rival)?;
                let same = self.truth(&same)?;
                let place = self.system.sources.locate(first.span).unwrap_or_default();
                let message = format!(
                    "this equation for `{}` contradicts the one at {place}",
                    self.module.operator(op).name
                );
                agreements.push(Check::new(
                    self.facts.settle(same.defined().implies(same.term)),
                    other.span,
                    message,
                ));
            }
        }
        Ok(value.under(&agreements))
    }

    fn applies(&mut self, equation: &Equation, arguments: &[Sym], matcher: &mut Matcher) -> Case<bool> {
        if !self.fit_all(equation.left.operands(), arguments, matcher)? {
            return Ok(false);
        }
        let Some(condition) = &equation.condition else { return Ok(true) };
        let condition = self.afresh(|this| this.evaluate(condition, &matcher.bindings))?;
        self.holds(&condition)
    }

    /// Makes an equation the place that messages point to.
    pub(super) fn within<T>(&mut self, equation: &Equation, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.span, equation.span);
        let result = work(self);
        self.span = outer;
        result
    }

    /// What a term stands for when no equation applies to it.
    fn irreducible(&mut self, op: OpId, arguments: &[Sym]) -> Case<Sym> {
        let module = self.module;
        if let Some((zero, successor)) = self.counter_of(op) {
            let sort = module.arguments(successor)[0];
            let count = if op == zero { Term::int(0).into() } else { self.term(&arguments[0], sort)? };
            return Ok(Sym::Atom(sort, count.term + Term::int((op == successor).into())).under(&count.checks));
        }
        if self.definitions.is_constructor(op)
            || op == self.roles.init
            || self.roles.transitions.contains(&op)
        {
            return Ok(Sym::Node(op, arguments.into()));
        }
        if let Some(value) = self.unspecified(op, arguments)? {
            return Ok(value);
        }
        let name = |op: OpId| &module.operator(op).name;
        let state =
            module.position_of(op, self.roles.state).map(|at| self.resolve(&arguments[at])).transpose()?;
        let (place, message) = match state {
            Some(Sym::Node(step, _)) => {
                (module.declaration(step), format!("no equation gives `{}` after `{}`", name(op), name(step)))
            }
            _ => (self.span, self.irreducibility(op)),
        };
        Err(Pause::Stuck(Arc::new(Remark::new(place, message))))
    }

    /// The fault of a call to which no equation applies.
    pub(super) fn irreducibility(&self, op: OpId) -> String {
        format!("no equation gives a value to `{}` here", self.module.operator(op).name)
    }

    pub(super) fn truth(&mut self, value: &Sym) -> Outcome<Checked> {
        match value {
            Sym::Scalar(checked) => Ok(checked.clone()),
            _ => self.term(value, self.module.truth()),
        }
    }
}
