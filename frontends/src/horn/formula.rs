//! S-expressions as terms. A quantified variable is a local, and so is each use of a predicate.

use ahash::AHashMap;
use polytick_ir::{Binder, Local, Num, Remark, Span, Term, Type, descend, unknown_name};

use super::operators;
use super::sexpr::{Form, Sexpr};
use crate::diagnostics::{counted, fail};
use crate::{Outcome, limits};

/// Copying this many operands costs as much as one step of expansion.
const OPERANDS_PER_STEP: usize = 16;

pub(super) struct Predicate<'a> {
    pub(super) name: &'a str,
    pub(super) sorts: Vec<Type>,
}

/// A predicate, by its position, with arguments.
#[derive(Clone)]
pub(super) struct Atom {
    pub(super) predicate: usize,
    pub(super) arguments: Vec<Term>,
}

#[derive(Clone)]
enum Function<'a> {
    Predicate(usize),
    Defined { parameters: Vec<(&'a str, Type)>, body: &'a Sexpr<'a> },
}

/// What the commands so far have declared.
#[derive(Default)]
pub(super) struct Context<'a> {
    pub(super) predicates: Vec<Predicate<'a>>,
    /// The name of each local, by its id.
    pub(super) names: Vec<&'a str>,
    /// The Boolean locals that stand for uses of predicates.
    pub(super) atoms: AHashMap<Term, Atom>,
    functions: AHashMap<&'a str, Function<'a>>,
    calls: AHashMap<(&'a str, Vec<Term>), Term>,
    /// The values of each bound name, the innermost last.
    scope: AHashMap<&'a str, Vec<Term>>,
    depth: usize,
    work_left: usize,
}

/// The type that a sort names.
pub(super) fn sort(sort: &Sexpr) -> Outcome<Type> {
    let unsupported =
        |what| fail(sort.span, format!("{what} are not supported: a sort is `Bool`, `Int` or `Real`"));
    match &sort.form {
        Form::Symbol("Bool") => Ok(Type::bool()),
        Form::Symbol("Int") => Ok(Type::int()),
        Form::Symbol("Real") => Ok(Type::real()),
        Form::Symbol(name) => fail(sort.span, unknown_name("sort", name, ["Bool", "Int", "Real"])),
        Form::List(items) if items.iter().any(|item| item.symbol() == Ok("Array")) => unsupported("arrays"),
        Form::List(items) if items.iter().any(|item| item.symbol() == Ok("BitVec")) => {
            unsupported("bit-vectors")
        }
        _ => unsupported("other sorts"),
    }
}

/// Whether every value of a term belongs to a sort.
pub(super) fn fits(term: Term, sort: Type) -> bool {
    term.ty().is_bool() == sort.is_bool() && (term.ty().is_integer() || !sort.is_integer())
}

impl<'a> Context<'a> {
    pub(super) fn new(bytes: usize) -> Context<'a> {
        Context { work_left: limits::BASE_WORK + limits::WORK_PER_BYTE * bytes, ..Context::default() }
    }

    pub(super) fn declare(&mut self, name: &Sexpr<'a>, sorts: Vec<Type>) -> Outcome<()> {
        self.predicates.push(Predicate { name: name.symbol()?, sorts });
        self.add(name, Function::Predicate(self.predicates.len() - 1))
    }

    pub(super) fn define(
        &mut self,
        name: &Sexpr<'a>,
        parameters: &Sexpr<'a>,
        result: Type,
        body: &'a Sexpr<'a>,
    ) -> Outcome<()> {
        let (locals, value) = self.quantified(parameters, body)?;
        if !fits(value, result) {
            return fail(body.span, "this is not of the sort that the function declares");
        }
        let parameters = locals.iter().map(|local| (self.names[local.id as usize], local.ty)).collect();
        self.add(name, Function::Defined { parameters, body })
    }

    fn add(&mut self, name: &Sexpr<'a>, function: Function<'a>) -> Outcome<()> {
        let text = name.symbol()?;
        if operators::apply(text, &[]).is_some() || self.functions.insert(text, function).is_some() {
            return fail(name.span, format!("`{text}` is already declared"));
        }
        Ok(())
    }

    fn spend(&mut self, steps: usize, span: Span) -> Outcome<()> {
        let Some(left) = self.work_left.checked_sub(steps) else {
            let (base, per_byte) = (limits::BASE_WORK, limits::WORK_PER_BYTE);
            return fail(
                span,
                format!("expanding this takes more than {base} steps and {per_byte} for each byte"),
            );
        };
        self.work_left = left;
        Ok(())
    }

    fn local(&mut self, name: &'a str, ty: Type) -> Local {
        self.names.push(name);
        Local { id: self.names.len() as u32 - 1, ty }
    }

    pub(super) fn condition(&mut self, expression: &'a Sexpr<'a>) -> Outcome<Term> {
        boolean(self.term(expression)?, expression.span)
    }

    fn term(&mut self, expression: &'a Sexpr<'a>) -> Outcome<Term> {
        self.spend(1, expression.span)?;
        self.depth += 1;
        let term = if self.depth > limits::DEPTH { None } else { Some(descend(|| self.form(expression))?) };
        self.depth -= 1;
        term.filter(|term| term.depth() as usize <= limits::DEPTH).ok_or_else(|| {
            Remark::new(expression.span, format!("this is deeper than the limit of {}", limits::DEPTH))
        })
    }

    fn form(&mut self, expression: &'a Sexpr<'a>) -> Outcome<Term> {
        let span = expression.span;
        let (head, rest) = match &expression.form {
            Form::Literal(text) if text.starts_with('#') => {
                return fail(span, "bit-vectors are not supported");
            }
            Form::Literal(text) => return number(text).ok_or_else(|| Remark::new(span, "expected a term")),
            Form::Symbol(name) => {
                let bound = self.scope.get(name).and_then(|values| values.last().copied());
                return bound.map_or_else(|| self.apply(name, Vec::new(), span), Ok);
            }
            Form::List(items) => items.split_first().ok_or_else(|| Remark::new(span, "expected a term"))?,
        };
        match (head.symbol()?, rest) {
            ("let", [bindings, body]) => {
                let values = bindings.pairs()?.into_iter().map(|(name, value)| Ok((name, self.term(value)?)));
                let values: Vec<_> = values.collect::<Outcome<_>>()?;
                self.with(&values, body)
            }
            (word @ ("forall" | "exists"), [variables, body]) => {
                let binder = if word == "forall" { Binder::Forall } else { Binder::Exists };
                let (locals, value) = self.quantified(variables, body)?;
                let value = boolean(value, body.span)?;
                // Only the presence of a quantifier matters later, so one binder stands for all.
                Ok(locals.first().map_or(value, |local| Term::bind(binder, *local, value)))
            }
            (word @ ("let" | "forall" | "exists"), _) => {
                fail(span, format!("`{word}` takes a list of names and one term"))
            }
            ("!", [annotated, attributes @ ..]) => match attributes.first().map(|first| &first.form) {
                Some(Form::Literal(keyword)) if keyword.starts_with(':') => self.term(annotated),
                _ => fail(span, "`!` takes a term and attributes such as `:named`"),
            },
            ("_", _) => fail(span, "bit-vectors and other indexed symbols are not supported"),
            (name, _) => {
                let arguments = rest.iter().map(|argument| self.term(argument)).collect::<Outcome<_>>()?;
                self.apply(name, arguments, head.span)
            }
        }
    }

    fn quantified(&mut self, variables: &Sexpr<'a>, body: &'a Sexpr<'a>) -> Outcome<(Vec<Local>, Term)> {
        let (mut locals, mut values) = (Vec::new(), Vec::new());
        for (name, ty) in variables.pairs()? {
            let local = self.local(name, sort(ty)?);
            locals.push(local);
            values.push((name, local.into()));
        }
        self.spend(locals.len(), variables.span)?;
        Ok((locals, self.with(&values, body)?))
    }

    fn with(&mut self, values: &[(&'a str, Term)], body: &'a Sexpr<'a>) -> Outcome<Term> {
        for (name, value) in values {
            self.scope.entry(name).or_default().push(*value);
        }
        let term = self.term(body);
        for (name, _) in values {
            self.scope.entry(name).or_default().pop();
        }
        term
    }

    fn apply(&mut self, name: &'a str, arguments: Vec<Term>, span: Span) -> Outcome<Term> {
        let Some(function) = self.functions.get(name).cloned() else {
            let width =
                |term: &Term| term.monomials().count() + term.conjuncts().count() + term.disjuncts().count();
            let copied = arguments.iter().map(width).sum::<usize>() / OPERANDS_PER_STEP;
            let pairs = if name == "distinct" { arguments.len().saturating_pow(2) } else { 0 };
            self.spend(copied + pairs, span)?;
            return match operators::apply(name, &arguments) {
                Some(value) => value.map_err(|message| Remark::new(span, message)),
                None => name
                    .strip_prefix('-')
                    .and_then(number)
                    .filter(|_| arguments.is_empty())
                    .map_or_else(|| fail(span, self.unknown(name)), |magnitude| Ok(-magnitude)),
            };
        };
        let key = (name, arguments);
        if let Some(known) = self.calls.get(&key) {
            return Ok(*known);
        }
        let value = match function {
            Function::Predicate(predicate) => {
                check_arguments(name, &key.1, &self.predicates[predicate].sorts, span)?;
                let stand_in = self.local(name, Type::bool()).into();
                self.atoms.insert(stand_in, Atom { predicate, arguments: key.1.clone() });
                stand_in
            }
            Function::Defined { parameters, body } => {
                let (names, sorts): (Vec<_>, Vec<_>) = parameters.into_iter().unzip();
                check_arguments(name, &key.1, &sorts, span)?;
                // Read anew, so that each call has quantified variables of its own.
                let callers = std::mem::take(&mut self.scope);
                let values: Vec<_> = names.into_iter().zip(key.1.iter().copied()).collect();
                let value = self.with(&values, body);
                self.scope = callers;
                value?
            }
        };
        self.calls.insert(key, value);
        Ok(value)
    }

    fn unknown(&self, name: &str) -> String {
        let bound = self.scope.iter().filter(|(_, values)| !values.is_empty()).map(|(name, _)| name);
        unknown_name("name", name, bound.chain(self.functions.keys()).copied())
    }
}

fn number(text: &str) -> Option<Term> {
    let is_plain = text.len() <= limits::TOKEN_BYTES && text.bytes().all(|b| b.is_ascii_digit() || b == b'.');
    is_plain.then(|| text.parse::<Num>().ok()).flatten().map(Term::from)
}

fn boolean(term: Term, span: Span) -> Outcome<Term> {
    if term.ty().is_bool() { Ok(term) } else { fail(span, "expected a Boolean, found a number") }
}

fn check_arguments(name: &str, arguments: &[Term], sorts: &[Type], span: Span) -> Outcome<()> {
    if arguments.len() != sorts.len() {
        let wanted = counted(sorts.len(), "argument");
        return fail(span, format!("`{name}` takes {wanted}, not {}", arguments.len()));
    }
    match arguments.iter().zip(sorts).position(|(argument, sort)| !fits(*argument, *sort)) {
        Some(at) => fail(span, format!("argument {} of `{name}` is of the wrong sort", at + 1)),
        None => Ok(()),
    }
}
