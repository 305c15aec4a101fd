//! Terms built in a module's signature, each with its least sort.

use polytick_ir::{Num, Span};

use super::notation::Notation;
use super::spec::{Builtin, BuiltinSort, Expr, Form, Module, OpId, Operator, Rank, SortId};

impl Module {
    /// An operator applied to arguments of the kinds that it takes; an `assoc` one takes two or more.
    pub fn apply(&self, op: OpId, mut arguments: Vec<Expr>, span: Span) -> Expr {
        if !self.operator(op).assoc {
            let sorts: Vec<_> = arguments.iter().map(Expr::sort).collect();
            return Expr::new(Form::Apply(op, arguments), self.result(op, &sorts).0, span);
        }
        for operand in std::mem::take(&mut arguments) {
            match operand.form() {
                Form::Apply(inner, operands) if *inner == op => arguments.extend_from_slice(operands),
                _ => arguments.push(operand),
            }
        }
        let sorts = arguments.iter().rev().map(Expr::sort);
        let sort = sorts.reduce(|right, left| self.result(op, &[left, right]).0);
        Expr::new(Form::Apply(op, arguments), sort.expect("an `assoc` operator has operands"), span)
    }

    /// A number. Where the module lacks its sort, it has the greatest sort of numbers that there is.
    ///
    /// # Panics
    /// If the module imports no numbers.
    pub fn number(&self, value: Num) -> Expr {
        let widest = [BuiltinSort::Int, BuiltinSort::Nat, BuiltinSort::NzNat];
        let sort = self.number_sort(&value).or_else(|| widest.iter().find_map(|&s| self.builtin_sort(s)));
        Expr::new(Form::Number(value), sort.expect("the module imports numbers"), Span::default())
    }

    /// A built-in operator, if the module imports it.
    pub fn builtin(&self, builtin: Builtin) -> Option<OpId> {
        self.operators.iter().position(|op| op.builtin == Some(builtin)).map(|at| OpId(at as u32))
    }

    /// A built-in sort, if the module imports it.
    pub fn builtin_sort(&self, builtin: BuiltinSort) -> Option<SortId> {
        self.sorts.iter().position(|sort| sort.builtin == Some(builtin)).map(|at| SortId(at as u32))
    }

    /// Declares a constant, under a name that the caller has found free.
    pub fn add_constant(&mut self, name: &str, sort: SortId) -> OpId {
        self.add_function(name, Vec::new(), sort)
    }

    /// Declares a prefix operator, under a name that the caller has found free.
    pub(super) fn add_function(&mut self, name: &str, arguments: Vec<SortId>, result: SortId) -> OpId {
        self.add_operator(Operator {
            name: name.into(),
            notation: Notation::new(name, arguments.len(), None, None),
            ranks: vec![Rank {
                arguments,
                result,
                constructor: false,
                behavioural: false,
                span: Span::default(),
            }],
            assoc: false,
            comm: false,
            idempotent: false,
            identity: None,
            builtin: None,
        })
    }

    pub(super) fn add_operator(&mut self, operator: Operator) -> OpId {
        let op = OpId(self.operators.len() as u32);
        self.lexicon.add(op, &operator.notation);
        self.operators.push(operator);
        op
    }

    pub(super) fn number_sort(&self, value: &Num) -> Option<SortId> {
        self.builtin_sort(match value {
            _ if !value.is_integer() => BuiltinSort::NzRat,
            _ if value.is_negative() => BuiltinSort::NzInt,
            _ if value.is_zero() => BuiltinSort::Zero,
            _ => BuiltinSort::NzNat,
        })
    }

    pub(super) fn connected(&self, one: SortId, other: SortId) -> bool {
        self.sort(one).kind == self.sort(other).kind
    }

    /// Whether an operator takes a term of this kind after the arguments that it has so far.
    pub(super) fn takes(&self, op: OpId, earlier: &[SortId], next: SortId) -> bool {
        let operator = self.operator(op);
        match (operator.ranks.first(), earlier) {
            (Some(rank), _) => self.connected(rank.arguments[earlier.len()], next),
            (None, []) if operator.builtin == Some(Builtin::If) => self.connected(self.truth(), next),
            (None, [_]) if operator.builtin == Some(Builtin::If) => true,
            (None, _) => earlier.last().is_none_or(|&last| self.connected(last, next)),
        }
    }

    /// The least sort of an application, and whether some rank takes its arguments.
    pub(super) fn result(&self, op: OpId, arguments: &[SortId]) -> (SortId, bool) {
        let operator = self.operator(op);
        match arguments {
            &[_, one, other] if operator.builtin == Some(Builtin::If) => return self.join(one, other),
            _ if operator.ranks.is_empty() || operator.builtin == Some(Builtin::Is) => {
                return (self.truth(), true);
            }
            _ => {}
        }
        let fitting = operator.ranks.iter().filter(|rank| self.all_within(arguments, &rank.arguments));
        match self.least(fitting.map(|rank| rank.result)) {
            Some(sort) => (sort, true),
            None => {
                let results = operator.ranks.iter().map(|rank| rank.result);
                let greatest = results.reduce(|best, next| if self.within(best, next) { next } else { best });
                (greatest.expect("there is a rank"), false)
            }
        }
    }

    pub(super) fn all_within(&self, lower: &[SortId], upper: &[SortId]) -> bool {
        lower.iter().zip(upper).all(|(&lower, &upper)| self.within(lower, upper))
    }

    /// The sort `Bool`, which every module imports first.
    pub(super) fn truth(&self) -> SortId {
        SortId(0)
    }

    /// The least sort above two, and whether there is one.
    fn join(&self, one: SortId, other: SortId) -> (SortId, bool) {
        let above = std::iter::once(one).chain(self.sort(one).above.iter().copied());
        self.least(above.filter(|&sort| self.within(other, sort))).map_or((one, false), |sort| (sort, true))
    }

    fn least(&self, sorts: impl Iterator<Item = SortId>) -> Option<SortId> {
        sorts.reduce(|best, next| if self.within(next, best) { next } else { best })
    }
}
