//! Name resolution, type checking and lowering, in one pass.
//!
//! A declaration is lowered when it is first needed. That makes the order of the text free, and puts
//! each variable after those that it reads. A failure is remembered and met again as the same error,
//! which is reported once. The checks of an expression collect in [`Lowering::checks`] in the order
//! of evaluation.

mod arithmetic;
mod builtins;
mod choice;
mod components;
mod declarations;
mod expressions;
mod functions;
mod names;
mod properties;
mod quantifiers;
mod structures;
mod sync;
mod temporal;
mod transitions;
mod types;
mod typing;

use ahash::{AHashMap, AHashSet};
use polytick_ir::{Check, Checked, Leaves, Remark, Role, Span, System, Term, Type};

use self::names::{GLOBAL, Names};
use super::program::Program;
use super::syntax::Expr;
use crate::definedness::essential;
use crate::diagnostics::{Errors, fail};
use crate::{Diagnostics, Model, Outcome, limits};

pub(super) fn lower(program: &Program) -> Result<Model, Diagnostics> {
    let mut errors = Errors::default();
    let bytes: usize = program.sources.iter().map(|source| source.text.len()).sum();
    let mut lowering = Lowering {
        names: Names::collect(program, &mut errors),
        system: System { name: program.name.clone(), sources: program.sources.clone(), ..System::default() },
        errors,
        work_left: Ok(limits::BASE_WORK + limits::WORK_PER_BYTE * bytes),
        frame: Frame::default(),
        checks: Vec::new(),
        depth: 0,
        variables: AHashMap::new(),
        types: AHashMap::new(),
        calls: AHashMap::new(),
        inlining: AHashMap::new(),
        inlined: AHashSet::new(),
    };
    lowering.declarations();
    lowering.components();
    lowering.rendezvous();
    lowering.properties(program);
    let init = program.init.as_ref().and_then(|init| lowering.attempt(|this| this.condition(init)));
    lowering.check_functions();
    lowering.errors.finish(&program.sources)?;
    Ok(Model { init, ..Model::of(lowering.system) })
}

/// A term with its type in the language, which the term alone does not tell: `2 / 1` is a real, and
/// a value of an enum is no integer.
#[derive(Clone, Copy)]
struct Value {
    term: Term,
    ty: Type,
}

impl Value {
    fn bool(term: Term) -> Value {
        Value { term, ty: Type::bool() }
    }

    fn number(term: Term, is_integer: bool) -> Value {
        Value { term, ty: if is_integer { Type::int() } else { Type::real() } }
    }
}

impl From<Term> for Value {
    /// For a variable or a local, whose term has the declared type.
    fn from(term: Term) -> Value {
        Value { term, ty: term.ty() }
    }
}

/// A process, or the part of the model outside them. A family without a member is all of them.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Home {
    unit: usize,
    member: Option<Term>,
}

impl Default for Home {
    fn default() -> Home {
        Home { unit: GLOBAL, member: None }
    }
}

/// What names mean where an expression stands.
#[derive(Default)]
struct Frame<'a> {
    home: Home,
    /// The innermost is last.
    locals: Vec<(&'a str, Value)>,
    allows_primes: bool,
}

/// Declarations by the span of their name; `None` while one is being lowered.
type Progress<T> = AHashMap<Span, Option<Outcome<T>>>;

struct Lowering<'a> {
    names: Names<'a>,
    system: System,
    errors: Errors,
    frame: Frame<'a>,
    checks: Vec<Check>,
    depth: usize,
    work_left: Outcome<usize>,
    variables: Progress<Term>,
    /// Named types, the index types of families, and the types in the signatures of functions.
    types: Progress<Type>,
    /// Inlined calls by function, caller and arguments.
    calls: AHashMap<(Span, Home, Vec<Term>), Outcome<Checked>>,
    /// The functions being inlined, each with its name and how many were before it.
    inlining: AHashMap<Span, (usize, &'a str)>,
    /// The functions whose bodies have been checked.
    inlined: AHashSet<Span>,
}

