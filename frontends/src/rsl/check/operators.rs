//! The types of the built-in operators.

use super::Checker;
use super::expressions::typed;
use crate::Outcome;
use crate::rsl::program::{Expr, Kind, Ty};
use crate::rsl::syntax;

impl<'a> Checker<'a> {
    pub(super) fn prefix(
        &mut self,
        operator: &'static str,
        operand: &'a syntax::Expr,
    ) -> Outcome<(Kind, Ty)> {
        let wanted = match operator {
            "~" => Ty::Bool,
            "-" | "+" | "abs" => Ty::Int,
            _ => Ty::Any,
        };
        let operand = self.infer(operand, &wanted)?;
        let ty = match (operator, operand.ty.base()) {
            ("card", Ty::Set(_)) => Ty::Nat,
            ("hd", Ty::Set(item) | Ty::Map(item, _)) => Ty::clone(item),
            ("dom", Ty::Map(item, _)) | ("rng", Ty::Map(_, item)) => Ty::Set(item.clone()),
            ("card" | "hd", _) => return self.mismatch("a set", &operand),
            ("dom" | "rng", _) => return self.mismatch("a map", &operand),
            _ => self.join(&wanted, &operand)?,
        };
        Ok((Kind::Prefix(operator, operand), ty))
    }

    pub(super) fn infix(
        &mut self,
        operator: &'static str,
        left: &'a syntax::Expr,
        right: &'a syntax::Expr,
        hint: &Ty,
    ) -> Outcome<(Kind, Ty)> {
        if operator == "=>" {
            let (premise, conclusion) = (self.expect(left, &Ty::Bool)?, self.expect(right, &Ty::Bool)?);
            let is_temporal = premise.is_temporal;
            let unless = Expr { is_temporal, ..typed(Kind::Prefix("~", premise), Ty::Bool, left.span) };
            return Ok((Kind::Junction(false, vec![unless, conclusion]), Ty::Bool));
        }
        let (left, right) = self.operands(operator, left, right, hint)?;
        let same = || self.join(left.ty.base(), &right).map(|ty| ty.base().clone());
        let ty = match (operator, left.ty.base(), right.ty.base()) {
            ("=" | "~=", ..) | ("<<" | "<<=" | ">>" | ">>=", Ty::Set(_), _) => same().map(|_| Ty::Bool)?,
            ("<" | "<=" | ">" | ">=", Ty::Int, _) => same().map(|_| Ty::Bool)?,
            ("isin" | "~isin", _, Ty::Set(item) | Ty::Map(item, _)) => {
                self.join(item, &left).map(|_| Ty::Bool)?
            }
            ("isin" | "~isin", ..) => return self.mismatch("a set", &right),
            ("+" | "-" | "*" | "/" | "\\" | "**", Ty::Int, _)
            | ("union" | "inter" | "\\", Ty::Set(_), _)
            | ("union" | "!!", Ty::Map(..), _) => same()?,
            ("\\" | "/", map @ Ty::Map(key, _), _) => {
                self.join(&Ty::Set(key.clone()), &right).map(|_| map.clone())?
            }
            ("#", Ty::Map(middle, value), Ty::Map(key, inner)) if middle.join(inner).is_some() => {
                Ty::Map(key.clone(), value.clone())
            }
            ("#", Ty::Map(..), _) => return self.mismatch("a map into the domain of the first", &right),
            ("!!" | "#", ..) => return self.mismatch("a map", &left),
            ("union" | "inter" | "<<" | "<<=" | ">>" | ">>=", ..) => return self.mismatch("a set", &left),
            ("\\", ..) => return self.mismatch("a set, a map or an integer", &left),
            _ => return self.mismatch("`Int`", &left),
        };
        Ok((Kind::Infix(operator, left, right), ty))
    }

    /// The type of one operand settles overloaded names in the other.
    fn operands(
        &mut self,
        operator: &str,
        left: &'a syntax::Expr,
        right: &'a syntax::Expr,
        hint: &Ty,
    ) -> Outcome<(Expr, Expr)> {
        let is_membership = matches!(operator, "isin" | "~isin");
        if self.is_overloaded(left) && !self.is_overloaded(right) && operator != "\\" {
            let right = self.infer(right, &Ty::Any)?;
            let hint = match right.ty.base() {
                Ty::Set(item) | Ty::Map(item, _) if is_membership => item,
                other => other,
            };
            return Ok((self.infer(left, hint)?, right));
        }
        let left = self.infer(left, if *hint.base() == Ty::Bool { &Ty::Any } else { hint })?;
        let hint = match left.ty.base() {
            item if is_membership => Ty::Set(item.clone().into()),
            Ty::Map(key, _) if matches!(operator, "\\" | "/") => Ty::Set(key.clone()),
            other => other.clone(),
        };
        Ok((left, self.infer(right, &hint)?))
    }
}
