//! States numbered in the order in which they are offered, however many threads look them up.
//!
//! Threads first claim slots for all the states of a round, naming each by its place in the round. One
//! thread then hands out the numbers.

use std::sync::atomic::Ordering::Relaxed;

use crate::flat::{Convert, hash};
use crate::words::{Words, prefetch};
use crate::{Budget, Crew, Exhausted};

/// A slot holds bits of the hash under this mask, then [`CLAIM`], then a number or a place.
const TAG: u64 = !0 << 44;
const CLAIM: u64 = 1 << 43;
/// The bits of a place that give the position within a run.
const POSITION_BITS: u32 = 31;
/// The most runs in a round.
pub(crate) const MAX_RUNS: usize = 1 << 12;

const FIRST_SLOTS: usize = 1 << 12;
const LOOKAHEAD: usize = 16;
/// The states that one task puts into a new table.
const BLOCK: usize = 1 << 14;

pub(crate) struct Numbering {
    pub(crate) width: usize,
    pub(crate) states: Vec<u64>,
    slots: Words,
}

/// The number of a state, or with [`CLAIM`] the slot that was claimed for it.
#[derive(Clone, Copy)]
pub(crate) struct Ticket(u64);

impl Numbering {
    pub(crate) fn new(width: usize, budget: &Budget) -> Result<Numbering, Exhausted> {
        Ok(Numbering { width, states: Vec::new(), slots: Words::zeroed(FIRST_SLOTS, budget)? })
    }

    pub(crate) fn count(&self) -> usize {
        self.states.len() / self.width
    }

    #[inline]
    pub(crate) fn state(&self, number: usize) -> &[u64] {
        &self.states[number * self.width..][..self.width]
    }

    /// The first slot to probe, and the tag, which is never zero.
    #[inline]
    fn home(&self, state: &[u64]) -> (usize, u64) {
        let hash = hash(state);
        ((hash >> (64 - self.slots.len().trailing_zeros())) as usize, (hash << 32 | 1 << 63) & TAG)
    }

    /// Calls `visit` with the position, the home and the tag of each state, once its slot is in the cache.
    #[inline]
    fn probe(&self, states: &[u64], mut visit: impl FnMut(usize, usize, u64)) {
        let homes: Vec<_> = states.chunks_exact(self.width).map(|state| self.home(state)).collect();
        let slots = &self.slots[..];
        homes.iter().take(LOOKAHEAD).for_each(|(home, _)| prefetch(slots, *home));
        for (position, &(home, tag)) in homes.iter().enumerate() {
            prefetch(slots, homes.get(position + LOOKAHEAD).map_or(0, |(home, _)| *home));
            visit(position, home, tag);
        }
    }

    /// Makes room for this many more states.
    pub(crate) fn reserve(&mut self, more: usize, crew: &Crew, budget: &Budget) -> Result<(), Exhausted> {
        let total = self.count() + more;
        if total >= u32::MAX as usize - 1 {
            return Err(Exhausted::Memory);
        }
        if total * 10 <= self.slots.len() * 7 {
            return Ok(());
        }
        self.rebuild((total * 2).next_power_of_two(), crew, budget)
    }

    pub(crate) fn recode(
        &mut self,
        width: usize,
        convert: &Convert,
        crew: &Crew,
        budget: &Budget,
    ) -> Result<(), Exhausted> {
        budget.afford((self.count() * width * size_of::<u64>()) as u64)?;
        let old = std::mem::take(&mut self.states);
        old.chunks(BLOCK * self.width).for_each(|block| convert(block, &mut self.states));
        self.width = width;
        self.rebuild(self.slots.len(), crew, budget)
    }

    fn rebuild(&mut self, size: usize, crew: &Crew, budget: &Budget) -> Result<(), Exhausted> {
        self.slots = Words::zeroed(size, budget)?;
        let slots = &self.slots[..];
        crew.for_each(self.states.chunks(BLOCK * self.width).enumerate(), |(block, states)| {
            if budget.check().is_ok() {
                self.probe(states, |position, mut at, tag| {
                    let entry = tag | (block * BLOCK + position) as u64;
                    while slots[at].compare_exchange(0, entry, Relaxed, Relaxed).is_err() {
                        at = (at + 1) & (size - 1);
                    }
                });
            }
        });
        budget.check()
    }

    /// Gives a ticket for each state of one run of a round. There must be room for the whole round.
    pub(crate) fn claim(&self, round: &[&[u64]], run: usize, tickets: &mut Vec<Ticket>) {
        let (slots, width) = (&self.slots[..], self.width);
        tickets.clear();
        self.probe(round[run], |position, mut at, tag| {
            let state = &round[run][position * width..][..width];
            let own = tag | CLAIM | (run << POSITION_BITS | position) as u64;
            let is_same = |other: &[u64]| other.iter().zip(state).all(|(a, b)| a == b);
            tickets.push(Ticket(loop {
                let entry = match slots[at].load(Relaxed) {
                    0 => slots[at].compare_exchange(0, own, Relaxed, Relaxed).err().unwrap_or(own),
                    entry => entry,
                };
                if entry & TAG == tag {
                    let name = (entry & (CLAIM - 1)) as usize;
                    if entry & CLAIM == 0 {
                        if is_same(self.state(name)) {
                            break name as u64;
                        }
                    } else if is_same(&round[name >> POSITION_BITS][name % (1 << POSITION_BITS) * width..]) {
                        break CLAIM | at as u64;
                    }
                }
                at = (at + 1) & (slots.len() - 1);
            }));
        });
    }

    /// The number for a ticket, and whether it is new. Every ticket of a round must be redeemed.
    #[inline]
    pub(crate) fn redeem(&mut self, Ticket(ticket): Ticket, state: &[u64]) -> (u32, bool) {
        if ticket & CLAIM == 0 {
            return (ticket as u32, false);
        }
        let slot = &self.slots[(ticket ^ CLAIM) as usize];
        let entry = slot.load(Relaxed);
        if entry & CLAIM == 0 {
            return (entry as u32, false);
        }
        let number = self.count();
        slot.store(entry & TAG | number as u64, Relaxed);
        self.states.extend_from_slice(state);
        (number as u32, true)
    }

    /// The number of a state, between rounds.
    pub(crate) fn find(&self, state: &[u64]) -> Option<u32> {
        let (home, tag) = self.home(state);
        let entries = self.slots[home..].iter().chain(&self.slots[..home]).map(|slot| slot.load(Relaxed));
        let mut alike = entries.take_while(|entry| *entry != 0).filter(|entry| entry & TAG == tag);
        alike.find(|entry| self.state(*entry as u32 as usize) == state).map(|entry| entry as u32)
    }
}
