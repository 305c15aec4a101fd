//! Questions about the operators, terms and equations of a module.

use polytick_ir::Span;

use super::spec::{Equation, Expr, Form, Module, OpId, Rank, SortId};

impl Module {
    pub(super) fn operator_ids(&self) -> impl Iterator<Item = OpId> + use<> {
        (0..self.operators.len() as u32).map(OpId)
    }

    pub(super) fn sort_ids(&self) -> impl Iterator<Item = SortId> + use<> {
        (0..self.sorts.len() as u32).map(SortId)
    }

    /// The declaration that takes the most; none for the built-in operators that take any sort.
    pub(super) fn widest(&self, op: OpId) -> Option<&Rank> {
        let is_wider = |rank: &Rank, other: &Rank| self.all_within(&other.arguments, &rank.arguments);
        self.operator(op).ranks.iter().reduce(|best, next| if is_wider(next, best) { next } else { best })
    }

    pub(super) fn arguments(&self, op: OpId) -> &[SortId] {
        self.widest(op).map_or(&[], |rank| &rank.arguments)
    }

    pub(super) fn arity(&self, op: OpId) -> usize {
        self.arguments(op).len()
    }

    /// The greatest sort of an operator's values.
    pub(super) fn range(&self, op: OpId) -> SortId {
        self.widest(op).map_or(self.truth(), |rank| rank.result)
    }

    pub(super) fn declaration(&self, op: OpId) -> Span {
        self.widest(op).map(|rank| rank.span).unwrap_or_default()
    }

    /// Whether the values of an operator are of the kind of a sort.
    pub(super) fn yields(&self, op: OpId, sort: SortId) -> bool {
        self.widest(op).is_some_and(|rank| self.connected(rank.result, sort))
    }

    /// Where an operator takes the kind of a sort, if it does so exactly once.
    pub fn position_of(&self, op: OpId, sort: SortId) -> Option<usize> {
        let mut positions =
            self.arguments(op).iter().enumerate().filter(|(_, own)| self.connected(**own, sort));
        positions.next().filter(|_| positions.next().is_none()).map(|(at, _)| at)
    }
}

impl Expr {
    pub(super) fn head(&self) -> Option<OpId> {
        if let Form::Apply(op, _) = self.form() { Some(*op) } else { None }
    }

    pub(super) fn operands(&self) -> &[Expr] {
        if let Form::Apply(_, operands) = self.form() { operands } else { &[] }
    }

    pub(super) fn is_variable(&self) -> bool {
        matches!(self.form(), Form::Variable(_))
    }

    /// That of a variable; empty for any other term.
    pub(super) fn name(&self) -> &str {
        if let Form::Variable(name) = self.form() { name } else { "" }
    }

    /// The term and all within it, from left to right.
    pub(super) fn subterms(&self) -> impl Iterator<Item = &Expr> {
        let mut open = vec![self];
        std::iter::from_fn(move || open.pop().inspect(|term| open.extend(term.operands().iter().rev())))
    }

    /// Each variable once, in the order of the text.
    pub(super) fn variables(&self) -> Vec<Expr> {
        let mut seen = ahash::AHashSet::new();
        self.subterms().filter(|term| term.is_variable() && seen.insert(*term)).cloned().collect()
    }
}

impl Equation {
    pub(super) fn head(&self) -> Option<OpId> {
        self.left.head()
    }

    /// The right side and the condition.
    pub(super) fn body(&self) -> impl Iterator<Item = &Expr> {
        [&self.right].into_iter().chain(&self.condition)
    }

    pub(super) fn sides(&self) -> impl Iterator<Item = &Expr> {
        [&self.left].into_iter().chain(self.body())
    }
}
