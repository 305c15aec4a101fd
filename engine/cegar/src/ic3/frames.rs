//! The frames of IC3, in one incremental solver.
//!
//! Each frame has a literal that switches its lemmas on, and those of the later frames. The step
//! relation may also restart in an initial state, so one query decides both whether a cube is
//! entered by a step and whether it is initial, and its core respects both.

use ahash::AHashMap;
use polytick_ir::{Local, Term, Type};
use polytick_solver::{Model, Solver};

use super::cube::{Cube, Predicates, clause, covers, is_overgrown};
use crate::machine::primed;
use crate::task::{Stop, Task};
use crate::turns::lock;

/// The level of a lemma that holds in every frame.
const FOREVER: usize = usize::MAX;

/// The solver is built afresh after this many queries, to shed the atoms of cubes that are gone.
const QUERIES_PER_SOLVER: usize = 1000;

/// How a cube can be entered in a frame.
pub(super) enum Entry {
    /// Not at all, and these of its literals are enough for that.
    Blocked(Cube),
    Initial,
    /// From the state of [`Frames::model`], in the frame before.
    Step,
}

/// A cube that no state of the frames up to `level` is in.
struct Lemma {
    cube: Cube,
    clause: Term,
    level: usize,
    /// A step from its last frame into the cube, which need not be looked for again while it is there.
    obstacle: Option<Model>,
}

pub(super) struct Frames<'a> {
    task: &'a Task<'a>,
    solver: Solver,
    queries: usize,
    lemmas: Vec<Lemma>,
    top: usize,
    /// How many of the shared invariants are among the lemmas.
    imported: usize,
    /// For each literal met so far, its negation and its primed form, which are slow to build.
    forms: AHashMap<Term, (Term, Term)>,
}

