//! The test automaton of a requirement. It guesses where the phases of one match start, and can always stay
//! in its first phase, so it forbids nothing. Since it follows only one attempt, it can measure anything.

use polytick_ir::{Checked, Component, Term, Transition};

use super::expressions::Scope;
use super::traces::{is_last, measured};
use super::{Lowering, at_the_start, edge, primed, reset};
use crate::Outcome;
use crate::cod::syntax::{Expr, Name, Trace};
use crate::diagnostics::fail;

impl Lowering<'_> {
    /// Adds the automaton, and gives the condition that it has seen the trace.
    pub(super) fn test_automaton(&mut self, name: &Name, trace: &Trace) -> Outcome<Term> {
        let (mut phases, mut component, owner) =
            (self.phases(trace, None)?, Component::default(), &name.text);
        let clock = self.stopwatch(owner, "len", &Term::bool(true).into(), &mut component.dynamics);
        // For each phase: what starts from 0 with it, and when it may end.
        let (mut watches, mut may_end) = (Vec::new(), Vec::new());
        for phase in &phases {
            let (mut scope, mut own, mut found) = (Scope::over_constants(None), vec![clock], Vec::new());
            phase.measures.iter().for_each(|measure| measured(measure, &mut found));
            for (span, condition) in found {
                let condition =
                    condition.map(|it| self.condition(it, &Scope::over_state(None))).transpose()?;
                let watch_name = format!("dur{}", component.dynamics.flows.len());
                let watch =
                    condition.map(|it| self.stopwatch(owner, &watch_name, &it, &mut component.dynamics));
                own.extend(watch);
                scope.measures.push((span, watch.unwrap_or(clock)));
            }
            let measures = phase
                .measures
                .iter()
                .map(|it| self.assumed_condition(it, &scope))
                .collect::<Outcome<Vec<_>>>()?;
            let checks = phase.holds.checks.clone();
            component
                .dynamics
                .invariants
                .extend((!checks.is_empty()).then(|| Checked { term: Term::bool(true), checks }));
            may_end.push(Term::all(measures));
            watches.push(own);
        }
        // With no event left to wait for, a match is seen as soon as its last phase may end.
        let last = (0..phases.len()).find(|at| is_last(&phases, *at)).unwrap_or(0);
        phases.truncate(last + 1);
        let mut starts = vec![(0, Term::bool(true))];
        for (source, phase) in phases.iter().enumerate() {
            let stays = !phase.forbidden & primed(self.system, phase.holds.term);
            component.transitions.push(edge("step", Some((source, source)), stays.into(), trace.span));
            let mut passes = may_end[source];
            for (target, later) in phases.iter().enumerate().skip(source + 1) {
                passes = passes & later.entry;
                let enters = passes & primed(self.system, later.holds.term);
                let updates = watches[target].iter().copied().map(reset).collect();
                component.transitions.push(Transition {
                    updates,
                    ..edge("step", Some((source, target)), enters.into(), trace.span)
                });
                starts.extend((source == 0).then(|| (target, at_the_start(&self.events, enters))));
                if !later.may_be_empty {
                    break;
                }
            }
        }
        let names =
            (0..=last).map(|at| (if at == 0 { "idle".into() } else { format!("in{at}") }, Vec::new()));
        self.tests.push(self.system.components.len());
        let phase = self.add_automaton(owner, "test", names.collect(), component);
        starts.retain(|(_, condition)| !condition.is_false());
        self.start(phase, &starts);
        let has_lasted = if phases[last].may_be_empty { Term::bool(true) } else { clock.gt(Term::int(0)) };
        Ok(phase.equals(Term::int(last as i64)) & has_lasted & may_end[last])
    }

    /// A comparison of measures. It may divide only by constants, since a length starts from 0.
    fn assumed_condition(&mut self, measure: &Expr, scope: &Scope) -> Outcome<Term> {
        let Checked { term, checks } = self.condition(measure, scope)?;
        match checks
            .iter()
            .find(|check| scope.measures.iter().any(|(_, watch)| check.condition.contains(*watch)))
        {
            Some(check) => fail(check.fault.span, "a length can be 0; multiply the other side by it"),
            None => {
                self.system.assumptions.push(Checked { term: Term::bool(true), checks });
                Ok(term)
            }
        }
    }
}
