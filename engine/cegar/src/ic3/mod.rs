//! IC3 with model-based projection.
//!
//! Frame k over-approximates the states that k steps reach, as a set of lemmas. A set of states that
//! leads to the goal is blocked in a frame by blocking its predecessors in the one before, and each
//! such refutation is widened into a lemma. No path is unrolled, and the abstraction is refined only
//! where a counterexample needs it. Once a frame equals the next, it is an inductive invariant.

mod cube;
mod frames;
mod generalise;

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use polytick_ir::{Leaves, Term};
use polytick_solver::{Model, project};

use crate::Answer;
use crate::machine::primed;
use crate::proof::conclude;
use crate::replay::replay;
use crate::task::{Stop, Task};
use crate::unroll::Unrolling;
use cube::{Cube, Predicates};
use frames::{Entry, Frames};

/// Which of the model's own atoms are added to a cube, for lemmas to be made of.
///
/// With few, cubes are wide and lemmas cheap. With more, the search is a predicate abstraction that
/// falls back on projected bounds only where it is too coarse, and so resists counting forever.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Vocabulary {
    None,
    /// Those over the variables that the cube has.
    Nearby,
    All,
}

/// States that all lead to the goal.
struct Obligation {
    cube: Cube,
    /// The obligation that each of them has a step into.
    successor: Option<usize>,
}

struct Ic3<'a> {
    task: &'a Task<'a>,
    vocabulary: Vocabulary,
    frames: Frames<'a>,
    predicates: Predicates,
    /// Whether a blocked cube is taken up again in the next frame, which finds lemmas sooner.
    looks_ahead: bool,
}

pub(crate) fn search(task: &Task, vocabulary: Vocabulary) -> Result<Answer, Stop> {
    let (frames, predicates) = (Frames::new(task), Predicates::of(task.machine()));
    let mut ic3 = Ic3 { task, vocabulary, frames, predicates, looks_ahead: true };
    if vocabulary == Vocabulary::Nearby {
        ic3.frames.try_as_invariants(&ic3.predicates)?;
    }
    match ic3.run()? {
        // The frames show only that no trace is shorter than they are many.
        Answer::Reached(trace) if trace.steps.len() > ic3.frames.top() * task.steps.stride => {
            ic3.looks_ahead = false;
            Ok(ic3.run().unwrap_or(Answer::Reached(trace)))
        }
        answer => Ok(answer),
    }
}

impl Ic3<'_> {
    fn run(&mut self) -> Result<Answer, Stop> {
        loop {
            while let Some(model) = self.frames.goal_state()? {
                if let Some(cubes) = self.block(self.cube_around(&model, self.task.machine().goal))? {
                    return follow(self.task, &cubes);
                }
            }
            if let Some(lemmas) = self.frames.advance()? {
                return conclude(self.task, lemmas, 0);
            }
        }
    }

    /// States around that of the model, each of which satisfies the formula for some step.
    fn cube_around(&self, model: &Model, formula: Term) -> Cube {
        let literals = project(model, formula, &|leaf| leaf.mentions(Leaves::NEXT.and(Leaves::LOCAL)));
        let about = match self.vocabulary {
            Vocabulary::None => Vec::new(),
            Vocabulary::Nearby => Term::variables(literals.iter().copied()),
            Vocabulary::All => Term::variables(self.task.machine().variables.iter().copied()),
        };
        cube::normal(self.predicates.holding_in(model, &about).chain(literals))
    }

    /// Blocks the cube in the last frame, or gives the cubes of a path from an initial state into it.
    fn block(&mut self, cube: Cube) -> Result<Option<Vec<Cube>>, Stop> {
        let top = self.frames.top();
        let mut obligations = vec![Obligation { cube, successor: None }];
        let mut queue = BinaryHeap::from([(Reverse(top), 0)]);
        while let Some((Reverse(level), at)) = queue.pop() {
            let cube = &obligations[at].cube;
            let blocked_in = match self.frames.blocking_level(cube).filter(|known| *known >= level) {
                Some(known) => known,
                None => match self.frames.entry(cube, level)? {
                    Entry::Blocked(core) => self.learn(core, level)?,
                    Entry::Initial => {
                        let chain = std::iter::successors(Some(at), |at| obligations[*at].successor);
                        return Ok(Some(chain.map(|at| obligations[at].cube.clone()).collect()));
                    }
                    Entry::Step => {
                        let into = self.task.machine().step & primed(Term::all(cube.iter().copied()));
                        let cube = self.cube_around(&self.frames.model(), into);
                        queue.extend([(Reverse(level), at), (Reverse(level - 1), obligations.len())]);
                        obligations.push(Obligation { cube, successor: Some(at) });
                        continue;
                    }
                },
            };
            if blocked_in < top && self.looks_ahead {
                queue.push((Reverse(blocked_in + 1), at));
            }
        }
        Ok(None)
    }
}

/// Finds a path through the cubes.
fn follow(task: &Task, cubes: &[Cube]) -> Result<Answer, Stop> {
    let (machine, mut solver, mut path) = (task.machine(), task.solver(), Unrolling::default());
    let length = cubes.len() - 1;
    solver.assert(path.at(machine.initial, 0));
    for (position, cube) in cubes.iter().enumerate() {
        let onward = if position < length { machine.step } else { machine.goal };
        solver.assert(path.at(Term::all(cube.iter().copied()) & onward, position));
    }
    if !task.is_possible(&mut solver, &[], None)? {
        return Err(Stop::Stuck("a counterexample to induction could not be followed".into()));
    }
    replay(task, &solver.model(), &mut path, length)
}
