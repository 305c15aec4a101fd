//! The reachable set and the properties' bad sets, as shapes in the plane of two variables.

mod polygon;
mod regions;
mod samples;

use std::time::Duration;

use polytick_ir::{
    Claim, Instance, InstanceError, Num, Property, Remark, Role, Span, System, Term, TypeKind, Value, VarId,
};
use polytick_symbolic::{Failure, variable_named};

use crate::allowance::{Allowance, explain};
use crate::{Engine, Settings};

/// For the regions, and again for the samples that replace them.
const ALLOWANCE: Allowance = Allowance { usual: Duration::from_secs(20), share: 0.3 };
/// For the items of a sequence.
const ROOM: usize = 8;
const MOST_COLOURS: usize = 8;

/// The corners of a convex set, in order: one for a point, two for a segment.
pub type Shape = Vec<[f64; 2]>;

/// What [`picture`] found. Shapes are closed, and clipped to the window.
#[derive(Clone, Debug, Default)]
pub struct Picture {
    /// The horizontal and the vertical variable.
    pub axes: [String; 2],
    /// The least and the greatest value shown of each.
    pub window: [[f64; 2]; 2],
    /// The reachable states by the value of one discrete variable, given as a condition; or all of
    /// them, under an empty name.
    pub reachable: Vec<(String, Vec<Shape>)>,
    /// One for each property with a condition on states.
    pub targets: Vec<Target>,
    /// Whether these are all the reachable states.
    pub is_whole: bool,
    /// Whether some of them may not be reachable, since an integer was taken for a real.
    pub is_relaxed: bool,
    /// What a reader has to know about how the shapes were found.
    pub notes: Vec<String>,
}

/// The states that would violate a lemma, or meet a goal.
#[derive(Clone, Debug, Default)]
pub struct Target {
    /// The name of the property.
    pub property: String,
    /// Whether the property asks for these states to be reachable.
    pub is_goal: bool,
    /// Their projection, where that is known. It may overlap that of the reachable set though no
    /// state is in both.
    pub anywhere: Vec<Shape>,
    /// The projection of those that are reachable.
    pub reached: Vec<Shape>,
}

/// Projects the reachable set onto two variables, which it chooses if `onto` is empty. Where regions
/// do not apply or do not end, it gives enumerated or sampled states.
pub fn picture(system: &System, onto: &[String], settings: &Settings) -> Result<Picture, Remark> {
    crate::validate(system, settings)?;
    let mut properties = crate::selected_of_states(system, &settings.properties)?;
    properties.retain(|property| property.condition().is_some());
    let system = &System { properties, ..system.clone() };
    let instance =
        Instance::new(system, ROOM, &|| settings.budget.check().is_ok()).map_err(|error| match error {
            InstanceError::Invalid(remark) | InstanceError::Unsupported(remark) => remark,
            InstanceError::Stopped => unplaced(settings.budget.reason_to_stop().to_string()),
        })?;
    let axes = if onto.is_empty() { usual_axes(&instance) } else { named_axes(&instance, onto)? };
    let axes: [VarId; 2] = axes
        .try_into()
        .map_err(|axes: Vec<_>| unplaced(format!("a picture needs two variables, not {}", axes.len())))?;
    let names = axes.map(|id| instance.variable(id).name.clone());
    let finished = |picture: Picture, notes: Vec<String>| Picture {
        axes: names.clone(),
        notes: [picture.notes, notes].concat(),
        ..picture
    };

    let mut notes: Vec<_> = axes.into_iter().filter_map(|axis| key(&instance, axis)).collect();
    if !super::is_enumerated(settings) {
        match regions::picture(system, &names, settings) {
            Ok(picture) => return Ok(finished(picture, notes)),
            Err(Failure::Invalid(remark)) => return Err(remark),
            Err(failure) => {
                let why = explain(failure, &ALLOWANCE, &settings.budget);
                if settings.engine == Engine::Regions {
                    return Err(Remark { message: format!("no picture by regions: {why}"), ..why });
                }
                notes.push(format!("Regions gave no picture: {why}."));
            }
        }
    }
    Ok(finished(samples::picture(system, &instance, axes, settings)?, notes))
}

fn unplaced(message: String) -> Remark {
    Remark::new(Span::default(), message)
}

fn is_number(term: Term) -> bool {
    matches!(term.ty().kind(), TypeKind::Number { .. })
}

/// What the numbers on the axis of an enum or a Boolean stand for.
fn key(instance: &Instance, axis: VarId) -> Option<String> {
    let variable = instance.variable(axis);
    let values = match variable.term.ty().kind() {
        TypeKind::Bool => "false, true".to_owned(),
        TypeKind::Enum { values, .. } => values.join(", "),
        _ => return None,
    };
    Some(format!("`{}` is counted from 0: {values}.", variable.name))
}

fn named_axes(instance: &Instance, onto: &[String]) -> Result<Vec<VarId>, Remark> {
    let named: Result<Vec<_>, _> = onto.iter().map(|name| variable_named(instance, name)).collect();
    let mut axes = named.map_err(Failure::into_remark)?.concat();
    axes.dedup();
    Ok(axes)
}

/// Reals before integers, and among those, what changes and what the properties read.
fn usual_axes(instance: &Instance) -> Vec<VarId> {
    let read = Term::variables(instance.properties.iter().map(target));
    let mut variables: Vec<_> = instance.declared().collect();
    variables.sort_by_key(|(id, variable)| {
        let ty = variable.term.ty();
        (!is_number(variable.term), ty.is_integer(), variable.role == Role::Constant, !read.contains(id))
    });
    variables.into_iter().map(|(id, _)| id).take(2).collect()
}

/// The variables that may give the colours, best first: locations, then enums and Booleans.
fn colourings(instance: &Instance, axes: [VarId; 2]) -> Vec<VarId> {
    let locations = instance.processes.iter().filter_map(|process| process.location);
    let finite = instance.declared().filter(|(_, variable)| !is_number(variable.term));
    locations.chain(finite.map(|(id, _)| id)).filter(|id| !axes.contains(id)).take(12).collect()
}

fn colour_name(instance: &Instance, colour: Option<(VarId, &Value)>) -> String {
    let name = colour.map(|(id, value)| {
        let variable = instance.variable(id).term;
        instance.show(variable.equals(value.to_term(variable.ty())))
    });
    name.unwrap_or_default()
}

/// Where a lemma is false, or a goal is true.
fn target(property: &Property) -> Term {
    match &property.claim {
        Claim::Always { condition, .. } => condition.defined() & !condition.term,
        Claim::Reachable(condition) => condition.defined() & condition.term,
        _ => Term::any([]),
    }
}

impl Target {
    fn new(property: &Property, anywhere: Vec<Shape>, reached: Vec<Shape>) -> Target {
        let is_goal = matches!(property.claim, Claim::Reachable(_));
        Target { property: property.name.clone(), is_goal, anywhere, reached }
    }
}

fn rounded(point: &[Num; 2]) -> [f64; 2] {
    point.each_ref().map(Num::to_f64)
}
