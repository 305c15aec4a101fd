//! A graph that is unfolded in order of time and then of steps, and keeps the edges that may lie on a cycle.
//!
//! A node is its words alone, at the earliest time at which it is reached, so a run that comes back later
//! closes a cycle. Numbers and edges do not depend on the threads.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use polytick_number::Num;

use crate::flat::Convert;
use crate::numbering::{MAX_RUNS, Numbering, Ticket};
use crate::{Budget, Crew, Exhausted, Plan, Stop};

/// The parent of an initial node, and the target of an edge whose time has not come.
pub(crate) const NOWHERE: u32 = u32::MAX;

const RUNS_PER_THREAD: usize = 24;

/// The most delayed successors that one task looks up.
const ARRIVALS_PER_RUN: usize = 1 << 10;

/// One thread's means of computing edges.
pub trait Unfolder: Send {
    /// A reason to hand control back to the caller.
    type Pause: Send;

    /// Fills an empty fan for the states. After a pause the same states are offered again.
    fn unfold(&mut self, states: &[u64], fan: &mut Fan) -> Result<(), Self::Pause>;
}

/// The edges that leave a run of states.
#[derive(Default)]
pub struct Fan {
    /// Those that take no time.
    pub now: Links,
    /// The others, each list with its positive delay.
    later: Vec<(Num, Links)>,
    /// The marks of each state, which count for all of its edges, in equally many words.
    pub marks: Vec<u64>,
    /// The positions of the states to tell the caller of.
    pub ends: Vec<u32>,
}

/// Edges, in the order of their sources.
#[derive(Default)]
pub struct Links {
    /// The words of each target.
    pub targets: Vec<u64>,
    /// For each, the position of its source and, if it may lie on a cycle, its label.
    pub sources: Vec<(u32, Option<u32>)>,
}

impl Fan {
    /// Where to append the edges that take this long.
    pub fn after(&mut self, delay: &Num) -> &mut Links {
        let position = self.later.iter().position(|(known, _)| known == delay).unwrap_or_else(|| {
            self.later.push((delay.clone(), Links::default()));
            self.later.len() - 1
        });
        &mut self.later[position].1
    }

    fn clear(&mut self) {
        self.now.targets.clear();
        self.now.sources.clear();
        self.later.clear();
        self.marks.clear();
        self.ends.clear();
    }
}

/// An edge that is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Arrow {
    /// The node that it leads to.
    pub target: u32,
    /// As the [`Unfolder`] gave it.
    pub label: u32,
}

/// The targets that wait for one time, each with its source and the position of its arrow.
#[derive(Default)]
struct Arrivals {
    states: Vec<u64>,
    origins: Vec<(u32, Option<usize>)>,
}

/// The part of a graph that has been unfolded.
pub struct Graph<'a> {
    pub(crate) crew: &'a Crew,
    pub(crate) budget: &'a Budget,
    plan: Plan,
    nodes: Numbering,
    parents: Vec<u32>,
    /// Where the arrows of each expanded node start, and where the last end.
    starts: Vec<usize>,
    arrows: Vec<Arrow>,
    marks: Vec<u64>,
    mark_words: usize,
    later: BTreeMap<Num, Arrivals>,
    fans: Vec<Fan>,
    tickets: Vec<Vec<Ticket>>,
    level_end: usize,
    time: Num,
    depth: u64,
    transitions: u64,
    passed_bound: bool,
}

impl<'a> Graph<'a> {
    /// The graph of these states of `width` words. Of the plan it reads the times and the batch.
    pub fn new(
        plan: Plan,
        width: usize,
        initial: Vec<u64>,
        crew: &'a Crew,
        budget: &'a Budget,
    ) -> Result<Self, Exhausted> {
        let first = Arrivals { origins: vec![(NOWHERE, None); initial.len() / width], states: initial };
        let runs = (crew.threads() * RUNS_PER_THREAD).min(MAX_RUNS);
        Ok(Graph {
            crew,
            budget,
            nodes: Numbering::new(width, budget)?,
            parents: Vec::new(),
            starts: vec![0],
            arrows: Vec::new(),
            marks: Vec::new(),
            mark_words: 0,
            later: BTreeMap::from([(plan.start.clone(), first)]),
            fans: (0..runs).map(|_| Fan::default()).collect(),
            tickets: vec![Vec::new(); runs],
            level_end: 0,
            time: plan.start.clone(),
            depth: 0,
            transitions: 0,
            passed_bound: false,
            plan,
        })
    }

