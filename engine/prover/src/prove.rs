//! Falsify first, then try induction, then look for the lemmas that are missing.

use std::time::Duration;

use polytick_ir::{Checked, Claim, Remark, Span, System, Term, Trace};
use polytick_search::{Budget, Crew};
use polytick_solver::External;

use crate::binders::Fresh;
use crate::candidates::{aged_guards, simple, strengthenings};
use crate::falsify::{Falsifier, instances, open_sizes};
use crate::family::Family;
use crate::lemmas::{Inventor, Lemmas, Source};
use crate::obligations::{Examiner, LEMMA_LOCALS};
use crate::samples::Samples;
use crate::score::{LemmaScore, OpenCase};

/// How many sizes are searched, and for how long: before any proof is tried, and after all have failed.
const FIRST_LOOK: (i64, Duration) = (3, Duration::from_millis(40));
const SECOND_LOOK: (i64, Duration) = (4, Duration::from_millis(500));

/// The part of a time limit that the search for lemmas may use.
const INFERENCE_SHARE: f64 = 0.6;

/// How to prove.
pub struct Job<'a> {
    /// The threads.
    pub crew: &'a Crew,
    /// The limits.
    pub budget: &'a Budget,
    /// Whether lemmas may be added to the stated ones.
    pub infer: bool,
    /// The positions of the properties that are taken on trust.
    pub assumed: Vec<usize>,
    /// A solver to confirm the obligations in place of the embedded one.
    pub external: Option<&'a External>,
}

/// What is known about the states that refute a property, or witness a `reachable` query.
#[derive(Clone, Debug)]
pub enum Standing {
    /// No run of well-defined steps reaches one, at any size; if these assumed properties hold.
    Never(Vec<String>),
    /// It was taken on trust, and no small instance refutes it.
    Assumed,
    /// This replayed run ends in one. The open sizes have these values in it.
    Reached(Box<Trace>, Vec<(String, String)>),
    /// Undecided: why, and the case at which induction stopped.
    Open(Remark, Option<OpenCase>),
}

/// The result of [`prove`].
#[derive(Clone, Debug, Default)]
pub struct Proof {
    /// For each property of the system.
    pub standings: Vec<Standing>,
    /// The lemmas that are inductive together, with their cases.
    pub score: Vec<LemmaScore>,
}

struct Prover<'a, 'l> {
    system: &'a System,
    job: &'a Job<'a>,
    falsifier: Falsifier<'a>,
    standings: Vec<Option<Standing>>,
    listener: &'a mut (dyn FnMut(usize, &Standing) + 'l),
}

/// Proves the system's properties for every value of its open constants. `listener` hears of each
/// trace as it is found. An error is one in the model.
pub fn prove(
    system: &System,
    job: &Job,
    listener: &mut dyn FnMut(usize, &Standing),
) -> Result<Proof, Remark> {
    let mut prover = Prover::new(system, job, listener)?;
    prover.falsify(FIRST_LOOK)?;
    let wants_proof =
        |goal: usize| prover.standings[goal].is_none() && system.properties[goal].condition().is_some();
    let is_all_refuted =
        prover.standings.iter().any(Option::is_some) && !(0..system.properties.len()).any(wants_proof);
    let score = prover.settle_all(job.infer && !is_all_refuted);
    if !is_all_refuted && prover.standings.iter().any(|standing| matches!(standing, Some(Standing::Open(..))))
    {
        prover.falsify(SECOND_LOOK)?;
    }
    Ok(Proof { standings: prover.standings.into_iter().flatten().collect(), score })
}

/// As [`prove`], but no property is searched for a trace, so a false one stays open.
pub fn induct(system: &System, job: &Job) -> Result<Proof, Remark> {
    let mut unheard = |_, _: &Standing| {};
    let mut prover = Prover::new(system, job, &mut unheard)?;
    let score = prover.settle_all(job.infer);
    Ok(Proof { standings: prover.standings.into_iter().flatten().collect(), score })
}

