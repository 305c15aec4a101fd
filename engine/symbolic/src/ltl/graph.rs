//! The product of a cut system and an automaton, as far as a forward search with hulls reaches.
//!
//! No step leaves the hulls of a complete graph. Keeping within them therefore changes neither what a
//! backward search finds of the reachable states, nor whether it ends.

use std::cell::Cell;
use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;

use ahash::{AHashMap, AHashSet};
use polytick_ir::{Num, Phase};
use polytick_polyhedra::{Affine, Constraint, Polyhedron, Relation, Union};
use polytick_temporal::Automaton;

use super::cut::{Cut, Exit, Place, Step};
use crate::jumps::BranchKind;
use crate::mode::fixed;
use crate::slots::Discrete;
use crate::{Effort, Failure};

/// A hull that has grown this often is widened, and after thrice as often it keeps only signs.
const WIDEN_AFTER: u32 = 10;

/// A region: the points at each node. No union is empty.
pub(super) type Sets = BTreeMap<usize, Union>;

pub(super) struct Node {
    pub(super) place: Place,
    /// The state of the automaton, which is about to read the letter of the place.
    pub(super) state: usize,
    pub(super) hull: Polyhedron,
    growths: u32,
    is_open: bool,
}

pub(super) struct Link<'a> {
    pub(super) from: usize,
    pub(super) to: usize,
    pub(super) step: Rc<Step>,
    postpones: &'a [usize],
}

/// What a run that counts does again and again.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mark {
    /// It lets some time pass or, without time, takes a step.
    Progress,
    /// It is outside a time step.
    Rest,
    /// It keeps a promise of the automaton.
    Promise(usize),
    /// It takes a fair transition or, if that is only weakly fair, disables it.
    Duty(usize),
}

pub(super) struct Graph<'a> {
    pub(super) cut: &'a Cut<'a>,
    pub(super) automaton: &'a Automaton,
    pub(super) nodes: Vec<Node>,
    pub(super) links: Vec<Link<'a>>,
    pub(super) initial: Vec<(usize, Polyhedron)>,
    /// Whether a sequence may need more room than regions give it.
    pub(super) may_outgrow: bool,
    /// How many more preimages may be taken.
    pub(super) fuel: Cell<u64>,
    preimages: Cell<u64>,
    positions: AHashMap<(Discrete, usize, Phase, usize), usize>,
    /// Each link by its nodes, its exit and its edge of the automaton.
    linked: AHashSet<[usize; 4]>,
    open: VecDeque<usize>,
}

impl<'a> Graph<'a> {
    pub(super) fn new(cut: &'a Cut<'a>, automaton: &'a Automaton) -> Result<Self, Failure> {
        let (nodes, links, initial, preimages, positions, linked, open) = Default::default();
        let (may_outgrow, fuel) = (false, Cell::new(u64::MAX));
        let mut graph = Graph {
            cut,
            automaton,
            nodes,
            links,
            initial,
            may_outgrow,
            fuel,
            preimages,
            positions,
            linked,
            open,
        };
        for (discrete, set) in cut.space.initial_sets()? {
            let room = cut.room(&discrete)?;
            for cell in 0..room.cells.len() {
                let place = Place { room: room.clone(), cell, phase: cut.phase_on_entry() };
                if let Some(part) = set.intersection(place.set()) {
                    let node = graph.enter(&place, 0, &part);
                    graph.initial.push((node, part));
                }
            }
        }
        Ok(graph)
    }

    /// Explores until the graph is complete, which it then says, or has this many nodes.
    pub(super) fn grow(&mut self, limit: usize) -> Result<bool, Failure> {
        while self.nodes.len() < limit {
            self.cut.space.budget.check()?;
            self.cut.space.budget.report_states(self.nodes.len() as u64);
            let Some(node) = self.open.pop_front() else { break };
            self.nodes[node].is_open = false;
            self.expand(node)?;
        }
        Ok(self.open.is_empty())
    }

