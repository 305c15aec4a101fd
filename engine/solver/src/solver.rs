//! The search: clause learning, with the simplex asked after every round of propagation.
//!
//! Variables that have met a conflict in this call are decided first, by activity, and then those
//! of open goals. An easy call thus touches little, and a hard one is an ordinary SAT search.
//! Integers, functions and products are looked at only once every goal is met.

use ahash::{AHashMap, AHashSet};
use polytick_checker::{Combination, Step, Summand};
use polytick_ir::{Num, Term, Value};
use polytick_search::{Budget, Exhausted};

use crate::congruence::Application;
use crate::encode::{Atom, Quantity, side_of};
use crate::model::{Model, Table};
use crate::relevance::{Mark, Relevance};
use crate::sat::{Lit, Sat};
use crate::simplex::{Failure, Row, Side, Simplex};

/// The conflicts between restarts, times Luby's sequence.
const RESTART_UNIT: u64 = 100;
/// The branches on integers that one call may make.
const MOST_BRANCHES: usize = 2000;

/// Whether formulas have a common solution.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    /// They have one.
    Sat,
    /// They have none.
    Unsat,
    /// It was not decided.
    Unknown(Doubt),
}

/// Why there is no answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Doubt {
    /// The budget ran out.
    Exhausted(Exhausted),
    /// Products were neither satisfied nor refuted.
    Nonlinear,
    /// Branching on integers did not end.
    Integers,
    /// The conflict limit was reached, or a term lies outside the solver's language.
    Limit,
}

/// An incremental solver. What it learns in one call serves the next.
pub struct Solver {
    pub(crate) budget: Budget,
    pub(crate) sat: Sat,
    pub(crate) relevance: Relevance,
    pub(crate) simplex: Simplex,
    /// By level, the state to return to.
    marks: Vec<(usize, Mark)>,
    /// How much of the trail the simplex has been told.
    told: usize,
    pub(crate) is_refuted: bool,

    pub(crate) literals: AHashMap<Term, Lit>,
    /// By propositional variable.
    pub(crate) terms: Vec<Term>,
    pub(crate) atoms: Vec<Option<Atom>>,
    /// By literal, whether the clauses for what it implies are there.
    pub(crate) is_defined: Vec<bool>,
    /// By variable of the simplex.
    pub(crate) quantities: Vec<Quantity>,
    pub(crate) monomials: AHashMap<Term, u32>,
    pub(crate) sums: AHashMap<Row, u32>,
    pub(crate) flags: Vec<(Term, Lit)>,
    pub(crate) numbers: Vec<(Term, u32)>,
    pub(crate) integers: Vec<u32>,
    pub(crate) products: Vec<u32>,
    pub(crate) applications: Vec<Application>,
    pub(crate) congruent: AHashSet<(Term, Term)>,
    /// Formulas yet to be given these values.
    pub(crate) pending: Vec<(Term, bool)>,
    pub(crate) has_foreign_terms: bool,

    pub(crate) proof: Option<Vec<Step>>,
    conflict_limit: Option<u64>,
    /// The last call ended at the conflict limit, so the next is likely to go on with its question.
    was_cut_short: bool,
    /// The number of learnt clauses at which half are dropped.
    room: usize,
    /// The temporary clauses since satisfied clauses were last dropped.
    retired: usize,
    core: Vec<Term>,
    pub(crate) model: Model,
}

/// 1, 1, 2, 1, 1, 2, 4, … from position 1.
fn luby(position: u64) -> u64 {
    let half = 1 << position.ilog2();
    if position == 2 * half - 1 { half } else { luby(position - half + 1) }
}

impl Solver {
    /// A solver with no assertions.
    pub fn new(budget: &Budget) -> Solver {
        let mut solver = Solver {
            budget: budget.clone(),
            sat: Sat::default(),
            relevance: Relevance::default(),
            simplex: Simplex::default(),
            marks: Vec::new(),
            told: 0,
            is_refuted: false,
            literals: AHashMap::new(),
            terms: Vec::new(),
            atoms: Vec::new(),
            is_defined: Vec::new(),
            quantities: Vec::new(),
            monomials: AHashMap::new(),
            sums: AHashMap::new(),
            flags: Vec::new(),
            numbers: Vec::new(),
            integers: Vec::new(),
            products: Vec::new(),
            applications: Vec::new(),
            congruent: AHashSet::new(),
            pending: Vec::new(),
            has_foreign_terms: false,
            proof: None,
            conflict_limit: None,
            was_cut_short: false,
            room: 4000,
            retired: 0,
            core: Vec::new(),
            model: Model::default(),
        };
        let truth = solver.add_variable(Term::bool(true));
        solver.add_clause(&[truth]);
        solver
    }

    /// Adds a formula for good.
    pub fn assert(&mut self, formula: Term) {
        self.require(formula);
    }

    /// Limits the conflicts of each later call.
    pub fn set_conflict_limit(&mut self, limit: Option<u64>) {
        self.conflict_limit = limit;
    }

