//! Lemmas and `reachable` queries.

use polytick_ir::{Binder, Claim, Property, Term, Type};

use super::Lowering;
use super::names::distinct;
use super::quantifiers::bind;
use crate::Outcome;
use crate::diagnostics::fail;
use crate::mhots::program::Program;
use crate::mhots::syntax::{self, Connective, Expr, ExprKind, Item, ItemKind, Quantifier};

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
        let condition = self.condition(&written.condition)?;
        let claim = match written.is_lemma {
            true => {
                Claim::Always { condition, premise: self.apart(|this| this.premise(&written.condition))?.0 }
            }
            false => Claim::Reachable(condition),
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
