//! Runs the solver-based engines, and says what their answers allow.

use polytick_cegar::{Answer, Job, Method, decide};
use polytick_ir::{Claim, InstanceError, Remark, Span, Trace, VarId};
use polytick_search::Budget;
use polytick_solver::{External, script};

use crate::dense::{Finding, outcomes, refusal};
use crate::portfolio::{Attempt, Question};
use crate::{Engine, Outcome, Report, Stats, Verdict};

pub(crate) fn check(
    Question { system, settings, .. }: &Question,
    budget: &Budget,
    on_outcome: &mut dyn FnMut(&Outcome),
) -> Result<Attempt, Remark> {
    let (engine, method) = if settings.engine == Engine::Bmc {
        ("bmc", Method::Bmc { depth: settings.depth })
    } else {
        ("cegar", Method::Cegar)
    };
    let external = settings.solver.as_deref().map(External::new);
    let job = Job { method, threads: settings.threads.get(), budget, external: external.as_ref() };
    let shown = |goal: usize, trace: &Trace| {
        Outcome::shown_by(system, &system.properties[goal], vec![trace.clone()], engine)
    };
    let plain = |message: String| Remark::new(Span::default(), message);
    let decided = decide(system, &job, &mut |goal, trace| on_outcome(&shown(goal, trace)));
    let ran_out = budget.check().is_err();
    let refused = |reason: Remark| {
        Ok(Attempt {
            report: Report { outcomes: refusal(system, &reason, engine), ..Report::default() },
            applies: false,
            ran_out,
        })
    };
    let decision = match decided {
        Ok(decision) => decision,
        Err(InstanceError::Invalid(remark)) => return Err(remark),
        Err(InstanceError::Unsupported(remark)) => return refused(remark),
        Err(InstanceError::Stopped) => return refused(plain(budget.reason_to_stop().to_string())),
    };
    let finding = |answer: &Answer| match answer {
        Answer::Never(_) => Finding::Never,
        Answer::Reached(trace) => Finding::Reached(*trace.clone()),
        Answer::NoneWithin(steps) => Finding::Open(plain(format!("nothing was found within {steps} steps"))),
        Answer::Open(reason) => Finding::Open(reason.clone()),
    };
    let mut outcomes = outcomes(system, decision.answers.iter().map(finding).collect(), engine);
    let name = |id: VarId| {
        decision
            .instance
            .variables
            .get(id.index())
            .map_or_else(|| format!("extra{}", id.0), |variable| variable.name.clone())
    };
    let well_defined = decision.answers.last().expect("`well_defined` is a property");
    for ((outcome, answer), property) in outcomes.iter_mut().zip(&decision.answers).zip(&system.properties) {
        match (answer, well_defined) {
            (Answer::Never(proof), Answer::Never(shared)) => {
                let all = proof
                    .obligations
                    .iter()
                    .chain(shared.obligations.iter().filter(|_| !std::ptr::eq(proof, shared)));
                let written = all.map(|(title, parts)| {
                    (
                        title.clone(),
                        script(&parts.iter().map(|part| (String::new(), *part)).collect::<Vec<_>>(), &name),
                    )
                });
                outcome.obligations = settings.certify.then(|| crate::certify::obligations(written));
                outcome.lemmas = proof.lemmas.iter().map(|lemma| lemma.named(&name).to_string()).collect();
            }
            (Answer::NoneWithin(steps), Answer::NoneWithin(_) | Answer::Never(_))
                if !matches!(property.claim, Claim::Reachable(_)) =>
            {
                let steps =
                    if let Answer::NoneWithin(defined) = well_defined { *steps.min(defined) } else { *steps };
                let scope = vec![("depth".into(), steps.to_string())];
                *outcome = Outcome {
                    scope,
                    scope_was_asked: settings.depth == Some(steps),
                    ..Outcome::new(property, Verdict::Bounded, engine)
                };
            }
            _ => {}
        }
    }
    let stats = Stats { solver_queries: Some(decision.queries), ..Stats::default() };
    Ok(Attempt { report: Report { outcomes, stats, ..Report::default() }, applies: ran_out, ran_out })
}
