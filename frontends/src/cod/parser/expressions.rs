//! Predicates and arithmetic.

use polytick_ir::{Num, Remark, Span};

use super::Parser;
use crate::Outcome;
use crate::cod::lexer::TokenKind;
use crate::cod::syntax::{Expr, ExprKind};

/// From the loosest level to the tightest.
const LEVELS: [&[&str]; 7] = [
    &["<=>"],
    &["=>"],
    &["or"],
    &["and"],
    &["=", "/=", "<", "<=", ">", ">="],
    &["+", "-"],
    &["*", "/", "div", "mod"],
];
const COMPARISONS: usize = 4;

impl Parser {
    pub(super) fn expression(&mut self) -> Outcome<Expr> {
        self.level(0)
    }

    pub(super) fn comparison(&mut self) -> Outcome<Expr> {
        self.level(COMPARISONS)
    }

    pub(super) fn sum(&mut self) -> Outcome<Expr> {
        self.level(COMPARISONS + 1)
    }

    fn finish(&self, start: Span, kind: ExprKind) -> Expr {
        Expr { kind: kind.into(), span: self.since(start) }
    }

    fn level(&mut self, level: usize) -> Outcome<Expr> {
        let start = self.peek(0).span;
        let Some(operators) = LEVELS.get(level) else { return self.operand(true) };
        if level == COMPARISONS && self.eat("not") {
            let operand = self.nested(Self::comparison)?;
            return Ok(self.finish(start, ExprKind::Not(operand)));
        }
        let (first, mut rest) = (self.level(level + 1)?, Vec::new());
        if level == COMPARISONS && self.eat("in") {
            let ty = self.type_expression()?;
            return Ok(self.finish(start, ExprKind::Member(first, ty)));
        }
        while let Some(operator) = operators.iter().find(|operator| self.eat(operator)) {
            rest.push((*operator, self.level(level + 1)?));
        }
        Ok(if rest.is_empty() { first } else { self.finish(start, ExprKind::Chain(first, rest)) })
    }

    /// In the fields of an event, what follows a name is not part of it.
    pub(super) fn operand(&mut self, has_suffixes: bool) -> Outcome<Expr> {
        self.nested(|parser| {
            let start = parser.peek(0).span;
            let first = parser.peek(0).kind;
            let kind = match first {
                TokenKind::Number => {
                    let number = parser.advance().text.parse::<Num>();
                    ExprKind::Number(number.map_err(|why| Remark::new(start, why.to_string()))?)
                }
                _ if parser.eat("(") => {
                    return parser.expression().and_then(|inner| parser.expect(")").map(|()| inner));
                }
                _ if parser.at("true") || parser.at("false") => {
                    ExprKind::Bool(parser.advance().text == "true")
                }
                _ if parser.eat("-") => ExprKind::Negate(parser.operand(has_suffixes)?),
                _ if parser.eat("len") => ExprKind::Length,
                _ if parser.eat("dur") => ExprKind::Duration(parser.operand(true)?),
                _ if parser.eat("if") => {
                    let condition = parser.expression()?;
                    let then = parser.expect("then").and_then(|()| parser.expression())?;
                    ExprKind::Conditional(
                        condition,
                        then,
                        parser.expect("else").and_then(|()| parser.expression())?,
                    )
                }
                _ if !parser.is_name(0) => return parser.expected("an expression"),
                _ if !has_suffixes => ExprKind::Name(parser.advance().text),
                _ => {
                    let path = parser.separated(".", |parser| Ok(parser.name()?.text))?.join(".");
                    match () {
                        () if parser.eat("'") => ExprKind::Primed(path),
                        () if parser.eat("?") || parser.eat("!") => ExprKind::Port(path),
                        () => ExprKind::Name(path),
                    }
                }
            };
            Ok(parser.finish(start, kind))
        })
    }
}
