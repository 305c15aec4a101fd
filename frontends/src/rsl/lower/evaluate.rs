//! Symbolic evaluation, which collects the confidence conditions on its way.

use polytick_ir::{Check, Checked, Span, Term, descend};

use super::Lowering;
use super::domains::Limit;
use super::value::{Entry, Val};
use crate::definedness::{essential, guard, short_circuit};
use crate::diagnostics::{counted, fail};
use crate::rsl::program::{self, Binder, Expr, Kind, Pattern, Ty};
use crate::rsl::syntax::Quantifier;
use crate::{Outcome, limits};

pub(super) const OUTSIDE_DOMAIN: &str = "a map is applied outside its domain";
pub(super) const BAD_INDEX: &str = "this index is outside its array";

impl<'a> Lowering<'a> {
    pub(super) fn require(&mut self, condition: Term, span: Span, fault: impl FnOnce() -> String) {
        if !condition.is_true() {
            self.checks.push(Check::new(condition, span, fault()));
        }
    }

    /// The result of a step, with the checks that it makes.
    pub(super) fn apart<T>(
        &mut self,
        step: impl FnOnce(&mut Self) -> Outcome<T>,
    ) -> Outcome<(T, Vec<Check>)> {
        let outer = std::mem::take(&mut self.checks);
        let result = step(self);
        let checks = std::mem::replace(&mut self.checks, outer);
        Ok((result?, if checks.is_empty() { checks } else { essential(checks) }))
    }

    /// A step that is only taken where a condition holds.
    pub(super) fn under(&mut self, path: Term, step: impl FnOnce(&mut Self) -> Outcome<Val>) -> Outcome<Val> {
        if path.is_false() {
            return Ok(Val::Absent);
        }
        let first = self.checks.len();
        let value = step(self)?;
        guard(path, &mut self.checks[first..]);
        Ok(value)
    }

    pub(super) fn condition(&mut self, expr: &'a Expr) -> Outcome<Checked> {
        self.apart(|this| this.eval(expr)).map(|(value, checks)| Checked { term: value.truth(), checks })
    }

    pub(super) fn spend(&mut self, work: usize, span: Span) -> Outcome<()> {
        self.work += work;
        if self.work > limits::EVALUATION {
            return fail(
                span,
                format!("expanding the model takes more steps than the limit of {}", limits::EVALUATION),
            );
        }
        Ok(())
    }

    pub(super) fn eval(&mut self, expr: &'a Expr) -> Outcome<Val> {
        let value = descend(|| self.value_of(expr))?;
        if matches!(value, Val::Scalar(term) if term.depth() as usize > limits::DEPTH) {
            return fail(expr.span, format!("this expands deeper than the limit of {}", limits::DEPTH));
        }
        self.spend(1 + value.entries().len() / 8, expr.span).map(|()| value)
    }

    pub(super) fn eval_all(&mut self, exprs: &'a [Expr]) -> Outcome<Vec<Val>> {
        exprs.iter().map(|expr| self.eval(expr)).collect()
    }

    fn value_of(&mut self, expr: &'a Expr) -> Outcome<Val> {
        let (span, program) = (expr.span, self.program);
        Ok(match &*expr.kind {
            Kind::Literal(term) => (*term).into(),
            Kind::Slot(slot) => self.frame[*slot].clone(),
            Kind::Variable(id) => self.state[*id].clone(),
            Kind::Next(id, path) => self.after_step(*id, path, span)?,
            Kind::Product(items) => Val::product(self.eval_all(items)?),
            Kind::Call(function, argument) => {
                let argument = self.eval(argument)?;
                self.call(*function, argument, span)?
            }
            Kind::Lookup(whole, key) => {
                let fault = if matches!(whole.ty.base(), Ty::Map(..)) { OUTSIDE_DOMAIN } else { BAD_INDEX };
                let (whole, key) = (self.eval(whole)?, self.eval(key)?);
                self.lookup(&whole, &key, span, fault)
            }
            Kind::Narrow(inner) => {
                let value = self.eval(inner)?;
                let belongs = self.belongs(&value, &expr.ty, span)?;
                self.require(belongs, span, || format!("this value is not in `{}`", program.show(&expr.ty)));
                value
            }
            Kind::Prefix(operator, operand) => self.prefix(operator, operand, span)?,
            Kind::Infix(operator, left, right) => self.infix(operator, left, right, span)?,
            Kind::Junction(is_and, operands) => self.junction(*is_and, operands)?.into(),
            Kind::If(condition, then, otherwise) => {
                let holds = self.eval(condition)?.truth();
                let then = self.under(holds, |this| this.eval(then))?;
                Val::ite(holds, &then, &self.under(!holds, |this| this.eval(otherwise))?)
            }
            Kind::Case(subject, branches) => self.case(subject, branches)?,
            Kind::The(binder, property) => {
                let mut cases = Vec::new();
                self.for_each(std::slice::from_ref(binder), Limit::To(property), &mut |this, values| {
                    cases.push((this.eval(property)?.truth(), values[0].clone()));
                    Ok(())
                })?;
                let is_unique = count(cases.iter().map(|(holds, _)| *holds)).equals(Term::int(1));
                self.require(is_unique, span, || "no value, or more than one, has this property".into());
                Val::first_of(cases.iter().map(|(holds, value)| (*holds, value)))
            }
            Kind::Quantified(quantifier, binders, body) => {
                self.quantified(*quantifier, binders, body)?.into()
            }
            Kind::Range(low, high) => {
                let (low, high) = (self.eval(low)?.number(), self.eval(high)?.number());
                self.range(low, high, span)?
            }
            Kind::Enumerated(written) => {
                let entries = written
                    .iter()
                    .map(|entry| self.entry(entry, Term::bool(true)))
                    .collect::<Outcome<_>>()?;
                self.collect(entries, span)?
            }
            Kind::Comprehended(entry, binders, restriction) => {
                let mut entries = Vec::new();
                self.for_each(binders, Limit::To(restriction), &mut |this, _| {
                    let present = this.eval(restriction)?.truth();
                    entries.push(this.entry(entry, present)?);
                    Ok(())
                })?;
                self.collect(entries, span)?
            }
            Kind::Array(index, items) => {
                let keys = self.domain(index, span)?;
                if keys.len() != items.len() {
                    return fail(span, format!("this array needs {}", counted(keys.len(), "item")));
                }
                let entry =
                    |(key, value): (&Val, _)| Entry { key: key.clone(), present: Term::bool(true), value };
                keys.iter().zip(self.eval_all(items)?).map(entry).collect()
            }
            Kind::Temporal(letter, _) => {
                return fail(
                    span,
                    format!("`{letter}` can only stand under connectives, quantifiers, `if` and `let`"),
                );
            }
        })
    }

