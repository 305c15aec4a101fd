//! What keeps a normal form from reducing further, and so is worth a split.

use super::Prover;
use crate::cafe::rewrite::{Id, Reduced, Store};
use crate::cafe::spec::{Builtin, BuiltinSort};

/// Among more atoms than this, the first is taken without weighing them.
const WEIGHED_ATOMS: usize = 12;

impl Prover<'_> {
    /// The subterms, innermost first, but for the branches of an `if`, which are not reduced.
    pub(super) fn reduced_parts(&self, roots: &[Id]) -> Vec<Id> {
        let store = &self.rewriter.store;
        let mut parts = store.subterms(roots.iter().copied());
        let mut visible: ahash::AHashSet<_> = roots.iter().copied().collect();
        for part in parts.iter().rev() {
            if visible.contains(part) {
                let reduced = if store.builtin(*part) == Some(Builtin::If) { 1 } else { usize::MAX };
                visible.extend(store[*part].arguments.iter().take(reduced));
            }
        }
        parts.retain(|part| visible.contains(part));
        parts
    }

    /// Whether an equation of a passage may give the normal form a truth value.
    pub(super) fn is_atom(&self, term: Id) -> bool {
        use Builtin::*;
        let store = &self.rewriter.store;
        store.module.sort(store[term].sort).builtin == Some(BuiltinSort::Bool)
            && !matches!(store.builtin(term), Some(True | False | And | Xor | AndAlso | OrElse))
            && store
                .subterms([term])
                .iter()
                .all(|part| !matches!(store.builtin(*part), Some(If | Identical | Different | Is)))
    }

    /// The atoms that have none inside them.
    pub(super) fn atoms(&self, term: Id) -> Vec<Id> {
        let mut atoms = self.reduced_parts(&[term]);
        atoms.retain(|part| self.is_atom(*part));
        let store = &self.rewriter.store;
        let holds_another =
            |atom: &Id| store.subterms([*atom]).iter().any(|part| part != atom && atoms.contains(part));
        atoms.iter().copied().filter(|atom| !holds_another(atom)).collect()
    }

    /// The atom whose two values leave the least of the formula.
    pub(super) fn most_telling(&mut self, formula: Id, atoms: &[Id]) -> Reduced<Option<Id>> {
        let mut weighed = Vec::new();
        for atom in atoms.iter().take(WEIGHED_ATOMS) {
            let mut weight = 0usize;
            for value in [Store::TRUE, Store::FALSE] {
                let rest = self.rewriter.store.replace(formula, &[(*atom, value)]);
                let rest = self.rewriter.reduce(rest)?;
                weight = weight.saturating_add(self.rewriter.store[rest].size);
            }
            weighed.push((weight, *atom));
        }
        Ok(weighed.into_iter().min_by_key(|(weight, _)| *weight).map(|(_, atom)| atom))
    }

    /// An atom that an `if` or a conditional equation waits for.
    pub(super) fn awaited_atom(&mut self, terms: &[Id]) -> Reduced<Option<Id>> {
        for part in self.reduced_parts(terms) {
            let arguments = self.rewriter.store[part].arguments.clone();
            let condition = match self.rewriter.store.builtin(part) {
                Some(Builtin::If) => Some(arguments[0]),
                Some(Builtin::Identical | Builtin::Different) => {
                    let equal = self.rewriter.store.build(Builtin::Equal, &arguments[..]);
                    Some(self.rewriter.reduce(equal)?)
                }
                Some(_) => None,
                None => self.rewriter.undecided_condition(part)?,
            };
            if let Some(condition) = condition {
                let atom = match self.awaited_atom(&[condition])? {
                    None => self.most_telling(condition, &self.atoms(condition))?,
                    inner => inner,
                };
                if atom.is_some() {
                    return Ok(atom);
                }
            }
        }
        Ok(None)
    }

    /// The terms whose constructor some equation waits for; those that are only compared come last.
    pub(super) fn awaited_values(&self, terms: &[Id]) -> Vec<Id> {
        let store = &self.rewriter.store;
        let (mut applied, mut compared, mut waiting) = (Vec::new(), Vec::new(), Vec::new());
        for part in self.reduced_parts(terms) {
            let is_comparison = store.builtin(part) == Some(Builtin::Equal);
            let definition = store.operator(part).and_then(|operator| self.rewriter.definition(operator));
            let is_read = |at: usize| {
                is_comparison || definition.as_ref().is_some_and(|definition| !definition.lazy.contains(&at))
            };
            let arguments = store[part].arguments.iter().enumerate();
            let mut inside: Vec<_> =
                arguments.filter(|(at, _)| is_read(*at)).map(|(_, term)| *term).collect();
            while let Some(term) = inside.pop() {
                if self.constructors.builds(store, term) {
                    inside.extend(store[term].arguments.iter());
                } else if waiting.contains(&term) {
                    waiting.push(part);
                } else if !self.constructors.shapes(store[term].sort).is_empty() {
                    waiting.push(part);
                    (if is_comparison { &mut compared } else { &mut applied }).push(term);
                }
            }
        }
        let mut seen = ahash::AHashSet::new();
        applied.into_iter().chain(compared).filter(|term| seen.insert(*term)).collect()
    }
}
