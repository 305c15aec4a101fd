//! Claims about whole runs, and about the tree of runs.

use std::sync::Arc;

use ahash::AHashMap;
use polytick_number::Num;

use crate::{Checked, Claim, Term};

/// A temporal claim.
#[derive(Clone, Debug)]
pub struct Temporal {
    /// What is claimed.
    pub logic: Logic,
    /// `true`, with the checks of all atoms, which must hold in every reachable state.
    pub defined: Checked,
}

/// The kinds of temporal claim.
#[derive(Clone, Debug)]
pub enum Logic {
    /// Every run satisfies this formula of the arena.
    Linear(Ltl, Formula),
    /// Every initial state satisfies this closed formula.
    Fixpoint(Mu),
    /// From every initial state, the controllable transitions can keep the condition true.
    Keep(Checked),
    /// From every initial state, they can make it true.
    Attain(Checked),
}

/// A formula of the mu-calculus. A variable occurs under an even number of negations inside its binder.
#[derive(Clone, Debug)]
pub enum Mu {
    /// A condition on one state.
    Holds(Checked),
    /// The negation.
    Not(Box<Mu>),
    /// The conjunction.
    And(Vec<Mu>),
    /// The disjunction.
    Or(Vec<Mu>),
    /// Some step, a transition or a time step, leads to such a state.
    SomeNext(Box<Mu>),
    /// The least fixpoint.
    Least(Box<Mu>),
    /// The greatest fixpoint.
    Greatest(Box<Mu>),
    /// The variable of a fixpoint around it, counted from the outermost.
    Variable(usize),
}

/// A formula of an [`Ltl`] arena.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Formula(pub usize);

/// The outermost operator of a [`Formula`]. Its operands come earlier in the arena.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Operator {
    /// The condition at this position among the atoms.
    Atom(usize),
    /// The negation.
    Not(Formula),
    /// The conjunction; `true` if it is empty.
    And(Vec<Formula>),
    /// At the next state.
    Next(Formula),
    /// The second comes to hold, and the first holds at every position before.
    Until(Formula, Formula),
    /// It holds at some position no more than this much later.
    Within(Num, Formula),
}

/// Formulas of linear temporal logic, each stored once.
#[derive(Clone, Debug, Default)]
pub struct Ltl {
    atoms: Vec<Checked>,
    operators: Vec<Operator>,
    atom_positions: AHashMap<Checked, usize>,
    formulas: AHashMap<Operator, Formula>,
}

impl Ltl {
    /// The conditions on single states.
    pub fn atoms(&self) -> &[Checked] {
        &self.atoms
    }

    /// The operator of every formula, by its number.
    pub fn operators(&self) -> &[Operator] {
        &self.operators
    }

    /// The formula with this operator.
    pub fn add(&mut self, operator: Operator) -> Formula {
        *self.formulas.entry(operator).or_insert_with_key(|operator| {
            self.operators.push(operator.clone());
            Formula(self.operators.len() - 1)
        })
    }

    /// A condition on the current state. One and its negation share an atom.
    pub fn atom(&mut self, condition: Checked) -> Formula {
        if condition.checks.is_empty() && (condition.term.is_true() || condition.term.is_false()) {
            return if condition.term.is_true() { self.all([]) } else { self.any([]) };
        }
        let opposite = Checked { term: !condition.term, checks: condition.checks.clone() };
        if let Some(&position) = self.atom_positions.get(&opposite) {
            let atom = self.add(Operator::Atom(position));
            return self.not(atom);
        }
        let position = *self.atom_positions.entry(condition).or_insert_with_key(|condition| {
            self.atoms.push(condition.clone());
            self.atoms.len() - 1
        });
        self.add(Operator::Atom(position))
    }

    /// `!a`
    pub fn not(&mut self, a: Formula) -> Formula {
        if let Operator::Not(inner) = self.operators[a.0] { inner } else { self.add(Operator::Not(a)) }
    }

    /// The conjunction.
    pub fn all(&mut self, parts: impl IntoIterator<Item = Formula>) -> Formula {
        let parts = Vec::from_iter(parts);
        if let [only] = parts[..] { only } else { self.add(Operator::And(parts)) }
    }

