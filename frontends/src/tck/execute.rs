//! Symbolic execution: what expressions and statements come to, in terms of the state before.

use std::collections::BTreeMap;

use ahash::AHashMap;
use polytick_ir::{
    Check, Checked, Kind, Leaves, Num, Ranges, Rewriter, Span, Term, Type, VarId, descend, unknown_name,
};

use super::program::{Expression, Form, Place, Statement, array_size};
use crate::definedness::essential;
use crate::diagnostics::fail;
use crate::products::product_work;
use crate::{Outcome, limits};

/// The scalars that have been written, by their positions among all cells.
pub(super) type Memory = BTreeMap<usize, Term>;

/// What a name stands for: one cell, or those of an array.
#[derive(Clone, Copy)]
pub(super) struct Cells {
    pub first: usize,
    pub size: usize,
    pub holds_clocks: bool,
    /// The least and the greatest value of a declared integer.
    pub range: Option<(i64, i64)>,
}

pub(super) struct Machine {
    pub names: AHashMap<String, Cells>,
    /// The place of each global cell. Those of locals come after them, and start at 0.
    pub places: Vec<Term>,
    /// Where each label holds, if expressions may read labels.
    pub labels: BTreeMap<String, Term>,
    memory: Memory,
    locals: Vec<(String, Cells)>,
    /// When execution gets to where it is.
    path: Term,
    checks: Vec<Check>,
    work_left: usize,
}

impl Machine {
    pub fn new(work: usize) -> Machine {
        let (names, places, labels, memory, locals, checks) = Default::default();
        Machine { names, places, labels, memory, locals, path: Term::bool(true), checks, work_left: work }
    }

    /// The conjunction of conditions on the state.
    pub fn conditions(&mut self, conditions: &[Expression]) -> Outcome<Checked> {
        let term = self.conjunction(conditions.iter())?;
        Ok(Checked { term, checks: essential(std::mem::take(&mut self.checks)) })
    }

    /// The memory after statements, and the checks under which they are defined.
    pub fn run(&mut self, statements: &[Statement], before: &Memory) -> Outcome<(Memory, Vec<Check>)> {
        self.memory = before.clone();
        self.block(statements)?;
        Ok((std::mem::take(&mut self.memory), essential(std::mem::take(&mut self.checks))))
    }

    /// One memory where a condition holds, and another elsewhere.
    pub fn merge(
        &mut self,
        condition: Term,
        then: &Memory,
        otherwise: &Memory,
        span: Span,
    ) -> Outcome<Memory> {
        self.spend(then.len() + otherwise.len(), span)?;
        let merged = then.keys().chain(otherwise.keys()).map(|&cell| {
            Ok((
                cell,
                shallow(Term::ite(condition, self.read(then, cell), self.read(otherwise, cell)), span)?,
            ))
        });
        merged.collect()
    }

    pub fn spend(&mut self, work: usize, span: Span) -> Outcome<()> {
        let Some(left) = self.work_left.checked_sub(work) else {
            return fail(span, "expanding the model takes more steps than the limit for a file of its size");
        };
        self.work_left = left;
        Ok(())
    }

    fn read(&self, memory: &Memory, cell: usize) -> Term {
        memory.get(&cell).or(self.places.get(cell)).copied().unwrap_or_else(|| Term::int(0))
    }

    fn check(&mut self, condition: Term, span: Span, message: impl FnOnce() -> String) {
        if Ranges::may_hold(!condition) {
            self.checks.push(Check::new(self.path.implies(condition), span, message()));
        }
    }

    fn under<T>(&mut self, condition: Term, part: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<T> {
        let outer = self.path;
        self.path = outer & condition;
        let result = descend(|| part(self));
        self.path = outer;
        result
    }

    fn conjunction<'e>(&mut self, parts: impl Iterator<Item = &'e Expression>) -> Outcome<Term> {
        let mut all = Term::bool(true);
        for part in parts {
            self.spend(all.conjuncts().count() / 16, part.span)?;
            all = all & self.under(all, |machine| machine.condition(part))?;
        }
        Ok(all)
    }

    fn condition(&mut self, expression: &Expression) -> Outcome<Term> {
        match self.value(expression)? {
            value if value.ty().is_bool() => Ok(value),
            value => Ok(!integer(value, expression.span)?.equals(Term::int(0))),
        }
    }

    /// A condition that chooses between values or statements.
    fn choice(&mut self, expression: &Expression) -> Outcome<Term> {
        let condition = self.condition(expression)?;
        let mut reads_clock = false;
        Term::walk([condition], Leaves::VAR, |part| {
            reads_clock |= part.root().is_some() && part.ty() == Type::real()
        });
        if reads_clock {
            return fail(expression.span, "only a guard or an invariant can test a clock");
        }
        Ok(condition)
    }

