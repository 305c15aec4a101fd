//! Recursive predicates that are the equality of two lists, or an order of natural numbers.
//!
//! Each is guessed, and then shown to satisfy the equations, so that reduction can give nothing else.

use polytick_ir::{Term, combinations};

use super::Lowering;
use super::definitions::ListForm;
use super::lists::list;
use super::recursion::{Frame, Hypothesis};
use super::sorts::Layout;
use super::value::{Case, Piece, Slice, Sym};
use crate::Outcome;
use crate::cafe::spec::{Builtin, Equation, Expr, OpId};

pub(super) type Order = fn(Term, Term) -> Term;

const ORDERS: [Order; 5] = [Term::lt, Term::le, Term::gt, Term::ge, Term::equals];

/// Up to here, the equations of an order must give it a value.
const LARGEST_REDUCED: i64 = 3;

/// The most instances of one equation that are tried.
const MAX_INSTANCES: usize = 2_000;

impl Lowering<'_> {
    /// `open` has the positions and the forms of the lists whose length is unknown.
    pub(super) fn as_comparison(
        &mut self,
        op: OpId,
        arguments: &[Sym],
        open: &[(usize, ListForm)],
    ) -> Case<Option<Sym>> {
        let module = self.module;
        let &[first, second] = module.arguments(op) else { return Ok(None) };
        if module.range(op) != module.truth() || first != second {
            return Ok(None);
        }
        match self.representation(first)?.layout {
            Layout::List(form)
                if !open.is_empty() && !form.is_unordered() && self.is_equality(op, form)? =>
            {
                self.lists_equal(form, &arguments[0], &arguments[1]).map(Some)
            }
            Layout::Counter(..)
                if arguments
                    .iter()
                    .any(|number| !matches!(number, Sym::Atom(_, count) if count.as_number().is_some())) =>
            {
                let order = self.order(op)?;
                Ok(order.map(|order| self.compare_counters(op, order, arguments)).transpose()?)
            }
            _ => Ok(None),
        }
    }

    /// By induction: if the calls on shorter lists are their equality, so is the call.
    fn is_equality(&mut self, op: OpId, form: ListForm) -> Outcome<bool> {
        if let Some(known) = self.equalities.get(&op) {
            return Ok(*known);
        }
        let depth = (0..2).map(|at| self.pattern(op, at, form).0).max().unwrap_or(0) as usize + 1;
        let ty = self.type_of(self.module.arguments(op)[0])?;
        let mut shapes = [Vec::new(), Vec::new()];
        for side in &mut shapes {
            let (mut pieces, rest) = (Vec::new(), self.system.fresh_local(ty));
            for _ in 0..depth {
                side.extend((form.empty.is_some() || !pieces.is_empty()).then(|| pieces.clone()));
                let item = self.system.fresh_local(ty.element().expect("a list has items"));
                pieces.push(Piece::Item(self.wrap(form.element, item.into())?));
            }
            side.push([pieces, vec![Piece::Slice(Slice::all_of(rest.into()))]].concat());
        }
        let mut is_equality = true;
        for pair in combinations(&shapes).unwrap_or_default() {
            let lists: Vec<_> = pair.iter().map(|pieces| list(form, pieces.clone())).collect();
            self.frames
                .push(Frame { op, hypothesis: Hypothesis::Equality(form, pair.iter().map(Vec::len).sum()) });
            let given = self.afresh(|this| this.by_cases(&|this| this.reduce(op, &lists)));
            self.frames.pop();
            is_equality =
                is_equality && given.ok() == Some(self.afresh(|this| this.equal(&lists[0], &lists[1]))?);
        }
        self.equalities.insert(op, is_equality);
        Ok(is_equality)
    }

    pub(super) fn compare_counters(&mut self, op: OpId, order: Order, arguments: &[Sym]) -> Outcome<Sym> {
        let sort = self.module.arguments(op)[0];
        let (a, b) = (self.term(&arguments[0], sort)?, self.term(&arguments[1], sort)?);
        Ok(Sym::from(order(a.term, b.term)).under(&[a.checks, b.checks].concat()))
    }

    fn order(&mut self, op: OpId) -> Outcome<Option<Order>> {
        if let Some(known) = self.orders.get(&op) {
            return Ok(*known);
        }
        let sort = self.module.arguments(op)[0];
        let mut orders = ORDERS.to_vec();
        for pair in combinations(&vec![(0..=LARGEST_REDUCED).map(Term::int).collect(); 2]).unwrap_or_default()
        {
            let value = self.call(op, &[Sym::Atom(sort, pair[0]), Sym::Atom(sort, pair[1])])?;
            orders.retain(|order| value == order(pair[0], pair[1]).into());
        }
        let mut found = orders.first().copied();
        if let Some(order) = found {
            self.frames.push(Frame { op, hypothesis: Hypothesis::Order(order) });
            let equations = self.definitions.equations(op).to_vec();
            let is_model = equations.iter().all(|equation| self.holds_of_all_numbers(op, equation));
            self.frames.pop();
            found = found.filter(|_| is_model);
        }
        self.orders.insert(op, found);
        Ok(found)
    }

    /// An equation that only compares numbers at bounded offsets fails on small ones if at all.
    fn holds_of_all_numbers(&mut self, op: OpId, equation: &Equation) -> bool {
        let (module, variables) = (self.module, equation.left.variables());
        let heads = || equation.sides().flat_map(Expr::subterms).filter_map(Expr::head);
        let is_logical = |own: OpId| {
            module.operator(own).builtin.is_some()
                && module.arguments(own).iter().all(|sort| *sort == module.truth())
        };
        let is_counting = |own: &OpId| {
            self.definitions.is_constructor(*own) && module.yields(*own, module.arguments(op)[0])
        };
        if !heads().all(|own| own == op || is_logical(own) || is_counting(&own)) {
            return false;
        }
        let largest = (variables.len() * (heads().filter(is_counting).count() + 2)) as i64;
        let numbers =
            (0..=largest).map(|count| Sym::Atom(module.arguments(op)[0], Term::int(count))).collect();
        self.counterexample(equation, &vec![numbers; variables.len()]) == Some(false)
    }

    /// Whether some values of its variables make an equation false; `None` if that is not known.
    fn counterexample(&mut self, equation: &Equation, values: &[Vec<Sym>]) -> Option<bool> {
        let variables = equation.left.variables();
        for instance in combinations(values).filter(|all| all.len() <= MAX_INSTANCES)? {
            let bindings: Vec<_> = variables.iter().cloned().zip(instance).collect();
            if !bindings
                .iter()
                .all(|(variable, value)| self.has_sort(value, variable.sort()).is_ok_and(|has| has))
            {
                continue;
            }
            let sides = equation
                .sides()
                .map(|side| self.evaluate(side, &bindings))
                .collect::<Outcome<Vec<_>>>()
                .ok()?;
            let applies = sides.get(2).is_none_or(|condition| *condition == Term::bool(true).into());
            if applies && self.equal(&sides[0], &sides[1]).ok()? == Term::bool(false).into() {
                return Some(true);
            }
        }
        Some(false)
    }

    /// Refuses an equation that makes `=` something other than being built alike, on small values.
    pub(super) fn require_plain_equality(&mut self) -> Outcome<()> {
        for equation in self.definitions.live.clone() {
            let is_equality =
                equation.head().is_some_and(|op| self.module.operator(op).builtin == Some(Builtin::Equal));
            let Some(compared) = equation.left.operands().first().filter(|_| is_equality).map(Expr::sort)
            else {
                continue;
            };
            let is_used = self.representations.keys().any(|sort| self.module.connected(*sort, compared));
            if !is_used || self.free_constants(equation).next().is_some() {
                continue;
            }
            let variables = equation.left.variables();
            let most = (MAX_INSTANCES as f64 / 16.0).powf(1.0 / variables.len().max(1) as f64) as usize;
            let samples: Vec<_> = variables
                .iter()
                .map(|variable| self.samples(variable.sort(), 3).into_iter().take(most.max(2)).collect())
                .collect();
            if self.within(equation, |this| this.counterexample(equation, &samples)) == Some(true) {
                return crate::diagnostics::fail(
                    equation.span,
                    "this equation makes `=` differ from being built alike, which a model cannot follow",
                );
            }
        }
        Ok(())
    }

    /// A few ground values of a sort, the smallest first.
    fn samples(&mut self, sort: crate::cafe::spec::SortId, depth: usize) -> Vec<Sym> {
        const WIDTH: usize = 4;
        let module = self.module;
        let mut found = Vec::new();
        for lower in module.sort_ids().filter(|lower| module.within(*lower, sort)) {
            match module.sort(lower).builtin {
                _ if self.definitions.is_opaque(lower) => {
                    found.extend([0, 1].map(|at| Sym::Atom(lower, Term::int(at))))
                }
                Some(_) if lower == module.truth() => {
                    found.extend([false, true].map(|holds| Sym::from(Term::bool(holds))))
                }
                Some(_) if found.is_empty() => {
                    found.extend([0, 1, 2].map(|value| Sym::from(Term::int(value))))
                }
                _ => {}
            }
        }
        let mut constructors = self.definitions.constructors_of(sort);
        constructors.retain(|op| depth > 0 || module.arity(*op) == 0);
        constructors.sort_by_key(|op| module.arity(*op));
        for op in constructors {
            let parts: Vec<_> =
                module.arguments(op).iter().map(|part| self.samples(*part, depth - 1)).collect();
            // Each argument in turn takes its values, while the others keep their last.
            let usual: Option<Vec<_>> = parts.iter().map(|values| values.last().cloned()).collect();
            let Some(usual) = usual else { continue };
            let varied = parts.iter().enumerate().flat_map(|(at, values)| {
                values
                    .iter()
                    .take(WIDTH / 2)
                    .map(|value| [&usual[..at], std::slice::from_ref(value), &usual[at + 1..]].concat())
                    .collect::<Vec<_>>()
            });
            let all: Vec<_> = varied.take(WIDTH).chain([usual.clone()]).collect();
            found.extend(all.iter().filter_map(|arguments| self.call(op, arguments).ok()));
        }
        found
    }
}
