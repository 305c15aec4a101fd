//! Declarations of equations.

use ahash::AHashSet;
use polytick_ir::{Remark, Span};

use super::declarations::Draft;
use super::lexer::{Cursor, Token, outermost, position};
use super::library::{Axiom, OpDeclaration};
use super::term::Terms;
use crate::Outcome;
use crate::cafe::spec::{Builtin, Expr, Form};
use crate::diagnostics::fail;

const SORT_TEST_PRECEDENCE: u8 = 125;

impl Draft<'_, '_> {
    /// What follows `eq`, `bceq` and their like.
    pub(super) fn equation(&mut self, keyword: Token, cursor: &mut Cursor) -> Outcome<()> {
        let mut words = cursor.sentence()?;
        let span = keyword.span.to(cursor.last);
        let mut inert = false;
        if words.first().is_some_and(|first| first.text == "[")
            && let Some(end) = position(words, "]")
            && words.get(end + 1).is_some_and(|next| next.text == ":")
        {
            inert = words[..end].iter().any(|label| label.text == ":nonexec");
            words = &words[end + 2..];
        }
        let Some(sign) = position(words, "=") else {
            return fail(span, "this equation has no ` = ` outside parentheses");
        };
        let (left, mut right, mut condition) = (&words[..sign], &words[sign + 1..], None);
        match (condition_start(right), keyword.text.contains('c')) {
            (Some(at), true) => (right, condition) = (&right[..at], Some(&right[at + 1..])),
            (None, true) => return fail(span, format!("this `{}` has no `if`", keyword.text)),
            (Some(at), false) if at > 0 && !right[at..].iter().any(|word| word.text == "then") => {
                return fail(keyword.span, "an equation with a condition starts with `ceq`");
            }
            (_, false) => {}
        }
        self.sort_tests(words)?;
        let mut warnings = Vec::new();
        let flat = self.grammar()?;
        let mut terms = Terms::new(&flat.module, &mut warnings);
        let (left, right) = terms.sides(left, right, span)?;
        let condition =
            condition.map(|words| terms.term(words, span, Some(flat.module.truth()))).transpose()?;
        if !inert && let Some(warning) = unfit(&left, [&right].into_iter().chain(&condition)) {
            warnings.push(warning);
            inert = true;
        }
        let condition = condition.map(|condition| flat.tree(&condition));
        let behavioural = keyword.text.starts_with('b');
        let axiom =
            Axiom { behavioural, left: flat.tree(&left), right: flat.tree(&right), condition, inert, span };
        self.unit().axioms.push(axiom);
        self.reader.specification.warnings.append(&mut warnings);
        Ok(())
    }

    /// Declares an operator for each sort that follows `:is`.
    pub(super) fn sort_tests(&mut self, words: &[Token]) -> Outcome<()> {
        for pair in words.windows(2).filter(|pair| pair[0].text == ":is") {
            let tested = self.sort(&pair[1])?;
            let flat = self.flat()?;
            let sorts = vec![tested, flat.sort_origin(flat.module.truth())];
            let (precedence, builtin) = (Some(SORT_TEST_PRECEDENCE), Some(Builtin::Is));
            self.add_operator(OpDeclaration { sorts, precedence, builtin, ..OpDeclaration::default() })?;
        }
        Ok(())
    }
}

/// The position of the `if` that no `fi` closes.
fn condition_start(words: &[Token]) -> Option<usize> {
    let mut open = Vec::new();
    for at in outermost(words) {
        match words[at].text {
            "if" => open.push(at),
            "fi" => open.truncate(open.len().saturating_sub(1)),
            _ => {}
        }
    }
    open.first().copied()
}

/// Why CafeOBJ does not rewrite with an equation, if it does not.
fn unfit<'a>(left: &'a Expr, others: impl Iterator<Item = &'a Expr>) -> Option<Remark> {
    if let Form::Variable(_) = left.form() {
        return Some(Remark::new(
            left.span(),
            "the left side is a variable, so this equation is never applied",
        ));
    }
    let bound: AHashSet<_> = variables([left].into_iter()).map(|(name, _)| name).collect();
    let (name, span) = variables(others).find(|(name, _)| !bound.contains(name))?;
    Some(Remark::new(span, format!("`{name}` is not on the left side, so this equation is never applied")))
}

/// Each occurrence of a variable in some terms.
pub(super) fn variables<'a>(terms: impl Iterator<Item = &'a Expr>) -> impl Iterator<Item = (&'a str, Span)> {
    let mut pending: Vec<_> = terms.collect();
    std::iter::from_fn(move || {
        loop {
            let term = pending.pop()?;
            match term.form() {
                Form::Variable(name) => return Some((&**name, term.span())),
                Form::Number(_) => {}
                Form::Apply(_, arguments) => pending.extend(arguments.iter().rev()),
            }
        }
    })
}
