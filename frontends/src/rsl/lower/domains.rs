//! The values of types, and those that binders run through.

use std::rc::Rc;

use polytick_ir::{Num, Span, Term, Type, combinations, descend};

use super::Lowering;
use super::bounds::{Ends, implied, range_of};
use super::value::{Entry, Val};
use crate::diagnostics::fail;
use crate::rsl::program::{Binder, Expr, Kind, Ty};
use crate::rsl::syntax::Quantifier;
use crate::{Outcome, limits};

/// Which values of binders can matter; that may bound an `Int` or a `Nat`.
#[derive(Clone, Copy)]
pub(super) enum Limit<'a> {
    None,
    /// Those for which this is true.
    To(&'a Expr),
    /// Those for which this is false.
    Against(&'a Expr),
}

type Visit<'v, 'a> = &'v mut dyn FnMut(&mut Lowering<'a>, &[Val]) -> Outcome<()>;

impl<'a> Limit<'a> {
    pub(super) fn of(quantifier: Quantifier, body: &'a Expr) -> Limit<'a> {
        if quantifier == Quantifier::All { Limit::Against(body) } else { Limit::To(body) }
    }
}

impl<'a> Lowering<'a> {
    /// The condition that a value of the right maximal type is in a type.
    pub(super) fn belongs(&mut self, value: &Val, ty: &Ty, span: Span) -> Outcome<Term> {
        let mut parts = Vec::new();
        match ty {
            Ty::Any | Ty::Bool | Ty::Int | Ty::Data(_) => {}
            Ty::Nat => parts.push(value.number().ge(Term::int(0))),
            Ty::Sub(base, predicate) => {
                let in_base = descend(|| self.belongs(value, base, span))?;
                parts = vec![
                    in_base,
                    self.under(in_base, |this| this.call(*predicate, value.clone(), span))?.truth(),
                ];
            }
            Ty::Product(factors) => {
                for (part, ty) in value.fields(0).iter().zip(factors.iter()) {
                    parts.push(descend(|| self.belongs(part, ty, span))?);
                }
            }
            Ty::Set(keys) | Ty::Map(keys, _) | Ty::Array(keys, _) => {
                let values =
                    if let Ty::Map(_, values) | Ty::Array(_, values) = ty { values } else { &Ty::Any };
                for entry in value.entries() {
                    let both = |this: &mut Self| {
                        Ok((this.belongs(&entry.key, keys, span)?
                            & this.belongs(&entry.value, values, span)?)
                        .into())
                    };
                    parts.push(entry.present.implies(descend(|| self.under(entry.present, both))?.truth()));
                }
                if let Ty::Array(..) = ty {
                    parts.extend(self.domain(keys, span)?.iter().map(|key| value.has(key)));
                }
            }
        }
        Ok(Term::all(parts))
    }

    /// An integer about which nothing is known.
    fn unknown(&mut self) -> Term {
        self.system.fresh_local(Type::int()).into()
    }

    /// The bounds of a type of integers.
    pub(super) fn ends(&mut self, ty: &Ty, span: Span) -> Outcome<Ends> {
        let unknown = self.unknown();
        Ok(implied(self.apart(|this| this.belongs(&unknown.into(), ty, span))?.0, true, unknown))
    }

    /// All the values of a type, in order.
    pub(super) fn domain(&mut self, ty: &Ty, span: Span) -> Outcome<Rc<[Val]>> {
        let shown = || self.program.show(ty);
        match self.domains.get(ty) {
            Some(Some(known)) => return Ok(known.clone()),
            Some(None) => {
                return fail(span, format!("`{}` is recursive, so its values cannot be listed", shown()));
            }
            None => self.domains.insert(ty.clone(), None),
        };
        let values = descend(|| self.list(ty, span));
        self.domains.remove(ty);
        let Some(values) = values?.filter(|values| values.len() <= limits::INSTANCES) else {
            let (shown, limit) = (self.program.show(ty), limits::INSTANCES);
            return fail(
                span,
                format!(
                    "this needs all values of `{shown}`, but there are over {limit}; use a finite subtype"
                ),
            );
        };
        let values: Rc<[Val]> = self.members(values, ty, span)?.into();
        self.domains.insert(ty.clone(), Some(values.clone()));
        Ok(values)
    }

