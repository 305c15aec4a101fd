//! The conditions and transitions of one instance of an automaton.

use ahash::{AHashMap, AHashSet};
use polytick_ir::{Relation, Term, VarId};

use super::instances::{Binding, Instance};
use super::xml::{Content, Element};
use crate::Outcome;
use crate::diagnostics::fail;
use crate::hybrid::expression::{Clause, Meaning, Parser, Scope};
use crate::hybrid::linear::Symbol;
use crate::hybrid::network::{Edge, Location, Network, Numbering, unknown};
use crate::hybrid::scanner::Name;

impl Scope for Instance<'_> {
    type Truth = Term;

    fn meaning(&self, name: Name, _: Clause) -> Outcome<Meaning> {
        match self.bindings.get(name.text) {
            Some(Binding::Variable(id)) => Ok(Meaning::Variable(*id)),
            Some(Binding::Number(number)) => Ok(Meaning::Value(number.clone().into())),
            Some(Binding::Label(_)) => fail(name.span, format!("`{}` is a label, not a variable", name.text)),
            None => unknown("variable", name, self.bindings.keys()),
        }
    }

    /// `x := value` and `x = value`
    fn own_condition(parser: &mut Parser<Self>) -> Outcome<Option<Term>> {
        if parser.clause != Clause::Jump || parser.scanner.peek().is_some_and(|byte| byte.is_ascii_digit()) {
            return Ok(None);
        }
        let (start, mut ahead) = (parser.scanner.position(), parser.scanner.clone());
        let name = match ahead.word() {
            "" => return Ok(None),
            _ => ahead.name("a variable")?,
        };
        let is_plain = !ahead.rest().starts_with("==") && ahead.eat("=");
        ahead.eat("'");
        if !(is_plain || ahead.eat(":=")) {
            return Ok(None);
        }
        *parser.scanner = ahead;
        let primed_before = parser.primed.len();
        let value = parser.quantity()?;
        // `x = x' + 1` is an equation, and no assignment.
        let place = parser.resolve(name, !is_plain || parser.primed.len() == primed_before)?;
        parser.atom(Relation::Equal, place.minus(&value), start).map(Some)
    }
}

/// Reads the locations and transitions of every instance.
pub(super) fn read_all(instances: Vec<Instance>, network: &mut Network) -> Outcome<()> {
    let declared = instances.iter().flat_map(|instance| &instance.variables);
    let mut inputs: Vec<_> = declared.clone().map(|(id, _)| *id).collect();
    let controlled = declared.filter(|(_, is_controlled)| *is_controlled).map(|(id, _)| *id).collect();
    let mut reader = Reader { network, controlled, known: AHashMap::new() };
    for mut instance in instances {
        reader.known.clear();
        reader.read(&mut instance)?;
    }
    inputs.retain(|id| reader.controlled.insert(*id));
    network.inputs = inputs;
    Ok(())
}

struct Reader<'n> {
    network: &'n mut Network,
    /// The variables that an automaton controls, moves or assigns.
    controlled: AHashSet<VarId>,
    /// The conditions of the current instance by their text, each with the variables that it primes.
    known: AHashMap<(Clause, String), (Term, Vec<VarId>)>,
}

impl Reader<'_> {
    fn read(&mut self, instance: &mut Instance) -> Outcome<()> {
        let held = Term::all(instance.held.iter().map(|id| Symbol::Rate(*id).term().equals(Term::int(0))));
        let mut ids = Numbering::default();
        for element in instance.component.children("location") {
            element.admit(&["id", "name", "x", "y", "width", "height"], &["invariant", "flow"])?;
            let at = ids.declare("location id", element.required("id")?)?;
            let (invariant, _) = self.condition(element.content_of("invariant")?, Clause::State, instance)?;
            let flow = element.content_of("flow")?;
            let flow_span = flow.as_ref().map_or(element.span(), |flow| flow.span);
            let flow = held & self.condition(flow, Clause::Flow, instance)?.0;
            self.network.machines[instance.machine].locations[at] = Location { invariant, flow, flow_span };
        }
        instance
            .component
            .children("transition")
            .try_for_each(|element| self.transition(element, &ids, instance))
    }

    fn transition(&mut self, element: Element, ids: &Numbering, instance: &mut Instance) -> Outcome<()> {
        element.admit(
            &["source", "target", "asap", "timedriven", "bezier"],
            &["label", "guard", "assignment", "labelposition", "middlepoint", "waypoints"],
        )?;
        element.choice("timedriven", &["false"])?;
        let (guard, _) = self.condition(element.content_of("guard")?, Clause::State, instance)?;
        let (jump, written) = self.condition(element.content_of("assignment")?, Clause::Jump, instance)?;
        let mut step = self.network.solutions.step(guard, jump, written);
        step.is_urgent = element.choice("asap", &["false", "true"])? == "true";
        step.label =
            element.content_of("label")?.map(|label| label_of(label.as_name(), instance)).transpose()?;
        let source = ids.find("location id", element.required("source")?)?;
        let target = ids.find("location id", element.required("target")?)?;
        let machine = &mut self.network.machines[instance.machine];
        let step = machine.add_step(step);
        machine.edges.push(Edge { source, target, step, span: element.span() });
        Ok(())
    }

    fn condition(
        &mut self,
        content: Option<Content>,
        clause: Clause,
        instance: &mut Instance,
    ) -> Outcome<(Term, Vec<VarId>)> {
        let Some(content) = content else { return Ok((Term::bool(true), Vec::new())) };
        let key = (clause, content.text.clone());
        if let Some(known) = self.known.get(&key) {
            return Ok(known.clone());
        }
        let scanner = &mut content.scanner();
        let mut parser = Parser::new(scanner, self.network, instance, clause);
        let condition = if clause == Clause::Flow { parser.flow()? } else { parser.condition()? };
        parser.scanner.expect_end()?;
        self.controlled.extend(&parser.primed);
        Ok(self.known.entry(key).or_insert((condition, parser.primed)).clone())
    }
}

fn label_of(name: Name, instance: &Instance) -> Outcome<usize> {
    if let Some(Binding::Label(label)) = instance.bindings.get(name.text) {
        return Ok(*label);
    }
    let labels = instance.bindings.iter().filter(|(_, binding)| matches!(binding, Binding::Label(_)));
    unknown("label", name, labels.map(|(name, _)| name))
}