    pub(super) fn lookup(&mut self, whole: &Val, key: &Val, span: Span, fault: &str) -> Val {
        self.require(whole.has(key), span, || fault.into());
        whole.get(key)
    }

    /// From left to right, as far as the result is open.
    fn junction(&mut self, is_and: bool, operands: &'a [Expr]) -> Outcome<Term> {
        let mut steps = Vec::new();
        for operand in operands {
            let Checked { term, checks } = self.condition(operand)?;
            let goes_on = if is_and { term } else { !term };
            steps.push((term, Checked { term: goes_on, checks }));
            if goes_on.is_false() {
                break;
            }
        }
        let (terms, steps): (Vec<_>, Vec<_>) = steps.into_iter().unzip();
        self.checks.extend(short_circuit(&steps));
        Ok(if is_and { Term::all(terms) } else { Term::any(terms) })
    }

    fn case(&mut self, written: &'a Expr, branches: &'a [(Pattern, Expr)]) -> Outcome<Val> {
        let (subject, mut unmatched, mut cases) = (self.eval(written)?, Term::bool(true), Vec::new());
        for (pattern, body) in branches {
            let matches = self.under(unmatched, |this| this.bind(pattern, &subject).map(Val::from))?.truth();
            cases.push((matches, self.under(unmatched & matches, |this| this.eval(body))?));
            unmatched = unmatched & !matches;
        }
        self.require(!unmatched, written.span, || "no pattern matches this value".into());
        Ok(Val::first_of(cases.iter().map(|(matches, value)| (*matches, value))))
    }

    /// Fills the slots of a pattern, and gives the condition that it matches.
    pub(super) fn bind(&mut self, pattern: &'a Pattern, value: &Val) -> Outcome<Term> {
        Ok(match pattern {
            Pattern::Wildcard => Term::bool(true),
            Pattern::Slot(slot) => {
                self.frame.resize(self.frame.len().max(slot + 1), Val::Absent);
                self.frame[*slot] = value.clone();
                Term::bool(true)
            }
            Pattern::Equal(other) => self.eval(other)?.equals(value),
            Pattern::Parts(form, parts) => {
                let parts = parts
                    .iter()
                    .enumerate()
                    .map(|(at, part)| descend(|| self.bind(part, value.field(*form, at))));
                Term::all(parts.collect::<Outcome<Vec<_>>>()?) & value.is(*form)
            }
        })
    }

    fn quantified(&mut self, quantifier: Quantifier, binders: &'a [Binder], body: &'a Expr) -> Outcome<Term> {
        let mut cases = Vec::new();
        self.for_each(binders, Limit::of(quantifier, body), &mut |this, _| {
            this.eval(body).map(|value| cases.push(value.truth()))
        })?;
        Ok(match quantifier {
            Quantifier::All => Term::all(cases),
            Quantifier::Exists => Term::any(cases),
            Quantifier::Unique => count(cases).equals(Term::int(1)),
        })
    }

    fn entry(&mut self, (key, value): &'a program::Entry, present: Term) -> Outcome<Entry> {
        let key = self.under(present, |this| this.eval(key))?;
        let value = value.as_ref().map(|value| self.under(present, |this| this.eval(value))).transpose()?;
        Ok(Entry { key, present, value: value.unwrap_or(Val::Absent) })
    }

    /// A set, or a map, which must not give one key two values.
    pub(super) fn collect(&mut self, entries: Vec<Entry>, span: Span) -> Outcome<Val> {
        let mut agreements = Vec::new();
        for (at, a) in entries.iter().enumerate().filter(|(_, entry)| entry.value != Val::Absent) {
            self.spend(at / 8, span)?;
            let clashes =
                entries[..at].iter().map(|b| (a.key.equals(&b.key), b)).filter(|(same, _)| !same.is_false());
            agreements.extend(
                clashes.map(|(same, b)| (same & a.present & b.present).implies(a.value.equals(&b.value))),
            );
        }
        self.require(Term::all(agreements), span, || "this map gives one key two values".into());
        Ok(entries.into_iter().collect())
    }
}

/// How many of the conditions hold.
pub(super) fn count(conditions: impl IntoIterator<Item = Term>) -> Term {
    conditions.into_iter().map(|holds| Term::ite(holds, Term::int(1), Term::int(0))).sum()
}
