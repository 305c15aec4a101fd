//! Copies of formulas along a path, with a local for each leaf at each position.

use ahash::AHashMap;
use polytick_ir::{Kind, Leaves, Local, Rewriter, Term};

/// Names the leaves of a path, the same way for every formula that it is given.
#[derive(Default)]
pub(crate) struct Unrolling {
    copies: AHashMap<(Term, usize), Term>,
}

impl Unrolling {
    /// The term in the state at a position, or in the step from there.
    pub(crate) fn at(&mut self, term: Term, position: usize) -> Term {
        let copy = |leaf: Term| {
            let key = match leaf.kind() {
                Kind::Var(..) | Kind::Local(_) => (leaf, position),
                Kind::Next(id, ty) => (Term::var(*id, *ty), position + 1),
                _ => return None,
            };
            let id = self.copies.len() as u32;
            Some(*self.copies.entry(key).or_insert_with(|| Local { id, ty: leaf.ty() }.into()))
        };
        Rewriter::new(Leaves::ANY, copy).apply(term)
    }
}
