//! The same system with other initial states.

use super::scalarise::Scalariser;
use super::shape::{Shape, scalars_of};
use super::{Instance, InstanceError};
use crate::{Checked, Role, State, System, Term, TypeKind, VarId};

/// The system that starts in this state of its own, at that state's time.
pub fn start_from(system: &System, state: &State) -> System {
    let mut restarted = System { initial: Vec::new(), start_time: state.time.clone(), ..system.clone() };
    for (variable, value) in restarted.variables.iter_mut().zip(&state.values) {
        if variable.role != Role::Constant || variable.initial.is_none() {
            variable.initial = Some(value.to_term(variable.ty).into());
        }
    }
    restarted
}

/// The system that starts wherever a condition holds. The parts of the state that the condition
/// does not read start as before.
pub fn start_where(system: &System, condition: &Checked) -> Result<System, InstanceError> {
    let mut restarted = system.clone();
    restarted.initial.push(condition.clone());
    let instance = Instance::new(&System { properties: Vec::new(), ..restarted.clone() }, 1, &|| true)?;
    let mut terms = Scalariser::new(&|| true);
    (terms.shapes, terms.now) =
        (instance.shapes.clone(), instance.now.map(|now| instance.variable(now).term));
    let read = Term::variables([terms.scalar(condition.term)?]);

    let mut initial = vec![condition.clone()];
    for given in &system.initial {
        for part in given.term.conjuncts() {
            if !Term::variables([terms.scalar(part)?])
                .iter()
                .any(|id| read.contains(id) && instance.variable(*id).role != Role::Constant)
            {
                initial.push(Checked { term: part, checks: given.checks.clone() });
            }
        }
    }
    for (id, variable) in system.declared().filter(|(_, variable)| variable.role != Role::Constant) {
        if let Some(value) =
            variable.initial.as_ref().filter(|_| is_read(&instance.shapes[id.index()], &read))
        {
            let mut kept = Vec::new();
            keep_unread(&mut terms, system.term(id), value.term, &read, &mut kept)?;
            initial.push(Checked { term: Term::all(kept), checks: value.checks.clone() });
            restarted.variables[id.index()].initial = None;
        }
    }
    Ok(System { initial, ..restarted })
}

fn is_read(layout: &Shape, read: &[VarId]) -> bool {
    let mut scalars = Vec::new();
    scalars_of(layout, &mut scalars);
    Term::variables(scalars).iter().any(|id| read.binary_search(id).is_ok())
}

/// Equates each item and field of a place that is not read with its part of the value.
fn keep_unread(
    terms: &mut Scalariser,
    place: Term,
    value: Term,
    read: &[VarId],
    kept: &mut Vec<Term>,
) -> Result<(), InstanceError> {
    let parts = match place.ty().kind() {
        _ if !is_read(&terms.shape(place)?, read) => {
            kept.push(place.equals(value));
            Vec::new()
        }
        TypeKind::Array { index, .. } => {
            terms.fixed_domain(*index)?.into_iter().map(|at| (place.select(at), value.select(at))).collect()
        }
        TypeKind::Data { constructors, .. } if constructors.len() == 1 => (0..constructors[0].fields.len()
            as u32)
            .map(|at| (place.field(0, at), value.field(0, at)))
            .collect(),
        _ => Vec::new(),
    };
    parts.into_iter().try_for_each(|(place, value)| keep_unread(terms, place, value, read, kept))
}
