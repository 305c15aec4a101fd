//! The zones that no other subsumes, by discrete state.

use std::sync::{Mutex, MutexGuard, PoisonError};

use ahash::RandomState;
use crossbeam_utils::CachePadded;
use hashbrown::HashTable;

use crate::signature::{Cell, compare};

const SHARDS: usize = 1024;

/// Names a zone for the whole search: the worker that found it, and its position among that worker's.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Name {
    pub(super) worker: u32,
    pub(super) position: u32,
}

/// Where the zones of a discrete state are.
#[derive(Clone, Copy)]
pub(super) struct Address {
    shard: u32,
    bucket: u32,
}

pub(super) struct Store<C> {
    shards: Box<[CachePadded<Mutex<Shard<C>>>]>,
    hasher: RandomState,
}

struct Shard<C> {
    positions: HashTable<u32>,
    /// The packed discrete state of each bucket.
    keys: Vec<u64>,
    buckets: Vec<Bucket<C>>,
}

struct Bucket<C> {
    /// Each with whether it has been expanded.
    names: Vec<(Name, bool)>,
    signatures: Vec<C>,
}

impl<C: Cell> Store<C> {
    pub(super) fn new() -> Store<C> {
        let shard = |_| {
            Mutex::new(Shard { positions: HashTable::new(), keys: Vec::new(), buckets: Vec::new() }).into()
        };
        Store { shards: (0..SHARDS).map(shard).collect(), hasher: RandomState::with_seeds(1, 2, 3, 4) }
    }

    fn lock(&self, shard: usize) -> MutexGuard<'_, Shard<C>> {
        self.shards[shard].lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Adds a zone in place of those that it subsumes, unless one subsumes it. Also tells whether one of
    /// those had been expanded.
    pub(super) fn insert(&self, key: &[u64], signature: &[C], name: Name) -> Option<(Address, bool)> {
        let hash = self.hasher.hash_one(key);
        let shard = (hash >> 32) as usize % SHARDS;
        let Shard { positions, keys, buckets } = &mut *self.lock(shard);
        let key_of = |at: &u32| &keys[*at as usize * key.len()..][..key.len()];
        let entry =
            positions.entry(hash, |at| key_of(at).iter().eq(key), |at| self.hasher.hash_one(key_of(at)));
        let bucket = *entry.or_insert(buckets.len() as u32).get();
        let address = Address { shard: shard as u32, bucket };
        let Some(Bucket { names, signatures }) = buckets.get_mut(bucket as usize) else {
            keys.extend_from_slice(key);
            buckets.push(Bucket { names: vec![(name, false)], signatures: signature.to_vec() });
            return Some((address, false));
        };
        let (width, mut overtakes) = (signature.len(), false);
        for at in (0..names.len()).rev() {
            match compare(signature, &signatures[at * width..][..width]) {
                // No stored zone subsumes another, so none has been removed.
                (true, _) => return None,
                (_, true) => {
                    overtakes |= names.swap_remove(at).1;
                    signatures.copy_within(names.len() * width.., at * width);
                    signatures.truncate(names.len() * width);
                }
                _ => {}
            }
        }
        names.push((name, false));
        signatures.extend_from_slice(signature);
        Some((address, overtakes))
    }

    /// Marks a zone as expanded, unless it has been subsumed while it waited.
    pub(super) fn claim(&self, address: Address, name: Name) -> bool {
        let mut shard = self.lock(address.shard as usize);
        let names = &mut shard.buckets[address.bucket as usize].names;
        names
            .iter_mut()
            .rfind(|(other, _)| *other == name)
            .map(|(_, is_expanded)| *is_expanded = true)
            .is_some()
    }

    /// The number of zones, and that of discrete states.
    pub(super) fn size(&self) -> (u64, u64) {
        (0..SHARDS).map(|at| self.lock(at)).fold((0, 0), |(zones, states), shard| {
            let own: usize = shard.buckets.iter().map(|bucket| bucket.names.len()).sum();
            (zones + own as u64, states + shard.buckets.len() as u64)
        })
    }
}
