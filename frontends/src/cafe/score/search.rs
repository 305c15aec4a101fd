//! Splitting a goal into cases until each reduces to `true`.

use std::rc::Rc;

use super::Prover;
use super::case::{Case, Literal};
use super::encode::is_arithmetic;
use crate::cafe::rewrite::{Id, Reduced, Store};
use crate::cafe::spec::Builtin;

/// The most instances of one lemma that a case looks at.
const INSTANCES: usize = 256;
/// CafeOBJ multiplies premises and goal out, and takes seconds once the product has more monomials.
const MONOMIALS: usize = 25;
/// The most splits on the way to one passage.
const SPLITS: usize = 60;

/// Why a premise may be used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// The case assumes it.
    Case,
    /// It is an instance of the invariant at this position, in the state before the step.
    Invariant(usize),
    /// It is the fact about data at this position.
    Data(usize),
    /// It is the hypothesis of an induction on data.
    Hypothesis,
    /// The passages before have shown it by induction on data.
    Induction,
}

#[derive(Clone, Copy)]
pub struct Premise {
    pub term: Id,
    /// Its normal form in the case at hand.
    pub normal: Id,
    pub source: Source,
}

#[derive(Clone)]
pub struct Task {
    /// What the passages are about.
    pub title: Rc<str>,
    pub goal: Id,
    /// The state in which the invariants may be assumed, on any arguments.
    pub before: Option<Id>,
    pub premises: Vec<Premise>,
    /// The premises that were enough for the case that this one is part of.
    pub focus: Vec<Id>,
    /// How many more times a recursive value may be taken apart.
    pub unfoldings: usize,
    pub may_induct: bool,
    /// The term that an induction under way has replaced.
    pub generalised: Option<Id>,
    /// Whether another way will be tried if a case stays open.
    pub is_attempt: bool,
}

/// One `open … close`.
pub struct Passage {
    pub title: Rc<str>,
    pub case: Case,
    pub premises: Vec<Premise>,
    pub goal: Id,
    pub is_open: bool,
}

impl Premise {
    pub fn new(term: Id, source: Source) -> Premise {
        Premise { term, normal: term, source }
    }
}

impl Task {
    pub fn new(title: String, goal: Id) -> Task {
        Task {
            title: title.into(),
            goal,
            before: None,
            premises: Vec::new(),
            focus: Vec::new(),
            unfoldings: 0,
            may_induct: false,
            generalised: None,
            is_attempt: false,
        }
    }
}

