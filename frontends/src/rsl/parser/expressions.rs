//! Value expressions.

use std::rc::Rc;

use super::Parser;
use crate::Outcome;
use crate::rsl::lexer::TokenKind;
use crate::rsl::syntax::{Entry, Expr, ExprKind, Quantifier, Typing};

/// From the loosest to the tightest.
const INFIX: [&[&str]; 8] = [
    &["is"],
    &["=>"],
    &["\\/"],
    &["/\\"],
    &["=", "~=", "<", "<=", ">", ">=", "<<", "<<=", ">>", ">>=", "isin", "~isin"],
    &["+", "-", "\\", "union", "!!"],
    &["*", "/", "inter", "#"],
    &["**"],
];

const PREFIX: [&str; 8] = ["~", "-", "+", "abs", "card", "dom", "rng", "hd"];

impl Parser<'_> {
    pub(super) fn expr(&mut self) -> Outcome<Expr> {
        self.infix(0)
    }

    /// An expression that ends before any `=>`.
    pub(super) fn disjunction(&mut self) -> Outcome<Expr> {
        self.infix(2)
    }

    fn infix(&mut self, loosest: usize) -> Outcome<Expr> {
        self.nested(|this| {
            let start = this.span();
            let mut left = this.prefixed()?;
            if this.eat(":") {
                left = Expr::new(ExprKind::Typed(left, this.type_expr()?), this.since(start));
            }
            loop {
                let here =
                    |level: usize| INFIX[level].iter().find(|text| this.is(text)).map(|text| (level, *text));
                let Some((level, operator)) = (loosest..INFIX.len()).find_map(here) else { return Ok(left) };
                this.at += 1;
                this.deepen()?;
                let kind = match operator {
                    "/\\" | "\\/" => {
                        let mut operands = this.separated(operator, |this| this.infix(level + 1))?;
                        operands.insert(0, left);
                        ExprKind::Junction(operator == "/\\", operands)
                    }
                    "=>" => ExprKind::Infix(operator, left, this.infix(level)?),
                    "is" => ExprKind::Infix("=", left, this.infix(level + 1)?),
                    _ => ExprKind::Infix(operator, left, this.infix(level + 1)?),
                };
                left = Expr::new(kind, this.since(start));
            }
        })
    }

    pub(super) fn prefixed(&mut self) -> Outcome<Expr> {
        self.nested(|this| {
            let start = this.span();
            if let Some(operator) = PREFIX.into_iter().find(|operator| this.eat(operator)) {
                return Ok(Expr::new(ExprKind::Prefix(operator, this.prefixed()?), this.since(start)));
            }
            let mut expr = Expr::new(this.primary()?, this.since(start));
            loop {
                let kind = if this.eat("(") {
                    ExprKind::Apply(expr, this.arguments(")")?)
                } else if !this.is_box() && this.eat("[") {
                    ExprKind::Index(expr, this.arguments("]")?)
                } else {
                    return Ok(expr);
                };
                this.deepen()?;
                expr = Expr::new(kind, this.since(start));
            }
        })
    }

    pub(super) fn arguments(&mut self, close: &str) -> Outcome<Expr> {
        let start = self.span();
        Ok(Expr::product(self.until(close, Self::expr)?, self.since(start)))
    }

    fn primary(&mut self) -> Outcome<ExprKind> {
        let token = self.peek(0);
        if token.kind == TokenKind::Name {
            return self.qualified().map(ExprKind::Name);
        }
        self.at += 1;
        let mut quantified = |quantifier| {
            Ok(ExprKind::Quantified(quantifier, self.before(":-", Self::typings)?, self.expr()?))
        };
        match token.text {
            "all" => quantified(Quantifier::All),
            "exists" => quantified(Quantifier::Exists),
            "exists!" => quantified(Quantifier::Unique),
            "true" | "false" => Ok(ExprKind::Bool(token.text == "true")),
            "(" => Ok(*self.arguments(")")?.kind),
            "{" => self.collection(false, "}"),
            "[" => self.collection(true, "]"),
            "{." => self.until(".}", Self::expr).map(ExprKind::Array),
            "if" => self.before("end", Self::conditional),
            "let" => self.before("end", Self::definitions),
            "case" => {
                let subject = self.before("of", Self::expr)?;
                let branch = |this: &mut Self| Ok((this.before("->", Self::case_pattern)?, this.expr()?));
                Ok(ExprKind::Case(subject, self.before("end", |this| this.separated(",", branch))?))
            }
            _ => match token.text.parse() {
                Ok(number) if token.kind == TokenKind::Number => Ok(ExprKind::Number(number)),
                _ => {
                    self.at -= 1;
                    if self.is("<.") { self.unsupported("lists") } else { self.expected("an expression") }
                }
            },
        }
    }

    fn conditional(&mut self) -> Outcome<ExprKind> {
        let (condition, then) = (self.before("then", Self::expr)?, self.expr()?);
        let start = self.span();
        let otherwise = if self.eat("elsif") {
            Expr::new(self.nested(Self::conditional)?, self.since(start))
        } else {
            self.expect("else").and_then(|()| self.expr())?
        };
        Ok(ExprKind::If(condition, then, otherwise))
    }

    /// The definitions of a `let`, and its body.
    fn definitions(&mut self) -> Outcome<ExprKind> {
        let start = self.span();
        let pattern = self.pattern()?;
        let kind = match self.after(":", Self::type_expr)? {
            Some(ty) if self.eat(":-") => {
                ExprKind::The(Typing { pattern: pattern.clone(), ty: Rc::new(ty) }, self.expr()?)
            }
            Some(ty) => ExprKind::Typed(self.expect("=").and_then(|()| self.expr())?, ty),
            None => *self.expect("=").and_then(|()| self.expr())?.kind,
        };
        let value = Expr::new(kind, self.since(start));
        let body = if self.eat(",") {
            Expr::new(self.nested(Self::definitions)?, self.since(start))
        } else {
            self.expect("in").and_then(|()| self.expr())?
        };
        Ok(ExprKind::Let(pattern, value, body))
    }

    fn collection(&mut self, is_map: bool, close: &str) -> Outcome<ExprKind> {
        let entry = |this: &mut Self| -> Outcome<Entry> {
            let key = this.expr()?;
            Ok((key, is_map.then(|| this.expect("+>").and_then(|()| this.expr())).transpose()?))
        };
        let mut entries = if self.is(close) { Vec::new() } else { self.separated(",", entry)? };
        let kind = if entries.len() == 1 && !is_map && self.eat("..") {
            ExprKind::Range(entries.remove(0).0, self.expr()?)
        } else if entries.len() == 1 && self.eat("|") {
            let typings = self.typings()?;
            let restriction =
                self.after(":-", Self::expr)?.unwrap_or(Expr::new(ExprKind::Bool(true), self.span()));
            ExprKind::Comprehended(entries.remove(0), typings, restriction)
        } else {
            ExprKind::Enumerated { is_map, entries }
        };
        self.expect(close).map(|()| kind)
    }
}
