//! `automaton … end`.

use ahash::{AHashMap, AHashSet};
use polytick_ir::script::{Direction, Operation};
use polytick_ir::{Role, Term, VarId};

use super::{Composite, Names, Reader};
use crate::Outcome;
use crate::diagnostics::fail;
use crate::hybrid::expression::{Clause, Parser};
use crate::hybrid::linear::Symbol;
use crate::hybrid::network::{Edge, Location, Machine, Network, declared_twice, unknown};
use crate::hybrid::scanner::{Name, Scanner};

const DECLARATIONS: [&str; 6] = ["contr_var", "state_var", "input_var", "parameter", "synclabs", "loc"];

/// Reads the locations and transitions of one automaton.
struct Body<'a, 't> {
    scanner: &'a mut Scanner<'t>,
    network: &'a mut Network,
    names: Names<'a>,
    controlled: AHashSet<VarId>,
    machine: Machine,
    targets: Vec<Name<'t>>,
    /// The steps of each text between `when` and `goto`. Generated models repeat these thousands of
    /// times, and a repeat is skipped unparsed.
    known_steps: AHashMap<&'t str, std::ops::Range<usize>>,
}

impl Reader {
    pub(super) fn automaton(&mut self, scanner: &mut Scanner, network: &mut Network) -> Outcome<()> {
        let name = scanner.name("the name of the automaton")?;
        if self.composites.contains_key(name.text) {
            return declared_twice("automaton", name);
        }
        if self.left_out.contains(name.text) {
            let mut aside = Reader { constants: std::mem::take(&mut self.constants), ..Reader::default() };
            let mut scratch = network.blank();
            scratch.system.variables = network.system.variables.clone();
            aside.composite(name, scanner, &mut scratch)?;
            self.constants = aside.constants;
        } else {
            let composite = self.composite(name, scanner, network)?;
            self.define(name, composite);
        }
        Ok(())
    }

    fn composite(&mut self, name: Name, scanner: &mut Scanner, network: &mut Network) -> Outcome<Composite> {
        let mut machine = Machine::new(name);
        let (mut variables, mut controlled) = (AHashMap::new(), AHashSet::new());
        while scanner.word() != "loc" {
            let kind = scanner.name("a declaration or `loc`")?;
            if !DECLARATIONS.contains(&kind.text) {
                return unknown("declaration", kind, DECLARATIONS);
            }
            for name in scanner.declared_names()? {
                if kind.text == "synclabs" {
                    machine.labels.insert(network.labels.number(name.text));
                    continue;
                }
                let id = self.variable(name, kind.text == "parameter", network)?;
                if variables.insert(name.text.to_owned(), id).is_some() {
                    return declared_twice("variable", name);
                }
                controlled.extend(matches!(kind.text, "contr_var" | "state_var").then_some(id));
            }
        }
        self.controlled.extend(&controlled);

        let names = Names { variables: &variables, constants: &self.constants };
        let (targets, known_steps) = Default::default();
        let machine = Body { scanner, network, names, controlled, machine, targets, known_steps }.read()?;
        let initial = Operation::Predicate(Term::bool(true)).at(name.span);
        let parts = vec![network.add(machine)?];
        let mut composite = Composite { parts, variables, initial, direction: Direction::Forward };
        if !scanner.eat_word("initially") {
            return scanner.expected("`when`, `loc` or `initially`");
        }
        scanner.eat(":");
        let initial = self.states(&composite, scanner, network)?;
        composite.initial.operation = Operation::Predicate(initial);
        scanner.expect(";")?;
        scanner.expect_word("end")?;
        Ok(composite)
    }

    fn variable(&mut self, name: Name, is_parameter: bool, network: &mut Network) -> Outcome<VarId> {
        let role = if is_parameter { Role::Constant } else { Role::Analog };
        if self.constants.contains_key(name.text) {
            return fail(name.span, format!("`{}` is already a constant", name.text));
        }
        let id = *self.variables.entry(name.text.into()).or_insert_with(|| network.declare(name, None, role));
        if network.system.variable(id).role != role {
            return fail(
                name.span,
                format!("`{}` is a parameter in one automaton and a variable in another", name.text),
            );
        }
        Ok(id)
    }
}

