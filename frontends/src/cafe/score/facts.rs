//! Questions to the solver: the arithmetic that a case implies, and the premises that it needs.

use polytick_ir::Term;

use super::Prover;
use super::case::{Case, Ground, Literal};
use super::encode::{Encoder, is_arithmetic};
use super::search::Premise;
use crate::cafe::rewrite::{Id, Store};

/// An implication between comparisons of numbers, which the checker has confirmed.
pub struct Fact {
    /// In the syntax of CafeOBJ.
    pub statement: String,
    /// A conjunction that has no model if the statement is true, each part with what it stands for.
    pub refuted: Vec<(String, Term)>,
    /// The terms that its variables stand for, by position.
    pub names: Vec<String>,
}

/// The comparisons that the model states of its constants, such as `eq 0 < delay = true`.
pub fn stated_comparisons(store: &mut Store) -> Vec<Literal> {
    let equations = store.module.equations.clone().into_iter();
    let comparisons = equations.filter(|equation| equation.condition.is_none()).filter_map(|equation| {
        let (left, right) = (store.import(&equation.left), store.import(&equation.right));
        let holds = Store::as_truth(right).filter(|_| store[left].is_ground && is_arithmetic(store, left))?;
        Some(Literal::split(left, holds))
    });
    comparisons.collect()
}

impl Prover<'_> {
    fn refute(&mut self, parts: Vec<Term>) -> Option<Vec<usize>> {
        self.answers.entry(parts).or_insert_with_key(|parts| (self.oracle.refute)(parts)).clone()
    }

    /// The comparisons that hold in the case, each with the position of its equation if it has one.
    fn comparisons(&self, case: &Case) -> Vec<(Option<usize>, Literal)> {
        let equations = case.equations.iter().enumerate();
        let own = equations.filter(|(_, equation)| is_arithmetic(&self.rewriter.store, equation.left));
        let own = own.map(|(at, equation)| (Some(at), equation.literal));
        self.stated.iter().map(|literal| (None, *literal)).chain(own).collect()
    }

    /// The positions of some literals that contradict each other.
    fn contradiction(&mut self, literals: &[Literal]) -> Option<Vec<usize>> {
        let mut encoder = Encoder::new(&self.rewriter.store, None);
        let mut parts: Vec<_> = literals.iter().map(|literal| encoder.literal(*literal)).collect();
        parts.extend(encoder.ranges);
        let mut used = self.refute(parts)?;
        used.retain(|at| *at < literals.len());
        Some(used)
    }

    /// Records that the last of these contradictory literals is false if the others hold.
    fn fact(&mut self, literals: &[Literal]) -> Ground {
        let store = &mut self.rewriter.store;
        let formulas: Vec<_> = literals.iter().map(|literal| literal.formula(store)).collect();
        let conclusion = literals[literals.len() - 1].negated().formula(store);
        let statement = match &formulas[..formulas.len() - 1] {
            [] => conclusion,
            given => self.implication(given, conclusion),
        };
        let store = &self.rewriter.store;
        let statement = store.print(statement);
        let known = self.facts.iter().position(|fact| fact.statement == statement);
        Ground::Fact(known.unwrap_or_else(|| {
            let mut encoder = Encoder::new(store, None);
            let parts = literals.iter().zip(formulas);
            let mut refuted: Vec<_> =
                parts.map(|(literal, formula)| (store.print(formula), encoder.literal(*literal))).collect();
            refuted.extend(encoder.ranges.iter().map(|range| ("the sort of a term".into(), *range)));
            let names = encoder.variables.iter().map(|term| store.print(*term)).collect();
            self.facts.push(Fact { statement, refuted, names });
            self.facts.len() - 1
        }))
    }

    /// The value that the atom must have in the case, by arithmetic or by its constructors.
    pub(super) fn implied(&mut self, case: &Case, atom: Id) -> Option<Literal> {
        if self.constructors.clash(&self.rewriter.store, atom) {
            return Some(Literal { term: atom, holds: false, ground: Ground::Constructors });
        }
        if !is_arithmetic(&self.rewriter.store, atom) {
            return None;
        }
        [true, false].into_iter().find_map(|holds| {
            let mut literals: Vec<_> =
                self.comparisons(case).into_iter().map(|(_, literal)| literal).collect();
            let opposite = Literal::split(atom, !holds);
            literals.push(opposite);
            let used = self.contradiction(&literals)?.into_iter().filter(|at| *at < literals.len() - 1);
            let used: Vec<_> = used.map(|at| literals[at]).chain([opposite]).collect();
            Some(Literal { term: atom, holds, ground: self.fact(&used) })
        })
    }

    /// The case as one that cannot occur, if arithmetic or constructors show that.
    pub(super) fn impossible(&mut self, case: &Case) -> Option<Case> {
        let store = &self.rewriter.store;
        let clashes = case
            .equations
            .iter()
            .map(|it| it.right == Store::TRUE && self.constructors.clash(store, it.left));
        if let Some(position) = clashes.into_iter().position(|clashes| clashes) {
            return Some(case.refuted(position, Ground::Constructors));
        }
        let (positions, literals): (Vec<_>, Vec<_>) = self.comparisons(case).into_iter().unzip();
        positions.last().copied().flatten()?;
        let used = self.contradiction(&literals)?;
        let position = positions[*used.last()?]?;
        let ground = self.fact(&used.iter().map(|at| literals[*at]).collect::<Vec<_>>());
        Some(case.refuted(position, ground))
    }

    /// Some premises from which the goal follows by logic, equality and arithmetic. This only
    /// guides the splits: no passage rests on it.
    pub(super) fn needed(&mut self, case: &Case, goal: Id, premises: &[Premise]) -> Option<Vec<Premise>> {
        let mut encoder = Encoder::new(&self.rewriter.store, Some(&self.constructors));
        let mut parts: Vec<_> = premises.iter().map(|premise| encoder.term(premise.normal)).collect();
        let assumed = case.equations.iter().map(|equation| &equation.literal).chain(&self.stated);
        parts.extend(assumed.map(|literal| encoder.literal(*literal)));
        parts.push(!encoder.term(goal));
        parts.extend(encoder.ranges);
        Some(self.refute(parts)?.into_iter().filter_map(|at| premises.get(at).copied()).collect())
    }
}
