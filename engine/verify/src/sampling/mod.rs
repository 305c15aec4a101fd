//! Runs the explicit engine, once or at several steps.

mod refine;
mod verdict;

use std::time::Duration;

use polytick_explicit::{Ending, Findings, Goal, Job, StepSize, search};
use polytick_ir::{Num, Property, Remark, Role, System, Type, TypeKind};
use polytick_search::{Budget, Crew, Exhausted};

use crate::{Engine, Outcome, Report, Settings, Stats};

/// How long `auto` searches a model that may have infinitely many states, unless a time-out is set.
const AUTO_BUDGET: Duration = Duration::from_secs(10);

/// One search, with what it was allowed.
struct Attempt {
    step: StepSize,
    findings: Findings,
    /// Whether it was `auto` that cut it short, so that what it finished is a scope of its own.
    was_cut: bool,
}

struct Sampling<'a> {
    system: &'a System,
    settings: &'a Settings,
    crew: Crew,
    insist_on_well_defined: bool,
    /// For each property, its outcome once it has traces.
    answered: Vec<Option<Outcome>>,
}

/// The last property is `well_defined`. `answered` has the outcome of each that has traces already.
pub(crate) fn check(
    system: &System,
    settings: &Settings,
    insist_on_well_defined: bool,
    answered: Vec<Option<Outcome>>,
    on_outcome: &mut dyn FnMut(&Outcome),
) -> Result<Report, Remark> {
    let crew = Crew::new(settings.threads.get());
    let mut sampling = Sampling { system, settings, crew, insist_on_well_defined, answered };
    let is_auto = settings.engine == Engine::Auto && !sampling.is_asked();
    let step = step_of(settings);
    let allowance = settings.budget.remaining().map_or(AUTO_BUDGET, |timeout| timeout.mul_f64(0.9));
    let attempt = match (is_auto, system.is_timed()) {
        (true, true) => sampling.refine(allowance, on_outcome)?,
        (true, false) if !is_finite(system) => sampling.attempt(step, Some(allowance), on_outcome)?,
        _ => sampling.attempt(step, None, on_outcome)?,
    };
    let outcomes = (0..system.properties.len()).map(|goal| sampling.outcome(goal, &attempt)).collect();
    let Findings { warnings, states, transitions, reductions, .. } = attempt.findings;
    Ok(Report {
        outcomes,
        warnings,
        score: Vec::new(),
        stats: Stats { states, transitions, reductions, ..Stats::default() },
    })
}

/// The step that was asked for, or 1.
pub(crate) fn step_of(settings: &Settings) -> StepSize {
    settings.step.clone().unwrap_or(StepSize::Fixed(Num::ONE))
}

/// How time is sampled, if the system is timed.
pub(crate) fn scope_of(system: &System, settings: &Settings, step: &StepSize) -> Vec<(String, String)> {
    let before = settings.before.iter().map(|before| ("before".into(), before.to_string()));
    [("step".into(), step.to_string())].into_iter().chain(before).filter(|_| system.is_timed()).collect()
}

/// What a search for one property alone says of it and, if it knows of no fault, of `well_defined`.
pub(crate) fn outcomes_of_one(
    system: &System,
    property: &Property,
    settings: &Settings,
    mut findings: Findings,
) -> [Outcome; 2] {
    let properties = vec![property.clone(), system.properties[system.properties.len() - 1].clone()];
    let system = &System { properties, ..system.clone() };
    let mut sampling = Sampling {
        system,
        settings,
        crew: Crew::new(1),
        insist_on_well_defined: false,
        answered: vec![None; 2],
    };
    let (step, traces) = (step_of(settings), &findings.goals[0].traces);
    sampling.answered[0] =
        (!traces.is_empty()).then(|| sampling.answer(property, traces, scope_of(system, settings, &step)));
    findings.goals.push(Goal::default());
    let was_cut = findings.ending == Ending::Exhausted(Exhausted::Time) && settings.budget.check().is_ok();
    let attempt = Attempt { step, findings, was_cut };
    [0, 1].map(|goal| sampling.outcome(goal, &attempt))
}

/// Whether the declared types leave an untimed system finitely many states.
pub(crate) fn is_finite(system: &System) -> bool {
    fn has_finitely_many(ty: Type) -> bool {
        let mut parts = ty
            .constructors()
            .iter()
            .flat_map(|form| &form.fields)
            .map(|(_, field)| *field)
            .chain(ty.element());
        match ty.kind() {
            TypeKind::Number { integer, low, high } => *integer && low.is_some() && high.is_some(),
            TypeKind::Seq { limit: None, .. } => false,
            _ => parts.all(has_finitely_many),
        }
    }
    system.variables.iter().all(|variable| variable.role == Role::Constant || has_finitely_many(variable.ty))
}

impl Sampling<'_> {
    fn is_asked(&self) -> bool {
        self.settings.step.is_some() || self.settings.before.is_some()
    }

    fn is_answered(&self) -> bool {
        let (well_defined, others) = self.answered.split_last().expect("`well_defined` is a property");
        others.iter().all(Option::is_some) && (well_defined.is_some() || !self.insist_on_well_defined)
    }

    /// Searches for the properties that have no traces yet, for at most `time`.
    fn attempt(
        &mut self,
        step: StepSize,
        time: Option<Duration>,
        on_outcome: &mut dyn FnMut(&Outcome),
    ) -> Result<Attempt, Remark> {
        let settings = self.settings;
        let budget: Budget = time.map_or(settings.budget.clone(), |time| settings.budget.within(time));
        let job = Job {
            before: settings.before.clone(),
            solutions: settings.solutions.get(),
            reductions: settings.allowed_reductions(),
            insist_on_well_defined: self.insist_on_well_defined,
            answered: self.answered.iter().map(Option::is_some).collect(),
            checkpoint: settings.checkpoint.as_deref(),
            ..Job::new(step.clone(), &self.crew, &budget)
        };
        let scope = scope_of(self.system, settings, &step);
        let mut found = Vec::new();
        let findings = search(self.system, &job, &mut |goal, traces| {
            let outcome = self.answer(&self.system.properties[goal], traces, scope.clone());
            on_outcome(&outcome);
            found.push((goal, outcome));
        })?;
        found.into_iter().for_each(|(goal, outcome)| self.answered[goal] = Some(outcome));
        let ran_out = match findings.ending {
            Ending::Exhausted(Exhausted::Time | Exhausted::Memory) => true,
            // A state answers each property, but there was no time left to trace it.
            Ending::Answered => !self.is_answered() && budget.check() == Err(Exhausted::Time),
            _ => false,
        };
        let was_cut = ran_out && time.is_some() && settings.budget.remaining() != Some(Duration::ZERO);
        Ok(Attempt { step, findings, was_cut })
    }
}
