//! Types, typings and patterns.

use std::rc::Rc;

use polytick_ir::Span;

use super::Parser;
use crate::Outcome;
use crate::rsl::syntax::{Expr, ExprKind, Pattern, TypeExpr, TypeKind, Typing};

impl Parser<'_> {
    pub(super) fn type_expr(&mut self) -> Outcome<TypeExpr> {
        self.nested(|this| {
            let start = this.span();
            let mut factors = this.separated("><", Self::type_factor)?;
            let left = if factors.len() == 1 {
                factors.remove(0)
            } else {
                this.ty(TypeKind::Product(factors), start)
            };
            let kind = if this.eat("-m->") || this.eat("-~m->") {
                TypeKind::Map(left, this.type_expr()?)
            } else if this.eat("->") || this.eat("-~->") {
                TypeKind::Function(left, this.type_expr()?)
            } else {
                return Ok(left);
            };
            Ok(this.ty(kind, start))
        })
    }

    fn ty(&self, kind: TypeKind, start: Span) -> TypeExpr {
        TypeExpr { kind: Box::new(kind), span: self.since(start) }
    }

    fn type_factor(&mut self) -> Outcome<TypeExpr> {
        self.nested(|this| {
            let start = this.span();
            let kind = match this.peek(0).text {
                "Real" | "Text" | "Char" => return this.unsupported("`Real`, `Text` and `Char`"),
                _ if this.eat("Bool") => TypeKind::Bool,
                _ if this.eat("Int") => TypeKind::Int,
                _ if this.eat("Nat") => TypeKind::Nat,
                _ if this.eat("Unit") => TypeKind::Product(Vec::new()),
                _ if this.eat("(") => *this.before(")", Self::type_expr)?.kind,
                _ if this.eat("{|") => {
                    TypeKind::Subtype(this.before(":-", Self::typing)?, this.before("|}", Self::expr)?)
                }
                _ if (this.is_name(1) || this.peek(1).text == "{|") && this.eat("array") => {
                    TypeKind::Array(this.before("of", Self::type_expr)?, this.type_factor()?)
                }
                _ if this.is_name(0) => TypeKind::Named(this.qualified()?),
                _ => return this.expected("a type"),
            };
            let mut ty = this.ty(kind, start);
            while this.eat("-set") || this.eat("-infset") {
                this.deepen()?;
                ty = this.ty(TypeKind::Set(ty), start);
            }
            if this.is("-list") || this.is("-inflist") { this.unsupported("lists") } else { Ok(ty) }
        })
    }

    fn typing(&mut self) -> Outcome<Typing> {
        Ok(Typing { pattern: self.before(":", Self::pattern)?, ty: Rc::new(self.type_expr()?) })
    }

    /// `a, b : T, c : U`
    pub(super) fn typings(&mut self) -> Outcome<Vec<Typing>> {
        let groups = self.separated(",", |this| {
            let patterns = this.before(":", |this| this.separated(",", Self::pattern))?;
            let ty = Rc::new(this.type_expr()?);
            Ok(patterns.into_iter().map(move |pattern| Typing { pattern, ty: ty.clone() }))
        })?;
        Ok(groups.into_iter().flatten().collect())
    }

    /// The `[t : T]` of an indexed value or variable; none for a plain one.
    pub(super) fn indices(&mut self) -> Outcome<Vec<Typing>> {
        Ok(self.after("[", |this| this.before("]", Self::typings))?.unwrap_or_default())
    }

    /// The pattern of a branch of `case`, in which a name alone is a value to compare with.
    pub(super) fn case_pattern(&mut self) -> Outcome<Pattern> {
        if self.is_name(0) && self.peek(1).text == "->" { self.equal_pattern() } else { self.pattern() }
    }

    fn equal_pattern(&mut self) -> Outcome<Pattern> {
        Ok(Pattern::Equal(Rc::new(self.prefixed()?)))
    }

    pub(super) fn pattern(&mut self) -> Outcome<Pattern> {
        self.nested(|this| {
            let start = this.span();
            if this.eat("_") {
                return Ok(Pattern::Wildcard);
            }
            if this.eat("(") {
                let mut parts = this.until(")", Self::pattern)?;
                return Ok(if parts.len() == 1 {
                    parts.remove(0)
                } else {
                    Pattern::Product(parts, this.since(start))
                });
            }
            if this.eat("=") || !this.is_name(0) {
                return this.equal_pattern();
            }
            let path = this.qualified()?;
            Ok(if this.eat("(") {
                Pattern::Record(path, this.until(")", Self::pattern)?)
            } else if path.objects.is_empty() {
                Pattern::Binding(path.name)
            } else {
                Pattern::Equal(Rc::new(Expr::new(ExprKind::Name(path), this.since(start))))
            })
        })
    }
}
