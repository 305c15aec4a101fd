//! The loop that grows and prunes a set of lemmas until they are inductive together.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use ahash::AHashSet;
use polytick_ir::{Claim, Property, Span, System, Term};
use polytick_search::Exhausted;
use polytick_solver::Model;

use crate::binders::Fresh;
use crate::cubes::Cube;
use crate::falsify::Falsifier;
use crate::obligations::{Attempt, Examiner, LEMMA_LOCALS, Obligation, Stage};
use crate::samples::Samples;

/// The most lemmas that are drawn from counterexamples to induction, in all and for one guess.
const MAX_CUBES: usize = 60;
const MAX_REPAIRS: usize = 6;

/// The most guesses from one counterexample that small instances are searched for, and for how long.
const MAX_GUESSES: usize = 12;
const GUESS_TIME: Duration = Duration::from_millis(15);

/// How a lemma came to be in the set, which says how hard to try to keep it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Source {
    /// The property at this position.
    Goal(usize),
    /// The property at this position, which is taken on trust.
    Assumed(usize),
    /// A guess that is dropped as soon as it fails.
    Simple,
    /// A guess that is worth further lemmas.
    Promising,
}

/// A stage that is closed: the lemmas that it needs, and the rounds of instantiation.
#[derive(Clone)]
pub(crate) struct Closed {
    pub(crate) uses: Vec<usize>,
    pub(crate) rounds: usize,
}

/// A stage that is not.
pub(crate) struct Stuck {
    pub(crate) stage: Stage,
    pub(crate) counterexample: Option<(Obligation, Model)>,
}

#[derive(Clone)]
pub(crate) struct Lemma {
    pub(crate) condition: Term,
    pub(crate) source: Source,
    pub(crate) is_active: bool,
    pub(crate) stages: Vec<(Stage, Option<Closed>)>,
    repairs: usize,
}

/// Lemmas are named by their position, and stay in the list when they are dropped.
#[derive(Clone)]
pub(crate) struct Lemmas<'a> {
    pub(crate) examiner: &'a Examiner<'a>,
    falsifier: &'a Falsifier<'a>,
    pub(crate) all: Vec<Lemma>,
}

/// What finds new lemmas.
pub(crate) struct Inventor<'a> {
    pub(crate) instances: &'a [System],
    pub(crate) samples: Samples,
    pub(crate) cubes: usize,
}

