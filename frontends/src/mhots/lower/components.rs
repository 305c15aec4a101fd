//! Processes as components, with what governs time in them.

use ahash::AHashSet;
use polytick_ir::{Binder, Checked, Component, Flow, Law, Span, Term, Type, TypeKind};

use super::Lowering;
use super::names::distinct;
use crate::Outcome;
use crate::diagnostics::fail;
use crate::mhots::syntax::{self, ConditionKind, Expr, ItemKind};
use crate::writes::{Step, follow, split};

impl<'a> Lowering<'a> {
    /// Lowers each unit to the component at its position.
    pub(super) fn components(&mut self) {
        let mut moving = AHashSet::new();
        for unit in 0..self.names.units.len() {
            let mut component =
                Component { name: self.names.units[unit].name.into(), ..Component::default() };
            if let Some((home, member)) = self.attempt(|this| this.enter(unit)) {
                component.member = member;
                for item in self.names.units[unit].items {
                    self.at_home(home, |this| {
                        this.attempt(|this| match &item.kind {
                            ItemKind::Transition(transition) => this.transition(transition, &mut component),
                            ItemKind::Condition(kind, expr) => this.clause(*kind, expr, &mut component),
                            ItemKind::Flow(flow) => {
                                let flow = this.flow(flow, item.span, &mut moving)?;
                                component.dynamics.flows.push(flow);
                                Ok(())
                            }
                            _ => Ok(()),
                        })
                    });
                }
            }
            self.system.components.push(component);
        }
    }

    fn clause(&mut self, kind: ConditionKind, expr: &'a Expr, component: &mut Component) -> Outcome<()> {
        let condition = match kind {
            ConditionKind::Init => {
                self.for_members(self.frame.home.unit, Binder::Forall, expr, Type::bool())?
            }
            _ => self.condition(expr)?,
        };
        let clauses = match kind {
            ConditionKind::Init => &mut self.system.initial,
            ConditionKind::Invariant => &mut component.dynamics.invariants,
            ConditionKind::TickFrom => &mut component.dynamics.tick_from,
            ConditionKind::TickTo => &mut component.dynamics.tick_to,
            ConditionKind::Urgent => &mut component.dynamics.urgency,
        };
        clauses.push(condition);
        Ok(())
    }

    fn flow(&mut self, flow: &'a syntax::Flow, span: Span, moving: &mut AHashSet<Term>) -> Outcome<Flow> {
        distinct(flow.bindings.iter().map(|binding| &binding.name))?;
        let ((binders, place, low), checks) = self.apart(|this| {
            let binders =
                flow.bindings.iter().map(|binding| this.introduce(binding)).collect::<Outcome<Vec<_>>>()?;
            this.require_static_ranges(&binders, &flow.bindings)?;
            Ok((binders, this.moving_place(&flow.place)?, this.expect(&flow.low, Type::real())?))
        })?;
        if !moving.insert(place) {
            return fail(
                flow.place.span,
                "this already has a flow; choose between rates with `if` or `match`",
            );
        }
        let low = Checked { term: low, checks };
        let high = match &flow.high {
            Some(high) => self.checked(|this| this.expect(high, Type::real()))?,
            None => low.clone(),
        };
        Ok(Flow { binders, law: Law::Rate { place, low, high }, span })
    }

    fn moving_place(&mut self, expr: &'a Expr) -> Outcome<Term> {
        let (_, place) = self.place(expr)?;
        match place.ty.kind() {
            _ if place.ty == Type::real() => {}
            TypeKind::Number { integer: false, .. } => {
                return fail(
                    expr.span,
                    "a real with a range cannot flow; bound it with an `invariant` instead",
                );
            }
            _ => {
                return fail(
                    expr.span,
                    format!("only a `real` can flow, and this is {}", self.show(place.ty)),
                );
            }
        }
        let (mut whole, steps) = split(place.term);
        for step in steps {
            if let Step::Item(position) = step {
                if matches!(whole.ty().kind(), TypeKind::Seq { .. }) {
                    return fail(
                        expr.span,
                        "an item of a sequence cannot flow; keep it in an array or a process",
                    );
                }
                self.require_static([position], expr.span, "the index of a flow")?;
            }
            whole = follow(whole, &[step]);
        }
        Ok(place.term)
    }
}