    /// The sink is entered as soon as it can be, and then only the time step under way is followed.
    fn expand(&mut self, from: usize) -> Result<(), Failure> {
        let (cut, automaton) = (self.cut, self.automaton);
        let Node { place, state, hull, .. } = &self.nodes[from];
        let (place, state, hull) = (place.clone(), *state, hull.clone());
        let mut edges =
            Vec::from_iter(automaton.states[state].iter().filter(|edge| cut.admits(edge, &place)));
        let is_sunk = automaton.sink == Some(state);
        if edges.is_empty() || (is_sunk && !place.is_inside_tick()) {
            return Ok(());
        }
        let sinking = edges.iter().copied().find(|edge| !is_sunk && Some(edge.to) == automaton.sink);
        let mut exits = Vec::from_iter((cut.space.instance.timed || sinking.is_some()).then(|| place.stay()));
        let rereads = exits.len();
        match sinking {
            Some(edge) => edges = vec![edge],
            None => exits.extend(cut.exits(&place)?),
        }
        for (exit, Exit { step, discrete, cell, phase }) in exits.into_iter().enumerate() {
            let Some(image) = step.post(&hull) else { continue };
            if let Step::Jump(branch) = &*step
                && branch.kind != BranchKind::Step
            {
                self.may_outgrow |= branch.kind == BranchKind::Outgrows;
                continue;
            }
            let room = cut.room(&discrete)?;
            for cell in cell.map_or(0..room.cells.len(), |only| only..only + 1) {
                let target = Place { room: room.clone(), cell, phase };
                let Some(part) = image.intersection(target.set()) else { continue };
                for (at, edge) in edges.iter().enumerate().filter(|(_, it)| exit >= rereads || it.to != state)
                {
                    let to = self.enter(&target, edge.to, &part);
                    if self.linked.insert([from, to, exit, at]) {
                        self.links.push(Link { from, to, step: step.clone(), postpones: &edge.postpones });
                    }
                }
            }
        }
        Ok(())
    }

    fn enter(&mut self, place: &Place, state: usize, set: &Polyhedron) -> usize {
        let (mode, fresh) = (&place.room.mode, self.nodes.len());
        let at =
            *self.positions.entry((mode.discrete.clone(), place.cell, place.phase, state)).or_insert(fresh);
        let in_cell = |set: Polyhedron| set.intersection(place.set()).unwrap_or(set);
        let Some(node) = self.nodes.get_mut(at) else {
            let hull = in_cell(set.forget(&mode.dead));
            self.nodes.push(Node { place: place.clone(), state, hull, growths: 0, is_open: true });
            self.open.push_back(at);
            return at;
        };
        if !node.hull.contains(set) {
            if !std::mem::replace(&mut node.is_open, true) {
                node.growths += 1;
                self.open.push_back(at);
            }
            let joined = node.hull.constraint_hull(&set.forget(&mode.dead));
            node.hull = in_cell(match node.growths / WIDEN_AFTER {
                0 => joined,
                1 | 2 => with_signs_of(&joined, node.hull.widen(&joined)),
                _ => with_signs_of(&joined, place.set().clone()),
            });
        }
        at
    }

    /// The points of a link's source from which it leads into a set.
    pub(super) fn pre(
        &self,
        link: &Link,
        set: &Polyhedron,
        must_last: bool,
    ) -> Result<Option<Polyhedron>, Failure> {
        self.cut.space.budget.check()?;
        let left = self.fuel.get().checked_sub(1);
        self.fuel.set(left.ok_or_else(|| Failure::unsupported("the search has had its turn"))?);
        self.preimages.set(self.preimages.get() + 1);
        Ok(link.step.pre(set, must_last).and_then(|set| set.intersection(&self.nodes[link.from].hull)))
    }

    pub(super) fn post(&self, link: &Link, set: &Polyhedron) -> Option<Polyhedron> {
        link.step.post(set)?.intersection(self.nodes[link.to].place.set())
    }

    /// The marks of every run that counts, but for strong fairness.
    pub(super) fn marks(&self, promises: usize) -> Vec<Mark> {
        let weak = self.cut.duties.iter().enumerate().filter(|(_, duty)| !duty.is_strong);
        let own = (0..promises).map(Mark::Promise).chain(weak.map(|(duty, _)| Mark::Duty(duty)));
        [Mark::Progress, Mark::Rest].into_iter().chain(own).collect()
    }

