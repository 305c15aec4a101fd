//! A trace as a list of phases, from the `true` before it to the `true` after it.

use polytick_ir::{Checked, Span, Term, descend};

use super::Lowering;
use super::expressions::Scope;
use crate::Outcome;
use crate::cod::syntax::{Conjunct, Expr, ExprKind, Part, Trace};

/// A stretch of time that a trace speaks of.
pub(super) struct Phase<'t> {
    /// On the step at which it starts; `true` if it may start at any instant.
    pub entry: Term,
    /// On the data, all through it.
    pub holds: Checked,
    /// On the steps that must not occur inside it.
    pub forbidden: Term,
    /// On its length, and on durations within it.
    pub measures: Vec<&'t Expr>,
    /// Only a bare `true` may take no time.
    pub may_be_empty: bool,
}

impl Phase<'_> {
    fn anything() -> Self {
        let always = Term::bool(true);
        Phase {
            entry: always,
            holds: always.into(),
            forbidden: !always,
            measures: Vec::new(),
            may_be_empty: true,
        }
    }
}

/// Whether a run that completes the phase at this position has thereby completed the trace.
pub(super) fn is_last(phases: &[Phase], position: usize) -> bool {
    phases[position + 1..].iter().all(|phase| phase.may_be_empty && phase.entry.is_true())
}

/// Each `len` in an expression, and each `dur` with its condition.
pub(super) fn measured<'t>(expr: &'t Expr, found: &mut Vec<(Span, Option<&'t Expr>)>) {
    descend(|| match &*expr.kind {
        ExprKind::Length => found.push((expr.span, None)),
        ExprKind::Duration(condition) => found.push((expr.span, Some(condition))),
        ExprKind::Not(inner) | ExprKind::Negate(inner) | ExprKind::Member(inner, _) => measured(inner, found),
        ExprKind::Chain(first, rest) => {
            [first].into_iter().chain(rest.iter().map(|(_, it)| it)).for_each(|it| measured(it, found))
        }
        ExprKind::Conditional(a, b, c) => [a, b, c].into_iter().for_each(|it| measured(it, found)),
        _ => {}
    });
}

impl Lowering<'_> {
    pub(super) fn phases<'t>(
        &mut self,
        trace: &'t Trace,
        instance: Option<usize>,
    ) -> Outcome<Vec<Phase<'t>>> {
        self.spend(trace.parts.len().pow(2), trace.span)?;
        let (mut phases, mut phase) = (vec![Phase::anything()], Phase::anything());
        for part in &trace.parts {
            match part {
                Part::Event(patterns) => {
                    let each = patterns.iter().map(|pattern| self.occurrence(pattern, instance));
                    phase.entry = phase.entry & Term::any(each.collect::<Outcome<Vec<_>>>()?);
                }
                Part::Phase(conjuncts) => {
                    for conjunct in conjuncts {
                        match conjunct {
                            Conjunct::Throughout(expr) => {
                                let Checked { term, checks } =
                                    self.condition(expr, &Scope::over_state(instance))?;
                                phase.holds.term = phase.holds.term & term;
                                phase.holds.checks.extend(checks);
                            }
                            Conjunct::Without(pattern) => {
                                phase.forbidden = phase.forbidden | self.occurrence(pattern, instance)?
                            }
                            Conjunct::Measure(expr) => phase.measures.push(expr),
                        }
                    }
                    phases.push(Phase {
                        may_be_empty: conjuncts.is_empty(),
                        ..std::mem::replace(&mut phase, Phase::anything())
                    });
                }
            }
        }
        phases.push(phase);
        Ok(phases)
    }
}