impl<'a> Frames<'a> {
    pub(super) fn new(task: &'a Task<'a>) -> Frames<'a> {
        let mut frames = Frames {
            task,
            solver: task.solver(),
            queries: 0,
            lemmas: Vec::new(),
            top: 0,
            imported: 0,
            forms: AHashMap::new(),
        };
        frames.fill_solver();
        frames
    }

    pub(super) fn top(&self) -> usize {
        self.top
    }

    /// That of the last query, if it had one.
    pub(super) fn model(&self) -> Model {
        self.solver.model()
    }

    fn switch(&self, number: usize) -> Term {
        Local { id: self.task.steps.instance.local_count + number as u32, ty: Type::bool() }.into()
    }

    fn restart(&self) -> Term {
        self.switch(0)
    }

    fn active(&self, level: usize) -> Term {
        if level == FOREVER { Term::bool(true) } else { self.switch(level + 1) }
    }

    fn fill_solver(&mut self) {
        let (machine, restart) = (self.task.machine(), self.restart());
        let steps = [restart | machine.onward(), restart.implies(primed(machine.initial))];
        let start = [machine.constraint, self.active(0).implies(machine.initial)];
        let chain = (0..self.top).map(|level| self.active(level).implies(self.active(level + 1)));
        let lemmas = self.lemmas.iter().map(|lemma| self.active(lemma.level).implies(lemma.clause));
        let all: Vec<_> = steps.into_iter().chain(start).chain(chain).chain(lemmas).collect();
        all.into_iter().for_each(|formula| self.solver.assert(formula));
    }

    fn ask(&mut self, level: usize, assumptions: &[Term], clause: Option<&[Term]>) -> Result<bool, Stop> {
        self.queries += 1;
        if self.queries.is_multiple_of(QUERIES_PER_SOLVER) {
            self.solver = self.task.solver();
            self.fill_solver();
        }
        let frame =
            [self.active(level)].into_iter().chain(level.checked_sub(1).map(|below| !self.active(below)));
        let assumptions: Vec<_> = frame.chain(assumptions.iter().copied()).collect();
        self.task.is_possible(&mut self.solver, &assumptions, clause)
    }

    /// A state of the last frame that is in the goal.
    pub(super) fn goal_state(&mut self) -> Result<Option<Model>, Stop> {
        Ok(self.ask(self.top, &[self.restart(), self.task.machine().goal], None)?.then(|| self.model()))
    }

    /// How the cube is entered in a frame, from outside it. In frame 0 that is only by being initial.
    pub(super) fn entry(&mut self, cube: &[Term], level: usize) -> Result<Entry, Stop> {
        if cube.iter().copied().any(is_overgrown) {
            return Err(Stop::Stuck("the numbers in the lemmas grow without bound".into()));
        }
        let restart = self.restart();
        let forms =
            |literal: &Term| *self.forms.entry(*literal).or_insert_with(|| (!*literal, primed(*literal)));
        let (mut outside, after): (Vec<_>, Vec<_>) = cube.iter().map(forms).unzip();
        if level == 0 {
            outside.clear();
        }
        outside.push(restart);
        if self.ask(level.saturating_sub(1), &after, Some(&outside))? {
            return Ok(if self.model().holds(restart) { Entry::Initial } else { Entry::Step });
        }
        let core = self.solver.core();
        let needed = cube.iter().zip(after).filter(|(_, after)| core.contains(after));
        Ok(Entry::Blocked(needed.map(|(literal, _)| *literal).collect()))
    }

    /// All that [`Frames::entry`] assumes of the step that it has just found, but for where it ends.
    pub(super) fn premises(&self, model: &Model, level: usize) -> Term {
        let machine = self.task.machine();
        if model.holds(self.restart()) {
            return primed(machine.initial);
        }
        let lemmas = self.lemmas.iter().filter(|lemma| lemma.level >= level - 1).map(|lemma| lemma.clause);
        machine.onward() & if level == 1 { machine.initial } else { Term::all(lemmas) }
    }

    /// The last frame in which one lemma alone excludes the cube.
    pub(super) fn blocking_level(&self, cube: &[Term]) -> Option<usize> {
        self.lemmas.iter().filter(|lemma| covers(&lemma.cube, cube)).map(|lemma| lemma.level).max()
    }

    /// Excludes a cube from the frames up to `level`.
    pub(super) fn add(&mut self, cube: Cube, level: usize) {
        self.lemmas.retain(|old| old.level > level || !covers(&cube, &old.cube));
        for old in self.lemmas.iter_mut().filter(|old| old.level <= level) {
            old.obstacle.take_if(|model| cube.iter().all(|literal| model.holds(*literal)));
        }
        let clause = clause(&cube);
        self.solver.assert(self.active(level).implies(clause));
        self.lemmas.push(Lemma { cube, clause, level, obstacle: None });
    }

    /// Opens a new frame and moves lemmas forward. Gives an invariant that excludes the goal, if
    /// that empties a frame.
    pub(super) fn advance(&mut self) -> Result<Option<Vec<Term>>, Stop> {
        self.solver.assert(self.active(self.top).implies(self.active(self.top + 1)));
        self.top += 1;
        for level in 1..self.top {
            while let Some(at) = self.lemmas.iter().position(|l| l.level == level && l.obstacle.is_none()) {
                match self.entry(&self.lemmas[at].cube.clone(), level + 1)? {
                    Entry::Blocked(core) => self.add(core, level + 1),
                    _ => self.lemmas[at].obstacle = Some(self.model()),
                }
            }
            if self.lemmas.iter().all(|lemma| lemma.level != level) {
                let later = self.lemmas.iter().filter(|lemma| lemma.level > level);
                return Ok(Some(later.map(|lemma| lemma.clause).collect()));
            }
        }
        self.import_invariants();
        let last = self.lemmas.iter().filter(|lemma| lemma.level == self.top);
        self.publish_invariants(last.map(|lemma| lemma.cube.clone()).collect())?;
        Ok(None)
    }

    /// Takes in the invariants that any search has found.
    fn import_invariants(&mut self) {
        let news = lock(&self.task.question.invariants)[self.imported..].to_vec();
        self.imported += news.len();
        for invariant in news {
            let cube: Cube = invariant.disjuncts().map(|literal| !literal).collect();
            if self.blocking_level(&cube) != Some(FOREVER) {
                self.add(cube, FOREVER);
            }
        }
    }

    /// Finds the predicates that keep their initial value.
    pub(super) fn try_as_invariants(&mut self, predicates: &Predicates) -> Result<(), Stop> {
        if self.ask(0, &[self.restart()], None)? {
            let all = Term::variables(self.task.machine().variables.iter().copied());
            self.publish_invariants(
                predicates.holding_in(&self.model(), &all).map(|literal| vec![!literal]).collect(),
            )?;
        }
        Ok(())
    }

    /// Excludes for good the most cubes that no step enters from outside them all, as Houdini does.
    /// Some initial state must be in none.
    fn publish_invariants(&mut self, cubes: Vec<Cube>) -> Result<(), Stop> {
        let mut lemmas: Vec<_> =
            cubes.iter().map(|cube| clause(cube)).map(|lemma| (lemma, !primed(lemma))).collect();
        while !lemmas.is_empty() {
            let (assumed, entered): (Vec<_>, Vec<_>) = lemmas.iter().copied().unzip();
            if !self.ask(self.top + 1, &assumed, Some(&entered))? {
                break;
            }
            let model = self.model();
            lemmas.retain(|(_, entered)| !model.holds(*entered));
        }
        lock(&self.task.question.invariants).extend(lemmas.iter().map(|(lemma, _)| *lemma));
        self.import_invariants();
        Ok(())
    }
}
