//! The product of a program and an automaton, whose state is the last variable.
//!
//! A node's automaton has not read the node's letter yet. An edge reads that, and the letters inside its
//! step. The marks are: one for each duty, set where a weak one is met or a strong one is enabled; one for
//! each strong duty that is met; one for each promise that is kept; and one for a time step.

use std::sync::{Mutex, PoisonError};

use ahash::AHashMap;
use polytick_ir::{Num, Refusal, Term, Type, Value, VarId};
use polytick_search::{Acceptance, Marks};
use polytick_temporal::{Automaton, Edge};

use super::watch::Watched;
use crate::exact::Application;
use crate::program::{Program, Purpose};

/// An automaton whose sink is an accepting component too, for prefixes that the judge finds too short.
pub(super) struct Reader(pub(super) Automaton);

impl Reader {
    pub(super) fn of(automaton: &Automaton) -> Reader {
        let mut automaton = automaton.clone();
        if let Some(sink) = automaton.sink {
            automaton.states[sink] = vec![Edge { to: sink, ..Edge::default() }];
            automaton.accepting_component[sink] = Some(usize::MAX);
        }
        Reader(automaton)
    }

    pub(super) fn of_every_word() -> Reader {
        let states = vec![vec![Edge::default()]];
        Reader(Automaton { states, promises: 0, sink: None, accepting_component: vec![Some(0)] })
    }
}

/// Sets of marks, numbered as they are met.
#[derive(Default)]
struct Labels {
    numbers: AHashMap<Marks, u32>,
    sets: Vec<Marks>,
}

pub(super) struct Product<'a> {
    pub(super) watched: &'a Watched<'a>,
    /// With the automaton's variable, and with its limits imposed.
    pub(super) program: Program<'a>,
    pub(super) automaton: Automaton,
    pub(super) acceptance: Acceptance,
    /// For each rule, the marks that it can give, each with its condition.
    gives: Vec<Vec<(usize, Term)>>,
    /// For each word of a letter that has duties, the bits of the duties, and of the weak ones.
    duty_bits: Vec<(u64, u64)>,
    labels: Mutex<Labels>,
}

impl<'a> Product<'a> {
    pub(super) fn new(watched: &'a Watched<'a>, Reader(automaton): Reader) -> Product<'a> {
        let mut program = watched.program.clone();
        watched.limits.iter().for_each(|limit| limit.impose(&mut program));
        let states = Type::range(Term::int(0), Num::from(automaton.states.len() - 1).into());
        program.variables.push(Term::var(VarId(program.variables.len() as u32), states));
        program.initial.iter_mut().for_each(|values| values.push(Num::ZERO.into()));

        let count = watched.duties.len();
        let (strong, weak): (Vec<_>, Vec<_>) = (0..count).partition(|duty| watched.duties[*duty].is_strong);
        let time = count + automaton.promises;
        let met = |duty: usize| strong.binary_search(&duty).map_or(duty, |position| time + 1 + position);
        let gives = program.rules.iter().map(|rule| match rule.purpose {
            Purpose::Tick { .. } => vec![(time, Term::bool(true))],
            _ => watched.met_by(rule).into_iter().map(|(duty, condition)| (met(duty), condition)).collect(),
        });
        let acceptance = Acceptance {
            required: weak.iter().copied().chain(count..time + usize::from(program.instance.timed)).collect(),
            pairs: strong.iter().map(|duty| (*duty, met(*duty))).collect(),
        };
        let (all, weak) = (Marks::from_iter(0..count), Marks::from_iter(weak));
        let weak = weak.words().iter().copied().chain(std::iter::repeat(0));
        let duty_bits = all.words().iter().copied().zip(weak).collect();
        Product {
            gives: gives.collect(),
            watched,
            program,
            automaton,
            acceptance,
            duty_bits,
            labels: Mutex::default(),
        }
    }

    pub(super) fn label(&self, marks: Marks) -> u32 {
        let Labels { numbers, sets } = &mut *self.labels.lock().unwrap_or_else(PoisonError::into_inner);
        *numbers.entry(marks).or_insert_with_key(|marks| {
            sets.push(marks.clone());
            sets.len() as u32 - 1
        })
    }

    pub(super) fn labels(&self) -> Vec<Marks> {
        self.labels.lock().unwrap_or_else(PoisonError::into_inner).sets.clone()
    }

    /// The words of the marks that a position has by its letter.
    #[inline]
    pub(super) fn marks_at(&self, letter: &[u64]) -> impl Iterator<Item = u64> {
        let word = |(at, (all, weak)): (usize, &(u64, u64))| (letter.get(at).unwrap_or(&0) ^ weak) & all;
        self.duty_bits.iter().enumerate().map(word)
    }

    /// The marks of a rule, unless they depend on the state.
    pub(super) fn fixed_marks(&self, rule: usize) -> Option<Marks> {
        self.gives[rule].iter().map(|(mark, condition)| condition.is_true().then_some(*mark)).collect()
    }

    /// The marks, and those of the promises that an edge keeps.
    pub(super) fn with_promises(&self, marks: &Marks, edge: &Edge) -> Marks {
        let kept = (0..self.automaton.promises).filter(|promise| !edge.postpones.contains(promise));
        let mut all = Marks::from_iter(kept.map(|promise| self.watched.duties.len() + promise));
        all.add(marks.words());
        all
    }

    /// The edges of the automaton that read a letter, each with its position.
    #[inline]
    pub(super) fn reading(&self, state: usize, letter: &[u64]) -> impl Iterator<Item = (usize, &Edge)> {
        let first = self.watched.duties.len();
        let edges = self.automaton.states[state].iter().enumerate();
        edges.filter(move |(_, edge)| edge.admits(|atom| Marks::is_in(first + atom, letter)))
    }

    /// Whether a step between these states of the automaton can be part of an accepted loop.
    #[inline]
    pub(super) fn may_loop(&self, from: usize, to: usize) -> bool {
        let components = &self.automaton.accepting_component;
        components[from].is_some() && components[from] == components[to]
    }

    /// Where the automaton can be after a step from a state with this letter, and the marks on the way.
    pub(super) fn follow(
        &self,
        state: usize,
        letter: &Marks,
        step: &mut Application,
    ) -> Result<Vec<(usize, Marks)>, Refusal> {
        let mut given = Vec::new();
        for (mark, condition) in &self.gives[step.rule] {
            given.extend(step.evaluator.holds(*condition)?.then_some(*mark));
        }
        let (inside, mut marks) = (self.watched.inside(step)?, Marks::from_iter(given));
        inside.iter().for_each(|letter| marks.add(&Vec::from_iter(self.marks_at(letter.words()))));
        let mut ways = vec![(state, marks)];
        for letter in [letter].into_iter().chain(&inside) {
            let onward = |(state, marks): &(usize, Marks)| {
                let edges = self.reading(*state, letter.words());
                Vec::from_iter(edges.map(|(_, edge)| (edge.to, self.with_promises(marks, edge))))
            };
            ways = ways.iter().flat_map(onward).collect();
            ways.sort();
            ways.dedup();
        }
        Ok(ways)
    }

    /// The values of a node but the last, and the state of its automaton.
    pub(super) fn split(mut values: Vec<Value>) -> (Vec<Value>, usize) {
        let state = values.pop().and_then(|value| value.as_number()?.to_i64());
        (values, state.expect("the last variable is the automaton's state") as usize)
    }
}
