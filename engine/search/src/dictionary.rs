//! A lock-free numbering of words, whose numbers stay the same when it grows.
//!
//! A thread writes a new word under a number that it has reserved, and then publishes the number in a
//! hash index with one compare-and-swap. If another thread was first with that word, it keeps the
//! number for the next.

use std::io::{self, Read, Write};
use std::ops::Range;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::sync::atomic::{AtomicU64, AtomicUsize};

use crossbeam_utils::CachePadded;

use crate::archive::{read_word, read_words, write_word, write_words};
use crate::flat::{BLOCK, LOOKAHEAD, hash, wipe};
use crate::words::{Words, prefetch};
use crate::{Budget, Crew, Exhausted};

/// Two numbers and a mark fit a word.
pub(crate) const NUMBER_BITS: u32 = 31;
pub(crate) const NUMBER_MASK: u64 = (1 << NUMBER_BITS) - 1;

/// The numbers that a thread reserves at a time.
const RESERVATION: usize = 64;

static EDITIONS: AtomicU64 = AtomicU64::new(1);

pub(crate) struct Dictionary {
    /// The high bits of a word's hash, over its number; or zero.
    index: Words,
    /// The word of each number; zero for a number that is not in use, such as 0.
    words: Words,
    reserved: CachePadded<AtomicUsize>,
    /// Tells it from every dictionary that gives other numbers.
    edition: u64,
}

/// The numbers that one thread has reserved.
#[derive(Default)]
pub(crate) struct Spare {
    edition: u64,
    numbers: Range<usize>,
    hashes: Vec<u64>,
}

impl Dictionary {
    pub(crate) fn with_room(room: usize, budget: &Budget) -> Result<Dictionary, Exhausted> {
        let room = room.clamp(1 << 12, 1 << NUMBER_BITS);
        budget.afford((room * 5 / 2 * size_of::<u64>()) as u64)?;
        Ok(Dictionary {
            index: Words::zeroed(room * 3 / 2, budget)?,
            words: Words::zeroed(room, budget)?,
            reserved: AtomicUsize::new(1).into(),
            edition: EDITIONS.fetch_add(1, Relaxed),
        })
    }

    /// How many numbers are taken.
    pub(crate) fn count(&self) -> usize {
        self.reserved.load(Relaxed)
    }

    pub(crate) fn room(&self) -> usize {
        self.words.len()
    }

    pub(crate) fn is_full(&self) -> bool {
        self.count() + RESERVATION > self.room()
    }

    #[inline]
    pub(crate) fn word(&self, number: u64) -> u64 {
        self.words[number as usize].load(Relaxed)
    }

    /// Replaces each word, none of which is zero, by its number; `None` if the dictionary is full.
    pub(crate) fn number_all(&self, words: &mut [u64], spare: &mut Spare) -> Option<()> {
        if spare.edition != self.edition {
            (spare.edition, spare.numbers) = (self.edition, 0..0);
        }
        let (index, known) = (&self.index[..], &self.words[..]);
        spare.hashes.clear();
        spare.hashes.extend(words.iter().map(|word| hash(&[*word])));
        spare.hashes.iter().take(LOOKAHEAD).for_each(|hash| prefetch(index, home(*hash, index)));
        spare.hashes.extend([0; LOOKAHEAD]);
        // The successors of one state come together, and most of their words are the same.
        let (mut last_word, mut last_number) = (0, 0);
        for ((word, &hash), &upcoming) in words.iter_mut().zip(&spare.hashes).zip(&spare.hashes[LOOKAHEAD..])
        {
            prefetch(index, home(upcoming, index));
            if *word != last_word {
                let entry = index[home(hash, index)].load(Acquire);
                last_word = *word;
                last_number = match is_entry_of(entry, *word, hash, known) {
                    true => entry & NUMBER_MASK,
                    false => self.find_or_add(*word, hash, &mut spare.numbers)?,
                };
            }
            *word = last_number;
        }
        Some(())
    }

