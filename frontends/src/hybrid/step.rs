//! What an edge does: a relation between two states, split into assignments and a remainder.

use std::collections::BTreeMap;

use ahash::AHashMap;
use polytick_ir::{Kind, Leaves, Num, Relation, Rewriter, Term, VarId};

/// A chain of equations between next values is followed this far, and then stays a relation.
const SOLVING_ROUNDS: usize = 8;

#[derive(Clone)]
pub(super) struct Step {
    pub guard: Term,
    pub label: Option<usize>,
    pub is_urgent: bool,
    /// Identities too, which bind the other automata of a synchronisation.
    pub assigned: BTreeMap<VarId, Term>,
    /// The variables that take any value that the relation allows.
    pub open: Vec<VarId>,
    pub relation: Term,
}

/// For each constraint seen so far, the next value that it alone determines.
#[derive(Default)]
pub(super) struct Solutions(AHashMap<Term, Option<(VarId, Term)>>);

impl Solutions {
    /// An unlabelled step that changes only the `written` variables, as the jump allows.
    pub fn step(&mut self, guard: Term, jump: Term, mut written: Vec<VarId>) -> Step {
        written.sort_unstable();
        written.dedup();
        let mut assigned = BTreeMap::new();
        let mut rest: Vec<Term> = jump.conjuncts().collect();
        for _ in 0..SOLVING_ROUNDS {
            let known = assigned.len();
            rest.retain(|part| match *self.0.entry(*part).or_insert_with(|| solve(*part)) {
                Some((id, value)) if written.binary_search(&id).is_ok() && !assigned.contains_key(&id) => {
                    assigned.insert(id, value);
                    false
                }
                _ => true,
            });
            if assigned.len() == known {
                break;
            }
            let mut rewriter = Rewriter::new(Leaves::NEXT, |term: Term| match term.kind() {
                Kind::Next(id, _) => assigned.get(id).copied(),
                _ => None,
            });
            rest.iter_mut().for_each(|part| *part = rewriter.apply(*part));
        }
        written.retain(|id| !assigned.contains_key(id));
        let (relation, before): (Vec<_>, Vec<_>) =
            rest.into_iter().partition(|part| part.mentions(Leaves::NEXT));
        let guard = Term::all(before.into_iter().chain([guard]));
        Step { guard, label: None, is_urgent: false, assigned, open: written, relation: Term::all(relation) }
    }
}

/// The variable and its value, if the constraint is an equation with one next value in it.
fn solve(constraint: Term) -> Option<(VarId, Term)> {
    let (unknown, value) = isolate(constraint, Leaves::NEXT)?;
    let Kind::Next(id, _) = unknown.kind() else { return None };
    Some((*id, value))
}

/// Solves an equation for its only monomial that mentions these leaves.
pub(super) fn isolate(constraint: Term, leaves: Leaves) -> Option<(Term, Term)> {
    let Kind::Compare(Relation::Equal, polynomial) = constraint.kind() else { return None };
    let mut unknowns = polynomial.monomials().filter(|(monomial, _)| monomial.mentions(leaves));
    let ((unknown, factor), None) = (unknowns.next()?, unknowns.next()) else { return None };
    Some((unknown, Term::linear(Num::ZERO, [(unknown, Num::ONE), (*polynomial, -(Num::ONE / &factor))])))
}
