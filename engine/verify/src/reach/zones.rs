//! The size of the reachable set of timed automata, in zones.

use polytick_ir::{Remark, Span, System};
use polytick_zones::Shortfall;

use super::{ALLOWANCE, Reach};
use crate::allowance::explain;
use crate::portfolio::Question;
use crate::{Settings, Verdict, zones};

/// The only property is `well_defined`. `None` if the system is beyond zones.
pub(super) fn search(system: &System, settings: &Settings) -> Option<Reach> {
    // The count is that of all discrete states.
    let settings = &Settings { reduce: false, ..settings.clone() };
    let question = Question { system, settings, insists_on_well_defined: true };
    let (mut report, shortfall) = zones::search(&question, &ALLOWANCE.of(&settings.budget), &mut |_| {})?;
    report.outcomes.retain(|outcome| outcome.verdict == Verdict::Violated);
    report.warnings.clear();
    let incomplete = shortfall.map(|why| match why {
        Shortfall::Exhausted(why) => explain(why.into(), &ALLOWANCE, &settings.budget),
        _ => Remark::new(Span::default(), "the search stopped at a fault"),
    });
    Some(Reach { report, engine: zones::ENGINE, incomplete, ..Reach::default() })
}
