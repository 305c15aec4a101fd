//! CSP-OZ-DC: classes of processes, data and timing, lowered to phase event automata that step together.

mod lexer;
mod lower;
mod parser;
mod syntax;

use std::path::Path;

use polytick_ir::{Remark, Span, System};

use self::lower::Asked;
use self::parser::Parser;
use crate::{Diagnostics, Model, Outcome, Request, file};

/// Reads a specification from its text. `name` is the path that messages show.
pub fn load_cod(name: &str, text: &str, request: &Request) -> Result<Model, Diagnostics> {
    let options = [
        ("--lemmas", request.lemmas.is_some()),
        ("--init", request.init.is_some()),
        ("--config", request.config.is_some()),
    ];
    if let Some((option, _)) = options.into_iter().find(|(_, given)| *given) {
        return Err(Diagnostics::unplaced(format!("`{option}` does not apply to CSP-OZ-DC")));
    }
    let stem = Path::new(name).file_stem().unwrap_or_default();
    let mut system = System { name: stem.to_string_lossy().into_owned(), ..System::default() };
    match read(&mut system, name, text, request) {
        Ok(()) => Ok(Model::of(system)),
        Err(error) => Err(Diagnostics { sources: system.sources, errors: vec![error] }),
    }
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
