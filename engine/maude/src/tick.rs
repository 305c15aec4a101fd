//! The tick rule.

use ahash::AHashMap;
use polytick_ir::{Checked, Law, Leaves, Rewriter, Role, Span, Term, Type, TypeKind};

use crate::choice::Unknown;
use crate::dynamics::{InForce, for_all};
use crate::flows::{Curves, Motion, defined};
use crate::model::{Access, afterwards, path, refusal};
use crate::observers::Write;
use crate::rule::Rule;
use crate::writer::{BEFORE, Writer};
use crate::{Dialect, Result};

/// The flows in force, over the rates that the rule picks.
#[derive(Default)]
struct Flows {
    motions: Vec<Motion>,
    defined: Vec<Term>,
    allowed: Vec<Term>,
    /// What must not change while time passes.
    steady: Vec<(Term, Span)>,
}

impl Writer<'_> {
    pub(crate) fn tick_rule(&mut self) -> Result<Rule> {
        let model = self.model;
        let at_the_end = self.state_test("c-tick-to", model.clauses(|dynamics| dynamics.tick_to.clone()))?;
        self.enter("tick", Span::default());
        let mut rule = Rule::new("tick".into(), BEFORE);
        let [from_defined, from] = model.clauses(|dynamics| dynamics.tick_from.clone());
        self.check(&mut rule, "from-defined", from_defined)?;
        self.require(&mut rule, "from", from)?;

        let flows = self.flows(&mut rule)?;
        let mut curves = Curves::new(model, &flows.motions)?;
        for (bound, span) in flows.steady {
            if curves.after(bound)? != bound {
                return refusal(span, "the bounds of this flow change while time passes");
            }
        }
        self.check(&mut rule, "flows-defined", Term::all(flows.defined))?;
        self.require(&mut rule, "rates", Term::all(flows.allowed))?;

        // The clauses have no place of their own, and it is a flow that makes one hard to follow.
        self.scope.span = flows.motions.first().map_or(Span::default(), |motion| motion.span);
        let negated = |clause: &Checked| Checked { term: !clause.term, ..clause.clone() };
        let where_defined =
            |clause: &Checked| Checked { term: clause.defined().implies(clause.term), ..clause.clone() };
        let [invariant_defined, invariant] =
            model.clauses(|d| d.invariants.iter().map(where_defined).collect());
        let [calm_defined, calm] =
            model.clauses(|d| d.urgency.iter().map(|c| where_defined(&negated(c))).collect());
        self.require(&mut rule, "invariant", model.always(curves.after(invariant)?, true))?;
        self.require(&mut rule, "calm", model.always(curves.after(calm)?, false))?;
        self.check(
            &mut rule,
            "defined",
            model.always(curves.after(invariant_defined & calm_defined)?, true),
        )?;

        let mut writes = Vec::new();
        for variable in curves.moving().into_iter().map(|id| model.system.term(id)) {
            writes.push(Write::always(variable, curves.after(variable)?));
        }
        writes.extend(model.now.map(|now| Write::always(now, now + Term::elapsed())));
        writes.extend(model.has_dwelt.map(|flag| Write::always(flag, Term::bool(true))));
        let state = self.updated(BEFORE.into(), &writes)?;
        rule.arrive(&self.define("advance", "Observations", &state));
        rule.test(&at_the_end);
        if let (Dialect::Maude, Some(now), Some(before)) =
            (model.options.dialect, model.now, &model.options.before)
        {
            rule.require(format!("{} < {before}", self.number(afterwards(now))?));
        }
        Ok(rule)
    }

    /// Picks an end of each range of rates, and a rate for each analog variable.
    fn flows(&mut self, rule: &mut Rule) -> Result<Flows> {
        let model = self.model;
        let (mut flows, mut unknowns, mut rates) = (Flows::default(), Vec::new(), AHashMap::new());
        for (id, variable) in model.system.declared().filter(|(_, variable)| variable.role == Role::Analog) {
            let (place, span) = (model.system.term(id), variable.span);
            self.scope.span = span;
            let what = format!("the rate of `{}`", variable.full_name());
            let term = self.arbitrary(Type::real(), &what, &mut unknowns)?;
            rates.insert(place.rate(), term);
            flows.motions.push(Motion {
                active: Term::bool(true),
                binders: Vec::new(),
                place,
                is_rate: true,
                term,
                span,
            });
        }
        let mut with_rates = Rewriter::new(Leaves::RATE, |term| rates.get(&term).copied());
        let mut is_fast = AHashMap::new();
        for InForce { active, member, dynamics } in model.in_force() {
            for flow in &dynamics.flows {
                let (binders, span) = ([member.as_slice(), &flow.binders].concat(), flow.span);
                let everywhere = |term| for_all(&binders, active.implies(term));
                flows.defined.push(everywhere(defined(&flow.law).substitute(Term::elapsed(), Term::int(0))));
                let (place, is_rate, term) = match &flow.law {
                    Law::Constraint(constraint) => {
                        let constraint = with_rates.apply(*constraint);
                        flows.allowed.push(everywhere(constraint));
                        flows.steady.push((constraint, span));
                        continue;
                    }
                    Law::Evolution { place, value } => (*place, false, value.term),
                    Law::Rate { place, low, high } if low.term == high.term => (*place, true, low.term),
                    Law::Rate { place, low, high } => {
                        flows.allowed.push(everywhere(low.term.le(high.term)));
                        flows.steady.extend([(low.term, span), (high.term, span)]);
                        let fast = self.is_fast(*place, &mut is_fast, &mut unknowns)?;
                        (*place, true, Term::ite(fast, high.term, low.term))
                    }
                };
                flows.motions.push(Motion { active, binders, place, is_rate, term, span });
            }
        }
        self.choose(rule, unknowns, Term::all(flows.allowed.iter().copied()), 1)?;
        Ok(flows)
    }

    /// Whether a place moves at the upper end of its range. Places that differ only in their indices
    /// share an array of such choices.
    fn is_fast(
        &mut self,
        place: Term,
        arrays: &mut AHashMap<Term, Term>,
        unknowns: &mut Vec<Unknown>,
    ) -> Result<Term> {
        let (mut kind, steps) = path(place);
        let mut indices = Vec::new();
        for step in steps {
            kind = match (step, kind.ty().kind()) {
                (Access::Item(at), TypeKind::Array { index, .. }) => {
                    indices.push((*index, at));
                    kind.select(Term::int(0))
                }
                _ => step.of(kind),
            };
        }
        if !arrays.contains_key(&kind) {
            let ty =
                indices.iter().rev().fold(Type::bool(), |element, (index, _)| Type::array(*index, element));
            arrays.insert(kind, self.arbitrary(ty, "a rate", unknowns)?);
        }
        Ok(indices.iter().fold(arrays[&kind], |whole, (_, at)| whole.select(*at)))
    }
}