    /// How many nodes there are.
    pub fn states(&self) -> usize {
        self.parents.len()
    }

    /// How many of them, the first, have been expanded.
    pub fn expanded(&self) -> usize {
        self.starts.len() - 1
    }

    /// The edges followed so far.
    pub fn transitions(&self) -> u64 {
        self.transitions
    }

    /// Every node that is earlier than this time, or of it and fewer than so many steps into it, is expanded.
    pub fn frontier(&self) -> (Num, u64) {
        (self.time.clone(), self.depth)
    }

    /// Whether the finished graph lacks a node that is reached only at [`Plan::before`] or later.
    pub fn passed_bound(&self) -> bool {
        self.passed_bound
    }

    /// The words of a node.
    pub fn state(&self, node: u32) -> &[u64] {
        self.nodes.state(node as usize)
    }

    /// The earliest way from an initial node to this one, both included.
    pub fn path_to(&self, node: u32) -> Vec<u32> {
        let parent = |node: &u32| Some(self.parents[*node as usize]).filter(|parent| *parent != NOWHERE);
        let mut path = Vec::from_iter(std::iter::successors(Some(node), parent));
        path.reverse();
        path
    }

    /// Those of an expanded node. A target may be [`NOWHERE`], or not yet expanded.
    #[inline]
    pub(crate) fn arrows(&self, node: u32) -> &[Arrow] {
        &self.arrows[self.starts[node as usize]..self.starts[node as usize + 1]]
    }

    pub(crate) fn has_arrows(&self) -> bool {
        !self.arrows.is_empty()
    }

    #[inline]
    pub(crate) fn marks(&self, node: u32) -> &[u64] {
        &self.marks[node as usize * self.mark_words..][..self.mark_words]
    }

    /// Expands up to `most` more nodes of one level, with one unfolder for each thread, and gives the
    /// [ends](Fan::ends) among them; `None` if the graph is finished.
    pub fn grow<U: Unfolder>(
        &mut self,
        unfolders: &mut [U],
        most: usize,
    ) -> Result<Option<Vec<u32>>, Stop<U::Pause>> {
        if self.expanded() == self.level_end && !self.next_level()? {
            return Ok(None);
        }
        let (first, width, batch) = (self.expanded(), self.nodes.width, self.plan.batch);
        let count = (self.level_end - first).min(most).min(batch * self.fans.len());
        let runs = self.nodes.states[first * width..][..count * width].chunks(batch * width);
        let mut tasks: Vec<_> = runs.zip(&mut self.fans).collect();
        let (used, budget) = (tasks.len(), self.budget);
        let stop = self.crew.run(unfolders, &mut tasks, |unfolder, (states, fan), _| {
            fan.clear();
            let done = unfolder.unfold(states, fan).map_err(Stop::Paused);
            done.and(budget.check().map_err(Stop::Exhausted))
                .map_or_else(ControlFlow::Break, ControlFlow::Continue)
        });
        if let Some(stop) = stop.break_value() {
            return Err(stop);
        }
        let fans = std::mem::take(&mut self.fans);
        self.claim(&Vec::from_iter(fans[..used].iter().map(|fan| &fan.now.targets[..])))?;
        let mut ends = Vec::new();
        for (run, fan) in fans[..used].iter().enumerate() {
            ends.extend(fan.ends.iter().map(|end| self.expanded() as u32 + end));
            self.absorb(fan, run, batch.min(count - run * batch));
        }
        self.fans = fans;
        budget.report_states(self.states() as u64);
        Ok(Some(ends))
    }

