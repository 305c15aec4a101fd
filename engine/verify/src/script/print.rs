//! Regions as the lines that a script prints.

use polytick_ir::{Instance, Syntax, Term, TypeKind, Value, VarId};
use polytick_symbolic::{Projection, Region};

/// A heading for each product location that is told apart, and a line for each convex piece.
pub(super) fn region(
    instance: &Instance,
    locations: &[VarId],
    projection: &Projection,
    syntax: Syntax,
) -> Vec<String> {
    let show = |condition: Term| format!("     {}", instance.show_in(condition, syntax));
    let mut lines = Vec::new();
    for (values, pieces) in &projection.rows {
        let (places, others): (Vec<_>, Vec<_>) =
            values.iter().cloned().partition(|(id, _)| locations.contains(id));
        let name = |location: &VarId| {
            let value = places.iter().find(|(id, _)| id == location).map(|(_, value)| value);
            value.and_then(|value| location_name(instance, *location, value)).unwrap_or_default()
        };
        let separator = if syntax == Syntax::HyTech { "." } else { "~" };
        let names = locations.iter().map(name).collect::<Vec<_>>().join(separator);
        let mut heading = (!places.is_empty()).then(|| format!("Location: {names}"));
        for piece in pieces {
            lines.extend((!lines.is_empty()).then(|| "  |".into()));
            lines.extend(heading.take());
            lines.push(show(Projection { rows: vec![(others.clone(), vec![*piece])] }.condition(instance)));
        }
    }
    if lines.is_empty() { vec![show(Term::bool(false))] } else { lines }
}

fn location_name<'a>(instance: &Instance, location: VarId, value: &Value) -> Option<&'a str> {
    let TypeKind::Enum { values, .. } = instance.variable(location).term.ty().kind() else { return None };
    Some(values.get(value.as_number()?.to_usize()?)?)
}

pub(super) fn size(region: &Region) -> [String; 2] {
    [
        format!("Number of locations: {}", region.discrete_states()),
        format!("Number of convex predicates: {}", region.polyhedra()),
    ]
}
