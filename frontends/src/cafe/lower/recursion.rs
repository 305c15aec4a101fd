//! Recursion over a list of unknown length, in closed form.
//!
//! The equations are evaluated on lists of a few items, and once on the part of a list from an
//! arbitrary position on, with an unknown in place of the call on the rest. The shape of that step
//! says whether the whole is a quantifier, an end, a length or a concatenation. If it is none of
//! these it is a fold, which only a fixed number of processes can unroll.

use std::sync::Arc;

use polytick_ir::{Check, Checked, Kind, Leaves, Local, Remark, Rewriter, Span, Term, Type};

use super::Lowering;
use super::builtin::both;
use super::definitions::{ListForm, Style};
use super::lists::{End, list, prepend};
use super::quantify::replace;
use super::value::{Case, Piece, Slice, Sym, faults};
use crate::Outcome;
use crate::cafe::spec::{Expr, OpId, SortId};
use crate::diagnostics::fail;

/// What the equations of a recursive operator show of it.
pub(super) struct Recursion {
    /// The operators that it calls, directly or not.
    calls: ahash::AHashSet<OpId>,
    /// The arguments that are other ones in some recursive call.
    changing: Vec<usize>,
    /// An equation that recurses.
    pub(super) span: Span,
}

/// A recursion whose step is being evaluated.
pub(super) struct Frame {
    pub(super) op: OpId,
    pub(super) hypothesis: Hypothesis,
}

/// What a recursive call stands for.
pub(super) enum Hypothesis {
    Rest(Rest),
    /// The equality of its lists, if they have fewer pieces than this.
    Equality(ListForm, usize),
    /// This comparison of its numbers.
    Order(super::comparisons::Order),
}

pub(super) struct Rest {
    arguments: Vec<Sym>,
    /// Where the list is, and the slice that must be there.
    list: (usize, ListForm, Slice),
    value: Sym,
    /// The other arguments that change, each with what the next call gets.
    carried: Vec<(usize, Option<Term>)>,
    known_facts: usize,
}

/// The call on the part of a list from position `index` on, in terms of the call on the rest.
struct Step {
    index: Local,
    rest: Local,
    rest_defined: Local,
    value: Checked,
}

