//! The words of a text, and a cursor over them.

use polytick_ir::{Span, descend};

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
        self.text != "." && !self.text.starts_with(DELIMITERS) && !self.opens_comment()
    }

    /// Inside a term or the name of an operator it is a word like any other.
    pub(super) fn opens_comment(&self) -> bool {
        ["--", "**", "#|"].iter().any(|mark| self.text.starts_with(mark))
    }
}

/// The words within a span of a file's text, those of comments included.
pub(super) fn tokens(text: &str, whole: Span) -> Outcome<Vec<Token<'_>>> {
    let mut tokens = Vec::new();
    let mut rest = text[whole.start as usize..whole.end as usize].trim_start();
    while !rest.is_empty() {
        let end = rest.find(|c: char| c.is_whitespace() || DELIMITERS.contains(&c));
        let (text, after) = rest.split_at(end.unwrap_or(rest.len()).max(1));
        let span =
            Span { start: whole.end - rest.len() as u32, end: whole.end - after.len() as u32, ..whole };
        if text.len() > limits::TOKEN_BYTES {
            return fail(
                span,
                format!("this word is longer than the limit of {} bytes", limits::TOKEN_BYTES),
            );
        }
        tokens.push(Token { text, span });
        rest = after.trim_start();
    }
    Ok(tokens)
}

/// Fails if something is nested deeper than the limit.
pub(super) fn check_depth(depth: usize, span: Span) -> Outcome<()> {
    if depth > limits::NESTING {
        return fail(span, format!("this is nested deeper than the limit of {}", limits::NESTING));
    }
    Ok(())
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

/// Stands at a token that is not in a comment.
pub(super) struct Cursor<'a> {
    text: &'a str,
    pub(super) rest: &'a [Token<'a>],
    /// The place of the token last taken.
    pub(super) last: Span,
    depth: usize,
}

impl<'a> Cursor<'a> {
    pub(super) fn new(text: &'a str, tokens: &'a [Token<'a>], whole: Span) -> Cursor<'a> {
        let mut cursor = Cursor { text, rest: tokens, last: whole, depth: 0 };
        cursor.take(0);
        cursor
    }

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
        while let Some(first) = self.rest.first().filter(|first| first.opens_comment()) {
            let end = match first.text.starts_with("#|") {
                true => self.closing(first, "|#"),
                false => Some(self.line_end(first)),
            };
            let Some(end) = end else { break };
            self.skip_to(end);
        }
        taken
    }

    /// Skips a string, which CafeOBJ takes as a comment between declarations.
    pub(super) fn skip_string(&mut self) -> Outcome<()> {
        let first = &self.rest[0];
        let Some(end) = self.closing(first, "\"") else {
            return fail(first.span, "this `\"` is never closed");
        };
        self.skip_to(end);
        self.take(0);
        Ok(())
    }

    /// The tokens that follow a command on its line.
    pub(super) fn line(&mut self, command: &Token) -> &'a [Token<'a>] {
        let end = self.line_end(command);
        self.until(|token| token.span.start as usize >= end || token.opens_comment())
    }

    fn line_end(&self, token: &Token) -> usize {
        let start = token.span.start as usize;
        self.text[start..].find(['\n', '\r']).map_or(self.text.len(), |at| start + at)
    }

    /// The end of the `mark` that closes what a token opens with a mark of the same length.
    fn closing(&self, opening: &Token, mark: &str) -> Option<usize> {
        let inside = opening.span.start as usize + mark.len();
        self.text[inside..].find(mark).map(|at| inside + at + mark.len())
    }

    fn skip_to(&mut self, offset: usize) {
        self.rest = &self.rest[self.rest.partition_point(|token| (token.span.start as usize) < offset)..];
    }

    /// Reads something that may hold more of its like.
    pub(super) fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<T> {
        self.depth += 1;
        check_depth(self.depth, self.last)?;
        let outcome = descend(|| read(self));
        self.depth -= 1;
        outcome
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
            Some(found) if found.opens_comment() => fail(found.span, "this `#|` is never closed by `|#`"),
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
