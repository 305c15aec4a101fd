//! Products, once the search has a solution in which each is a variable of its own.
//!
//! The relevant bounds are taken aside as polynomial facts, and their equations are solved. That
//! alone shows what a flow conserves. The rest is refuted, which gives the search one conflict and
//! no new atoms, or repaired into a true solution.

use ahash::{AHashMap, AHashSet};
use polytick_checker::{Combination, Equation, Step, Summand};
use polytick_ir::{Num, Term};

use crate::encode::side_of;
use crate::polynomial::{Leaf, MOST_FACTORS, Monomial, Polynomial};
use crate::relaxation::{Fact, Reach, Recipe, Relaxation, Sign, Stop};
use crate::repair::repair;
use crate::sat::Lit;
use crate::simplex::Side;
use crate::solver::{Doubt, Solver};

/// A multiplied integer with no more values than this is split into cases.
const MOST_VALUES: i64 = 16;

/// Where a fact comes from.
#[derive(Clone)]
struct Origin {
    bound: Lit,
    /// The opposite bound, of an equation.
    partner: Option<Lit>,
    /// The solutions that were substituted into it, by position.
    solutions: Vec<usize>,
}

struct Solution {
    leaf: Leaf,
    value: Polynomial,
    origin: Origin,
}

#[derive(Default)]
struct Problem {
    /// The variable of the simplex for each leaf but the unused 0, and the reverse.
    variables: Vec<u32>,
    leaves: AHashMap<u32, Leaf>,
    facts: Vec<Fact>,
    origins: Vec<Origin>,
    solutions: Vec<Solution>,
}

impl Problem {
    fn leaf(&mut self, x: u32) -> Leaf {
        *self.leaves.entry(x).or_insert_with(|| {
            self.variables.push(x);
            self.variables.len() as Leaf
        })
    }

    fn variable(&self, leaf: Leaf) -> u32 {
        self.variables[usize::from(leaf) - 1]
    }

    /// Substitutes the solutions of equations, as far as that raises no degree.
    fn solve_equations(&mut self, is_integer: impl Fn(u32) -> bool) {
        let mut at = 0;
        while at < self.facts.len() {
            let Some((leaf, k)) = self.pivot(&self.facts[at], &is_integer) else {
                at += 1;
                continue;
            };
            let (slack, origin) = (self.facts.remove(at).slack, self.origins.remove(at));
            let rest = slack.0.into_iter().filter(|(monomial, _)| *monomial != Monomial::of([leaf]));
            let value = rest.map(|(monomial, l)| (monomial, -(l / &k))).collect();
            for (fact, changed) in self.facts.iter_mut().zip(&mut self.origins) {
                if fact.slack.substitute(leaf, &value) {
                    changed.solutions.push(self.solutions.len());
                }
            }
            self.solutions.push(Solution { leaf, value, origin });
            at = 0;
        }
        let mut seen = AHashSet::new();
        let is_news = |(fact, _): &(Fact, Origin)| {
            (fact.slack.degree() > 0 || !fact.admits(&fact.slack.at(&[]))) && seen.insert(fact.clone())
        };
        (self.facts, self.origins) =
            self.facts.drain(..).zip(self.origins.drain(..)).filter(is_news).collect();
    }

    /// The leaf to solve an equation for, and its coefficient.
    fn pivot(&self, fact: &Fact, is_integer: impl Fn(u32) -> bool) -> Option<(Leaf, Num)> {
        if fact.sign != Sign::Zero {
            return None;
        }
        let is_linear = fact.slack.degree() == 1;
        let has_real = fact.slack.leaves().any(|leaf| !is_integer(self.variable(leaf)));
        let is_multiplied =
            |leaf| self.facts.iter().any(|fact| fact.slack.multiplied().any(|other| other == leaf));
        let lone = fact.slack.0.iter().filter(|(monomial, _)| monomial.degree() == 1);
        let lone = lone.filter_map(|(monomial, k)| Some((monomial.factors().next()?, k.clone())));
        let fit = lone.filter(|(leaf, _)| is_integer(self.variable(*leaf)) != has_real);
        fit.clone()
            .find(|(leaf, _)| !is_multiplied(*leaf))
            .or_else(|| fit.clone().next().filter(|_| is_linear))
    }

