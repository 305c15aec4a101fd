//! Whether the left side of an equation fits some values, in the case at hand.

use polytick_ir::{Remark, Term, Type};

use super::Lowering;
use super::definitions::{ListForm, Style};
use super::lists::{End, list};
use super::sorts::{Layout, belongs};
use super::value::{Case, Pause, Piece, Slice, Sym};
use crate::cafe::spec::{Expr, Form, OpId, SortId};

/// The values of an equation's variables.
pub(super) type Bindings = Vec<(Expr, Sym)>;

pub(super) struct Matcher {
    pub(super) bindings: Bindings,
    /// Whether a member of a set is looked for everywhere in it, and not only at its front.
    pub(super) searches: bool,
    /// Whether a pattern might have fitted a member that was not tried.
    pub(super) is_partial: bool,
}

impl Lowering<'_> {
    pub(super) fn fit_all(&mut self, patterns: &[Expr], values: &[Sym], matcher: &mut Matcher) -> Case<bool> {
        // Variables first: they fail without a case split, and a search needs their values.
        for is_variable in [true, false] {
            for (pattern, value) in patterns.iter().zip(values) {
                if pattern.is_variable() == is_variable && !self.fits(pattern, value, matcher)? {
                    return Ok(false);
                }
            }
        }
        Ok(patterns.len() == values.len())
    }

    fn fits(&mut self, pattern: &Expr, value: &Sym, matcher: &mut Matcher) -> Case<bool> {
        let bound = matcher.bindings.iter().find(|(variable, _)| variable == pattern);
        let expected = match (pattern.form(), bound) {
            (_, Some((_, earlier))) => earlier.clone(),
            (Form::Variable(_), None) => {
                if !self.has_sort(value, pattern.sort())? {
                    return Ok(false);
                }
                let is_item = self.definitions.is_item(pattern.sort());
                let value = if is_item { self.unwrapped(value)? } else { value.clone() };
                matcher.bindings.push((pattern.clone(), value));
                return Ok(true);
            }
            (Form::Apply(op, parts), _) if !parts.is_empty() => {
                return match (self.definitions.list(*op), self.resolve(value)?) {
                    (Some(form), value) => self.fits_list(form, parts, &value, matcher),
                    (None, Sym::Current) => Err(Pause::Refuse(Remark::new(
                        self.span,
                        "this equation asks which step led to a state; a model knows a state only by its observers",
                    ))),
                    (None, value) => match self.view(&value)? {
                        Sym::Node(own, values) if own == *op => self.fit_all(parts, &values, matcher),
                        _ => Ok(false),
                    },
                };
            }
            _ => self.evaluate(pattern, &Vec::new())?,
        };
        let same = self.equal(&expected, value)?;
        self.holds(&same)
    }

    pub(super) fn holds(&mut self, condition: &Sym) -> Case<bool> {
        let condition = self.truth(condition)?;
        self.ask(self.defined(&condition)?)
    }

    fn fits_list(
        &mut self,
        form: ListForm,
        parts: &[Expr],
        value: &Sym,
        matcher: &mut Matcher,
    ) -> Case<bool> {
        let is_list = matches!(value, Sym::List(op, _) if *op == form.op);
        let mut pieces = self.pieces(form, value)?;
        let (unordered, empty_matches) = match form.style {
            Style::Cons(_) if !is_list => return Ok(false),
            Style::Cons(item) => {
                let Some(first) = self.take(form, &mut pieces, End::Front)? else { return Ok(false) };
                return Ok(self.fits(&parts[item], &first, matcher)?
                    && self.fits(&parts[1 - item], &list(form, pieces), matcher)?);
            }
            Style::Joined { unordered, empty_matches, .. } => (unordered, empty_matches),
        };
        let mut parts: Vec<_> =
            parts.iter().filter(|part| form.empty.is_none() || part.head() != form.empty).collect();
        let is_item = |part: &&Expr| self.module.within(part.sort(), form.element);
        if unordered {
            parts.sort_by_key(|part| !is_item(part));
        }
        let rest = parts.iter().position(|part| !is_item(part));
        if rest != parts.iter().rposition(|part| !is_item(part)) {
            return Err(Pause::Refuse(Remark::new(
                self.span,
                "this equation cuts a list in two at an unknown place",
            )));
        }
        let (front, back) = parts.split_at(rest.unwrap_or(parts.len()));
        let ends = front
            .iter()
            .map(|part| (part, End::Front))
            .chain(back.iter().skip(1).rev().map(|part| (part, End::Back)));
        for (part, end) in ends {
            if unordered && matcher.searches {
                if part
                    .variables()
                    .iter()
                    .all(|variable| matcher.bindings.iter().any(|(own, _)| own == variable))
                {
                    let member = self.evaluate(part, &matcher.bindings)?;
                    let Some(others) = self.without_member(form, &pieces, &member)? else { return Ok(false) };
                    pieces = others;
                    continue;
                }
                matcher.is_partial = true;
            }
            let Some(item) = self.take(form, &mut pieces, end)? else { return Ok(false) };
            if !self.fits(part, &item, matcher)? {
                return Ok(false);
            }
        }
        let is_empty =
            |this: &mut Self| Case::Ok(this.take(form, &mut pieces.clone(), End::Front)?.is_none());
        match back.first() {
            None => is_empty(self),
            Some(_) if !empty_matches && is_empty(self)? => Ok(false),
            Some(rest) => self.fits(rest, &list(form, pieces), matcher),
        }
    }

    /// The set without one copy of a member, if it has one.
    fn without_member(&mut self, form: ListForm, pieces: &[Piece], member: &Sym) -> Case<Option<Vec<Piece>>> {
        let (set, member) = self.afresh(|this| {
            crate::Outcome::Ok((this.list_term(form, pieces)?, this.term(member, form.element)?))
        })?;
        let (set, member) = (self.defined(&set)?, self.defined(&member)?);
        let at = self.binder(set.positions(), "member", &[set, member]);
        let is_here = set.select(at.into()).equals(member);
        if !self.ask(Term::exists(at, is_here))? {
            return Ok(None);
        }
        let later = self.binder(Type::int(), "found", &[set, member]);
        self.accumulator(later, "this equation takes a member out of a set");
        let position = Term::fold(later, Term::int(0), at, Term::ite(is_here, at.into(), later.into()));
        Ok(Some(vec![Piece::Slice(Slice::all_of(set.remove(position)))]))
    }

    /// Whether a value is of a sort. A term that is stuck has the sort that it was declared with.
    pub(super) fn has_sort(&mut self, value: &Sym, sort: SortId) -> Case<bool> {
        if self.surely_has_sort(value, sort) {
            return Ok(true);
        }
        let module = self.module;
        match self.resolve(value)? {
            resolved if self.surely_has_sort(&resolved, sort) => Ok(true),
            Sym::Scalar(scalar) => {
                let builtins = module
                    .sort_ids()
                    .filter(|own| module.within(*own, sort))
                    .filter_map(|own| module.sort(own).builtin);
                self.ask(Term::any(builtins.map(|builtin| belongs(scalar.term, builtin))))
            }
            Sym::Atom(own, _) if matches!(self.representation(own)?.layout, Layout::Opaque) => Ok(false),
            atom @ Sym::Atom(..) => self.view(&atom).and_then(|viewed| self.has_sort(&viewed, sort)),
            Sym::Node(op, parts) => self.some_rank_takes(op, &parts, sort),
            Sym::List(op, pieces) => {
                let form = self.definitions.list(op).expect("a list has a form");
                let mut rest = pieces.to_vec();
                let Some(first) = self.take(form, &mut rest, End::Front)? else {
                    return Ok(form.empty.is_some_and(|empty| self.builds(empty, sort)));
                };
                let is_joined = matches!(form.style, Style::Joined { .. });
                if self.builds(op, sort) && (!is_joined || module.within(form.element, sort)) {
                    return Ok(true);
                }
                match is_joined && self.take(form, &mut rest, End::Front)?.is_none() {
                    true => self.has_sort(&first, sort),
                    false => Ok(self.builds(op, sort)),
                }
            }
            _ => Ok(false),
        }
    }

    fn some_rank_takes(&mut self, op: OpId, parts: &[Sym], sort: SortId) -> Case<bool> {
        'ranks: for rank in
            self.module.operator(op).ranks.iter().filter(|rank| self.module.within(rank.result, sort))
        {
            for (part, own) in parts.iter().zip(&rank.arguments) {
                if !self.has_sort(part, *own)? {
                    continue 'ranks;
                }
            }
            return Ok(true);
        }
        Ok(false)
    }

    fn builds(&self, op: OpId, sort: SortId) -> bool {
        self.module.operator(op).ranks.iter().any(|rank| self.module.within(rank.result, sort))
    }

    fn surely_has_sort(&self, value: &Sym, sort: SortId) -> bool {
        let module = self.module;
        match value {
            Sym::Current | Sym::Stuck(_) => true,
            Sym::Choice(_, yes, no) => self.surely_has_sort(yes, sort) && self.surely_has_sort(no, sort),
            Sym::Atom(own, _) => module.within(*own, sort),
            Sym::Node(op, _) => module.within(module.range(*op), sort),
            Sym::List(op, _) => self.definitions.list(*op).is_some_and(|form| {
                let single = matches!(form.style, Style::Joined { .. }).then_some(form.element);
                let sorts = [form.op].into_iter().chain(form.empty).map(|op| module.range(op));
                sorts.chain(single).all(|own| module.within(own, sort))
            }),
            Sym::Scalar(scalar) => scalar.term.ty().is_bool() && module.within(module.truth(), sort),
        }
    }
}
