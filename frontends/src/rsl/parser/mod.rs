//! Tokens to syntax. Parsing stops at the first error.

mod declarations;
mod expressions;
mod systems;
mod types;

use polytick_ir::{Span, descend};

use super::lexer::{Token, TokenKind, plain, tokenize};
use super::syntax::{Expr, Module, Name, Qualified};
use crate::diagnostics::fail;
use crate::{Outcome, limits};

struct Parser<'a> {
    tokens: Vec<Token<'a>>,
    at: usize,
    depth: usize,
}

pub(super) fn module(text: &str, file: u32) -> Outcome<Module> {
    whole(text, file, Parser::module)
}

pub(super) fn expression(text: &str, file: u32) -> Outcome<Expr> {
    whole(text, file, Parser::expr)
}

fn whole<'a, T>(text: &'a str, file: u32, part: fn(&mut Parser<'a>) -> Outcome<T>) -> Outcome<T> {
    let mut parser = Parser { tokens: tokenize(text, file)?, at: 0, depth: 0 };
    let parsed = part(&mut parser)?;
    if parser.peek(0).kind == TokenKind::End { Ok(parsed) } else { parser.expected("the end of the text") }
}

impl<'a> Parser<'a> {
    fn peek(&self, ahead: usize) -> Token<'a> {
        self.tokens[(self.at + ahead).min(self.tokens.len() - 1)]
    }

    fn span(&self) -> Span {
        self.peek(0).span
    }

    /// From a place to the end of what has been read.
    fn since(&self, start: Span) -> Span {
        start.to(self.tokens[self.at.saturating_sub(1)].span)
    }

    fn is(&self, text: &str) -> bool {
        self.peek(0).text == text
    }

    fn is_name(&self, ahead: usize) -> bool {
        self.peek(ahead).kind == TokenKind::Name
    }

    fn eat(&mut self, text: &str) -> bool {
        let is_here = self.is(text);
        self.at += usize::from(is_here);
        is_here
    }

    fn expect(&mut self, text: &str) -> Outcome<()> {
        if self.eat(text) { Ok(()) } else { self.expected(&format!("`{text}`")) }
    }

    fn expected<T>(&self, what: &str) -> Outcome<T> {
        match self.peek(0) {
            Token { kind: TokenKind::End, span, .. } => {
                fail(span, format!("expected {what}, but the text ends"))
            }
            Token { text, span, .. } => fail(span, format!("expected {what}, found `{text}`")),
        }
    }

    fn unsupported<T>(&self, what: &str) -> Outcome<T> {
        fail(self.span(), format!("{what} are not supported"))
    }

    fn name(&mut self) -> Outcome<Name> {
        if !self.is_name(0) {
            return self.expected("a name");
        }
        let Token { text, span, .. } = self.peek(0);
        self.at += 1;
        Ok(Name { text: plain(text), span })
    }

    fn qualified(&mut self) -> Outcome<Qualified> {
        let mut path = Qualified { objects: Vec::new(), name: self.name()? };
        while self.eat(".") {
            path.objects.push(std::mem::replace(&mut path.name, self.name()?));
        }
        Ok(path)
    }

    /// `[name]`, if that comes next.
    fn label(&mut self) -> Outcome<Option<Name>> {
        if !(self.is("[") && self.peek(2).text == "]") {
            return Ok(None);
        }
        self.at += 1;
        let name = self.name()?;
        self.at += 1;
        Ok(Some(name))
    }

    /// One item or more.
    fn separated<T>(
        &mut self,
        separator: &str,
        mut item: impl FnMut(&mut Self) -> Outcome<T>,
    ) -> Outcome<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(separator) {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Any number of items between commas, and the closing bracket.
    fn until<T>(&mut self, close: &str, item: impl FnMut(&mut Self) -> Outcome<T>) -> Outcome<Vec<T>> {
        let items = if self.is(close) { Vec::new() } else { self.separated(",", item)? };
        self.expect(close).map(|()| items)
    }

    /// What follows a token, if that comes next.
    fn after<T>(&mut self, text: &str, item: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<Option<T>> {
        self.eat(text).then(|| item(self)).transpose()
    }

    /// What comes before a token.
    fn before<T>(&mut self, text: &str, item: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<T> {
        let item = item(self)?;
        self.expect(text).map(|()| item)
    }

    /// Counts a level of nesting, until the [`Parser::nested`] around it ends.
    fn deepen(&mut self) -> Outcome<()> {
        self.depth += 1;
        if self.depth > limits::NESTING {
            return fail(self.span(), format!("this is nested deeper than the limit of {}", limits::NESTING));
        }
        Ok(())
    }

    fn nested<T>(&mut self, part: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<T> {
        let outer = self.depth;
        self.deepen()?;
        let parsed = descend(|| part(self));
        self.depth = outer;
        parsed
    }
}
