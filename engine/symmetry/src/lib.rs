//! Finds the interchangeable processes of an instance, and sorts them within a state.
//!
//! Which processes are alike, which variables go with each, and which hold their identifiers is only guessed.
//! A guess counts once its permutations are seen to map the steps, the dynamics and each property to themselves.
//!
//! A permuted state then has the permuted future and answers the same properties, so a search may replace any
//! state by any permutation of it. That holds wherever runs start, so the initial states need not be symmetric:
//! a trace is made real by undoing the permutations from its start, with [`Permutation::undo`].

#![forbid(unsafe_code)]

mod facts;
mod guess;
mod rename;
mod sorter;

use ahash::{AHashMap, AHashSet};
use polytick_ir::{Instance, Num, VarId};

use crate::facts::Facts;
pub use crate::sorter::{Permutation, Sorter};

/// A process is compared with this many of the latest classes of its peers.
const CLASSES_TRIED: usize = 4;

/// The positions of a component and of one of its transitions.
pub type TransitionId = (usize, usize);

/// One of some interchangeable processes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Member {
    /// Its position in the instance.
    pub process: usize,
    /// The variables that go with it, in the same order for all of its group.
    pub variables: Vec<VarId>,
    /// The number that names it, if the group has [`Group::identifiers`].
    pub name: Num,
}

/// Processes that may be permuted in every way. An exchange of two members exchanges the values of their
/// variables, and then their names wherever an identifier holds one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Group {
    /// Two or more.
    pub members: Vec<Member>,
    /// The variables that can hold the name of a member, in order. Their other values stay as they are.
    pub identifiers: Vec<VarId>,
}

/// The symmetry of an instance.
#[derive(Clone, Debug, Default)]
pub struct Symmetry {
    /// They share no member's variable, and their permutations commute. An engine may drop any.
    pub groups: Vec<Group>,
    /// Leads from a transition towards the one that stands for its twins.
    twins: AHashMap<TransitionId, TransitionId>,
}

impl Group {
    /// For each variable of a member, that variable of all members.
    pub fn orbits(&self) -> impl Iterator<Item = Vec<VarId>> {
        (0..self.members[0].variables.len())
            .map(|at| self.members.iter().map(|member| member.variables[at]).collect())
    }

    /// Whether the variables that go together are all in a set, or all outside it.
    pub fn respects(&self, is_in: impl Fn(VarId) -> bool) -> bool {
        self.orbits().all(|orbit| orbit.iter().all(|id| is_in(*id) == is_in(orbit[0])))
    }

    /// Whether a variable can hold the name of a member.
    pub fn is_identifier(&self, id: VarId) -> bool {
        self.identifiers.binary_search(&id).is_ok()
    }

    /// The variables that a permutation can change; some may come twice.
    pub fn variables(&self) -> impl Iterator<Item = VarId> {
        self.members.iter().flat_map(|member| &member.variables).chain(&self.identifiers).copied()
    }

    fn commutes_with(&self, other: &Group) -> bool {
        let own: AHashSet<_> = self.orbits().flatten().collect();
        let shares_names = self.identifiers.iter().any(|id| other.is_identifier(*id))
            && self.members.iter().any(|one| other.members.iter().any(|it| it.name == one.name));
        !shares_names
            && !other.orbits().flatten().any(|id| own.contains(&id))
            && self.respects(|id| other.is_identifier(id))
            && other.respects(|id| self.is_identifier(id))
    }
}

impl Symmetry {
    /// The groups that keep all the instance's properties. It gives fewer once `keep_going` says no.
    pub fn find(instance: &Instance, keep_going: &dyn Fn() -> bool) -> Symmetry {
        let mut symmetry = Symmetry::default();
        for guesses in guess::peers(instance) {
            for guess in guesses.iter().take_while(|_| keep_going()) {
                let Some(facts) = Facts::new(instance, guess, keep_going) else { continue };
                let classes = symmetry.classes(&facts, guess.members.len());
                for class in &classes {
                    let members = class.iter().map(|at| guess.members[*at].clone()).collect();
                    let group = Group { members, identifiers: guess.identifiers.clone() };
                    if symmetry.groups.iter().all(|earlier| earlier.commutes_with(&group)) {
                        symmetry.groups.push(group);
                    }
                }
                if !classes.is_empty() {
                    break;
                }
            }
        }
        symmetry
    }

    /// The sets of two or more members of a guess that are interchangeable.
    fn classes(&mut self, facts: &Facts, count: usize) -> Vec<Vec<usize>> {
        let mut holds = |moves: &[(usize, usize)]| {
            let Some(twins) = facts.twins_under(moves) else { return false };
            for (a, b) in twins {
                let (a, b) = (self.twin(a), self.twin(b));
                if a != b {
                    self.twins.insert(a.max(b), a.min(b));
                }
            }
            true
        };
        // One exchange and one rotation generate every permutation.
        let rotation: Vec<_> = (0..count).map(|at| (at, (at + 1) % count)).collect();
        if count > 3 && holds(&[(0, 1), (1, 0)]) && holds(&rotation) {
            return vec![(0..count).collect()];
        }
        let mut classes: Vec<Vec<usize>> = Vec::new();
        for member in 0..count {
            let mut latest = classes.iter_mut().rev().take(CLASSES_TRIED);
            match latest.find(|class| holds(&[(class[0], member), (member, class[0])])) {
                Some(class) => class.push(member),
                None => classes.push(vec![member]),
            }
        }
        classes.retain(|class| class.len() > 1);
        classes
    }

    /// One transition for all that permutations turn this one into. A search of sorted states may say that a
    /// transition never fires only if none with the same twin does.
    pub fn twin(&self, mut transition: TransitionId) -> TransitionId {
        while let Some(next) = self.twins.get(&transition) {
            transition = *next;
        }
        transition
    }

    /// The members of all groups, in the order by which a [`Permutation`] numbers them.
    pub fn members(&self) -> impl Iterator<Item = &Member> {
        self.groups.iter().flat_map(|group| &group.members)
    }

    /// The permutation that moves nothing.
    pub fn identity(&self) -> Permutation {
        Permutation::identity(self.members().count())
    }
}
