//! The set of the states that a search has seen: whole, or as trees where that saves memory.
//!
//! A set starts flat. When a large table of wide states is about to grow, the states are folded on
//! trial, which is given up as soon as it cannot pay. A tree that stops paying is made flat again.

use std::io::{self, Read, Write};
use std::ops::ControlFlow;
use std::sync::atomic::AtomicU64;

use crate::archive::{read_word, write_word};
use crate::dictionary::{Dictionary, Spare};
use crate::flat::{Convert, Credit, Flat, states_in};
use crate::tree::Tree;
use crate::{Budget, Crew, Exhausted};

/// Narrower states have too little to share.
pub const LEAST_FOLDED_WIDTH: usize = 4;

/// The words of a table that is worth compressing.
const LEAST_FOLDED_WORDS: usize = 1 << 20;

/// A part in the dictionary takes about as much memory as this many words in a flat table.
const PART_COST: usize = 2;

/// A set of states of one width, in words.
pub struct Visited {
    store: Store,
    /// Folding is not tried with fewer states, so that failed trials stay a small part of the work.
    next_trial: usize,
}

#[expect(clippy::large_enum_variant, reason = "a search has two, and a box would slow each probe")]
enum Store {
    Flat(Flat),
    Tree(Tree),
}

/// One thread's reserved room in a [`Visited`], and its scratch space.
#[derive(Default)]
pub struct Prober {
    credit: Credit,
    spare: Spare,
    roots: Vec<u64>,
    fresh_roots: Vec<u64>,
}

impl Visited {
    /// An empty set of states of `width` words.
    pub fn new(width: usize, budget: &Budget) -> Result<Visited, Exhausted> {
        Ok(Visited { store: Store::Flat(Flat::new(width, budget)?), next_trial: 0 })
    }

    /// The table with a slot for each state.
    fn table(&self) -> &Flat {
        match &self.store {
            Store::Flat(table) | Store::Tree(Tree { roots: table, .. }) => table,
        }
    }

    fn width(&self) -> usize {
        match &self.store {
            Store::Flat(Flat { width, .. }) | Store::Tree(Tree { width, .. }) => *width,
        }
    }

    fn states_in(&self, block: &[AtomicU64]) -> Vec<u64> {
        match &self.store {
            Store::Flat(_) => states_in(block),
            Store::Tree(tree) => tree.states_in(block),
        }
    }

    /// How many states the set holds, once every prober is released.
    pub fn count(&self) -> usize {
        self.table().count()
    }

    /// Whether the states are kept as trees.
    pub fn is_compressed(&self) -> bool {
        matches!(self.store, Store::Tree(_))
    }

    /// Takes back the room that a prober has not used.
    pub fn release(&self, prober: &mut Prober) {
        self.table().release(&mut prober.credit);
    }

    /// Adds the states, and appends the ones that are new to `fresh`. If they might not fit it adds
    /// none and says false, and the set must [grow](Visited::grow).
    #[must_use]
    pub fn insert(&self, states: &[u64], fresh: &mut Vec<u64>, prober: &mut Prober) -> bool {
        let Prober { credit, spare, roots, fresh_roots } = prober;
        let tree = match &self.store {
            Store::Flat(table) => return table.insert(states, fresh, credit),
            Store::Tree(tree) => tree,
        };
        fresh_roots.clear();
        if tree.fold(states, roots, spare).is_none() || !tree.roots.insert(roots, fresh_roots, credit) {
            return false;
        }
        let mut wanted = fresh_roots.iter().peekable();
        for (state, root) in states.chunks_exact(tree.width).zip(&*roots) {
            if wanted.next_if_eq(&root).is_some() {
                fresh.extend_from_slice(state);
            }
        }
        true
    }

    /// Makes more room. No prober may hold a reservation. An error changes nothing.
    pub fn grow(&mut self, crew: &Crew, budget: &Budget) -> Result<(), Exhausted> {
        let (width, count, slots) = (self.width(), self.count(), self.table().slots);
        let copy: &Convert = &|old, new| new.extend_from_slice(old);
        match &mut self.store {
            Store::Tree(tree) if !tree.parts.is_full() => tree.roots = tree.roots.doubled(crew, budget)?,
            Store::Tree(tree)
                if tree.parts.count() * PART_COST <= count * (width - 1) + LEAST_FOLDED_WORDS =>
            {
                tree.parts.grow(crew, budget)?
            }
            Store::Tree(_) => {
                self.store = Store::Flat(self.flattened(width, crew, budget, copy)?);
                self.next_trial = 4 * count;
            }
            Store::Flat(_) => {
                let is_large = 2 * slots * width >= LEAST_FOLDED_WORDS;
                let is_last_chance = is_large && budget.afford((2 * slots * width * 8) as u64).is_err();
                if is_large && (count >= self.next_trial || is_last_chance) {
                    if let Some(tree) = self.folded(width, 2 * slots, crew, budget, copy)? {
                        self.store = Store::Tree(tree);
                        return Ok(());
                    }
                    self.next_trial = 3 * count;
                }
                self.store = Store::Flat(self.table().doubled(crew, budget)?);
            }
        }
        Ok(())
    }

