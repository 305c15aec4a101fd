//! The process-wide tables that make equal terms, and equal types, one pointer.

use std::hash::Hash;

use ahash::RandomState;
use dashmap::DashMap;

/// The same for the same structure in every run, so that operand order never depends on addresses
/// or on which thread interned a term first.
pub(crate) fn fingerprint(value: &impl Hash) -> u64 {
    RandomState::with_seeds(1, 2, 3, 4).hash_one(value)
}

/// Nodes live as long as the process, which is what lets a handle be `Copy` and need no context.
pub(crate) struct Interner<Key: 'static, Node: 'static>(DashMap<&'static Key, &'static Node, RandomState>);

impl<Key: Eq + Hash, Node: AsRef<Key>> Interner<Key, Node> {
    pub(crate) fn new() -> Self {
        Interner(DashMap::default())
    }

    pub(crate) fn intern(&self, key: Key, build: impl FnOnce(Key) -> Node) -> &'static Node {
        if let Some(known) = self.0.get(&key) {
            return *known;
        }
        let node: &'static Node = Box::leak(Box::new(build(key)));
        *self.0.entry(node.as_ref()).or_insert(node)
    }
}

/// Runs one level of a recursion over terms, on a fresh piece of stack if this one is nearly full.
pub fn descend<T>(level: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(128 << 10, 4 << 20, level)
}