    /// Whether the assertions and the assumptions have a common solution.
    pub fn check(&mut self, assumptions: &[Term]) -> Answer {
        self.check_under(assumptions, None)
    }

    /// As [`Solver::check`], with a disjunction that holds for this call only.
    pub fn check_with_clause(&mut self, assumptions: &[Term], temporary_clause: &[Term]) -> Answer {
        let mut clause = vec![Lit::TRUE];
        clause.extend(temporary_clause.iter().map(|part| self.literal(*part)));
        let switch = self.add_variable(Term::bool(true));
        clause[0] = !switch;
        self.add_definition(&clause);
        let answer = self.check_under(assumptions, Some(switch));
        self.add_clause(&[!switch]);
        self.retired += 1;
        answer
    }

    /// After `Unsat`, assumptions that suffice for it, in their order.
    pub fn core(&self) -> Vec<Term> {
        self.core.clone()
    }

    /// After `Sat`, a solution. After `Unknown(Nonlinear)`, the leaves of a solution in which each
    /// product is a variable of its own.
    pub fn model(&self) -> Model {
        self.model.clone()
    }

    fn check_under(&mut self, assumptions: &[Term], switch: Option<Lit>) -> Answer {
        let mut assumed: Vec<_> = assumptions.iter().map(|formula| self.literal(*formula)).collect();
        assumed.extend(switch);
        self.define(&assumed);
        self.add_pending();
        self.core.clear();
        if !self.was_cut_short {
            self.sat.activity.start_call();
        }
        let answer = self.search(&assumed).unwrap_or_else(Answer::Unknown);
        self.was_cut_short = answer == Answer::Unknown(Doubt::Limit);
        if answer == Answer::Unsat && !self.is_refuted {
            let failed = assumed[self.sat.level()];
            let mut blamed = self.sat.decisions_behind(failed);
            blamed.push(failed);
            let mut is_blamed =
                |lit: &Lit| blamed.iter().position(|b| b == lit).map(|at| blamed.swap_remove(at));
            self.core.extend(
                assumptions.iter().zip(&assumed).filter_map(|(term, lit)| is_blamed(lit).and(Some(*term))),
            );
        }
        self.backtrack(0);
        // An assumption that is not repeated is likely a switch that is meant to be off.
        assumed.iter().for_each(|lit| self.sat.phases[lit.variable()] = !lit.is_positive());
        answer
    }

    /// After `Unsat`, unless the assertions are refuted, the assumption at the current level is false.
    fn search(&mut self, assumed: &[Lit]) -> Result<Answer, Doubt> {
        let start = self.sat.conflicts;
        let (mut restarts, mut next_restart, mut branches) = (1, start + RESTART_UNIT, 0);
        for round in 0u64.. {
            if self.is_refuted {
                break;
            }
            if round % 128 == 0 {
                self.budget.check().map_err(Doubt::Exhausted)?;
            }
            if !self.propagate()? {
                self.resolve_conflict();
                continue;
            }
            if self.conflict_limit.is_some_and(|limit| self.sat.conflicts - start > limit) {
                return Err(Doubt::Limit);
            }
            if self.sat.conflicts >= next_restart {
                restarts += 1;
                next_restart = self.sat.conflicts + RESTART_UNIT * luby(restarts);
                self.backtrack(if self.sat.disposable > self.room { 0 } else { assumed.len() });
            }
            if self.sat.level() == 0 && (self.sat.disposable > self.room || self.retired > 1000) {
                self.sat.reduce(self.room / 2);
                self.room = self.room.max(self.sat.disposable * 2) + 100;
                self.retired = 0;
            }
            if let Some(&lit) = assumed.get(self.sat.level()) {
                match self.sat.value(lit) {
                    Some(false) => break,
                    Some(true) => self.open_level(),
                    None => self.decide(lit),
                }
                self.relevance.rely_on(lit);
            } else if let Some(lit) = self.pick() {
                self.decide(lit);
            } else if let Some(answer) = self.complete(&mut branches)? {
                return Ok(answer);
            }
        }
        Ok(Answer::Unsat)
    }

    /// Looks at what the simplex does not know. Without an answer, the search has more to do.
    fn complete(&mut self, branches: &mut usize) -> Result<Option<Answer>, Doubt> {
        let delta = self.simplex.delta();
        if let Some(inequality) = self.branch(&delta, *branches) {
            *branches += 1;
            if *branches > MOST_BRANCHES {
                return Err(Doubt::Integers);
            }
            // Towards zero, where the small solutions are.
            let lit = self.literal(inequality);
            let upper = Lit::positive(lit.variable());
            self.decide(upper.signed(!self.atom(upper).bounds[1].real.is_negative()));
            return Ok(None);
        }
        let Some(table) = self.enforce_congruence(&delta) else { return Ok(None) };
        self.model = self.model_of(&|x| self.simplex.value(x).at(&delta), table);
        if !self.products.is_empty() && !self.enforce_products(&delta)? {
            return Ok(None);
        }
        if self.has_foreign_terms { Err(Doubt::Limit) } else { Ok(Some(Answer::Sat)) }
    }

