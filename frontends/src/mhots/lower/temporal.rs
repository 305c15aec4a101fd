//! `ltl`, `mu` and `control` properties. The largest parts with no temporal operator become the atoms.

use polytick_ir::{
    Checked, Evaluator, Formula, Logic, Ltl, Mu, Num, Remark, Role, Span, Term, Value as Constant,
};

use super::Lowering;
use crate::Outcome;
use crate::diagnostics::fail;
use crate::mhots::syntax::{Binding, Connective, Expr, ExprKind, Modality, Quantifier};

/// The variables of the fixpoints around a formula, each with whether its binder is under a negation.
type Fixpoints<'a> = Vec<(&'a str, bool)>;

fn is_temporal(expr: &Expr, fixpoints: &Fixpoints) -> bool {
    polytick_ir::descend(|| match &*expr.kind {
        ExprKind::Temporal(..) | ExprKind::Fixpoint { .. } => true,
        ExprKind::Name(name) => fixpoints.iter().any(|(bound, _)| bound == name),
        ExprKind::Not(inner) | ExprKind::Quantified(Quantifier::Forall | Quantifier::Exists, _, inner) => {
            is_temporal(inner, fixpoints)
        }
        ExprKind::Logic(_, operands) => operands.iter().any(|operand| is_temporal(operand, fixpoints)),
        _ => false,
    })
}

/// An operand of a connective.
enum Part<'a> {
    /// Neighbours with no temporal operator, evaluated from left to right as anywhere else.
    Plain(Checked),
    Temporal(&'a Expr),
}

impl<'a> Lowering<'a> {
    pub(super) fn linear_claim(&mut self, expr: &'a Expr) -> Outcome<Logic> {
        let mut ltl = Ltl::default();
        let root = self.linear(expr, &mut ltl)?;
        Ok(Logic::Linear(ltl, root))
    }

    pub(super) fn control_claim(&mut self, expr: &'a Expr) -> Outcome<Logic> {
        match &*expr.kind {
            ExprKind::Temporal(Modality::Always, None, goal) => self.condition(&goal[0]).map(Logic::Keep),
            ExprKind::Temporal(Modality::Eventually, None, goal) => {
                self.condition(&goal[0]).map(Logic::Attain)
            }
            _ => fail(expr.span, "an objective is `always (CONDITION)` or `eventually (CONDITION)`"),
        }
    }

    fn linear(&mut self, expr: &'a Expr, ltl: &mut Ltl) -> Outcome<Formula> {
        self.spend(1, expr.span)?;
        self.deeper(expr.span, |this| match &*expr.kind {
            _ if !is_temporal(expr, &Vec::new()) => Ok(ltl.atom(this.condition(expr)?)),
            ExprKind::Not(inner) => this.linear(inner, ltl).map(|inner| ltl.not(inner)),
            ExprKind::Logic(connective, operands) => {
                let mut parts = Vec::new();
                for (part, is_premise) in this.parts(*connective, operands, &Vec::new())? {
                    let part = match part {
                        Part::Plain(condition) => ltl.atom(condition),
                        Part::Temporal(expr) => this.linear(expr, ltl)?,
                    };
                    parts.push(if is_premise { ltl.not(part) } else { part });
                }
                Ok(if *connective == Connective::And { ltl.all(parts) } else { ltl.any(parts) })
            }
            ExprKind::Quantified(quantifier, bindings, body) => {
                let parts = this.for_each_value(bindings, &mut |this| this.linear(body, ltl))?;
                Ok(if *quantifier == Quantifier::Forall { ltl.all(parts) } else { ltl.any(parts) })
            }
            ExprKind::Temporal(modality, deadline, operands) => {
                let deadline = deadline.as_ref().map(|deadline| this.deadline(deadline)).transpose()?;
                let operands = operands.iter().map(|it| this.linear(it, ltl)).collect::<Outcome<Vec<_>>>()?;
                let operands = [operands[0], operands[operands.len() - 1]];
                modal(ltl, *modality, deadline, operands)
                    .map_or_else(|| fail(expr.span, "this operator takes no deadline"), Ok)
            }
            _ => fail(expr.span, "a fixpoint stands only in a `mu` property"),
        })
    }

    pub(super) fn branching(
        &mut self,
        expr: &'a Expr,
        fixpoints: &mut Fixpoints<'a>,
        is_negated: bool,
    ) -> Outcome<Mu> {
        let not = |formula| Mu::Not(Box::new(formula));
        self.spend(1, expr.span)?;
        self.deeper(expr.span, |this| match &*expr.kind {
            _ if !is_temporal(expr, fixpoints) => this.condition(expr).map(Mu::Holds),
            ExprKind::Name(name) => match fixpoints.iter().rposition(|(bound, _)| bound == name) {
                Some(level) if fixpoints[level].1 == is_negated => Ok(Mu::Variable(level)),
                _ => fail(
                    expr.span,
                    format!("`{name}` is negated inside its own fixpoint, which then need not exist"),
                ),
            },
            ExprKind::Not(inner) => this.branching(inner, fixpoints, !is_negated).map(not),
            ExprKind::Logic(connective, operands) => {
                let mut parts = Vec::new();
                for (part, is_premise) in this.parts(*connective, operands, fixpoints)? {
                    let part = match part {
                        Part::Plain(condition) => Mu::Holds(condition),
                        Part::Temporal(expr) => this.branching(expr, fixpoints, is_negated != is_premise)?,
                    };
                    parts.push(if is_premise { not(part) } else { part });
                }
                Ok(if *connective == Connective::And { Mu::And(parts) } else { Mu::Or(parts) })
            }
            ExprKind::Quantified(quantifier, bindings, body) => {
                let parts =
                    this.for_each_value(bindings, &mut |this| this.branching(body, fixpoints, is_negated))?;
                Ok(if *quantifier == Quantifier::Forall { Mu::And(parts) } else { Mu::Or(parts) })
            }
            ExprKind::Fixpoint { is_least, name, body } => {
                fixpoints.push((&name.text, is_negated));
                let body = this.branching(body, fixpoints, is_negated).map(Box::new);
                fixpoints.pop();
                body.map(if *is_least { Mu::Least } else { Mu::Greatest })
            }
            ExprKind::Temporal(modality, None, operands) => {
                let inner = this.branching(&operands[0], fixpoints, is_negated)?;
                Ok(if *modality == Modality::SomeNext {
                    Mu::SomeNext(inner.into())
                } else {
                    not(Mu::SomeNext(not(inner).into()))
                })
            }
            _ => fail(expr.span, "this operator takes no deadline"),
        })
    }

