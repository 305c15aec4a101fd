//! Recursion over a list of unknown length, in closed form.
//!
//! The equations are evaluated on lists of a few items, and once on the part of a list from an
//! arbitrary position on, with an unknown in place of the call on the rest.

use std::sync::Arc;

use polytick_ir::{Check, Local, Span, Term, Type};

use super::Lowering;
use super::closed_forms::{Step, agree, pending};
use super::definitions::{ListForm, Style};
use super::lists::{End, list};
use super::quantify::replace;
use super::value::{Case, Piece, Slice, Sym};
use crate::Outcome;
use crate::cafe::spec::{Expr, OpId};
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
}

/// A value on the way may lie outside the bounds of the sort of the result.
fn unbounded(ty: Type) -> Type {
    if matches!(ty.kind(), polytick_ir::TypeKind::Number { .. }) {
        Type::number(ty.is_integer(), None, None)
    } else {
        ty
    }
}
