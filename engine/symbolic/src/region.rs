//! Regions, and the operators that symbolic algorithms are written in.

use std::collections::BTreeMap;

use polytick_ir::{Num, State, Term, Value, VarId};
use polytick_polyhedra::{Polyhedron, Union};

use crate::flow::Reached;
use crate::jumps::{Branch, BranchKind};
use crate::linear::Lineariser;
use crate::slots::{Discrete, typed};
use crate::{Direction, Failure, Space};

/// A set of states of one [`Space`]: a finite union of polyhedra for each discrete state.
#[derive(Clone, Debug, Default)]
pub struct Region {
    /// No union is empty.
    parts: BTreeMap<Discrete, Union>,
}

/// What a region says about some of the variables.
#[derive(Clone, Debug, Default)]
pub struct Projection {
    /// Values of the discrete ones, each with the convex conditions that the others then satisfy.
    pub rows: Vec<(Valuation, Vec<Term>)>,
}

/// Values of some variables.
pub type Valuation = Vec<(VarId, Value)>;

impl Region {
    pub(crate) fn of(parts: impl IntoIterator<Item = (Discrete, Union)>) -> Region {
        Region { parts: parts.into_iter().filter(|(_, sets)| !sets.is_empty()).collect() }
    }

    pub(crate) fn from_sets(sets: impl IntoIterator<Item = (Discrete, Polyhedron)>) -> Region {
        let mut region = Region::default();
        sets.into_iter().for_each(|(discrete, set)| region.insert(discrete, set));
        region
    }

    pub(crate) fn insert(&mut self, discrete: Discrete, set: Polyhedron) {
        self.parts.entry(discrete).or_default().insert(set);
    }

    pub(crate) fn parts(&self) -> impl Iterator<Item = (&Discrete, &Union)> {
        self.parts.iter()
    }

    pub(crate) fn part(&self, discrete: &Discrete) -> Option<&Union> {
        self.parts.get(discrete)
    }

    pub(crate) fn sets(&self) -> impl Iterator<Item = (Discrete, Polyhedron)> {
        self.parts()
            .flat_map(|(discrete, sets)| sets.pieces().iter().map(|set| (discrete.clone(), set.clone())))
    }

    fn each(&self, change: impl Fn(&Discrete, &Union) -> Union) -> Region {
        Region::of(self.parts().map(|(discrete, sets)| (discrete.clone(), change(discrete, sets))))
    }

    /// The states in both.
    pub fn and(&self, other: &Region) -> Region {
        self.each(|discrete, sets| {
            other.parts.get(discrete).map(|others| sets.and(others)).unwrap_or_default()
        })
    }

    /// The states in either.
    pub fn or(&self, other: &Region) -> Region {
        let mut both = self.clone();
        other.sets().for_each(|(discrete, set)| both.insert(discrete, set));
        both
    }

    /// The states of this region that are not in the other.
    pub fn diff(&self, other: &Region) -> Region {
        self.each(|discrete, sets| {
            other.parts.get(discrete).map_or_else(|| sets.clone(), |others| sets.diff(others))
        })
    }

    /// The polyhedra of this region that no one polyhedron of the other contains: a cheap superset
    /// of [`Region::diff`], which is enough to find a fixed point.
    pub fn weak_diff(&self, other: &Region) -> Region {
        self.each(|discrete, sets| {
            let others = other.parts.get(discrete).map_or(&[][..], Union::pieces);
            sets.pieces()
                .iter()
                .filter(|set| !others.iter().any(|larger| larger.contains(set)))
                .cloned()
                .collect()
        })
    }

    /// The convex hull, for each discrete state.
    pub fn hull(&self) -> Region {
        self.each(|_, sets| {
            sets.pieces().iter().cloned().reduce(|a, b| a.convex_hull(&b)).into_iter().collect()
        })
    }

