//! PHAVer: constants, automata, compositions and commands, in the order in which they are written.

mod automaton;
mod commands;
mod patterns;

use std::path::Path;

use ahash::{AHashMap, AHashSet};
use polytick_ir::script::{Direction, Operation, Region, Script, Statement};
use polytick_ir::{Role, Span, Term, VarId};

use super::expression::{Clause, Meaning, Parser, Scope};
use super::linear::{Linear, Symbol};
use super::network::{Network, Numbering, unknown};
use super::scanner::{Dialect, Name, Scanner};
use super::{Analysis, Format, questions};
use crate::diagnostics::fail;
use crate::{Outcome, Request};

pub(crate) const PHAVER: Format = Format { dialect: &DIALECT, read };

const DIALECT: Dialect = Dialect {
    line_comments: &["//", "--"],
    block_comments: true,
    name_marks: b"$?~",
    juxtaposition: None,
    and_binds_tighter: false,
};

/// An automaton or a composition.
#[derive(Clone)]
struct Composite {
    /// The machines, in the order in which product locations name them.
    parts: Vec<usize>,
    variables: AHashMap<String, VarId>,
    initial: Region,
    direction: Direction,
}

/// The names that a condition may read.
struct Names<'a> {
    variables: &'a AHashMap<String, VarId>,
    constants: &'a AHashMap<String, Constant>,
}

struct Constant {
    id: VarId,
    value: Linear,
}

#[derive(Default)]
struct Reader {
    constants: AHashMap<String, Constant>,
    /// Automata share the variables that they call by one name.
    variables: AHashMap<String, VarId>,
    controlled: AHashSet<VarId>,
    composites: AHashMap<String, Composite>,
    /// The composite that a search is run on, or else the last one.
    subject: Option<Composite>,
    is_searched: bool,
    /// The automata and compositions that are no part of the subject.
    left_out: AHashSet<String>,
    regions: Numbering,
    statements: Vec<Statement>,
    command_count: usize,
}

impl Scope for Names<'_> {
    type Truth = Term;

    fn meaning(&self, name: Name, _: Clause) -> Outcome<Meaning> {
        if let Some(id) = self.variables.get(name.text) {
            return Ok(Meaning::Variable(*id));
        }
        match self.constants.get(name.text) {
            Some(constant) => Ok(Meaning::Value(constant.value.clone())),
            None => unknown("name", name, self.variables.keys().chain(self.constants.keys())),
        }
    }
}

fn read(path: &Path, request: &Request, network: &mut Network) -> Outcome<Analysis> {
    let mut texts = vec![network.open(path)?];
    let mut reader = Reader::default();
    reader.read(&texts[0], network)?;
    let sibling = Some(path.with_extension("cfg"))
        .filter(|sibling| !reader.is_searched && crate::file::exists(sibling));
    if let Some(config) = request.config.as_ref().or(sibling.as_ref()) {
        texts.push(network.open(config)?);
        reader.read(&texts[1], network)?;
    }
    // Which automata count is known only at the end, and the others must leave no variable behind.
    let parts: AHashSet<_> = reader.subject.iter().flat_map(|subject| &subject.parts).collect();
    let unused = network.machines.iter().enumerate().filter(|(at, _)| !parts.contains(at));
    let left_out: AHashSet<_> = unused.map(|(_, machine)| machine.name.clone()).collect();
    if !left_out.is_empty() {
        *network = network.blank();
        reader = Reader { left_out, ..Reader::default() };
        texts.iter().try_for_each(|text| reader.read(text, network))?;
    }
    reader.finish(path, request, network)
}

impl Reader {
    fn read(&mut self, (text, whole): &(impl AsRef<str>, Span), network: &mut Network) -> Outcome<()> {
        let scanner = &mut Scanner::new(&DIALECT, text.as_ref(), *whole);
        while scanner.peek().is_some() {
            if scanner.eat_word("automaton") {
                self.automaton(scanner, network)?;
            } else {
                self.command(scanner, network)?;
                scanner.expect(";")?;
            }
        }
        Ok(())
    }

    /// Reads what follows `name :=`. A constant may be defined again, for the text that follows.
    fn constant(&mut self, name: Name, scanner: &mut Scanner, network: &mut Network) -> Outcome<()> {
        let names = &mut Names { variables: &AHashMap::new(), constants: &self.constants };
        let written = Parser::new(scanner, network, names, Clause::State).linear()?;
        let id = self.constants.get(name.text).map(|earlier| earlier.id).unwrap_or_else(|| {
            let id = network.declare(name, None, Role::Constant);
            network.system.variables[id.index()].initial = Some(written.term().into());
            id
        });
        let value = match network.overrides.of(network.system.variable(id)) {
            Some(Some(number)) => number.into(),
            Some(None) => Symbol::Value(id).into(),
            None => written,
        };
        self.constants.insert(name.text.into(), Constant { id, value });
        Ok(())
    }

    fn define(&mut self, name: Name, composite: Composite) {
        if !self.is_searched {
            self.subject = Some(composite.clone());
        }
        self.composites.insert(name.text.into(), composite);
    }

    /// Reads `pattern & condition`, once or with commas between.
    fn states(&self, of: &Composite, scanner: &mut Scanner, network: &mut Network) -> Outcome<Term> {
        let mut sets = Vec::new();
        while sets.is_empty() || scanner.eat(",") {
            let machines: Vec<_> = of.parts.iter().map(|at| &network.machines[*at]).collect();
            let locations = patterns::matching(scanner.name("a location")?, &machines)?;
            scanner.expect("&")?;
            sets.push(locations & self.condition(of, scanner, network)?);
        }
        Ok(Term::any(sets))
    }

    fn condition(&self, of: &Composite, scanner: &mut Scanner, network: &mut Network) -> Outcome<Term> {
        let names = &mut Names { variables: &of.variables, constants: &self.constants };
        Parser::new(scanner, network, names, Clause::State).condition()
    }

    fn finish(mut self, path: &Path, request: &Request, network: &mut Network) -> Outcome<Analysis> {
        let Some(subject) = self.subject.take() else { return super::no_automaton(path) };
        let requested = network.read_requested(request, &DIALECT, |scanner, network| {
            let mut ahead = scanner.clone();
            let is_pattern = ahead.name("").is_ok_and(|name| !["true", "false"].contains(&name.text));
            let rule = if is_pattern && ahead.eat("&") { Reader::states } else { Reader::condition };
            rule(&self, &subject, scanner, network)
        })?;
        let is_input =
            |id: &&VarId| !self.controlled.contains(id) && network.system.variable(**id).role == Role::Analog;
        let mut inputs: Vec<_> = subject.variables.values().filter(is_input).copied().collect();
        inputs.sort_unstable();
        network.inputs = inputs;
        let script = Script { names: self.regions.names, statements: self.statements };
        let questions = questions::find(&script);
        let initial = match (questions.initial, subject.initial.operation) {
            (Some(initial), _) | (None, Operation::Predicate(initial)) => initial,
            _ => return fail(subject.initial.span, "the initial states must be given by a condition"),
        };
        let script = questions.asks_more.then_some(script);
        Ok(Analysis { initial, forbidden: questions.forbidden, script, requested })
    }
}
