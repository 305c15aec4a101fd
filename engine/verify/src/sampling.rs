//! Runs the explicit engine, and says what its findings allow.

use std::time::{Duration, Instant};

use polytick_explicit::{Ending, Findings, Goal, Job, StepSize, search};
use polytick_ir::{
    Claim, GRID, Interpreter, Num, Property, Remark, Role, Span, System, Trace, Type, TypeKind,
};
use polytick_search::{Budget, Crew, Exhausted};

use crate::{Engine, Outcome, Report, Settings, Stats, Verdict};

/// How long `auto` searches a model that may have infinitely many states, unless a time-out is set.
const AUTO_BUDGET: Duration = Duration::from_secs(10);

/// The first look at each step is this short, so that a shallow violation at any of them is quick.
const GLANCE: Duration = Duration::from_millis(100);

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

/// The last property is `well_defined`.
pub(crate) fn check(
    system: &System,
    settings: &Settings,
    insist_on_well_defined: bool,
    on_outcome: &mut dyn FnMut(&Outcome),
) -> Result<Report, Remark> {
    let crew = Crew::new(settings.threads.get());
    let mut sampling = Sampling {
        system,
        settings,
        crew,
        insist_on_well_defined,
        answered: vec![None; system.properties.len()],
    };
    let is_auto = settings.engine == Engine::Auto && !sampling.is_asked();
    let step = settings.step.clone().unwrap_or(StepSize::Fixed(Num::ONE));
    let allowance = settings.budget.remaining().map_or(AUTO_BUDGET, |timeout| timeout.mul_f64(0.9));
    let attempt = match (is_auto, system.is_timed()) {
        (true, true) => sampling.refine(allowance, on_outcome)?,
        (true, false) if !is_finite(system) => sampling.attempt(step, Some(allowance), on_outcome)?,
        _ => sampling.attempt(step, None, on_outcome)?,
    };
    let outcomes = (0..system.properties.len()).map(|goal| sampling.outcome(goal, &attempt)).collect();
    let Findings { warnings, states, transitions, .. } = attempt.findings;
    Ok(Report { outcomes, warnings, stats: Stats { states, transitions, ..Stats::default() } })
}

