//! The levels of a search, and the way back through them to an initial state.
//!
//! No parent is stored with a state. Its predecessor is found by expanding the level before it
//! again, which one pass does for all the traces that are wanted.

use std::ops::{ControlFlow, Range};

use polytick_number::Num;

use crate::{Budget, Crew, Expander, Stop, Successors};

/// Every state of a search, level by level.
#[derive(Clone, Debug)]
pub struct History {
    pub(crate) width: usize,
    pub(crate) words: Vec<u64>,
    /// The position of each level's first state.
    pub(crate) levels: Vec<usize>,
    /// The time of each layer, and its first level.
    pub(crate) layers: Vec<(Num, usize)>,
}

/// A state in a [`History`].
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Visit {
    /// Its level, counted over all layers.
    pub level: usize,
    /// Its words.
    pub state: Vec<u64>,
}

impl History {
    pub(crate) fn new(width: usize) -> History {
        History { width, words: Vec::new(), levels: Vec::new(), layers: Vec::new() }
    }

    pub(crate) fn push<'a>(&mut self, time: &Num, runs: impl Iterator<Item = &'a [u64]>) {
        if self.layers.last().is_none_or(|(last, _)| last != time) {
            self.layers.push((time.clone(), self.levels.len()));
        }
        self.levels.push(self.words.len() / self.width);
        runs.for_each(|run| self.words.extend_from_slice(run));
    }

    /// The newest level.
    pub fn last_level(&self) -> usize {
        self.levels.len().saturating_sub(1)
    }

    /// The memory that the history takes.
    pub fn bytes(&self) -> usize {
        size_of_val(&self.words[..]) + size_of_val(&self.levels[..]) + size_of_val(&self.layers[..])
    }

    /// The time of a level.
    pub fn time(&self, level: usize) -> &Num {
        &self.layers[self.layer_of(level)].0
    }

    fn layer_of(&self, level: usize) -> usize {
        self.layers.partition_point(|(_, first)| *first <= level) - 1
    }

    fn levels_of(&self, layer: usize) -> Range<usize> {
        self.layers[layer].1..self.layers.get(layer + 1).map_or(self.levels.len(), |(_, first)| *first)
    }

    fn states(&self, level: usize) -> &[u64] {
        let end = self.levels.get(level + 1).map_or(self.words.len(), |first| first * self.width);
        &self.words[self.levels[level] * self.width..end]
    }

    /// For each target, a path to it from an initial state, in the order of the run.
    pub fn paths<E: Expander>(
        &self,
        targets: Vec<Visit>,
        batch: usize,
        expanders: &mut [E],
        crew: &Crew,
        budget: &Budget,
    ) -> Result<Vec<Vec<Visit>>, Stop<E::Pause>> {
        let mut paths: Vec<Vec<Visit>> = targets.into_iter().map(|target| vec![target]).collect();
        let head = |path: &Vec<Visit>| path[path.len() - 1].clone();
        while let Some(level) =
            paths.iter().map(|path| path[path.len() - 1].level).max().filter(|level| *level > 0)
        {
            let mut wanted: Vec<_> = paths.iter().map(head).filter(|head| head.level == level).collect();
            wanted.sort();
            wanted.dedup();
            let layer = self.layer_of(level);
            let earlier_layers = (0..layer).rev().flat_map(|layer| self.levels_of(layer));
            let mut sources: Box<dyn Iterator<Item = usize>> = if self.layers[layer].1 < level {
                Box::new([level - 1].into_iter())
            } else {
                Box::new(earlier_layers)
            };
            while !wanted.is_empty() {
                let source = sources.next().expect("every state but an initial one has a predecessor");
                for (child, parent) in self.parents(source, &wanted, batch, expanders, crew, budget)? {
                    for path in paths.iter_mut().filter(|path| path.last() == Some(&child)) {
                        path.push(Visit { level: source, state: parent.clone() });
                    }
                    wanted.retain(|other| *other != child);
                }
            }
        }
        paths.iter_mut().for_each(|path| path.reverse());
        Ok(paths)
    }

    /// Pairs of a wanted state and a predecessor in the source level, in order. The wanted states
    /// are sorted and of one level.
    fn parents<E: Expander>(
        &self,
        source: usize,
        wanted: &[Visit],
        batch: usize,
        expanders: &mut [E],
        crew: &Crew,
        budget: &Budget,
    ) -> Result<Vec<Parentage>, Stop<E::Pause>> {
        let delay = self.time(wanted[0].level) - self.time(source);
        let mut workers: Vec<_> =
            expanders.iter_mut().map(|expander| (expander, Successors::default(), Vec::new())).collect();
        let mut runs: Vec<&[u64]> = self.states(source).chunks(batch * self.width).collect();
        let stop = crew.run(&mut workers, &mut runs, |(expander, successors, found), run, runs| {
            successors.clear();
            let expanded = expander.expand(run, successors).map_err(Stop::Paused);
            if let Err(stop) = expanded.and(budget.check().map_err(Stop::Exhausted)) {
                return ControlFlow::Break(stop);
            }
            let children = if delay.is_zero() { &successors.now } else { &*successors.after(&delay) };
            let position = |child: &[u64]| wanted.binary_search_by(|visit| visit.state[..].cmp(child)).ok();
            let mut hits = children.chunks_exact(self.width).filter_map(position);
            if run.len() == self.width {
                found.extend(hits.map(|at| (wanted[at].clone(), run.to_vec())));
            } else if hits.next().is_some() {
                runs.extend(run.chunks(self.width));
            }
            ControlFlow::Continue(())
        });
        let mut found: Vec<_> = workers.into_iter().flat_map(|(.., found)| found).collect();
        found.sort();
        stop.break_value().map_or(Ok(found), Err)
    }
}

type Parentage = (Visit, Vec<u64>);