impl<'a, 't> Body<'a, 't> {
    fn read(mut self) -> Outcome<Machine> {
        while self.scanner.eat_word("loc") {
            let source = self.location()?;
            while self.scanner.word() == "when" {
                self.transition(source)?;
            }
        }
        self.machine.aim_edges(&self.targets)?;
        Ok(self.machine)
    }

    fn parser(&mut self, clause: Clause) -> Parser<'_, 't, Names<'a>> {
        Parser::new(self.scanner, self.network, &mut self.names, clause)
    }

    fn location(&mut self) -> Outcome<usize> {
        let name = self.scanner.name("the name of the location")?;
        self.scanner.expect(":")?;
        self.scanner.expect_word("while")?;
        let invariant = self.parser(Clause::State).condition()?;
        self.scanner.expect_word("wait")?;
        self.scanner.expect("{")?;
        let start = self.scanner.position();
        let flow = self.parser(Clause::Flow).flow()?;
        let flow_span = self.scanner.span_from(start);
        self.scanner.expect("}")?;
        self.scanner.eat(";");
        self.machine.add_location(name, Location { invariant, flow, flow_span })
    }

    fn transition(&mut self, source: usize) -> Outcome<()> {
        let (start, rest) = (self.scanner.position(), self.scanner.rest());
        let head = text_before_goto(rest);
        let steps = if let Some(steps) = self.known_steps.get(head) {
            self.scanner.advance(head.len());
            steps.clone()
        } else {
            let first = self.machine.steps.len();
            self.steps()?;
            self.known_steps
                .insert(&rest[..self.scanner.position() - start], first..self.machine.steps.len());
            first..self.machine.steps.len()
        };
        self.scanner.expect_word("goto")?;
        let target = self.scanner.name("a location")?;
        let span = self.scanner.span_from(start);
        for step in steps {
            self.machine.edges.push(Edge { source, target: source, step, span });
            self.targets.push(target);
        }
        self.scanner.expect(";")
    }

    /// Reads from `when` up to `goto`, and adds a step for each label.
    fn steps(&mut self) -> Outcome<()> {
        self.scanner.expect_word("when")?;
        let guard = self.parser(Clause::State).condition()?;
        let is_urgent = self.scanner.eat_word("ASAP");
        let mut jump = self.jump()?;
        self.scanner.expect_word("sync")?;
        let labels = self.scanner.names("a label")?;
        if jump.is_none() {
            jump = self.jump()?;
        }
        let written = if jump.is_some() { self.controlled.iter().copied().collect() } else { Vec::new() };
        let mut step = self.network.solutions.step(guard, jump.unwrap_or(Term::bool(true)), written);
        if jump.is_none() {
            step.assigned = self.controlled.iter().map(|id| (*id, Symbol::Value(*id).term())).collect();
        }
        step.is_urgent = is_urgent;
        for label in labels {
            step.label = Some(self.machine.label(&self.network.labels, label)?);
            self.machine.add_step(step.clone());
        }
        Ok(())
    }

    fn jump(&mut self) -> Outcome<Option<Term>> {
        let start = self.scanner.position();
        if !self.scanner.eat_word("do") {
            return Ok(None);
        }
        self.scanner.expect("{")?;
        let mut parser = self.parser(Clause::Jump);
        let (jump, mut primed) = (parser.condition()?, parser.primed);
        self.scanner.expect("}")?;
        primed.sort_unstable();
        if let Some(omitted) = self.controlled.iter().filter(|id| primed.binary_search(id).is_err()).min() {
            let name = &self.network.system.variable(*omitted).name;
            let message = format!("this `do` omits `{name}`; write `{name}' == {name}` to keep its value");
            return fail(self.scanner.span_from(start), message);
        }
        Ok(Some(jump))
    }
}

/// A guess at the text of a transition before its `goto`, which a comment may spoil.
fn text_before_goto(rest: &str) -> &str {
    let statement = &rest.as_bytes()[..rest.find(';').unwrap_or(0)];
    &rest[..statement.windows(4).rposition(|word| word == b"goto").unwrap_or(0)]
}