/// Whether the declared types leave an untimed system finitely many states.
fn is_finite(system: &System) -> bool {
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

    /// Glances at every step, then shares the time that is left among those that did not finish.
    fn refine(
        &mut self,
        allowance: Duration,
        on_outcome: &mut dyn FnMut(&Outcome),
    ) -> Result<Attempt, Remark> {
        let started = Instant::now();
        let fixed = |parts| StepSize::Fixed(Num::ratio(1, parts));
        let steps = [fixed(1), StepSize::Max, fixed(2), fixed(10)];
        let mut attempts: Vec<Attempt> = Vec::new();
        for round in 0..2 * steps.len() {
            let position = round % steps.len();
            let unfinished = attempts.iter().skip(position).filter(|attempt| attempt.was_cut).count();
            let left = allowance.saturating_sub(started.elapsed());
            let time = match attempts.get(position) {
                None => GLANCE,
                Some(earlier) if earlier.was_cut && left / unfinished as u32 > GLANCE => {
                    left / unfinished as u32
                }
                Some(_) => continue,
            };
            let attempt = self.attempt(steps[position].clone(), Some(time), on_outcome)?;
            let is_last = attempt.findings.ending == Ending::Answered || self.is_answered();
            if is_last {
                return Ok(attempt);
            }
            let ran_out = matches!(attempt.findings.ending, Ending::Exhausted(_)) && !attempt.was_cut;
            match attempts.get_mut(position) {
                Some(earlier)
                    if earlier.findings.time <= attempt.findings.time || !attempt.was_cut && !ran_out =>
                {
                    *earlier = attempt
                }
                Some(_) => {}
                None => attempts.push(attempt),
            }
            if ran_out {
                break;
            }
        }
        // A warning stands only if no other sampling contradicts it.
        let doubts: Vec<_> = (0..self.answered.len())
            .map(|goal| attempts.iter().find_map(|a| a.findings.goals[goal].doubt.clone()))
            .collect();
        let complete: Vec<_> = attempts
            .iter()
            .filter(|a| a.findings.ending == Ending::Complete)
            .map(|a| a.findings.warnings.clone())
            .collect();
        let merit = |attempt: &Attempt| {
            let Findings { ending, moved, .. } = &attempt.findings;
            (
                *ending == Ending::Complete || attempt.was_cut,
                *moved,
                attempt.step != StepSize::Max,
                *ending == Ending::Complete,
            )
        };
        let mut best = attempts.into_iter().rev().max_by_key(merit).expect("the first step was tried");
        if best.findings.ending == Ending::Complete {
            best.findings.warnings.retain(|warning| {
                warning.span == Span::default() || complete.iter().all(|others| others.contains(warning))
            });
        }
        best.findings.goals.iter_mut().zip(doubts).for_each(|(goal, doubt)| goal.doubt = doubt);
        Ok(best)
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
            insist_on_well_defined: self.insist_on_well_defined,
            answered: self.answered.iter().map(Option::is_some).collect(),
            ..Job::new(step.clone(), &self.crew, &budget)
        };
        let scope = self.scope_of(&step);
        let mut found = Vec::new();
        let findings = search(self.system, &job, &mut |goal, traces| {
            let outcome = self.answer(&self.system.properties[goal], traces, scope.clone());
            on_outcome(&outcome);
            found.push((goal, outcome));
        })?;
        found.into_iter().for_each(|(goal, outcome)| self.answered[goal] = Some(outcome));
        let was_cut = match findings.ending {
            Ending::Exhausted(Exhausted::Time | Exhausted::Memory) => {
                time.is_some() && settings.budget.remaining() != Some(Duration::ZERO)
            }
            _ => false,
        };
        Ok(Attempt { step, findings, was_cut })
    }

    fn scope_of(&self, step: &StepSize) -> Vec<(String, String)> {
        let before = self.settings.before.iter().map(|before| ("before".into(), before.to_string()));
        [("step".into(), step.to_string())]
            .into_iter()
            .chain(before)
            .filter(|_| self.system.is_timed())
            .collect()
    }

    fn answer(&self, property: &Property, traces: &[Trace], scope: Vec<(String, String)>) -> Outcome {
        let is_fault = matches!(property.claim, Claim::WellDefined);
        Outcome {
            property: property.name.clone(),
            verdict: if let Claim::Reachable(_) = property.claim {
                Verdict::Proved
            } else {
                Verdict::Violated
            },
            engine: "explicit",
            scope,
            scope_was_asked: self.is_asked(),
            reason: is_fault.then(|| Interpreter::new(self.system).fault_of(&traces[0])).flatten(),
            traces: traces.to_vec(),
        }
    }

    fn outcome(&self, goal: usize, attempt: &Attempt) -> Outcome {
        if let Some(outcome) = &self.answered[goal] {
            return outcome.clone();
        }
        let (property, findings) = (&self.system.properties[goal], &attempt.findings);
        let timed = self.system.is_timed();
        let mut scope = self.scope_of(&attempt.step);
        let mut limit = |name: &str, value: String| scope.push((name.into(), value));
        let (limit_name, reached, has_progress) = match timed {
            true => ("before", findings.time.to_string(), findings.time > self.system.start_time),
            false => ("depth", findings.depth.saturating_sub(1).to_string(), findings.depth > 0),
        };
        let is_scoped = attempt.was_cut && has_progress;
        is_scoped.then(|| limit(limit_name, reached.clone()));
        findings.on_grid.then(|| limit("grid", GRID.to_string()));
        findings.sequence_length.inspect(|length| limit("length", length.to_string()));

        let plain = |message: String| Some(Remark::new(Span::default(), message));
        let is_faulty = self.answered.last().is_some_and(Option::is_some);
        let Goal { doubt, .. } = &findings.goals[goal];
        let reason = doubt.clone().or_else(|| match (&findings.ending, &property.claim) {
            (Ending::Unsupported(remark), _) => Some(remark.clone()),
            (_, Claim::TimelockFree) if !timed => {
                plain("the model is untimed, so time never passes in it".into())
            }
            _ if is_faulty => {
                plain("the model is not well defined, so what follows its fault has no meaning".into())
            }
            (_, Claim::WellDefined) if !findings.may_fault && findings.states > 0 => None,
            (Ending::Answered, _) => plain(format!(
                "the search stopped after {} states, once all other properties were answered",
                findings.states
            )),
            (Ending::Exhausted(exhausted), _) if !is_scoped => plain(match (has_progress, timed) {
                (false, _) => exhausted.to_string(),
                (true, true) => format!("{exhausted}; nothing found before time {reached}"),
                (true, false) => format!("{exhausted}; nothing found within {reached} steps"),
            }),
            (_, Claim::Reachable(_)) if !scope.is_empty() => {
                plain("no witness was found within the scope".into())
            }
            _ => None,
        });
        let verdict = match (&reason, &property.claim) {
            (Some(_), _) => Verdict::Unknown,
            _ if !scope.is_empty() => Verdict::Bounded,
            (_, Claim::Reachable(_)) => Verdict::Violated,
            _ => Verdict::Proved,
        };
        let scope_was_asked =
            self.is_asked() && findings.sequence_length.is_none() && (timed || !findings.on_grid);
        Outcome {
            property: property.name.clone(),
            verdict,
            engine: "explicit",
            scope,
            scope_was_asked,
            reason,
            traces: Vec::new(),
        }
    }
}
