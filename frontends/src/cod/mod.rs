//! CSP-OZ-DC: classes of processes, data and timing, lowered to phase event automata that step together.

mod lexer;
mod lower;
mod parser;
mod syntax;

use polytick_ir::{Remark, Span, System};

use self::lower::Asked;
use self::parser::Parser;
use crate::{Diagnostics, Model, Outcome, Request, file};

/// Reads a specification from its text. `name` is the path that messages show.
pub fn load_cod(name: &str, text: &str, request: &Request) -> Result<Model, Diagnostics> {
    request.refuse(&["--lemmas", "--init", "--config"], "CSP-OZ-DC")?;
    Model::read(name, |system| read(system, name, text, request))
}

fn read(system: &mut System, name: &str, text: &str, request: &Request) -> Outcome<()> {
    let mut parser = |name: &str, text: &str| {
        let whole = file::register(&mut system.sources, name, text)
            .map_err(|why| Remark::new(Span::default(), why))?;
        lexer::tokenize(system.sources.get(whole).map_or("", |source| &source.text), whole.file)
            .map(Parser::new)
    };
    let specification = parser(name, text)?.specification()?;
    let mut asked = Asked::default();
    for (constant, value) in &request.set {
        asked
            .overrides
            .push((constant.clone(), Some(parser(&format!("--set {constant}"), value)?.lone_expression()?)));
    }
    asked.overrides.extend(request.any.iter().map(|constant| (constant.clone(), None)));
    for candidate in &request.invariants {
        asked.invariants.push(parser("--invariant", candidate)?.lone_expression()?);
    }
    lower::lower(&specification, &asked, system)
}
