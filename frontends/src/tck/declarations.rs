//! The declarations of a file, with every process, location and event resolved.

use ahash::AHashMap;
use polytick_ir::{Span, unknown_name};

use super::Text;
use super::program::{self, Expression, Statement};
use crate::diagnostics::fail;
use crate::{Outcome, limits};

const KEYWORDS: [&str; 8] = ["system", "process", "event", "clock", "int", "location", "edge", "sync"];

#[derive(Default)]
pub(super) struct Network<'a> {
    pub events: Vec<&'a str>,
    pub variables: Vec<Declared<'a>>,
    pub processes: Vec<Process<'a>>,
    pub syncs: Vec<Sync>,
}

/// An integer or a clock, or an array of either.
pub(super) struct Declared<'a> {
    pub name: Text<'a>,
    pub size: usize,
    /// The least and the greatest value of an integer.
    pub range: Option<(i64, i64)>,
    pub initial: i64,
}

pub(super) struct Process<'a> {
    pub name: Text<'a>,
    pub locations: Vec<Location<'a>>,
    pub edges: Vec<Edge>,
    location_names: Names<'a>,
}

#[derive(Default)]
pub(super) struct Location<'a> {
    pub name: &'a str,
    pub is_initial: bool,
    pub is_committed: bool,
    pub is_urgent: bool,
    pub labels: Vec<&'a str>,
    pub invariants: Vec<Expression>,
}

pub(super) struct Edge {
    pub source: usize,
    pub target: usize,
    pub event: usize,
    pub guards: Vec<Expression>,
    pub statements: Vec<Statement>,
    pub span: Span,
}

pub(super) struct Sync {
    pub parties: Vec<Party>,
    pub span: Span,
}

/// `process@event` in a `sync`.
pub(super) struct Party {
    pub process: usize,
    pub event: usize,
    pub is_weak: bool,
}

/// The names of one kind, by their positions.
#[derive(Default)]
struct Names<'a>(AHashMap<&'a str, usize>);

impl<'a> Names<'a> {
    fn add(&mut self, kind: &str, name: Text<'a>) -> Outcome<()> {
        let position = self.0.len();
        match self.0.insert(name.text, position) {
            Some(_) => fail(name.span, format!("{kind} `{}` is declared twice", name.text)),
            None => Ok(()),
        }
    }

    fn find(&self, kind: &str, name: Text) -> Outcome<usize> {
        match self.0.get(name.text) {
            Some(position) => Ok(*position),
            None => fail(name.span, unknown_name(kind, name.text, self.0.keys().copied())),
        }
    }
}

struct Reader<'a> {
    rest: Text<'a>,
    network: Network<'a>,
    events: Names<'a>,
    variables: Names<'a>,
    processes: Names<'a>,
}

pub(super) fn read(text: Text) -> Outcome<Network> {
    let [events, variables, processes] = Default::default();
    let mut reader = Reader { rest: text, network: Network::default(), events, variables, processes };
    reader.skip_lines();
    let first = reader.rest;
    if reader.rest.word()?.text != "system" {
        return Err(first.expected("`system:NAME` as the first declaration"));
    }
    reader.field("the name of the system")?;
    reader.attributes(&[])?;
    while !reader.rest.text.is_empty() {
        reader.declaration()?;
    }
    if reader.network.processes.is_empty() {
        return fail(reader.rest.span, "the system has no process");
    }
    Ok(reader.network)
}

impl<'a> Reader<'a> {
    fn skip_blanks(&mut self) {
        self.rest.take_while(|c| c.is_whitespace() && !is_line_break(c));
    }

    fn skip_lines(&mut self) {
        self.rest.take_while(char::is_whitespace);
        while self.rest.eat("#") {
            self.rest.take_while(|c| !is_line_break(c));
            self.rest.take_while(char::is_whitespace);
        }
    }

    fn eat(&mut self, sign: &str) -> bool {
        self.skip_blanks();
        self.rest.eat(sign)
    }

    fn expect(&mut self, sign: &str, before: &str) -> Outcome<()> {
        if self.eat(sign) { Ok(()) } else { Err(self.rest.expected(&format!("`{sign}` and {before}"))) }
    }

