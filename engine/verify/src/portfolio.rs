//! Which engines get a system, in which order and for how long. The first sound answer wins.

use std::time::Duration;

use polytick_ir::{Kind, Leaves, Remark, Role, System, Term};
use polytick_prover::open_sizes;

use crate::allowance::Allowance;
use crate::sampling::{self, is_finite};
use crate::{Engine, Outcome, Report, Settings, Verdict, cegar, induction, regions, zones};

/// A first look, which is all that most models need of the engine that suits them.
const GLANCE: Turn = Turn::AtMost(Allowance { usual: Duration::from_secs(3), share: 0.15 });
/// A turn that leaves time to the engines after it, and one that leaves little.
const TURN: Turn = Turn::Share(Allowance { usual: Duration::from_secs(20), share: 0.6 });
const LONG_TURN: Turn = Turn::Share(Allowance { usual: Duration::from_secs(60), share: 0.85 });
const LAST_TURN: Turn = Turn::Share(Allowance { usual: Duration::from_secs(60), share: 0.98 });

/// How long an engine may run.
enum Turn {
    /// For its allowance, and no longer than its usual time however long the time-out is.
    AtMost(Allowance),
    Share(Allowance),
    /// To its own end.
    Whole,
}

/// What an engine has made of a system.
pub(crate) struct Attempt {
    pub(crate) report: Report,
    /// Whether the engine could work on the system at all, so that its reasons say how far it got.
    pub(crate) applies: bool,
    /// Whether more time could help.
    pub(crate) ran_out: bool,
}

/// What the engines are given. The last property is `well_defined`.
pub(crate) struct Question<'a> {
    pub(crate) system: &'a System,
    pub(crate) settings: &'a Settings,
    /// Whether to go on for `well_defined` alone, once all else is refuted.
    pub(crate) insists_on_well_defined: bool,
}

/// The engines in their order.
fn schedule(Question { system, settings, .. }: &Question) -> Vec<(Engine, Turn)> {
    use Engine::{Auto, Cegar, Explicit, Induction, Regions};
    let has_parameters =
        system.variables.iter().any(|variable| variable.role == Role::Constant && variable.initial.is_none());
    let is_sampled = settings.step.is_some() || settings.before.is_some();
    let has_one_size = open_sizes(system).is_empty();
    match settings.engine {
        Auto | Explicit if is_sampled => vec![(Explicit, Turn::Whole)],
        // The steps of such automata are too many to list, and a solver takes them as one formula.
        Auto | Induction if system.lockstep.is_some() => vec![(Cegar, LONG_TURN), (Regions, TURN)],
        Induction if has_one_size && settings.infer && settings.assume.is_empty() => {
            vec![(Induction, TURN), (Cegar, TURN), (Regions, LAST_TURN)]
        }
        Auto | Induction if !has_one_size || settings.engine == Induction => {
            vec![(Induction, LAST_TURN)]
        }
        // Only enumeration lists several traces.
        Auto if settings.solutions.get() > 1 => {
            vec![(Explicit, Turn::Whole), (Regions, TURN), (Induction, TURN), (Cegar, LAST_TURN)]
        }
        Auto if !system.is_timed() && !has_parameters && is_finite(system) && !settings.certify => {
            vec![(Explicit, Turn::Whole), (Cegar, LAST_TURN)]
        }
        Auto if !system.is_timed() && has_logical_steps(system) => {
            vec![(Cegar, LAST_TURN), (Explicit, Turn::Whole)]
        }
        Auto => vec![
            (Regions, GLANCE),
            (Induction, GLANCE),
            (Cegar, GLANCE),
            (Regions, LONG_TURN),
            (Cegar, TURN),
            (Explicit, Turn::Whole),
        ],
        chosen => vec![(chosen, Turn::Whole)],
    }
}

/// Whether some step relates two states by a formula with cases, as those of Horn clauses do. A
/// solver takes such a formula whole, where the explorers would have to list its cases.
fn has_logical_steps(system: &System) -> bool {
    let relations = system
        .components
        .iter()
        .flat_map(|component| &component.transitions)
        .map(|transition| transition.relation.term);
    let mut found = false;
    Term::walk(relations, Leaves::NEXT, |part| {
        found |= matches!(part.kind(), Kind::Or(_) | Kind::Ite(..) | Kind::Equal(..))
    });
    found
}

