//! The automaton of an instance's data: one phase, and an edge for each operation.

use polytick_ir::{Checked, Component, Span, Term, unknown_name};

use super::declarations::Meaning;
use super::expressions::Scope;
use super::{Lowering, Value, distinct, edge, next};
use crate::Outcome;
use crate::cod::syntax::Name;
use crate::definedness::short_circuit;
use crate::diagnostics::fail;

impl Lowering<'_> {
    pub(super) fn data_automaton(&mut self, instance: usize) -> Outcome<()> {
        let own = &self.instances[instance];
        let (class, channels, state) = (own.class, own.channels.clone(), own.state.clone());
        let (mut component, scope) = (
            Component { name: format!("{}.data", own.name), ..Component::default() },
            Scope::over_state(Some(instance)),
        );
        for condition in &class.initial {
            let condition = self.condition(condition, &scope)?;
            self.system.initial.push(condition);
        }
        let typed = Term::all(state.iter().map(|(variable, domain)| domain.contains(*variable)));
        component.dynamics.invariants.push(typed.into());
        for condition in class.state.iter().filter_map(|declaration| declaration.condition.as_ref()) {
            component.dynamics.invariants.push(self.condition(condition, &scope)?);
        }
        distinct(class.operations.iter().map(|operation| &operation.channel))?;
        class
            .operations
            .iter()
            .try_for_each(|it| self.events_named(&it.channel, Some(instance)).map(drop))?;

        // Said of the step too, so that no other automaton finds a fault in a state that cannot be.
        let valid = component.dynamics.invariants.iter().map(|it| it.defined().implies(it.term));
        let stays_valid = super::primed(self.system, Term::all(valid));
        let alphabet: Vec<_> = channels.iter().flat_map(|channel| channel.events.clone()).collect();
        self.spend(alphabet.len() * (20 + state.len()), class.name.span)?;
        let keeps = |changed: &[Term]| {
            Term::all(
                state.iter().filter(|(it, _)| !changed.contains(it)).map(|(it, _)| next(*it).equals(*it)),
            )
        };
        component.transitions.push(edge(
            "idle",
            None,
            (self.only(None, &alphabet) & keeps(&[])).into(),
            Span::default(),
        ));
        for channel in &channels {
            let operation =
                class.operations.iter().find(|operation| operation.channel.text == channel.written.name.text);
            let changed = operation
                .iter()
                .flat_map(|it| &it.changes)
                .map(|name| self.changed(name, instance))
                .collect::<Outcome<Vec<_>>>()?;
            for &event in &channel.events {
                let message: Vec<_> =
                    self.events[event].fields.iter().map(|it| Value { term: next(it.term), ..*it }).collect();
                let typed = Term::all(
                    channel.domains.iter().zip(&message).map(|(domain, field)| domain.contains(field.term)),
                );
                let mut steps =
                    vec![Checked::from(self.only(Some(event), &alphabet) & typed & keeps(&changed))];
                if let Some(condition) = operation.and_then(|operation| operation.condition.as_ref()) {
                    let ports = channel
                        .written
                        .fields
                        .iter()
                        .map(|(name, _)| name.text.clone())
                        .zip(message)
                        .collect();
                    steps.push(self.condition(condition, &Scope { ports: Some(ports), ..scope.clone() })?);
                }
                steps.push(stays_valid.into());
                let relation = Checked {
                    term: Term::all(steps.iter().map(|step| step.term)),
                    checks: short_circuit(&steps),
                };
                component.transitions.push(edge(
                    &self.events[event].name,
                    None,
                    relation,
                    operation.map_or(&channel.written.name, |it| &it.channel).span,
                ));
            }
        }
        self.system.components.push(component);
        Ok(())
    }

    fn changed(&self, name: &Name, instance: usize) -> Outcome<Term> {
        let names = &self.instances[instance].names;
        let Some(Meaning::State(value)) = names.get(&name.text) else {
            let known =
                names.iter().filter(|(_, it)| matches!(it, Meaning::State(_))).map(|(name, _)| name.as_str());
            return fail(name.span, unknown_name("state variable", &name.text, known));
        };
        Ok(value.term)
    }
}
