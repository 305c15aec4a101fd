//! Temporal operators. Their words are operators only inside a temporal property, and only where a name
//! could not stand.

use polytick_ir::Span;

use super::Parser;
use crate::Outcome;
use crate::mhots::lexer::TokenKind;
use crate::mhots::syntax::{Expr, ExprKind, Modality, PropertyKind};

const PREFIXES: [(&str, Modality); 3] =
    [("always", Modality::Always), ("eventually", Modality::Eventually), ("next", Modality::Next)];
const BRANCHING: [(&str, Modality); 2] = [("some_next", Modality::SomeNext), ("all_next", Modality::AllNext)];
const INFIXES: [(&str, Modality); 5] = [
    ("until", Modality::Until),
    ("U", Modality::Until),
    ("release", Modality::Release),
    ("R", Modality::Release),
    ("W", Modality::WeakUntil),
];

impl Parser<'_> {
    pub(super) fn formula(&mut self, kind: PropertyKind) -> Outcome<Expr> {
        self.within = Some(kind);
        let formula = self.expression();
        self.within = None;
        formula
    }

    fn is_linear(&self) -> bool {
        matches!(self.within, Some(PropertyKind::Ltl | PropertyKind::Control))
    }

    /// A comparison, or several with `until` and its like between them, grouped to the right.
    pub(super) fn until(&mut self) -> Outcome<Expr> {
        let left = self.comparison()?;
        let infix = INFIXES.iter().find(|(word, _)| self.is_linear() && self.at(word));
        let Some((_, modality)) = infix else { return Ok(left) };
        self.advance();
        let (start, deadline) = (left.span, self.deadline()?);
        let operands = vec![left, self.nested(Self::until)?];
        Ok(self.finish(start, ExprKind::Temporal(*modality, deadline, operands)))
    }

    fn deadline(&mut self) -> Outcome<Option<Expr>> {
        if !(self.at("[") && matches!(self.peek(1).text, "<=" | "<" | ">" | ">=")) {
            return Ok(None);
        }
        self.between("[", "]", |parser| parser.expect("<=").and_then(|()| parser.sum())).map(Some)
    }

    /// A temporal operator with its operand, if one comes next.
    pub(super) fn modal(&mut self) -> Outcome<Option<Expr>> {
        let (token, is_mu) = (self.peek(0), self.within == Some(PropertyKind::Mu));
        if is_mu && matches!(token.text, "least" | "greatest") && self.is_name(1) && self.peek(2).text == ":"
        {
            self.advance();
            let name = self.name()?;
            self.advance();
            let kind = ExprKind::Fixpoint {
                is_least: token.text == "least",
                name,
                body: self.nested(Self::expression)?,
            };
            return Ok(Some(self.finish(token.span, kind)));
        }
        let words = if is_mu { &BRANCHING[..] } else { &PREFIXES };
        let letters =
            token.text.chars().map(|letter| "GFX".find(letter).map(|position| PREFIXES[position].1));
        let spelled = words.iter().find(|(word, _)| *word == token.text).map(|(_, modality)| vec![*modality]);
        let modalities = spelled.or_else(|| letters.collect::<Option<Vec<_>>>().filter(|_| !is_mu));
        match modalities.filter(|_| (is_mu || self.is_linear()) && self.operand_follows()) {
            Some(modalities) => {
                self.advance();
                self.apply(token.span, &modalities).map(Some)
            }
            None => Ok(None),
        }
    }

    fn apply(&mut self, start: Span, modalities: &[Modality]) -> Outcome<Expr> {
        let Some((first, rest)) = modalities.split_first() else { return self.comparison() };
        let deadline = if rest.is_empty() { self.deadline()? } else { None };
        let operand = self.nested(|parser| parser.apply(start, rest))?;
        Ok(self.finish(start, ExprKind::Temporal(*first, deadline, vec![operand])))
    }

    fn operand_follows(&mut self) -> bool {
        let next = self.peek(1);
        self.position += 1;
        let starts_item = self.at_next_item();
        self.position -= 1;
        match (next.kind, next.text) {
            (_, "implies" | "in" | "div" | "until" | "release") => false,
            (_, "[") => matches!(self.peek(2).text, "<=" | "<" | ">" | ">="),
            (TokenKind::Symbol, symbol) => {
                matches!(symbol, "(" | "!" | "{") || (symbol == "-" && self.peek(0).text.len() > 4)
            }
            (kind, _) => kind != TokenKind::End && !starts_item,
        }
    }
}
