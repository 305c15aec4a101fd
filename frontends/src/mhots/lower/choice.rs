//! `if` and `match`, which are both a list of branches of which the first that applies is taken.

use ahash::AHashSet;
use polytick_ir::{Check, Checked, Span, Term, Type, TypeKind};

use super::structures::optional;
use super::{Lowering, Value};
use crate::Outcome;
use crate::definedness::{guard, short_circuit};
use crate::diagnostics::fail;
use crate::mhots::syntax::{Choice, Expr, Pattern};

pub(super) struct Branch<'a, Body> {
    /// That of the last branch is `true`.
    pub condition: Checked,
    binding: Option<(&'a str, Value)>,
    pub body: &'a Body,
}

/// What the arms of a `match` have covered so far.
struct Coverage {
    /// Every case of the subject's type with its spelling, if they can be listed.
    cases: Option<Vec<(Term, String)>>,
    seen: AHashSet<Term>,
    listed_cases_seen: usize,
    has_wildcard: bool,
}

impl Coverage {
    fn of(ty: Type) -> Coverage {
        let numbered = |names: Vec<String>| (0..).map(Term::int).zip(names).collect();
        let cases = match ty.kind() {
            TypeKind::Bool => Some([true, false].map(|value| (Term::bool(value), value.to_string())).into()),
            TypeKind::Enum { values, .. } => Some(numbered(values.clone())),
            _ => optional(ty).map(|_| numbered(vec!["none".into(), "some(_)".into()])),
        };
        Coverage { cases, seen: AHashSet::new(), listed_cases_seen: 0, has_wildcard: false }
    }

    fn is_complete(&self) -> bool {
        self.has_wildcard || self.cases.as_ref().is_some_and(|cases| cases.len() == self.listed_cases_seen)
    }

    /// Adds one case, or all that are left.
    fn add(&mut self, case: Option<Term>, span: Span) -> Outcome<()> {
        if self.has_wildcard || case.is_some_and(|case| self.is_complete() || !self.seen.insert(case)) {
            return fail(span, "an earlier arm already covers this");
        }
        self.has_wildcard = case.is_none();
        let is_literal = |case: Term| case.as_number().is_some() || case.is_true() || case.is_false();
        self.listed_cases_seen += usize::from(case.is_some_and(is_literal));
        Ok(())
    }

    fn finish(self, span: Span) -> Outcome<()> {
        match &self.cases {
            _ if self.is_complete() => Ok(()),
            None => fail(span, "this `match` needs a last arm `_`"),
            Some(cases) => {
                let missing = cases.iter().filter(|(case, _)| !self.seen.contains(case));
                let missing: Vec<_> = missing.map(|(_, name)| format!("`{name}`")).collect();
                fail(span, format!("this `match` does not cover {}", missing.join(", ")))
            }
        }
    }
}

impl<'a> Lowering<'a> {
    pub(super) fn choice(
        &mut self,
        choice: &'a Choice<Expr>,
        span: Span,
        hint: Option<Type>,
    ) -> Outcome<Value> {
        let branches = self.branches(choice)?;
        let mut order: Vec<_> = branches.iter().enumerate().collect();
        order.sort_by_cached_key(|(_, branch)| self.needs_hint(branch.body));
        let (mut ty, mut bodies) = (None, vec![(Term::bool(true), Vec::new()); branches.len()]);
        for (at, branch) in order {
            let (value, checks) = self.inside(branch, |this, body| this.value(body, hint.or(ty)))?;
            ty = Some(self.common_type(ty.unwrap_or(value.ty), value.ty, branch.body.span)?);
            bodies[at] = (value.term, checks);
        }
        let arms = self.settle(branches, bodies, span)?.into_iter().rev();
        let term =
            arms.fold(Term::bool(true), |otherwise, (condition, body)| Term::ite(condition, body, otherwise));
        Ok(Value { term, ty: ty.unwrap_or(term.ty()) })
    }

    /// Lowers the body of a branch, with its checks apart.
    pub(super) fn inside<Body, T>(
        &mut self,
        branch: &Branch<'a, Body>,
        lower: impl FnOnce(&mut Self, &'a Body) -> Outcome<T>,
    ) -> Outcome<(T, Vec<Check>)> {
        self.scoped(|this| {
            this.frame.locals.extend(branch.binding);
            this.apart(|this| lower(this, branch.body))
        })
    }

    /// Adopts the checks of the branches and of their lowered bodies, and pairs each body with its condition.
    pub(super) fn settle<Body, T>(
        &mut self,
        branches: Vec<Branch<'a, Body>>,
        bodies: Vec<(T, Vec<Check>)>,
        span: Span,
    ) -> Outcome<Vec<(Term, T)>> {
        let (mut going_on, mut arms) = (Vec::new(), Vec::new());
        for (Branch { condition, .. }, (body, mut checks)) in branches.into_iter().zip(bodies) {
            guard(condition.term, &mut checks);
            going_on.push(Checked { term: !condition.term, checks: [condition.checks, checks].concat() });
            arms.push((condition.term, body));
        }
        self.adopt(short_circuit(&going_on), span)?;
        Ok(arms)
    }

    pub(super) fn branches<Body>(&mut self, choice: &'a Choice<Body>) -> Outcome<Vec<Branch<'a, Body>>> {
        let mut branches = Vec::new();
        match choice {
            Choice::If(conditional, otherwise) => {
                for (condition, body) in conditional {
                    branches.push(Branch { condition: self.condition(condition)?, binding: None, body });
                }
                branches.push(Branch { condition: Term::bool(true).into(), binding: None, body: otherwise });
            }
            Choice::Match(expr, arms) => {
                let subject = self.value(expr, None)?;
                let mut coverage = Coverage::of(subject.ty);
                for (patterns, body) in arms {
                    let condition = self.checked(|this| {
                        let tests = patterns.iter().map(|pattern| this.test(subject, pattern, &mut coverage));
                        Ok(Term::any(tests.collect::<Outcome<Vec<_>>>()?))
                    })?;
                    let binding = match (&patterns[..], optional(subject.ty)) {
                        ([Pattern::Some(name)], Some(ty)) => {
                            Some((name.text.as_str(), Value { term: subject.term.field(Type::SOME, 0), ty }))
                        }
                        _ => None,
                    };
                    branches.push(Branch { condition, binding, body });
                }
                coverage.finish(expr.span)?;
                if let Some(last) = branches.last_mut() {
                    last.condition.term = Term::bool(true);
                }
            }
        }
        Ok(branches)
    }

    /// The condition that the subject matches a pattern.
    fn test(&mut self, subject: Value, pattern: &'a Pattern, coverage: &mut Coverage) -> Outcome<Term> {
        let is_optional = optional(subject.ty).is_some();
        let (case, span) = match pattern {
            Pattern::Wildcard(span) => (None, *span),
            Pattern::Some(name) if is_optional => (Some(Term::int(Type::SOME.into())), name.span),
            Pattern::Some(name) => return self.mismatch(name.span, "an option to match `some`", subject.ty),
            Pattern::Value(expr) if !is_optional => (Some(self.expect(expr, subject.ty)?), expr.span),
            Pattern::Value(expr) if expr.as_name() == Some("none") => {
                (Some(Term::int(Type::NONE.into())), expr.span)
            }
            Pattern::Value(expr) => return fail(expr.span, "expected `none`, `some(name)` or `_`"),
        };
        coverage.add(case, span)?;
        let tested = if is_optional { subject.term.tag() } else { subject.term };
        Ok(case.map_or(Term::bool(true), |case| tested.equals(case)))
    }
}
