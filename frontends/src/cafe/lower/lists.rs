//! Lists, queues, sets and bags as sequences.
//!
//! With a fixed number of processes a set or a bag is kept in order, so that equal ones are equal
//! states. For any number it is kept as it was built, which induction can follow.

use polytick_ir::{Binder, Checked, Kind, Remark, Term, Type, TypeKind};

use super::Lowering;
use super::definitions::{ListForm, Style};
use super::value::{Case, Pause, Piece, Slice, Sym};
use crate::Outcome;
use crate::diagnostics::fail;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum End {
    Front,
    Back,
}

impl Lowering<'_> {
    pub(super) fn pieces(&self, form: ListForm, value: &Sym) -> Case<Vec<Piece>> {
        Ok(match self.resolve(value)? {
            Sym::List(op, pieces) if op == form.op => pieces.to_vec(),
            item => vec![Piece::Item(item)],
        })
    }

    /// Takes the item off one end, if there is one.
    pub(super) fn take(&mut self, form: ListForm, pieces: &mut Vec<Piece>, end: End) -> Case<Option<Sym>> {
        let one = Term::int(1);
        while let Some(at) = pieces.len().checked_sub(1).map(|last| if end == End::Front { 0 } else { last })
        {
            match pieces.remove(at) {
                Piece::Item(item) => return Ok(Some(item)),
                Piece::Slice(slice) if self.ask(slice.to.le(slice.from))? => {}
                Piece::Slice(Slice { whole, from, to }) => {
                    let (position, from, to) =
                        if end == End::Front { (from, from + one, to) } else { (to - one, from, to - one) };
                    pieces.insert(at, Piece::Slice(Slice { whole, from, to }));
                    return Ok(Some(self.wrap(form.element, whole.select(position))?));
                }
            }
        }
        Ok(None)
    }

    /// The item of a list of one, where those are the same term; any other value as it is.
    pub(super) fn unwrapped(&mut self, value: &Sym) -> Case<Sym> {
        match value {
            Sym::Choice(_, yes, no)
                if [yes, no].iter().any(|side| matches!(***side, Sym::List(..) | Sym::Choice(..))) =>
            {
                self.unwrapped(&self.resolve(value)?)
            }
            Sym::List(op, pieces) if self.module.operator(*op).assoc => {
                let (form, mut rest) =
                    (self.definitions.list(*op).expect("a list has a form"), pieces.to_vec());
                match self.take(form, &mut rest, End::Front)? {
                    Some(item) if self.take(form, &mut rest, End::Front)?.is_none() => Ok(item),
                    _ => Ok(value.clone()),
                }
            }
            _ => Ok(value.clone()),
        }
    }

    /// The same list, with the items that were taken off a slice put back on it.
    pub(super) fn tidy(&mut self, form: ListForm, pieces: &[Piece]) -> Outcome<Vec<Piece>> {
        let (one, mut done) = (Term::int(1), Vec::new());
        for piece in pieces {
            match (piece, done.last_mut()) {
                (Piece::Slice(slice), _) => {
                    let mut slice = *slice;
                    while let Some(Piece::Item(item)) = done.last()
                        && slice.from != Term::int(0)
                        && *item == self.wrap(form.element, slice.whole.select(slice.from - one))?
                    {
                        slice.from = slice.from - one;
                        done.pop();
                    }
                    done.extend((slice.from != slice.to).then_some(Piece::Slice(slice)));
                }
                (Piece::Item(item), Some(Piece::Slice(slice)))
                    if slice.to != slice.whole.length()
                        && *item == self.wrap(form.element, slice.whole.select(slice.to))? =>
                {
                    slice.to = slice.to + one
                }
                _ => done.push(piece.clone()),
            }
        }
        Ok(done)
    }

    /// What the constructor of a list makes of its arguments.
    pub(super) fn join(&mut self, form: ListForm, arguments: &[Sym]) -> Case<Sym> {
        let mut parts = Vec::new();
        match form.style {
            Style::Cons(item) => {
                parts.push(vec![Piece::Item(arguments[item].clone())]);
                parts.push(self.pieces(form, &arguments[1 - item])?);
            }
            Style::Joined { .. } => {
                parts = arguments.iter().map(|part| self.pieces(form, part)).collect::<Case<_>>()?;
                parts.retain(|part| !part.is_empty());
            }
        }
        let pieces = self.tidy(form, &parts.concat())?;
        let Style::Joined { unordered: true, idempotent, .. } = form.style else {
            return Ok(list(form, pieces));
        };
        if parts.len() < 2 || pieces.len() < 2 || !(idempotent || self.has_fixed_size) {
            return Ok(list(form, pieces));
        }
        parts.sort_by_key(|part| matches!(part[..], [Piece::Item(_)]));
        let mut all = self.list_term(form, &parts[0])?;
        for piece in parts[1..].iter().flatten() {
            all.term = match piece {
                Piece::Item(item) => {
                    let item = self.term(item, form.element)?;
                    all.checks.extend(item.checks);
                    self.with_member(all.term, item.term, idempotent)?
                }
                Piece::Slice(slice) => self.over_items(*slice, all.term, |this, so_far, item| {
                    this.with_member(so_far, item, idempotent)
                })?,
            };
        }
        Ok(list(form, vec![Piece::Slice(Slice::all_of(all.term))]).under(&all.checks))
    }

    fn with_member(&mut self, set: Term, item: Term, idempotent: bool) -> Outcome<Term> {
        let at = self.binder(set.positions(), "member", &[set, item]);
        let (member, [zero, one]) = (set.select(at.into()), [0, 1].map(Term::int));
        let position = match self.has_fixed_size {
            true => Term::bind(Binder::Sum, at, Term::ite(self.precedes(member, item)?, one, zero)),
            false => zero,
        };
        let is_there = if idempotent { Term::exists(at, member.equals(item)) } else { Term::bool(false) };
        Ok(Term::ite(is_there, set, set.insert(position, item)))
    }

    /// A strict order of all the values of a type.
    fn precedes(&self, a: Term, b: Term) -> Outcome<Term> {
        match a.ty().kind() {
            TypeKind::Bool => Ok(!a & b),
            TypeKind::Data { constructors, .. } => {
                let mut cases = vec![a.tag().lt(b.tag())];
                for (form, tag) in constructors.iter().zip(0..) {
                    let by_fields =
                        (0..form.fields.len() as u32).try_rfold(Term::bool(false), |later, at| {
                            let (a, b) = (a.field(tag, at), b.field(tag, at));
                            Outcome::Ok(self.precedes(a, b)? | (a.equals(b) & later))
                        })?;
                    cases.push(a.is(tag) & b.is(tag) & by_fields);
                }
                Ok(Term::any(cases))
            }
            TypeKind::Seq { .. } | TypeKind::Array { .. } => {
                fail(self.span, "the members of a set or a bag cannot hold lists")
            }
            _ => Ok(a.lt(b)),
        }
    }

    /// `first`, passed through `step` with each item of a slice from the last back.
    fn over_items(
        &mut self,
        slice: Slice,
        first: Term,
        step: impl FnOnce(&mut Self, Term, Term) -> Outcome<Term>,
    ) -> Outcome<Term> {
        let subjects = [slice.whole, slice.from, slice.to, first];
        let index = self.binder(Type::range(slice.from, slice.to - Term::int(1)), "copied", &subjects);
        let so_far = self.binder(first.ty(), "copy", &subjects);
        self.accumulator(so_far, "this equation copies a part of a list");
        Ok(Term::fold(so_far, first, index, step(self, so_far.into(), slice.whole.select(index.into()))?))
    }

    /// The sequence of these pieces.
    pub(super) fn list_term(&mut self, form: ListForm, pieces: &[Piece]) -> Outcome<Checked> {
        let ty = Type::seq(self.type_of(form.element)?, None);
        let mut pieces = self.tidy(form, pieces)?;
        let last_slice = pieces.iter().rposition(|piece| matches!(piece, Piece::Slice(_)));
        let (mut checks, mut appended) = (Vec::new(), Vec::new());
        let mut item_term = |this: &mut Self, item: &Sym| {
            let item = this.term(item, form.element)?;
            checks.extend(item.checks);
            Outcome::Ok(item.term)
        };
        for piece in pieces.split_off(last_slice.map_or(0, |at| at + 1)) {
            if let Piece::Item(item) = piece {
                appended.push(item_term(self, &item)?);
            }
        }
        let trimmed = pieces.pop_if(|piece| matches!(piece, Piece::Slice(slice) if trim(*slice).is_some()));
        let mut term = match trimmed {
            Some(Piece::Slice(slice)) if let Some(start) = trim(slice) => {
                appended.into_iter().fold(start, |all, item| all.insert(all.length(), item))
            }
            _ => Term::list(ty, appended),
        };
        for piece in pieces.iter().rev() {
            term = match piece {
                Piece::Item(item) => prepend(item_term(self, item)?, term),
                Piece::Slice(slice) => {
                    self.over_items(*slice, term, |_, so_far, item| Ok(prepend(item, so_far)))?
                }
            };
        }
        Ok(Checked { term, checks })
    }

    pub(super) fn lists_equal(&mut self, form: ListForm, a: &Sym, b: &Sym) -> Case<Sym> {
        let (mut a, mut b) = (self.pieces(form, a)?, self.pieces(form, b)?);
        let is_short = |pieces: &[Piece]| matches!(pieces, [] | [Piece::Item(_)]);
        if form.is_unordered() && !self.has_fixed_size && !is_short(&a) && !is_short(&b) {
            return Err(Pause::Refuse(super::needs_a_size(Remark::new(
                self.span,
                "this equation compares two sets",
            ))));
        }
        // A quantified list stays whole, so that the equation can be solved for it.
        let is_quantified = |pieces: &[Piece]| matches!(pieces, [Piece::Slice(slice)] if *slice == Slice::all_of(slice.whole) && matches!(slice.whole.kind(), Kind::Local(_)));
        let starts_openly = |pieces: &[Piece]| !matches!(pieces.first(), Some(Piece::Slice(_)));
        let mut parts = Vec::new();
        while a.is_empty()
            || b.is_empty()
            || (!is_quantified(&a) && !is_quantified(&b) && (starts_openly(&a) || starts_openly(&b)))
        {
            match (self.take(form, &mut a, End::Front)?, self.take(form, &mut b, End::Front)?) {
                (Some(x), Some(y)) => parts.push(self.equal(&x, &y)?),
                (None, None) => return Ok(self.conjunction(&parts)?),
                _ => return Ok(Term::bool(false).into()),
            }
        }
        let (a, b) = (self.list_term(form, &a)?, self.list_term(form, &b)?);
        parts.push(Sym::Scalar(Checked {
            term: a.term.equals(b.term),
            checks: [a.checks, b.checks].concat(),
        }));
        Ok(self.conjunction(&parts)?)
    }
}

/// Where an item is a list of one, it is never wrapped.
pub(super) fn list(form: ListForm, pieces: Vec<Piece>) -> Sym {
    match &pieces[..] {
        [Piece::Item(only)] if matches!(form.style, Style::Joined { .. }) => only.clone(),
        _ => Sym::List(form.op, pieces.into()),
    }
}

pub(super) fn prepend(item: Term, list: Term) -> Term {
    match list.kind() {
        Kind::List(ty, items) => Term::list(*ty, [item].into_iter().chain(items.iter().copied())),
        _ => list.insert(Term::int(0), item),
    }
}

/// A slice that lacks a known number of items at each end.
fn trim(Slice { whole, from, to }: Slice) -> Option<Term> {
    let (front, back) = (from.as_number()?.to_usize()?, (whole.length() - to).as_number()?.to_usize()?);
    let shortened = (0..back).fold(whole, |all, _| all.remove(all.length() - Term::int(1)));
    Some((0..front).fold(shortened, |all, _| all.remove(Term::int(0))))
}
