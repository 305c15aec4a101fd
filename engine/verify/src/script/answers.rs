//! Verdicts that follow from the reachable set that a script has computed.

use polytick_ir::{Claim, Property, Role, Syntax};

use super::Whole;
use crate::reach::{may_fault, size_of};
use crate::{Engine, Outcome, Report, Settings, Verdict};

const ENGINE: &str = "regions";

/// The report on lemmas, of which `well_defined` is the last, unless more is asked than the set tells.
pub(super) fn read_off(
    whole: Whole,
    asked: &[Property],
    syntax: Syntax,
    settings: &Settings,
) -> Option<Report> {
    let Whole { space, reached, mut witnesses } = whole;
    let (instance, (_, lemmas)) = (space.instance(), asked.split_last()?);
    let wants_regions = matches!(settings.engine, Engine::Auto | Engine::Regions)
        && settings.step.is_none()
        && settings.before.is_none();
    let lists_well_defined =
        lemmas.is_empty() || settings.properties.iter().any(|name| name == "well_defined");
    if !wants_regions || settings.certify || lists_well_defined || may_fault(instance, &reached) {
        return None;
    }
    let parameters: Vec<_> =
        instance.declared().filter(|(_, v)| v.role == Role::Constant).map(|(id, _)| id).collect();
    let outcome = |lemma: &Property| {
        let bad = match &instance.properties.iter().find(|scalar| scalar.name == lemma.name)?.claim {
            Claim::Always { condition, .. } if condition.checks.is_empty() => !condition.term,
            _ => return None,
        };
        let met = space.restrict(&reached.region, bad).ok()?;
        if met.is_empty() {
            return Some(Outcome::new(lemma, Verdict::Proved, ENGINE));
        }
        let values = space.project(&met, &parameters).ok()?.condition(instance);
        let trace = witnesses.reaching(bad).ok()?;
        Some(Outcome {
            parameters: (!parameters.is_empty()).then(|| Ok(instance.show_in(values, syntax))),
            ..Outcome::shown_by(witnesses.system, lemma, vec![trace], ENGINE)
        })
    };
    let outcomes = lemmas.iter().map(outcome).collect::<Option<_>>()?;
    Some(Report { outcomes, stats: size_of(&reached), ..Report::default() })
}