    fn members(&mut self, candidates: Vec<Val>, ty: &Ty, span: Span) -> Outcome<Vec<Val>> {
        let mut members = Vec::new();
        for candidate in candidates {
            if self.definite(|this| this.belongs(&candidate, ty, span))?.is_true() {
                members.push(candidate);
            }
        }
        Ok(members)
    }

    /// The values of a type and perhaps more; `None` if there are too many.
    fn list(&mut self, ty: &Ty, span: Span) -> Outcome<Option<Vec<Val>>> {
        let mut tuples = |types: &mut dyn Iterator<Item = &Ty>| {
            let domains = types.map(|ty| Ok(self.domain(ty, span)?.to_vec())).collect::<Outcome<Vec<_>>>();
            domains.map(|domains| choices(&domains, limits::INSTANCES))
        };
        Ok(match ty.base() {
            Ty::Bool => Some([false, true].map(|value| Term::bool(value).into()).into()),
            Ty::Product(factors) => {
                tuples(&mut factors.iter())?.map(|all| all.into_iter().map(Val::product).collect())
            }
            Ty::Int | Ty::Any | Ty::Nat | Ty::Sub(..) => integers(&self.ends(ty, span)?, limits::INSTANCES),
            Ty::Data(id) => {
                let (data, mut values) = (&self.program.data[*id], Vec::new());
                if data.forms.is_empty() {
                    return fail(
                        span,
                        format!("the sort `{}` has no definition; list its values with `==`", data.name),
                    );
                }
                for (form, (_, fields)) in data.forms.iter().enumerate() {
                    let arguments =
                        self.domain(&Ty::product(fields.iter().map(|(_, ty)| ty.clone()).collect()), span)?;
                    values
                        .extend(arguments.iter().map(|argument| self.construct(*id, form, argument.clone())));
                }
                Some(values)
            }
            base @ (Ty::Set(keys) | Ty::Map(keys, _) | Ty::Array(keys, _)) => {
                let values = match base {
                    Ty::Map(_, values) | Ty::Array(_, values) => self.domain(values, span)?,
                    _ => Rc::new([Val::Absent]),
                };
                let options = |key: &Val| {
                    let entry =
                        |present, value: &Val| Entry { key: key.clone(), present, value: value.clone() };
                    let left_out =
                        (!matches!(base, Ty::Array(..))).then(|| entry(Term::bool(false), &Val::Absent));
                    left_out
                        .into_iter()
                        .chain(values.iter().map(|value| entry(Term::bool(true), value)))
                        .collect()
                };
                let options: Vec<_> = self.domain(keys, span)?.iter().map(options).collect();
                choices(&options, limits::INSTANCES).map(|all| all.into_iter().map(Val::from_iter).collect())
            }
        })
    }

    /// The values that a value can have in some state, and perhaps more; `None` if there are too many.
    pub(super) fn cases(&self, value: &Val) -> Option<Vec<Val>> {
        let cases: Vec<_> = descend(|| match value {
            _ if value.literal().is_some() => Some(vec![value.clone()]),
            Val::Scalar(term) if term.ty().is_bool() => {
                Some([false, true].map(|one| Term::bool(one).into()).into())
            }
            Val::Absent | Val::Scalar(_) => integers(&range_of(value.number()), limits::CASES),
            Val::Data(_, forms) => {
                let mut cases = Vec::new();
                for (form, fields) in forms.iter().enumerate().filter(|(form, _)| !value.is(*form).is_false())
                {
                    let options = fields.iter().map(|field| self.cases(field)).collect::<Option<Vec<_>>>()?;
                    cases.extend(
                        choices(&options, limits::CASES)?.into_iter().map(|fields| Val::form(form, fields)),
                    );
                }
                Some(cases)
            }
            Val::Entries(entries) => {
                let mut keys = Vec::new();
                for entry in entries.iter() {
                    keys.extend(
                        self.cases(&entry.key)?.into_iter().map(|key| Entry::member(key, Term::bool(true))),
                    );
                }
                let options = |Entry { key, .. }: &Entry| {
                    let entry = |value| Entry { key: key.clone(), present: Term::bool(true), value };
                    let left_out =
                        (!value.has(key).is_true()).then(|| Entry::member(key.clone(), Term::bool(false)));
                    Some(
                        left_out
                            .into_iter()
                            .chain(self.cases(&value.get(key))?.into_iter().map(entry))
                            .collect(),
                    )
                };
                let options =
                    Val::from_iter(keys).entries().iter().map(options).collect::<Option<Vec<_>>>()?;
                Some(choices(&options, limits::CASES)?.into_iter().map(Val::from_iter).collect())
            }
        })?;
        (cases.len() <= limits::CASES).then_some(cases)
    }

