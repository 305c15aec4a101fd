//! The words of a text, and a cursor over them.

use polytick_ir::Span;

use crate::cafe::notation::DELIMITERS;
use crate::diagnostics::fail;
use crate::{Outcome, limits};

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'a> {
    pub(super) text: &'a str,
    pub(super) span: Span,
}

impl Token<'_> {
    pub(super) fn is_name(&self) -> bool {
        !self.text.is_empty() && self.text != "." && !self.text.starts_with(DELIMITERS)
    }
}

/// The words within a span of a file's text, without comments.
pub(super) fn tokens(text: &str, whole: Span) -> Outcome<Vec<Token<'_>>> {
    let mut tokens = Vec::new();
    let mut rest = &text[whole.start as usize..whole.end as usize];
    let mut depth = 0_usize;
    loop {
        rest = rest.trim_start();
        let start = whole.end - rest.len() as u32;
        let span = |length: usize| Span { start, end: start + length as u32, ..whole };
        let length = match rest.find(|c: char| c.is_whitespace() || DELIMITERS.contains(&c)) {
            _ if rest.is_empty() => return Ok(tokens),
            Some(0) => 1,
            end => end.unwrap_or(rest.len()),
        };
        let word = &rest[..length];
        if word.starts_with("--") || word.starts_with("**") {
            rest = &rest[rest.find(['\n', '\r']).unwrap_or(rest.len())..];
            continue;
        }
        let length = match rest.strip_prefix('"').map(|inside| inside.find('"')) {
            Some(Some(end)) => end + 2,
            Some(None) => return fail(span(1), "this `\"` is never closed"),
            None if length > limits::TOKEN_BYTES => {
                let limit = limits::TOKEN_BYTES;
                return fail(span(length), format!("this word is longer than the limit of {limit} bytes"));
            }
            None => length,
        };
        match word {
            "(" | "{" if depth == limits::NESTING => return too_deep(span(1)),
            "(" | "{" => depth += 1,
            ")" | "}" => depth = depth.saturating_sub(1),
            _ => {}
        }
        tokens.push(Token { text: &rest[..length], span: span(length) });
        rest = &rest[length..];
    }
}

pub(super) fn too_deep<T>(span: Span) -> Outcome<T> {
    fail(span, format!("this is nested deeper than the limit of {}", limits::NESTING))
}

/// The position of the first `word` outside parentheses.
pub(super) fn position(tokens: &[Token], word: &str) -> Option<usize> {
    outermost(tokens).find(|&at| tokens[at].text == word)
}

/// The positions of the tokens outside parentheses.
pub(super) fn outermost(tokens: &[Token]) -> impl Iterator<Item = usize> {
    let mut depth = 0_usize;
    (0..tokens.len()).filter(move |&at| {
        let outside = depth == 0;
        match tokens[at].text {
            "(" => depth += 1,
            ")" => depth = depth.saturating_sub(1),
            _ => {}
        }
        outside
    })
}

pub(super) struct Cursor<'a> {
    pub(super) rest: &'a [Token<'a>],
    /// The place of the token last taken.
    pub(super) last: Span,
}

impl<'a> Cursor<'a> {
    /// The next word, which is empty at the end.
    pub(super) fn peek(&self) -> &'a str {
        self.ahead(0)
    }

    pub(super) fn ahead(&self, count: usize) -> &'a str {
        self.rest.get(count).map_or("", |token| token.text)
    }

    pub(super) fn take(&mut self, count: usize) -> &'a [Token<'a>] {
        let (taken, rest) = self.rest.split_at(count);
        self.rest = rest;
        self.last = taken.last().map_or(self.last, |token| token.span);
        taken
    }

    pub(super) fn eat(&mut self, word: &str) -> bool {
        let found = self.peek() == word;
        self.take(found.into());
        found
    }

    pub(super) fn expect(&mut self, word: &str) -> Outcome<()> {
        if self.eat(word) { Ok(()) } else { self.expected(&format!("`{word}`")) }
    }

    pub(super) fn expected<T>(&self, what: &str) -> Outcome<T> {
        match self.rest.first() {
            Some(found) => fail(found.span, format!("expected {what}, found `{}`", found.text)),
            None => fail(self.last, format!("expected {what} after this, found the end of the file")),
        }
    }

    pub(super) fn name(&mut self, what: &str) -> Outcome<Token<'a>> {
        if self.rest.first().is_some_and(Token::is_name) { Ok(self.take(1)[0]) } else { self.expected(what) }
    }

    /// The tokens up to the first that `stops`, which stays.
    pub(super) fn until(&mut self, stops: impl Fn(&Token) -> bool) -> &'a [Token<'a>] {
        self.take(self.rest.iter().position(stops).unwrap_or(self.rest.len()))
    }

    /// The tokens up to the next period outside parentheses, which is taken too.
    pub(super) fn sentence(&mut self) -> Outcome<&'a [Token<'a>]> {
        let Some(end) = position(self.rest, ".") else {
            return fail(self.last, "this has no end: close its parentheses, and end it with ` .`");
        };
        Ok(&self.take(end + 1)[..end])
    }
}
