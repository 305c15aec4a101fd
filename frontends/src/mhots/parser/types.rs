//! Types, ranges and bindings.

use super::Parser;
use crate::Outcome;
use crate::diagnostics::fail;
use crate::mhots::syntax::{
    Binding, Domain, Expr, Name, Range, TypeDeclaration, TypeDefinition, TypeExpr, TypeExprKind,
};

impl Parser<'_> {
    pub(super) fn type_declaration(&mut self, keyword: &str) -> Outcome<TypeDeclaration> {
        let name = self.name()?;
        self.expect(if keyword == "type" { "=" } else { "{" })?;
        let definition = match keyword {
            "type" => TypeDefinition::Alias(self.type_expression()?),
            _ if self.at("}") => return self.expected("at least one name"),
            "enum" => TypeDefinition::Enum(self.list("}", Self::name)?),
            _ => TypeDefinition::Record(self.list("}", Self::typed_name)?),
        };
        Ok(TypeDeclaration { name, definition })
    }

    pub(super) fn typed_name(&mut self) -> Outcome<(Name, TypeExpr)> {
        let name = self.name()?;
        if !self.eat(":") {
            return fail(name.span, format!("`{0}` needs a type, as in `{0}: int`", name.text));
        }
        Ok((name, self.type_expression()?))
    }

    pub(super) fn type_expression(&mut self) -> Outcome<TypeExpr> {
        let start = self.peek(0).span;
        let kind = self.nested(Self::type_kind)?;
        Ok(TypeExpr { kind, span: self.since(start) })
    }

    fn type_kind(&mut self) -> Outcome<TypeExprKind> {
        if self.eat("[") {
            let element = self.type_expression()?;
            return Ok(TypeExprKind::Array(element.into(), self.between(";", "]", Self::domain)?.into()));
        }
        if !self.is_name(0) {
            return self.expected("a type");
        }
        Ok(match self.advance().text {
            "int" if self.eat("in") => match self.domain()? {
                Domain::Range(range) => TypeExprKind::IntRange(range.into()),
                Domain::Other(other) => {
                    return fail(other.span, "expected a range such as `0..N` or `1..=N`");
                }
            },
            "real" if self.eat("in") => TypeExprKind::RealInterval(self.interval()?.into()),
            name @ ("seq" | "option") => {
                self.expect("<")?;
                let element = self.type_expression()?.into();
                let kind = match name {
                    "seq" => TypeExprKind::Seq(element, self.after(",", Self::sum)?.map(Box::new)),
                    _ => TypeExprKind::Option(element),
                };
                self.close_angle()?;
                kind
            }
            name => TypeExprKind::Named(name.into()),
        })
    }

    /// In `seq<int>= []` the bracket is the first half of a token.
    fn close_angle(&mut self) -> Outcome<()> {
        if !self.at(">=") {
            return self.expect(">");
        }
        self.tokens[self.position].text = "=";
        Ok(())
    }

    pub(super) fn interval(&mut self) -> Outcome<(Expr, Expr)> {
        if !self.eat("[") {
            return self.expected("an interval such as `[0, 1]`");
        }
        Ok((self.expression()?, self.between(",", "]", Self::expression)?))
    }

    pub(super) fn domain(&mut self) -> Outcome<Domain> {
        let low = self.sum()?;
        let is_inclusive = self.eat("..=");
        if is_inclusive || self.eat("..") {
            return Ok(Domain::Range(Range { low, high: self.sum()?, is_inclusive }));
        }
        Ok(Domain::Other(low))
    }

    pub(super) fn binding(&mut self) -> Outcome<Binding> {
        let name = self.name()?;
        self.expect("in")?;
        Ok(Binding { name, domain: self.domain()? })
    }

    /// What a quantifier binds, with the colon after it.
    pub(super) fn bindings(&mut self) -> Outcome<Vec<Binding>> {
        let bindings = self.separated(Self::binding)?;
        self.expect(":")?;
        Ok(bindings)
    }
}
