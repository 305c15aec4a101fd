//! Reduction to normal form, as CafeOBJ's `red` does it. Every normal form is remembered, so a state
//! that many observers read is reduced once.

mod builtins;
mod commands;
mod matching;
mod rules;
mod store;

use std::fmt;
use std::rc::Rc;

use ahash::AHashMap;
use polytick_ir::{Span, descend};

pub use commands::{Reduction, Reductions, reductions};
use rules::Definition;
pub use store::{Id, Store};

use super::spec::{Builtin, BuiltinSort, Module, OpId};
use crate::limits;

/// Why a reduction was given up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Halt {
    Steps,
    Depth,
    Number,
}

impl fmt::Display for Halt {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Halt::Steps => write!(f, "the reduction has not ended after {} steps", limits::REWRITES),
            Halt::Depth => write!(f, "the reduction nests more than {} deep", limits::DEPTH),
            Halt::Number => {
                write!(f, "the reduction makes a number of more than {} bits", limits::NUMBER_BITS)
            }
        }
    }
}

pub type Reduced<T> = Result<T, Halt>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    /// Terms stand for themselves, and `_=_` tells numbers apart.
    Values,
    /// Operators that are added later stand for anything, and nothing is decided that CafeOBJ leaves open.
    Proofs,
}

pub struct Rewriter {
    pub store: Store,
    mode: Mode,
    definitions: AHashMap<OpId, Rc<Definition>>,
    /// The operators from here on are not the module's own.
    first_added: OpId,
    has_integers: bool,
    /// Ground equations that hold besides those of the module.
    assumed: AHashMap<Id, Id>,
    normal: AHashMap<Id, Id>,
    steps: usize,
    depth: usize,
    /// The equation that was applied last.
    latest: Span,
}

impl Rewriter {
    pub fn new(module: Module, mode: Mode) -> Rewriter {
        let first_added = OpId(module.operators.len() as u32);
        let has_integers = module.sorts.iter().any(|sort| sort.builtin == Some(BuiltinSort::Int));
        let mut store = Store::new(module);
        let definitions = rules::definitions(&mut store, mode).into_iter();
        Rewriter {
            store,
            mode,
            definitions: definitions.map(|(operator, definition)| (operator, Rc::new(definition))).collect(),
            first_added,
            has_integers,
            assumed: AHashMap::new(),
            normal: AHashMap::new(),
            steps: 0,
            depth: 0,
            latest: Span::default(),
        }
    }

    /// The normal form, within the limits on one reduction.
    pub fn reduce(&mut self, term: Id) -> Reduced<Id> {
        self.steps = 0;
        self.normalise(term)
    }

    /// Rewrites with these ground equations too, in place of those that were assumed before.
    pub fn assume(&mut self, equations: impl Iterator<Item = (Id, Id)>) {
        let assumed: AHashMap<_, _> = equations.collect();
        if assumed != self.assumed {
            self.assumed = assumed;
            self.normal.clear();
        }
    }

    pub fn definition(&self, operator: OpId) -> Option<Rc<Definition>> {
        self.definitions.get(&operator).cloned()
    }

    /// Whether the term is a constant that was added to the module.
    pub fn is_arbitrary(&self, term: Id) -> bool {
        self.store.operator(term).is_some_and(|operator| operator >= self.first_added)
    }

    /// Whether nothing rewrites the term, but perhaps an assumed equation for the whole of it.
    pub fn is_normal_inside(&mut self, term: Id) -> Reduced<bool> {
        self.steps = 0;
        Ok(self.step(term)?.is_none())
    }

    /// The reduced condition of an equation that would rewrite the term if that were decided.
    pub fn undecided_condition(&mut self, term: Id) -> Reduced<Option<Id>> {
        let mut undecided = None;
        self.steps = 0;
        self.apply_rules(term, &mut undecided)?;
        Ok(undecided)
    }

    fn spend(&mut self, steps: usize) -> Reduced<()> {
        self.steps = self.steps.saturating_add(steps);
        if self.steps > limits::REWRITES { Err(Halt::Steps) } else { Ok(()) }
    }

    fn normalise(&mut self, term: Id) -> Reduced<Id> {
        if let Some(normal) = self.normal.get(&term) {
            return Ok(*normal);
        }
        if self.depth == limits::DEPTH {
            return Err(Halt::Depth);
        }
        self.depth += 1;
        let normal = descend(|| self.rewrite_to_the_end(term));
        self.depth -= 1;
        normal
    }

    fn rewrite_to_the_end(&mut self, mut term: Id) -> Reduced<Id> {
        let mut passed = vec![term];
        while let Some(next) = self.step(term)?.or_else(|| self.assumed.get(&term).copied()) {
            self.spend(self.store[next].arguments.len() / 8 + 1)?;
            if let Some(normal) = self.normal.get(&next) {
                term = *normal;
                break;
            }
            term = next;
            passed.push(term);
        }
        self.normal.extend(passed.into_iter().map(|earlier| (earlier, term)));
        Ok(term)
    }

    /// Reduces the eager arguments, or else rewrites at the top, or else reduces the lazy arguments.
    fn step(&mut self, term: Id) -> Reduced<Option<Id>> {
        let Some(operator) = self.store.operator(term) else { return Ok(None) };
        let definition = self.definition(operator);
        let lazy = definition.as_ref().map_or(&[][..], |definition| &definition.lazy);
        if let Some(next) = self.reduce_arguments(operator, term, |at| !lazy.contains(&at))? {
            return Ok(Some(next));
        }
        if let Some(next) = self.apply_rules(term, &mut None)? {
            return Ok(Some(next));
        }
        match self.built_in_step(term)? {
            None if self.store.builtin(term) != Some(Builtin::If) => {
                self.reduce_arguments(operator, term, |at| lazy.contains(&at))
            }
            next => Ok(next),
        }
    }

    fn reduce_arguments(
        &mut self,
        operator: OpId,
        term: Id,
        is_due: impl Fn(usize) -> bool,
    ) -> Reduced<Option<Id>> {
        let mut arguments = self.store[term].arguments.to_vec();
        for (_, argument) in arguments.iter_mut().enumerate().filter(|(at, _)| is_due(*at)) {
            *argument = self.normalise(*argument)?;
        }
        Ok((*arguments != *self.store[term].arguments).then(|| self.store.apply(operator, arguments)))
    }

    fn apply_rules(&mut self, term: Id, undecided: &mut Option<Id>) -> Reduced<Option<Id>> {
        let Some(operator) = self.store.operator(term) else { return Ok(None) };
        let Some(definition) = self.definition(operator) else { return Ok(None) };
        let mut next = None;
        for rule in &definition.rules {
            let is_applied = self.match_left_side(rule.left, term, &mut |this, found| {
                this.latest = rule.span;
                if let Some(condition) = rule.condition {
                    let condition = this.store.replace(condition, &found.values);
                    let condition = this.normalise(condition)?;
                    if Store::as_truth(condition).is_none() {
                        undecided.get_or_insert(condition);
                    }
                    if condition != Store::TRUE {
                        return Ok(false);
                    }
                }
                let mut right = this.store.replace(rule.right, &found.values);
                if !found.before.is_empty() || !found.after.is_empty() {
                    right = this.store.apply(operator, [&found.before[..], &[right], &found.after].concat());
                }
                // A match that binds only identities would apply for ever.
                next = (right != term || this.matching_identity(operator).is_none()).then_some(right);
                Ok(next.is_some())
            })?;
            if is_applied {
                break;
            }
        }
        Ok(next)
    }
}
