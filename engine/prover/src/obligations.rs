//! The cases of a lemma's proof, and the search for a counterexample to each.

use polytick_ir::Term;
use polytick_search::{Budget, Exhausted};
use polytick_solver::{Answer, Doubt, External, Model, Solver};

use crate::binders::{Fresh, clauses};
use crate::family::{Family, Step};
use crate::ground::Grounder;

/// An outside solver gets this long for a case, so that one hard case leaves time for the others.
const EXTERNAL_SLICE: std::time::Duration = std::time::Duration::from_secs(2);

/// The locals of lemmas take the ids just above the family's, and those of obligations the rest.
pub(crate) const LEMMA_LOCALS: u32 = 1 << 20;

/// One thing that a proof has to show.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stage {
    Base,
    /// The step at this position keeps the lemma.
    Step(usize),
    /// The lemma holds inside a time step too.
    Inside,
    /// The start, or the step at this position, is well defined.
    Defined(Option<usize>),
}

/// A conjunction that must have no model.
#[derive(Clone)]
pub(crate) struct Obligation {
    /// The step is taken, and the lemma fails after it.
    pub(crate) failure: Term,
    /// The assumptions, the invariants and the declared ranges.
    pub(crate) background: Term,
    /// One for each lemma that may be assumed of the state before.
    pub(crate) hypotheses: Vec<Term>,
}

pub(crate) enum Attempt {
    /// With the positions of the hypotheses that were needed, and the rounds of instantiation.
    Closed { used: Vec<usize>, rounds: usize },
    /// A model of the obligation, or of its linear part; or neither.
    Open(Option<(Obligation, Model)>),
}

pub(crate) struct Examiner<'a> {
    pub(crate) family: &'a Family<'a>,
    pub(crate) budget: &'a Budget,
    pub(crate) external: Option<&'a External>,
}

impl Obligation {
    pub(crate) fn parts(&self) -> Vec<Term> {
        [self.failure, self.background].into_iter().chain(self.hypotheses.iter().copied()).collect()
    }
}