    /// The disjunction.
    pub fn any(&mut self, parts: impl IntoIterator<Item = Formula>) -> Formula {
        let opposites: Vec<_> = parts.into_iter().map(|part| self.not(part)).collect();
        let none = self.all(opposites);
        self.not(none)
    }

    /// `next a`
    pub fn next(&mut self, a: Formula) -> Formula {
        self.add(Operator::Next(a))
    }

    /// `a until b`
    pub fn until(&mut self, a: Formula, b: Formula) -> Formula {
        self.add(Operator::Until(a, b))
    }

    /// `a release b`: `b` holds up to and with the first `a`, or for ever.
    pub fn release(&mut self, a: Formula, b: Formula) -> Formula {
        let [a, b] = [a, b].map(|formula| self.not(formula));
        let broken = self.until(a, b);
        self.not(broken)
    }

    /// `a W b`: `a` holds until `b`, or for ever.
    pub fn weak_until(&mut self, a: Formula, b: Formula) -> Formula {
        let either = self.any([a, b]);
        self.release(b, either)
    }

    /// `eventually a`
    pub fn eventually(&mut self, a: Formula) -> Formula {
        let truth = self.all([]);
        self.until(truth, a)
    }

    /// `always a`
    pub fn always(&mut self, a: Formula) -> Formula {
        let falsehood = self.any([]);
        self.release(falsehood, a)
    }

    /// `eventually[<= deadline] a`
    pub fn within(&mut self, deadline: Num, a: Formula) -> Formula {
        self.add(Operator::Within(deadline, a))
    }

    /// The condition that a formula says always holds, if it says no more.
    fn invariant(&self, root: Formula) -> Option<Term> {
        // For each formula: what it says of the first state, and what it says always or once holds.
        let mut shapes: Vec<[Option<Term>; 3]> = Vec::new();
        for operator in &self.operators {
            let each = |parts: &[Formula], kind: usize| {
                parts.iter().map(|part| shapes[part.0][kind]).collect::<Option<Vec<_>>>().map(Term::all)
            };
            shapes.push(match operator {
                Operator::Atom(position) => [Some(self.atoms[*position].term), None, None],
                Operator::Not(a) => [0, 2, 1].map(|kind| shapes[a.0][kind].map(|term| !term)),
                Operator::And(parts) => [each(parts, 0), each(parts, 1), None],
                Operator::Until(a, b) if shapes[a.0][0].is_some_and(Term::is_true) => {
                    [None, None, shapes[b.0][0].or(shapes[b.0][2])]
                }
                _ => [None; 3],
            });
        }
        shapes[root.0][1]
    }
}

impl Mu {
    fn add_atoms<'a>(&'a self, atoms: &mut Vec<&'a Checked>) {
        crate::descend(|| match self {
            Mu::Holds(condition) => atoms.push(condition),
            Mu::Not(inner) | Mu::SomeNext(inner) | Mu::Least(inner) | Mu::Greatest(inner) => {
                inner.add_atoms(atoms)
            }
            Mu::And(parts) | Mu::Or(parts) => parts.iter().for_each(|part| part.add_atoms(atoms)),
            Mu::Variable(_) => {}
        });
    }
}

impl Logic {
    /// The conditions on single states.
    pub fn atoms(&self) -> Vec<&Checked> {
        let mut atoms = Vec::new();
        match self {
            Logic::Linear(ltl, _) => atoms.extend(ltl.atoms()),
            Logic::Fixpoint(formula) => formula.add_atoms(&mut atoms),
            Logic::Keep(condition) | Logic::Attain(condition) => atoms.push(condition),
        }
        atoms
    }
}

impl From<Logic> for Claim {
    fn from(logic: Logic) -> Claim {
        let checks = logic.atoms().into_iter().flat_map(|atom| atom.checks.clone()).collect();
        Claim::Temporal(Arc::new(Temporal { logic, defined: Checked { term: Term::bool(true), checks } }))
    }
}

impl Temporal {
    /// The lemma that says the same, if there is one.
    pub fn as_lemma(&self) -> Option<Claim> {
        let Logic::Linear(ltl, root) = &self.logic else { return None };
        let condition = Checked { term: ltl.invariant(*root)?, checks: self.defined.checks.clone() };
        Some(Claim::Always { condition, premise: None })
    }
}
