//! HyTech: declarations, automata and a script over regions.

mod automaton;
mod macros;
mod script;

use std::path::Path;

use ahash::{AHashMap, AHashSet};
use polytick_ir::script::Script;
use polytick_ir::{Role, Span, Term, VarId};

use super::expression::{Clause, Parser};
use super::network::{Network, Numbering, declared_twice, unknown};
use super::scanner::{Dialect, Name, Scanner};
use super::{Analysis, Format, questions, regions};
use crate::diagnostics::fail;
use crate::{Outcome, Request};

pub(crate) const HYTECH: Format = Format { dialect: &DIALECT, read };

const DIALECT: Dialect = Dialect {
    line_comments: &["--"],
    block_comments: false,
    name_marks: b"",
    juxtaposition: Some(&[
        "and", "do", "endhide", "endreach", "goto", "or", "sync", "then", "using", "wait", "weakeq",
        "weakge", "weakle",
    ]),
    and_binds_tighter: true,
};

const TYPES: [&str; 7] = ["analog", "stopwatch", "integrator", "clock", "discrete", "parameter", "region"];
/// What scripts call their initial region, which counts where they run no search.
const INITIAL_REGIONS: [&str; 2] = ["init", "init_reg"];

#[derive(Default)]
struct Declarations {
    variables: AHashMap<String, VarId>,
    /// The variables whose rate the locations give.
    analog: AHashSet<VarId>,
    regions: Numbering,
    automata: Numbering,
    statement_count: usize,
}

fn read(path: &Path, request: &Request, network: &mut Network) -> Outcome<Analysis> {
    if request.config.is_some() {
        return fail(Span::default(), "`--config` does not apply to a HyTech model");
    }
    let (text, whole) = network.open(path)?;
    let expansion = macros::expand(&text, whole)?;
    let scanner = &mut Scanner::anchored(&DIALECT, &expansion.text, whole, &expansion.anchors);
    let mut declared = Declarations::default();
    let (mut starts, mut statements) = (Vec::new(), Vec::new());
    while scanner.peek().is_some() {
        if scanner.eat_word("var") {
            declared.read(scanner, network)?;
        } else if scanner.eat_word("automaton") {
            let name = scanner.name("the name of the automaton")?;
            declared.automata.declare("automaton", name)?;
            starts.push(automaton::read(name, &declared, scanner, network)?);
        } else {
            statements.push(Parser::new(scanner, network, &mut declared, Clause::State).statement()?);
        }
    }
    if starts.is_empty() {
        return super::no_automaton(path);
    }
    let requested = network.read_requested(request, &DIALECT, |scanner, network| {
        let region = Parser::new(scanner, network, &mut declared, Clause::State).condition()?;
        let refused = || fail(region.span, "only conditions on locations and variables can stand here");
        regions::condition_of(&region).map_or_else(refused, Ok)
    })?;
    let named_start = INITIAL_REGIONS.iter().find_map(|name| declared.regions.get(name));
    let script = Script { names: declared.regions.names, statements };
    let questions = questions::find(&script);
    let named_start = named_start.and_then(|at| questions.conditions[at]).filter(|start| !start.is_false());
    let initial = questions.initial.or(named_start).unwrap_or_else(|| Term::all(starts));
    let script = Some(script).filter(|script| !script.statements.is_empty());
    Ok(Analysis { initial, forbidden: questions.forbidden, script, requested })
}

impl Declarations {
    fn variable(&self, name: Name) -> Outcome<VarId> {
        let known = || self.variables.keys().chain(&self.regions.names);
        self.variables.get(name.text).map_or_else(|| unknown("variable", name, known()), |id| Ok(*id))
    }

    /// Reads the lists `names: type;` that follow `var`.
    fn read(&mut self, scanner: &mut Scanner, network: &mut Network) -> Outcome<()> {
        loop {
            let names = scanner.names("a name")?;
            scanner.expect(":")?;
            let ty = scanner.name("a type")?;
            if !TYPES.contains(&ty.text) {
                return unknown("type", ty, TYPES);
            }
            scanner.expect(";")?;
            names.into_iter().try_for_each(|name| self.declare(name, ty.text, network))?;
            let mut ahead = scanner.clone();
            ahead.any_token();
            if ahead.eat(":=") || !(ahead.eat(",") || ahead.eat(":")) {
                return Ok(());
            }
        }
    }

    fn declare(&mut self, name: Name, ty: &str, network: &mut Network) -> Outcome<()> {
        if self.variables.contains_key(name.text) || self.regions.get(name.text).is_some() {
            return declared_twice("name", name);
        }
        let role = match ty {
            "region" => return self.regions.declare("region", name).map(drop),
            "parameter" => Role::Constant,
            "discrete" => Role::State,
            _ => Role::Analog,
        };
        let id = network.declare(name, None, role);
        self.variables.insert(name.text.into(), id);
        if ty == "clock" {
            network.clocks.push(id);
        } else if role == Role::Analog {
            self.analog.insert(id);
        }
        Ok(())
    }
}
