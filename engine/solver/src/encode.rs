//! From terms to clauses and bounds.
//!
//! Each connective is a variable with its defining clauses, and each inequality a bound on a sum of
//! monomials. Neighbouring bounds on one sum are joined by clauses, so that unit propagation alone
//! carries `x <= 1` to `x <= 2`. An equation is the conjunction of two bounds.

use polytick_checker::{Step, application, cases, meaning, unboxed, with_boxes};
use polytick_ir::{Kind, Num, Relation, Term, descend};

use crate::delta::Delta;
use crate::sat::Lit;
use crate::simplex::{Row, Side};
use crate::solver::Solver;

/// A linear comparison is split on its choices if that gives no more cases than this.
const LINEAR_CASES: usize = 12;
/// The same where a choice is multiplied, and a name for it would raise the degree.
const PRODUCT_CASES: usize = 256;

/// What the variable of an inequality means: an upper bound if true, and a lower one if false.
pub(crate) struct Atom {
    pub sum: u32,
    /// By [`Side`].
    pub bounds: [Delta; 2],
    /// The polynomial of its term, over the distance of the sum from the bound.
    pub scale: Num,
}

/// What is known of a variable of the simplex.
pub(crate) struct Quantity {
    /// A monomial, unless the variable is a sum.
    pub term: Option<Term>,
    pub is_integer: bool,
    /// Its upper bounds, tightest first.
    pub atoms: Vec<Lit>,
}

pub(crate) fn side_of(lit: Lit) -> Side {
    if lit.is_positive() { Side::Upper } else { Side::Lower }
}

/// Whether the term is a variable, a local or a time, or a chain of accesses to one.
pub(crate) fn is_leaf(term: Term) -> bool {
    match term.kind() {
        Kind::Var(..) | Kind::Next(..) | Kind::Local(_) | Kind::Now | Kind::Elapsed => true,
        Kind::Select(whole, _) | Kind::Field(whole, ..) => is_leaf(*whole),
        Kind::Length(whole) | Kind::Tag(whole) | Kind::Rate(whole) => is_leaf(*whole),
        _ => false,
    }
}

fn choices(polynomial: Term) -> impl Iterator<Item = Term> {
    let factors = polynomial.monomials().flat_map(|(monomial, _)| monomial.factors());
    factors.filter(|factor| matches!(factor.kind(), Kind::Ite(..)))
}

/// Into how many cases the choices split a polynomial, if no more than `most`.
fn count_cases(polynomial: Term, most: usize) -> Option<usize> {
    let (mut count, mut seen) = (1, Vec::new());
    for choice in choices(polynomial) {
        if let (Kind::Ite(_, a, b), false) = (choice.kind(), seen.contains(&choice)) {
            seen.push(choice);
            let room = most / count;
            let first = count_cases(*a, room.checked_sub(1)?)?;
            count *= first + count_cases(*b, room - first)?;
        }
    }
    (count <= most).then_some(count)
}

impl Solver {
    pub(crate) fn add_variable(&mut self, term: Term) -> Lit {
        self.relevance.add_variable();
        self.atoms.push(None);
        self.is_defined.extend([false; 2]);
        self.terms.push(term);
        self.sat.add_variable()
    }

    pub(crate) fn add_clause(&mut self, clause: &[Lit]) {
        self.is_refuted |= !self.sat.add_clause(clause);
    }

    /// Notes a clause that has to be met wherever its first literal is false and relevant.
    pub(crate) fn add_definition(&mut self, clause: &[Lit]) {
        self.relevance.add_need(!clause[0], &clause[1..]);
    }

    /// Adds the clauses for what these literals imply. Most connectives occur with one sign only,
    /// and the clauses for the other would be propagated in vain.
    pub(crate) fn define(&mut self, lits: &[Lit]) {
        let (mut open, mut clause) = (lits.to_vec(), Vec::new());
        while let Some(lit) = open.pop() {
            if std::mem::replace(&mut self.is_defined[lit.index()], true) {
                continue;
            }
            for goal in self.relevance.needs(lit) {
                clause.clear();
                clause.extend(self.relevance.goal(goal));
                open.extend(&clause);
                clause.push(!lit);
                self.add_clause(&clause);
            }
        }
    }

    /// Adds the clauses for a formula, and for the terms in it that need a definition.
    pub(crate) fn require(&mut self, formula: Term) {
        self.pending.push((formula, true));
        self.add_pending();
    }

