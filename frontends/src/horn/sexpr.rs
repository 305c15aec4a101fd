//! The S-expressions of SMT-LIB.

use polytick_ir::Span;

use crate::diagnostics::fail;
use crate::{Outcome, limits};

pub(super) struct Sexpr<'a> {
    pub(super) form: Form<'a>,
    pub(super) span: Span,
}

pub(super) enum Form<'a> {
    /// Without its bars, if it is quoted.
    Symbol(&'a str),
    /// A number, a string, a keyword or a bit-vector.
    Literal(&'a str),
    List(Vec<Sexpr<'a>>),
}

impl<'a> Sexpr<'a> {
    pub(super) fn symbol(&self) -> Outcome<&'a str> {
        match self.form {
            Form::Symbol(name) => Ok(name),
            _ => fail(self.span, "expected a name"),
        }
    }

    pub(super) fn list(&self) -> Outcome<&[Sexpr<'a>]> {
        match &self.form {
            Form::List(items) => Ok(items),
            _ => fail(self.span, "expected `(`"),
        }
    }

    /// The entries of a list such as `((x Int) (y Real))`.
    pub(super) fn pairs(&self) -> Outcome<Vec<(&'a str, &Sexpr<'a>)>> {
        let mut pairs = Vec::new();
        let mut names = ahash::AHashSet::new();
        for entry in self.list()? {
            let [name, meaning] = entry.list()? else {
                return fail(entry.span, "expected a name and one sort or term");
            };
            if !names.insert(name.symbol()?) {
                return fail(name.span, format!("`{}` is bound twice", name.symbol()?));
            }
            pairs.push((name.symbol()?, meaning));
        }
        Ok(pairs)
    }
}

impl Drop for Sexpr<'_> {
    /// Without recursion, since `let`s nest deeper than the stack allows.
    fn drop(&mut self) {
        let Form::List(open) = &mut self.form else { return };
        while let Some(mut item) = open.pop() {
            if let Form::List(inner) = &mut item.form {
                open.append(inner);
            }
        }
    }
}

/// The outermost expressions of a text that has this span.
pub(super) fn parse(text: &str, whole: Span) -> Outcome<Vec<Sexpr<'_>>> {
    let span = |start: usize, end: usize| Span { start: start as u32, end: end as u32, ..whole };
    let mut enclosing: Vec<(usize, Vec<Sexpr>)> = Vec::new();
    let mut items = Vec::new();
    let mut at = 0;
    while let Some(first) = text[at..].chars().next() {
        let (start, rest) = (at, &text[at..]);
        at += first.len_utf8();
        match first {
            _ if first.is_whitespace() => {}
            ';' => at = start + rest.find(['\n', '\r']).unwrap_or(rest.len()),
            '(' if enclosing.len() == limits::DEPTH => {
                return fail(
                    span(start, at),
                    format!("brackets nest deeper than the limit of {}", limits::DEPTH),
                );
            }
            '(' => enclosing.push((start, std::mem::take(&mut items))),
            ')' => {
                let Some((opened, outer)) = enclosing.pop() else {
                    return fail(span(start, at), "this `)` closes nothing");
                };
                let form = Form::List(std::mem::replace(&mut items, outer));
                items.push(Sexpr { form, span: span(opened, at) });
            }
            '|' | '"' => {
                let Some(length) = rest[1..].find(first) else {
                    return fail(span(start, at), format!("this `{first}` is never closed"));
                };
                at += length + 1;
                let form = if first == '|' {
                    Form::Symbol(&rest[1..=length])
                } else {
                    Form::Literal(&text[start..at])
                };
                items.push(Sexpr { form, span: span(start, at) });
            }
            _ => {
                let length = rest.find(|c: char| c.is_whitespace() || "()|\";".contains(c));
                let word = &rest[..length.unwrap_or(rest.len())];
                at = start + word.len();
                if word.len() > limits::TOKEN_BYTES {
                    let message = format!("this is longer than the limit of {} bytes", limits::TOKEN_BYTES);
                    return fail(span(start, at), message);
                }
                let is_literal = matches!(first, '0'..='9' | ':' | '#');
                let form = if is_literal { Form::Literal(word) } else { Form::Symbol(word) };
                items.push(Sexpr { form, span: span(start, at) });
            }
        }
    }
    match enclosing.first() {
        Some((opened, _)) => fail(span(*opened, opened + 1), "this `(` is never closed"),
        None => Ok(items),
    }
}
