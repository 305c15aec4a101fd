//! `polytick simulate` on a CafeOBJ file that has `red` commands.

use polytick::frontends::Diagnostics;
use polytick::frontends::cafe::{Reduction, Reductions, reductions};
use polytick::record::SCHEMA;
use serde_json::json;

use super::arguments::Simulate;
use super::{Context, console};

/// Evaluates the commands unless there are none or an option asks for a run. Tells whether it did.
pub fn run(options: &Simulate, context: &Context) -> Result<bool, Diagnostics> {
    let path = &options.model.model;
    if options.asks_for_a_run() || !path.extension().is_some_and(|it| it.eq_ignore_ascii_case("cafe")) {
        return Ok(false);
    }
    let Reductions { results, warnings } = reductions(path)?;
    if results.is_empty() {
        return Ok(false);
    }
    warnings.iter().for_each(console::warn);
    let text = if context.json {
        let entry = |Reduction { term, value, sort }| json!({ "term": term, "value": value, "sort": sort });
        let reductions: Vec<_> = results.into_iter().map(entry).collect();
        let model = path.display().to_string();
        format!(
            "{:#}\n",
            json!({ "schema": SCHEMA, "model": model, "warnings": warnings, "reductions": reductions })
        )
    } else {
        results.iter().map(|Reduction { term, value, sort }| format!("{term} = {value} : {sort}\n")).collect()
    };
    console::print(&text).map(|()| true)
}
