//! Symmetry: a forward search keeps each set with its interchangeable processes in order.

use std::cmp::Ordering;
use std::sync::Arc;

use polytick_ir::Num;
use polytick_polyhedra::{Affine, Constraint, Polyhedron};
use polytick_symmetry::{Permutation, Sorter, Symmetry};

use crate::follow::Path;
use crate::jumps::{Branch, BranchKind};
use crate::mode::Mode;
use crate::trail::Trail;
use crate::{Failure, Space};

pub(crate) struct Sorting {
    pub(crate) symmetry: Symmetry,
    discrete: Sorter<Num>,
    dimensions: Sorter<usize>,
    /// The dimensions of each member.
    own: Vec<Vec<usize>>,
}

impl Space<'_> {
    /// The same space, in which [`decide`](crate::decide) takes states as one if they differ by a permutation
    /// of interchangeable processes. It does not where it has to certify.
    pub fn with_symmetry(mut self) -> Self {
        let (mut symmetry, slots) =
            (Symmetry::find(&self.instance, &|| self.budget.check().is_ok()), &self.slots);
        let is_discrete = |id| slots.position(id).is_some();
        symmetry
            .groups
            .retain(|it| it.respects(is_discrete) && it.identifiers.iter().all(|id| is_discrete(*id)));
        let own =
            symmetry.members().map(|it| it.variables.iter().filter_map(|id| slots.dimension(*id)).collect());
        self.sorting = (!symmetry.groups.is_empty()).then_some(Sorting {
            discrete: symmetry.sorter(|id| slots.position(id), Num::clone),
            dimensions: symmetry.sorter(|id| slots.dimension(id), |_| usize::MAX),
            own: own.collect(),
            symmetry,
        });
        self
    }

    /// The steps of the model that a forward search took, and then `last`.
    pub(crate) fn path_along(&self, visits: &[&Trail], last: Option<&Arc<Branch>>) -> Result<Path, Failure> {
        let steps = visits[1..].iter().filter_map(|visit| Some(&visit.step.as_ref()?.0)).chain(last);
        let Some(sorting) = self.sorting.as_ref().filter(|_| visits.iter().any(|it| it.sorting.is_some()))
        else {
            return Ok(Path::new(visits[0].mode.discrete.clone(), steps.cloned()));
        };
        let real = |back: &Permutation, mut discrete: Vec<Num>| {
            sorting.discrete.apply(back, &mut discrete);
            discrete
        };
        let mut back = sorting.symmetry.identity();
        visits[0].sorting.iter().for_each(|applied| back.undo(applied));
        let mut path = Path::new(real(&back, visits[0].mode.discrete.to_vec()).into(), []);
        for (at, step) in steps.enumerate() {
            let sorted = &visits[at].mode.discrete;
            let (source, target) = (real(&back, sorted.to_vec()), real(&back, step.target(sorted)));
            let places = sorting.places(&back, self.slots.dimensions.len());
            let mut changes: Vec<_> = changed(step).map(|dimension| places[dimension]).collect();
            changes.sort_unstable();
            // A guard need not fall into the same convex cases for each member, so all that fit are followed.
            let mut alike = self.branches(&source)?;
            alike.retain(|other| {
                other.kind == step.kind
                    && (step.kind != BranchKind::Step
                        || (other.target(&source) == target && changed(other).eq(changes.iter().copied())))
            });
            path.steps.push(alike);
            visits.get(at + 1).and_then(|visit| visit.sorting.as_ref()).inspect(|applied| back.undo(applied));
        }
        Ok(path)
    }
}

/// The dimensions that a step gives other values, in order.
fn changed(step: &Branch) -> impl Iterator<Item = usize> {
    step.jump.assignments.iter().filter(|(to, value)| *value != Affine::dimension(*to)).map(|(to, _)| *to)
}

impl Sorting {
    /// The set with its processes in order, and the permutation that did it; `None` if they are in order.
    pub(super) fn sort(&self, mode: &Mode, set: &Polyhedron) -> Option<(Vec<Num>, Polyhedron, Permutation)> {
        let (mut discrete, mut applied, mut examiner) =
            (mode.discrete.to_vec(), Permutation::default(), None);
        // Of two processes in one mode, the one whose reals can be further ahead comes last.
        let by_reals = |a: usize, b: usize| {
            let live = self.own[a].iter().zip(&self.own[b]).filter(|(x, _)| !mode.dead.contains(x));
            let mut leads = live.map(|(x, y)| {
                let difference = Affine::new([(*x, Num::ONE), (*y, -Num::ONE)], Num::ZERO);
                match examiner.get_or_insert_with(|| set.examiner()).bounds(&difference) {
                    (Some(low), Some(high)) => (low.value + high.value).sign(),
                    (low, high) => low.is_some().cmp(&high.is_some()),
                }
            });
            leads.find(|lead| lead.is_ne()).unwrap_or(Ordering::Equal)
        };
        if !self.discrete.sort(&mut discrete, &mut applied, by_reals) {
            return None;
        }
        let places = self.places(&applied, set.dimensions());
        let constraints = set.constraints().into_iter().map(|constraint| {
            let terms =
                constraint.form().terms().iter().map(|(dimension, k)| (places[*dimension], k.clone()));
            Constraint::new(&Affine::new(terms, constraint.form().constant().clone()), constraint.relation())
        });
        Some((discrete, Polyhedron::new(set.dimensions(), &constraints.collect::<Vec<_>>())?, applied))
    }

    /// Where a permutation takes each dimension.
    fn places(&self, permutation: &Permutation, dimensions: usize) -> Vec<usize> {
        let (mut sources, mut places): (Vec<_>, _) = ((0..dimensions).collect(), vec![0; dimensions]);
        self.dimensions.apply(permutation, &mut sources);
        sources.into_iter().enumerate().for_each(|(place, source)| places[source] = place);
        places
    }
}
