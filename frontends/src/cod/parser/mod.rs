//! Recursive descent: the specification, its classes and their declarations.

mod behaviour;
mod expressions;

use polytick_ir::{Span, descend};

use super::lexer::{Token, TokenKind};
use super::syntax::{
    Channel, Class, Declaration, Definition, Equation, Expr, Instantiation, Name, Operation, Parameters,
    Process, Requirement, Specification, TypeExpr,
};
use crate::diagnostics::fail;
use crate::{Outcome, limits};

const RESERVED: &str = "always and chan changes class com const div dur else end event eventually false if in init len \
    local_chan mod never no not or require state system then true type where STOP";

pub(super) struct Parser {
    tokens: Vec<Token>,
    position: usize,
    nesting: usize,
    processes: Vec<Process>,
}

impl Parser {
    pub(super) fn new(tokens: Vec<Token>) -> Parser {
        Parser { tokens, position: 0, nesting: 0, processes: Vec::new() }
    }

    pub(super) fn specification(mut self) -> Outcome<Specification> {
        let mut all = Specification::default();
        while self.peek(0).kind != TokenKind::End {
            if let Some(definition) = self.definition()? {
                all.definitions.push(definition);
            } else if self.eat("class") {
                all.classes.push(self.class()?);
            } else if all.instances.is_empty() && self.eat("system") {
                all.instances = self.separated("||", Self::instantiation)?;
            } else if self.eat("require") {
                let name = self.name()?;
                self.expect(":")?;
                all.requirements.push((name, self.requirement()?));
            } else {
                return self.expected("`class`, `const`, `type`, `require` or one `system`");
            }
        }
        if all.classes.is_empty() {
            return self.expected("a `class`");
        }
        Ok(Specification { processes: self.processes, ..all })
    }

    pub(super) fn lone_expression(mut self) -> Outcome<Expr> {
        let expr = self.expression()?;
        if self.peek(0).kind == TokenKind::End { Ok(expr) } else { self.expected("an operator") }
    }

    fn requirement(&mut self) -> Outcome<Requirement> {
        if self.eat("always") || self.eat("[]") {
            return self.expression().map(Requirement::Always);
        }
        self.forbidden()?
            .map_or_else(|| self.expected("`always` or `never`"), |trace| Ok(Requirement::Never(trace)))
    }

    fn instantiation(&mut self) -> Outcome<Instantiation> {
        let name = self.name()?;
        let class = if self.eat("=") { self.name()? } else { name.clone() };
        Ok(Instantiation { name, class, arguments: self.arguments()? })
    }

    fn definition(&mut self) -> Outcome<Option<Definition>> {
        if self.eat("type") {
            let name = self.name()?;
            self.expect("=")?;
            return Ok(Some(Definition::Type(name, self.type_expression()?)));
        }
        self.eat("const").then(|| self.declaration().map(Definition::Constants)).transpose()
    }

    fn declaration(&mut self) -> Outcome<Declaration> {
        let names = self.separated(",", Self::name)?;
        self.expect(":")?;
        let ty = self.type_expression()?;
        let value = self.eat("=").then(|| self.expression()).transpose()?;
        Ok(Declaration {
            names,
            ty,
            value,
            condition: self.eat("where").then(|| self.expression()).transpose()?,
        })
    }

    fn class(&mut self) -> Outcome<Class> {
        let mut class = Class {
            name: self.name()?,
            parameters: self.parameters("(", ")")?,
            definitions: Vec::new(),
            channels: Vec::new(),
            state: Vec::new(),
            initial: Vec::new(),
            operations: Vec::new(),
            equations: Vec::new(),
            forbidden: Vec::new(),
        };
        while !self.eat("end") {
            if let Some(definition) = self.definition()? {
                class.definitions.push(definition);
            } else if let Some(trace) = self.forbidden()? {
                class.forbidden.push(trace);
            } else if self.at("chan") || self.at("local_chan") {
                class.channels.extend(self.channels()?);
            } else if self.eat("state") {
                class.state.push(self.declaration()?);
            } else if self.eat("init") {
                class.initial.push(self.expression()?);
            } else if self.eat("com") {
                class.operations.push(self.operation()?);
            } else if self.is_name(0) && matches!(self.peek(1).text.as_str(), "=" | "(") {
                let (name, parameters) = (self.name()?, self.parameters("(", ")")?);
                self.expect("=")?;
                class.equations.push(Equation { name, parameters, body: self.process()? });
            } else {
                return self.expected(
                    "`chan`, `const`, `state`, `init`, `com`, `never`, a process equation or `end`",
                );
            }
        }
        Ok(class)
    }

