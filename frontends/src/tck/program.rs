//! The expressions and statements inside attributes.

use polytick_ir::{Num, Span, descend};

use super::Text;
use crate::diagnostics::fail;
use crate::{Outcome, limits};

const KEYWORDS: [&str; 8] = ["if", "then", "else", "end", "while", "do", "local", "nop"];
/// The signs of each level of precedence, the loosest first. A sign comes before those that it starts with.
const LEVELS: [&[&str]; 4] = [&["&&"], &["==", "!=", "<=", ">=", "<", ">"], &["+", "-"], &["*", "/", "%"]];

pub(super) struct Expression {
    pub form: Form,
    pub span: Span,
}

pub(super) enum Form {
    Number(Num),
    Place(Place),
    Not(Box<Expression>),
    Negative(Box<Expression>),
    /// Operands with signs of one level of precedence between them.
    Chain(Box<Expression>, Vec<(&'static str, Expression)>),
    If(Box<[Expression; 3]>),
}

/// A variable, or an item of an array.
pub(super) struct Place {
    pub name: String,
    pub index: Option<Box<Expression>>,
    pub span: Span,
}

pub(super) enum Statement {
    Assign(Place, Expression),
    /// The index of the place is the size of an array.
    Local(Place, Option<Expression>),
    If(Expression, Vec<Statement>, Vec<Statement>),
    While(Expression, Vec<Statement>),
}

pub(super) fn condition(text: Text) -> Outcome<Expression> {
    let mut parser = Parser { rest: text, depth: 0 };
    let condition = parser.chain(0)?;
    parser.end("an operator").map(|()| condition)
}

pub(super) fn statements(text: Text) -> Outcome<Vec<Statement>> {
    let mut parser = Parser { rest: text, depth: 0 };
    let statements = parser.block()?;
    parser.end("`;`").map(|()| statements)
}

pub(super) fn array_size(size: Option<i64>, span: Span) -> Outcome<usize> {
    match size.and_then(|size| usize::try_from(size).ok()) {
        Some(size @ 1..=limits::ARRAY_ITEMS) => Ok(size),
        _ => fail(span, format!("a size must be a constant from 1 to the limit of {}", limits::ARRAY_ITEMS)),
    }
}

struct Parser<'a> {
    rest: Text<'a>,
    depth: usize,
}

impl<'a> Parser<'a> {
    fn peek(&mut self) -> Text<'a> {
        self.rest.take_while(char::is_whitespace);
        self.rest
    }

    fn is_at(&mut self, token: &str) -> bool {
        let after = self.peek().text.strip_prefix(token);
        after.is_some_and(|after| !(KEYWORDS.contains(&token) && after.starts_with(super::is_in_name)))
    }

    fn eat(&mut self, token: &str) -> bool {
        self.is_at(token) && self.rest.eat(token)
    }

    fn expect(&mut self, token: &str) -> Outcome<()> {
        if self.eat(token) { Ok(()) } else { Err(self.rest.expected(&format!("`{token}`"))) }
    }

    fn end(&mut self, otherwise: &str) -> Outcome<()> {
        if self.is_at("||") {
            return fail(self.rest.take(2).span, "the format has no `||`; write one edge for each case");
        }
        if self.rest.text.is_empty() { Ok(()) } else { Err(self.rest.expected(otherwise)) }
    }

    fn since(&self, start: Span) -> Span {
        Span { end: self.rest.span.start, ..start }
    }

    fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<T> {
        if self.depth == limits::NESTING {
            let message = format!("this is nested deeper than the limit of {}", limits::NESTING);
            return fail(self.rest.take(0).span, message);
        }
        self.depth += 1;
        let parsed = descend(|| rule(self));
        self.depth -= 1;
        parsed
    }

    fn chain(&mut self, level: usize) -> Outcome<Expression> {
        let start = self.peek().span;
        // `!` takes a whole comparison.
        if level == 1 && self.eat("!") {
            let operand = self.nested(|parser| parser.chain(level))?;
            return Ok(Expression { span: start.to(operand.span), form: Form::Not(operand.into()) });
        }
        let Some(signs) = LEVELS.get(level) else { return self.nested(Parser::operand) };
        let (first, mut others) = (self.chain(level + 1)?, Vec::new());
        while let Some(sign) = signs.iter().find(|sign| self.eat(sign)) {
            others.push((*sign, self.chain(level + 1)?));
        }
        let Some((_, last)) = others.last() else { return Ok(first) };
        Ok(Expression { span: start.to(last.span), form: Form::Chain(first.into(), others) })
    }

    fn operand(&mut self) -> Outcome<Expression> {
        let start = self.peek();
        let form = if self.eat("-") {
            Form::Negative(self.nested(Parser::operand)?.into())
        } else if self.eat("(") {
            let form = if self.eat("if") {
                let mut until = |keyword| self.chain(0).and_then(|part| self.expect(keyword).map(|()| part));
                Form::If([until("then")?, until("else")?, self.chain(0)?].into())
            } else {
                self.chain(0)?.form
            };
            self.expect(")").map(|()| form)?
        } else if start.text.starts_with(|c: char| c.is_ascii_digit()) {
            let digits = Some(self.rest.word()?.text).filter(|word| word.bytes().all(|b| b.is_ascii_digit()));
            Form::Number(digits.and_then(|it| it.parse().ok()).ok_or_else(|| start.expected("an integer"))?)
        } else {
            let place = self.place("a value")?;
            return Ok(Expression { span: place.span, form: Form::Place(place) });
        };
        Ok(Expression { form, span: self.since(start.span) })
    }

    fn place(&mut self, what: &str) -> Outcome<Place> {
        let (start, name) = (self.peek(), self.rest.word()?);
        if name.text.is_empty() || KEYWORDS.contains(&name.text) {
            return Err(start.expected(what));
        }
        let mut place = Place { name: name.text.into(), index: None, span: name.span };
        if self.eat("[") {
            place.index = Some(self.chain(0)?.into());
            self.expect("]")?;
            place.span = self.since(name.span);
        }
        Ok(place)
    }

    fn block(&mut self) -> Outcome<Vec<Statement>> {
        let mut block = Vec::new();
        loop {
            if !self.eat("nop") {
                block.push(self.nested(Parser::statement)?);
            }
            if !self.eat(";") || self.is_at("end") || self.is_at("else") || self.rest.text.is_empty() {
                return Ok(block);
            }
        }
    }

    fn statement(&mut self) -> Outcome<Statement> {
        let statement = if self.eat("if") {
            let condition = self.chain(0)?;
            self.expect("then")?;
            let then = self.block()?;
            Statement::If(condition, then, if self.eat("else") { self.block()? } else { Vec::new() })
        } else if self.eat("while") {
            let condition = self.chain(0)?;
            self.expect("do")?;
            Statement::While(condition, self.block()?)
        } else if self.eat("local") {
            let place = self.place("a name")?;
            let value = (place.index.is_none() && self.eat("=")).then(|| self.chain(0));
            return Ok(Statement::Local(place, value.transpose()?));
        } else {
            let place = self.place("a statement")?;
            self.expect("=")?;
            return Ok(Statement::Assign(place, self.chain(0)?));
        };
        self.expect("end").map(|()| statement)
    }
}
