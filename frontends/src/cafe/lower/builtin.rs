//! Booleans, numbers and equality.
//!
//! As in CafeOBJ, `false and t` and `t and false` are both `false`, even where `t` is stuck.

use polytick_ir::{Check, Checked, Term};

use super::Lowering;
use super::facts::signed;
use super::matching::Bindings;
use super::sorts::Layout;
use super::value::{Case, Sym};
use crate::Outcome;
use crate::cafe::spec::{Builtin, Expr, OpId};
use crate::diagnostics::fail;
use crate::products::product_work;

impl Lowering<'_> {
    /// The operators that tell something about where their later operands matter.
    pub(super) fn lazily(
        &mut self,
        op: OpId,
        operands: &[Expr],
        bindings: &Bindings,
    ) -> Outcome<Option<Sym>> {
        let operand = |this: &mut Self, at: usize| {
            this.evaluate(&operands[at], bindings).and_then(|value| this.truth(&value))
        };
        let last = operands.len().saturating_sub(1);
        // Each connective is a conjunction, with the operands and the result negated or not.
        let (keeps_earlier, keeps_last) = match self.module.operator(op).builtin {
            Some(Builtin::And | Builtin::AndAlso) => (true, true),
            Some(Builtin::Or | Builtin::OrElse) => (false, false),
            Some(Builtin::Implies) => (true, false),
            Some(Builtin::If) => {
                let condition = operand(self, 0)?;
                let side = |this: &mut Self, holds: bool| {
                    this.evaluate(&operands[if holds { 1 } else { 2 }], bindings)
                };
                return Ok(Some(self.branch(condition.term, side)?.under(&condition.checks)));
            }
            Some(builtin @ (Builtin::Identical | Builtin::Different)) => {
                let same = self.identical(operands, bindings)?;
                let term = self.facts.settle(signed(same.term, builtin == Builtin::Identical));
                return Ok(Some(Sym::Scalar(Checked { term, ..same })));
            }
            _ => return Ok(None),
        };
        let (known, mut all) = (self.facts.len(), Checked::from(Term::bool(true)));
        let evaluated = (0..=last).try_for_each(|at| {
            if !(all.term.is_false() && all.checks.is_empty()) {
                let next = operand(self, at)?;
                let term =
                    self.facts.settle(signed(next.term, if at == last { keeps_last } else { keeps_earlier }));
                all = both(&all, &Checked { term, checks: next.checks.clone() });
                if next.checks.is_empty() {
                    self.facts.assume(term);
                }
            }
            Outcome::Ok(())
        });
        self.facts.truncate(known);
        evaluated?;
        let term = if keeps_last { all.term } else { Term::any(all.term.conjuncts().map(|part| !part)) };
        Ok(Some(Sym::Scalar(Checked { term, ..all })))
    }

    /// `==` compares terms as they stand, so a call that no equation reduces differs from each value.
    fn identical(&mut self, operands: &[Expr], bindings: &Bindings) -> Outcome<Checked> {
        let values = [self.evaluate(&operands[0], bindings)?, self.evaluate(&operands[1], bindings)?];
        let same = self.equal(&values[0], &values[1])?;
        let same = self.truth(&same)?;
        let mut differs = Term::bool(false);
        for (own, other) in [(0, 1), (1, 0)] {
            let Some(message) = operands[own].head().map(|op| self.irreducibility(op)) else { continue };
            let is_own = |check: &&Check| check.fault.message == message;
            if same.checks.iter().any(|check| is_own(&check)) {
                let call = self.term(&values[own], operands[own].sort())?;
                let is_reduced = Term::all(call.checks.iter().filter(is_own).map(|check| check.condition));
                differs =
                    differs | (!is_reduced & self.term(&values[other], operands[other].sort())?.defined());
            }
        }
        let checks = same.checks.iter().map(|check| check.map(|condition| condition | differs));
        Ok(Checked {
            term: same.term & !differs,
            checks: checks.filter(|check| !check.condition.is_true()).collect(),
        })
    }

    pub(super) fn conjunction(&mut self, parts: &[Sym]) -> Outcome<Sym> {
        parts
            .iter()
            .try_fold(Term::bool(true).into(), |all, part| Ok(both(&all, &self.truth(part)?)))
            .map(Sym::Scalar)
    }

    pub(super) fn builtin(&mut self, op: OpId, builtin: Builtin, arguments: &[Sym]) -> Case<Sym> {
        if builtin == Builtin::Equal {
            let same = self.equal(&arguments[0], &arguments[1])?;
            let same = self.truth(&same)?;
            let term = self.facts.settle(same.term);
            return Ok(Sym::Scalar(Checked { term, ..same }));
        }
        if builtin == Builtin::Is {
            return Ok(Term::bool(self.has_sort(&arguments[0], self.module.arguments(op)[0])?).into());
        }
        let viewed = arguments.iter().map(|argument| self.view(argument)).collect::<Case<Vec<_>>>()?;
        let (mut terms, mut checks) = (Vec::new(), Vec::new());
        for argument in &viewed {
            // The specification has extended the operator, as to an infinite time.
            let Sym::Scalar(scalar) = argument else { return self.reduce(op, &viewed) };
            terms.push(scalar.term);
            checks.extend_from_slice(&scalar.checks);
        }
        let (zero, one) = (Term::int(0), Term::int(1));
        let mut require = |condition: Term, message: &str| {
            checks.extend(
                (self.facts.decide(condition) != Some(true))
                    .then(|| Check::new(condition, self.span, message)),
            )
        };
        let mut quotient = |a: Term, b: Term| {
            require(!b.equals(zero), "division by zero");
            let exact = a * b.inverse();
            (exact, Term::ite(exact.ge(zero), exact.floor(), -(-exact).floor()))
        };
        let term = match (builtin, &terms[..]) {
            (Builtin::True | Builtin::False, _) => Term::bool(builtin == Builtin::True),
            (Builtin::Not, &[a]) => !a,
            (Builtin::Xor, &[a, b]) => !a.equals(b),
            (Builtin::Iff, &[a, b]) => a.equals(b),
            (Builtin::Add, &[a, b]) => a + b,
            (Builtin::Subtract, &[a, b]) => a - b,
            (Builtin::Negate, &[a]) => -a,
            (Builtin::Multiply, &[a, b]) => self.spend(product_work(a, b, self.span)?).map(|()| a * b)?,
            (Builtin::Divide, &[a, b]) => quotient(a, b).0,
            (Builtin::Quotient, &[a, b]) => quotient(a, b).1,
            (Builtin::Remainder, &[a, b]) => a - b * quotient(a, b).1,
            (Builtin::Divides, &[a, b]) => (a * quotient(b, a).1).equals(b),
            (Builtin::Distance, &[a, b]) => a.max(b) - a.min(b),
            (Builtin::Successor, &[a]) => a + one,
            (Builtin::Predecessor, &[a]) => {
                require(a.ge(one), "there is no natural number before 0");
                a - one
            }
            (Builtin::Less, &[a, b]) => a.lt(b),
            (Builtin::AtMost, &[a, b]) => a.le(b),
            (Builtin::Greater, &[a, b]) => a.gt(b),
            (Builtin::AtLeast, &[a, b]) => a.ge(b),
            _ => {
                return Ok(fail(
                    self.span,
                    format!("`{}` cannot be part of a model", self.module.operator(op).name),
                )?);
            }
        };
        let term = if term.ty().is_bool() { self.facts.settle(term) } else { term };
        Ok(Sym::Scalar(Checked { term, checks }))
    }

    /// Values are equal when they are built alike.
    pub(super) fn equal(&mut self, a: &Sym, b: &Sym) -> Outcome<Sym> {
        self.by_cases(&|this| this.equal_in_case(a, b))
    }

    fn equal_in_case(&mut self, a: &Sym, b: &Sym) -> Case<Sym> {
        let (a, b) = (self.resolve(a)?, self.resolve(b)?);
        Ok(match (&a, &b) {
            (Sym::Scalar(a), Sym::Scalar(b)) => Sym::Scalar(Checked {
                term: a.term.equals(b.term),
                checks: [&a.checks[..], &b.checks].concat(),
            }),
            (Sym::List(op, _), _) | (_, Sym::List(op, _)) => {
                self.lists_equal(self.definitions.list(*op).expect("a list has a form"), &a, &b)?
            }
            (Sym::Atom(one, a), Sym::Atom(other, b)) if self.type_of(*one)? == self.type_of(*other)? => {
                a.equals(*b).into()
            }
            (Sym::Atom(sort, term), Sym::Node(op, _)) | (Sym::Node(op, _), Sym::Atom(sort, term))
                if let Layout::Enum(values) = &self.representation(*sort)?.layout =>
            {
                let position = values.iter().position(|own| own == op);
                position.map_or(Term::bool(false), |at| term.equals(Term::int(at as i64))).into()
            }
            (Sym::Current, Sym::Current) => Term::bool(true).into(),
            (Sym::Current, _) | (_, Sym::Current) => fail(self.span, "this equation compares two states")?,
            (Sym::Node(one, xs), Sym::Node(other, ys)) if one == other => {
                let parts =
                    xs.iter().zip(ys.iter()).map(|(x, y)| self.equal(x, y)).collect::<Outcome<Vec<_>>>()?;
                self.conjunction(&parts)?
            }
            _ => match (self.view(&a)?, self.view(&b)?) {
                (x, y) if x == a && y == b => Term::bool(false).into(),
                (x, y) => self.equal_in_case(&x, &y)?,
            },
        })
    }
}

pub(super) fn both(a: &Checked, b: &Checked) -> Checked {
    let unless_refuted_by = |checks: &[Check], other: &Checked| {
        let refutes = other.defined() & !other.term;
        checks.iter().map(|check| check.map(|condition| condition | refutes)).collect::<Vec<_>>()
    };
    let mut checks = Vec::new();
    for (own, other) in [(a, b), (b, a)].into_iter().filter(|(own, _)| !own.checks.is_empty()) {
        checks.extend(unless_refuted_by(&own.checks, other));
    }
    checks.retain(|check| !check.condition.is_true());
    Checked { term: a.term & b.term, checks }
}
