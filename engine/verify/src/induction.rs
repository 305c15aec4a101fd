//! Runs the prover, and says what its proofs allow.

use polytick_ir::{Remark, Span, VarId, unknown_name};
use polytick_prover::{Job, LemmaScore, Standing, prove};
use polytick_search::{Budget, Crew};
use polytick_solver::{External, script};

use crate::dense::{Finding, outcomes};
use crate::portfolio::{Attempt, Question};
use crate::{Outcome, Report, Stats};

const ENGINE: &str = "induction";

pub(crate) fn check(
    Question { system, settings, .. }: &Question,
    budget: &Budget,
    on_outcome: &mut dyn FnMut(&Outcome),
) -> Result<Attempt, Remark> {
    let position = |name: &String| {
        let lemmas = || system.properties.iter().filter(|property| property.condition().is_some());
        let unknown = || {
            Remark::new(
                Span::default(),
                unknown_name("lemma", name, lemmas().map(|lemma| lemma.name.as_str())),
            )
        };
        system
            .properties
            .iter()
            .position(|property| property.name == *name && property.condition().is_some())
            .ok_or_else(unknown)
    };
    let assumed = settings.assume.iter().map(position).collect::<Result<_, _>>()?;
    let (crew, external) = (Crew::new(settings.threads.get()), settings.solver.as_deref().map(External::new));
    let job = Job { crew: &crew, budget, infer: settings.infer, assumed, external: external.as_ref() };
    let proof = prove(system, &job, &mut |goal, standing| {
        if let Standing::Reached(trace, sizes) = standing {
            on_outcome(&Outcome {
                scope: sizes.clone(),
                ..Outcome::shown_by(system, &system.properties[goal], vec![*trace.clone()], ENGINE)
            });
        }
    })?;
    let finding = |standing: &Standing| match standing {
        Standing::Never(_) => Finding::Never,
        Standing::Assumed => Finding::Open(Remark::new(Span::default(), "it is assumed")),
        Standing::Reached(trace, _) => Finding::Reached(*trace.clone()),
        Standing::Open(reason, _) => Finding::Open(reason.clone()),
    };
    let mut outcomes = outcomes(system, proof.standings.iter().map(finding).collect(), ENGINE);
    let shared: &[String] =
        if let Some(Standing::Never(assumed)) = proof.standings.last() { assumed } else { &[] };
    let name = |id: VarId| {
        system
            .variables
            .get(id.index())
            .map_or_else(|| format!("distance{}", id.0), |variable| variable.full_name())
    };
    for (outcome, standing) in outcomes.iter_mut().zip(&proof.standings) {
        match standing {
            Standing::Never(assumed) => {
                let assumed: Vec<_> = settings
                    .assume
                    .iter()
                    .filter(|name| assumed.contains(name) || shared.contains(name))
                    .cloned()
                    .collect();
                outcome.scope.extend((!assumed.is_empty()).then(|| ("assuming".into(), assumed.join(", "))));
                outcome.obligations =
                    settings.certify.then(|| certificate(&proof.score, &outcome.property, &name));
            }
            Standing::Reached(_, sizes) => outcome.scope.clone_from(sizes),
            Standing::Open(_, case) => outcome.open_case.clone_from(case),
            Standing::Assumed => {}
        }
    }
    let cases = proof.score.iter().map(|lemma| lemma.cases.len() as u64).sum();
    let applies = outcomes.iter().any(|outcome| outcome.open_case.is_some());
    let report = Report {
        outcomes,
        score: proof.score,
        stats: Stats { proof_cases: Some(cases), ..Stats::default() },
        ..Report::default()
    };
    Ok(Attempt { report, applies, ran_out: budget.check().is_err() })
}

/// The cases of a lemma, of `well_defined`, and of all that they use.
fn certificate(score: &[LemmaScore], lemma: &str, name: &dyn Fn(VarId) -> String) -> String {
    let mut needed = vec![lemma, "well_defined"];
    let mut at = 0;
    while let Some(&next) = needed.get(at) {
        for used in score
            .iter()
            .filter(|lemma| lemma.name == next)
            .flat_map(|lemma| &lemma.cases)
            .flat_map(|case| &case.uses)
        {
            needed.extend((!needed.contains(&used.as_str())).then_some(used.as_str()));
        }
        at += 1;
    }
    let cases = score
        .iter()
        .filter(|lemma| needed.contains(&lemma.name.as_str()))
        .flat_map(|lemma| lemma.cases.iter().map(move |case| (lemma, case)));
    let cases = cases.filter(|(_, case)| !case.obligation.is_empty());
    crate::certify::obligations(
        cases.map(|(lemma, case)| (format!("{}: {}", lemma.name, case.name), script(&case.obligation, name))),
    )
}
