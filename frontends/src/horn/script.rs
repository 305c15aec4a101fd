//! The commands of an SMT-LIB script.

use polytick_ir::{Remark, Span, unknown_name};

use super::clause::Clause;
use super::formula::{Context, Predicate, sort};
use super::sexpr::Sexpr;
use crate::Outcome;
use crate::diagnostics::fail;

/// These do not bear on whether the clauses are satisfiable.
const WITHOUT_EFFECT: [&str; 7] =
    ["set-logic", "set-info", "set-option", "get-info", "get-model", "get-proof", "echo"];

/// The commands that state the problem, each with how it is written.
const FORMS: [(&str, &str); 5] = [
    ("assert", "(assert TERM)"),
    ("declare-fun", "(declare-fun NAME (SORTS) Bool)"),
    ("define-fun", "(define-fun NAME (PARAMETERS) SORT TERM)"),
    ("check-sat", "(check-sat)"),
    ("exit", "(exit)"),
];

/// A set of linear Horn clauses.
pub(super) struct Problem<'a> {
    pub(super) predicates: Vec<Predicate<'a>>,
    pub(super) clauses: Vec<Clause>,
    /// The name of each local, by its id.
    pub(super) names: Vec<&'a str>,
}

pub(super) fn read<'a>(commands: &'a [Sexpr<'a>], whole: Span) -> Outcome<Problem<'a>> {
    let mut context = Context::new(whole.end as usize);
    let mut clauses = Vec::new();
    let mut is_asked = false;
    for command in commands {
        let span = command.span;
        let Some((head, rest)) = command.list()?.split_first() else {
            return fail(span, "expected a command");
        };
        match (head.symbol()?, rest) {
            ("assert", _) if is_asked => return fail(span, "a clause after `check-sat` is not supported"),
            ("assert", [assertion]) => {
                let clause = context.condition(assertion).and_then(|term| Clause::new(term, &context, span));
                let numbered = |error: Remark| {
                    Remark::new(error.span, format!("clause {}: {}", clauses.len() + 1, error.message))
                };
                clauses.push(clause.map_err(numbered)?);
            }
            ("declare-fun", [name, sorts, result]) => {
                let sorts = sorts.list()?.iter().map(sort).collect::<Outcome<_>>()?;
                if !sort(result)?.is_bool() {
                    return fail(result.span, "only predicates can be declared: the result must be `Bool`");
                }
                context.declare(name, sorts)?;
            }
            ("define-fun", [name, parameters, result, body]) => {
                context.define(name, parameters, sort(result)?, body)?;
            }
            ("check-sat", []) => is_asked = true,
            ("exit", []) => break,
            ("declare-datatype" | "declare-datatypes", _) => {
                return fail(span, "datatypes are not supported");
            }
            (name, _) if WITHOUT_EFFECT.contains(&name) => {}
            (name, _) => {
                let known = FORMS.iter().map(|(known, _)| *known).chain(WITHOUT_EFFECT);
                return match FORMS.iter().find(|(known, _)| *known == name) {
                    Some((_, form)) => fail(span, format!("expected `{form}`")),
                    None => fail(head.span, unknown_name("command", name, known)),
                };
            }
        }
    }
    if clauses.is_empty() {
        return fail(Span { end: 0, ..whole }, "the file asserts no clause");
    }
    Ok(Problem { predicates: context.predicates, clauses, names: context.names })
}
