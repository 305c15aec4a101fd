//! A least fixpoint of Pre in the product, which remembers the way from each of its sets to the goal.

use ahash::AHashMap;
use polytick_polyhedra::{Constraint, Polyhedron};

use super::graph::{Graph, Sets, add, pieces};
use crate::Failure;

/// Some of the links of a graph, by the node that they enter.
pub(super) type Entering = AHashMap<usize, Vec<usize>>;

pub(super) fn entering(graph: &Graph, links: impl IntoIterator<Item = usize>) -> Entering {
    let mut entering = Entering::new();
    links.into_iter().for_each(|link| entering.entry(graph.links[link].to).or_default().push(link));
    entering
}

struct Piece {
    node: usize,
    set: Polyhedron,
    /// The link that takes each of its points into another piece, unless it is part of the goal.
    next: Option<(usize, usize)>,
}

pub(super) struct Backward<'a> {
    graph: &'a Graph<'a>,
    entering: &'a Entering,
    /// What all its points satisfy.
    within: Vec<Constraint>,
    pub(super) found: Sets,
    pieces: Vec<Piece>,
    /// The pieces that `found` was made of, in order: all, and those of each node.
    queue: Vec<usize>,
    at_node: AHashMap<usize, Vec<usize>>,
    expanded: usize,
}

impl<'a> Backward<'a> {
    pub(super) fn new(graph: &'a Graph<'a>, entering: &'a Entering, within: Vec<Constraint>) -> Self {
        let (found, pieces, queue, at_node, expanded) = Default::default();
        Backward { graph, entering, within, found, pieces, queue, at_node, expanded }
    }

    /// Adds a goal.
    pub(super) fn aim_at(&mut self, goal: &Sets) -> Result<(), Failure> {
        pieces(goal).try_for_each(|(node, set)| self.add(Piece { node, set: set.clone(), next: None }))
    }

    /// Adds a goal that has to be entered by one of some links. With `must_last`, no empty leg counts.
    pub(super) fn aim_through(
        &mut self,
        goal: &Sets,
        is_wanted: impl Fn(usize) -> bool,
        must_last: bool,
    ) -> Result<(), Failure> {
        for (node, set) in pieces(goal) {
            let end = self.pieces.len();
            self.pieces.push(Piece { node, set: set.clone(), next: None });
            for link in self.links_into(node).filter(|link| is_wanted(*link)) {
                self.before(end, link, must_last)?.map_or(Ok(()), |piece| self.add(piece))?;
            }
        }
        Ok(())
    }

    /// Goes on to the fixpoint, or until it has found a set that it is to stop at, which it then says.
    pub(super) fn run(&mut self, stops_at: impl Fn(usize, &Polyhedron) -> bool) -> Result<bool, Failure> {
        while let Some(&at) = self.queue.get(self.expanded) {
            let Piece { node, set, .. } = &self.pieces[at];
            if stops_at(*node, set) {
                return Ok(true);
            }
            self.expanded += 1;
            let mut later = self.at_node[node].iter().rev().take_while(|other| **other > at);
            if later.any(|other| self.pieces[*other].set.contains(set)) {
                continue;
            }
            for link in self.links_into(*node) {
                if !self.is_wait(link) {
                    self.before(at, link, false)?.map_or(Ok(()), |piece| self.add(piece))?;
                }
            }
        }
        Ok(false)
    }

    /// Extends a path from some points of a set to the goal, and gives where they arrive.
    pub(super) fn lead(
        &self,
        node: usize,
        set: &Polyhedron,
        path: &mut Vec<usize>,
    ) -> Option<(usize, Polyhedron)> {
        let meet = |at: &usize| Some((&self.pieces[*at], self.pieces[*at].set.intersection(set)?));
        let (mut piece, mut set) = self.at_node.get(&node)?.iter().find_map(meet)?;
        while let Some((link, next)) = piece.next {
            path.push(link);
            piece = &self.pieces[next];
            set = self.graph.post(&self.graph.links[link], &set)?.intersection(&piece.set)?;
        }
        Some((piece.node, set))
    }

    fn links_into(&self, node: usize) -> impl Iterator<Item = usize> + use<'a> {
        self.entering.get(&node).into_iter().flatten().copied()
    }

    /// Whether a link lets time pass within one node. Twice is then the same as once.
    fn is_wait(&self, link: usize) -> bool {
        let link = &self.graph.links[link];
        link.from == link.to && link.step.is_leg()
    }

    fn before(&self, at: usize, link: usize, must_last: bool) -> Result<Option<Piece>, Failure> {
        let own = &self.graph.links[link];
        let set =
            self.graph.pre(own, &self.pieces[at].set, must_last)?.and_then(|set| set.meet(&self.within));
        Ok(set.map(|set| Piece { node: own.from, set, next: Some((link, at)) }))
    }

    /// Waiting comes at once, since the result usually contains the piece.
    fn add(&mut self, piece: Piece) -> Result<(), Failure> {
        let wait = self.links_into(piece.node).find(|link| self.is_wait(*link));
        if let (Some(at), Some(wait)) = (self.store(piece), wait)
            && let Some(earlier) = self.before(at, wait, false)?
        {
            self.store(earlier);
        }
        Ok(())
    }

    fn store(&mut self, piece: Piece) -> Option<usize> {
        add(&mut self.found, piece.node, &piece.set).then(|| {
            let at = self.pieces.len();
            self.queue.push(at);
            self.at_node.entry(piece.node).or_default().push(at);
            self.pieces.push(piece);
            at
        })
    }
}