    fn number(&mut self, expression: &Expression) -> Outcome<Term> {
        match self.value(expression)? {
            value if value.ty().is_bool() => fail(expression.span, "expected a number, found a condition"),
            value => Ok(value),
        }
    }

    fn integer(&mut self, expression: &Expression) -> Outcome<Term> {
        integer(self.number(expression)?, expression.span)
    }

    fn value(&mut self, Expression { form, span }: &Expression) -> Outcome<Term> {
        self.spend(1, *span)?;
        let value = descend(|| match form {
            Form::Number(value) => Ok(value.clone().into()),
            Form::Place(place) => self.load(place),
            Form::Not(operand) => Ok(!self.condition(operand)?),
            Form::Negative(operand) => Ok(-self.number(operand)?),
            Form::If(parts) => {
                let condition = self.choice(&parts[0])?;
                let then = self.under(condition, |machine| machine.integer(&parts[1]))?;
                Ok(Term::ite(condition, then, self.under(!condition, |machine| machine.integer(&parts[2]))?))
            }
            Form::Chain(first, others) if others[0].0 == "&&" => {
                self.conjunction([&**first].into_iter().chain(others.iter().map(|(_, other)| other)))
            }
            Form::Chain(first, others) => self.chain(first, others),
        })?;
        shallow(value, *span)
    }

    fn chain(&mut self, first: &Expression, others: &[(&str, Expression)]) -> Outcome<Term> {
        let (mut left, mut comparisons) = (self.number(first)?, Vec::new());
        for (sign, other) in others {
            let (right, span) = (self.number(other)?, first.span.to(other.span));
            self.spend(left.monomials().count(), span)?;
            let mut compared = |comparison| {
                comparisons.push(comparison);
                right
            };
            left = match *sign {
                "==" => compared(left.equals(right)),
                "!=" => compared(!left.equals(right)),
                "<=" => compared(left.le(right)),
                ">=" => compared(left.ge(right)),
                "<" => compared(left.lt(right)),
                ">" => compared(left.gt(right)),
                "+" => left + right,
                "-" => left - right,
                _ => shallow(self.product(sign, integer(left, span)?, integer(right, span)?, span)?, span)?,
            };
        }
        Ok(if comparisons.is_empty() { left } else { Term::all(comparisons) })
    }

    fn product(&mut self, sign: &str, left: Term, right: Term, span: Span) -> Outcome<Term> {
        self.spend(product_work(left, right, span)?, span)?;
        if sign == "*" {
            return Ok(left * right);
        }
        self.check(!right.equals(Term::int(0)), span, || "division by zero".into());
        let exact = left / right;
        let quotient = match exact.lt(Term::int(0)) {
            is_negative if !Ranges::may_hold(is_negative) => exact.floor(),
            is_negative => Term::ite(is_negative, -(-exact).floor(), exact.floor()),
        };
        Ok(if sign == "/" { quotient } else { left - right * quotient })
    }

    fn find(&self, name: &str) -> Option<Cells> {
        self.locals
            .iter()
            .find(|(local, _)| local == name)
            .map(|(_, cells)| cells)
            .or(self.names.get(name))
            .copied()
    }

    /// The cells that a place may be, each with the condition under which it is.
    fn locate(&mut self, place: &Place) -> Outcome<(Cells, Vec<(usize, Term)>)> {
        let Place { name, index, span } = place;
        let Some(cells) = self.find(name) else {
            let known = self.names.keys().chain(self.labels.keys()).chain(self.locals.iter().map(|it| &it.0));
            return fail(*span, unknown_name("variable", name, known.map(String::as_str)));
        };
        let index = match index {
            Some(index) => self.integer(index)?,
            None if cells.size == 1 => Term::int(0),
            None => return fail(*span, format!("`{name}` is an array, and needs an index")),
        };
        let last = cells.size - 1;
        self.check(index.ge(Term::int(0)) & index.le(Num::from(last).into()), *span, || {
            format!("the index of `{name}` is not between 0 and {last}")
        });
        if let Some(fixed) = index.as_number() {
            return Ok((
                cells,
                vec![(cells.first + fixed.to_usize().unwrap_or(0).min(last), Term::bool(true))],
            ));
        }
        self.spend(cells.size, *span)?;
        Ok((cells, (0..=last).map(|at| (cells.first + at, index.equals(Num::from(at).into()))).collect()))
    }

    fn load(&mut self, place: &Place) -> Outcome<Term> {
        if let (None, None, Some(holds)) =
            (self.find(&place.name), &place.index, self.labels.get(&place.name))
        {
            return Ok(*holds);
        }
        let (_, cases) = self.locate(place)?;
        let values = cases.into_iter().rev().map(|(cell, is_it)| (is_it, self.read(&self.memory, cell)));
        let chosen = values.reduce(|(_, later), (is_it, value)| (is_it, Term::ite(is_it, value, later)));
        Ok(chosen.expect("an array has an item").1)
    }

