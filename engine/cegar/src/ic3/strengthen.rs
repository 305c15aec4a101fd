//! Property-directed k-induction, after Jovanović and Dutertre.
//!
//! Where a system works in rounds, an invariant of single steps has to describe every phase of a
//! round, and one of k steps need not. So facts that hold for the first steps are tested for being
//! k-inductive together, and the frames only serve to explain why the start of a path that breaks
//! one is not reached so early.

use std::collections::VecDeque;

use ahash::{AHashMap, AHashSet};
use polytick_ir::{Leaves, Rewriter, Term};
use polytick_solver::{Solver, project};

use super::cube::{self, Cube};
use super::{Ic3, Outcome};
use crate::Answer;
use crate::proof::conclude;
use crate::task::{Stop, Task};
use crate::unroll::Unrolling;

/// A lemma that holds in the last frame, and states outside it that lead to the goal.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Fact {
    lemma: Term,
    threat: Term,
}

/// Paths of a fixed length, on which the facts hold in all states but the last.
struct Paths<'a> {
    task: &'a Task<'a>,
    solver: Solver,
    path: Unrolling,
    length: usize,
    steps: Term,
    /// The variable for each leaf of the first state.
    first: AHashMap<Term, Term>,
}

impl<'a> Paths<'a> {
    fn new(task: &'a Task<'a>, length: usize) -> Paths<'a> {
        let (machine, mut solver, mut path) = (task.machine(), task.solver(), Unrolling::default());
        let first = machine.variables.iter().map(|variable| (path.at(*variable, 0), *variable)).collect();
        let steps = Term::all((0..length).map(|position| path.at(machine.step, position)));
        solver.assert(steps & path.at(machine.constraint, 0));
        Paths { task, solver, path, length, steps, first }
    }

    fn assume(&mut self, lemma: Term) {
        (0..self.length).for_each(|position| self.solver.assert(self.path.at(lemma, position)));
    }

    /// States from which a path ends in the target, if one does.
    fn origin(&mut self, target: Term) -> Result<Option<Cube>, Stop> {
        let end = self.path.at(target, self.length);
        if !self.task.is_possible(&mut self.solver, &[end], None)? {
            return Ok(None);
        }
        let literals =
            project(&self.solver.model(), self.steps & end, &|leaf| !self.first.contains_key(&leaf));
        let mut rename = Rewriter::new(Leaves::LOCAL, |leaf| self.first.get(&leaf).copied());
        Ok(Some(cube::normal(literals.into_iter().map(|literal| rename.apply(literal)))))
    }
}

impl Ic3<'_> {
    /// Only proves: it leaves a goal that can be reached to the other searches.
    pub(super) fn strengthen(&mut self) -> Result<Answer, Stop> {
        let goal = self.task.machine().goal;
        if self.block_goal()?.is_some() {
            return Err(Stop::Dismissed);
        }
        let mut facts = vec![Fact { lemma: !goal, threat: goal }];
        loop {
            let (depth, invariants) = (self.frames.top(), self.frames.import_invariants());
            let mut paths = Paths::new(self.task, depth);
            paths.assume(Term::all(facts.iter().map(|fact| fact.lemma).chain(invariants.iter().copied())));
            let (mut open, mut is_inductive) = (VecDeque::from(std::mem::take(&mut facts)), true);
            while let Some(fact) = open.pop_front() {
                let Some(breaking) = paths.origin(!fact.lemma)? else {
                    facts.push(fact);
                    continue;
                };
                let nearer = if fact.lemma == !fact.threat {
                    Some(breaking.clone())
                } else {
                    paths.origin(fact.threat)?
                };
                let threat = nearer.as_ref().map_or(fact.threat, |cube| Term::all(cube.iter().copied()));
                match self.block(nearer.clone().unwrap_or(breaking))? {
                    Outcome::Blocked(lemma) => {
                        paths.assume(lemma);
                        open.extend([Fact { lemma, threat }, fact]);
                    }
                    Outcome::Reached(_) if nearer.is_some() => return Err(Stop::Dismissed),
                    Outcome::Reached(_) => {
                        is_inductive = false;
                        facts.push(Fact { lemma: !threat, threat });
                    }
                }
            }
            if is_inductive {
                let lemmas = facts.iter().map(|fact| fact.lemma).filter(|lemma| *lemma != !goal).collect();
                return conclude(self.task, invariants, lemmas, depth);
            }
            let mut seen = AHashSet::new();
            facts.retain(|fact| seen.insert(fact.lemma));
            self.frames.open();
        }
    }
}
