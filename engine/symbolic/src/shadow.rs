//! Regions as seen in the plane of two variables.

use std::collections::BTreeSet;

use polytick_ir::{Num, Value, VarId};
use polytick_polyhedra::{Constraint, Polyhedron};

use crate::slots::typed;
use crate::{Failure, Region, Space};

/// `[a, b, c]` stands for `a*x + b*y + c <= 0`.
pub type HalfPlane = [Num; 3];

/// A value of the variable that is kept apart, and a convex set.
type Shadow = (Option<Value>, Vec<HalfPlane>);

impl Space<'_> {
    /// The values that a discrete variable takes in a region; none for a dimension.
    pub fn values_in(&self, region: &Region, variable: VarId) -> BTreeSet<Num> {
        let position = self.slots.position(variable);
        region.parts().filter_map(|(discrete, _)| Some(discrete[position?].clone())).collect()
    }

    /// The closures of the convex pieces of a region's projection onto `axes`, for each value of the
    /// discrete variable `apart`. A Boolean is 0 or 1, and a value of an enum its position.
    pub fn shadows(
        &self,
        region: &Region,
        axes: [VarId; 2],
        apart: Option<VarId>,
    ) -> Result<Vec<Shadow>, Failure> {
        let onto: Vec<_> = axes.into_iter().chain(apart).collect();
        let discrete: Vec<_> = onto.iter().filter(|id| !self.is_dimension(**id)).collect();
        let shadow = |values: &[Num], set: &Polyhedron| {
            let value = |id| discrete.iter().position(|other| **other == id).map(|at| &values[at]);
            let inequalities =
                set.constraints().iter().flat_map(Constraint::inequalities).collect::<Vec<_>>();
            let mut sides: Vec<_> = inequalities.iter().map(|side| self.half_plane(side, axes)).collect();
            for (axis, id) in axes.into_iter().enumerate() {
                let Some(value) = value(id) else { continue };
                let side = [Num::int((axis == 0).into()), Num::int((axis == 1).into()), -value];
                sides.extend([side.each_ref().map(|part| -part), side]);
            }
            (apart.and_then(|id| Some(typed(self.instance.variable(id).term, value(id)?))), sides)
        };
        let merged = self.merged_onto(region, &onto)?;
        self.guarded(|| {
            let each = merged.parts().flat_map(|(values, sets)| {
                sets.simplified().pieces().iter().map(|set| shadow(values, set)).collect::<Vec<_>>()
            });
            Ok(each.collect())
        })
    }

    fn half_plane(&self, constraint: &Constraint, axes: [VarId; 2]) -> HalfPlane {
        let form = constraint.form();
        let [a, b] = axes.map(|id| {
            let term =
                form.terms().iter().find(|(dimension, _)| Some(*dimension) == self.slots.dimension(id));
            term.map_or(Num::int(0), |(_, factor)| factor.clone())
        });
        [a, b, form.constant().clone()]
    }
}
