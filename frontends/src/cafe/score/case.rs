//! The assumptions of a passage, as equations that CafeOBJ can apply in any order.

use super::Prover;
use crate::cafe::rewrite::{Halt, Id, Reduced, Store};
use crate::cafe::spec::Builtin;

/// How often the equations of one case may be taken up again before it is given up.
const REVISIONS: usize = 1_000;

/// Why something may be assumed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ground {
    /// Other passages cover the other cases.
    Split,
    /// It follows from the case by the arithmetic fact at this position.
    Fact(usize),
    /// Different constructors build different values.
    Constructors,
}

#[derive(Clone, Copy, Debug)]
pub struct Literal {
    pub term: Id,
    pub holds: bool,
    pub ground: Ground,
}

#[derive(Clone, Copy)]
pub struct Assumption {
    pub left: Id,
    pub right: Id,
    /// What the equation says.
    pub literal: Literal,
}

#[derive(Clone, Default)]
pub struct Case {
    /// Each left side is normal under all the others, so that they have one result.
    pub equations: Vec<Assumption>,
    /// What is assumed and is no equation yet. It serves as a premise.
    pub compound: Vec<Literal>,
    /// Something assumed that the equations refute.
    pub absurd: Option<Literal>,
    /// The splits that lead here.
    pub path: Vec<Literal>,
    /// What was derived on the way, by other means than reduction.
    pub consequences: Vec<Literal>,
    /// The arbitrary constants in use.
    pub constants: Vec<Id>,
}

impl Literal {
    pub fn split(term: Id, holds: bool) -> Literal {
        Literal { term, holds, ground: Ground::Split }
    }

    pub fn negated(self) -> Literal {
        Literal { holds: !self.holds, ..self }
    }

    pub fn formula(self, store: &mut Store) -> Id {
        if self.holds { self.term } else { store.build(Builtin::Not, [self.term]) }
    }
}

impl Case {
    /// The case that cannot occur, since the opposite of one of its Boolean equations holds.
    pub fn refuted(&self, position: usize, ground: Ground) -> Case {
        let mut case = self.clone();
        let Assumption { left, literal, .. } = self.equations[position];
        let opposite = Literal { ground, ..literal.negated() };
        case.equations[position] =
            Assumption { left, right: Store::truth(opposite.holds), literal: opposite };
        case.consequences.push(opposite);
        case.absurd = Some(literal);
        case
    }
}

impl Prover<'_> {
    /// Has the rewriter work under the case.
    pub(super) fn enter(&mut self, case: &Case) {
        self.rewriter.assume(case.equations.iter().map(|equation| (equation.left, equation.right)));
    }

    /// The case with more assumptions. An equation that a new one rewrites is assumed anew.
    pub(super) fn narrowed(&mut self, case: &Case, literals: &[Literal]) -> Reduced<Case> {
        let mut case = case.clone();
        case.path.extend(literals.iter().filter(|literal| literal.ground == Ground::Split));
        case.consequences.extend(literals.iter().filter(|literal| literal.ground != Ground::Split));
        let mut waiting: Vec<_> = literals.iter().rev().copied().collect();
        for _ in 0..REVISIONS {
            let Some(given) = waiting.pop().filter(|_| case.absurd.is_none()) else { return Ok(case) };
            self.enter(&case);
            let mut literal = Literal { term: self.rewriter.reduce(given.term)?, ..given };
            let store = &self.rewriter.store;
            if let [Store::TRUE, term] = store.operands_of(Builtin::Xor, literal.term)[..] {
                literal = Literal { term, ..literal.negated() };
            }
            if let Some(holds) = Store::as_truth(literal.term) {
                case.absurd = (holds != literal.holds).then_some(given);
            } else if literal.holds && store.builtin(literal.term) == Some(Builtin::And) {
                waiting.extend(
                    store[literal.term].arguments.iter().map(|term| Literal { term: *term, ..literal }),
                );
            } else if !self.is_atom(literal.term) {
                case.compound.push(given);
            } else {
                let new = self.oriented(literal);
                let earlier = case.equations.clone();
                case.equations.push(new);
                self.enter(&case);
                case.equations.clear();
                waiting.append(&mut case.compound);
                for old in earlier {
                    if self.rewriter.is_normal_inside(old.left)?
                        && self.rewriter.reduce(old.right)? == old.right
                    {
                        case.equations.push(old);
                    } else {
                        waiting.push(old.literal);
                    }
                }
                case.equations.push(new);
            }
        }
        Err(Halt::Steps)
    }

    /// An equality becomes a rewrite of one side where that ends and keeps sorts.
    fn oriented(&self, literal: Literal) -> Assumption {
        let store = &self.rewriter.store;
        let whole = Assumption { left: literal.term, right: Store::truth(literal.holds), literal };
        let (Some(Builtin::Equal), true) = (store.builtin(literal.term), literal.holds) else { return whole };
        let sides = &store[literal.term].arguments;
        let may_rewrite = |&(left, right): &(Id, Id)| {
            let is_plain = |term| {
                let operator = store.operator(term).map(|operator| store.module.operator(operator));
                operator.is_some_and(|operator| operator.builtin.is_none() && !operator.assoc)
            };
            is_plain(left)
                && !self.constructors.builds(store, left)
                && store.module.within(store[right].sort, store[left].sort)
                && !store.contains(right, left)
                // A constant of the model may be a pattern of its equations.
                && (store[left].size > 1 || self.rewriter.is_arbitrary(left))
        };
        let ways = [(sides[0], sides[1]), (sides[1], sides[0])].into_iter().filter(may_rewrite);
        let best = ways.max_by_key(|(left, _)| (store[*left].size, *left));
        best.map_or(whole, |(left, right)| Assumption { left, right, literal })
    }
}