    /// The bounds behind some facts, and the solutions among them.
    fn support(&self, multiples: &[(Recipe, Num)]) -> (Vec<&Origin>, Vec<&Solution>) {
        let mut facts: Vec<_> = multiples.iter().flat_map(|(recipe, _)| &recipe.facts).collect();
        facts.sort_unstable();
        facts.dedup();
        let origins: Vec<_> = facts.into_iter().map(|at| &self.origins[*at]).collect();
        let mut is_needed = vec![false; self.solutions.len()];
        origins.iter().flat_map(|origin| &origin.solutions).for_each(|at| is_needed[*at] = true);
        for (at, solution) in self.solutions.iter().enumerate().rev() {
            if is_needed[at] {
                solution.origin.solutions.iter().for_each(|earlier| is_needed[*earlier] = true);
            }
        }
        (
            origins,
            self.solutions
                .iter()
                .zip(is_needed)
                .filter_map(|(solution, is)| is.then_some(solution))
                .collect(),
        )
    }
}

impl Solver {
    /// True if `model` is now a true solution; false if the search has more to do.
    pub(crate) fn enforce_products(&mut self, delta: &Num) -> Result<bool, Doubt> {
        let mut problem = self.problem().ok_or(Doubt::Nonlinear)?;
        let values = problem.variables.iter().map(|x| self.simplex.value(*x).at(delta));
        let point: Vec<_> = [Num::ZERO].into_iter().chain(values).collect();
        if problem.facts.iter().all(|fact| fact.admits(&fact.slack.at(&point))) {
            return Ok(true);
        }
        problem.solve_equations(|x| self.quantities[x as usize].is_integer);
        let budget = self.budget.clone();
        let attempt = Relaxation::solve(&problem.facts, &budget).and_then(|mut relaxation| {
            if let Some(inequality) = self.case_of_factor(&problem) {
                let lit = self.literal(inequality);
                self.decide(lit);
                return Ok(Some(false));
            }
            relaxation.tighten(Reach::Multiplied)?;
            if self.repair_model(&problem, point, delta) {
                return Ok(Some(true));
            }
            relaxation.tighten(Reach::Wide).map(|()| None)
        });
        match attempt {
            Ok(is_solved) => is_solved.ok_or(Doubt::Nonlinear),
            Err(Stop::Exhausted(reason)) => Err(Doubt::Exhausted(reason)),
            Err(Stop::Refuted(multiples)) => {
                self.learn_refutation(&problem, &multiples);
                Ok(false)
            }
        }
    }

    /// `None` if it is too large to represent.
    fn problem(&self) -> Option<Problem> {
        let mut problem = Problem::default();
        let bounded = |lit: &Lit| self.atoms[lit.variable()].as_ref().map(|atom| (atom.sum, side_of(*lit)));
        let factors = self.products.iter().flat_map(|x| self.factors(*x));
        let cases = factors
            .filter(|x| self.quantities[*x as usize].is_integer)
            .flat_map(|x| [(x, Side::Lower), (x, Side::Upper)]);
        let mut seen = AHashSet::new();
        for (x, side) in self.relevance.relevant.iter().filter_map(bounded).chain(cases) {
            let is_equation = self.simplex.is_fixed(x);
            let side = if is_equation { Side::Lower } else { side };
            let Some(bound) = self.simplex.bound(x, side).filter(|_| seen.insert((x, side as u8))) else {
                continue;
            };
            let scale = &self.atom(Lit(bound.reason)).scale;
            let scale = if side == Side::Lower { scale.clone() } else { -scale };
            let alone = [(x, Num::ONE)];
            let definition =
                Some(&self.simplex.definition(x)[..]).filter(|row| !row.is_empty()).unwrap_or(&alone);
            let mut parts = vec![(Monomial::ONE, -(&bound.value.real * &scale))];
            for (y, k) in definition {
                if self.factors(*y).count() > MOST_FACTORS
                    || problem.variables.len() + MOST_FACTORS > usize::from(Leaf::MAX)
                {
                    return None;
                }
                parts.push((Monomial::of(self.factors(*y).map(|factor| problem.leaf(factor))), k * &scale));
            }
            let sign = match is_equation {
                true => Sign::Zero,
                false if bound.value.small.is_zero() => Sign::NotNegative,
                false => Sign::Positive,
            };
            let partner =
                self.simplex.bound(x, Side::Upper).filter(|_| is_equation).map(|other| Lit(other.reason));
            problem.facts.push(Fact { slack: parts.into_iter().collect(), sign });
            problem.origins.push(Origin { bound: Lit(bound.reason), partner, solutions: Vec::new() });
        }
        Some(problem)
    }

    fn monomial(&self, x: u32) -> Term {
        self.quantities[x as usize].term.expect("it is not a sum")
    }

    fn factors(&self, x: u32) -> impl Iterator<Item = u32> {
        self.monomial(x).factors().map(|factor| self.monomials[&factor])
    }

