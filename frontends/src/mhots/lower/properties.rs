//! Properties of every kind.

use polytick_ir::{Binder, Claim, Logic, Property, Term, Type};

use super::Lowering;
use super::names::distinct;
use super::quantifiers::bind;
use crate::Outcome;
use crate::diagnostics::fail;
use crate::mhots::program::Program;
use crate::mhots::syntax::{self, Connective, Expr, ExprKind, Item, ItemKind, PropertyKind, Quantifier};

impl<'a> Lowering<'a> {
    /// The model's own properties are checked for errors even when candidates replace them.
    pub(super) fn properties(&mut self, program: &'a Program) {
        for items in [&program.items].into_iter().chain(&program.candidates) {
            self.system.properties = self.properties_among(items);
        }
    }

    fn properties_among(&mut self, items: &'a [Item]) -> Vec<Property> {
        let written = items.iter().filter_map(|item| match &item.kind {
            ItemKind::Property(property) => Some(property),
            _ => None,
        });
        self.errors.keep(distinct(written.clone().map(|property| &property.name)));
        written.filter_map(|property| self.attempt(|this| this.property(property))).collect()
    }

    fn property(&mut self, written: &'a syntax::Property) -> Outcome<Property> {
        let (name, span) = (written.name.text.clone(), written.name.span);
        if Property::built_in().iter().any(|built_in| built_in.name == name) {
            return fail(span, format!("`{name}` is the name of a built-in property"));
        }
        let expr = &written.condition;
        let claim = match written.kind {
            PropertyKind::Lemma => Claim::Always {
                condition: self.condition(expr)?,
                premise: self.apart(|this| this.premise(expr))?.0,
            },
            PropertyKind::Reachable => Claim::Reachable(self.condition(expr)?),
            PropertyKind::Ltl => self.linear_claim(expr)?.into(),
            PropertyKind::Mu => Logic::Fixpoint(self.branching(expr, &mut Vec::new(), false)?).into(),
            PropertyKind::Control => self.control_claim(expr)?.into(),
        };
        Ok(Property { name, claim, span })
    }

    /// Where an implication under `forall`s says anything.
    fn premise(&mut self, claim: &'a Expr) -> Outcome<Option<Term>> {
        match &*claim.kind {
            ExprKind::Logic(Connective::Implies, operands) => {
                self.expect(&operands[0], Type::bool()).map(Some)
            }
            ExprKind::Quantified(Quantifier::Forall, bindings, body) => {
                let (locals, premise) =
                    self.under(bindings, |this| this.deeper(body.span, |this| this.premise(body)))?;
                Ok(premise.map(|premise| bind(Binder::Exists, &locals, premise)))
            }
            _ => Ok(None),
        }
    }
}
