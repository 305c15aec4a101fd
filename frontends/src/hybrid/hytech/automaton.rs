//! `automaton … end`.

use polytick_ir::{Relation, Term};

use super::Declarations;
use crate::Outcome;
use crate::diagnostics::fail;
use crate::hybrid::expression::{Clause, Meaning, Parser, Scope};
use crate::hybrid::linear::Symbol;
use crate::hybrid::network::{Edge, Location, Machine, Network};
use crate::hybrid::scanner::{Name, Scanner};

/// The names in an automaton.
struct Names<'a> {
    declared: &'a Declarations,
    /// Whether `asap` was read since this was last reset.
    is_urgent: bool,
}

impl Scope for Names<'_> {
    type Truth = Term;

    fn meaning(&self, name: Name, clause: Clause) -> Outcome<Meaning> {
        let variables = &self.declared.variables;
        let moved = name.text.strip_prefix('d').and_then(|moved| variables.get(moved));
        match moved.filter(|_| clause == Clause::Flow) {
            Some(id) if self.declared.analog.contains(id) => Ok(Meaning::Value(Symbol::Rate(*id).into())),
            Some(_) if !variables.contains_key(name.text) => fail(
                name.span,
                format!("the type of `{}` fixes its rate; declare it `analog`", &name.text[1..]),
            ),
            _ => self.declared.variable(name).map(Meaning::Variable),
        }
    }

    /// `asap` and `dx in [low, high]`
    fn own_condition(parser: &mut Parser<Self>) -> Outcome<Option<Term>> {
        if parser.clause == Clause::State && parser.scanner.eat_word("asap") {
            parser.scope.is_urgent = true;
            return Ok(Some(Term::bool(true)));
        }
        if parser.clause != Clause::Flow || parser.scanner.word().is_empty() {
            return Ok(None);
        }
        let (start, mut ahead) = (parser.scanner.position(), parser.scanner.clone());
        let name = ahead.name("a rate")?;
        if !ahead.eat_word("in") {
            return Ok(None);
        }
        *parser.scanner = ahead;
        let rate = parser.resolve(name, false)?;
        parser.scanner.expect("[")?;
        let low = parser.quantity()?;
        parser.scanner.expect(",")?;
        let high = parser.quantity()?;
        parser.scanner.expect("]")?;
        let above = parser.atom(Relation::AtMost, low.minus(&rate), start)?;
        Ok(Some(above & parser.atom(Relation::AtMost, rate.minus(&high), start)?))
    }
}

struct Body<'a, 't> {
    scanner: &'a mut Scanner<'t>,
    network: &'a mut Network,
    names: Names<'a>,
    machine: Machine,
    targets: Vec<Name<'t>>,
}

/// Reads what follows `automaton name`, and gives the condition of its `initially`.
pub(super) fn read(
    name: Name,
    declared: &Declarations,
    scanner: &mut Scanner,
    network: &mut Network,
) -> Outcome<Term> {
    let names = Names { declared, is_urgent: false };
    let mut body = Body { scanner, network, names, machine: Machine::new(name), targets: Vec::new() };
    body.labels()?;
    body.scanner.expect_word("initially")?;
    let start = body.scanner.name("a location")?;
    let condition = if body.scanner.eat("&") { body.state()? } else { Term::bool(true) };
    body.scanner.expect(";")?;
    body.labels()?;
    while body.scanner.eat_word("loc") {
        let source = body.location()?;
        while body.scanner.word() == "when" {
            body.transition(source)?;
        }
    }
    if !body.scanner.eat_word("end") {
        return body.scanner.expected("`when`, `loc` or `end`");
    }
    body.machine.aim_edges(&body.targets)?;
    let at = body.network.add(body.machine)?;
    Ok(body.network.machines[at].is_at(start)? & condition)
}

impl<'a, 't> Body<'a, 't> {
    fn parser(&mut self, clause: Clause) -> Parser<'_, 't, Names<'a>> {
        Parser::new(self.scanner, self.network, &mut self.names, clause)
    }

    fn labels(&mut self) -> Outcome<()> {
        if self.scanner.eat_word("synclabs") {
            for label in self.scanner.declared_names()? {
                self.machine.labels.insert(self.network.labels.number(label.text));
            }
        }
        Ok(())
    }

    /// Reads a condition that is no guard.
    fn state(&mut self) -> Outcome<Term> {
        let start = self.scanner.position();
        let condition = self.parser(Clause::State).condition()?;
        if self.names.is_urgent {
            return fail(self.scanner.span_from(start), "`asap` can stand only in a guard");
        }
        Ok(condition)
    }

    fn location(&mut self) -> Outcome<usize> {
        let name = self.scanner.name("the name of the location")?;
        self.scanner.expect(":")?;
        self.scanner.expect_word("while")?;
        let invariant = self.state()?;
        self.scanner.expect_word("wait")?;
        let start = self.scanner.position();
        let flow = listed(&mut self.parser(Clause::Flow), Parser::flow)?;
        self.machine
            .add_location(name, Location { invariant, flow, flow_span: self.scanner.span_from(start) })
    }

    fn transition(&mut self, source: usize) -> Outcome<()> {
        let start = self.scanner.position();
        self.scanner.expect_word("when")?;
        let guard = self.parser(Clause::State).condition()?;
        let (mut label, mut jump) = (None, None);
        while !self.scanner.eat_word("goto") {
            if label.is_none() && self.scanner.eat_word("sync") {
                label = Some(self.machine.label(&self.network.labels, self.scanner.name("a label")?)?);
            } else if jump.is_none() && self.scanner.eat_word("do") {
                let mut parser = self.parser(Clause::Jump);
                jump = Some((listed(&mut parser, Parser::condition)?, parser.primed));
            } else {
                return self.scanner.expected("`sync`, `do` or `goto`");
            }
        }
        self.targets.push(self.scanner.name("a location")?);
        let (jump, written) = jump.unwrap_or((Term::bool(true), Vec::new()));
        let mut step = self.network.solutions.step(guard, jump, written);
        (step.label, step.is_urgent) = (label, std::mem::take(&mut self.names.is_urgent));
        let step = self.machine.add_step(step);
        self.machine.edges.push(Edge { source, target: source, step, span: self.scanner.span_from(start) });
        self.scanner.expect(";")
    }
}

/// Reads the conjunction `{ a, b, … }`.
fn listed<'p, 't, 'a>(
    parser: &mut Parser<'p, 't, Names<'a>>,
    item: fn(&mut Parser<'p, 't, Names<'a>>) -> Outcome<Term>,
) -> Outcome<Term> {
    parser.scanner.expect("{")?;
    let mut items = Vec::new();
    while !parser.scanner.eat("}") {
        if !(items.is_empty() || parser.scanner.eat(",")) {
            return parser.scanner.expected("`,` or `}`");
        }
        items.push(item(parser)?);
    }
    Ok(Term::all(items))
}
