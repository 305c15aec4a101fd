//! The values of the symbolic parameters under which each property has a trace.

use std::time::Duration;

use polytick_ir::{Remark, Syntax, System};
use polytick_search::Crew;
use polytick_symbolic::{Keep, Space, parameters_answering};

use super::parameter_names;
use crate::Settings;
use crate::allowance::{Allowance, explain};

/// For one property.
const ALLOWANCE: Allowance = Allowance { usual: Duration::from_secs(10), share: 0.5 };

/// By the name of each property, its condition or why that is not known.
type Conditions = Vec<(String, Result<String, Remark>)>;

/// Every property has a condition on states.
pub(super) fn each(system: &System, syntax: Syntax, settings: &Settings) -> Conditions {
    let crew = Crew::new(settings.threads.get());
    let properties = system.properties.iter().enumerate();
    properties
        .filter_map(|(goal, property)| {
            Some((property.name.clone(), one(system, syntax, settings, &crew, goal)?))
        })
        .collect()
}

/// `None` if there are no symbolic parameters, or the property has no condition on states.
pub(crate) fn one(
    system: &System,
    syntax: Syntax,
    settings: &Settings,
    crew: &Crew,
    goal: usize,
) -> Option<Result<String, Remark>> {
    let names = Some(parameter_names(system))
        .filter(|names| !names.is_empty() && system.properties[goal].condition().is_some())?;
    let values =
        Space::new(system, &Keep::Needed(names), &ALLOWANCE.of(&settings.budget)).and_then(|space| {
            let condition = parameters_answering(&space, goal, crew)?.condition(space.instance());
            Ok(space.instance().show_in(condition, syntax))
        });
    Some(values.map_err(|why| explain(why, &ALLOWANCE, &settings.budget)))
}
