//! Permutations of members, and the one that puts those of a state in order.

use std::cmp::Ordering;

use polytick_ir::{Num, VarId};

use crate::Symmetry;

/// Which member takes the place of each, numbered as in [`Symmetry::members`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Permutation(Vec<usize>);

impl Permutation {
    pub(crate) fn identity(count: usize) -> Permutation {
        Permutation((0..count).collect())
    }

    /// The same, with two members of one group exchanged afterwards.
    pub fn exchanging(mut self, a: usize, b: usize) -> Permutation {
        self.0.swap(a, b);
        self
    }

    /// For each place, the member that takes it.
    pub fn sources(&self) -> &[usize] {
        &self.0
    }

    /// Where this turns a state into the real one, makes it do so for the state after `sorting`.
    pub fn undo(&mut self, sorting: &Permutation) {
        let mut places = vec![0; self.0.len()];
        sorting.0.iter().enumerate().for_each(|(place, source)| places[*source] = place);
        self.0.iter_mut().for_each(|source| *source = places[*source]);
    }
}

/// Permutes states that are slices of `T`.
#[derive(Clone, Debug)]
pub struct Sorter<T> {
    groups: Vec<Rows<T>>,
}

/// Where a state holds the variables of one group.
#[derive(Clone, Debug)]
struct Rows<T> {
    /// The number of its first member.
    first: usize,
    names: Vec<T>,
    /// The positions of each member's variables, one member after the other.
    own: Vec<usize>,
    /// For each variable of a member, whether it is an identifier.
    is_identifier: Vec<bool>,
    identifiers: Vec<usize>,
    /// The identifiers that go with no member.
    shared: Vec<usize>,
}

impl Symmetry {
    /// A sorter for states that hold each variable at its `position`, if at all, and numbers as `number` says.
    /// Each group must [respect](crate::Group::respects) the set of variables that have a position.
    pub fn sorter<T>(
        &self,
        position: impl Fn(VarId) -> Option<usize>,
        number: impl Fn(&Num) -> T,
    ) -> Sorter<T> {
        let mut count = 0;
        let rows = self.groups.iter().map(|group| {
            let own: Vec<_> =
                group.members.iter().flat_map(|it| &it.variables).filter_map(|id| position(*id)).collect();
            let identifiers: Vec<_> = group.identifiers.iter().filter_map(|id| position(*id)).collect();
            let held = group.members[0].variables.iter().filter(|id| position(**id).is_some());
            count += group.members.len();
            Rows {
                first: count - group.members.len(),
                names: group.members.iter().map(|member| number(&member.name)).collect(),
                is_identifier: held.map(|id| group.is_identifier(*id)).collect(),
                shared: identifiers.iter().copied().filter(|at| !own.contains(at)).collect(),
                own,
                identifiers,
            }
        });
        Sorter { groups: rows.collect() }
    }
}

impl<T: Ord + Clone> Sorter<T> {
    /// Puts the members of each group in order, and says whether any moved. `applied` becomes the permutation
    /// that did it. `tie` orders two members that the state does not tell apart.
    ///
    /// All permutations of a state give the same result, unless members name each other.
    #[inline]
    pub fn sort(
        &self,
        state: &mut [T],
        applied: &mut Permutation,
        mut tie: impl FnMut(usize, usize) -> Ordering,
    ) -> bool {
        applied.0.clear();
        let mut any_moved = false;
        for rows in &self.groups {
            let (first, mut moved) = (rows.first, false);
            // By insertion, since a step leaves most members in order.
            for member in first..first + rows.names.len() {
                let mut place = member;
                applied.0.push(member);
                while place > first {
                    let earlier = applied.0[place - 1];
                    let order = rows.compare(state, earlier - first, member - first);
                    if order.then_with(|| tie(earlier, member)).is_le() {
                        break;
                    }
                    applied.0.swap(place - 1, place);
                    (place, moved) = (place - 1, true);
                }
            }
            if moved {
                rows.apply(&applied.0[first..], state);
                any_moved = true;
            }
        }
        any_moved
    }

    /// Permutes the members of a state.
    pub fn apply(&self, permutation: &Permutation, state: &mut [T]) {
        for rows in &self.groups {
            rows.apply(&permutation.0[rows.first..][..rows.names.len()], state);
        }
    }
}

impl<T: Ord + Clone> Rows<T> {
    #[inline]
    fn row(&self, member: usize) -> &[usize] {
        &self.own[member * self.is_identifier.len()..][..self.is_identifier.len()]
    }

    /// Whether a value names this member, and the value itself if it names none.
    fn kind_of_name<'v>(&self, value: &'v T, member: usize) -> (bool, Option<&'v T>) {
        (*value == self.names[member], Some(value).filter(|it| !self.names.contains(it)))
    }

    /// Looks only at what a permutation keeps: which member is named, but not by which number.
    #[inline]
    fn compare(&self, state: &[T], a: usize, b: usize) -> Ordering {
        for ((x, y), is_identifier) in self.row(a).iter().zip(self.row(b)).zip(&self.is_identifier) {
            let (x, y) = (&state[*x], &state[*y]);
            let order =
                if *is_identifier { self.kind_of_name(x, a).cmp(&self.kind_of_name(y, b)) } else { x.cmp(y) };
            if order.is_ne() {
                return order;
            }
        }
        let names = |member: usize| self.shared.iter().map(move |at| state[*at] == self.names[member]);
        names(a).cmp(names(b))
    }

    #[inline]
    fn apply(&self, sources: &[usize], state: &mut [T]) {
        for (place, source) in sources.iter().enumerate() {
            // A member of an earlier place has been exchanged away already.
            let mut source = source - self.first;
            while source < place {
                source = sources[source] - self.first;
            }
            if source != place {
                self.row(place).iter().zip(self.row(source)).for_each(|(a, b)| state.swap(*a, *b));
            }
        }
        for at in &self.identifiers {
            if let Some(place) = sources.iter().position(|it| self.names[it - self.first] == state[*at]) {
                state[*at] = self.names[place].clone();
            }
        }
    }
}