    fn channels(&mut self) -> Outcome<Vec<Channel>> {
        let is_local = self.advance().text == "local_chan";
        let names = self.separated(",", Self::name)?;
        let fields = match self.eat(":") {
            true if self.at("[") => self.parameters("[", "]")?,
            true => return self.expected("fields, as in `[id : Int, pos : Real]`"),
            false => Vec::new(),
        };
        Ok(names.into_iter().map(|name| Channel { name, is_local, fields: fields.clone() }).collect())
    }

    fn operation(&mut self) -> Outcome<Operation> {
        let channel = self.name()?;
        let changes = match self.eat("changes") {
            true if self.eat("(") => {
                let names = if self.at(")") { Vec::new() } else { self.separated(",", Self::name)? };
                self.expect(")").map(|()| names)?
            }
            true => self.separated(",", Self::name)?,
            false => Vec::new(),
        };
        Ok(Operation { channel, changes, condition: self.eat(":").then(|| self.expression()).transpose()? })
    }

    /// Groups such as `a, b : Int`, with commas or semicolons between, if the bracket comes next.
    fn parameters(&mut self, open: &str, close: &str) -> Outcome<Parameters> {
        let mut all = Vec::new();
        if self.eat(open) {
            while all.is_empty() || self.eat(",") || self.eat(";") {
                let names = self.separated(",", |parser| {
                    parser.name().inspect(|_| _ = parser.eat("?") || parser.eat("!"))
                })?;
                self.expect(":")?;
                let ty = self.type_expression()?;
                all.extend(names.into_iter().map(|name| (name, ty.clone())));
            }
            self.expect(close)?;
        }
        Ok(all)
    }

    fn type_expression(&mut self) -> Outcome<TypeExpr> {
        let start = self.peek(0).span;
        if self.eat("{") {
            let members = self.separated(",", Self::sum)?;
            return self.expect("}").map(|()| TypeExpr::Set(members, self.since(start)));
        }
        if self.is_name(0) && !matches!(self.peek(1).text.as_str(), ".." | "+" | "-" | "*") {
            return self.name().map(TypeExpr::Named);
        }
        let low = self.sum()?;
        self.expect("..")?;
        Ok(TypeExpr::Range(low, self.sum()?))
    }

    /// In brackets on the same line, or none.
    fn arguments(&mut self) -> Outcome<Vec<Expr>> {
        if self.peek(0).starts_line || !self.eat("(") {
            return Ok(Vec::new());
        }
        let arguments = self.separated(",", Self::expression)?;
        self.expect(")").map(|()| arguments)
    }

    fn peek(&self, ahead: usize) -> &Token {
        &self.tokens[(self.position + ahead).min(self.tokens.len() - 1)]
    }

    fn advance(&mut self) -> Token {
        let token = self.peek(0).clone();
        self.position += usize::from(token.kind != TokenKind::End);
        token
    }

    fn at(&self, text: &str) -> bool {
        self.peek(0).text == text
    }

    fn eat(&mut self, text: &str) -> bool {
        self.at(text).then(|| self.advance()).is_some()
    }

    fn expect(&mut self, text: &str) -> Outcome<()> {
        if self.eat(text) { Ok(()) } else { self.expected(&format!("`{text}`")) }
    }

    fn expected<T>(&self, what: &str) -> Outcome<T> {
        match self.peek(0) {
            Token { kind: TokenKind::End, .. } => fail(
                self.tokens[self.position.saturating_sub(1)].span,
                format!("expected {what}, found the end of the text"),
            ),
            token => fail(token.span, format!("expected {what}, found `{}`", token.text)),
        }
    }

    fn since(&self, start: Span) -> Span {
        start.to(self.tokens[self.position.saturating_sub(1)].span)
    }

    fn is_name(&self, ahead: usize) -> bool {
        let token = self.peek(ahead);
        token.kind == TokenKind::Word && !RESERVED.split(' ').any(|word| word == token.text)
    }

    fn name(&mut self) -> Outcome<Name> {
        if !self.is_name(0) {
            return self.expected("a name");
        }
        let Token { text, span, .. } = self.advance();
        Ok(Name { text, span })
    }

    fn separated<T>(&mut self, separator: &str, rule: fn(&mut Self) -> Outcome<T>) -> Outcome<Vec<T>> {
        let mut parts = vec![rule(self)?];
        while self.eat(separator) {
            parts.push(rule(self)?);
        }
        Ok(parts)
    }

    fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<T> {
        if self.nesting == limits::NESTING {
            return fail(
                self.peek(0).span,
                format!("this is nested deeper than the limit of {}", limits::NESTING),
            );
        }
        self.nesting += 1;
        let parsed = descend(|| rule(self));
        self.nesting -= 1;
        parsed
    }
}
