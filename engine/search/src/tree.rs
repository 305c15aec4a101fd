//! Tree compression: a wide state as one word, without loss.
//!
//! A state is halved down to single words. Each word, and each pair of the numbers of two halves, has a
//! number in one dictionary; the pair for the whole state is its root. States that differ in a few words
//! share all the rest, so a new state mostly costs its root alone.

use std::sync::atomic::AtomicU64;

use crate::MARK;
use crate::dictionary::{Dictionary, NUMBER_BITS, NUMBER_MASK, Spare};
use crate::flat::{Flat, states_in};

/// The words that are folded together, one place of all their states at a time: few enough for the cache.
const TILE_WORDS: usize = 1 << 12;
const LEAST_TILE: usize = 32;

/// A set of states of at least two words.
pub(crate) struct Tree {
    pub(crate) width: usize,
    pub(crate) roots: Flat,
    pub(crate) parts: Dictionary,
}

impl Tree {
    /// Replaces `roots` by those of the states; `None` if the dictionary is full.
    pub(crate) fn fold(&self, states: &[u64], roots: &mut Vec<u64>, spare: &mut Spare) -> Option<()> {
        roots.clear();
        for tile in states.chunks((TILE_WORDS / self.width).max(LEAST_TILE) * self.width) {
            self.push_parts(tile, 0, self.width, roots, spare)?;
        }
        roots.iter_mut().for_each(|root| *root |= MARK);
        Some(())
    }

    /// Appends for each state the word that stands for `length` of its words, from `first` on.
    fn push_parts(
        &self,
        states: &[u64],
        first: usize,
        length: usize,
        stack: &mut Vec<u64>,
        spare: &mut Spare,
    ) -> Option<()> {
        if length == 1 {
            stack.extend(states.chunks_exact(self.width).map(|state| state[first]));
            return Some(());
        }
        let (start, count, half) = (stack.len(), states.len() / self.width, length / 2);
        self.push_parts(states, first, half, stack, spare)?;
        self.push_parts(states, first + half, length - half, stack, spare)?;
        self.parts.number_all(&mut stack[start..], spare)?;
        let (left, right) = stack[start..].split_at_mut(count);
        left.iter_mut().zip(right).for_each(|(left, right)| *left = *left << NUMBER_BITS | *right);
        stack.truncate(start + count);
        Some(())
    }

    /// The states of these roots.
    pub(crate) fn unfold(&self, roots: &[u64]) -> Vec<u64> {
        let mut states = vec![0; roots.len() * self.width];
        states.chunks_exact_mut(self.width).zip(roots).for_each(|(state, root)| self.fill(state, *root));
        states
    }

    /// The states in a block of the roots.
    pub(crate) fn states_in(&self, block: &[AtomicU64]) -> Vec<u64> {
        self.unfold(&states_in(block))
    }

    fn fill(&self, words: &mut [u64], part: u64) {
        if let [word] = words {
            *word = part;
            return;
        }
        let (left, right) = words.split_at_mut(words.len() / 2);
        self.fill(left, self.parts.word(part >> NUMBER_BITS & NUMBER_MASK));
        self.fill(right, self.parts.word(part & NUMBER_MASK));
    }
}
