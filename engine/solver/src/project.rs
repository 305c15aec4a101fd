//! Model-based projection.
//!
//! Eliminating a quantifier in full gives a disjunction that can be exponentially long. A model
//! picks one disjunct: the literals that make the formula true in it, and then for each leaf an
//! equation or, after Loos and Weispfenning, the bound that is tightest in it.

use std::cmp::Ordering;

use ahash::{AHashMap, AHashSet};
use polytick_checker::application;
use polytick_ir::{Kind, Leaves, Num, Relation, Term, descend};
use polytick_number::normalise_sum;

use crate::encode::is_leaf;
use crate::model::Model;
use crate::simplex::Row;

/// Literals that hold in the model and imply that the formula holds for some values of the leaves
/// to eliminate. They have neither those leaves nor choices. The formula must hold in the model.
pub fn project(model: &Model, formula: Term, eliminate: &dyn Fn(Term) -> bool) -> Vec<Term> {
    let mut projection = Projection {
        model,
        eliminate,
        explained: AHashSet::new(),
        purified: AHashMap::new(),
        positions: AHashMap::new(),
        columns: Vec::new(),
        applications: Vec::new(),
        constraints: Vec::new(),
        literals: Vec::new(),
    };
    projection.explain(formula);
    projection.separate_applications();
    projection.finish()
}

/// A linear sum against zero.
#[derive(Clone)]
struct Constraint {
    /// `None` for a disequality.
    relation: Option<Relation>,
    constant: Num,
    row: Row,
}

impl Constraint {
    fn coefficient(&self, x: u32) -> Option<&Num> {
        self.row.binary_search_by_key(&x, |entry| entry.0).ok().map(|at| &self.row[at].1)
    }

    fn scale(&mut self, factor: &Num) {
        self.constant *= factor;
        self.row.iter_mut().for_each(|(_, k)| *k *= factor);
    }

    /// Cancels `x` with a multiple of another sum that has it.
    fn cancel(&mut self, x: u32, other: &Constraint) {
        let Some((own, theirs)) = self.coefficient(x).zip(other.coefficient(x)) else { return };
        let factor = -(own / theirs);
        self.constant += &other.constant * &factor;
        self.row.extend(other.row.iter().map(|(y, k)| (*y, k * &factor)));
        normalise_sum(&mut self.row);
    }
}

struct Column {
    monomial: Term,
    value: Num,
    is_eliminated: bool,
    /// Includes the constraints that have it, if it is eliminated.
    uses: Vec<usize>,
}

struct Projection<'a> {
    model: &'a Model,
    eliminate: &'a dyn Fn(Term) -> bool,
    explained: AHashSet<Term>,
    purified: AHashMap<Term, Term>,
    positions: AHashMap<Term, u32>,
    columns: Vec<Column>,
    applications: Vec<Term>,
    constraints: Vec<Constraint>,
    literals: Vec<Term>,
}