    fn name(&mut self, what: &str) -> Outcome<Text<'a>> {
        self.skip_blanks();
        if !self.rest.text.starts_with(|c| c == '_' || unicode_ident::is_xid_start(c)) {
            return Err(self.rest.expected(what));
        }
        self.rest.word()
    }

    fn field(&mut self, what: &str) -> Outcome<Text<'a>> {
        self.expect(":", what)?;
        self.name(what)
    }

    fn number(&mut self, what: &str) -> Outcome<(i64, Span)> {
        self.expect(":", what)?;
        self.skip_blanks();
        let start = self.rest;
        let number = self.rest.take_while(|c| c.is_ascii_digit() || matches!(c, '+' | '-'));
        let value =
            number.text.parse().map_err(|_| start.expected(&format!("{what}, an integer of 64 bits")))?;
        Ok((value, number.span))
    }

    fn process(&mut self) -> Outcome<usize> {
        let name = self.field("a process")?;
        self.processes.find("process", name)
    }

    /// The attributes, which must be among those known, and the end of the declaration.
    fn attributes(&mut self, known: &[&str]) -> Outcome<Vec<(Text<'a>, Text<'a>)>> {
        let mut attributes = Vec::new();
        if self.eat("{") {
            self.skip_lines();
            while !self.eat("}") {
                if !attributes.is_empty() && !self.eat(":") {
                    return Err(self.rest.expected("`}` or `:`"));
                }
                self.skip_lines();
                let key = self.name("an attribute or `}`")?;
                if !known.contains(&key.text) {
                    return fail(key.span, unknown_name("attribute", key.text, known.iter().copied()));
                }
                self.expect(":", "the value of the attribute, which may be empty")?;
                attributes.push((key, self.rest.take_while(|c| !":{}#".contains(c)).trim()));
                self.skip_lines();
            }
        }
        self.skip_blanks();
        if self.rest.text.starts_with(|c| c != '#' && !is_line_break(c)) {
            return Err(self.rest.expected("the end of the line"));
        }
        self.skip_lines();
        Ok(attributes)
    }

    fn declaration(&mut self) -> Outcome<()> {
        let keyword = self.name("a declaration")?;
        match keyword.text {
            "system" => return fail(keyword.span, "a file declares only one system"),
            "location" => return self.location(),
            "edge" => return self.edge(keyword.span),
            "sync" => self.sync(keyword.span)?,
            "clock" | "int" => self.variable(keyword.text == "int")?,
            "event" => {
                let name = self.field("the name of the event")?;
                self.events.add("event", name)?;
                self.network.events.push(name.text);
            }
            "process" => {
                let name = self.field("the name of the process")?;
                self.processes.add("process", name)?;
                if self.network.processes.len() == limits::AUTOMATA {
                    return fail(name.span, format!("more processes than the limit of {}", limits::AUTOMATA));
                }
                let (locations, edges, location_names) = Default::default();
                self.network.processes.push(Process { name, locations, edges, location_names });
            }
            other => return fail(keyword.span, unknown_name("declaration", other, KEYWORDS)),
        }
        self.attributes(&[]).map(drop)
    }

    fn variable(&mut self, is_integer: bool) -> Outcome<()> {
        let (size, span) = self.number("the size")?;
        let size = program::array_size(Some(size), span)?;
        let (mut range, mut initial) = (None, 0);
        if is_integer {
            let (low, high) = (self.number("the least value")?.0, self.number("the greatest value")?.0);
            let (value, span) = self.number("the initial value")?;
            if !(low..=high).contains(&value) {
                return fail(span, format!("the initial value is not between {low} and {high}"));
            }
            (range, initial) = (Some((low, high)), value);
        }
        let name = self.field("the name of the variable")?;
        self.variables.add("variable", name)?;
        self.network.variables.push(Declared { name, size, range, initial });
        Ok(())
    }

    fn location(&mut self) -> Outcome<()> {
        let (process, name) = (self.process()?, self.field("the name of the location")?);
        let mut location = Location { name: name.text, ..Location::default() };
        for (key, value) in self.attributes(&["initial", "committed", "urgent", "labels", "invariant"])? {
            match key.text {
                "invariant" if value.text.is_empty() => {}
                "invariant" => location.invariants.push(program::condition(value)?),
                "labels" => {
                    location.labels.extend(value.text.split(',').map(str::trim).filter(|it| !it.is_empty()))
                }
                flag if !value.text.is_empty() => {
                    return fail(value.span, format!("`{flag}` takes no value"));
                }
                "initial" => location.is_initial = true,
                "committed" => location.is_committed = true,
                _ => location.is_urgent = true,
            }
        }
        let process = &mut self.network.processes[process];
        process.locations.push(location);
        process.location_names.add("location", name)
    }

    fn edge(&mut self, start: Span) -> Outcome<()> {
        let process = self.process()?;
        let (source, target) = (self.field("the source location")?, self.field("the target location")?);
        let event = self.field("an event")?;
        let names = &self.network.processes[process].location_names;
        let mut edge = Edge {
            source: names.find("location", source)?,
            target: names.find("location", target)?,
            event: self.events.find("event", event)?,
            guards: Vec::new(),
            statements: Vec::new(),
            span: start.to(event.span),
        };
        for (key, value) in self.attributes(&["provided", "do"])? {
            match key.text {
                _ if value.text.is_empty() => {}
                "provided" => edge.guards.push(program::condition(value)?),
                _ => edge.statements.extend(program::statements(value)?),
            }
        }
        self.network.processes[process].edges.push(edge);
        Ok(())
    }

    fn sync(&mut self, start: Span) -> Outcome<()> {
        let mut sync = Sync { parties: Vec::new(), span: start };
        while sync.parties.is_empty() || self.rest.text.starts_with(':') {
            let name = self.field("a process")?;
            let process = self.processes.find("process", name)?;
            if sync.parties.iter().any(|party| party.process == process) {
                return fail(name.span, format!("`{}` is named twice in this `sync`", name.text));
            }
            self.expect("@", "an event")?;
            let event = self.name("an event")?;
            sync.span = start.to(event.span);
            sync.parties.push(Party {
                process,
                event: self.events.find("event", event)?,
                is_weak: self.eat("?"),
            });
            self.skip_blanks();
        }
        self.network.syncs.push(sync);
        Ok(())
    }
}

fn is_line_break(c: char) -> bool {
    matches!(c, '\n' | '\r')
}