    fn assign(&mut self, place: &Place, value: &Expression) -> Outcome<()> {
        let ((cells, cases), span) = (self.locate(place)?, place.span.to(value.span));
        let value = if cells.holds_clocks { self.number(value)? } else { self.integer(value)? };
        if let Some((low, high)) = cells.range {
            self.check(value.ge(Term::int(low)) & value.le(Term::int(high)), span, || {
                format!("`{}` would not be between {low} and {high}", place.name)
            });
        } else if cells.holds_clocks {
            self.check(value.ge(Term::int(0)), span, || format!("clock `{}` would be negative", place.name));
        }
        for (cell, is_it) in cases {
            self.memory.insert(cell, shallow(Term::ite(is_it, value, self.read(&self.memory, cell)), span)?);
        }
        Ok(())
    }

    fn declare(&mut self, place: &Place, value: Option<&Expression>) -> Outcome<()> {
        if self.find(&place.name).is_some() {
            return fail(place.span, format!("variable `{}` is declared twice", place.name));
        }
        let size = match &place.index {
            Some(size) => array_size(self.integer(size)?.as_number().and_then(Num::to_i64), size.span)?,
            None => 1,
        };
        let first = self.free_cell();
        if let Some(value) = value {
            let value = self.integer(value)?;
            self.memory.insert(first, value);
        }
        self.spend(self.locals.len(), place.span)?;
        self.locals.push((place.name.clone(), Cells { first, size, holds_clocks: false, range: None }));
        Ok(())
    }

    fn free_cell(&self) -> usize {
        self.locals.last().map_or(self.places.len(), |(_, cells)| cells.first + cells.size)
    }

    fn block(&mut self, statements: &[Statement]) -> Outcome<()> {
        let outer = self.locals.len();
        for statement in statements {
            match statement {
                Statement::Assign(place, value) => self.assign(place, value)?,
                Statement::Local(place, value) => self.declare(place, value.as_ref())?,
                Statement::If(test, then, otherwise) => {
                    let (condition, before) = (self.choice(test)?, self.memory.clone());
                    self.under(condition, |machine| machine.block(then))?;
                    let taken = std::mem::replace(&mut self.memory, before);
                    self.under(!condition, |machine| machine.block(otherwise))?;
                    let left = std::mem::take(&mut self.memory);
                    self.memory = self.merge(condition, &taken, &left, test.span)?;
                }
                Statement::While(test, body) => self.unroll(test, body)?,
            }
        }
        self.locals.truncate(outer);
        self.memory.split_off(&self.free_cell());
        Ok(())
    }

    /// Runs a loop until the ranges of the variables show that it has ended.
    fn unroll(&mut self, test: &Expression, body: &[Statement]) -> Outcome<()> {
        let (outer, mut exits) = (self.path, Vec::new());
        for round in 0.. {
            let goes_on = self.choice(test)?;
            self.path = self.path & goes_on;
            if !goes_on.is_true() && !(may_hold(goes_on) && may_hold(self.path)) {
                if round == 0 {
                    // The errors in a body that never runs are errors too.
                    let (before, checks) = (self.memory.clone(), self.checks.len());
                    self.under(Term::bool(false), |machine| machine.block(body))?;
                    self.memory = before;
                    self.checks.truncate(checks);
                }
                break;
            }
            if round == limits::ARRAY_ITEMS || exits.len() == limits::SYMBOLIC_RECURSION {
                let message = format!("cannot show that this loop ends within the limit of {round} rounds");
                return fail(test.span, message);
            }
            exits.extend((!goes_on.is_true()).then(|| (goes_on, self.memory.clone())));
            descend(|| self.block(body))?;
        }
        self.path = outer;
        for (goes_on, at_exit) in exits.iter().rev() {
            let later = std::mem::take(&mut self.memory);
            self.memory = self.merge(*goes_on, &later, at_exit, test.span)?;
        }
        Ok(())
    }
}

fn integer(value: Term, span: Span) -> Outcome<Term> {
    if value.ty().is_integer() { Ok(value) } else { fail(span, "expected an integer, found a clock") }
}

fn shallow(value: Term, span: Span) -> Outcome<Term> {
    if value.depth() as usize > limits::DEPTH {
        return fail(span, format!("this expands deeper than the limit of {}", limits::DEPTH));
    }
    Ok(value)
}

/// [`Ranges`] knows the bounds of variables but not of items, so each item stands as a variable of its own.
fn may_hold(condition: Term) -> bool {
    let mut unused = u32::MAX;
    let mut as_variable = Rewriter::new(Leaves::VAR, |part: Term| {
        matches!(part.kind(), Kind::Select(..)).then(|| {
            unused -= 1;
            Term::var(VarId(unused), part.ty())
        })
    });
    Ranges::may_hold(as_variable.apply(condition))
}
