//! Refuting polynomial facts with products of them, and squares.
//!
//! With a variable for each monomial the facts are linear, and so is every product of two. A
//! solution of this relaxation shows which products are worth adding: those that it violates. The
//! simplex is exact and the systems are small, so its multipliers are the certificate as they are.

use ahash::{AHashMap, AHashSet};
use polytick_ir::Num;
use polytick_search::{Budget, Exhausted};

use crate::delta::Delta;
use crate::polynomial::{Leaf, MOST_FACTORS, Monomial, Polynomial};
use crate::simplex::{Failure, Side, Simplex};
use crate::squares::negative_squares;

/// The products that one round adds, and the rounds of one call.
const BATCH: usize = 24;
const MOST_ROUNDS: usize = 24;
const MOST_ROUNDS_OF_SQUARES: usize = 6;
const MOST_CANDIDATES: usize = 600;

/// What is known of a polynomial. A product has the greater of its factors' signs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Sign {
    Positive,
    NotNegative,
    Zero,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Fact {
    pub slack: Polynomial,
    pub sign: Sign,
}

impl Fact {
    pub fn admits(&self, value: &Num) -> bool {
        match self.sign {
            Sign::Positive => value.is_positive(),
            Sign::NotNegative => !value.is_negative(),
            Sign::Zero => value.is_zero(),
        }
    }
}

/// Some facts, by position, times a polynomial if one is an equation and its square otherwise.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Recipe {
    pub facts: Vec<usize>,
    pub times: Option<Polynomial>,
}

/// Which products are tried.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reach {
    /// Those that bring no new monomial.
    Known,
    /// Those of multiplied leaves, up to the degree of the facts.
    Multiplied,
    /// Also those of the leaves next to them, or of one degree more.
    Wide,
}

pub(crate) enum Stop {
    /// These multiples sum to a falsehood.
    Refuted(Vec<(Recipe, Num)>),
    Exhausted(Exhausted),
}

pub(crate) struct Relaxation<'a> {
    facts: &'a [Fact],
    budget: &'a Budget,
    simplex: Simplex,
    variables: AHashMap<Monomial, u32>,
    /// The reason of a lower bound is twice a position here, and that of an upper one the next.
    rows: Vec<(Recipe, Num)>,
    added: AHashSet<Recipe>,
    /// The leaves in the products of the facts, in order.
    multiplied: Vec<Leaf>,
    delta: Num,
}

