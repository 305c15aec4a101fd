//! Expressions, from the loosest operator to the tightest.

use polytick_ir::{Num, Remark, Span};

use super::Parser;
use crate::Outcome;
use crate::mhots::lexer::TokenKind;
use crate::mhots::syntax::{Comparison, Connective, Expr, ExprKind, Quantifier, Scaling, Sign};

const COMPARISONS: [(&str, Comparison); 6] = [
    ("==", Comparison::Equal),
    ("!=", Comparison::Unequal),
    ("<", Comparison::Below),
    ("<=", Comparison::AtMost),
    (">", Comparison::Above),
    (">=", Comparison::AtLeast),
];
const SIGNS: [(&str, Sign); 2] = [("+", Sign::Plus), ("-", Sign::Minus)];
const SCALINGS: [(&str, Scaling); 4] =
    [("*", Scaling::Times), ("/", Scaling::Over), ("div", Scaling::Div), ("%", Scaling::Modulo)];

type Rule<P> = fn(&mut P) -> Outcome<Expr>;

impl Parser<'_> {
    pub(super) fn expression(&mut self) -> Outcome<Expr> {
        self.logic("implies", Connective::Implies, |parser| {
            parser.logic("||", Connective::Or, |parser| parser.logic("&&", Connective::And, Self::until))
        })
    }

    pub(super) fn finish(&self, start: Span, kind: ExprKind) -> Expr {
        Expr { kind: kind.into(), span: self.since(start) }
    }

    fn logic(&mut self, symbol: &str, connective: Connective, operand: Rule<Self>) -> Outcome<Expr> {
        self.chain(&[(symbol, ())], operand, |first, rest| {
            let rest = rest.into_iter().map(|((), operand)| operand);
            ExprKind::Logic(connective, [first].into_iter().chain(rest).collect())
        })
    }

    /// Operands with operators of one level between them.
    fn chain<Operator: Copy>(
        &mut self,
        operators: &[(&str, Operator)],
        operand: Rule<Self>,
        build: impl FnOnce(Expr, Vec<(Operator, Expr)>) -> ExprKind,
    ) -> Outcome<Expr> {
        let (start, first, mut rest) = (self.peek(0).span, operand(self)?, Vec::new());
        while let Some((_, operator)) = operators.iter().find(|(symbol, _)| self.eat(symbol)) {
            rest.push((*operator, operand(self)?));
        }
        Ok(if rest.is_empty() { first } else { self.finish(start, build(first, rest)) })
    }

    pub(super) fn comparison(&mut self) -> Outcome<Expr> {
        let left = self.chain(&COMPARISONS, Self::sum, ExprKind::Compare)?;
        Ok(match self.after("in", Self::domain)? {
            Some(domain) => self.finish(left.span, ExprKind::In(left, domain)),
            None => left,
        })
    }

    pub(super) fn sum(&mut self) -> Outcome<Expr> {
        self.chain(&SIGNS, |parser| parser.chain(&SCALINGS, Self::unary, ExprKind::Product), ExprKind::Sum)
    }

    fn unary(&mut self) -> Outcome<Expr> {
        let build = match self.peek(0).text {
            "!" => ExprKind::Not,
            "-" => ExprKind::Negate,
            _ => return self.modal()?.map_or_else(|| self.postfix(), Ok),
        };
        let start = self.advance().span;
        let operand = self.nested(Self::unary)?;
        Ok(self.finish(start, build(operand)))
    }

    pub(super) fn postfix(&mut self) -> Outcome<Expr> {
        self.nested(|parser| {
            let (start, mut expr) = (parser.peek(0).span, parser.primary()?);
            loop {
                let kind = match parser.peek(0).text {
                    "[" => ExprKind::Index(expr, parser.between("[", "]", Self::expression)?),
                    _ if parser.eat("(") => ExprKind::Call(expr, parser.list(")", Self::expression)?),
                    _ if parser.eat(".") => ExprKind::Field(expr, parser.name()?),
                    _ if parser.eat("'") => ExprKind::Prime(expr),
                    _ => return Ok(expr),
                };
                expr = parser.finish(start, kind);
                parser.deepen()?;
            }
        })
    }

    fn braced(&mut self) -> Outcome<Expr> {
        self.between("{", "}", Self::expression)
    }

    fn primary(&mut self) -> Outcome<Expr> {
        let token = self.peek(0);
        let binds = self.is_name(1) && self.peek(2).text == "in";
        let kind = match token.text {
            "(" => return self.between("(", ")", Self::expression),
            "{" => return self.braced(),
            "true" | "false" => ExprKind::Bool(self.advance().text == "true"),
            "forall" => self.quantified(Quantifier::Forall)?,
            "exists" => self.quantified(Quantifier::Exists)?,
            "sum" if binds => self.quantified(Quantifier::Sum)?,
            "count" if binds => self.quantified(Quantifier::Count)?,
            "let" => self.definitions()?,
            _ if self.eat("if") => ExprKind::Choice(self.conditional(Self::braced, None)?),
            _ if self.eat("match") => ExprKind::Choice(self.matching(Self::expression)?),
            _ if self.eat("[") => self.collection()?,
            _ if token.kind == TokenKind::Number => {
                let number = self.advance().text.replace('_', "").parse::<Num>();
                ExprKind::Number(number.map_err(|error| Remark::new(token.span, error.to_string()))?)
            }
            _ if self.is_name(0) => self.name_or_record()?,
            _ => return self.expected("an expression"),
        };
        Ok(self.finish(token.span, kind))
    }

    fn quantified(&mut self, quantifier: Quantifier) -> Outcome<ExprKind> {
        self.advance();
        Ok(ExprKind::Quantified(quantifier, self.bindings()?, self.expression()?))
    }

    fn definitions(&mut self) -> Outcome<ExprKind> {
        let mut definitions = Vec::new();
        while self.eat("let") {
            definitions.push(self.definition()?);
            self.expect(";")?;
        }
        Ok(ExprKind::Let(definitions, self.expression()?))
    }

    /// No block starts with `name:`, so a record literal may stand even in a guard.
    fn name_or_record(&mut self) -> Outcome<ExprKind> {
        let name = self.name()?;
        if !(self.is_name(1) && self.peek(2).text == ":" && self.eat("{")) {
            return Ok(ExprKind::Name(name.text));
        }
        let fields = self.list("}", |parser| {
            let field = parser.name()?;
            parser.expect(":")?;
            Ok((field, parser.expression()?))
        })?;
        Ok(ExprKind::Record(name, fields))
    }

    /// What follows `[`.
    fn collection(&mut self) -> Outcome<ExprKind> {
        if self.eat("]") {
            return Ok(ExprKind::List(Vec::new()));
        }
        let first = self.expression()?;
        Ok(match self.peek(0).text {
            ";" => ExprKind::Repeat(first, self.between(";", "]", Self::domain)?),
            "for" => ExprKind::Comprehension(first, self.between("for", "]", Self::binding)?),
            _ if self.eat(",") || self.at("]") => {
                ExprKind::List([first].into_iter().chain(self.list("]", Self::expression)?).collect())
            }
            _ => return self.expected("`,`, `;`, `for` or `]`"),
        })
    }
}