    /// `{low .. high}`
    pub(super) fn range(&mut self, low: Term, high: Term, span: Span) -> Outcome<Val> {
        let Some(items) = integers(&(range_of(low).0, range_of(high).1), limits::INSTANCES) else {
            return fail(
                span,
                format!("this range needs bounds that leave at most {} values", limits::INSTANCES),
            );
        };
        let within = |item: &Val| low.le(item.number()) & item.number().le(high);
        Ok(items.iter().map(|item| Entry::member(item.clone(), within(item))).collect())
    }

    /// Visits each combination of values of the binders, with their slots filled.
    pub(super) fn for_each(
        &mut self,
        binders: &'a [Binder],
        limit: Limit<'a>,
        visit: Visit<'_, 'a>,
    ) -> Outcome<()> {
        let mut order = Vec::new();
        for (at, binder) in binders.iter().enumerate() {
            let is_open = *binder.ty.base() == Ty::Int
                && !matches!(limit, Limit::None)
                && self.domain(&binder.ty, binder.span).is_err();
            order.push((is_open, at));
        }
        // Open integers come last, since their bounds may depend on the others.
        order.sort_unstable();
        self.run_through(binders, &order, limit, &mut vec![Val::Absent; binders.len()], visit)
    }

    fn run_through(
        &mut self,
        binders: &'a [Binder],
        order: &[(bool, usize)],
        limit: Limit<'a>,
        values: &mut [Val],
        visit: Visit<'_, 'a>,
    ) -> Outcome<()> {
        let Some((&(is_open, at), later)) = order.split_first() else { return visit(self, values) };
        let Binder { pattern, ty, span } = &binders[at];
        let mut domain = None;
        if is_open {
            let mut unknown = Term::int(0);
            for (_, other) in order.iter().rev() {
                unknown = self.unknown();
                self.bind(&binders[*other].pattern, &unknown.into())?;
            }
            let belongs = self.apart(|this| this.belongs(&unknown.into(), ty, *span))?.0;
            let ends = implied(belongs & self.necessary(limit), true, unknown);
            domain =
                integers(&ends, limits::INSTANCES).map(|all| self.members(all, ty, *span)).transpose()?;
        }
        for value in domain.map_or_else(|| self.domain(ty, *span), |values| Ok(values.into()))?.iter() {
            self.spend(1, *span)?;
            self.bind(pattern, value)?;
            values[at] = value.clone();
            descend(|| self.run_through(binders, later, limit, values, visit))?;
        }
        Ok(())
    }

    /// A condition that the values that matter meet. What is not plainly defined says nothing.
    fn necessary(&mut self, limit: Limit<'a>) -> Term {
        let (expr, wanted) = match limit {
            Limit::None => return Term::bool(true),
            Limit::To(expr) => (expr, true),
            Limit::Against(expr) => (expr, false),
        };
        let towards = |expr, wanted| if wanted { Limit::To(expr) } else { Limit::Against(expr) };
        descend(|| match &*expr.kind {
            Kind::Prefix("~", inner) => self.necessary(towards(inner, !wanted)),
            Kind::Junction(is_and, parts) if *is_and == wanted => {
                Term::all(parts.iter().map(|part| self.necessary(towards(part, wanted))))
            }
            _ => match self.condition(expr) {
                Ok(condition) => condition.defined().implies(condition.term.equals(Term::bool(wanted))),
                Err(_) => Term::bool(true),
            },
        })
    }
}

fn integers(ends: &Ends, limit: usize) -> Option<Vec<Val>> {
    let (low, high) = (ends.0.as_ref()?, ends.1.as_ref()?);
    let count = (high - low + Num::ONE).max(Num::ZERO).to_usize().filter(|count| *count <= limit)?;
    Some((0..count).map(|step| Term::from(low + Num::from(step)).into()).collect())
}

/// Each way to pick one of each, unless there are more than the limit.
fn choices<T: Clone>(options: &[Vec<T>], limit: usize) -> Option<Vec<Vec<T>>> {
    let count = options.iter().fold(1usize, |count, one| count.saturating_mul(one.len()));
    (count <= limit).then(|| combinations(options))?
}
