//! The transition systems of the properties, for other solvers.

use polytick_certificate::{Reachability, horn_clauses};
use polytick_ir::{Claim, Instance, InstanceError, System};
use polytick_search::Budget;

use crate::machine::Machine;
use crate::steps::Steps;

/// Linear Horn clauses that are unsatisfiable if some run answers one of the system's properties:
/// breaks a lemma or `well_defined`, or is a witness of a `reachable` query.
pub fn export(system: &System, budget: &Budget) -> Result<String, InstanceError> {
    let steps = Steps::of(Instance::new(system, 1, &|| budget.check().is_ok())?)?;
    let steps = if system.lockstep.is_some() { steps.by_phases() } else { steps };
    let mut questions = Vec::new();
    for property in &steps.instance.properties {
        let Some(Machine { variables, initial, step, goal, .. }) = Machine::new(&steps, property) else {
            let message = format!("`{}` cannot be written as Horn clauses", property.name);
            return Err(InstanceError::unsupported(property.span, message));
        };
        let meaning = match property.claim {
            Claim::WellDefined if goal.is_false() && !questions.is_empty() => continue,
            Claim::Reachable(_) => "has no witness",
            _ => "holds",
        };
        let title = format!("If the answer is sat, `{}` {meaning}.", property.name);
        questions.push(Reachability { title, variables, initial, step, bad: goal });
    }
    horn_clauses(&steps.instance, &questions).map_err(InstanceError::Unsupported)
}
