//! Recursive descent. After an error, parsing goes on at the next item.

mod expressions;
mod formulas;
mod items;
mod statements;
mod types;

use polytick_ir::{Remark, Span, descend};

use super::lexer::{Token, TokenKind, tokenize};
use super::syntax::{Expr, Item, Name, PropertyKind};
use crate::diagnostics::{Errors, fail};
use crate::{Outcome, limits};

/// All other words of the language are special only where a name could not stand.
const RESERVED: [&str; 19] = [
    "any",
    "const",
    "else",
    "enum",
    "exists",
    "false",
    "fn",
    "forall",
    "if",
    "implies",
    "in",
    "lemma",
    "let",
    "match",
    "process",
    "transition",
    "true",
    "var",
    "when",
];

pub(super) struct Parser<'a> {
    tokens: Vec<Token<'a>>,
    position: usize,
    nesting: usize,
    /// The kind of property that is being read, which says what words are operators.
    within: Option<PropertyKind>,
    errors: &'a mut Errors,
}

impl<'a> Parser<'a> {
    pub(super) fn new(text: &'a str, file: u32, errors: &'a mut Errors) -> Self {
        Parser { tokens: tokenize(text, file, errors), position: 0, nesting: 0, within: None, errors }
    }
}

impl Parser<'_> {
    /// The items of a file, unless it is too broken to go on.
    pub(super) fn file(parser: &mut Parser) -> Option<Vec<Item>> {
        let items = parser.items(false);
        (!parser.errors.is_full()).then_some(items)
    }

    /// A text that is one formula of LTL.
    pub(super) fn lone_formula(parser: &mut Parser) -> Option<Expr> {
        parser.within = Some(PropertyKind::Ltl);
        Parser::lone_expression(parser)
    }

    /// A text that is one expression.
    pub(super) fn lone_expression(parser: &mut Parser) -> Option<Expr> {
        let parsed = parser.expression().and_then(|expr| match parser.peek(0).kind {
            TokenKind::End => Ok(expr),
            _ => parser.expected("an operator or the end of the expression"),
        });
        parsed.map_err(|error| parser.report(error)).ok()
    }
}

impl<'a> Parser<'a> {
    fn peek(&self, ahead: usize) -> Token<'a> {
        self.tokens[(self.position + ahead).min(self.tokens.len() - 1)]
    }

    fn advance(&mut self) -> Token<'a> {
        let token = self.peek(0);
        self.position += usize::from(token.kind != TokenKind::End);
        token
    }

    fn at(&self, text: &str) -> bool {
        self.peek(0).text == text
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.at(text);
        self.position += usize::from(found);
        found
    }

    fn expect(&mut self, text: &str) -> Outcome<()> {
        if self.eat(text) { Ok(()) } else { self.expected(&format!("`{text}`")) }
    }

    /// What the rule parses, if this word or symbol comes first.
    fn after<T>(&mut self, text: &str, rule: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<Option<T>> {
        self.eat(text).then(|| rule(self)).transpose()
    }

    /// What the rule parses, between two symbols.
    fn between<T>(&mut self, open: &str, close: &str, rule: fn(&mut Self) -> Outcome<T>) -> Outcome<T> {
        self.expect(open)?;
        let inside = rule(self)?;
        self.expect(close)?;
        Ok(inside)
    }

    /// From a span to the end of the last token taken.
    fn since(&self, start: Span) -> Span {
        start.to(self.tokens[self.position.saturating_sub(1)].span)
    }

    fn expected<T>(&self, what: &str) -> Outcome<T> {
        let token = self.peek(0);
        let found = match token.text {
            "" => "the end of the text".into(),
            "=" if what.contains('=') => "`=`".into(),
            "=" => "`=`; a comparison is written `==`".into(),
            "and" | "&" => format!("`{}`; a conjunction is written `&&`", token.text),
            "or" | "|" => format!("`{}`; a disjunction is written `||`", token.text),
            "=>" | "->" => format!("`{}`; an implication is written `implies`", token.text),
            word if RESERVED.contains(&word) => format!("the keyword `{word}`"),
            other => format!("`{other}`"),
        };
        // What is missing at the end of an item is missing there, and not where the next one starts.
        let is_cut_short = token.kind == TokenKind::End || self.at_next_item();
        let span = if is_cut_short { self.tokens[self.position.saturating_sub(1)].span } else { token.span };
        fail(span, format!("expected {what}, found {found}"))
    }

    /// Reports an error at the current token, unless the lexer has.
    fn report(&mut self, error: Remark) {
        if self.peek(0).kind != TokenKind::Invalid {
            self.errors.report(error);
        }
    }

    fn is_name(&self, ahead: usize) -> bool {
        let token = self.peek(ahead);
        token.kind == TokenKind::Word && !RESERVED.contains(&token.text)
    }

    fn name(&mut self) -> Outcome<Name> {
        if !self.is_name(0) {
            return self.expected("a name");
        }
        let token = self.advance();
        Ok(Name { text: token.text.into(), span: token.span })
    }

    /// One or more, with commas between.
    fn separated<T>(&mut self, rule: fn(&mut Self) -> Outcome<T>) -> Outcome<Vec<T>> {
        let mut parts = vec![rule(self)?];
        while self.eat(",") {
            parts.push(rule(self)?);
        }
        Ok(parts)
    }

    /// Any number, with commas between and perhaps after, up to and including a closing symbol.
    fn list<T>(&mut self, close: &str, rule: fn(&mut Self) -> Outcome<T>) -> Outcome<Vec<T>> {
        let mut parts = Vec::new();
        while !self.eat(close) {
            parts.push(rule(self)?);
            if !self.eat(",") && !self.at(close) {
                return self.expected(&format!("`,` or `{close}`"));
            }
        }
        Ok(parts)
    }

    fn deepen(&mut self) -> Outcome<()> {
        self.nesting += 1;
        if self.nesting > limits::NESTING {
            return fail(
                self.peek(0).span,
                format!("this is nested deeper than the limit of {}", limits::NESTING),
            );
        }
        Ok(())
    }

    /// Runs a rule one level further in.
    fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<T> {
        let outer = self.nesting;
        let parsed = self.deepen().and_then(|()| descend(|| rule(self)));
        self.nesting = outer;
        parsed
    }
}