    pub(crate) fn add_pending(&mut self) {
        while let Some((formula, sign)) = self.pending.pop() {
            let clause: Vec<_> = match (formula.kind(), sign) {
                (Kind::Not(opposite), _) => {
                    self.pending.push((*opposite, !sign));
                    continue;
                }
                (Kind::And(parts), true) | (Kind::Or(parts), false) => {
                    self.log(|_| Step::Define(formula));
                    self.pending.extend(parts.iter().rev().map(|part| (*part, sign)));
                    continue;
                }
                (Kind::And(parts), false) | (Kind::Or(parts), true) => {
                    self.log(|_| Step::Define(formula));
                    parts.iter().map(|part| self.literal(*part).signed(sign)).collect()
                }
                _ => vec![self.literal(formula).signed(sign)],
            };
            self.add_clause(&clause);
            self.relevance.add_root(&clause);
            self.define(&clause);
        }
    }

    /// The level must be 0, unless the formula is an inequality over known monomials.
    pub(crate) fn literal(&mut self, formula: Term) -> Lit {
        if let Some(known) = self.literals.get(&formula) {
            return *known;
        }
        let lit = descend(|| self.encode(formula));
        self.literals.insert(formula, lit);
        lit
    }

    fn encode(&mut self, formula: Term) -> Lit {
        match formula.kind() {
            Kind::Bool(value) => Lit::TRUE.signed(*value),
            Kind::Not(opposite) => !self.literal(*opposite),
            Kind::And(parts) => self.junction(Step::Define(formula), formula, parts, true),
            Kind::Or(parts) => self.junction(Step::Define(formula), formula, parts, false),
            Kind::Ite(condition, a, b) => {
                let operands = [*condition, *a, *b].map(|part| self.literal(part));
                self.choice(Step::Define(formula), formula, operands)
            }
            Kind::Equal(a, b) if a.ty().is_bool() => {
                let (a, b) = (self.literal(*a), self.literal(*b));
                self.choice(Step::Define(formula), formula, [a, b, !b])
            }
            Kind::Compare(relation, polynomial) => self.comparison(formula, *relation, *polynomial),
            _ => {
                let lit = self.add_variable(formula);
                self.add_leaf(formula);
                lit
            }
        }
    }

    /// A conjunction if `sign` is true, and a disjunction otherwise.
    fn junction(&mut self, step: Step, formula: Term, parts: &[Term], sign: bool) -> Lit {
        let mut clause = vec![Lit::TRUE];
        clause.extend(parts.iter().map(|part| !self.literal(*part).signed(sign)));
        self.log(|_| step);
        let gate = self.add_variable(formula);
        clause[0] = gate.signed(sign);
        clause[1..].iter().for_each(|part| self.add_definition(&[!clause[0], !*part]));
        self.add_definition(&clause);
        gate
    }

    fn choice(&mut self, step: Step, formula: Term, [condition, a, b]: [Lit; 3]) -> Lit {
        self.log(|_| step);
        let gate = self.add_variable(formula);
        for sign in [true, false] {
            self.add_definition(&[!gate.signed(sign), !condition, a.signed(sign)]);
            self.add_definition(&[!gate.signed(sign), condition, b.signed(sign)]);
        }
        gate
    }

    fn comparison(&mut self, formula: Term, relation: Relation, polynomial: Term) -> Lit {
        if let Some(choice) = choices(polynomial).max_by_key(|choice| choice.depth()) {
            let has_product = polynomial.monomials().any(|(monomial, _)| monomial.factors().count() > 1);
            if count_cases(polynomial, if has_product { PRODUCT_CASES } else { LINEAR_CASES }).is_some() {
                let operands = cases(formula, choice).expect("it is a choice").map(|part| self.literal(part));
                return self.choice(Step::Cases(formula, choice), formula, operands);
            }
            let named = with_boxes(formula).expect("it is a comparison");
            return self.junction(Step::Boxes(formula), formula, &[named], true);
        }
        if relation == Relation::Equal {
            let halves = [polynomial, -polynomial].map(|half| Term::compare(Relation::AtMost, half));
            return self.junction(Step::Define(formula), formula, &halves, true);
        }
        let mut row: Row = polynomial.monomials().map(|(monomial, k)| (self.quantity(monomial), k)).collect();
        row.sort_unstable_by_key(|entry| entry.0);
        let scale = row.iter().fold(Num::ZERO, |content, (_, k)| content.gcd(k));
        let is_upper = row[0].1.is_positive();
        let divisor = if is_upper { scale.clone() } else { -&scale };
        row.iter_mut().for_each(|(_, k)| *k /= &divisor);
        let (sum, limit) = (self.sum(row), -polynomial.constant() / divisor);
        let bounds = match (self.quantities[sum as usize].is_integer, is_upper) {
            (true, true) => [Delta::new(&limit + Num::ONE, 0), Delta::new(limit, 0)],
            (true, false) => [Delta::new(limit.clone(), 0), Delta::new(limit - Num::ONE, 0)],
            _ if is_upper == (relation == Relation::AtMost) => {
                [Delta::new(limit.clone(), 1), Delta::new(limit, 0)]
            }
            _ => [Delta::new(limit.clone(), 0), Delta::new(limit, -1)],
        };
        self.add_atom(formula, is_upper, Atom { sum, bounds, scale }).signed(is_upper)
    }