impl<'a> Lowering<'a> {
    /// Runs a step whose failure should not hide errors in the next.
    fn attempt<T>(&mut self, step: impl FnOnce(&mut Self) -> Outcome<T>) -> Option<T> {
        if self.errors.is_full() {
            return None;
        }
        let outcome = step(self);
        self.errors.keep(outcome)
    }

    /// Runs a step in a process, or outside all, with no locals in sight.
    fn at_home<T>(&mut self, home: Home, step: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.frame, Frame { home, ..Frame::default() });
        let result = step(self);
        self.frame = outer;
        result
    }

    /// Runs a step, and forgets the locals that it brings in.
    fn scoped<T>(&mut self, step: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.frame.locals.len();
        let result = step(self);
        self.frame.locals.truncate(outer);
        result
    }

    /// Runs a step, and gives the checks that it makes instead of keeping them.
    fn apart<T>(&mut self, step: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<(T, Vec<Check>)> {
        let outer = std::mem::take(&mut self.checks);
        let outcome = step(self);
        let checks = std::mem::replace(&mut self.checks, outer);
        Ok((outcome?, essential(checks)))
    }

    fn checked(&mut self, step: impl FnOnce(&mut Self) -> Outcome<Term>) -> Outcome<Checked> {
        self.apart(step).map(|(term, checks)| Checked { term, checks })
    }

    fn condition(&mut self, expr: &'a Expr) -> Outcome<Checked> {
        self.checked(|this| this.expect(expr, Type::bool()))
    }

    /// Runs a step over constants whose result has no room for checks, such as a type.
    fn assuming<T>(&mut self, step: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<T> {
        let (result, checks) = self.apart(step)?;
        if !checks.is_empty() {
            self.system.assumptions.push(Checked { term: Term::bool(true), checks });
        }
        Ok(result)
    }

    /// Makes a condition a check of the current expression.
    fn require(&mut self, condition: Term, span: Span, fault: impl Into<String>) {
        if !condition.is_true() {
            self.checks.push(Check::new(condition, span, fault));
        }
    }

    /// Takes checks that were made apart into the current expression.
    fn adopt(&mut self, checks: Vec<Check>, span: Span) -> Outcome<()> {
        self.spend(checks.iter().map(|check| width(check.condition)).sum(), span)?;
        self.checks.extend(checks);
        Ok(())
    }

    fn spend(&mut self, work: usize, span: Span) -> Outcome<()> {
        let message = "this grows past the limit on a model's size once functions and `let`s are expanded";
        let left = self.work_left.clone()?;
        self.work_left = left.checked_sub(work).ok_or_else(|| Remark::new(span, message));
        self.work_left.clone().map(drop)
    }

    /// Runs one level of the recursion through expressions, types and what they name.
    fn deeper<T>(&mut self, span: Span, step: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<T> {
        check_depth(self.depth, span)?;
        self.depth += 1;
        let outcome = polytick_ir::descend(|| step(self));
        self.depth -= 1;
        outcome
    }

    /// Something that the terms read and that is not a constant: a variable, or the time.
    fn moving_leaf(&self, terms: impl IntoIterator<Item = Term>) -> Option<Term> {
        let mut moving = None;
        Term::walk(terms, Leaves::VAR.and(Leaves::NOW).and(Leaves::NEXT), |term| {
            let is_constant = term.as_var().is_some_and(|id| self.system.variable(id).role == Role::Constant);
            if term.depth() == 0 && !is_constant {
                moving = Some(term);
            }
        });
        moving
    }

    /// Fails if the terms read the state or the time.
    fn require_static(&self, terms: impl IntoIterator<Item = Term>, span: Span, what: &str) -> Outcome<()> {
        match self.moving_leaf(terms) {
            Some(leaf) => {
                fail(span, format!("{what} may read only constants, not `{}`", self.show_term(leaf)))
            }
            None => Ok(()),
        }
    }
}

fn check_depth(depth: usize, span: Span) -> Outcome<()> {
    if depth > limits::DEPTH {
        return fail(span, format!("once expanded, this is deeper than the limit of {}", limits::DEPTH));
    }
    Ok(())
}

/// What it costs to build a term from its operands, or to take it into a larger one.
fn width(term: Term) -> usize {
    let mut operands = 1;
    term.kind().for_each_child(&mut |_| operands += 1);
    operands
}
