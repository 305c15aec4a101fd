//! Small proofs about rules, by cases on the variables that have few values. A proof that takes long is given up.

use polytick_ir::{Kind, Leaves, Ranges, Relation, Rewriter, Term, descend};
use polytick_search::Budget;

use super::few_values;
use crate::program::Rule;

/// How many subterms may be rewritten in all, and in the cases of one proof.
const TOTAL_EFFORT: usize = 600_000;
const EFFORT_PER_PROOF: usize = 6_000;

pub(super) struct Reasoner<'a> {
    effort: usize,
    budget: &'a Budget,
}

impl<'a> Reasoner<'a> {
    pub(super) fn new(budget: &'a Budget) -> Reasoner<'a> {
        Reasoner { effort: TOTAL_EFFORT, budget }
    }

    /// Whether any effort is left after this much.
    pub(super) fn spend(&mut self, effort: usize) -> bool {
        self.effort = if self.budget.check().is_ok() { self.effort.saturating_sub(effort + 1) } else { 0 };
        self.effort > 0
    }

    fn rewrite(&mut self, term: Term, value_of: impl Fn(Term) -> Option<Term>) -> Term {
        let counted = |term| {
            self.effort = self.effort.saturating_sub(1);
            value_of(term)
        };
        Rewriter::new(Leaves::VAR.and(Leaves::LOCAL), counted).apply(term)
    }

    /// What a term is after a rule, in the state before it.
    pub(super) fn after(&mut self, rule: &Rule, term: Term) -> Term {
        self.rewrite(term, |part| rule.update_of(part.as_var()?))
    }

    /// The term with the values that the conjuncts of a condition give to variables.
    pub(super) fn given(&mut self, condition: Term, term: Term) -> Term {
        let known: Vec<_> = condition.conjuncts().filter_map(pinned).collect();
        if known.is_empty() {
            return term;
        }
        self.rewrite(term, |part| {
            known.iter().find(|(variable, _)| *variable == part).map(|(_, value)| *value)
        })
    }

    /// Whether a fact is sure to hold after a rule if it held before, where the condition holds too.
    pub(super) fn keeps(&mut self, rule: &Rule, fact: Term, condition: Term) -> bool {
        if fact.is_false() || !self.spend(0) {
            return fact.is_false();
        }
        let later = self.after(rule, fact);
        let [before, later] = [fact, later].map(|term| self.given(condition, term));
        is_plainly_within(before, later) || !self.may_hold(condition & before & !later)
    }

    /// False only if the condition holds in no state.
    pub(super) fn may_hold(&mut self, condition: Term) -> bool {
        self.may_hold_above(condition, self.effort.saturating_sub(EFFORT_PER_PROOF))
    }

    fn may_hold_above(&mut self, condition: Term, floor: usize) -> bool {
        if self.effort <= floor || !condition.mentions(Leaves::ANY) {
            return !condition.is_false();
        }
        let is_possible = |(variable, value): &(Term, Term)| {
            variable.ty().is_bool() || Ranges::may_hold(variable.equals(*value))
        };
        if condition.conjuncts().filter_map(pinned).next().is_some() {
            let rest = self.given(condition, condition);
            return condition.conjuncts().filter_map(pinned).all(|pin| is_possible(&pin))
                && descend(|| self.may_hold_above(rest, floor));
        }
        if !Ranges::may_hold(condition) {
            return false;
        }
        // Positions in arrays come first, since they uncover what else is read.
        let mut tests = Vec::new();
        Term::walk([condition], Leaves::ANY, |part| {
            tests.extend(if let Kind::Ite(test, ..) = part.kind() { Some(*test) } else { None })
        });
        let split = [tests, vec![condition]].into_iter().find_map(|roots| {
            let mut leaves = Vec::new();
            Term::walk(roots, Leaves::VAR.and(Leaves::LOCAL), |it| {
                leaves.extend((it.depth() == 0).then_some(it))
            });
            leaves.into_iter().find_map(|leaf| Some((leaf, few_values(leaf)?)))
        });
        let Some((variable, values)) = split else { return true };
        values.into_iter().any(|value| {
            let case = self.rewrite(condition, |part| (part == variable).then_some(value));
            descend(|| self.may_hold_above(case, floor))
        })
    }
}

/// The variable and the value of a literal that gives it just one.
fn pinned(literal: Term) -> Option<(Term, Term)> {
    match literal.kind() {
        Kind::Var(..) => Some((literal, Term::bool(true))),
        Kind::Not(flag) => flag.as_var().map(|_| (*flag, Term::bool(false))),
        Kind::Compare(Relation::Equal, polynomial) => {
            let mut monomials = polynomial.monomials();
            let ((variable, k), None) = (monomials.next()?, monomials.next()) else { return None };
            variable.as_var().map(|_| (variable, (-polynomial.constant() / k).into()))
        }
        _ => None,
    }
}

/// Whether one condition implies another by their forms alone.
fn is_plainly_within(a: Term, b: Term) -> bool {
    let is_among =
        |part: Term, whole: &[Term]| whole.binary_search_by_key(&part.order(), |it| it.order()).is_ok();
    match (a.kind(), b.kind()) {
        _ if a == b || a.is_false() || b.is_true() => true,
        (Kind::Not(a), Kind::Not(b)) => is_plainly_within(*b, *a),
        (Kind::And(parts), _) if b.conjuncts().all(|part| is_among(part, parts)) => true,
        (_, Kind::Or(parts)) => a.disjuncts().all(|part| is_among(part, parts)),
        _ => false,
    }
}
