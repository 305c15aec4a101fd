//! Conjunctions of literals over the state, and the model's own atoms.

use ahash::AHashSet;
use polytick_ir::{Kind, Leaves, Relation, Term, VarId};
use polytick_solver::Model;

use crate::machine::{Machine, unprimed};

const MAX_BITS: u64 = 1024;

/// The literals that are most worth keeping come first.
pub(super) type Cube = Vec<Term>;

/// Splits equations into two bounds, so that either can be dropped, and removes repetitions.
pub(super) fn normal(literals: impl IntoIterator<Item = Term>) -> Cube {
    let mut cube: Cube = literals.into_iter().flat_map(halves).collect();
    let mut seen = AHashSet::new();
    cube.retain(|literal| !literal.is_true() && seen.insert(*literal));
    cube
}

/// The negation of a cube.
pub(super) fn clause(cube: &[Term]) -> Term {
    Term::any(cube.iter().map(|literal| !*literal))
}

fn halves(literal: Term) -> Vec<Term> {
    match literal.kind() {
        Kind::Compare(Relation::Equal, p) => {
            [*p, -*p].map(|side| Term::compare(Relation::AtMost, side)).into()
        }
        _ => vec![literal],
    }
}

/// Products can double the length of numbers with each projection, and arithmetic on them cannot
/// be interrupted.
pub(super) fn is_overgrown(literal: Term) -> bool {
    let Kind::Compare(_, polynomial) = literal.kind() else { return false };
    polynomial
        .monomials()
        .map(|(_, k)| k)
        .chain([polynomial.constant()])
        .any(|number| number.bits() > MAX_BITS)
}

/// Whether the first literal implies the second because they are equal, or bound the same sum.
pub(super) fn implies(strong: Term, weak: Term) -> bool {
    strong == weak || bound_implies(strong, weak).unwrap_or(false)
}

fn bound_implies(strong: Term, weak: Term) -> Option<bool> {
    let (Kind::Compare(r, p), Kind::Compare(s, q)) = (strong.kind(), weak.kind()) else { return None };
    let ((x, a), (y, b)) = (p.monomials().next()?, q.monomials().next()?);
    if x != y || a.sign() != b.sign() || *r == Relation::Equal || *s == Relation::Equal {
        return None;
    }
    let scale = b / &a;
    p.monomials().map(|(monomial, k)| (monomial, k * &scale)).eq(q.monomials()).then(|| {
        let slack = p.constant() * &scale - q.constant();
        slack.is_positive() || (slack.is_zero() && *r == Relation::Below)
    })
}

/// Whether every state of `small` is plainly one of `large`.
pub(super) fn covers(large: &[Term], small: &[Term]) -> bool {
    large.iter().all(|weak| small.iter().any(|strong| implies(*strong, *weak)))
}

/// The Booleans and the bounds on one state that a machine mentions.
#[derive(Default)]
pub(super) struct Predicates {
    /// Each with its negation, and the variables that it reads.
    atoms: Vec<([Term; 2], Vec<VarId>)>,
    literals: AHashSet<Term>,
}

impl Predicates {
    pub(super) fn of(machine: &Machine) -> Predicates {
        let mut predicates = Predicates::default();
        Term::walk([machine.initial, machine.step, machine.goal], Leaves::ANY, |term| {
            let is_atom =
                term.ty().is_bool() && (term.depth() == 0 || matches!(term.kind(), Kind::Compare(..)));
            let spans_a_step = term.mentions(Leaves::VAR) && term.mentions(Leaves::NEXT);
            if !is_atom || term.depth() > 2 || spans_a_step || term.mentions(Leaves::LOCAL) {
                return;
            }
            for atom in halves(unprimed(term)) {
                if predicates.literals.insert(atom) {
                    predicates.literals.insert(!atom);
                    predicates.atoms.push(([atom, !atom], Term::variables([atom])));
                }
            }
        });
        predicates
    }

    pub(super) fn contains(&self, literal: Term) -> bool {
        self.literals.contains(&literal)
    }

    /// What the predicates over these variables, which are in order, say of a model.
    pub(super) fn holding_in(&self, model: &Model, about: &[VarId]) -> impl Iterator<Item = Term> {
        let relevant =
            self.atoms.iter().filter(|(_, read)| read.iter().all(|id| about.binary_search(id).is_ok()));
        relevant.map(|([atom, negation], _)| if model.holds(*atom) { *atom } else { *negation })
    }
}
