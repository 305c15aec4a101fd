//! What the shape of one step of a recursion says of the whole: that it is a quantifier, an end, a
//! length or a concatenation. If it is none of these it is a fold, which only a fixed number of
//! processes can unroll.

use std::sync::Arc;

use polytick_ir::{Check, Checked, Kind, Leaves, Local, Remark, Rewriter, Span, Term, Type};

use super::Lowering;
use super::builtin::both;
use super::definitions::ListForm;
use super::lists::{End, list, prepend};
use super::quantify::replace;
use super::value::{Piece, Slice, Sym, faults};
use crate::Outcome;
use crate::cafe::spec::SortId;

/// The call on the part of a list from position `index` on, in terms of the call on the rest.
pub(super) struct Step {
    pub(super) index: Local,
    pub(super) rest: Local,
    pub(super) rest_defined: Local,
    pub(super) value: Checked,
}

impl Lowering<'_> {
    /// `short` has the values on the lists of fewer than `depth` items.
    pub(super) fn closed_form(
        &mut self,
        step: Step,
        short: &[Checked],
        (slice, form, end): (Slice, ListForm, End),
        depth: i64,
        sort: SortId,
    ) -> Outcome<Sym> {
        let (last, shorter) = short.split_last().expect("some list is short");
        let or_shorter = |this: &mut Self, long: Sym| {
            shorter.iter().rev().zip(2..).try_fold(long, |longer, (value, less)| {
                let value = this.wrap(sort, value.term)?.under(&value.checks);
                Outcome::Ok(Sym::choose(slice.length().le(Term::int(depth - less)), value, longer))
            })
        };
        let stop = slice.to - Term::int(depth - 1);
        let each = self.system.fresh_local(Type::range(slice.from, stop - Term::int(1)));
        let (here, rest) = (Term::from(each), Term::from(step.rest));
        if step.rest.ty.is_bool() {
            let [if_false, if_true] = [false, true].map(|holds| step.at(here, &Term::bool(holds).into()));
            let ends = or_shorter(self, Sym::Scalar(last.clone()))?;
            let ends = self.truth(&ends)?;
            if if_false.term.is_false() {
                return Ok(Sym::Scalar(both(&for_all(each, &if_true), &ends)));
            }
            if if_true.term.is_true() {
                return Ok(Sym::Scalar(negated(&both(&for_all(each, &negated(&if_false)), &negated(&ends)))));
            }
        }
        let value = step.at(here, &rest.into());
        let stride = step.rest.ty.is_numeric().then(|| value.term - rest).and_then(Term::as_number);
        let base = self.wrap(sort, last.term)?.under(&last.checks);
        let long = match stride {
            _ if !value.checks.is_empty() => self.folded(&step, each, last, sort)?,
            _ if value.term == rest => base,
            Some(stride) => {
                self.wrap(sort, last.term + (stop - slice.from).scale(stride.clone()))?.under(&last.checks)
            }
            None if end == End::Front
                && step.rest.ty == slice.whole.ty()
                && value.term == prepend(slice.whole.select(here), rest)
                && !form.is_unordered() =>
            {
                let tail = match last.term.kind() {
                    Kind::List(_, items) => items
                        .iter()
                        .map(|item| self.wrap(form.element, *item).map(Piece::Item))
                        .collect::<Outcome<_>>()?,
                    _ => vec![Piece::Slice(Slice::all_of(last.term))],
                };
                let pieces =
                    self.tidy(form, &[vec![Piece::Slice(Slice { to: stop, ..slice })], tail].concat())?;
                list(form, pieces).under(&last.checks)
            }
            None => self.folded(&step, each, last, sort)?,
        };
        or_shorter(self, long)
    }

    fn folded(&mut self, step: &Step, each: Local, last: &Checked, sort: SortId) -> Outcome<Sym> {
        let from = |first: Term, index: Local| {
            Term::fold(
                step.rest,
                last.term,
                Local { ty: Type::range(first, each.ty.bounds().1.expect("it is a range")), ..index },
                replace(step.value.term, step.index, index.into()),
            )
        };
        let later = from(Term::from(each) + Term::int(1), self.system.fresh_local(each.ty));
        let own = step.value.checks.iter().chain(&last.checks).filter(|check| check.fault != pending());
        let checks = faults(own).into_iter().map(|fault| {
            let of = |value: &Checked| {
                Term::all(
                    value
                        .checks
                        .iter()
                        .filter(|check| check.fault == fault || check.fault == pending())
                        .map(|check| check.condition),
                )
            };
            let holds = replace(replace(of(&step.value), step.index, each.into()), step.rest, later);
            Check { condition: Term::fold(step.rest_defined, of(last), each, holds), fault }
        });
        let checks: Vec<_> = checks.collect();
        let whole = Term::fold(step.rest, last.term, each, replace(step.value.term, step.index, each.into()));
        Ok(self.wrap(sort, whole)?.under(&checks))
    }
}

impl Step {
    pub(super) fn at(&self, position: Term, rest: &Checked) -> Checked {
        let mut value = self.value.map(|term| {
            let term = replace(replace(term, self.index, position), self.rest_defined, rest.defined());
            with_literal_lists(replace(term, self.rest, rest.term))
        });
        if let Some(first) = rest.checks.first() {
            value
                .checks
                .iter_mut()
                .filter(|check| check.fault == pending())
                .for_each(|check| check.fault = first.fault.clone());
        }
        value
    }
}

/// The fault of the call on the rest of the list, whichever that is.
pub(super) fn pending() -> Arc<Remark> {
    Arc::new(Remark::new(Span::default(), ""))
}

pub(super) fn agree(a: &Checked, b: &Checked) -> bool {
    let [mine, theirs] = [a, b].map(|value| faults(&value.checks));
    a.term == b.term && mine.len() == theirs.len() && mine.iter().all(|fault| theirs.contains(fault))
}

fn with_literal_lists(term: Term) -> Term {
    let onto_literal = |term: Term| match term.kind() {
        Kind::Insert(whole, at, item) if *at == Term::int(0) => {
            Some(prepend(*item, with_literal_lists(*whole)))
        }
        _ => None,
    };
    Rewriter::new(Leaves::ANY, onto_literal).apply(term)
}

fn negated(condition: &Checked) -> Checked {
    let term = match condition.term.kind() {
        Kind::Bind(polytick_ir::Binder::Forall, local, body) => Term::exists(*local, !*body),
        _ => !condition.term,
    };
    Checked { term, checks: condition.checks.clone() }
}

/// One item for which the condition is plainly false makes up for all that are stuck.
fn for_all(each: Local, condition: &Checked) -> Checked {
    let is_refuted = || Term::exists(each, condition.defined() & !condition.term);
    let checks =
        condition.checks.iter().map(|check| check.map(|holds| Term::forall(each, holds) | is_refuted()));
    Checked { term: Term::forall(each, condition.term), checks: checks.collect() }
}
