//! The values of the symbolic parameters under which each property has a trace.

use std::time::Duration;

use polytick_ir::{Remark, Syntax, System};
use polytick_search::Crew;
use polytick_symbolic::{Failure, Keep, Space, parameters_answering};

use super::parameter_names;
use crate::Settings;
use crate::allowance::{Allowance, explain};

/// For one property.
const ALLOWANCE: Allowance = Allowance { usual: Duration::from_secs(10), share: 0.5 };

/// By the name of each property, its condition or why that is not known.
type Conditions = Vec<(String, Result<String, Remark>)>;

/// Every property has a condition on states.
pub(super) fn each(system: &System, syntax: Syntax, settings: &Settings) -> Result<Conditions, Remark> {
    let names = parameter_names(system);
    if names.is_empty() {
        return Ok(Vec::new());
    }
    let (keep, crew) = (Keep::Needed(names), Crew::new(settings.threads.get()));
    let values = |goal| {
        let space = Space::new(system, &keep, &ALLOWANCE.of(&settings.budget))?;
        let condition = parameters_answering(&space, goal, &crew)?.condition(space.instance());
        Ok(space.instance().show_in(condition, syntax))
    };
    let each = system.properties.iter().enumerate().map(|(goal, property)| match values(goal) {
        Err(Failure::Invalid(remark)) => Err(remark),
        found => Ok((property.name.clone(), found.map_err(|why| explain(why, &ALLOWANCE, &settings.budget)))),
    });
    each.collect()
}