    /// The set of the distinct states of `width` words that `convert` appends for these, a run at a
    /// time. No prober may hold a reservation.
    pub fn recoded(
        &self,
        width: usize,
        crew: &Crew,
        budget: &Budget,
        convert: &Convert,
    ) -> Result<Visited, Exhausted> {
        let tree = match &self.store {
            Store::Tree(tree) => self.folded(width, tree.roots.slots, crew, budget, convert)?,
            Store::Flat(_) => None,
        };
        let store = match tree {
            Some(tree) => Store::Tree(tree),
            None => Store::Flat(self.flattened(width, crew, budget, convert)?),
        };
        Ok(Visited { store, next_trial: self.next_trial })
    }

    fn flattened(
        &self,
        width: usize,
        crew: &Crew,
        budget: &Budget,
        convert: &Convert,
    ) -> Result<Flat, Exhausted> {
        let table = self.table();
        table.rebuilt(width, table.slots, crew, budget, &|old, new| match &self.store {
            Store::Flat(_) => convert(old, new),
            Store::Tree(tree) => convert(&tree.unfold(old), new),
        })
    }

    /// The converted states as trees, unless those would take over two thirds of the memory.
    fn folded(
        &self,
        width: usize,
        slots: usize,
        crew: &Crew,
        budget: &Budget,
        convert: &Convert,
    ) -> Result<Option<Tree>, Exhausted> {
        if width < LEAST_FOLDED_WIDTH {
            return Ok(None);
        }
        let most_parts = self.count() * (2 * width - 3) / (3 * PART_COST);
        let (roots, parts) = (Flat::with_slots(1, slots, budget)?, Dictionary::with_room(0, budget)?);
        let mut tree = Tree { width, roots, parts };
        let mut blocks: Vec<_> = self.table().blocks(width).collect();
        let mut probers: Vec<_> = (0..crew.threads()).map(|_| Prober::default()).collect();
        loop {
            let outcome =
                crew.run(&mut probers, &mut blocks, |Prober { spare, roots, .. }, block, blocks| {
                    let mut states = Vec::new();
                    convert(&self.states_in(block), &mut states);
                    if budget.check().is_err() || tree.fold(&states, roots, spare).is_none() {
                        blocks.push(block);
                        return ControlFlow::Break(());
                    }
                    tree.roots.insert_distinct(roots);
                    ControlFlow::Continue(())
                });
            budget.check()?;
            if tree.parts.count() > most_parts {
                return Ok(None);
            } else if outcome.is_continue() {
                return Ok(Some(tree));
            }
            tree.parts.grow(crew, budget)?;
        }
    }

    /// Calls `visit` on runs of states that together make up the set.
    pub fn for_each_run(&self, crew: &Crew, visit: &(dyn Fn(&[u64]) + Sync)) {
        crew.for_each(self.table().blocks(self.width()), |block| visit(&self.states_in(block)));
    }

    /// Empties the set, and sizes it for a few more states than it held.
    pub fn clear(&mut self, crew: &Crew, budget: &Budget) -> Result<(), Exhausted> {
        let (width, count) = (self.width(), self.count());
        match &mut self.store {
            Store::Tree(tree) if 8 * count * width >= LEAST_FOLDED_WORDS => {
                tree.roots.clear(crew, budget)?;
                tree.parts.clear(crew);
            }
            Store::Tree(_) => *self = Visited::new(width, budget)?,
            Store::Flat(table) => table.clear(crew, budget)?,
        }
        Ok(())
    }

    /// Writes the set. No prober may hold a reservation.
    pub fn save(&self, out: &mut dyn Write) -> io::Result<()> {
        write_word(out, self.width() as u64)?;
        self.table().save(out)?;
        match &self.store {
            Store::Flat(_) => Ok(()),
            Store::Tree(tree) => tree.parts.save(out),
        }
    }

    /// Reads what [`Visited::save`] wrote.
    pub fn load(input: &mut dyn Read, budget: &Budget) -> io::Result<Visited> {
        let (width, table) = (read_word(input)? as usize, Flat::load(input, budget)?);
        let store = match table.width == width {
            true => Store::Flat(table),
            false => Store::Tree(Tree { width, roots: table, parts: Dictionary::load(input, budget)? }),
        };
        Ok(Visited { store, next_trial: 0 })
    }
}
