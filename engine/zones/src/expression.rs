//! Terms over the discrete variables, compiled to arithmetic on machine words.

use std::cell::Cell;

use ahash::AHashMap;
use polytick_ir::{Kind, Num, Relation, Term};

use crate::{Fit, Unfit};

/// Evaluation recurses, and does a shared operand once for each use.
const MAX_DEPTH: u32 = 500;
const MAX_COST: u64 = 1 << 20;

/// An integer, or a Boolean as 0 or 1. The commonest forms are inline, and the others are nodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Expression {
    Constant(i64),
    Variable(u32),
    Is(u32, i32),
    IsNot(u32, i32),
    Node(u32),
}

enum Node {
    Sum(i64, Box<[(Expression, i64)]>),
    Product(Expression, Expression),
    /// Rounded down. The divisor is positive.
    Quotient(Expression, Expression),
    Sign(Expression),
    Compare(Relation, Expression),
    All(Box<[Expression]>),
    Any(Box<[Expression]>),
    If(Expression, Expression, Expression),
}

/// A numerator and a positive denominator.
type Fraction = (Expression, Expression);

pub(crate) const TRUE: Expression = Expression::Constant(1);
const ONE: Expression = Expression::Constant(1);
const ZERO: Expression = Expression::Constant(0);

/// The nodes of all expressions, each with the steps that evaluating it can take.
#[derive(Default)]
pub(crate) struct Code {
    nodes: Vec<Node>,
    costs: Vec<u64>,
    compiled: AHashMap<Term, Fraction>,
}

impl Code {
    /// The term is a Boolean or an integer, and reads no clock.
    pub(crate) fn compile(&mut self, term: Term) -> Fit<Expression> {
        if term.depth() > MAX_DEPTH {
            return Err(Unfit("an expression is too deep"));
        }
        let (numerator, denominator) = self.fraction(term)?;
        let whole =
            if denominator == ONE { numerator } else { self.add(Node::Quotient(numerator, denominator)) };
        if self.cost(whole) > MAX_COST { Err(Unfit("an expression is too large")) } else { Ok(whole) }
    }

    fn cost(&self, expression: Expression) -> u64 {
        if let Expression::Node(at) = expression { self.costs[at as usize] } else { 1 }
    }

    fn add(&mut self, node: Node) -> Expression {
        let operands = match &node {
            Node::Sum(_, parts) => parts.iter().map(|(part, _)| *part).collect(),
            Node::Product(a, b) | Node::Quotient(a, b) => vec![*a, *b],
            Node::Sign(a) | Node::Compare(_, a) => vec![*a],
            Node::All(parts) | Node::Any(parts) => parts.to_vec(),
            Node::If(test, a, b) => vec![*test, if self.cost(*a) > self.cost(*b) { *a } else { *b }],
        };
        self.costs
            .push(operands.into_iter().fold(1, |cost, operand| self.cost(operand).saturating_add(cost)));
        self.nodes.push(node);
        Expression::Node(self.nodes.len() as u32 - 1)
    }

    fn times(&mut self, a: Expression, b: Expression) -> Expression {
        match (a, b) {
            (ONE, other) | (other, ONE) => other,
            _ => self.add(Node::Product(a, b)),
        }
    }

    fn choose(&mut self, test: Expression, a: Expression, b: Expression) -> Expression {
        if a == b { a } else { self.add(Node::If(test, a, b)) }
    }

    /// The cheapest first, since evaluation stops early.
    fn operands(&mut self, parts: &[Term]) -> Fit<Box<[Expression]>> {
        let mut operands = parts.iter().map(|part| self.compile(*part)).collect::<Fit<Box<[_]>>>()?;
        operands.sort_by_key(|operand| (self.cost(*operand), !matches!(operand, Expression::Is(..))));
        Ok(operands)
    }

    fn fraction(&mut self, term: Term) -> Fit<Fraction> {
        if let Some(known) = self.compiled.get(&term) {
            return Ok(*known);
        }
        let fraction = polytick_ir::descend(|| self.translate(term))?;
        self.compiled.insert(term, fraction);
        Ok(fraction)
    }

