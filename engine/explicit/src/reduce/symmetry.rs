//! Symmetry: each successor is stored with its interchangeable processes in order.
//!
//! A path is made real by permuting its states back, so the other reductions must treat all members alike.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use polytick_ir::{Law, Num, Refusal, Term, Value, VarId};
use polytick_search::{Budget, Reduction};
use polytick_symmetry::{Permutation, Sorter, Symmetry, TransitionId};

use crate::exact::{Application, Outcome};
use crate::layout::{Coding, Layout};
use crate::program::Program;

/// The symmetry that is in force.
#[derive(Clone)]
pub(crate) struct Sorting {
    pub(crate) symmetry: Symmetry,
    values: Sorter<Value>,
    /// All that a permutation can change, and a sorter for just those, as scaled integers.
    variables: Vec<VarId>,
    integers: Sorter<i64>,
}

/// One thread's space for sorting packed states.
#[derive(Default)]
pub(crate) struct SortingSpace {
    /// The word, shift, mask and offset of each variable.
    fields: Vec<(usize, u32, u64, i64)>,
    values: Vec<i64>,
    applied: Permutation,
}

impl Sorting {
    /// Puts the processes of a state in order, and gives the permutation that did it.
    pub(crate) fn sort(&self, state: &mut [Value]) -> Permutation {
        let mut applied = Permutation::default();
        self.values.sort(state, &mut applied, |_, _| Ordering::Equal);
        applied
    }

    /// Does the same to packed states with no interned number. False if a value does not fit its new field.
    pub(crate) fn sort_packed(&self, layout: &Layout, states: &mut [u64], space: &mut SortingSpace) -> bool {
        let SortingSpace { fields, values, applied } = space;
        fields.clear();
        fields.extend(self.variables.iter().map(|id| {
            let field = &layout.fields[id.index()];
            let low = if let Coding::Scaled { low, .. } = field.coding { low } else { 0 };
            (field.word, field.shift, field.mask(), low)
        }));
        values.resize(fields.len(), 0);
        let mut excess = 0;
        for state in states.chunks_exact_mut(layout.width) {
            for (value, &(word, shift, mask, low)) in values.iter_mut().zip(&*fields) {
                *value = (state[word] >> shift & mask) as i64 + low;
            }
            if self.integers.sort(values, applied, |_, _| Ordering::Equal) {
                for (value, &(word, shift, mask, low)) in values.iter().zip(&*fields) {
                    let bits = (value - low) as u64;
                    excess |= bits & !mask;
                    state[word] = state[word] & !(mask << shift) | bits << shift;
                }
            }
        }
        excess == 0
    }
}

impl Program<'_> {
    /// The groups that sampling treats alike: a grid over several unknowns depends on their order.
    pub(super) fn find_symmetry(&self, budget: &Budget) -> Symmetry {
        let mut flows = self.instance.all_dynamics().flat_map(|(_, dynamics)| &dynamics.flows);
        if self.on_grid || flows.any(|flow| matches!(flow.law, Law::Constraint(_))) {
            return Symmetry::default();
        }
        let mut symmetry = Symmetry::find(&self.instance, &|| budget.check().is_ok());
        symmetry
            .groups
            .retain(|it| it.members.iter().all(|it| it.name.to_i64().is_some_and(|it| it.abs() < 1 << 32)));
        symmetry
    }

    /// Puts in force the groups whose members have kept the same variables, none of them `lumped`.
    pub(super) fn sort_states(&mut self, mut symmetry: Symmetry, lumped: &[VarId]) {
        let written: BTreeSet<_> =
            self.rules.iter().flat_map(|rule| &rule.updates).map(|(id, _)| *id).collect();
        symmetry.groups.retain(|group| {
            group.respects(|id| written.contains(&id))
                && group.respects(|id| self.free.iter().any(|free| free.variable == id))
                && !group.variables().any(|id| lumped.contains(&id))
        });
        let variables = BTreeSet::from_iter(symmetry.groups.iter().flat_map(|group| group.variables()));
        if !variables.is_disjoint(&written) {
            let variables = Vec::from_iter(variables);
            let integer = |name: &Num| name.to_i64().expect("names are small");
            self.sorting = Some(Sorting {
                values: symmetry.sorter(|id| Some(id.index()), |name| name.clone().into()),
                integers: symmetry.sorter(|id| variables.binary_search(&id).ok(), integer),
                variables,
                symmetry,
            });
            self.note(Reduction::Symmetry);
        }
    }

    /// One transition for all that sorting can turn this one into.
    pub(crate) fn twin(&self, transition: TransitionId) -> TransitionId {
        self.sorting.as_ref().map_or(transition, |sorting| sorting.symmetry.twin(transition))
    }

    /// The run of the rules that a path of sorted states stands for, from the same initial state.
    pub(crate) fn unsorted(&self, path: &[(Num, Vec<Value>)]) -> Result<Vec<(Num, Vec<Value>)>, Refusal> {
        let Some(sorting) = &self.sorting else { return Ok(path.to_vec()) };
        let (mut real, mut back) = (vec![path[0].clone()], sorting.symmetry.identity());
        for ((time, values), (later, next)) in path.iter().zip(&path[1..]) {
            let mut applied = None;
            let consider = |found: Application| {
                if let (None, Outcome::Holds(mut reached)) = (&applied, found.outcome)
                    && time + found.delay.unwrap_or_default() == *later
                {
                    let permutation = sorting.sort(&mut reached);
                    applied = (reached == *next).then_some(permutation);
                }
                Ok::<_, Refusal>(())
            };
            self.apply(values, |rule| self.rules[rule].has_successor(), || Ok(()), consider)?;
            applied.inspect(|applied| back.undo(applied));
            let mut next = next.clone();
            sorting.values.apply(&back, &mut next);
            real.push((later.clone(), next));
        }
        Ok(real)
    }

    /// Whether forgetting a variable at these values of a mode is what `plan` does for all members.
    pub(super) fn forgets_alike<'p>(
        &self,
        symmetry: &Symmetry,
        id: VarId,
        plan: impl Fn(VarId) -> Option<&'p (VarId, Vec<Term>)>,
    ) -> bool {
        symmetry.groups.iter().all(|group| {
            let place = |id: VarId| {
                let mut members = group.members.iter().enumerate();
                members
                    .find_map(|(member, it)| Some((member, it.variables.iter().position(|own| *own == id)?)))
            };
            let is_name = |value: &Term| group.members.iter().any(|it| Some(&it.name) == value.as_number());
            // What is done to a variable, as its member sees it; `None` if that singles a member out.
            let treatment = |id: VarId| {
                let (mode, values) = plan(id)?;
                let mode_is = match (place(*mode), place(id)) {
                    (None, _) => Err(*mode),
                    (Some((owner, at)), Some((member, _))) if owner == member => Ok(at),
                    _ => return None,
                };
                let singles_out = (group.is_identifier(*mode) && values.iter().any(is_name))
                    || (group.is_identifier(id) && is_name(&self.blank(id)));
                (!singles_out).then_some((mode_is, values, self.blank(id)))
            };
            let own = treatment(id);
            own.is_some()
                && place(id)
                    .is_none_or(|(_, at)| group.members.iter().all(|it| treatment(it.variables[at]) == own))
        })
    }
}
