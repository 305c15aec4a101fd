//! What searches look for, and what they conclude when they see it.

use std::ops::ControlFlow;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use ahash::AHashSet;
use polytick_ir::{Claim, Remark, Span};
use polytick_polyhedra::{Constraint, Polyhedron};

use crate::follow::{Followed, Path};
use crate::jumps::Branch;
use crate::search::Observer;
use crate::slots::Discrete;
use crate::trail::Trail;
use crate::{Answer, Failure, Space};

/// What all the searches know.
pub(crate) struct Board<'a> {
    pub(crate) space: &'a Space<'a>,
    pub(crate) initial: Vec<(Discrete, Polyhedron)>,
    pub(crate) answers: Mutex<Vec<Option<Answer>>>,
}

/// Looks for states that answer the open properties.
pub(crate) struct Lookout<'a> {
    board: &'a Board<'a>,
    /// The properties that this search can no longer prove, and where it would have to be exact.
    pub(crate) spurious: Mutex<(Vec<bool>, AHashSet<Discrete>)>,
}

/// Looks for initial states among those that lead to an answer to one property.
pub(crate) struct Homecoming<'a> {
    pub(crate) board: &'a Board<'a>,
    pub(crate) goal: usize,
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Whether a set has a point in one of the cases.
pub(crate) fn meets_any(set: &Polyhedron, cases: &[Vec<Constraint>]) -> bool {
    match cases {
        [] => false,
        [only] => only.is_empty() || set.meets(only),
        _ => {
            let mut examiner = set.examiner();
            cases.iter().any(|case| {
                case.iter().all(|constraint| examiner.judge(constraint) != Some(false)) && set.meets(case)
            })
        }
    }
}

impl Board<'_> {
    pub(crate) fn is_open(&self, goal: usize) -> bool {
        lock(&self.answers)[goal].is_none()
    }

    pub(crate) fn open(&self) -> Vec<usize> {
        lock(&self.answers)
            .iter()
            .enumerate()
            .filter(|(_, answer)| answer.is_none())
            .map(|(goal, _)| goal)
            .collect()
    }

    pub(crate) fn settle(&self, goal: usize, answer: Answer) {
        lock(&self.answers)[goal].get_or_insert(answer);
    }

    pub(crate) fn well_defined(&self) -> Option<usize> {
        self.space.system.properties.iter().position(|property| matches!(property.claim, Claim::WellDefined))
    }
}

impl<'a> Lookout<'a> {
    pub(crate) fn new(board: &'a Board<'a>) -> Lookout<'a> {
        Lookout {
            board,
            spurious: Mutex::new((vec![false; board.space.system.properties.len()], AHashSet::new())),
        }
    }

    /// The open properties that this search may still prove.
    pub(crate) fn hopeful(&self) -> Vec<usize> {
        let mut open = self.board.open();
        let spurious = lock(&self.spurious);
        open.retain(|goal| !spurious.0[*goal]);
        open
    }

    fn test(&self, trail: &Trail, last: Option<&Arc<Branch>>, goal: usize) -> Result<(), Failure> {
        let mut visits: Vec<_> = trail.back().collect();
        visits.reverse();
        let Board { space, initial, .. } = self.board;
        let is_exact = visits.iter().all(|visit| !visit.is_merged);
        match space.follow(initial, &space.path_along(&visits, last)?, goal)? {
            Followed::Confirmed(trace) => self.board.settle(goal, Answer::Reached(trace)),
            Followed::Rejected(doubt) => self.board.settle(goal, Answer::Open(doubt)),
            Followed::Spurious(_) if is_exact => {
                self.board.settle(
                    goal,
                    Answer::Open(Remark::new(
                        Span::default(),
                        "an exact search found a path that no run follows",
                    )),
                );
            }
            Followed::Spurious(taken) => {
                let mut spurious = lock(&self.spurious);
                spurious.0[goal] = true;
                spurious.1.extend(
                    visits[..=taken.min(visits.len() - 1)]
                        .iter()
                        .filter(|visit| visit.is_merged)
                        .map(|visit| visit.mode.discrete.clone()),
                );
            }
        }
        Ok(())
    }
}

impl Observer for Lookout<'_> {
    fn found(
        &self,
        trail: &Arc<Trail>,
        set: &Polyhedron,
        is_settled: bool,
    ) -> Result<ControlFlow<()>, Failure> {
        let (space, mode) = (self.board.space, &trail.mode);
        let mut flow = ControlFlow::Continue(());
        for (goal, cases) in mode.answers(space)?.iter().enumerate() {
            if !cases.is_empty()
                && self.hopeful().contains(&goal)
                && meets_any(set, cases)
                // A time step faults on the way, whether or not it could have been finished.
                && (is_settled || Some(goal) == self.board.well_defined() || space.finishable(mode, set)?.iter().any(|part| meets_any(part, cases)))
            {
                self.test(trail, None, goal)?;
                flow = ControlFlow::Break(());
            }
        }
        Ok(flow)
    }

    fn fault(&self, trail: &Arc<Trail>, step: &Arc<Branch>) -> Result<ControlFlow<()>, Failure> {
        match self.board.well_defined().filter(|goal| self.hopeful().contains(goal)) {
            Some(goal) => self.test(trail, Some(step), goal).map(ControlFlow::Break),
            None => Ok(ControlFlow::Continue(())),
        }
    }
}

impl Observer for Homecoming<'_> {
    fn found(
        &self,
        trail: &Arc<Trail>,
        set: &Polyhedron,
        is_settled: bool,
    ) -> Result<ControlFlow<()>, Failure> {
        let Board { space, initial, .. } = self.board;
        let is_initial = initial
            .iter()
            .any(|(discrete, start)| *discrete == trail.mode.discrete && start.intersection(set).is_some());
        if !is_settled || !is_initial || !self.board.is_open(self.goal) {
            return Ok(ControlFlow::Continue(()));
        }
        let steps = trail.back().filter_map(|visit| visit.step.as_ref().map(|(branch, _)| branch.clone()));
        let answer = match space.follow(initial, &Path::new(trail.mode.discrete.clone(), steps), self.goal)? {
            Followed::Confirmed(trace) => Answer::Reached(trace),
            Followed::Rejected(doubt) => Answer::Open(doubt),
            Followed::Spurious(_) => Answer::Open(Remark::new(
                Span::default(),
                "a backward search found a path that no run follows",
            )),
        };
        self.board.settle(self.goal, answer);
        Ok(ControlFlow::Break(()))
    }
}
