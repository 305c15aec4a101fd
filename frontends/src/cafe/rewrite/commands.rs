//! The `red` commands of a file, evaluated.

use std::path::Path;
use std::sync::Arc;

use polytick_ir::{Remark, Sources};

use super::{Halt, Mode, Rewriter};
use crate::cafe::read::{Passage, read};
use crate::{Diagnostics, file, limits};

/// One `red` command with its result.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reduction {
    /// The term to reduce.
    pub term: String,
    /// Its normal form.
    pub value: String,
    /// The least sort of that.
    pub sort: String,
}

/// What the `red` commands of a file give.
#[derive(Clone, Debug, Default)]
pub struct Reductions {
    /// In the order of the text.
    pub results: Vec<Reduction>,
    /// What the file has that is ignored or may mislead, each with its place.
    pub warnings: Vec<String>,
}

/// Evaluates the `red` commands of a file, and of those that it reads.
pub fn reductions(path: &Path) -> Result<Reductions, Diagnostics> {
    let text = file::read(path).map_err(Diagnostics::unplaced)?;
    let mut sources = Sources::default();
    let evaluated =
        read(&path.display().to_string(), &text, path.parent(), &mut sources).and_then(|specification| {
            let mut results = Vec::new();
            for passages in specification.passages.chunk_by(|a, b| Arc::ptr_eq(&a.module, &b.module)) {
                let mut rewriter = Rewriter::new((*passages[0].module).clone(), Mode::Values);
                for passage in passages {
                    results.push(evaluate(&mut rewriter, passage, &sources)?);
                }
            }
            let warnings =
                specification.warnings.iter().map(|it| sources.describe(it.span, &it.message)).collect();
            Ok(Reductions { results, warnings })
        });
    evaluated.map_err(|error| Diagnostics { sources, errors: vec![error] })
}

fn evaluate(rewriter: &mut Rewriter, passage: &Passage, sources: &Sources) -> Result<Reduction, Remark> {
    let term = rewriter.store.import(&passage.term);
    let value = rewriter.reduce(term).map_err(|halt| {
        let place = sources.locate(rewriter.latest).filter(|_| halt != Halt::Number);
        let hint = place.map(|place| format!("; the last equation that it tried is at {place}"));
        Remark::new(passage.span, format!("{halt}{}", hint.unwrap_or_default()))
    })?;
    let store = &rewriter.store;
    if store[value].size > limits::RESULT_SYMBOLS {
        let message = format!("the result has more than {} symbols", limits::RESULT_SYMBOLS);
        return Err(Remark::new(passage.span, message));
    }
    let sort = store.module.sort(store[value].sort).name.clone();
    Ok(Reduction { term: store.module.print(&passage.term), value: store.print(value), sort })
}