    fn translate(&mut self, term: Term) -> Fit<Fraction> {
        let node = match term.kind() {
            Kind::Bool(value) => return Ok((Expression::Constant(i64::from(*value)), ONE)),
            Kind::Number(value) => {
                let [above, below] = [word(&value.numerator())?, word(&value.denominator())?];
                return Ok((Expression::Constant(above), Expression::Constant(below)));
            }
            Kind::Var(id, ty) if ty.is_bool() || ty.is_integer() => {
                return Ok((Expression::Variable(id.0), ONE));
            }
            Kind::Sum(constant, monomials) => return self.sum(constant, monomials),
            Kind::Product(factors) => {
                return factors.iter().try_fold((ONE, ONE), |(above, below), factor| {
                    let (numerator, denominator) = self.fraction(*factor)?;
                    Ok((self.times(above, numerator), self.times(below, denominator)))
                });
            }
            Kind::Inverse(operand) => {
                let (numerator, denominator) = self.fraction(*operand)?;
                let sign = self.add(Node::Sign(numerator));
                let size = self.times(sign, numerator);
                return Ok((self.times(sign, denominator), self.choose(numerator, size, ONE)));
            }
            Kind::Ite(test, a, b) => {
                let (test, a, b) = (self.compile(*test)?, self.fraction(*a)?, self.fraction(*b)?);
                return Ok((self.choose(test, a.0, b.0), self.choose(test, a.1, b.1)));
            }
            Kind::Floor(operand) => return Ok((self.compile(*operand)?, ONE)),
            Kind::Compare(relation, polynomial) => match as_equation(term) {
                Some((variable, value)) => return Ok((Expression::Is(variable, value), ONE)),
                None => Node::Compare(*relation, self.fraction(*polynomial)?.0),
            },
            Kind::Not(operand) => match self.compile(*operand)? {
                Expression::Is(variable, value) => return Ok((Expression::IsNot(variable, value), ONE)),
                other => Node::If(other, ZERO, ONE),
            },
            Kind::Equal(a, b) => Node::If(self.compile(*a)?, self.compile(*b)?, self.compile(!*b)?),
            Kind::And(parts) => Node::All(self.operands(parts)?),
            Kind::Or(parts) => Node::Any(self.operands(parts)?),
            _ => return Err(Unfit("a discrete value depends on a clock or on an open choice")),
        };
        Ok((self.add(node), ONE))
    }

    fn sum(&mut self, constant: &Num, monomials: &[(Term, Num)]) -> Fit<Fraction> {
        let scale =
            monomials.iter().fold(constant.denominator(), |scale, (_, k)| scale.lcm(&k.denominator()));
        let (mut whole, mut fractions) = (Vec::new(), Vec::new());
        for (monomial, factor) in monomials {
            match (self.fraction(*monomial)?, word(&(factor * &scale))?) {
                ((numerator, ONE), factor) => whole.push((numerator, factor)),
                other => fractions.push(other),
            }
        }
        let (mut above, mut below) = (self.add(Node::Sum(word(&(constant * &scale))?, whole.into())), ONE);
        for ((numerator, denominator), factor) in fractions {
            let parts = [(self.times(above, denominator), 1), (self.times(numerator, below), factor)];
            (above, below) = (self.add(Node::Sum(0, parts.into())), self.times(below, denominator));
        }
        Ok((above, self.times(below, Expression::Constant(word(&scale)?))))
    }
}

fn word(integer: &Num) -> Fit<i64> {
    integer.to_i64().ok_or(OVERFLOW)
}

pub(crate) const OVERFLOW: Unfit = Unfit("a number does not fit in 64 bits");

/// The variable and the value, if the term says that an integer variable has that value.
pub(crate) fn as_equation(term: Term) -> Option<(u32, i32)> {
    let Kind::Compare(Relation::Equal, polynomial) = term.kind() else { return None };
    let mut monomials = polynomial.monomials();
    let ((variable, factor), None) = (monomials.next()?, monomials.next()) else { return None };
    let value = (-polynomial.constant() / factor).to_i64()?.try_into().ok()?;
    Some((variable.as_var().filter(|_| variable.ty().is_integer())?.0, value))
}

/// A discrete state, in which expressions have values.
pub(crate) struct Valuation<'a> {
    code: &'a Code,
    /// One for each variable of the instance; 0 for a clock.
    pub(crate) values: &'a [i32],
    has_overflowed: Cell<bool>,
}

impl<'a> Valuation<'a> {
    pub(crate) fn new(code: &'a Code, values: &'a [i32]) -> Valuation<'a> {
        Valuation { code, values, has_overflowed: Cell::new(false) }
    }

    /// Whether every value so far was right.
    pub(crate) fn confirm(&self) -> Fit<()> {
        if self.has_overflowed.get() { Err(OVERFLOW) } else { Ok(()) }
    }

    #[inline]
    pub(crate) fn holds(&self, expression: Expression) -> bool {
        self.of(expression) != 0
    }

    #[inline]
    pub(crate) fn of(&self, expression: Expression) -> i64 {
        match expression {
            Expression::Constant(value) => value,
            Expression::Variable(at) => self.values[at as usize].into(),
            Expression::Is(at, value) => (self.values[at as usize] == value).into(),
            Expression::IsNot(at, value) => (self.values[at as usize] != value).into(),
            Expression::Node(at) => self.of_node(&self.code.nodes[at as usize]),
        }
    }

    fn of_node(&self, node: &Node) -> i64 {
        let value = match node {
            Node::Sum(constant, parts) => parts
                .iter()
                .try_fold(*constant, |sum, (part, k)| sum.checked_add(self.of(*part).checked_mul(*k)?)),
            Node::Product(a, b) => self.of(*a).checked_mul(self.of(*b)),
            Node::Quotient(a, b) => self.of(*a).checked_div_euclid(self.of(*b)),
            Node::Sign(a) => Some(self.of(*a).signum()),
            Node::Compare(relation, a) => Some(relation.admits(self.of(*a).cmp(&0)).into()),
            Node::All(parts) => Some(parts.iter().all(|part| self.holds(*part)).into()),
            Node::Any(parts) => Some(parts.iter().any(|part| self.holds(*part)).into()),
            Node::If(test, a, b) => Some(self.of(if self.holds(*test) { *a } else { *b })),
        };
        value.unwrap_or_else(|| {
            self.has_overflowed.set(true);
            0
        })
    }
}
