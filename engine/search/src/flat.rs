//! A lock-free set of whole states, in one flat table with linear probing.
//!
//! A slot is claimed word by word, each with one compare-and-swap from zero. A thread that finds
//! another value in any word moves on to the next slot, and the thread that put that value there
//! goes on to complete the slot. So nobody waits, and of all threads that insert one state exactly
//! one writes its last word.

use std::io::{self, Read, Write};
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

use crossbeam_utils::CachePadded;

use crate::archive::{read_word, read_words, write_word, write_words};
use crate::words::{Words, prefetch};
use crate::{Budget, Crew, Exhausted};

/// Every word of a state has this bit set, which leaves zero to mean an empty word.
pub const MARK: u64 = 1 << 63;

const FIRST_SLOTS: usize = 1 << 12;

/// How many probes ahead a slot's cache line is asked for.
pub(crate) const LOOKAHEAD: usize = 32;

/// The most room that a thread reserves at a time, so that the shared count is seldom touched.
const RESERVATION: usize = 1 << 10;

/// The words that one task clears or moves.
pub(crate) const BLOCK: usize = 1 << 15;

/// A set of states of one width, in words.
pub(crate) struct Flat {
    words: Words,
    pub(crate) width: usize,
    pub(crate) slots: usize,
    /// The states held, plus the room that probers have reserved.
    claimed: CachePadded<AtomicUsize>,
}

/// One thread's reserved room in a [`Flat`], and its scratch space.
#[derive(Default)]
pub(crate) struct Credit {
    room: usize,
    homes: Vec<usize>,
}

impl Flat {
    /// An empty set of states of `width` words.
    pub(crate) fn new(width: usize, budget: &Budget) -> Result<Flat, Exhausted> {
        Flat::with_slots(width, FIRST_SLOTS, budget)
    }

    pub(crate) fn with_slots(width: usize, slots: usize, budget: &Budget) -> Result<Flat, Exhausted> {
        Ok(Flat {
            words: Words::zeroed(slots.saturating_mul(width), budget)?,
            width,
            slots,
            claimed: CachePadded::default(),
        })
    }

    /// How many states the set holds, once every prober is released.
    pub(crate) fn count(&self) -> usize {
        self.claimed.load(Relaxed)
    }

    /// Takes back the room that a prober has not used.
    pub(crate) fn release(&self, credit: &mut Credit) {
        if credit.room > 0 {
            self.claimed.fetch_sub(std::mem::take(&mut credit.room), Relaxed);
        }
    }

    /// Adds the states, and appends the ones that are new to `fresh`. If they might not fit it adds
    /// none and says false, and the set must [grow](Flat::grow).
    #[must_use]
    pub(crate) fn insert(&self, states: &[u64], fresh: &mut Vec<u64>, credit: &mut Credit) -> bool {
        let count = states.len() / self.width;
        if credit.room < count {
            // Many threads must not reserve all of a small table.
            let wanted = count - credit.room + RESERVATION.min(self.slots >> 9);
            let within_limit =
                |claimed: usize| Some(claimed + wanted).filter(|total| *total <= self.slots / 4 * 3);
            if self.claimed.try_update(Relaxed, Relaxed, within_limit).is_err() {
                return false;
            }
            credit.room += wanted;
        }
        let before = fresh.len();
        self.place_all(states, fresh, &mut credit.homes);
        credit.room -= (fresh.len() - before) / self.width;
        true
    }

    /// Adds states that are known to be new, and to fit.
    pub(crate) fn insert_distinct(&self, states: &[u64]) {
        self.place_all(states, &mut Vec::with_capacity(states.len()), &mut Vec::new());
        self.claimed.fetch_add(states.len() / self.width, Relaxed);
    }

    /// There must be room.
    fn place_all(&self, states: &[u64], fresh: &mut Vec<u64>, homes: &mut Vec<usize>) {
        // Constant widths let the loops over words unroll.
        match self.width {
            1 => self.place_all_of(1, states, fresh, homes),
            2 => self.place_all_of(2, states, fresh, homes),
            3 => self.place_all_of(3, states, fresh, homes),
            width => self.place_all_of(width, states, fresh, homes),
        }
    }

    #[inline(always)]
    fn place_all_of(&self, width: usize, states: &[u64], fresh: &mut Vec<u64>, homes: &mut Vec<usize>) {
        let words = &self.words[..];
        homes.clear();
        homes.extend(states.chunks_exact(width).map(|state| home(state, self.slots) * width));
        homes.iter().take(LOOKAHEAD).for_each(|home| prefetch(words, *home));
        homes.extend([0; LOOKAHEAD]);
        for ((state, &home), &upcoming) in states.chunks_exact(width).zip(&*homes).zip(&homes[LOOKAHEAD..]) {
            prefetch(words, upcoming);
            let mut at = home;
            let is_new = loop {
                match claim(&words[at..at + width], state) {
                    Some(is_new) => break is_new,
                    None => at = if at + width == words.len() { 0 } else { at + width },
                }
            };
            if is_new {
                fresh.extend_from_slice(state);
            }
        }
    }