    /// Whether it has no state.
    pub fn is_empty(&self) -> bool {
        self.parts.is_empty()
    }

    /// Whether every state of the other is in it.
    pub fn includes(&self, other: &Region) -> bool {
        other.sets().all(|(discrete, set)| self.parts.get(&discrete).is_some_and(|sets| sets.covers(&set)))
    }

    /// How many discrete states it has.
    pub fn discrete_states(&self) -> usize {
        self.parts.len()
    }

    /// How many polyhedra it is made of.
    pub fn polyhedra(&self) -> usize {
        self.parts.values().map(|sets| sets.pieces().len()).sum()
    }
}

impl Space<'_> {
    /// The initial states.
    pub fn initial(&self) -> Result<Region, Failure> {
        self.guarded(|| Ok(Region::from_sets(self.initial_sets()?)))
    }

    /// The states that satisfy a condition over the [instance](Space::instance), whether or not
    /// they satisfy the invariants.
    pub fn region(&self, condition: Term) -> Result<Region, Failure> {
        self.guarded(|| Ok(Region::from_sets(self.solutions(condition)?)))
    }

    /// The states of a region that satisfy a condition; this never lists other discrete states.
    pub fn restrict(&self, region: &Region, condition: Term) -> Result<Region, Failure> {
        self.map(region, |discrete, set, result| {
            let cases = Lineariser::new(self, discrete).cases(condition, true)?;
            cases
                .iter()
                .filter_map(|case| set.meet(case))
                .for_each(|part| result.insert(discrete.clone(), part));
            Ok(())
        })
    }

    /// Whether a state of the system is in a region.
    pub fn member(&self, state: &State, region: &Region) -> bool {
        let parts = self.instance.lower(state).map(|values| self.slots.split(&values));
        parts.is_some_and(|(discrete, point)| {
            region.parts.get(&discrete).is_some_and(|sets| sets.contains_point(&point))
        })
    }

    /// The states that one step leads to from a region: a discrete step, or a time step.
    pub fn post(&self, region: &Region) -> Result<Region, Failure> {
        Ok(self.after_jump(region, Direction::Forward)?.or(&self.after_time(region, Direction::Forward)?))
    }

    /// The states from which one step leads into a region.
    pub fn pre(&self, region: &Region) -> Result<Region, Failure> {
        Ok(self.after_jump(region, Direction::Backward)?.or(&self.after_time(region, Direction::Backward)?))
    }

    /// The states that one time step of a positive duration joins to a region.
    pub fn after_time(&self, region: &Region, direction: Direction) -> Result<Region, Failure> {
        self.map(&self.admissible(region)?, |discrete, set, result| {
            let ends = self.time_step(&self.mode(discrete)?, &Reached::new(set.clone()), direction)?.settled;
            ends.into_iter().for_each(|end| result.insert(discrete.clone(), end.set));
            Ok(())
        })
    }

    /// The states that one well-defined discrete step joins to a region.
    pub fn after_jump(&self, region: &Region, direction: Direction) -> Result<Region, Failure> {
        self.after_jump_by(region, direction, &|_| true)
    }

    /// The same, by some of the steps.
    pub(crate) fn after_jump_by(
        &self,
        region: &Region,
        direction: Direction,
        counts: &dyn Fn(&Branch) -> bool,
    ) -> Result<Region, Failure> {
        self.map(&self.admissible(region)?, |discrete, set, result| {
            let steps = match direction {
                Direction::Backward => self.branches_into(discrete)?,
                Direction::Forward => self
                    .branches(discrete)?
                    .into_iter()
                    .map(|branch| (branch.target(discrete).into(), branch))
                    .collect(),
            };
            for (other, branch) in
                steps.into_iter().filter(|(_, branch)| branch.kind == BranchKind::Step && counts(branch))
            {
                let mode = self.mode(&other)?;
                let images = mode.invariant.iter().filter_map(|case| match direction {
                    Direction::Forward => set.image(&self.jump_into(&branch, &mode), case),
                    Direction::Backward => set.preimage(&branch.jump, case),
                });
                images.for_each(|image| result.insert(other.clone(), image));
            }
            Ok(())
        })
    }

    /// The states of a region that satisfy the invariants.
    pub fn admissible(&self, region: &Region) -> Result<Region, Failure> {
        self.guarded(|| Ok(Region::from_sets(self.within_invariants(region.sets().collect())?)))
    }

    /// The region with any values for these variables; those that are not dimensions stay as they are.
    pub fn hide(&self, region: &Region, variables: &[VarId]) -> Result<Region, Failure> {
        let dimensions: Vec<_> = variables.iter().filter_map(|id| self.slots.dimension(*id)).collect();
        self.guarded(|| Ok(region.each(|_, sets| sets.forget(&dimensions))))
    }

    fn map(
        &self,
        region: &Region,
        mut add: impl FnMut(&Discrete, &Polyhedron, &mut Region) -> Result<(), Failure>,
    ) -> Result<Region, Failure> {
        let mut result = Region::default();
        for (discrete, set) in region.sets() {
            self.budget.check()?;
            self.guarded(|| add(&discrete, &set, &mut result))?;
        }
        Ok(result)
    }

    /// The region with all other variables hidden. Its discrete parts hold only those of `onto`, in order.
    pub(crate) fn merged_onto(&self, region: &Region, onto: &[VarId]) -> Result<Region, Failure> {
        let hidden: Vec<_> =
            self.instance.declared().map(|(id, _)| id).filter(|id| !onto.contains(id)).collect();
        let shown: Vec<_> = onto.iter().filter_map(|id| self.slots.position(*id)).collect();
        let key = |discrete: &[Num]| shown.iter().map(|position| discrete[*position].clone()).collect();
        Ok(Region::from_sets(self.hide(region, &hidden)?.sets().map(|(discrete, set)| (key(&discrete), set))))
    }

    /// What a region says about these variables, in as few convex pieces as are found.
    pub fn project(&self, region: &Region, onto: &[VarId]) -> Result<Projection, Failure> {
        let shown: Vec<_> = onto.iter().filter_map(|id| Some((*id, self.slots.position(*id)?))).collect();
        let merged = self.merged_onto(region, onto)?;
        let row = |(values, sets): (&Discrete, &Union)| {
            let values = shown
                .iter()
                .zip(values.iter())
                .map(|((id, position), value)| (*id, typed(self.slots.discrete[*position], value)));
            (
                values.collect(),
                sets.simplified().pieces().iter().map(|set| self.convex_condition(set)).collect(),
            )
        };
        self.guarded(|| Ok(Projection { rows: merged.parts().map(row).collect() }))
    }

    /// The region as a condition over the instance.
    pub fn condition(&self, region: &Region) -> Term {
        Term::any(region.parts().map(|(discrete, sets)| {
            let is_here = self
                .slots
                .discrete
                .iter()
                .zip(discrete.iter())
                .map(|(variable, value)| variable.equals(typed(*variable, value).to_term(variable.ty())));
            Term::all(is_here) & Term::any(sets.pieces().iter().map(|set| self.convex_condition(set)))
        }))
    }

    fn convex_condition(&self, set: &Polyhedron) -> Term {
        Term::all(set.constraints().iter().map(|constraint| self.term_of(constraint)))
    }
}

impl Projection {
    /// The projection as one condition over the instance.
    pub fn condition(&self, instance: &polytick_ir::Instance) -> Term {
        Term::any(self.rows.iter().map(|(values, pieces)| {
            let has = |(id, value): &(VarId, Value)| {
                instance.variable(*id).term.equals(value.to_term(instance.variable(*id).term.ty()))
            };
            Term::all(values.iter().map(has)) & Term::any(pieces.iter().copied())
        }))
    }
}