impl Examiner<'_> {
    fn step(&self, position: Option<usize>) -> &Step {
        position.map_or(&self.family.start, |position| &self.family.steps[position])
    }

    pub(crate) fn name(&self, stage: Stage) -> String {
        match stage {
            Stage::Base => self.family.start.name.clone(),
            Stage::Step(position) => self.family.steps[position].name.clone(),
            Stage::Inside => "inside a tick".into(),
            Stage::Defined(position) => format!("{} is defined", self.step(position).name),
        }
    }

    /// A goal must hold inside time steps too; what supports it need only hold where they end.
    pub(crate) fn stages(&self, is_goal: bool, is_well_defined: bool) -> Vec<Stage> {
        let steps = 0..self.family.steps.len();
        let inside = (is_goal && self.family.passage.as_ref().is_some_and(|passage| passage.hides_states))
            .then_some(Stage::Inside);
        let defined =
            [None].into_iter().chain(steps.clone().map(Some)).filter(|_| is_well_defined).map(Stage::Defined);
        [Stage::Base].into_iter().chain(steps.map(Stage::Step)).chain(inside).chain(defined).collect()
    }

    /// What would go wrong at a stage; `None` where the lemma is left as it is.
    fn failure(&self, stage: Stage, lemma: Term, fresh: &Fresh) -> Option<Term> {
        let failure = match (stage, &self.family.passage) {
            (Stage::Base, _) => self.family.start.facts & !self.family.start.change.apply(lemma),
            (Stage::Step(position), _) => {
                let step = &self.family.steps[position];
                step.facts & !Some(step.change.apply(lemma)).filter(|after| *after != lemma)?
            }
            (Stage::Inside, Some(passage)) => {
                let (inside, facts) = &passage.inside;
                let fails = |clause| {
                    passage
                        .at_all_times(clause, Term::bool(false), fresh)
                        .map_or_else(|| *facts & !inside.apply(clause), |holds| !holds)
                };
                Term::all([
                    passage.step.facts,
                    passage.step.change.apply(lemma),
                    Term::any(clauses(lemma).into_iter().map(fails)),
                ])
            }
            (Stage::Inside, None) => return None,
            (Stage::Defined(position), _) => self.step(position).fault,
        };
        (!failure.is_false()).then_some(failure)
    }

    /// The obligation after more and more rounds of instantiation; none if there is nothing to show.
    /// An item is `None` if the solver's language cannot express it.
    pub(crate) fn obligations(
        &self,
        stage: Stage,
        lemma: Term,
        hypotheses: &[Term],
        rounds: usize,
        mut visit: impl FnMut(Option<Obligation>) -> bool,
    ) {
        let family = self.family;
        let fresh = Fresh::from(family.first_free_local + LEMMA_LOCALS);
        let Some(failure) = self.failure(stage, lemma, &fresh) else { return };
        let is_start = matches!(stage, Stage::Base | Stage::Defined(None));
        let before = |condition: &Term| if is_start { Term::bool(true) } else { *condition };
        let given = [
            failure,
            family.assumptions
                & before(&(family.invariants.term & Term::now().ge(family.system.start_time.clone().into()))),
        ];
        let mut grounder = Grounder::new(
            family,
            &fresh,
            self.budget,
            &given.into_iter().chain(hypotheses.iter().map(before)).collect::<Vec<_>>(),
        );
        let mut previous = None;
        for _ in 0..rounds {
            let ground = grounder.round(1);
            let obligation = ground.as_ref().map(|parts| Obligation {
                failure: parts[0],
                background: parts[1] & parts[parts.len() - 1],
                hypotheses: parts[2..parts.len() - 1].to_vec(),
            });
            if previous.replace(ground.clone()) == Some(ground) || !visit(obligation) {
                return;
            }
        }
    }

    pub(crate) fn attempt(
        &self,
        stage: Stage,
        lemma: Term,
        hypotheses: &[Term],
        most_rounds: usize,
    ) -> Result<Attempt, Exhausted> {
        let (mut outcome, mut rounds) = (Attempt::Closed { used: Vec::new(), rounds: 0 }, 0);
        self.obligations(stage, lemma, hypotheses, most_rounds, |obligation| {
            rounds += 1;
            let attempt = obligation.map_or(Attempt::Open(None), |obligation| self.solve(obligation, rounds));
            // The first counterexample is the smallest.
            if rounds == 1 || matches!(attempt, Attempt::Closed { .. }) {
                outcome = attempt;
            }
            matches!(outcome, Attempt::Open(_))
        });
        self.budget.check().map(|()| outcome)
    }

    /// Whether one condition is known to imply another.
    pub(crate) fn implies(&self, stronger: Term, weaker: Term) -> bool {
        let fresh = Fresh::from(self.family.first_free_local + LEMMA_LOCALS);
        Grounder::new(self.family, &fresh, self.budget, &[!weaker, stronger])
            .round(1)
            .is_some_and(|parts| matches!(Solver::new(self.budget).check(&parts), Answer::Unsat))
    }

    fn solve(&self, obligation: Obligation, rounds: usize) -> Attempt {
        let mut solver = Solver::new(self.budget);
        solver.assert(obligation.failure);
        solver.assert(obligation.background);
        let positions = || {
            (0..obligation.hypotheses.len()).filter(|position| !obligation.hypotheses[*position].is_true())
        };
        match solver.check(&positions().map(|position| obligation.hypotheses[position]).collect::<Vec<_>>()) {
            Answer::Unsat => {
                let core = solver.core();
                Attempt::Closed {
                    used: positions()
                        .filter(|position| core.contains(&obligation.hypotheses[*position]))
                        .collect(),
                    rounds,
                }
            }
            Answer::Unknown(_)
                if self.external.is_some_and(|external| {
                    let slice = self.budget.within(EXTERNAL_SLICE);
                    matches!(external.refute(&obligation.parts(), &slice), Ok(Answer::Unsat))
                }) =>
            {
                Attempt::Closed { used: positions().collect(), rounds }
            }
            Answer::Sat | Answer::Unknown(Doubt::Nonlinear) => {
                Attempt::Open(Some((obligation, solver.model())))
            }
            Answer::Unknown(_) => Attempt::Open(None),
        }
    }
}
