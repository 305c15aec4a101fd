//! LTL assertions. The largest parts without a temporal operator are the atoms.

use polytick_ir::{Checked, Claim, Formula, Logic, Ltl, Property, Term, descend};

use super::Lowering;
use super::domains::Limit;
use crate::Outcome;
use crate::definedness::guard;
use crate::diagnostics::fail;
use crate::rsl::program::{Assertion, Expr, Kind, Ty};
use crate::rsl::syntax::Quantifier;

/// A formula as it is built.
struct Arena {
    ltl: Ltl,
    /// Where the system that it speaks of is the one that runs.
    is_active: Term,
}

impl Arena {
    fn atom(&mut self, mut condition: Checked) -> Formula {
        guard(self.is_active, &mut condition.checks);
        self.ltl.atom(condition)
    }

    fn ite(&mut self, condition: Formula, then: Formula, otherwise: Formula) -> Formula {
        let opposite = self.ltl.not(condition);
        let cases = [[condition, then], [opposite, otherwise]].map(|parts| self.ltl.all(parts));
        self.ltl.any(cases)
    }
}

impl<'a> Lowering<'a> {
    pub(super) fn property(&mut self, assertion: &'a Assertion) -> Outcome<Property> {
        let is_active = self.is_active(assertion.system);
        let mut arena = Arena { ltl: Ltl::default(), is_active };
        let root = self.formula(&assertion.formula, &mut arena)?;
        let mut claim: Claim = Logic::Linear(arena.ltl.clone(), root).into();
        if let (Claim::Temporal(temporal), false) = (&claim, is_active.is_true()) {
            claim = if let Some(Claim::Always { mut condition, premise }) = temporal.as_lemma() {
                condition.term = is_active.implies(condition.term);
                Claim::Always { condition, premise }
            } else {
                let elsewhere = arena.atom((!is_active).into());
                let root = arena.ltl.any([elsewhere, root]);
                Logic::Linear(arena.ltl, root).into()
            };
        }
        Ok(Property { name: assertion.name.text.clone(), claim, span: assertion.name.span })
    }

    fn formula(&mut self, expr: &'a Expr, arena: &mut Arena) -> Outcome<Formula> {
        if !expr.is_temporal {
            return self.condition(expr).map(|condition| arena.atom(condition));
        }
        descend(|| self.temporal(expr, arena))
    }

    fn temporal(&mut self, expr: &'a Expr, arena: &mut Arena) -> Outcome<Formula> {
        let mut parts = Vec::new();
        let is_conjunction = match &*expr.kind {
            Kind::Temporal(letter, operands) => {
                parts =
                    operands.iter().map(|operand| self.formula(operand, arena)).collect::<Outcome<_>>()?;
                return Ok(match letter {
                    'G' => arena.ltl.always(parts[0]),
                    'F' => arena.ltl.eventually(parts[0]),
                    'X' => arena.ltl.next(parts[0]),
                    'U' => arena.ltl.until(parts[0], parts[1]),
                    'W' => arena.ltl.weak_until(parts[0], parts[1]),
                    _ => arena.ltl.release(parts[0], parts[1]),
                });
            }
            Kind::Prefix("~", inner) => return self.formula(inner, arena).map(|inner| arena.ltl.not(inner)),
            Kind::Infix(operator @ ("=" | "~="), left, right) if *left.ty.base() == Ty::Bool => {
                let (left, right) = (self.formula(left, arena)?, self.formula(right, arena)?);
                let opposite = arena.ltl.not(right);
                return Ok(if *operator == "=" {
                    arena.ite(left, right, opposite)
                } else {
                    arena.ite(left, opposite, right)
                });
            }
            Kind::If(condition, then, otherwise) => {
                let condition = self.formula(condition, arena)?;
                for (branch, truth) in [(then, true), (otherwise, false)] {
                    if condition == if truth { arena.ltl.all([]) } else { arena.ltl.any([]) } {
                        return self.formula(branch, arena);
                    }
                }
                let (then, otherwise) = (self.formula(then, arena)?, self.formula(otherwise, arena)?);
                return Ok(arena.ite(condition, then, otherwise));
            }
            Kind::Case(subject, branches) => {
                let value = self.definite(|this| this.eval(subject))?;
                for (pattern, body) in branches.iter().filter(|_| value.literal().is_some()) {
                    if self.definite(|this| this.bind(pattern, &value))?.is_true() {
                        return self.formula(body, arena);
                    }
                }
                let message = "around a temporal operator, `let` and `case` need a constant that matches";
                return fail(subject.span, message);
            }
            Kind::Junction(is_and, operands) => {
                let decisive = if *is_and { arena.ltl.any([]) } else { arena.ltl.all([]) };
                let neutral = arena.ltl.not(decisive);
                for operand in operands {
                    match self.formula(operand, arena)? {
                        part if part == decisive => return Ok(part),
                        part if part == neutral => {}
                        part => parts.push(part),
                    }
                }
                *is_and
            }
            Kind::Quantified(quantifier @ (Quantifier::All | Quantifier::Exists), binders, body) => {
                let neutral =
                    if *quantifier == Quantifier::All { arena.ltl.all([]) } else { arena.ltl.any([]) };
                self.for_each(binders, Limit::of(*quantifier, body), &mut |this, _| {
                    this.formula(body, arena).map(|part| parts.extend((part != neutral).then_some(part)))
                })?;
                *quantifier == Quantifier::All
            }
            _ => return self.condition(expr).map(|condition| arena.atom(condition)),
        };
        Ok(if is_conjunction { arena.ltl.all(parts) } else { arena.ltl.any(parts) })
    }
}