fn is_decided(outcome: &Outcome) -> bool {
    matches!(outcome.verdict, Verdict::Proved | Verdict::Violated)
}

pub(crate) fn check(question: &Question, on_outcome: &mut dyn FnMut(&Outcome)) -> Result<Report, Remark> {
    let mut best: Option<Attempt> = None;
    let (mut finished, mut told) = (Vec::new(), Vec::new());
    let mut tell = |outcome: &Outcome| {
        if !told.contains(&outcome.property) {
            told.push(outcome.property.clone());
            on_outcome(outcome);
        }
    };
    let has_families = question.system.components.iter().any(|component| component.member.is_some());
    // Induction may prove a family at once, so there the first search of zones gives way to it.
    let (mut tries_zones, mut zones_give_way) =
        (true, has_families && question.settings.engine == Engine::Auto);
    for (engine, turn) in schedule(question) {
        if finished.contains(&engine) {
            continue;
        }
        let whole = &question.settings.budget;
        let budget = match turn {
            Turn::AtMost(allowance) => allowance.of(whole).within(allowance.usual),
            Turn::Share(allowance) => allowance.of(whole),
            Turn::Whole => whole.clone(),
        };
        let attempt = match engine {
            // A search of zones always ends, so it takes a turn of regions, with no limit of its own.
            Engine::Regions
                if std::mem::take(&mut tries_zones)
                    && let Some(attempt) =
                        zones::check(question, if zones_give_way { &budget } else { whole }, &mut tell) =>
            {
                tries_zones = std::mem::take(&mut zones_give_way);
                attempt
            }
            Engine::Regions => regions::check(question, &budget, &mut tell)?,
            Engine::Induction => induction::check(question, &budget, &mut tell)?,
            Engine::Cegar | Engine::Bmc => cegar::check(question, &budget, &mut tell)?,
            Engine::Explicit | Engine::Auto => {
                let earlier = |goal: usize| {
                    best.as_ref()
                        .map(|best| best.report.outcomes[goal].clone())
                        .filter(|outcome| !outcome.traces.is_empty())
                };
                let answered = (0..question.system.properties.len()).map(earlier).collect();
                let report = sampling::check(
                    question.system,
                    question.settings,
                    question.insists_on_well_defined,
                    answered,
                    &mut tell,
                )?;
                Attempt { applies: report.stats.states > 0, report, ran_out: false }
            }
        };
        // Enumeration that got going has used up what the run was given.
        let is_last = engine == Engine::Explicit && attempt.applies && question.settings.solutions.get() == 1;
        finished.extend((!attempt.ran_out).then_some(engine));
        let merged = match best.take() {
            Some(earlier) => merge(earlier, attempt, engine),
            None => attempt,
        };
        let merged = best.insert(merged);
        let (well_defined, others) =
            merged.report.outcomes.split_last().expect("`well_defined` is a property");
        let has_refuted = others.iter().any(|outcome| outcome.verdict == Verdict::Violated);
        let wants_faults = !is_decided(well_defined) && (question.insists_on_well_defined || !has_refuted);
        if is_last
            || (others.iter().all(is_decided) && !wants_faults)
            || well_defined.verdict == Verdict::Violated
            || whole.check().is_err()
        {
            break;
        }
    }
    Ok(best.expect("every schedule has an engine").report)
}

/// For each property the first decision; failing that, the most telling account of why there is none.
fn merge(mut earlier: Attempt, later: Attempt, engine: Engine) -> Attempt {
    let mut takes_over = !earlier.applies && later.applies;
    for (old, new) in
        earlier.report.outcomes.iter_mut().zip(&later.report.outcomes).filter(|(old, _)| !is_decided(old))
    {
        let is_same_engine = old.engine == new.engine;
        if is_decided(new) || (later.applies && (!earlier.applies || is_same_engine)) {
            takes_over = true;
            *old = new.clone();
        } else if let (Some(reason), Verdict::Bounded, Engine::Explicit) =
            (&mut old.reason, new.verdict, engine)
        {
            let limits: Vec<_> = new.scope.iter().map(|(name, value)| format!("{name} = {value}")).collect();
            reason.message += &format!("; a search found nothing with {}", limits.join(", "));
        }
    }
    if takes_over {
        (earlier.report.warnings, earlier.report.stats) = (later.report.warnings, later.report.stats);
    }
    earlier.report.score.extend(later.report.score);
    Attempt { applies: earlier.applies || later.applies, ..earlier }
}
