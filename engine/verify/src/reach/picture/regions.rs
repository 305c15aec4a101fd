//! A picture of the whole reachable set, from its polyhedra.

use std::collections::BTreeMap;

use polytick_ir::{Num, Remark, System, VarId};
use polytick_search::Crew;
use polytick_symbolic::{Direction, Failure, HalfPlane, Keep, Region, Space, reach};

use super::polygon::{Window, is_unbounded, landmarks};
use super::{ALLOWANCE, MOST_COLOURS, Picture, Shape, Target, colour_name, colourings, rounded, target};
use crate::Settings;

type Sets = Vec<Vec<HalfPlane>>;

pub(super) fn picture(system: &System, names: &[String; 2], settings: &Settings) -> Result<Picture, Failure> {
    let keep = if settings.reduce { Keep::Needed(names.to_vec()) } else { Keep::All };
    let space = &Space::new(system, &keep, &ALLOWANCE.of(&settings.budget))?;
    let instance = space.instance();
    let axis = |name: &String| {
        let found = instance.declared().find(|(_, variable)| variable.name == *name).map(|(id, _)| id);
        found.ok_or_else(|| Failure::Unsupported(super::unplaced(format!("they have no room for `{name}`"))))
    };
    let axes = [axis(&names[0])?, axis(&names[1])?];
    let reached = reach(space, &space.initial()?, Direction::Forward, &Crew::new(settings.threads.get()))?;
    let region = &reached.incomplete.map_or(Ok(reached.region), Err)?;

    let colouring = colourings(instance, axes)
        .into_iter()
        .find(|id| (2..=MOST_COLOURS).contains(&space.values_in(region, *id).len()));
    let mut reachable: BTreeMap<_, Sets> = BTreeMap::new();
    for (value, set) in space.shadows(region, axes, colouring)? {
        reachable.entry(value).or_default().push(set);
    }

    let mut notes = vec!["The whole reachable set. Open edges are drawn like closed ones.".into()];
    let relaxed =
        instance.declared().find(|(id, variable)| space.is_dimension(*id) && variable.term.ty().is_integer());
    notes.extend(relaxed.map(|(_, variable)| {
        format!("The integer `{}` is taken for a real, which may add states.", variable.name)
    }));
    let everything: Vec<VarId> = instance.declared().map(|(id, _)| id).collect();
    let discrete_states = space.hide(region, &everything)?;
    let mut targets = Vec::new();
    for property in &instance.properties {
        let within = |region: &Region| -> Result<Sets, Failure> {
            let shadows = space.shadows(&space.restrict(region, target(property))?, axes, None)?;
            Ok(shadows.into_iter().map(|(_, set)| set).collect())
        };
        match within(&discrete_states).and_then(|anywhere| Ok((anywhere, within(region)?))) {
            Ok((anywhere, reached)) => targets.push((property, anywhere, reached)),
            Err(why) => notes.push(left_out(&property.name, why.into_remark())),
        }
    }

    let is_clipped = reachable.values().flatten().any(|set| is_unbounded(set));
    notes
        .extend(is_clipped.then(|| "The set is unbounded, and goes on where it meets the frame.".to_owned()));
    let must_show = reachable.values().chain(targets.iter().map(|target| &target.2)).flatten();
    let points: Vec<_> = must_show.flat_map(|set| landmarks(set)).collect();
    let window = |percent| Window::around(points.iter(), &Num::ratio(percent, 100));
    let is_seen = |window: &Window, sets: &Sets| sets.is_empty() || !shapes(window, sets).is_empty();
    // The view widens a little, if that brings a bad set into it.
    let margins = if is_clipped { [30, 60, 100] } else { [10, 30, 100] };
    let wide_enough =
        margins.into_iter().map(window).find(|w| targets.iter().all(|target| is_seen(w, &target.1)));
    let window = wide_enough.unwrap_or_else(|| window(margins[0]));
    let unseen = targets.iter().filter(|target| !is_seen(&window, &target.1));
    notes.extend(unseen.map(|target| format!("The set of `{}` lies outside the frame.", target.0.name)));

    let coloured = reachable
        .iter()
        .map(|(value, sets)| (colour_name(instance, colouring.zip(value.as_ref())), shapes(&window, sets)));
    let targets = targets.iter().map(|(property, anywhere, reached)| {
        Target::new(property, shapes(&window, anywhere), shapes(&window, reached))
    });
    Ok(Picture {
        window: window.0.each_ref().map(rounded),
        reachable: coloured.collect(),
        targets: targets.collect(),
        is_whole: true,
        is_relaxed: relaxed.is_some(),
        notes,
        ..Picture::default()
    })
}

fn left_out(property: &str, why: Remark) -> String {
    format!("`{property}` is not drawn: {why}.")
}

fn shapes(window: &Window, sets: &Sets) -> Vec<Shape> {
    let clipped = sets.iter().map(|set| window.clip(set)).filter(|corners| !corners.is_empty());
    clipped.map(|corners| corners.iter().map(rounded).collect()).collect()
}
