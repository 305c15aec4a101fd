//! Lemmas from counterexamples to induction.
//!
//! The states from which a step breaks a lemma are projected from the solver's model to a
//! conjunction over a few processes. Its smallest part that no sample satisfies, for any choice of
//! those processes, is guessed to be unreachable.

use polytick_ir::{Kind, Leaves, Local, Relation, Term};
use polytick_solver::{Model, project};

use crate::binders::{Fresh, for_all, locals};
use crate::family::Family;
use crate::places::{is_scalar_place, root};
use crate::samples::Samples;

/// The most literals that are considered, and the most in a part.
const MAX_LITERALS: usize = 20;
const MAX_PART: u32 = 5;

/// A conjunction over some processes, with the rows of the samples in which each literal holds.
pub(crate) struct Cube {
    indices: Vec<Local>,
    literals: Vec<Term>,
    /// That two indices differ, which every part with both of them says.
    distinct: Vec<Term>,
    /// For each row, the set of literals that hold in it, those of `distinct` after the others.
    rows: Vec<u64>,
    states_seen: usize,
}

impl Cube {
    /// The states, around the model, from which the failure is possible. `None` if a duration or the
    /// like is in a product, since fixing its value would give a lemma about that one duration.
    pub(crate) fn new(family: &Family, failure: Term, model: &Model, fresh: &Fresh) -> Option<Cube> {
        let mut indices = Vec::new();
        Term::walk([failure], Leaves::LOCAL, |part| {
            if let Kind::Select(_, at) = part.kind() {
                indices.extend(locals(*at));
            }
        });
        let is_passing = |leaf: Term| match leaf.kind() {
            Kind::Local(local) => !indices.iter().any(|index| index.id == local.id),
            _ => root(leaf).as_var().is_some_and(|id| id.index() >= family.system.variables.len()),
        };
        let mut is_linear = true;
        Term::walk([failure], Leaves::LOCAL, |part| {
            let varying = |factor: &Term| !matches!(factor.kind(), Kind::Ite(..));
            is_linear &= !(part.factors().filter(varying).count() > 1 && part.factors().any(&is_passing));
        });
        is_linear.then_some(())?;
        let mut cube = Term::all(project(model, failure, &is_passing));
        while let Some((index, value)) = cube.conjuncts().find_map(defined_index) {
            cube = fresh.instantiate(cube, index, value);
        }
        let reads_state = |literal: &Term| {
            let mut found = literal.mentions(Leaves::NOW);
            Term::walk([*literal], Leaves::VAR, |part| {
                found |= is_scalar_place(part) && root(part).as_var().is_some_and(|id| is_state(family, id))
            });
            found
        };
        let mut literals: Vec<_> = cube.conjuncts().filter(reads_state).collect();
        // Modes before numbers, so that of two parts of one size the simpler is tried first.
        literals.sort_by_key(|literal| {
            (!matches!(literal.kind(), Kind::Compare(Relation::Equal, _)), literal.depth())
        });
        literals.truncate(MAX_LITERALS);
        let indices = with_their_bounds(locals(Term::all(literals.iter().copied())));
        let pairs = indices.iter().enumerate().flat_map(|(at, a)| {
            indices[..at]
                .iter()
                .filter(move |b| b.ty == a.ty)
                .map(move |b| !Term::from(*a).equals((*b).into()))
        });
        let distinct =
            pairs.filter(|differ| model.holds(*differ)).take(u64::BITS as usize - MAX_LITERALS).collect();
        Some(Cube { indices, literals, distinct, rows: Vec::new(), states_seen: 0 })
    }

    /// The lemmas that exclude the smallest parts that no sample satisfies, the simplest first.
    pub(crate) fn lemmas(
        &mut self,
        samples: &Samples,
        fresh: &Fresh,
        first_id: u32,
    ) -> impl Iterator<Item = Term> {
        let all: Vec<_> = self.literals.iter().chain(&self.distinct).copied().collect();
        samples.for_each_row(
            std::mem::replace(&mut self.states_seen, samples.states.len()),
            &self.indices,
            &mut |row| {
                self.rows.push(
                    all.iter()
                        .enumerate()
                        .map(|(bit, literal)| u64::from(row.holds(*literal) != Ok(false)) << bit)
                        .sum(),
                );
            },
        );
        self.rows.sort_unstable();
        self.rows.dedup();
        let count = self.literals.len();
        let mut parts: Vec<u64> = (1..1u64 << count)
            .filter(|part| part.count_ones() <= MAX_PART || part.count_ones() as usize == count)
            .collect();
        parts.sort_by_key(|part| part.count_ones());
        let this = &*self;
        parts.into_iter().filter_map(move |part| {
            let chosen = |bits: u64| {
                Term::all(
                    all.iter()
                        .enumerate()
                        .filter(|(bit, _)| bits >> bit & 1 == 1)
                        .map(|(_, literal)| *literal),
                )
            };
            if this
                .rows
                .iter()
                .any(|row| row & part == part && row >> count == (1 << this.distinct.len()) - 1)
            {
                return None;
            }
            let used = with_their_bounds(locals(chosen(part)));
            let is_among_used = |differ: &Term| locals(*differ).iter().all(|index| used.contains(index));
            let part = part
                | this
                    .distinct
                    .iter()
                    .enumerate()
                    .map(|(bit, differ)| u64::from(is_among_used(differ)) << (count + bit))
                    .sum::<u64>();
            this.rows
                .iter()
                .all(|row| row & part != part)
                .then(|| renumbered(for_all(used.into_iter(), !chosen(part)), first_id, fresh))
        })
    }
}

fn is_state(family: &Family, id: polytick_ir::VarId) -> bool {
    family
        .system
        .variables
        .get(id.index())
        .is_some_and(|variable| variable.role != polytick_ir::Role::Constant)
}

/// An index that an equation makes another, or another's neighbour.
fn defined_index(literal: Term) -> Option<(Local, Term)> {
    let Kind::Compare(Relation::Equal, polynomial) = literal.kind() else { return None };
    match &polynomial.monomials().collect::<Vec<_>>()[..] {
        [(a, k), (b, l)] if k.abs().is_one() && *k == -l => match (a.kind(), b.kind()) {
            (Kind::Local(first), Kind::Local(second)) if first.id < second.id => {
                Some((*second, *b - polynomial.scale(l.clone())))
            }
            (Kind::Local(first), Kind::Local(_)) => Some((*first, *a - polynomial.scale(k.clone()))),
            _ => None,
        },
        _ => None,
    }
}

/// The locals, and those that their ranges read, by rising id.
fn with_their_bounds(mut found: Vec<Local>) -> Vec<Local> {
    let mut at = 0;
    while let Some(local) = found.get(at).copied() {
        local.ty.for_each_term(&mut |bound| {
            found.extend(locals(bound).into_iter().filter(|outer| outer.id < local.id))
        });
        at += 1;
    }
    found.sort_by_key(|local| local.id);
    found.dedup_by_key(|local| local.id);
    found
}

/// The same lemma with its outer binders numbered from `id`, so that equal guesses are equal terms.
fn renumbered(lemma: Term, id: u32, fresh: &Fresh) -> Term {
    let Kind::Bind(binder, local, body) = lemma.kind() else { return lemma };
    let renamed = Local { id, ty: local.ty };
    Term::bind(*binder, renamed, renumbered(fresh.instantiate(*body, *local, renamed.into()), id + 1, fresh))
}