    fn add_atom(&mut self, formula: Term, is_upper: bool, atom: Atom) -> Lit {
        let sum = atom.sum as usize;
        let known = &self.quantities[sum].atoms;
        let at = match known.binary_search_by(|lit| self.atom(*lit).bounds[1].cmp(&atom.bounds[1])) {
            Ok(at) => return known[at],
            Err(at) => at,
        };
        let (tighter, looser) = (known[..at].last().copied(), known.get(at).copied());
        // Only proofs read the terms of atoms, and a negation is a new term.
        let lit = self.add_variable(if is_upper || self.proof.is_none() { formula } else { !formula });
        self.atoms[lit.variable()] = Some(atom);
        self.quantities[sum].atoms.insert(at, lit);
        for (premise, conclusion) in [tighter.zip(Some(lit)), Some(lit).zip(looser)].into_iter().flatten() {
            self.log(|solver| solver.farkas_step(&[(premise.0, Num::ONE), ((!conclusion).0, Num::ONE)]));
            match self.sat.level() {
                0 => self.add_clause(&[!premise, conclusion]),
                _ => self.sat.add_binary(!premise, conclusion),
            }
        }
        lit
    }

    pub(crate) fn atom(&self, lit: Lit) -> &Atom {
        self.atoms[lit.variable()].as_ref().expect("the literal is a bound")
    }

    fn sum(&mut self, row: Row) -> u32 {
        if let [(only, _)] = row[..] {
            return only;
        }
        *self.sums.entry(row).or_insert_with_key(|row| {
            let is_integer = row.iter().all(|(x, _)| self.quantities[*x as usize].is_integer);
            self.quantities.push(Quantity { term: None, is_integer, atoms: Vec::new() });
            self.simplex.sum(row.clone())
        })
    }

    /// The variable of the simplex for a monomial that has no choice as a factor.
    pub(crate) fn quantity(&mut self, monomial: Term) -> u32 {
        if let Some(known) = self.monomials.get(&monomial) {
            return *known;
        }
        let (x, is_integer) = (self.simplex.variable(), monomial.ty().is_integer());
        self.quantities.push(Quantity { term: Some(monomial), is_integer, atoms: Vec::new() });
        self.monomials.insert(monomial, x);
        if let Kind::Product(factors) = monomial.kind() {
            factors.iter().for_each(|factor| _ = self.quantity(*factor));
            self.products.push(x);
            return x;
        }
        if is_integer {
            self.integers.push(x);
        }
        if unboxed(monomial).is_some() || matches!(monomial.kind(), Kind::Floor(_) | Kind::Inverse(_)) {
            self.log(|_| Step::Meaning(monomial));
            self.pending.extend(meaning(monomial).map(|formula| (formula, true)));
        } else {
            self.add_leaf(monomial);
        }
        x
    }

    fn add_leaf(&mut self, leaf: Term) {
        let (function, indices) = application(leaf);
        if !is_leaf(leaf) || !indices.iter().all(|index| index.ty().is_numeric()) {
            self.has_foreign_terms = true;
        } else if !indices.is_empty() {
            self.add_application(leaf, function, indices);
        } else if leaf.ty().is_bool() {
            self.flags.push((leaf, Lit::positive(self.terms.len() - 1)));
        } else {
            self.numbers.push((leaf, self.monomials[&leaf]));
        }
    }
}
