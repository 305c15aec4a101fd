//! Binders over ranges, types and the items of collections, and membership in them.

use polytick_ir::{Binder, Check, Checked, Local, Term, Type};

use super::names::distinct;
use super::types::is_finite;
use super::typing::is_number;
use super::{Lowering, Value, check_depth};
use crate::Outcome;
use crate::definedness::essential;
use crate::diagnostics::fail;
use crate::mhots::syntax::{Binding, Domain, Expr, ExprKind, Quantifier};

const AMBIGUOUS_PAIR: &str = "`[a, b]` could be an interval or two items here; write `a..=b` for the integers between, or name the items with `let`";

/// Binds locals around a term, the first outermost.
pub(super) fn bind(binder: Binder, locals: &[Local], body: Term) -> Term {
    locals.iter().rev().fold(body, |body, local| Term::bind(binder, *local, body))
}

/// Binds locals around a term that is defined if its checks hold for all their values.
pub(super) fn close(binder: Binder, locals: &[Local], body: Checked) -> Checked {
    Checked { term: bind(binder, locals, body.term), checks: for_all(locals, &body.checks) }
}

fn for_all(locals: &[Local], checks: &[Check]) -> Vec<Check> {
    essential(checks.iter().map(|check| check.map(|each| bind(Binder::Forall, locals, each))).collect())
}

impl<'a> Lowering<'a> {
    pub(super) fn quantified(
        &mut self,
        quantifier: Quantifier,
        bindings: &'a [Binding],
        body: &'a Expr,
    ) -> Outcome<Value> {
        let (locals, each) = self.under(bindings, |this| match quantifier {
            Quantifier::Sum => this.number(body),
            Quantifier::Count => Ok(Value::number(
                Term::ite(this.expect(body, Type::bool())?, Term::int(1), Term::int(0)),
                true,
            )),
            Quantifier::Forall | Quantifier::Exists => this.expect(body, Type::bool()).map(Value::bool),
        })?;
        let binder = match quantifier {
            Quantifier::Forall => Binder::Forall,
            Quantifier::Exists => Binder::Exists,
            Quantifier::Sum | Quantifier::Count => Binder::Sum,
        };
        Ok(Value { term: bind(binder, &locals, each.term), ..each })
    }

    /// Runs a step with the bindings in sight. Its checks must hold for all their values.
    pub(super) fn under<T>(
        &mut self,
        bindings: &'a [Binding],
        step: impl FnOnce(&mut Self) -> Outcome<T>,
    ) -> Outcome<(Vec<Local>, T)> {
        distinct(bindings.iter().map(|binding| &binding.name))?;
        self.scoped(|this| {
            let (mut locals, mut checks_before) = (Vec::new(), Vec::new());
            for binding in bindings {
                check_depth(locals.len(), binding.name.span)?;
                locals.push(this.introduce(binding)?);
                checks_before.push(this.checks.len());
            }
            let result = step(this)?;
            for (at, binding) in bindings.iter().enumerate().rev() {
                let inner = this.checks.split_off(checks_before[at]);
                this.adopt(for_all(&locals[at..=at], &inner), binding.name.span)?;
            }
            Ok((locals, result))
        })
    }

    /// Brings a binding's name into sight. Over a collection, the local is the position of the item.
    pub(super) fn introduce(&mut self, Binding { name, domain }: &'a Binding) -> Outcome<Local> {
        let (local, value) = match (self.domain_type(domain)?, domain) {
            (Some(ty), _) if is_finite(ty) => {
                let local = self.system.fresh_local(ty);
                (local, Term::from(local).into())
            }
            (None, Domain::Other(expr)) => {
                let (whole, ty) = self.collection(expr, None)?;
                if is_number(ty) && matches!(&*expr.kind, ExprKind::List(items) if items.len() == 2) {
                    return fail(expr.span, AMBIGUOUS_PAIR);
                }
                let local = self.system.fresh_local(whole.term.positions());
                (local, Value { term: whole.term.select(local.into()), ty })
            }
            _ => return fail(domain.span(), "expected a range, an enum, `bool`, an array or a sequence"),
        };
        self.frame.locals.push((&name.text, value));
        Ok(local)
    }

    /// Fails unless the values of the bindings are known before any run.
    pub(super) fn require_static_ranges(&self, locals: &[Local], bindings: &[Binding]) -> Outcome<()> {
        locals.iter().zip(bindings).try_for_each(|(local, binding)| {
            let ends = <[_; 2]>::from(local.ty.bounds()).into_iter().flatten();
            self.require_static(ends, binding.domain.span(), "this range")
        })
    }

    pub(super) fn membership(&mut self, item: &'a Expr, domain: &'a Domain) -> Outcome<Value> {
        let holds = match (self.apart(|this| this.domain_type(domain))?, domain) {
            ((None, _), Domain::Other(whole)) => self.in_collection(item, whole)?,
            ((ty, checks), _) => {
                let ty = ty.unwrap_or(Type::int());
                let holds = ty.contains(self.expect(item, ty)?);
                self.adopt(checks, domain.span())?;
                holds
            }
        };
        Ok(Value::bool(holds))
    }

    fn in_collection(&mut self, item: &'a Expr, whole: &'a Expr) -> Outcome<Term> {
        let ExprKind::List(listed) = &*whole.kind else { return self.contains(whole, item) };
        let item = self.value(item, None)?;
        let mut others = Vec::new();
        for expr in listed {
            let other = self.value(expr, Some(item.ty))?;
            self.common_type(item.ty, other.ty, expr.span)?;
            others.push(other.term);
        }
        match others[..] {
            [_, _] if is_number(item.ty) && item.ty.is_integer() => fail(whole.span, AMBIGUOUS_PAIR),
            [low, high] if is_number(item.ty) => Ok(low.le(item.term) & item.term.le(high)),
            _ => Ok(Term::any(others.iter().map(|other| item.term.equals(*other)))),
        }
    }

    /// Whether an array or a sequence has an item.
    pub(super) fn contains(&mut self, whole: &'a Expr, item: &'a Expr) -> Outcome<Term> {
        let (whole, element) = self.collection(whole, None)?;
        let sought = self.value(item, Some(element))?;
        self.common_type(element, sought.ty, item.span)?;
        let position = self.system.fresh_local(whole.term.positions());
        Ok(Term::exists(position, whole.term.select(position.into()).equals(sought.term)))
    }
}