impl<'a> Lemmas<'a> {
    pub(crate) fn new(examiner: &'a Examiner<'a>, falsifier: &'a Falsifier<'a>) -> Lemmas<'a> {
        Lemmas { examiner, falsifier, all: Vec::new() }
    }

    pub(crate) fn add(&mut self, condition: Term, source: Source) {
        let properties = &self.examiner.family.system.properties;
        let stages = match source {
            Source::Assumed(_) => Vec::new(),
            Source::Goal(goal) => {
                self.examiner.stages(true, matches!(properties[goal].claim, Claim::WellDefined))
            }
            _ if condition.is_true() || self.has_tried(condition) => return,
            _ => self.examiner.stages(false, false),
        };
        self.all.push(Lemma {
            condition,
            source,
            is_active: true,
            stages: stages.into_iter().map(|stage| (stage, None)).collect(),
            repairs: 0,
        });
    }

    fn has_tried(&self, condition: Term) -> bool {
        self.all.iter().any(|lemma| lemma.condition == condition)
    }

    pub(crate) fn active(&self) -> Vec<usize> {
        (0..self.all.len()).filter(|position| self.all[*position].is_active).collect()
    }

    /// Also reopens every stage that leaned on it.
    fn drop_lemma(&mut self, position: usize) {
        self.all[position].is_active = false;
        for (_, closed) in self.all.iter_mut().flat_map(|lemma| &mut lemma.stages) {
            closed.take_if(|closed| closed.uses.contains(&position));
        }
    }

    /// Tries the open stages of the active lemmas, in parallel, each lemma up to its first failure.
    fn examine(&mut self) -> Result<Vec<(usize, Stuck)>, Exhausted> {
        let (examiner, active) = (self.examiner, self.active());
        let hypotheses: Vec<_> = active.iter().map(|position| self.all[*position].condition).collect();
        let stuck = Mutex::new(Vec::new());
        self.falsifier.crew.for_each(
            self.all.iter_mut().enumerate().filter(|(_, lemma)| lemma.is_active),
            |(position, lemma)| {
                let rounds = if lemma.source == Source::Simple { 1 } else { 2 };
                for (stage, closed) in lemma.stages.iter_mut().filter(|(_, closed)| closed.is_none()) {
                    match examiner.attempt(*stage, lemma.condition, &hypotheses, rounds) {
                        Ok(Attempt::Closed { used, rounds }) => {
                            *closed =
                                Some(Closed { uses: used.into_iter().map(|at| active[at]).collect(), rounds })
                        }
                        Ok(Attempt::Open(counterexample)) => {
                            return stuck
                                .lock()
                                .unwrap_or_else(PoisonError::into_inner)
                                .push((position, Stuck { stage: *stage, counterexample }));
                        }
                        Err(_) => return,
                    }
                }
            },
        );
        let mut stuck = stuck.into_inner().unwrap_or_else(PoisonError::into_inner);
        stuck.sort_by_key(|(position, _)| *position);
        let is_unfinished = |position: &usize| {
            self.all[*position].stages.iter().any(|(_, closed)| closed.is_none())
                && stuck.iter().all(|(own, _)| own != position)
        };
        if active.iter().any(is_unfinished) { Err(examiner.budget.reason_to_stop()) } else { Ok(stuck) }
    }

    /// Ends with every stage of every active lemma closed, and gives the goals that had to go.
    pub(crate) fn settle(
        &mut self,
        mut inventor: Option<&mut Inventor>,
    ) -> Result<Vec<(usize, Stuck)>, Exhausted> {
        let mut lost = Vec::new();
        loop {
            let mut stuck = self.examine()?;
            let simple: Vec<_> = stuck
                .iter()
                .map(|(position, _)| *position)
                .filter(|position| self.all[*position].source == Source::Simple)
                .collect();
            if !simple.is_empty() {
                simple.into_iter().for_each(|position| self.drop_lemma(position));
                continue;
            }
            // The newest first: what a goal lacks may be just what that guess is still lacking.
            let Some((position, failure)) = stuck.pop() else { return Ok(lost) };
            match inventor.as_deref_mut().and_then(|inventor| self.repair(position, &failure, inventor)) {
                Some(condition) => self.add(condition, Source::Promising),
                None => {
                    self.drop_lemma(position);
                    lost.extend(
                        matches!(self.all[position].source, Source::Goal(_)).then_some((position, failure)),
                    );
                }
            }
        }
    }

    /// A new lemma that excludes the counterexample, and that small instances do not refute.
    fn repair(&mut self, position: usize, failure: &Stuck, inventor: &mut Inventor) -> Option<Term> {
        let (obligation, model) = failure
            .counterexample
            .as_ref()
            .filter(|_| !matches!(failure.stage, Stage::Base | Stage::Defined(None)))?;
        let lemma = &mut self.all[position];
        lemma.repairs += 1;
        inventor.cubes += 1;
        if inventor.cubes > MAX_CUBES || (lemma.repairs > MAX_REPAIRS && lemma.source == Source::Promising) {
            return None;
        }
        let family = self.examiner.family;
        let fresh = Fresh::from(family.first_free_local + 2 * LEMMA_LOCALS);
        let mut cube = Cube::new(family, obligation.failure, model, &fresh)?;
        let mut refuted = AHashSet::new();
        for _ in 0..MAX_GUESSES {
            let guess = cube
                .lemmas(&inventor.samples, &fresh, family.first_free_local)
                .find(|guess| !self.has_tried(*guess) && !refuted.contains(guess))?;
            let claim = Claim::Always { condition: guess.into(), premise: None };
            let asked = [Property { name: "guess".into(), claim, span: Span::default() }];
            let Ok(Some(Some(trace))) =
                self.falsifier.traces(inventor.instances, &asked, GUESS_TIME).map(|mut traces| traces.pop())
            else {
                return Some(guess);
            };
            refuted.insert(guess);
            trace.states().for_each(|state| inventor.samples.add(state.clone()));
        }
        None
    }

    /// The lemmas that these lean on, directly or not, and themselves.
    pub(crate) fn support(&self, roots: impl IntoIterator<Item = usize>) -> Vec<usize> {
        let mut found: Vec<_> = roots.into_iter().collect();
        let mut at = 0;
        while let Some(&position) = found.get(at) {
            for used in self.all[position]
                .stages
                .iter()
                .filter_map(|(_, closed)| closed.as_ref())
                .flat_map(|closed| &closed.uses)
            {
                found.extend((!found.contains(used)).then_some(*used));
            }
            at += 1;
        }
        found
    }

    /// Drops guesses for as long as the goals can do without them. Running out of time ends that early.
    pub(crate) fn minimise(&mut self) {
        let is_guess = |lemma: &Lemma| matches!(lemma.source, Source::Simple | Source::Promising);
        let mut needed = AHashSet::new();
        loop {
            let support =
                self.support(self.active().into_iter().filter(|position| !is_guess(&self.all[*position])));
            self.active()
                .into_iter()
                .filter(|position| !support.contains(position))
                .for_each(|position| self.drop_lemma(position));
            let Some(guess) = self
                .active()
                .into_iter()
                .rfind(|position| is_guess(&self.all[*position]) && needed.insert(*position))
            else {
                return;
            };
            let mut without = self.clone();
            without.drop_lemma(guess);
            match without.settle(None) {
                Ok(lost) if lost.is_empty() => *self = without,
                Ok(_) => {}
                Err(_) => return,
            }
        }
    }
}
