//! Which fields share a word.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;

use polytick_search::LEAST_FOLDED_WIDTH;

use super::WORD_BITS;
use crate::program::{Program, Purpose};

/// The variables in the order of the first transition that writes each. The rules of a process come
/// together, and so then do its variables.
pub(super) fn by_writer(program: &Program) -> Arc<[usize]> {
    let mut writer = vec![usize::MAX; program.variables.len()];
    let firings = program.rules.iter().filter(|rule| matches!(rule.purpose, Purpose::Fire { .. }));
    for (position, rule) in firings.enumerate() {
        rule.updates.iter().for_each(|(id, _)| writer[id.index()] = writer[id.index()].min(position));
    }
    let mut order: Vec<_> = (0..writer.len()).collect();
    order.sort_by_key(|variable| writer[*variable]);
    order.into()
}

/// The variables of each word, given the bits of each variable. A wide state keeps them in `order` unless
/// that wastes words: a step then changes few words, which is what tree compression needs.
pub(super) fn share_out(bits: &[u32], order: &[usize]) -> Vec<Vec<usize>> {
    let tight = tightly(bits);
    if tight.len() < LEAST_FOLDED_WIDTH {
        return tight;
    }
    let width = in_order(bits, order, WORD_BITS).len().max(tight.len());
    if width > tight.len() + tight.len() / 4 {
        return tight;
    }
    // Words that are filled evenly all have bits to spare for their growing fields.
    let mut evenly = (1..=WORD_BITS).map(|fill| in_order(bits, order, fill));
    evenly.find(|words| words.len() <= width).expect("full words fit")
}

/// Each word is filled to at most `fill` bits, or holds one field.
fn in_order(bits: &[u32], order: &[usize], fill: u32) -> Vec<Vec<usize>> {
    let (mut words, mut used) = (vec![Vec::new()], 0);
    for &variable in order {
        if used > 0 && used + bits[variable] > fill {
            words.push(Vec::new());
            used = 0;
        }
        used += bits[variable];
        words.last_mut().expect("there is a word").push(variable);
    }
    words
}

/// Each field goes to the emptiest word, which spreads the spare bits over the growing ones.
fn tightly(bits: &[u32]) -> Vec<Vec<usize>> {
    let mut widest_first: Vec<usize> = (0..bits.len()).collect();
    widest_first.sort_by_key(|variable| Reverse(bits[*variable]));
    let mut width = bits.iter().sum::<u32>().div_ceil(WORD_BITS).max(1) as usize;
    loop {
        let mut emptiest: BinaryHeap<_> = (0..width).map(|word| (WORD_BITS, Reverse(word))).collect();
        let mut words = vec![Vec::new(); width];
        let fits = widest_first.iter().all(|&variable| {
            let mut top = emptiest.peek_mut().expect("there is a word");
            words[top.1.0].push(variable);
            top.0.checked_sub(bits[variable]).map(|free| top.0 = free).is_some()
        });
        if fits {
            return words;
        }
        width += width.div_ceil(16);
    }
}
