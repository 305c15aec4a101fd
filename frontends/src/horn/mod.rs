//! Linear Horn clauses in the SMT-LIB of CHC-COMP. The text becomes S-expressions, each assertion a
//! clause, and the clauses a system whose runs are their derivations.

mod clause;
mod equations;
mod formula;
mod lower;
mod operators;
mod script;
mod sexpr;

use std::path::Path;

use polytick_ir::System;

use crate::{Diagnostics, Model, Request, file};

/// Reads Horn clauses from their text, as a system with the property `query`, which holds exactly if
/// the clauses are satisfiable. `name` is the path that messages show.
pub fn load_horn(name: &str, text: &str, request: &Request) -> Result<Model, Diagnostics> {
    request.refuse(&["--set", "--any", "--invariant", "--lemmas", "--init", "--config"], "Horn clauses")?;
    let stem = Path::new(name).file_stem().unwrap_or_default();
    let mut system = System { name: stem.to_string_lossy().into_owned(), ..System::default() };
    let whole = file::register(&mut system.sources, name, text).map_err(Diagnostics::unplaced)?;
    let text = system.sources.get(whole).map(|source| source.text.clone()).unwrap_or_default();
    let lowered = sexpr::parse(&text, whole).and_then(|commands| {
        script::read(&commands, whole).map(|problem| lower::lower(&problem, &mut system))
    });
    match lowered {
        Ok(()) => Ok(Model::of(system)),
        Err(error) => Err(Diagnostics { sources: system.sources, errors: vec![error] }),
    }
}