    /// The operands of a connective, each with whether it is a premise of an implication.
    fn parts(
        &mut self,
        connective: Connective,
        operands: &'a [Expr],
        fixpoints: &Fixpoints,
    ) -> Outcome<Vec<(Part<'a>, bool)>> {
        let (premises, rest) =
            operands.split_at(if connective == Connective::Implies { operands.len() - 1 } else { 0 });
        let mut parts = Vec::new();
        for (operands, joint, is_premise) in [(premises, Connective::And, true), (rest, connective, false)] {
            for run in operands.chunk_by(|a, b| !is_temporal(a, fixpoints) && !is_temporal(b, fixpoints)) {
                let part = match is_temporal(&run[0], fixpoints) {
                    true => Part::Temporal(&run[0]),
                    false => Part::Plain(self.checked(|this| Ok(this.logic(joint, run, run[0].span)?.term))?),
                };
                parts.push((part, is_premise));
            }
        }
        Ok(parts)
    }

    /// What a step gives for each value of the bindings, whose ranges must be known now.
    fn for_each_value<T>(
        &mut self,
        bindings: &'a [Binding],
        step: &mut dyn FnMut(&mut Self) -> Outcome<T>,
    ) -> Outcome<Vec<T>> {
        let Some((first, rest)) = bindings.split_first() else { return Ok(vec![step(self)?]) };
        self.scoped(|this| {
            let (local, span) = (this.assuming(|this| this.introduce(first))?, first.domain.span());
            let ends: Vec<_> = <[_; 2]>::from(local.ty.bounds()).into_iter().flatten().collect();
            let values = this.with_constants(&ends, span, |evaluator| evaluator.domain(local.ty))?;
            let (position, mut results) = (this.frame.locals.len() - 1, Vec::new());
            let generic = this.frame.locals[position].1.term;
            for value in values {
                this.frame.locals[position].1.term =
                    generic.substitute(local.into(), value.to_term(local.ty));
                results.extend(this.deeper(span, |this| this.for_each_value(rest, step))?);
            }
            Ok(results)
        })
    }

    fn deadline(&mut self, expr: &'a Expr) -> Outcome<Num> {
        let term = self.assuming(|this| this.number(expr))?.term;
        let deadline = self.with_constants(&[term], expr.span, |evaluator| evaluator.number(term))?;
        if deadline < Num::ZERO { fail(expr.span, "a deadline is not negative") } else { Ok(deadline) }
    }

    /// Evaluates terms that must read only constants with values.
    fn with_constants<T>(
        &self,
        terms: &[Term],
        span: Span,
        evaluate: impl FnOnce(&mut Evaluator) -> Result<T, polytick_ir::Refusal>,
    ) -> Outcome<T> {
        self.require_static(terms.iter().copied(), span, "around or in a temporal operator, this")?;
        let mut known: Vec<Option<Constant>> = Vec::new();
        let mut values = Vec::new();
        let is_known = |known: &[Option<Constant>], terms: &[Term]| {
            Term::variables(terms.iter().copied()).iter().all(|id| known[id.index()].is_some())
        };
        for variable in &self.system.variables {
            let initial = variable
                .initial
                .as_ref()
                .filter(|it| variable.role == Role::Constant && is_known(&known, &[it.term]));
            known.push(initial.and_then(|initial| Evaluator::new(&values, Num::ZERO).checked(initial).ok()));
            values.push(known[values.len()].clone().unwrap_or(Constant::Bool(false)));
        }
        if !is_known(&known, terms) {
            return fail(span, "around or in a temporal operator, this needs constants that have values");
        }
        evaluate(&mut Evaluator::new(&values, Num::ZERO))
            .map_err(|refusal| Remark::new(span, refusal.to_string()))
    }
}

/// `None` if the operator has no form with a deadline.
fn modal(ltl: &mut Ltl, modality: Modality, deadline: Option<Num>, [a, b]: [Formula; 2]) -> Option<Formula> {
    Some(match (modality, deadline) {
        (Modality::Always, None) => ltl.always(a),
        (Modality::Eventually, None) => ltl.eventually(a),
        (Modality::Next, None) => ltl.next(a),
        (Modality::Until, None) => ltl.until(a, b),
        (Modality::Release, None) => ltl.release(a, b),
        (Modality::WeakUntil, None) => ltl.weak_until(a, b),
        (Modality::Eventually, Some(deadline)) => ltl.within(deadline, a),
        (Modality::Until, Some(deadline)) => {
            let both = [ltl.until(a, b), ltl.within(deadline, b)];
            ltl.all(both)
        }
        (Modality::Always | Modality::Release, deadline) => {
            let dual = if modality == Modality::Always { Modality::Eventually } else { Modality::Until };
            let opposites = [a, b].map(|operand| ltl.not(operand));
            let broken = modal(ltl, dual, deadline, opposites)?;
            ltl.not(broken)
        }
        _ => return None,
    })
}