    pub(super) fn has(&self, link: &Link, mark: Mark) -> bool {
        let place = &self.nodes[link.from].place;
        match mark {
            Mark::Progress => link.step.is_leg() || !self.cut.space.instance.timed,
            Mark::Rest => !place.is_inside_tick(),
            Mark::Promise(promise) => !link.postpones.contains(&promise),
            Mark::Duty(duty) => {
                self.cut.takes(&link.step, duty) || !(self.cut.duties[duty].is_strong || place.enables(duty))
            }
        }
    }

    /// The hulls of some nodes.
    pub(super) fn hulls(&self, nodes: impl IntoIterator<Item = usize>) -> Sets {
        nodes.into_iter().map(|node| (node, self.nodes[node].hull.clone().into())).collect()
    }

    /// How much time each round of a fixpoint asks for. Any amount proves divergence; these start at the
    /// least constant of some links and double up to the greatest, so that few rounds exhaust any bound.
    pub(super) fn laps<'l>(&self, links: impl Iterator<Item = &'l Link<'l>>) -> impl Iterator<Item = Num> {
        let size = |constraint: &Constraint| {
            let steepest = constraint.form().terms().iter().map(|(_, factor)| factor.abs()).max()?;
            Some(constraint.form().constant().abs() / steepest).filter(Num::is_positive)
        };
        let mut sizes = Vec::new();
        for link in links {
            sizes.extend(self.nodes[link.from].place.set().constraints().iter().filter_map(size));
            if let Step::Jump(branch) = &*link.step {
                sizes.extend(branch.jump.constraints.iter().filter_map(size));
            }
        }
        let [least, greatest] =
            [sizes.iter().min(), sizes.iter().max()].map(|it| it.cloned().unwrap_or(Num::ONE));
        std::iter::successors(Some(least), move |lap| Some((lap + lap).min(greatest.clone())))
    }

    pub(super) fn effort(&self) -> Effort {
        let discrete: AHashSet<_> = self.nodes.iter().map(|node| &node.place.room.mode.discrete).collect();
        let (regions, discrete_states) = (self.nodes.len() as u64, discrete.len() as u64);
        Effort { regions, discrete_states, steps: self.links.len() as u64 + self.preimages.get(), depth: 0 }
    }
}

/// Signs keep a backward search from chasing negative clocks.
fn with_signs_of(exact: &Polyhedron, wider: Polyhedron) -> Polyhedron {
    let mut examiner = exact.examiner();
    let axes = (0..exact.dimensions()).map(Affine::dimension).flat_map(|axis| [-&axis, axis]);
    let signs = axes.map(|axis| Constraint::new(&axis, Relation::AtMost));
    wider.meet(&Vec::from_iter(signs.filter(|sign| examiner.judge(sign) == Some(true)))).unwrap_or(wider)
}

pub(super) fn at_least(dimension: usize, value: &Num) -> Constraint {
    Constraint::new(&Affine::new([(dimension, -Num::ONE)], value.clone()), Relation::AtMost)
}

/// The points at which the stopwatch shows 0, with the stopwatch hidden.
pub(super) fn at_start(sets: &Sets, stopwatch: usize) -> Sets {
    map(sets, |set| Some(set.meet(&[fixed(stopwatch, &Num::ZERO)])?.forget(&[stopwatch])))
}

pub(super) fn map(sets: &Sets, change: impl Fn(&Polyhedron) -> Option<Polyhedron>) -> Sets {
    let changed =
        sets.iter().map(|(node, union)| (*node, union.pieces().iter().filter_map(&change).collect()));
    changed.filter(|(_, union): &(usize, Union)| !union.is_empty()).collect()
}

pub(super) fn pieces(sets: &Sets) -> impl Iterator<Item = (usize, &Polyhedron)> {
    sets.iter().flat_map(|(node, union)| union.pieces().iter().map(|set| (*node, set)))
}

pub(super) fn includes(larger: &Sets, smaller: &Sets) -> bool {
    pieces(smaller).all(|(node, set)| larger.get(&node).is_some_and(|union| union.covers(set)))
}

pub(super) fn simplified(sets: &Sets) -> Sets {
    sets.iter().map(|(node, union)| (*node, union.simplified())).collect()
}

/// Adds a set unless it is covered, and says whether it did.
pub(super) fn add(sets: &mut Sets, node: usize, set: &Polyhedron) -> bool {
    let union = sets.entry(node).or_default();
    !union.covers(set) && union.insert(set.clone())
}