impl Projection<'_> {
    /// Collects literals that give the formula the value that it has in the model.
    fn explain(&mut self, formula: Term) {
        if !self.explained.insert(formula) {
            return;
        }
        let holds = self.model.holds(formula);
        descend(|| match (formula.kind(), holds) {
            (Kind::Bool(_), _) => {}
            (Kind::Not(opposite), _) => self.explain(*opposite),
            (Kind::And(parts), true) | (Kind::Or(parts), false) => {
                parts.iter().for_each(|part| self.explain(*part))
            }
            (Kind::And(parts) | Kind::Or(parts), _) => {
                let deciding = parts.iter().filter(|part| self.model.holds(**part) == holds);
                if let Some(part) = deciding.min_by_key(|part| self.cost(**part)) {
                    self.explain(*part);
                }
            }
            (Kind::Ite(condition, a, b), _) => {
                self.explain(*condition);
                self.explain(if self.model.holds(*condition) { *a } else { *b });
            }
            (Kind::Equal(a, b), _) => [*a, *b].into_iter().for_each(|side| self.explain(side)),
            (Kind::Compare(relation, polynomial), _) => {
                let (relation, sign) = match (relation, holds) {
                    (_, true) => (Some(*relation), 1),
                    (Relation::Equal, _) => (None, 1),
                    (Relation::AtMost, _) => (Some(Relation::Below), -1),
                    (Relation::Below, _) => (Some(Relation::AtMost), -1),
                };
                self.constrain(relation, *polynomial, sign);
            }
            _ => {
                let leaf = self.purify(formula);
                if !self.is_eliminated(leaf) {
                    self.literals.push(if holds { leaf } else { !leaf });
                }
            }
        })
    }

    /// Roughly how much explaining the formula would add to the result.
    fn cost(&self, formula: Term) -> u32 {
        let atom = if let Kind::Not(opposite) = formula.kind() { *opposite } else { formula };
        if self.explained.contains(&atom) || self.is_eliminated(atom) { 0 } else { 1 + atom.depth() }
    }

    fn is_eliminated(&self, term: Term) -> bool {
        is_leaf(term) && (self.eliminate)(term)
    }

    fn constrain(&mut self, relation: Option<Relation>, polynomial: Term, sign: i64) {
        let mut constraint = Constraint { relation, constant: polynomial.constant(), row: Row::new() };
        for (monomial, k) in polynomial.monomials() {
            let pure = self.purify(monomial);
            constraint.constant += pure.constant() * &k;
            constraint.row.extend(pure.monomials().map(|(monomial, l)| (self.column(monomial), l * &k)));
        }
        normalise_sum(&mut constraint.row);
        constraint.scale(&Num::int(sign));
        self.constraints.push(constraint);
        self.index(self.constraints.len() - 1);
    }

    fn index(&mut self, at: usize) {
        for (x, _) in &self.constraints[at].row {
            let column = &mut self.columns[*x as usize];
            if column.is_eliminated {
                column.uses.push(at);
            }
        }
    }

    fn column(&mut self, monomial: Term) -> u32 {
        if let Some(known) = self.positions.get(&monomial) {
            return *known;
        }
        let (value, is_eliminated) = (self.model.number(monomial), self.is_eliminated(monomial));
        self.columns.push(Column { monomial, value, is_eliminated, uses: Vec::new() });
        self.positions.insert(monomial, self.columns.len() as u32 - 1);
        self.columns.len() as u32 - 1
    }

    /// A term that is equal under the collected literals, without choices, and in which eliminated
    /// leaves are linear.
    fn purify(&mut self, term: Term) -> Term {
        if term.depth() == 0 {
            return term;
        }
        if let Some(known) = self.purified.get(&term) {
            return *known;
        }
        let pure = descend(|| match term.kind() {
            Kind::Ite(condition, a, b) => {
                self.explain(*condition);
                self.purify(if self.model.holds(*condition) { *a } else { *b })
            }
            Kind::Sum(..) => term.map_children(&mut |part| self.purify(part)),
            Kind::Product(_) => {
                let product = term.map_children(&mut |factor| self.purify(factor));
                let parts = product.monomials().map(|(monomial, k)| match monomial.kind() {
                    Kind::Product(_) => (monomial.map_children(&mut |factor| self.pin(factor)), k),
                    _ => (monomial, k),
                });
                Term::linear(product.constant(), parts)
            }
            Kind::Floor(inner) if self.has_eliminated(*inner) => {
                let floor = Term::from(self.model.number(term));
                self.constrain(Some(Relation::AtMost), floor - *inner, 1);
                self.constrain(Some(Relation::Below), *inner - floor - Term::int(1), 1);
                floor
            }
            Kind::Floor(_) | Kind::Inverse(_) => term.map_children(&mut |inner| self.pin(inner)),
            _ => {
                let leaf = if self.is_eliminated(term) { term } else { self.pin_indices(term) };
                self.applications.push(leaf);
                leaf
            }
        });
        self.purified.insert(term, pure);
        pure
    }

    fn has_eliminated(&self, term: Term) -> bool {
        let mut found = false;
        Term::walk([term], Leaves::ANY, |part| found |= self.is_eliminated(part));
        found
    }

    /// The purified term, with eliminated leaves held at their values.
    fn pin(&mut self, term: Term) -> Term {
        let pure = self.purify(term);
        let parts = pure.monomials().map(|(monomial, k)| {
            if !self.is_eliminated(monomial) {
                return (monomial, k);
            }
            let value = Term::from(self.model.number(monomial));
            self.constrain(Some(Relation::Equal), monomial - value, 1);
            (value, k)
        });
        Term::linear(pure.constant(), parts)
    }

    fn pin_indices(&mut self, chain: Term) -> Term {
        match chain.kind() {
            Kind::Select(whole, index) => self.pin_indices(*whole).select(self.pin(*index)),
            _ => chain.map_children(&mut |whole| self.pin_indices(whole)),
        }
    }

    /// Lets eliminated applications be chosen freely: any two are equal, or differ in an index.
    fn separate_applications(&mut self) {
        let mut done: Vec<(Term, Term, Vec<Term>)> = Vec::new();
        while let Some(&a) = self.applications.get(done.len()) {
            let (function, left) = application(a);
            for (b, _, right) in done.iter().filter(|(b, other, _)| *other == function && *b != a) {
                if self.is_eliminated(a) || self.is_eliminated(*b) {
                    let same = Term::all(left.iter().zip(right).map(|(i, j)| i.equals(*j)));
                    self.explain(if self.model.holds(same) { same & a.equals(*b) } else { same });
                }
            }
            done.push((a, function, left));
        }
    }

    fn finish(mut self) -> Vec<Term> {
        let mut open: Vec<_> =
            (0..self.columns.len() as u32).filter(|x| self.columns[*x as usize].is_eliminated).collect();
        // Reals first: an integer can be solved for only among integers.
        open.sort_by_key(|x| self.is_integer(*x));
        open.retain(|x| !self.solve(*x));
        for x in open {
            if !self.solve(x) {
                self.resolve(x);
            }
        }
        // Of parallel inequalities, only the tightest says anything.
        let mut tightest = AHashMap::new();
        self.constraints.retain(|constraint| !constraint.row.is_empty());
        let is_inequality = |c: &Constraint| matches!(c.relation, Some(Relation::AtMost | Relation::Below));
        let strength = |c: &Constraint| (c.constant.clone(), c.relation == Some(Relation::Below));
        for constraint in self.constraints.iter_mut().filter(|c| is_inequality(c)) {
            constraint.scale(&(Num::ONE / constraint.row[0].1.abs()));
            let best = tightest.entry(constraint.row.clone()).or_insert_with(|| strength(constraint));
            *best = strength(constraint).max(best.clone());
        }
        for constraint in
            self.constraints.iter().filter(|c| !is_inequality(c) || tightest[&c.row] == strength(c))
        {
            let parts = constraint.row.iter().map(|(x, k)| (self.columns[*x as usize].monomial, k.clone()));
            let sum = Term::linear(constraint.constant.clone(), parts);
            self.literals.push(match constraint.relation {
                Some(relation) => Term::compare(relation, sum),
                None => !Term::compare(Relation::Equal, sum),
            });
        }
        let mut seen = AHashSet::new();
        self.literals.retain(|literal| !literal.is_true() && seen.insert(*literal));
        self.literals
    }

    fn is_integer(&self, x: u32) -> bool {
        self.columns[x as usize].monomial.ty().is_integer()
    }

    fn uses(&mut self, x: u32) -> Vec<usize> {
        let uses = &mut self.columns[x as usize].uses;
        uses.sort_unstable();
        uses.dedup();
        uses.retain(|at| self.constraints[*at].coefficient(x).is_some());
        uses.clone()
    }

    fn value(&self, constraint: &Constraint) -> Num {
        constraint.row.iter().map(|(x, k)| k * &self.columns[*x as usize].value).sum::<Num>()
            + &constraint.constant
    }

    /// Whether the zero of the sum is a value that `x` can take, whatever the other leaves are.
    fn can_solve(&self, x: u32, constraint: &Constraint) -> bool {
        let divides = |k: &Num| constraint.coefficient(x).is_some_and(|own| (k / own).is_integer());
        !self.is_integer(x)
            || divides(&constraint.constant)
                && constraint.row.iter().all(|(y, k)| self.is_integer(*y) && divides(k))
    }

    fn substitute(&mut self, x: u32, uses: &[usize], zero: &Constraint) {
        for &at in uses {
            self.constraints[at].cancel(x, zero);
            self.index(at);
        }
    }

    /// Eliminates `x` by an equation, if there is one.
    fn solve(&mut self, x: u32) -> bool {
        let uses = self.uses(x);
        let equations = uses.iter().map(|at| &self.constraints[*at]);
        let usable = equations.filter(|c| c.relation == Some(Relation::Equal) && self.can_solve(x, c));
        let Some(equation) = usable.min_by_key(|c| c.row.len()).cloned() else { return false };
        self.substitute(x, &uses, &equation);
        true
    }

    /// Eliminates `x` by its tightest bound.
    fn resolve(&mut self, x: u32) {
        let uses = self.uses(x);
        uses.iter().for_each(|at| self.make_bound(*at));
        let coefficient = |at: usize| self.constraints[at].coefficient(x).expect("it is a use");
        let (lower, upper): (Vec<_>, Vec<_>) = uses.iter().partition(|at| coefficient(**at).is_negative());
        let has_equation = uses.iter().any(|at| self.constraints[*at].relation == Some(Relation::Equal));
        let is_strict = |at: usize| self.constraints[at].relation == Some(Relation::Below);
        let tightest = |side: &[usize]| {
            side.iter().copied().max_by_key(|at| {
                (self.value(&self.constraints[*at]) / coefficient(*at).abs(), is_strict(*at))
            })
        };
        // A lone bound on one side makes the elimination exact.
        let sides = if upper.len() < lower.len() { [&upper, &lower] } else { [&lower, &upper] };
        if sides[0].is_empty() && !has_equation {
            return uses.iter().for_each(|at| self.constraints[*at].row.clear());
        }
        let is_usable =
            |at: &usize| !self.is_integer(x) || !is_strict(*at) && self.can_solve(x, &self.constraints[*at]);
        let Some(best) =
            sides.into_iter().filter_map(|side| tightest(side)).find(is_usable).filter(|_| !has_equation)
        else {
            let constant = -&self.columns[x as usize].value;
            return self.substitute(
                x,
                &uses,
                &Constraint { relation: None, constant, row: vec![(x, Num::ONE)] },
            );
        };
        let (bound, side) = (self.constraints[best].clone(), coefficient(best).sign());
        if is_strict(best) {
            // `x` lies just inside the bound.
            for constraint in uses.iter().copied() {
                let constraint = &mut self.constraints[constraint];
                let is_alike = constraint.coefficient(x).map(Num::sign) == Some(side);
                constraint.relation = Some(if is_alike { Relation::AtMost } else { Relation::Below });
            }
        }
        self.substitute(x, &uses, &bound);
    }

    /// Turns a disequality into the side that the model takes, and rounds a bound over integers.
    fn make_bound(&mut self, at: usize) {
        if self.constraints[at].relation.is_none() {
            if self.value(&self.constraints[at]).sign() == Ordering::Greater {
                self.constraints[at].scale(&Num::int(-1));
            }
            self.constraints[at].relation = Some(Relation::Below);
        }
        let over_integers = self.constraints[at].row.iter().all(|(x, _)| self.is_integer(*x));
        let constraint = &mut self.constraints[at];
        if over_integers && constraint.relation != Some(Relation::Equal) {
            constraint
                .scale(&(Num::ONE / constraint.row.iter().fold(Num::ZERO, |content, (_, k)| content.gcd(k))));
            constraint.constant = match constraint.relation.replace(Relation::AtMost) {
                Some(Relation::Below) => constraint.constant.floor() + Num::ONE,
                _ => constraint.constant.ceil(),
            };
        }
    }
}
