//! A system whose time steps are cut wherever something that is observed changes its truth.
//!
//! The invariant of a discrete state is covered by convex cells, in each of which all observations
//! are constant. Time passes in straight legs that lie in one cell but for one of their ends, so the
//! states between the steps of a run spell its whole word.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use ahash::AHashMap;
use polytick_ir::{Num, Phase, Term};
use polytick_polyhedra::{Constraint, Polyhedron, Rates, Union};
use polytick_temporal::{Duty, Task, duties};

use crate::jumps::{Branch, BranchKind};
use crate::linear::{Lineariser, everywhere};
use crate::mode::{Mode, Time};
use crate::slots::Discrete;
use crate::{Failure, Space};

pub(super) struct Cut<'a> {
    pub(super) space: &'a Space<'a>,
    pub(super) duties: Vec<Duty>,
    /// In a timed system, the dimension of a clock that only the test for divergence reads.
    pub(super) stopwatch: Option<usize>,
    observer: Option<usize>,
    /// Whether each duty is enabled, and then the atoms.
    observed: Vec<Term>,
    rooms: RefCell<AHashMap<Discrete, Rc<Room>>>,
}

/// A discrete state with its cells.
pub(super) struct Room {
    pub(super) mode: Arc<Mode>,
    pub(super) cells: Vec<Cell>,
    motion: Option<Rc<Motion>>,
}

pub(super) struct Cell {
    pub(super) set: Polyhedron,
    /// The truth of each observation.
    letter: Vec<bool>,
    /// Whether nothing is urgent.
    is_calm: bool,
}

/// How all dimensions move, the dead ones too.
pub(super) struct Motion {
    pub(super) allowed: Polyhedron,
    pub(super) forward: Rates,
    backward: Rates,
}

/// A state without its point.
#[derive(Clone)]
pub(super) struct Place {
    pub(super) room: Rc<Room>,
    pub(super) cell: usize,
    pub(super) phase: Phase,
}

/// A convex relation between points.
pub(super) enum Step {
    Jump(Arc<Branch>),
    Leg {
        motion: Rc<Motion>,
        is_positive: bool,
        start: Vec<Constraint>,
        end: Vec<Constraint>,
    },
    /// Moves nothing: a letter is read again, a deadlock repeats, or a time step ends.
    Stay(Vec<Constraint>),
}

/// A step with where it leads; into any cell, unless one is named.
pub(super) struct Exit {
    pub(super) step: Rc<Step>,
    pub(super) discrete: Discrete,
    pub(super) cell: Option<usize>,
    pub(super) phase: Phase,
}

impl Step {
    pub(super) fn post(&self, set: &Polyhedron) -> Option<Polyhedron> {
        match self {
            Step::Jump(branch) => set.image(&branch.jump, &[]),
            Step::Leg { motion, is_positive, start, end } => {
                set.meet(start)?.elapse(&motion.forward, *is_positive, end)
            }
            Step::Stay(within) => set.meet(within),
        }
    }

    /// With `must_last`, no leg is empty.
    pub(super) fn pre(&self, set: &Polyhedron, must_last: bool) -> Option<Polyhedron> {
        match self {
            Step::Jump(branch) => set.preimage(&branch.jump, &[]),
            Step::Leg { motion, is_positive, start, end } => {
                set.meet(end)?.elapse(&motion.backward, *is_positive || must_last, start)
            }
            Step::Stay(within) => set.meet(within),
        }
    }

    pub(super) fn is_leg(&self) -> bool {
        matches!(self, Step::Leg { .. })
    }
}

impl Place {
    pub(super) fn set(&self) -> &Polyhedron {
        &self.room.cells[self.cell].set
    }

    pub(super) fn enables(&self, duty: usize) -> bool {
        self.room.cells[self.cell].letter[duty]
    }

    pub(super) fn is_inside_tick(&self) -> bool {
        self.phase == Phase::InsideTick
    }

    fn exit(&self, step: Step, cell: usize, phase: Phase) -> Exit {
        Exit { step: Rc::new(step), discrete: self.room.mode.discrete.clone(), cell: Some(cell), phase }
    }

    /// The step that changes nothing.
    pub(super) fn stay(&self) -> Exit {
        self.exit(Step::Stay(Vec::new()), self.cell, self.phase)
    }

    /// Where `tick from` and `tick to` always hold, every leg is a time step of its own.
    fn add_time_steps(&self, time: &Time, motion: &Rc<Motion>, exits: &mut Vec<Exit>) {
        if self.is_inside_tick() {
            exits.extend(time.to.iter().map(|to| self.exit(Step::Stay(to.clone()), self.cell, Phase::Free)));
        }
        if !self.room.cells[self.cell].is_calm {
            return;
        }
        let phase = if time.is_unconditional() { Phase::Free } else { Phase::InsideTick };
        let anywhere = everywhere(true);
        let starts = if self.is_inside_tick() || time.is_unconditional() { &anywhere } else { &time.from };
        let closure = |set: &Polyhedron| Vec::from_iter(set.constraints().iter().map(Constraint::closure));
        let own = closure(self.set());
        for (at, cell) in self.room.cells.iter().enumerate() {
            let other = closure(&cell.set);
            let stays = at == self.cell;
            let enters = !stays && cell.is_calm && self.set().meets(&other);
            let leaves = !stays && cell.set.meets(&own);
            let is_positive = !(stays && phase == self.phase && motion.forward.is_compact());
            let ways =
                [(stays, &[][..], &[][..]), (enters, &other[..], &[][..]), (leaves, &[][..], &own[..])];
            for (_, start, end) in ways.into_iter().filter(|(is_possible, ..)| *is_possible) {
                exits.extend(starts.iter().map(|from| {
                    let (start, end) = ([start, from].concat(), end.to_vec());
                    self.exit(Step::Leg { motion: motion.clone(), is_positive, start, end }, at, phase)
                }));
            }
        }
    }
}

