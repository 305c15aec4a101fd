//! The bodies of transitions, and the forms that they share with expressions.

use super::Parser;
use crate::Outcome;
use crate::mhots::syntax::{Block, Choice, Let, Pattern, Statement};

impl Parser<'_> {
    pub(super) fn block(&mut self) -> Outcome<Block> {
        self.expect("{")?;
        let mut block = Vec::new();
        while !self.eat("}") {
            block.push(self.nested(Self::statement)?);
            if !self.eat(";") && !self.at("}") && !self.peek(0).starts_line && !self.follows_block() {
                return self.expected("`;` or `}`");
            }
        }
        Ok(block)
    }

    fn follows_block(&self) -> bool {
        self.tokens[self.position - 1].text == "}"
    }

    fn statement(&mut self) -> Outcome<Statement> {
        let start = self.peek(0).span;
        if self.eat("let") {
            return self.definition().map(Statement::Let);
        }
        if self.eat("if") {
            return Ok(Statement::Choice(self.conditional(Self::block, Some(Vec::new()))?, start));
        }
        if self.eat("match") {
            return Ok(Statement::Choice(self.matching(Self::block)?, start));
        }
        if !self.is_name(0) || self.at_next_item() {
            return self.expected("an assignment or `}`");
        }
        let place = self.postfix()?;
        self.expect(":=")?;
        if self.eat("any") {
            return Ok(Statement::Choose { place, relation: self.after("where", Self::expression)? });
        }
        Ok(Statement::Assign { place, value: self.expression()? })
    }

    /// What follows `let`.
    pub(super) fn definition(&mut self) -> Outcome<Let> {
        let (name, ty) = (self.name()?, self.after(":", Self::type_expression)?);
        self.expect("=")?;
        Ok(Let { name, ty, value: self.expression()? })
    }

    /// What follows `if`. Without a default, there must be an `else`.
    pub(super) fn conditional<Body>(
        &mut self,
        body: fn(&mut Self) -> Outcome<Body>,
        default: Option<Body>,
    ) -> Outcome<Choice<Body>> {
        let mut branches = Vec::new();
        loop {
            branches.push((self.expression()?, body(self)?));
            if !self.eat("else") {
                return default
                    .map_or_else(|| self.expected("`else`"), |rest| Ok(Choice::If(branches, rest)));
            }
            if !self.eat("if") {
                return Ok(Choice::If(branches, body(self)?));
            }
        }
    }

    /// What follows `match`.
    pub(super) fn matching<Body>(&mut self, body: fn(&mut Self) -> Outcome<Body>) -> Outcome<Choice<Body>> {
        let subject = self.expression()?;
        self.expect("{")?;
        let mut arms = Vec::new();
        while !self.eat("}") {
            let mut patterns = vec![self.pattern()?];
            while self.eat("|") {
                patterns.push(self.pattern()?);
            }
            self.expect("=>")?;
            arms.push((patterns, body(self)?));
            if !self.eat(",") && !self.at("}") && !self.follows_block() {
                return self.expected("`,` or `}`");
            }
        }
        Ok(Choice::Match(subject, arms))
    }

    fn pattern(&mut self) -> Outcome<Pattern> {
        if self.at("_") {
            return Ok(Pattern::Wildcard(self.advance().span));
        }
        if self.peek(1).text == "(" && self.eat("some") {
            return self.between("(", ")", Self::name).map(Pattern::Some);
        }
        self.sum().map(Pattern::Value)
    }
}
