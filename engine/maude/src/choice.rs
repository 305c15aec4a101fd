//! What a rule leaves open, as matching conditions that try each value.

use polytick_ir::{Leaves, Local, Num, Remark, Term, Type, TypeKind, take_tightest};

use crate::Result;
use crate::expression::operand;
use crate::model::{cases, refusal};
use crate::rule::Rule;
use crate::writer::{Writer, call};

/// An open scalar, with what messages call it and where they point.
pub(crate) type Unknown = (Local, Remark);

/// Maude tries every combination, so far fewer are of any use.
const MAX_UNKNOWNS: usize = 1000;

fn is_finite(ty: Type) -> bool {
    ty.is_bool() || ty.is_integer() && matches!(ty.bounds(), (Some(_), Some(_)))
}

pub(crate) fn all_finite(unknowns: &[Unknown]) -> bool {
    unknowns.iter().all(|(local, _)| is_finite(local.ty))
}

impl Writer<'_> {
    /// Any value of a type, over new unknowns.
    pub(crate) fn arbitrary(&mut self, ty: Type, what: &str, unknowns: &mut Vec<Unknown>) -> Result<Term> {
        let endless = |span| refusal(span, format!("{what} can be a sequence or an array of any length"));
        let up_to = |last: usize| Type::range(Term::int(0), Num::from(last).into());
        Ok(match ty.kind() {
            TypeKind::Array { index, element } => {
                let Some(positions) = self.model.domain(*index) else { return endless(self.scope.span) };
                let items = positions.iter().map(|_| self.arbitrary(*element, what, unknowns));
                Term::list(ty, items.collect::<Result<Vec<_>>>()?)
            }
            TypeKind::Seq { element, limit } => {
                let limit = limit.and_then(|limit| self.model.unrolled(limit).as_number()?.to_usize());
                let Some(limit) = limit else { return endless(self.scope.span) };
                let length = self.arbitrary(up_to(limit), what, unknowns)?;
                let items = (0..limit).map(|_| self.arbitrary(*element, what, unknowns));
                let items = items.collect::<Result<Vec<_>>>()?;
                let prefix = |n| (length.equals(Num::from(n).into()), Term::list(ty, items[..n].to_vec()));
                cases((0..=limit).map(prefix).collect())
            }
            TypeKind::Data { constructors, .. } => {
                let last = constructors.len() - 1;
                let tag = if last == 0 { Term::int(0) } else { self.arbitrary(up_to(last), what, unknowns)? };
                let mut forms = Vec::new();
                for (form, at) in constructors.iter().zip(0..) {
                    let fields = form.fields.iter().map(|(_, field)| self.arbitrary(*field, what, unknowns));
                    let value = Term::construct(ty, at, fields.collect::<Result<Vec<_>>>()?);
                    forms.push((tag.equals(Term::int(at.into())), value));
                }
                cases(forms)
            }
            _ if unknowns.len() == MAX_UNKNOWNS => {
                return refusal(self.scope.span, format!("{what} is among over {MAX_UNKNOWNS} open values"));
            }
            _ => {
                let local = self.model.fresh(ty);
                unknowns.push((local, Remark::new(self.scope.span, what)));
                local.into()
            }
        })
    }

    /// Tries every value of each finite unknown. The others take their bounds from a constraint
    /// that the rule goes on to require, and a range of reals is cut into `parts`.
    pub(crate) fn choose(
        &mut self,
        rule: &mut Rule,
        mut unknowns: Vec<Unknown>,
        constraint: Term,
        parts: i64,
    ) -> Result<()> {
        let constraint = if all_finite(&unknowns) { constraint } else { self.model.unrolled(constraint) };
        let mut in_range = Vec::new();
        while !unknowns.is_empty() {
            let is_ready = |(local, _): &Unknown| is_finite(local.ty) && !reads_any(local.ty, &unknowns);
            if let Some(ready) = unknowns.iter().position(is_ready) {
                let (local, _) = unknowns.remove(ready);
                let domain = self.domain(local.ty)?;
                self.pick(rule, local, &domain);
                continue;
            }
            let mut open = unknowns.iter().map(|(local, _)| Term::from(*local)).collect();
            let (term, bounds) = take_tightest(&mut open, constraint).expect("an unknown is left");
            let position = unknowns.iter().position(|(local, _)| Term::from(*local) == term);
            let (local, Remark { message: what, span }) =
                unknowns.remove(position.expect("it is one of the unknowns"));
            in_range.push(local.ty.contains(term));
            if let Some(value) = bounds.exact {
                let value =
                    self.value(if local.ty.is_integer() { value.floor() } else { value }, local.ty)?;
                rule.require(format!("{} := {}", self.local(local), operand(&value)));
                continue;
            }
            if local.ty.is_integer() && !bounds.in_force().iter().all(|end| end.is_true()) {
                return refusal(span, format!("{what} has no lower or no upper bound"));
            }
            let (low, high) = bounds.ends(parts);
            let ends = [self.number(low)?, self.number(high)?];
            let values = if local.ty.is_integer() {
                call("range", &ends)
            } else {
                if low != high {
                    let message = format!("of the values of {what}, only {} are tried", parts + 1);
                    self.warnings.push(Remark::new(span, message));
                }
                call("grid", &[&ends[..], &[parts.to_string()]].concat())
            };
            self.pick(rule, local, &values);
        }
        self.require(rule, "range", Term::all(in_range))
    }

    fn pick(&mut self, rule: &mut Rule, local: Local, values: &str) {
        let (variable, rest) = (self.local(local), self.numbered("REST", "Choices"));
        rule.require(format!("{variable} orElse {rest} := anyOf({values})"));
    }
}

fn reads_any(ty: Type, unknowns: &[Unknown]) -> bool {
    let mut found = false;
    Term::walk(<[_; 2]>::from(ty.bounds()).into_iter().flatten(), Leaves::LOCAL, |term| {
        found |= unknowns.iter().any(|(local, _)| Term::from(*local) == term);
    });
    found
}
