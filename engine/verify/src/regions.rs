//! Runs the symbolic engine, and says what its answers allow.

use polytick_ir::{Remark, Span, Syntax, Trace};
use polytick_search::{Budget, Crew};
use polytick_symbolic::{Answer, Failure, Job, Keep, Space, decide};

use crate::dense::{Finding, outcomes, refusal};
use crate::portfolio::{Attempt, Question};
use crate::reach::synthesis;
use crate::{Engine, Outcome, Reduction, Reductions, Report, Stats};

const ENGINE: &str = "regions";

pub(crate) fn check(
    question: &Question,
    budget: &Budget,
    on_outcome: &mut dyn FnMut(&Outcome),
) -> Result<Attempt, Remark> {
    let Question { system, settings, insists_on_well_defined } = *question;
    let crew = Crew::new(settings.threads.get());
    let forgets = settings.allowed_reductions().has(Reduction::DeadVariables);
    let sorts = settings.allowed_reductions().has(Reduction::Symmetry) && !settings.certify;
    let keep = if forgets { Keep::Needed(Vec::new()) } else { Keep::All };
    let shown = |goal: usize, trace: &Trace| {
        Outcome::shown_by(system, &system.properties[goal], vec![trace.clone()], ENGINE)
    };
    let decided = Space::new(system, &keep, budget).and_then(|space| {
        let is_discrete =
            !system.is_timed() && space.instance().declared().all(|(id, _)| !space.is_dimension(id));
        if is_discrete && settings.engine == Engine::Auto && !settings.certify {
            return Err(Failure::Unsupported(Remark::new(
                Span::default(),
                "the model has nothing continuous",
            )));
        }
        let space = if sorts { space.with_symmetry() } else { space };
        let job =
            Job { crew: &crew, insist_on_well_defined: insists_on_well_defined, certify: settings.certify };
        decide(&space, &job, &mut |goal, trace| on_outcome(&shown(goal, trace)))
    });
    let ran_out = budget.check().is_err();
    let decision = match decided {
        Ok(decision) => decision,
        Err(Failure::Invalid(remark)) => return Err(remark),
        Err(failure) => {
            let outcomes = refusal(system, &failure.into_remark(), ENGINE);
            return Ok(Attempt { report: Report { outcomes, ..Report::default() }, applies: false, ran_out });
        }
    };
    let finding = |answer: &Answer| match answer {
        Answer::Never(_) => Finding::Never,
        Answer::Reached(trace) => Finding::Reached(*trace.clone()),
        Answer::Open(reason) => Finding::Open(reason.clone()),
    };
    let mut outcomes = outcomes(system, decision.answers.iter().map(finding).collect(), ENGINE);
    for (goal, (outcome, answer)) in outcomes.iter_mut().zip(&decision.answers).enumerate() {
        match answer {
            Answer::Never(invariant) => outcome.invariant.clone_from(invariant),
            Answer::Reached(_) => {
                outcome.parameters = synthesis::one(system, Syntax::Mhots, settings, &crew, goal)
            }
            Answer::Open(_) => {}
        }
    }
    let effort = decision.effort;
    let stats = Stats {
        states: effort.regions,
        discrete_states: Some(effort.discrete_states),
        transitions: effort.steps,
        reductions: Reductions::default().with(Reduction::Symmetry, decision.used_symmetry),
        ..Stats::default()
    };
    Ok(Attempt {
        report: Report { outcomes, warnings: decision.warnings, stats, ..Report::default() },
        applies: ran_out,
        ran_out,
    })
}
