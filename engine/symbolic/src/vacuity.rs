//! Warnings about a model that does less than it seems to.

use polytick_ir::{Claim, Remark};

use crate::linear::Lineariser;
use crate::search::Search;
use crate::watch::meets_any;
use crate::{Failure, Space};

/// What never happens even in the sets of a complete search, which hold all that is reachable.
pub(crate) fn vacuity(space: &Space, search: &Search) -> Result<Vec<Remark>, Failure> {
    let mut warnings = space.system.never_fired(search.firings(), "");
    let premises = space.instance.properties.iter().filter_map(|lemma| match lemma.claim {
        Claim::Always { premise: Some(premise), .. } => Some((lemma, premise)),
        _ => None,
    });
    // Under a positive dwell, the states that a step lands in are not stored.
    let premises = premises.filter(|_| !space.instance.positive_dwell);
    let mut region = None;
    for (lemma, premise) in premises {
        let mut may_hold = false;
        for (discrete, sets) in region.get_or_insert_with(|| search.region()).parts() {
            let sees_all = space.mode(discrete)?.time.as_ref().is_none_or(|time| time.is_unconditional());
            let cases =
                Lineariser::new(space, discrete).cases(premise, true).unwrap_or_else(|_| vec![Vec::new()]);
            may_hold =
                sets.pieces().iter().any(|set| meets_any(set, &cases)) || !(sees_all || cases.is_empty());
            if may_hold {
                break;
            }
        }
        warnings.extend(
            (!may_hold)
                .then(|| Remark::new(lemma.span, format!("the premise of `{}` never holds", lemma.name))),
        );
    }
    Ok(warnings)
}