impl Lowering<'_> {
    /// The value of a call that cannot be unfolded, since it is on a list of unknown length.
    pub(super) fn recursion(&mut self, op: OpId, arguments: &[Sym]) -> Case<Option<Sym>> {
        let Some(recursion) = self.recursion_of(op) else { return Ok(None) };
        let mut arguments = arguments.to_vec();
        let mut open = Vec::new();
        for &at in &recursion.changing {
            arguments[at] = self.resolve(&arguments[at])?;
            if let Sym::List(list, pieces) = &arguments[at] {
                let is_open = |piece: &Piece| matches!(piece, Piece::Slice(slice) if slice.length().as_number().is_none());
                open.extend(
                    self.definitions
                        .list(*list)
                        .filter(|_| pieces.iter().any(is_open))
                        .map(|form| (at, form)),
                );
            }
        }
        if let Some(frame) = self.frames.iter().rposition(|frame| frame.op == op)
            && let Some(value) = self.by_hypothesis(frame, &arguments, !open.is_empty())?
        {
            return Ok(Some(value));
        }
        // One that calls back is a part of the step of the recursion that is under way.
        if self.frames.iter().any(|frame| frame.op != op && recursion.calls.contains(&frame.op)) {
            return Ok(None);
        }
        if let Some(value) = self.as_comparison(op, &arguments, &open)? {
            return Ok(Some(value));
        }
        let Some(&(at, form)) = open.iter().find(|(at, form)| self.pattern(op, *at, *form).0 > 0) else {
            return Ok(None);
        };
        let key = (op, arguments);
        if !self.closed_forms.contains_key(&key) {
            let outer = std::mem::replace(&mut self.span, recursion.span);
            let closed = self.afresh(|this| this.close(op, &recursion, key.1.clone(), at, form));
            self.span = outer;
            self.closed_forms.insert(key.clone(), closed?);
        }
        Ok(Some(self.closed_forms[&key].clone()))
    }

    pub(super) fn recursion_of(&mut self, op: OpId) -> Option<Arc<Recursion>> {
        let definitions = &self.definitions;
        let analyse = || {
            let calls = definitions.called_by(op);
            let mut recursion = Recursion { changing: Vec::new(), span: Span::default(), calls };
            for equation in definitions.equations(op).iter().filter(|_| recursion.calls.contains(&op)) {
                let terms = equation.body().flat_map(Expr::subterms);
                for call in terms.filter(|term| {
                    term.head().is_some_and(|own| own == op || definitions.called_by(own).contains(&op))
                }) {
                    let changes = |(at, own): &(usize, &Expr)| match call.head() == Some(op) {
                        true => call.operands().get(*at) != Some(own),
                        false => !call.operands().contains(own),
                    };
                    recursion.changing.extend(
                        equation.left.operands().iter().enumerate().filter(changes).map(|(at, _)| at),
                    );
                    recursion.span = equation.span;
                }
            }
            recursion.changing.sort_unstable();
            recursion.changing.dedup();
            recursion.calls.contains(&op).then(|| Arc::new(recursion))
        };
        self.recursions.entry(op).or_insert_with(analyse).clone()
    }

    /// The most items that a left side takes off a list, and the end that it takes them from.
    pub(super) fn pattern(&self, op: OpId, at: usize, form: ListForm) -> (i64, End) {
        let (mut most, mut end) = (0, End::Front);
        for pattern in self.definitions.equations(op).iter().map(|equation| &equation.left.operands()[at]) {
            let joins = pattern.subterms().filter(|term| term.head() == Some(form.op));
            most = most.max(joins.map(|term| term.operands().len() as i64 - 1).sum());
            let is_joined = matches!(form.style, Style::Joined { unordered: false, .. })
                && pattern.head() == Some(form.op);
            if is_joined && !self.module.within(pattern.operands()[0].sort(), form.element) {
                end = End::Back;
            }
        }
        (most, end)
    }

    fn by_hypothesis(&mut self, frame: usize, arguments: &[Sym], is_open: bool) -> Case<Option<Sym>> {
        let (op, span) = (self.frames[frame].op, self.span);
        let name = &self.module.operator(op).name;
        let outside = || {
            fail(span, format!("this equation calls `{name}` on something other than its list less one item"))
        };
        let (at, form, expected) = match &self.frames[frame].hypothesis {
            Hypothesis::Order(compare) => {
                let compare = *compare;
                return Ok(Some(self.compare_counters(op, compare, arguments)?));
            }
            &Hypothesis::Equality(form, size) => {
                let own = self.pieces(form, &arguments[0])?.len() + self.pieces(form, &arguments[1])?.len();
                return if own < size {
                    self.lists_equal(form, &arguments[0], &arguments[1]).map(Some)
                } else {
                    Ok(outside()?)
                };
            }
            Hypothesis::Rest(_) if !is_open => return Ok(None),
            Hypothesis::Rest(rest) => rest.list,
        };
        let pieces = self.pieces(form, &arguments[at])?;
        let is_rest = self.tidy(form, &pieces)? == [Piece::Slice(expected)];
        let Hypothesis::Rest(rest) = &self.frames[frame].hypothesis else { return Ok(None) };
        let (mut carried, path, value) =
            (rest.carried.clone(), self.facts.since(rest.known_facts), rest.value.clone());
        let is_fixed = |position: &usize| *position != at && carried.iter().all(|(own, _)| own != position);
        if !is_rest
            || (0..arguments.len())
                .filter(is_fixed)
                .any(|position| arguments[position] != rest.arguments[position])
        {
            return Ok(outside()?);
        }
        for (position, next) in &mut carried {
            let passed = self.term(&arguments[*position], self.module.arguments(op)[*position])?;
            let passed = self.defined(&passed)?;
            if next.is_some_and(|earlier| earlier != passed) && !self.is_only_call_on_path(op) {
                return Ok(outside()?);
            }
            *next = Some(next.map_or(passed, |earlier| Term::ite(path, passed, earlier)));
        }
        if let Hypothesis::Rest(rest) = &mut self.frames[frame].hypothesis {
            rest.carried = carried;
        }
        Ok(Some(value))
    }

    /// Whether no run of the equations makes two recursive calls, or one in a condition.
    fn is_only_call_on_path(&self, op: OpId) -> bool {
        fn calls(this: &Lowering, op: OpId, term: &Expr) -> usize {
            let inner = |at: usize| polytick_ir::descend(|| calls(this, op, &term.operands()[at]));
            match term.head() {
                Some(own) if this.module.operator(own).builtin == Some(crate::cafe::spec::Builtin::If) => {
                    inner(0) + inner(1).max(inner(2))
                }
                Some(own) if own != op && this.definitions.called_by(own).contains(&op) => 2,
                own => usize::from(own == Some(op)) + (0..term.operands().len()).map(inner).sum::<usize>(),
            }
        }
        let is_linear = |equation: &&crate::cafe::spec::Equation| {
            calls(self, op, &equation.right) <= 1
                && equation.condition.iter().all(|condition| calls(self, op, condition) == 0)
        };
        self.definitions.equations(op).iter().all(is_linear)
    }

    fn close(
        &mut self,
        op: OpId,
        recursion: &Recursion,
        mut arguments: Vec<Sym>,
        at: usize,
        form: ListForm,
    ) -> Outcome<Sym> {
        let (sorts, result) = (self.module.arguments(op), self.module.range(op));
        let Sym::List(_, pieces) = arguments[at].clone() else {
            unreachable!("the recursion is over a list")
        };
        let (slice, mut given) = match self.tidy(form, &pieces)?[..] {
            [Piece::Slice(slice)] => (slice, Vec::new()),
            _ => self.list_term(form, &pieces).map(|whole| (Slice::all_of(whole.term), whole.checks))?,
        };
        let (Slice { from, to, .. }, (items, end), one) = (slice, self.pattern(op, at, form), Term::int(1));
        let part = |position: Term| match end {
            End::Front => Slice { from: position, ..slice },
            End::Back => Slice { to: from + to - position, ..slice },
        };
        let on = |arguments: &[Sym], position: Term| {
            let mut arguments = arguments.to_vec();
            arguments[at] = list(form, vec![Piece::Slice(part(position))]);
            arguments
        };
        let mut carried = Vec::new();
        for position in recursion.changing.iter().copied().filter(|position| *position != at) {
            let first = self.term(&arguments[position], sorts[position])?;
            let ty = self.type_of(sorts[position])?;
            let unknown = self.system.fresh_local(unbounded(ty));
            self.accumulator(unknown, "this equation carries a value along a list");
            arguments[position] = self.wrap(sorts[position], unknown.into())?;
            given.extend(first.checks);
            carried.push((position, unknown, first.term));
        }

        // Lists shorter than `depth` are unfolded.
        let (least, mut depth) = (i64::from(form.empty.is_none()), items + 1);
        let index = self.system.fresh_local(Type::int());
        let (mut step, next) = {
            let (here, ty) = (Term::from(index), unbounded(self.type_of(result)?));
            let [rest, rest_defined] = [ty, Type::bool()].map(|ty| self.system.fresh_local(ty));
            [rest, rest_defined]
                .into_iter()
                .for_each(|local| self.accumulator(local, "this equation recurses over a list"));
            let value = self
                .wrap(result, rest.into())?
                .under(&[Check { condition: rest_defined.into(), fault: pending() }]);
            let (arguments, carried) =
                (on(&arguments, here), carried.iter().map(|(position, ..)| (*position, None)).collect());
            let is_long = (to - here).ge(Term::int(depth));
            let value = self.assuming(is_long, |this| {
                let hypothesis = Rest {
                    arguments: arguments.clone(),
                    list: (at, form, part(here + one)),
                    value,
                    carried,
                    known_facts: this.facts.len(),
                };
                this.frames.push(Frame { op, hypothesis: Hypothesis::Rest(hypothesis) });
                this.by_cases(&|this| this.reduce(op, &arguments)).and_then(|value| this.term(&value, result))
            });
            let Some(Frame { hypothesis: Hypothesis::Rest(frame), .. }) = self.frames.pop() else {
                unreachable!("it was pushed")
            };
            (Step { index, rest, rest_defined, value: value? }, frame.carried)
        };
        let mut short = Vec::new();
        for length in least..depth {
            let value = self.call(op, &on(&arguments, to - Term::int(length)))?;
            short.push(self.term(&value, result)?);
        }
        for ((_, unknown, first), (_, next)) in carried.iter().zip(next) {
            let next = next.unwrap_or((*unknown).into());
            if carried.iter().any(|(_, other, _)| other != unknown && next.contains((*other).into())) {
                return fail(
                    self.span,
                    "this equation carries two values along a list that depend on each other",
                );
            }
            let mut at_position = |position| self.carried_to(*unknown, *first, (index, next), from, position);
            let here = at_position(index.into());
            step.value = step.value.map(|term| replace(term, *unknown, here));
            for (value, length) in short.iter_mut().zip(least..) {
                let there = at_position(to - Term::int(length));
                *value = value.map(|term| replace(term, *unknown, there));
            }
        }
        while let [.., shorter, longest] = &short[..]
            && agree(&step.at(to - Term::int(depth - 1), shorter), longest)
        {
            short.pop();
            depth -= 1;
        }
        let value = self.closed_form(step, &short, (slice, form, end), depth, result)?;
        Ok(value.under(&given))
    }

    /// An argument that starts as `first`, once the recursion has come to a position.
    fn carried_to(
        &mut self,
        unknown: Local,
        first: Term,
        (index, next): (Local, Term),
        from: Term,
        position: Term,
    ) -> Term {
        if next == unknown.into() {
            return first;
        }
        if let Some(stride) = unknown.ty.is_numeric().then(|| next - unknown.into()).and_then(Term::as_number)
        {
            return first + (position - from).scale(stride.clone());
        }
        let back = self.system.fresh_local(Type::range(Term::int(1), position - from));
        Term::fold(unknown, first, back, replace(next, index, position - back.into()))
    }

    /// `short` has the values on the lists of fewer than `depth` items.
    fn closed_form(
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
    fn at(&self, position: Term, rest: &Checked) -> Checked {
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
fn pending() -> Arc<Remark> {
    Arc::new(Remark::new(Span::default(), ""))
}

fn agree(a: &Checked, b: &Checked) -> bool {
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

/// A value on the way may lie outside the bounds of the sort of the result.
fn unbounded(ty: Type) -> Type {
    if matches!(ty.kind(), polytick_ir::TypeKind::Number { .. }) {
        Type::number(ty.is_integer(), None, None)
    } else {
        ty
    }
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