impl<'a, 'l> Prover<'a, 'l> {
    fn new(
        system: &'a System,
        job: &'a Job<'a>,
        listener: &'a mut (dyn FnMut(usize, &Standing) + 'l),
    ) -> Result<Self, Remark> {
        let mut assumed = job.assumed.iter().map(|goal| &system.properties[*goal]);
        if let Some(other) = assumed.find(|property| !matches!(property.claim, Claim::Always { .. })) {
            return Err(Remark::new(
                other.span,
                format!("`{}` is no lemma, so it cannot be assumed", other.name),
            ));
        }
        let falsifier = Falsifier { crew: job.crew, budget: job.budget };
        Ok(Prover { system, job, falsifier, standings: vec![None; system.properties.len()], listener })
    }

    /// Gives a standing to each property that has none.
    fn settle_all(&mut self, infer: bool) -> Vec<LemmaScore> {
        let (score, reason) = match Family::new(self.system).and_then(|family| self.induct(&family, infer)) {
            Ok(score) => (score, Remark::new(Span::default(), "induction decides only conditions on states")),
            Err(reason) => (Vec::new(), reason),
        };
        for standing in &mut self.standings {
            standing.get_or_insert_with(|| Standing::Open(reason.clone(), None));
        }
        score
    }

    fn falsify(&mut self, (sizes, time): (i64, Duration)) -> Result<(), Remark> {
        let system = self.system;
        let open: Vec<_> = (0..self.standings.len())
            .filter(|goal| matches!(self.standings[*goal], None | Some(Standing::Open(..))))
            .collect();
        let properties: Vec<_> = open.iter().map(|goal| system.properties[*goal].clone()).collect();
        for (goal, trace) in
            open.into_iter().zip(self.falsifier.traces(&instances(system, sizes), &properties, time)?)
        {
            let Some(trace) = trace else { continue };
            let size = |id: polytick_ir::VarId| {
                Some((
                    system.variable(id).full_name(),
                    trace.initial.values[id.index()].as_number()?.to_string(),
                ))
            };
            let sizes = open_sizes(system).into_iter().filter_map(size).collect();
            (self.listener)(goal, self.standings[goal].insert(Standing::Reached(Box::new(trace), sizes)));
        }
        Ok(())
    }

    /// What must hold in every reachable state for no state to answer the property.
    fn claim(&self, family: &Family, goal: usize) -> Option<Term> {
        let properties = &self.system.properties;
        Some(family.fixed(match &properties[goal].claim {
            Claim::Always { condition, .. } => condition.term,
            Claim::Reachable(condition) => !condition.term,
            Claim::WellDefined => {
                Term::all(properties.iter().filter_map(|property| property.condition()).map(Checked::defined))
            }
            Claim::DeadlockFree | Claim::TimelockFree | Claim::Temporal(_) => return None,
        }))
    }

    fn induct(&mut self, family: &Family, infer: bool) -> Result<Vec<LemmaScore>, Remark> {
        let plain = |message: String| Remark::new(Span::default(), message);
        let examiner = Examiner { family, budget: self.job.budget, external: self.job.external };
        // Inference leaves time to confirm what it has found.
        let time = self.job.budget.remaining().map_or(Duration::MAX, |left| left.mul_f64(INFERENCE_SHARE));
        let hurried = Examiner { budget: &self.job.budget.within(time), ..examiner };
        let mut stated = Lemmas::new(&examiner, &self.falsifier);
        for goal in (0..self.standings.len()).filter(|goal| self.standings[*goal].is_none()) {
            let source =
                if self.job.assumed.contains(&goal) { Source::Assumed(goal) } else { Source::Goal(goal) };
            self.claim(family, goal).into_iter().for_each(|claim| stated.add(claim, source));
        }
        let mut lemmas = stated.clone();
        let mut lost = lemmas.settle(None).map_err(|exhausted| plain(exhausted.to_string()))?;
        let mut known_true = Vec::new();
        if !lost.is_empty() {
            let mut richer = stated.clone();
            richer.examiner = &hurried;
            let goals: Vec<_> = lost.iter().map(|(position, _)| *position).collect();
            match self.invent(family, &mut richer, &goals) {
                Ok(still_lost) if infer => (lemmas, lost) = (richer, still_lost),
                // Each proof leans on `well_defined`.
                Ok(still_lost) if !still_lost.iter().any(|(at, _)| self.is_well_defined(&richer, *at)) => {
                    known_true = richer.active()
                }
                _ => {}
            }
        }
        lemmas.minimise();
        lemmas.examiner = &examiner;
        let score = lemmas.score(self.job.crew).map_err(plain)?;
        for (position, stuck) in &lost {
            if let Source::Goal(goal) = lemmas.all[*position].source {
                let case = examiner.open_case(stuck, known_true.contains(position));
                let limit = hurried
                    .budget
                    .check()
                    .err()
                    .map(|exhausted| format!("{exhausted}; "))
                    .unwrap_or_default();
                let reason = Remark::new(
                    self.system.properties[goal].span,
                    format!("{limit}the proof case `{}` is open", case.name),
                );
                self.standings[goal] = Some(Standing::Open(reason, Some(case)));
            }
        }
        for (position, _) in &score {
            let trusted =
                lemmas.support([*position]).into_iter().filter_map(|used| match lemmas.all[used].source {
                    Source::Assumed(goal) => Some(self.system.properties[goal].name.clone()),
                    _ => None,
                });
            match lemmas.all[*position].source {
                Source::Goal(goal) => self.standings[goal] = Some(Standing::Never(trusted.collect())),
                Source::Assumed(goal) => self.standings[goal] = Some(Standing::Assumed),
                Source::Simple | Source::Promising => {}
            }
        }
        Ok(score.into_iter().map(|(_, lemma)| lemma).collect())
    }

    fn is_well_defined(&self, lemmas: &Lemmas, position: usize) -> bool {
        let claim = |goal: usize| &self.system.properties[goal].claim;
        matches!(lemmas.all[position].source, Source::Goal(goal) if matches!(claim(goal), Claim::WellDefined))
    }

    fn invent(
        &self,
        family: &Family,
        lemmas: &mut Lemmas,
        goals: &[usize],
    ) -> Result<Vec<(usize, crate::lemmas::Stuck)>, polytick_search::Exhausted> {
        let small = instances(self.system, FIRST_LOOK.0);
        let samples = Samples::of(&small, self.job.budget);
        let fresh = Fresh::from(family.first_free_local + LEMMA_LOCALS / 2);
        let promising: Vec<_> = goals
            .iter()
            .flat_map(|goal| strengthenings(lemmas.examiner, lemmas.all[*goal].condition, &fresh))
            .chain(aged_guards(family, &samples))
            .collect();
        for (guesses, source) in
            [(simple(family, &samples, &fresh), Source::Simple), (promising, Source::Promising)]
        {
            guesses
                .into_iter()
                .filter(|guess| samples.satisfy(*guess))
                .for_each(|guess| lemmas.add(guess, source));
        }
        lemmas.settle(Some(&mut Inventor { instances: &small, samples, cubes: 0 }))
    }
}