impl Prover<'_> {
    /// Writes the passages of the case with more assumptions, and tells whether all are closed.
    pub(super) fn close(&mut self, case: &Case, more: &[Literal], task: &Task) -> bool {
        let written = self.passages.len();
        self.cases += 1;
        let is_spent = task.is_attempt && self.cases > self.case_limit;
        let may_go_on = !is_spent && case.path.len() < SPLITS && (self.oracle.may_go_on)();
        let narrowed = self.narrowed(case, more).ok();
        let outcome = narrowed.as_ref().filter(|_| may_go_on).and_then(|case| self.split(case, task).ok()?);
        outcome.unwrap_or_else(|| {
            self.passages.truncate(written);
            let case = narrowed.unwrap_or_else(|| Case { path: [&case.path, more].concat(), ..case.clone() });
            let title = task.title.clone();
            self.passages.push(Passage { title, case, premises: Vec::new(), goal: task.goal, is_open: true });
            false
        })
    }

    /// Closes each of several cases. An attempt ends at the first that stays open.
    pub(super) fn close_each(&mut self, cases: &[(Case, Vec<Literal>)], task: &Task) -> bool {
        let mut are_closed = true;
        for (case, more) in cases {
            if are_closed || !task.is_attempt {
                are_closed &= self.close(case, more, task);
            }
        }
        are_closed
    }

    pub(super) fn conclude(&mut self, case: &Case, task: &Task, premises: Vec<Premise>) -> bool {
        let goal = case.absurd.map_or(task.goal, |absurd| absurd.negated().formula(&mut self.rewriter.store));
        self.passages.push(Passage {
            title: task.title.clone(),
            case: case.clone(),
            premises,
            goal,
            is_open: false,
        });
        true
    }

    /// `None` if no way is left to go on.
    fn split(&mut self, case: &Case, task: &Task) -> Reduced<Option<bool>> {
        self.enter(case);
        let goal = if case.absurd.is_some() { Store::TRUE } else { self.rewriter.reduce(task.goal)? };
        if goal == Store::TRUE {
            return Ok(Some(self.conclude(case, task, Vec::new())));
        }
        let premises = self.premises(case, task, goal);
        let is_enough = |premise: &&Premise| self.follows(&[**premise], goal);
        if let Some(premise) = premises.iter().find(is_enough) {
            return Ok(Some(self.conclude(case, task, vec![*premise])));
        }
        if let Some(refuted) = self.impossible(case) {
            return Ok(Some(self.conclude(&refuted, task, Vec::new())));
        }
        if let Some(atom) = self.awaited_atom(&[goal])? {
            return Ok(Some(self.decide(case, task, atom)));
        }
        // Arithmetic is far easier for the solver once the case says which terms are equal.
        let compares =
            |formula: Id| self.atoms(formula).iter().any(|atom| is_arithmetic(&self.rewriter.store, *atom));
        let logical =
            premises.iter().find(|it| it.source == Source::Case && compares(goal) && !compares(it.normal));
        if let Some(formula) = logical.map(|premise| premise.normal)
            && let Some(atom) = self.most_telling(formula, &self.atoms(formula))?
        {
            return Ok(Some(self.decide(case, task, atom)));
        }
        let focused: Vec<_> = premises.iter().filter(|it| task.focus.contains(&it.term)).copied().collect();
        let needed = self.needed(case, goal, &focused).or_else(|| self.needed(case, goal, &premises));
        if let Some(needed) = needed {
            if self.follows(&needed, goal) {
                return Ok(Some(self.conclude(case, task, needed)));
            }
            if let Some(atom) = self.next_atom(&needed, goal)? {
                let focus = needed.iter().map(|premise| premise.term).collect();
                return Ok(Some(self.decide(case, &Task { focus, ..task.clone() }, atom)));
            }
        }
        let own = premises.iter().filter(|premise| !matches!(premise.source, Source::Invariant(_)));
        let known =
            own.map(|premise| premise.normal).chain(case.equations.iter().map(|equation| equation.left));
        let terms: Vec<_> = [goal].into_iter().chain(known).collect();
        match self.awaited_atom(&terms)? {
            Some(atom) => Ok(Some(self.decide(case, task, atom))),
            None => self.look_into_data(case, task, &terms, &premises),
        }
    }

    /// Gives the atom the value that it must have, or each value in turn.
    pub(super) fn decide(&mut self, case: &Case, task: &Task, atom: Id) -> bool {
        match self.implied(case, atom) {
            Some(literal) => self.close(case, &[literal], task),
            None => self.close_each(
                &[true, false].map(|holds| (case.clone(), vec![Literal::split(atom, holds)])),
                task,
            ),
        }
    }

    /// Comparisons come last, and the goal's after the premises', by when they usually follow.
    fn next_atom(&mut self, premises: &[Premise], goal: Id) -> Reduced<Option<Id>> {
        let mut formulas: Vec<_> = premises.iter().map(|premise| premise.normal).collect();
        formulas.sort_by_key(|formula| self.rewriter.store[*formula].size);
        if let Some(atom) = self.awaited_atom(&formulas)? {
            return Ok(Some(atom));
        }
        let logical = [goal].into_iter().chain(formulas.clone()).map(|formula| (formula, false));
        for (formula, compares) in
            logical.chain(formulas.into_iter().chain([goal]).map(|formula| (formula, true)))
        {
            let mut atoms = self.atoms(formula);
            atoms.retain(|atom| is_arithmetic(&self.rewriter.store, *atom) == compares);
            if !atoms.is_empty() {
                return self.most_telling(formula, &atoms);
            }
        }
        Ok(None)
    }

    pub(super) fn implication(&mut self, premises: &[Id], conclusion: Id) -> Id {
        let store = &mut self.rewriter.store;
        if premises.is_empty() {
            return conclusion;
        }
        let all = store.all(premises);
        store.build(Builtin::Implies, [all, conclusion])
    }

    /// Whether the implication reduces to `true`.
    fn follows(&mut self, premises: &[Premise], goal: Id) -> bool {
        let normals: Vec<_> = premises.iter().map(|premise| premise.normal).collect();
        let store = &self.rewriter.store;
        let monomials =
            normals.iter().chain([&goal]).map(|formula| store.operands_of(Builtin::Xor, *formula).len());
        if normals == [Store::FALSE] {
            return true;
        }
        monomials.fold(1, usize::saturating_mul) <= MONOMIALS && {
            let implication = self.implication(&normals, goal);
            self.rewriter.reduce(implication) == Ok(Store::TRUE)
        }
    }

    /// The premises that say something in the case, each once.
    fn premises(&mut self, case: &Case, task: &Task, goal: Id) -> Vec<Premise> {
        let store = &mut self.rewriter.store;
        let mut premises: Vec<_> =
            case.compound.iter().map(|literal| Premise::new(literal.formula(store), Source::Case)).collect();
        premises.extend(&task.premises);
        premises.extend(task.before.map(|state| self.instances(case, goal, state)).unwrap_or_default());
        let mut seen = ahash::AHashSet::from([Store::TRUE]);
        premises.retain_mut(|premise| {
            premise.normal = self.rewriter.reduce(premise.term).unwrap_or(Store::TRUE);
            seen.insert(premise.normal)
        });
        premises
    }

    /// The invariants on the constants of the case, and on the values that it reads from the state.
    fn instances(&mut self, case: &Case, goal: Id, state: Id) -> Vec<Premise> {
        let mut values = case.constants.clone();
        values.retain(|constant| case.equations.iter().all(|equation| equation.left != *constant));
        let sides = case.equations.iter().flat_map(|equation| [equation.left, equation.right]);
        let read = self.reduced_parts(&sides.chain([goal]).collect::<Vec<_>>());
        let store = &self.rewriter.store;
        values.extend(read.into_iter().filter(|term| {
            let is_data =
                store.module.sort(store[*term].sort).builtin.is_none() && store.builtin(*term).is_none();
            is_data && store[*term].size > 1 && !self.constructors.builds(store, *term)
        }));
        let mut instances = Vec::new();
        for (position, invariant) in self.invariants.iter().enumerate() {
            let store = &mut self.rewriter.store;
            let mut tuples = vec![Vec::new()];
            for sort in invariant.variables.iter().map(|(_, sort)| *sort) {
                let fits = |value: &&Id| store.module.within(store[**value].sort, sort);
                let choices: Vec<_> = if sort == self.state {
                    vec![state]
                } else {
                    values.iter().filter(fits).copied().collect()
                };
                let longer = tuples
                    .iter()
                    .flat_map(|tuple| choices.iter().map(move |next| [&tuple[..], &[*next]].concat()));
                tuples = longer.take(INSTANCES).collect();
            }
            let terms = tuples.into_iter().map(|tuple| store.apply(invariant.operator, tuple));
            instances.extend(terms.map(|term| Premise::new(term, Source::Invariant(position))));
        }
        instances
    }
}
