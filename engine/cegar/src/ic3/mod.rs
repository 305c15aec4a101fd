//! IC3 with model-based projection.
//!
//! Frame k over-approximates the states that k steps reach, as a set of lemmas. A set of states that
//! leads to the goal is blocked in a frame by blocking its predecessors in the one before, and each
//! such refutation is widened into a lemma. No path is unrolled, and the abstraction is refined only
//! where a counterexample needs it. Once a frame equals the next, it is an inductive invariant.

mod cube;
mod frames;
mod generalise;
mod strengthen;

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

/// What lemmas are made of, besides the literals that projection gives.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Style {
    /// The model's own atoms, where they suffice. They are finitely many, so they cannot diverge.
    pub(crate) predicates: bool,
    /// Farkas combinations, which find relations that the model does not mention.
    pub(crate) interpolants: bool,
    /// Whether they need only be inductive over several steps.
    pub(crate) k_induction: bool,
}

/// States that all lead to the goal.
struct Obligation {
    cube: Cube,
    /// The obligation that each of them has a step into.
    successor: Option<usize>,
}

/// What comes of trying to block a cube in the last frame.
enum Outcome {
    /// This lemma of that frame excludes it.
    Blocked(Term),
    /// The cubes of a path from an initial state into it.
    Reached(Vec<Cube>),
}

struct Ic3<'a> {
    task: &'a Task<'a>,
    style: Style,
    frames: Frames<'a>,
    predicates: Predicates,
}

pub(crate) fn search(task: &Task, style: Style) -> Result<Answer, Stop> {
    let predicates = if style.predicates { Predicates::of(task.machine()) } else { Predicates::default() };
    let mut ic3 = Ic3 { task, style, frames: Frames::new(task), predicates };
    if style.predicates {
        ic3.frames.try_as_invariants(&ic3.predicates)?;
    }
    if style.k_induction {
        return ic3.strengthen();
    }
    loop {
        if let Some(cubes) = ic3.block_goal()? {
            return follow(task, &cubes);
        }
        if let Some(lemmas) = ic3.frames.advance()? {
            return conclude(task, lemmas, Vec::new(), 0);
        }
    }
}

impl Ic3<'_> {
    /// States around that of the model, each of which satisfies the formula for some step.
    fn cube_around(&self, model: &Model, formula: Term) -> Cube {
        let literals = project(model, formula, &|leaf| leaf.mentions(Leaves::NEXT.and(Leaves::LOCAL)));
        cube::normal(self.predicates.holding_in(model).chain(literals))
    }

    /// Blocks the goal in the last frame, or gives the cubes of a path into it.
    fn block_goal(&mut self) -> Result<Option<Vec<Cube>>, Stop> {
        while let Some(model) = self.frames.goal_state()? {
            if let Outcome::Reached(cubes) = self.block(self.cube_around(&model, self.task.machine().goal))? {
                return Ok(Some(cubes));
            }
        }
        Ok(None)
    }

    fn block(&mut self, cube: Cube) -> Result<Outcome, Stop> {
        let top = self.frames.top();
        let mut obligations = vec![Obligation { cube, successor: None }];
        let mut queue = BinaryHeap::from([(Reverse(top), 0)]);
        loop {
            let (Reverse(level), at) = queue.pop().expect("the first obligation is the last to go");
            let cube = &obligations[at].cube;
            let (lemma, blocked_in) = match self.frames.blocker(cube).filter(|(_, known)| *known >= level) {
                Some(known) => known,
                None => match self.frames.entry(cube, level)? {
                    Entry::Blocked(core) => self.learn(core, level)?,
                    Entry::Initial => {
                        let chain = std::iter::successors(Some(at), |at| obligations[*at].successor);
                        return Ok(Outcome::Reached(chain.map(|at| obligations[at].cube.clone()).collect()));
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
            if at == 0 {
                return Ok(Outcome::Blocked(lemma));
            }
            if blocked_in < top {
                queue.push((Reverse(blocked_in + 1), at));
            }
        }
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