    fn find_or_add(&self, word: u64, hash: u64, spare: &mut Range<usize>) -> Option<u64> {
        let (index, known) = (&self.index[..], &self.words[..]);
        let mut at = home(hash, index);
        loop {
            let mut entry = index[at].load(Acquire);
            if entry == 0 {
                if spare.start == spare.end {
                    let more = |taken| Some(taken + RESERVATION).filter(|taken| *taken <= known.len());
                    let first = self.reserved.try_update(Relaxed, Relaxed, more).ok()?;
                    *spare = first..first + RESERVATION;
                }
                known[spare.start].store(word, Relaxed);
                match index[at].compare_exchange(0, hash & !NUMBER_MASK | spare.start as u64, AcqRel, Acquire)
                {
                    Ok(_) => return spare.next().map(|number| number as u64),
                    Err(found) => entry = found,
                }
                known[spare.start].store(0, Relaxed);
            }
            if is_entry_of(entry, word, hash, known) {
                return Some(entry & NUMBER_MASK);
            }
            at = if at + 1 == index.len() { 0 } else { at + 1 };
        }
    }

    /// Doubles the room. An error changes nothing.
    pub(crate) fn grow(&mut self, crew: &Crew, budget: &Budget) -> Result<(), Exhausted> {
        if self.room() == 1 << NUMBER_BITS {
            return Err(Exhausted::Memory);
        }
        let larger = Dictionary { edition: self.edition, ..Dictionary::with_room(2 * self.room(), budget)? };
        larger.reserved.store(self.count(), Relaxed);
        crew.for_each(self.words.chunks(BLOCK).zip(larger.words.chunks(BLOCK)), |(old, new)| {
            old.iter().zip(new).for_each(|(old, new)| new.store(old.load(Relaxed), Relaxed));
        });
        // An entry holds enough of its hash to find its new home, and in this order homes are near.
        crew.for_each(self.index.chunks(BLOCK), |block| {
            let entries = block.iter().map(|entry| entry.load(Relaxed));
            entries.filter(|entry| *entry != 0).for_each(|entry| larger.enter(entry));
        });
        *self = larger;
        Ok(())
    }

    /// Adds the entry of a word that has none.
    fn enter(&self, entry: u64) {
        let index = &self.index[..];
        let mut at = home(entry, index);
        while index[at].load(Relaxed) != 0 || index[at].compare_exchange(0, entry, Relaxed, Relaxed).is_err()
        {
            at = if at + 1 == index.len() { 0 } else { at + 1 };
        }
    }

    pub(crate) fn clear(&mut self, crew: &Crew) {
        wipe(&self.index, crew);
        wipe(&self.words[..self.reserved.swap(1, Relaxed)], crew);
        self.edition = EDITIONS.fetch_add(1, Relaxed);
    }

    pub(crate) fn save(&self, out: &mut dyn Write) -> io::Result<()> {
        [self.room(), self.count()].iter().try_for_each(|size| write_word(out, *size as u64))?;
        self.words[..self.count()].chunks(BLOCK).try_for_each(|block| {
            write_words(out, &block.iter().map(|word| word.load(Relaxed)).collect::<Vec<_>>())
        })
    }

    pub(crate) fn load(input: &mut dyn Read, budget: &Budget) -> io::Result<Dictionary> {
        let loaded = Dictionary::with_room(read_word(input)? as usize, budget)?;
        loaded.reserved.store(read_word(input)? as usize, Relaxed);
        for first in (0..loaded.count()).step_by(BLOCK) {
            for (number, word) in (first..).zip(read_words(input, budget)?).filter(|(_, word)| *word != 0) {
                loaded.words[number].store(word, Relaxed);
                loaded.enter(hash(&[word]) & !NUMBER_MASK | number as u64);
            }
        }
        Ok(loaded)
    }
}

/// The same for a hash and for its entry.
#[inline(always)]
fn home(hash: u64, index: &[AtomicU64]) -> usize {
    (((hash >> 32) * index.len() as u64) >> 32) as usize
}

/// An empty entry leads to the word of number 0, which is no word.
#[inline(always)]
fn is_entry_of(entry: u64, word: u64, hash: u64, known: &[AtomicU64]) -> bool {
    (entry ^ hash) >> NUMBER_BITS == 0 && known[(entry & NUMBER_MASK) as usize].load(Relaxed) == word
}