    fn claim(&mut self, round: &[&[u64]]) -> Result<(), Exhausted> {
        let count = round.iter().map(|run| run.len()).sum::<usize>() / self.nodes.width;
        self.nodes.reserve(count, self.crew, self.budget)?;
        let (nodes, tickets) = (&self.nodes, self.tickets[..round.len()].iter_mut());
        self.crew.for_each(tickets.enumerate(), |(run, tickets)| nodes.claim(round, run, tickets));
        Ok(())
    }

    #[inline]
    fn admit(&mut self, run: usize, position: usize, states: &[u64], parent: u32) -> u32 {
        let width = self.nodes.width;
        let (node, is_new) =
            self.nodes.redeem(self.tickets[run][position], &states[position * width..][..width]);
        if is_new {
            self.parents.push(parent);
        }
        node
    }

    /// Takes in the edges of the next `count` nodes.
    fn absorb(&mut self, fan: &Fan, run: usize, count: usize) {
        let (first, width) = (self.expanded() as u32, self.nodes.width);
        let mut delayed = Vec::new();
        for (delay, links) in &fan.later {
            let time = &self.time + delay;
            delayed.push((self.later.remove(&time).unwrap_or_default(), time, links, 0));
            self.transitions += links.sources.len() as u64;
        }
        let mut position = 0;
        for source in 0..count as u32 {
            while let Some(&(_, label)) = fan.now.sources.get(position).filter(|(from, _)| *from == source) {
                let target = self.admit(run, position, &fan.now.targets, first + source);
                if let Some(label) = label {
                    self.arrows.push(Arrow { target, label });
                }
                position += 1;
            }
            for (arrivals, _, links, position) in &mut delayed {
                while let Some(&(_, label)) = links.sources.get(*position).filter(|(from, _)| *from == source)
                {
                    arrivals.states.extend_from_slice(&links.targets[*position * width..][..width]);
                    arrivals.origins.push((first + source, label.map(|_| self.arrows.len())));
                    self.arrows.extend(label.map(|label| Arrow { target: NOWHERE, label }));
                    *position += 1;
                }
            }
            self.starts.push(self.arrows.len());
        }
        assert_eq!(position, fan.now.sources.len(), "edges come in the order of their sources");
        self.later.extend(delayed.into_iter().map(|(arrivals, time, ..)| (time, arrivals)));
        self.transitions += position as u64;
        self.mark_words = fan.marks.len() / count;
        self.marks.extend_from_slice(&fan.marks);
    }

    fn next_level(&mut self) -> Result<bool, Exhausted> {
        self.depth += 1;
        while self.expanded() == self.states() {
            let Some((time, Arrivals { states, origins })) = self.later.pop_first() else { return Ok(false) };
            let width = self.nodes.width;
            if !self.plan.includes(&time) {
                for (state, (_, arrow)) in states.chunks_exact(width).zip(origins) {
                    let target = self.nodes.find(state);
                    self.passed_bound |= target.is_none();
                    arrow.inspect(|arrow| self.arrows[*arrow].target = target.unwrap_or(NOWHERE));
                }
                continue;
            }
            (self.time, self.depth) = (time, 0);
            let mut origins = origins.into_iter();
            for round in Vec::from_iter(states.chunks(ARRIVALS_PER_RUN * width)).chunks(self.tickets.len()) {
                self.budget.check()?;
                self.claim(round)?;
                for (run, states) in round.iter().enumerate() {
                    for (position, (parent, arrow)) in origins.by_ref().take(states.len() / width).enumerate()
                    {
                        let target = self.admit(run, position, states, parent);
                        arrow.inspect(|arrow| self.arrows[*arrow].target = target);
                    }
                }
            }
        }
        self.level_end = self.states();
        Ok(true)
    }

    /// Runs of states that together include every state that the graph holds.
    pub fn runs(&self) -> impl Iterator<Item = &[u64]> {
        self.later.values().map(|arrivals| &arrivals.states[..]).chain([&self.nodes.states[..]])
    }

    /// Like [`Explorer::recode`](crate::Explorer::recode).
    pub fn recode(&mut self, width: usize, convert: &Convert) -> Result<(), Exhausted> {
        for Arrivals { states, .. } in self.later.values_mut() {
            convert(&std::mem::take(states), states);
        }
        self.nodes.recode(width, convert, self.crew, self.budget)
    }
}
