//! From what an engine knows in dense time about each property, to verdicts.

use polytick_ir::{Claim, Remark, Span, System, Trace};

use crate::report::AFTER_A_FAULT;
use crate::{Outcome, Verdict};

/// What is known about the states that refute a property, or witness a `reachable` query.
pub(crate) enum Finding {
    /// No run of well-defined steps reaches one.
    Never,
    Reached(Trace),
    Open(Remark),
}

/// Nothing is proved unless the last property, `well_defined`, is.
pub(crate) fn outcomes(system: &System, findings: Vec<Finding>, engine: &'static str) -> Vec<Outcome> {
    let plain = |message: &str| Remark::new(Span::default(), message);
    let outcome = |(property, finding): (&polytick_ir::Property, &Finding)| {
        let unknown =
            |reason| Outcome { reason: Some(reason), ..Outcome::new(property, Verdict::Unknown, engine) };
        match (finding, findings.last().unwrap_or(finding)) {
            (Finding::Reached(trace), _) => Outcome::shown_by(system, property, vec![trace.clone()], engine),
            (_, Finding::Reached(_)) => unknown(plain(AFTER_A_FAULT)),
            (Finding::Open(reason), _) => unknown(reason.clone()),
            (_, Finding::Open(reason)) => {
                unknown(Remark::new(reason.span, format!("the model may not be well defined: {reason}")))
            }
            (Finding::Never, Finding::Never) if matches!(property.claim, Claim::Reachable(_)) => Outcome {
                reason: Some(plain("it holds in no reachable state")),
                ..Outcome::new(property, Verdict::Violated, engine)
            },
            (Finding::Never, Finding::Never) => Outcome::new(property, Verdict::Proved, engine),
        }
    };
    system.properties.iter().zip(&findings).map(outcome).collect()
}

/// The outcomes of an engine that could not start.
pub(crate) fn refusal(system: &System, reason: &Remark, engine: &'static str) -> Vec<Outcome> {
    outcomes(system, system.properties.iter().map(|_| Finding::Open(reason.clone())).collect(), engine)
}
