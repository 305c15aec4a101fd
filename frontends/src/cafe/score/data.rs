//! Cases that need the structure of data: splits by constructors, and structural induction.

use super::Prover;
use super::case::{Case, Literal};
use super::constructors::Shape;
use super::encode::is_arithmetic;
use super::search::{Passage, Premise, Source, Task};
use crate::cafe::rewrite::{Id, Reduced};
use crate::cafe::spec::Builtin;

/// How often recursive values are taken apart on the way to one passage, in and outside an induction.
pub const UNFOLDINGS: usize = 2;
/// The cases that attempts may look at for one case that is stuck.
const ATTEMPTED_CASES: usize = 4_000;
/// Those that they may look at for one conjecture about data.
const CONJECTURE_CASES: usize = 100;

/// A fact about data that holds in every state, with the passages of its induction.
pub struct DataFact {
    pub statement: Id,
    pub passages: Vec<Passage>,
}

impl Prover<'_> {
    /// Goes on with a case whose `terms`, the goal first, do not yield to logic and arithmetic.
    pub(super) fn look_into_data(
        &mut self,
        case: &Case,
        task: &Task,
        terms: &[Id],
        premises: &[Premise],
    ) -> Reduced<Option<bool>> {
        if !task.is_attempt {
            self.allow_attempts();
        }
        let store = &self.rewriter.store;
        let values = self.awaited_values(terms).into_iter().filter(|value| Some(*value) != task.generalised);
        let (recursive, finite): (Vec<_>, Vec<_>) =
            values.partition(|value| self.constructors.is_recursive(store, store[*value].sort));
        let invariants: Vec<_> = premises.iter().map(|premise| premise.normal).collect();
        let awaited = self.awaited_atom(&invariants)?;
        let attempt = Task { is_attempt: true, may_induct: false, unfoldings: 0, ..task.clone() };

        if finite.first().is_some_and(|value| self.attempt(|this| this.take_apart(case, &attempt, *value))) {
            return Ok(Some(true));
        }
        for unfoldings in 0..task.unfoldings {
            let attempt = Task { unfoldings, ..attempt.clone() };
            if recursive.iter().any(|value| self.attempt(|this| this.take_apart(case, &attempt, *value)))
                || awaited.is_some_and(|atom| self.attempt(|this| this.decide(case, &attempt, atom)))
            {
                return Ok(Some(true));
            }
        }
        if task.may_induct {
            self.enter(case);
            // An induction works from what the case assumes, so the goal's own antecedents go there first.
            let store = &self.rewriter.store;
            let mut atoms = self.atoms(terms[0]);
            atoms.retain(|atom| {
                !is_arithmetic(store, *atom) && recursive.iter().any(|it| store.contains(*atom, *it))
            });
            if let Some(atom) = self.most_telling(terms[0], &atoms)? {
                return Ok(Some(self.decide(case, task, atom)));
            }
            let found = self.data_facts(case, &recursive, premises);
            if !found.is_empty() {
                let premises = [&task.premises[..], &found].concat();
                return Ok(Some(self.close(case, &[], &Task { premises, ..task.clone() })));
            }
            self.allow_attempts();
            if recursive
                .iter()
                .any(|it| self.attempt(|this| this.by_induction(case, task, terms[0], *it, premises)))
            {
                return Ok(Some(true));
            }
        }
        self.open_cases += usize::from(!task.is_attempt);
        Ok(None)
    }

    fn allow_attempts(&mut self) {
        self.case_limit = self.cases + ATTEMPTED_CASES / (1 + self.open_cases).pow(2);
    }

    /// Keeps the passages of an attempt only if it closes them all.
    fn attempt(&mut self, attempt: impl FnOnce(&mut Self) -> bool) -> bool {
        let written = self.passages.len();
        let is_closed = attempt(self);
        if !is_closed {
            self.passages.truncate(written);
        }
        is_closed
    }

    /// A value of the shape on new constants, those constants, and what sets it apart from other shapes.
    fn instance(&mut self, case: &mut Case, shape: &Shape) -> (Id, Vec<Id>, Vec<Literal>) {
        match shape {
            Shape::Any(sort) => (self.constant(case, None, *sort), Vec::new(), Vec::new()),
            Shape::Built(operator, sorts) => {
                let parts: Vec<_> = sorts.iter().map(|sort| self.constant(case, None, *sort)).collect();
                let store = &mut self.rewriter.store;
                // With the identity as a part, the value has one of the other shapes.
                let mut proper = Vec::new();
                for (part, identity) in parts.iter().zip(std::iter::repeat(store.identity(*operator))) {
                    if let Some(identity) =
                        identity.filter(|it| store.module.within(store[*it].sort, store[*part].sort))
                    {
                        proper.push(Literal::split(store.build(Builtin::Equal, [*part, identity]), false));
                    }
                }
                (store.apply(*operator, parts.clone()), parts, proper)
            }
        }
    }

    fn take_apart(&mut self, case: &Case, task: &Task, value: Id) -> bool {
        let shapes = self.constructors.shapes(self.rewriter.store[value].sort).to_vec();
        let narrow = |shape: &Shape| {
            let mut case = case.clone();
            let (built, _, mut literals) = self.instance(&mut case, shape);
            literals
                .insert(0, Literal::split(self.rewriter.store.build(Builtin::Equal, [value, built]), true));
            (case, literals)
        };
        let cases: Vec<_> = shapes.iter().map(narrow).collect();
        self.close_each(&cases, task)
    }

    /// Shows, within the case, that `given` implies the goal whatever stands in place of `value`.
    fn induction(&mut self, case: &Case, task: &Task, given: &[Literal], value: Id) -> bool {
        let sort = self.rewriter.store[value].sort;
        let statement = self.statement(given, task.goal);
        self.constructors.shapes(sort).to_vec().iter().all(|shape| {
            let mut case = case.clone();
            let (built, parts, mut literals) = self.instance(&mut case, shape);
            let store = &mut self.rewriter.store;
            let title =
                format!("{}, induction on {}: {}", task.title, store.print(value), store.print(built));
            let mut premises = task.premises.clone();
            for part in parts {
                if store.module.within(store[part].sort, sort) {
                    premises.insert(
                        0,
                        Premise::new(store.replace(statement, &[(value, part)]), Source::Hypothesis),
                    );
                }
            }
            literals.extend(
                given.iter().map(|it| Literal::split(store.replace(it.term, &[(value, built)]), it.holds)),
            );
            let step = Task {
                premises,
                unfoldings: UNFOLDINGS,
                generalised: Some(value),
                is_attempt: true,
                ..Task::new(title, store.replace(task.goal, &[(value, built)]))
            };
            self.close(&case, &literals, &step)
        })
    }

    fn statement(&mut self, given: &[Literal], conclusion: Id) -> Id {
        let formulas: Vec<_> =
            given.iter().map(|literal| literal.formula(&mut self.rewriter.store)).collect();
        self.implication(&formulas, conclusion)
    }

    /// What the case assumes of the value.
    fn assumed_of(&self, case: &Case, value: Id) -> Vec<Literal> {
        let literals = case.equations.iter().map(|equation| &equation.literal).chain(&case.compound);
        literals.filter(|literal| self.rewriter.store.contains(literal.term, value)).copied().collect()
    }

    fn by_induction(&mut self, case: &Case, task: &Task, goal: Id, value: Id, premises: &[Premise]) -> bool {
        let given = self.assumed_of(case, value);
        // Of the premises about the value itself, only those that a fact about data opens can help.
        let opened: Vec<_> =
            premises.iter().filter(|it| matches!(it.source, Source::Data(_))).map(|it| it.normal).collect();
        let is_of_use = |premise: &&Premise| {
            let mut atoms = self.atoms(premise.normal).into_iter();
            premise.source != Source::Case
                && atoms.all(|atom| opened.contains(&atom) || !self.rewriter.store.contains(atom, value))
        };
        let premises = premises.iter().filter(is_of_use).copied().collect();
        self.induction(case, &Task { goal, premises, ..task.clone() }, &given, value) && {
            let shown = Premise::new(self.statement(&given, goal), Source::Induction);
            self.conclude(case, task, vec![shown])
        }
    }

    /// Atoms of the premises that follow by induction from one thing that the case assumes.
    fn data_facts(&mut self, case: &Case, values: &[Id], premises: &[Premise]) -> Vec<Premise> {
        let mut atoms: Vec<_> = premises.iter().flat_map(|premise| self.atoms(premise.normal)).collect();
        atoms.sort_unstable();
        atoms.dedup();
        atoms.retain(|atom| premises.iter().all(|premise| premise.normal != *atom));
        let mut found = Vec::new();
        for value in values {
            let mut assumed = self.assumed_of(case, *value);
            assumed.retain(|literal| literal.holds);
            for atom in &atoms {
                if self.rewriter.store.contains(*atom, *value) {
                    found
                        .extend(assumed.iter().find_map(|given| self.data_fact(case, *given, *atom, *value)));
                }
            }
        }
        found.retain(|new| premises.iter().all(|premise| premise.term != new.term));
        found
    }

    fn data_fact(&mut self, case: &Case, given: Literal, atom: Id, value: Id) -> Option<Premise> {
        let statement = self.statement(&[given], atom);
        let position = self.conjectures.get(&(statement, value)).copied().unwrap_or_else(|| {
            let (written, spent, limit) = (self.passages.len(), self.cases, self.case_limit);
            self.case_limit = self.cases + CONJECTURE_CASES;
            let anywhere = Case { constants: case.constants.clone(), ..Case::default() };
            let holds = self.induction(&anywhere, &Task::new("data".into(), atom), &[given], value);
            let passages = self.passages.split_off(written);
            (self.cases, self.case_limit) = (spent, limit);
            self.data.extend(holds.then_some(DataFact { statement, passages }));
            holds.then(|| self.data.len() - 1)
        });
        self.conjectures.insert((statement, value), position);
        Some(Premise::new(statement, Source::Data(position?)))
    }
}
