//! Runs the prover, and says what its proofs allow.

use std::time::Duration;

use polytick_ir::{Interpreter, Num, Remark, Span, System, Term, VarId, unknown_name};
use polytick_prover::{Job, LemmaScore, Proof, Standing, prove};
use polytick_search::{Budget, Crew};
use polytick_solver::{External, script};

use crate::dense::{Finding, outcomes};
use crate::portfolio::{Attempt, Question};
use crate::{Outcome, Report, Stats};

const ENGINE: &str = "induction";

/// Up to this many processes, the model itself is a small instance.
const LARGEST_SMALL_SIZE: i64 = 3;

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
    let mut listener = |goal: usize, standing: &Standing| {
        if let Standing::Reached(trace, sizes) = standing {
            let shown = Outcome::shown_by(system, &system.properties[goal], vec![*trace.clone()], ENGINE);
            on_outcome(&Outcome { scope: sizes.clone(), ..shown });
        }
    };
    let proof = match for_every_size(system, &job) {
        Some(proof) => proof,
        None => prove(system, &job, &mut listener)?,
    };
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

/// A proof of everything for any number of processes, where the model has a fixed and large one.
/// Lemmas are found on small instances, which such a model would not have.
fn for_every_size(system: &System, job: &Job) -> Option<Proof> {
    let mut ranges = Vec::new();
    for member in system.components.iter().filter_map(|component| component.member) {
        member.ty.for_each_term(&mut |bound| ranges.push(bound));
    }
    let is_large = |id: &VarId| {
        let value = system.variable(*id).initial.as_ref().and_then(|value| value.term.as_number());
        value.is_some_and(|size| *size > Num::int(LARGEST_SMALL_SIZE))
    };
    let sizes: Vec<_> = Term::variables(ranges).into_iter().filter(is_large).collect();
    if sizes.is_empty() || !job.infer {
        return None;
    }
    let mut family = system.clone();
    for id in sizes {
        // Opening a constant must not hide that its value is outside its own range.
        let variable = &mut family.variables[id.index()];
        variable
            .initial
            .take()
            .filter(|value| value.checks.is_empty() && variable.ty.contains(value.term).is_true())?;
        family.assumptions.push(system.term(id).ge(Term::int(1)).into());
    }
    let budget = job.budget.within(job.budget.remaining().map_or(Duration::MAX, |left| left.mul_f64(0.75)));
    let proof =
        prove(&family, &Job { budget: &budget, assumed: job.assumed.clone(), ..*job }, &mut |_, _| {})
            .ok()?;
    let is_whole =
        proof.standings.iter().all(|standing| matches!(standing, Standing::Never(_) | Standing::Assumed));
    // A proof would also hold of a size at which the model cannot start, which is an error to report.
    (is_whole && Interpreter::new(system).initial(|_, _| None).is_ok()).then_some(proof)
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