impl<'a> Cut<'a> {
    pub(super) fn new(space: &'a Space<'a>, task: &Task, stopwatch: Option<usize>) -> Result<Self, Failure> {
        let duties = duties(space.system, &space.instance).map_err(Failure::Unsupported)?;
        let atoms = space.instance.properties.iter().filter_map(|property| Some(property.condition()?.term));
        let observed = duties.iter().map(|duty| duty.enabled).chain(atoms).collect();
        Ok(Cut { space, duties, stopwatch, observer: task.observer, observed, rooms: RefCell::default() })
    }

    /// Whether an edge of an automaton can read the letter of a place.
    pub(super) fn admits(&self, edge: &polytick_temporal::Edge, place: &Place) -> bool {
        edge.admits(|atom| place.room.cells[place.cell].letter[self.duties.len() + atom])
    }

    pub(super) fn takes(&self, step: &Step, duty: usize) -> bool {
        let Step::Jump(branch) = step else { return false };
        self.space.edges_of(&branch.cause).1.any(|edge| self.duties[duty].is_met_by_edge(edge))
    }

    pub(super) fn is_observers(&self, branch: &Branch) -> bool {
        self.space.edges_of(&branch.cause).1.all(|edge| Some(edge.component) == self.observer)
    }

    /// The phase of the initial states, and of those after a transition.
    pub(super) fn phase_on_entry(&self) -> Phase {
        if self.space.instance.positive_dwell { Phase::Dwelling } else { Phase::Free }
    }

    pub(super) fn room(&self, discrete: &[Num]) -> Result<Rc<Room>, Failure> {
        if let Some(known) = self.rooms.borrow().get(discrete) {
            return Ok(known.clone());
        }
        let mode = self.space.mode(discrete)?;
        let urgent = mode.time.iter().flat_map(|time| &time.urgent).map(|case| (case, false));
        let whole = |(case, is_calm): (&Vec<Constraint>, bool)| {
            let set = Polyhedron::new(self.space.slots.dimensions.len(), case)?;
            Some(Cell { set, letter: Vec::new(), is_calm })
        };
        let mut cells: Vec<_> =
            mode.passages().iter().map(|case| (case, true)).chain(urgent).filter_map(whole).collect();
        let mut linear = Lineariser::new(self.space, discrete);
        for observation in &self.observed {
            let sides =
                [(true, linear.cases(*observation, true)?), (false, linear.cases(*observation, false)?)];
            for Cell { set, letter, is_calm } in std::mem::take(&mut cells) {
                self.space.budget.check()?;
                for (truth, cases) in &sides {
                    let parts: Union = cases.iter().filter_map(|case| set.meet(case)).collect();
                    let letter = [&letter[..], &[*truth]].concat();
                    let cell = |set: &Polyhedron| Cell { set: set.clone(), letter: letter.clone(), is_calm };
                    cells.extend(parts.pieces().iter().map(cell));
                }
            }
        }
        let motion = mode.time.as_ref().map(|time| {
            let forward = Rates::new(&time.velocity.allowed);
            Rc::new(Motion { allowed: time.velocity.allowed.clone(), backward: forward.reversed(), forward })
        });
        let room = Rc::new(Room { mode, cells, motion });
        self.rooms.borrow_mut().insert(room.mode.discrete.clone(), room.clone());
        Ok(room)
    }

    /// The steps out of a place, always in the same order. Some jumps may be ill defined.
    pub(super) fn exits(&self, place: &Place) -> Result<Vec<Exit>, Failure> {
        let (mode, mut exits) = (&place.room.mode, Vec::new());
        let branches = self.space.branches(&mode.discrete)?;
        if !self.space.instance.timed {
            let repeat =
                |set: &Polyhedron| place.exit(Step::Stay(set.constraints()), place.cell, place.phase);
            exits.extend(self.deadlocks(place, &branches)?.pieces().iter().map(repeat));
        }
        if let (Some(time), Some(motion)) = (&mode.time, &place.room.motion) {
            place.add_time_steps(time, motion, &mut exits);
        }
        for branch in branches {
            let phase = match place.phase {
                own if self.is_observers(&branch) => own,
                Phase::Free => self.phase_on_entry(),
                _ => continue,
            };
            let discrete = branch.target(&mode.discrete).into();
            exits.push(Exit { step: Rc::new(Step::Jump(branch)), discrete, cell: None, phase });
        }
        Ok(exits)
    }

    fn deadlocks(&self, place: &Place, branches: &[Arc<Branch>]) -> Result<Union, Failure> {
        let mut stuck = Union::from(place.set().clone());
        let anywhere = Polyhedron::universe(place.set().dimensions());
        for branch in branches {
            if stuck.pieces().iter().all(|set| set.image(&branch.jump, &[]).is_none()) {
                continue;
            }
            let landings = match branch.kind {
                BranchKind::Step => {
                    self.space.mode(&branch.target(&place.room.mode.discrete))?.invariant.clone()
                }
                _ => everywhere(true),
            };
            let enabled = landings.iter().filter_map(|case| anywhere.meet(case)?.preimage(&branch.jump, &[]));
            stuck = stuck.diff(&enabled.collect());
        }
        Ok(stuck)
    }
}