    /// The set in a table of twice the size.
    pub(crate) fn doubled(&self, crew: &Crew, budget: &Budget) -> Result<Flat, Exhausted> {
        self.rebuilt(self.width, self.slots * 2, crew, budget, &|old, new| new.extend_from_slice(old))
    }

    /// The distinct states of `width` words that `convert` appends for those of this set.
    pub(crate) fn rebuilt(
        &self,
        width: usize,
        slots: usize,
        crew: &Crew,
        budget: &Budget,
        convert: &Convert,
    ) -> Result<Flat, Exhausted> {
        let table = Flat::with_slots(width, slots, budget)?;
        crew.for_each(self.blocks(self.width.max(width)), |block| {
            if budget.check().is_ok() {
                let mut converted = Vec::new();
                convert(&states_in(block), &mut converted);
                table.insert_distinct(&converted);
            }
        });
        budget.check()?;
        // Memory can be given back after a check has failed.
        if table.count() == self.count() { Ok(table) } else { Err(Exhausted::Memory) }
    }

    /// The table in pieces, each a fit task if a state is to take `width` words.
    pub(crate) fn blocks(&self, width: usize) -> impl Iterator<Item = &[AtomicU64]> {
        self.words.chunks(BLOCK.div_ceil(width) * self.width)
    }

    pub(crate) fn save(&self, out: &mut dyn Write) -> io::Result<()> {
        [self.width, self.slots, self.count()].iter().try_for_each(|size| write_word(out, *size as u64))?;
        let mut runs = self.blocks(self.width).map(states_in).filter(|states| !states.is_empty());
        runs.try_for_each(|states| write_words(out, &states))
    }

    pub(crate) fn load(input: &mut dyn Read, budget: &Budget) -> io::Result<Flat> {
        let (width, slots) = (read_word(input)? as usize, read_word(input)? as usize);
        let count = read_word(input)? as usize;
        let table = Flat::with_slots(width, slots, budget)?;
        while table.count() < count {
            table.insert_distinct(&read_words(input, budget)?);
        }
        Ok(table)
    }

    /// Empties the set, and sizes it for a few more states than it held. An error changes nothing.
    pub(crate) fn clear(&mut self, crew: &Crew, budget: &Budget) -> Result<(), Exhausted> {
        let count = self.count();
        if self.slots < count * 2 || self.slots > (count * 8).max(FIRST_SLOTS * 4) {
            *self = Flat::new(self.width, budget)?;
            let slots = (count * 3).max(FIRST_SLOTS);
            if let Ok(roomy) = Flat::with_slots(self.width, slots, budget) {
                *self = roomy;
            }
        }
        self.claimed.store(0, Relaxed);
        // Also for a new table: threads that probe it at random would each fault in every page.
        if count > 0 {
            wipe(&self.words, crew);
        }
        Ok(())
    }
}

pub(crate) fn wipe(words: &[AtomicU64], crew: &Crew) {
    crew.for_each(words.chunks(BLOCK), |block| block.iter().for_each(|word| word.store(0, Relaxed)));
}

/// The states in one of the [`Flat::blocks`].
pub(crate) fn states_in(block: &[AtomicU64]) -> Vec<u64> {
    // Every word of a used slot is set, so words can be kept or dropped one by one.
    let (mut states, mut kept) = (vec![0; block.len()], 0);
    for word in block.iter().map(|word| word.load(Relaxed)) {
        states[kept] = word;
        kept += usize::from(word != 0);
    }
    states.truncate(kept);
    states
}

/// Appends to its second argument the new form of each state in its first.
pub(crate) type Convert<'a> = dyn Fn(&[u64], &mut Vec<u64>) + Sync + 'a;

/// Scaled from the hash's high bits, so that a larger table keeps the order and is filled in sequence.
#[inline(always)]
fn home(state: &[u64], slots: usize) -> usize {
    ((u128::from(hash(state)) * slots as u128) >> 64) as usize
}

/// Mixes the words of a state; the high bits are the best.
#[inline(always)]
pub fn hash(state: &[u64]) -> u64 {
    let mix = |hash: u64, word: &u64| {
        let product = u128::from(hash ^ word) * 0x9e37_79b9_7f4a_7c15;
        (product as u64 ^ (product >> 64) as u64).wrapping_mul(0xd6e8_feb8_6659_fd93)
    };
    state.iter().fold(0, mix)
}

/// `None` if the slot is another state's; otherwise whether this call completed it.
#[inline(always)]
fn claim(slot: &[AtomicU64], state: &[u64]) -> Option<bool> {
    let mut wrote = false;
    for (cell, &word) in slot.iter().zip(state) {
        let found = match cell.load(Relaxed) {
            0 => cell.compare_exchange(0, word, Relaxed, Relaxed).unwrap_or_else(|found| found),
            found => found,
        };
        wrote = found == 0;
        if !wrote && found != word {
            return None;
        }
    }
    Some(wrote)
}