    /// An undecided inequality that halves the few values of a multiplied integer.
    fn case_of_factor(&self, problem: &Problem) -> Option<Term> {
        problem.facts.iter().flat_map(|fact| fact.slack.multiplied()).find_map(|leaf| {
            let x = problem.variable(leaf);
            let (low, high) = (self.simplex.bound(x, Side::Lower)?, self.simplex.bound(x, Side::Upper)?);
            let (low, high) = (&low.value.real, &high.value.real);
            let has_few =
                self.quantities[x as usize].is_integer && low < high && high - low < Num::int(MOST_VALUES);
            has_few.then(|| self.monomial(x).le(low.midpoint(high).into()))
        })
    }

    /// Moves the reals of the current solution, which is `point`, until the products are right.
    fn repair_model(&mut self, problem: &Problem, mut point: Vec<Num>, delta: &Num) -> bool {
        let current = |x: u32| self.simplex.value(x).at(delta);
        let mut facts = problem.facts.clone();
        // Applications that have the same indices must move together.
        let mut classes = AHashMap::new();
        for application in &self.applications {
            let Some(leaf) = self.monomials.get(&application.term).and_then(|x| problem.leaves.get(x)) else {
                continue;
            };
            let first =
                *classes.entry(self.entry(application, &current).map(|(key, _)| key)).or_insert(*leaf);
            let mut slack: Polynomial = [(first, 1), (*leaf, -1)]
                .map(|(x, k)| (Monomial::of([x]), Num::int(k)))
                .into_iter()
                .collect();
            problem
                .solutions
                .iter()
                .for_each(|solution| _ = slack.substitute(solution.leaf, &solution.value));
            facts.push(Fact { slack, sign: Sign::Zero });
        }
        let integers =
            || (1..).zip(&problem.variables).filter(|(_, x)| self.quantities[**x as usize].is_integer);
        for (leaf, x) in integers() {
            let value = Polynomial::number(current(*x));
            facts.iter_mut().for_each(|fact| _ = fact.slack.substitute(leaf, &value));
        }
        if !repair(&facts, &mut point, &self.budget) {
            return false;
        }
        for solution in problem.solutions.iter().rev() {
            point[usize::from(solution.leaf)] = solution.value.at(&point);
        }
        let moved = |x: u32| problem.leaves.get(&x).map(|leaf| point[usize::from(*leaf)].clone());
        // An application that no fact reads follows one that is read.
        let is_read = |term: &Term| self.monomials.get(term).is_none_or(|x| moved(*x).is_some());
        let number = |x: u32| moved(x).unwrap_or_else(|| current(x));
        let read = self.applications.iter().filter(|application| is_read(&application.term));
        let entries: Vec<_> = read.filter_map(|application| self.entry(application, &number)).collect();
        let table: AHashMap<_, _> = entries.iter().cloned().collect();
        let is_model = integers().all(|(_, x)| number(*x).is_integer())
            && entries.iter().all(|(key, value)| table[key] == *value);
        if is_model {
            self.model = self.model_of(&number, table);
        }
        is_model
    }

    fn learn_refutation(&mut self, problem: &Problem, multiples: &[(Recipe, Num)]) {
        let (origins, solutions) = problem.support(multiples);
        let solved = solutions.iter().map(|solution| (&solution.origin, Some(solution.leaf)));
        let all: Vec<_> = solved.chain(origins.into_iter().map(|origin| (origin, None))).collect();
        let bounds: Vec<_> =
            all.iter().flat_map(|(origin, _)| [origin.bound].into_iter().chain(origin.partner)).collect();
        self.log(|solver| {
            let position =
                |lit: Lit| bounds.iter().position(|bound| *bound == lit).expect("it is in the support");
            let term = |leaf: Leaf| solver.monomial(problem.variable(leaf));
            let equations = all.iter().filter_map(|(origin, leaf)| {
                Some(Equation {
                    premises: [origin.bound, origin.partner?].map(position),
                    solved_for: leaf.map(term),
                })
            });
            let summands = multiples.iter().map(|(recipe, weight)| Summand {
                weight: weight.clone(),
                premises: recipe.facts.iter().map(|at| position(problem.origins[*at].bound)).collect(),
                times: recipe.times.as_ref().map(|times| times.to_term(term)),
            });
            let premises = bounds.iter().map(|lit| solver.term_of(*lit)).collect();
            Step::Arithmetic(Combination {
                premises,
                equations: equations.collect(),
                summands: summands.collect(),
            })
        });
        self.sat.conflict = bounds.into_iter().map(|lit| !lit).collect();
        self.resolve_conflict();
    }
}
