//! Processes, and the traces that must not occur.

use polytick_ir::Span;

use super::Parser;
use crate::Outcome;
use crate::cod::syntax::{Conjunct, Field, Part, Pattern, Process, ProcessKind, Trace};

impl Parser {
    /// The position of the term. Prefix binds tightest, then choice, then interleaving.
    pub(super) fn process(&mut self) -> Outcome<usize> {
        self.several("|||", ProcessKind::Interleaving, |parser| {
            parser.several("[]", ProcessKind::Choice, Self::prefixed)
        })
    }

    fn several(
        &mut self,
        operator: &str,
        kind: fn(Vec<usize>) -> ProcessKind,
        rule: fn(&mut Self) -> Outcome<usize>,
    ) -> Outcome<usize> {
        let (start, parts) = (self.peek(0).span, self.separated(operator, rule)?);
        Ok(if let [only] = parts[..] { only } else { self.add(start, kind(parts)) })
    }

    fn add(&mut self, start: Span, kind: ProcessKind) -> usize {
        self.processes.push(Process { kind, span: self.since(start) });
        self.processes.len() - 1
    }

    fn prefixed(&mut self) -> Outcome<usize> {
        self.nested(|parser| {
            let start = parser.peek(0).span;
            let kind = if parser.eat("(") {
                return parser.process().and_then(|inner| parser.expect(")").map(|()| inner));
            } else if parser.eat("STOP") {
                ProcessKind::Choice(Vec::new())
            } else if parser.eat("if") {
                let condition = parser.expression()?;
                let then = parser.expect("then").and_then(|()| parser.process())?;
                ProcessKind::Conditional(
                    condition,
                    then,
                    parser.expect("else").and_then(|()| parser.prefixed())?,
                )
            } else if !parser.is_name(0) {
                return parser.expected("a process");
            } else if matches!(parser.peek(1).text.as_str(), "->" | "." | "!" | "?") {
                let pattern = parser.pattern()?;
                ProcessKind::Prefix(pattern, parser.expect("->").and_then(|()| parser.prefixed())?)
            } else {
                ProcessKind::Call(parser.name()?, parser.arguments()?)
            };
            Ok(parser.add(start, kind))
        })
    }

    fn pattern(&mut self) -> Outcome<Pattern> {
        let mut pattern = Pattern { channel: self.name()?, fields: Vec::new() };
        loop {
            if self.eat("?") {
                pattern.fields.push(Field::Taken(self.name()?));
            } else if self.eat(".") || self.eat("!") {
                pattern.fields.push(Field::Given(self.operand(false)?));
            } else {
                return Ok(pattern);
            }
        }
    }

    /// `never TRACE` or `not eventually (TRACE)`, if one comes next.
    pub(super) fn forbidden(&mut self) -> Outcome<Option<Trace>> {
        let (start, is_bracketed) = (self.peek(0).span, self.eat("not"));
        if is_bracketed {
            self.expect("eventually").and_then(|()| self.expect("("))?;
        } else if !self.eat("never") {
            return Ok(None);
        }
        let parts = self.separated(";", Self::part)?;
        is_bracketed.then(|| self.expect(")")).transpose()?;
        Ok(Some(Trace { parts, span: self.since(start) }))
    }

    fn part(&mut self) -> Outcome<Part> {
        if self.eat("event") {
            return self.separated("or", Self::pattern).map(Part::Event);
        }
        self.conjuncts().map(Part::Phase)
    }

    fn conjuncts(&mut self) -> Outcome<Vec<Conjunct>> {
        let groups = self.separated("and", |parser| {
            if parser.at("(") && matches!(parser.peek(1).text.as_str(), "[" | "no") {
                parser.advance();
                let inner = parser.nested(Self::conjuncts)?;
                parser.expect(")").map(|()| inner)
            } else if parser.eat("[") {
                let condition = parser.expression()?;
                parser.expect("]").map(|()| vec![Conjunct::Throughout(condition)])
            } else if parser.eat("no") {
                parser.separated(",", |parser| parser.pattern().map(Conjunct::Without))
            } else if parser.eat("true") {
                Ok(Vec::new())
            } else {
                Ok(vec![Conjunct::Measure(parser.comparison()?)])
            }
        })?;
        Ok(groups.into_iter().flatten().collect())
    }
}