    /// The model with these values for the variables of the simplex.
    pub(crate) fn model_of(&self, number: &dyn Fn(u32) -> Num, table: Table) -> Model {
        let flags =
            self.flags.iter().map(|(leaf, lit)| (*leaf, Value::Bool(self.sat.value(*lit) == Some(true))));
        let numbers = self.numbers.iter().map(|(leaf, x)| (*leaf, Value::Number(number(*x))));
        Model::new(flags.chain(numbers).collect(), table)
    }

    fn pick(&mut self) -> Option<Lit> {
        while let Some(variable) = self.sat.activity.pop() {
            let lit = Lit::positive(variable);
            if self.sat.value(lit).is_none() {
                return Some(lit.signed(self.is_favoured(lit)));
            }
        }
        let goal = self.relevance.open_goal(&self.sat)?;
        let open = self.relevance.goal(goal).iter().copied().filter(|lit| self.sat.value(*lit).is_none());
        let activity = |lit: &Lit| self.sat.activity.score(lit.variable());
        let favoured = open.clone().find(|lit| self.is_favoured(*lit));
        Some(
            favoured
                .or_else(|| open.min_by(|a, b| activity(a).total_cmp(&activity(b))))
                .expect("it is not false"),
        )
    }

    /// A bound is favoured if the simplex meets it already, and another literal if it held last.
    fn is_favoured(&self, lit: Lit) -> bool {
        match &self.atoms[lit.variable()] {
            Some(atom) => {
                (self.simplex.value(atom.sum) <= atom.bounds[Side::Upper as usize]) == lit.is_positive()
            }
            None => self.sat.phases[lit.variable()] == lit.is_positive(),
        }
    }

    fn open_level(&mut self) {
        self.marks.push((self.simplex.mark(), self.relevance.mark()));
        self.sat.open_level();
    }

    pub(crate) fn decide(&mut self, lit: Lit) {
        self.open_level();
        self.sat.decide(lit);
    }

    pub(crate) fn backtrack(&mut self, level: usize) {
        if let Some(&(bounds, goals)) = self.marks.get(level) {
            self.marks.truncate(level);
            self.sat.backtrack(level);
            self.simplex.undo(bounds);
            self.relevance.undo(goals);
            self.told = self.told.min(self.sat.trail.len());
        }
    }

    /// False on a conflict.
    fn propagate(&mut self) -> Result<bool, Doubt> {
        if !self.sat.propagate() {
            return Ok(false);
        }
        match self.tell_simplex() {
            Ok(()) => Ok(true),
            Err(Failure::Exhausted(reason)) => Err(Doubt::Exhausted(reason)),
            Err(Failure::Infeasible) => {
                self.log(|solver| solver.farkas_step(&solver.simplex.conflict));
                self.sat.conflict.clear();
                self.sat.conflict.extend(self.simplex.conflict.iter().map(|(reason, _)| !Lit(*reason)));
                Ok(false)
            }
        }
    }

    fn tell_simplex(&mut self) -> Result<(), Failure> {
        while let Some(&lit) = self.sat.trail.get(self.told) {
            self.told += 1;
            if let Some(atom) = &self.atoms[lit.variable()] {
                let side = side_of(lit);
                self.simplex.restrict(atom.sum, side, &atom.bounds[side as usize], lit.0)?;
            }
        }
        self.simplex.check(&self.budget)
    }

    pub(crate) fn resolve_conflict(&mut self) {
        let level = self.sat.conflict.iter().map(|lit| self.sat.level_of(*lit)).max().unwrap_or(0);
        if level == 0 {
            self.is_refuted = true;
            return;
        }
        self.backtrack(level);
        let level = self.sat.analyse();
        self.log(|solver| {
            Step::Follows(solver.sat.conflict.iter().map(|lit| solver.term_of(*lit)).collect())
        });
        self.backtrack(level);
        self.sat.learn();
    }

    pub(crate) fn log(&mut self, step: impl FnOnce(&Solver) -> Step) {
        if self.proof.is_some() {
            let step = step(self);
            self.proof.get_or_insert_default().push(step);
        }
    }

    pub(crate) fn term_of(&self, lit: Lit) -> Term {
        if lit.is_positive() { self.terms[lit.variable()] } else { !self.terms[lit.variable()] }
    }

    /// The step for bounds that these weights sum to a falsehood.
    pub(crate) fn farkas_step(&self, bounds: &[(u32, Num)]) -> Step {
        let summand = |(at, (lit, weight)): (usize, &(u32, Num))| Summand {
            weight: weight / &self.atom(Lit(*lit)).scale,
            premises: vec![at],
            times: None,
        };
        Step::Arithmetic(Combination {
            premises: bounds.iter().map(|(lit, _)| self.term_of(Lit(*lit))).collect(),
            equations: Vec::new(),
            summands: bounds.iter().enumerate().map(summand).collect(),
        })
    }
}