impl<'a> Relaxation<'a> {
    /// Solves the facts, and the products of them that bring no new monomial.
    pub fn solve(facts: &'a [Fact], budget: &'a Budget) -> Result<Relaxation<'a>, Stop> {
        let mut multiplied: Vec<_> = facts.iter().flat_map(|fact| fact.slack.multiplied()).collect();
        multiplied.sort_unstable();
        multiplied.dedup();
        let (simplex, variables, rows, added) = Default::default();
        let mut relaxation =
            Relaxation { facts, budget, simplex, variables, rows, added, multiplied, delta: Num::ONE };
        for leaf in relaxation.multiplied.clone() {
            relaxation.variable(Monomial::of([leaf]));
        }
        for (at, fact) in facts.iter().enumerate() {
            relaxation.add(Recipe { facts: vec![at], times: None }, fact)?;
        }
        relaxation.check()?;
        relaxation.tighten(Reach::Known)?;
        Ok(relaxation)
    }

    /// `None` for a monomial that nothing constrains.
    pub fn value(&self, monomial: Monomial) -> Option<Num> {
        match monomial {
            Monomial::ONE => Some(Num::ONE),
            _ => self.variables.get(&monomial).map(|x| self.simplex.value(*x).at(&self.delta)),
        }
    }

    /// What the facts say of the leaf alone.
    pub fn bound(&self, leaf: Leaf, side: Side) -> Option<&Delta> {
        self.simplex.bound(*self.variables.get(&Monomial::of([leaf]))?, side).map(|bound| &bound.value)
    }

    fn variable(&mut self, monomial: Monomial) -> u32 {
        *self.variables.entry(monomial).or_insert_with(|| self.simplex.variable())
    }

    fn add(&mut self, recipe: Recipe, fact: &Fact) -> Result<(), Stop> {
        let (constant, parts) = match &fact.slack.0[..] {
            [(Monomial::ONE, constant), parts @ ..] => (constant.clone(), parts),
            parts => (Num::ZERO, parts),
        };
        let (x, k) = match parts {
            [] if fact.admits(&constant) => return Ok(()),
            [] => {
                return Err(Stop::Refuted(vec![(
                    recipe,
                    Num::int(if constant.is_positive() { -1 } else { 1 }),
                )]));
            }
            [(monomial, k)] => (self.variable(*monomial), k.clone()),
            _ => {
                let row = parts.iter().map(|(monomial, k)| (self.variable(*monomial), k.clone())).collect();
                (self.simplex.sum(row), Num::ONE)
            }
        };
        let (side, inward) = if k.is_positive() { (Side::Lower, 1) } else { (Side::Upper, -1) };
        let limit = Delta::new(-constant / &k, if fact.sign == Sign::Positive { inward } else { 0 });
        let reason = self.rows.len() as u32 * 2;
        self.rows.push((recipe, k));
        for side in [side, side.opposite()].into_iter().take(if fact.sign == Sign::Zero { 2 } else { 1 }) {
            self.simplex
                .restrict(x, side, &limit, reason + side as u32)
                .map_err(|failure| self.stop(failure))?;
        }
        Ok(())
    }

    fn stop(&self, failure: Failure) -> Stop {
        let multiple = |(reason, weight): &(u32, Num)| {
            let (recipe, k) = &self.rows[*reason as usize / 2];
            (recipe.clone(), if reason % 2 == 0 { weight / k } else { -(weight / k) })
        };
        match failure {
            Failure::Infeasible => Stop::Refuted(self.simplex.conflict.iter().map(multiple).collect()),
            Failure::Exhausted(reason) => Stop::Exhausted(reason),
        }
    }

    fn check(&mut self) -> Result<(), Stop> {
        self.simplex.check(self.budget).map_err(|failure| self.stop(failure))?;
        self.delta = self.simplex.delta();
        Ok(())
    }

    /// Adds violated products and squares until there are none, or the rounds are used up.
    pub fn tighten(&mut self, reach: Reach) -> Result<(), Stop> {
        let mut candidates = self.candidates(reach);
        let mut rounds_of_squares = if reach == Reach::Known { 1 } else { MOST_ROUNDS_OF_SQUARES };
        for _ in 0..MOST_ROUNDS {
            let mut room = BATCH;
            let is_violated = |(_, fact): &mut (Recipe, Fact)| {
                let is_taken =
                    room > 0 && !fact.admits(&fact.slack.evaluate(|m| self.value(m).unwrap_or_default()));
                room -= usize::from(is_taken);
                is_taken
            };
            let mut batch: Vec<_> = candidates.extract_if(.., is_violated).collect();
            if batch.is_empty() && rounds_of_squares > 0 {
                rounds_of_squares -= 1;
                let roots = negative_squares(&self.multiplied, &|monomial| self.value(monomial));
                let recipes =
                    roots.into_iter().take(BATCH).map(|root| Recipe { facts: Vec::new(), times: Some(root) });
                batch.extend(recipes.map(|recipe| self.prepare(recipe)));
            }
            if batch.is_empty() {
                break;
            }
            for (recipe, fact) in batch {
                self.added.insert(recipe.clone());
                self.add(recipe, &fact)?;
            }
            self.check()?;
        }
        Ok(())
    }

    fn prepare(&self, recipe: Recipe) -> (Recipe, Fact) {
        let facts = recipe.facts.iter().map(|at| &self.facts[*at]);
        let least = if recipe.times.is_some() { Sign::NotNegative } else { Sign::Positive };
        let sign = facts.clone().map(|fact| fact.sign).fold(least, Sign::max);
        let times = recipe.times.iter().cycle().take(if sign == Sign::Zero { 1 } else { 2 });
        let factors = facts.map(|fact| &fact.slack).chain(times);
        let slack = factors.fold(Polynomial::number(Num::ONE), |product, factor| product.times(factor));
        (recipe, Fact { slack, sign })
    }

    /// Short ones first, since they make the more general lemmas.
    fn candidates(&self, reach: Reach) -> Vec<(Recipe, Fact)> {
        let is_multiplied = |leaf: Leaf| self.multiplied.binary_search(&leaf).is_ok();
        let mut near: AHashSet<_> = self.multiplied.iter().copied().collect();
        if reach == Reach::Wide {
            let touching = self.facts.iter().filter(|fact| fact.slack.leaves().any(is_multiplied));
            near.extend(touching.flat_map(|fact| fact.slack.leaves()));
        }
        let slack = |at: usize| &self.facts[at].slack;
        let degree = self.facts.iter().map(|fact| fact.slack.degree()).max().unwrap_or(0);
        let is_fit =
            |at: &usize| slack(*at).degree() > 0 && slack(*at).leaves().all(|leaf| near.contains(&leaf));
        let mut fit: Vec<_> = (0..self.facts.len()).filter(is_fit).collect();
        fit.sort_by_key(|at| (!slack(*at).leaves().all(is_multiplied), slack(*at).0.len()));
        let is_within = |a: &Polynomial, b: &Polynomial| match a.degree() + b.degree() {
            total if total > degree => {
                let is_inner = a.leaves().all(is_multiplied) || b.leaves().all(is_multiplied);
                reach == Reach::Wide && total <= MOST_FACTORS.min(degree + 1) && is_inner
            }
            _ if reach != Reach::Known => true,
            _ => a.monomials().all(|m| {
                b.monomials().all(|n| m.times(n) == Monomial::ONE || self.variables.contains_key(&m.times(n)))
            }),
        };
        let leaves: Vec<_> =
            self.multiplied.iter().map(|leaf| Polynomial::leaf(*leaf)).map(|x| (x.times(&x), x)).collect();
        let one = Polynomial::number(Num::ONE);
        let squares = leaves.iter().filter(|(square, _)| is_within(&one, square));
        let mut recipes: Vec<_> =
            squares.map(|(_, x)| Recipe { facts: Vec::new(), times: Some(x.clone()) }).collect();
        if reach != Reach::Known {
            // The squares that complete those in the facts.
            for quadratic in self.facts.iter().map(|fact| &fact.slack).filter(|slack| slack.degree() == 2) {
                let squared = self
                    .multiplied
                    .iter()
                    .filter(|x| quadratic.monomials().any(|m| m == Monomial::of([**x; 2])));
                let roots = squared.map(|x| quadratic.derivative(*x)).filter(|root| root.0.len() > 1);
                recipes.extend(roots.map(|root| Recipe { facts: Vec::new(), times: Some(root) }));
            }
        }
        for (count, &a) in fit.iter().enumerate() {
            let is_equation = |at: usize| self.facts[at].sign == Sign::Zero;
            let multiples = leaves
                .iter()
                .filter(|(square, x)| is_within(slack(a), if is_equation(a) { x } else { square }));
            recipes.extend(multiples.map(|(_, x)| Recipe { facts: vec![a], times: Some(x.clone()) }));
            let partners = fit[..=count]
                .iter()
                .filter(|b| !is_equation(a) && !is_equation(**b) && is_within(slack(a), slack(**b)));
            recipes.extend(partners.map(|b| Recipe { facts: vec![*b, a], times: None }));
            if recipes.len() > MOST_CANDIDATES {
                break;
            }
        }
        recipes
            .into_iter()
            .filter(|recipe| !self.added.contains(recipe))
            .map(|recipe| self.prepare(recipe))
            .collect()
    }
}
