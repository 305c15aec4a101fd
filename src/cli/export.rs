//! `polytick export`.

use std::fs;

use polytick::frontends::Diagnostics;
use polytick::ir::Claim;
use polytick::verify;

use super::arguments::{Export, Format};
use super::subject::Subject;
use super::{Context, console, unwritable};

pub fn run(options: Export, context: &Context) -> Result<u8, Diagnostics> {
    if context.json {
        return Err(Diagnostics::unplaced("`--json` does not apply to `export`"));
    }
    let mut subject = Subject::load(&options.model, Default::default())?;
    let asked = &options.model.properties;
    // One answer stands for all properties, and a witness is good news where a violation is bad.
    let is_left_out = |claim: &Claim| asked.is_empty() && matches!(claim, Claim::Reachable(_));
    for query in subject.system.properties.extract_if(.., |property| is_left_out(&property.claim)) {
        console::warn(format!("`{0}` is left out; export it alone with `--property {0}`", query.name));
    }
    let text = match options.to {
        Format::Chc => verify::horn_clauses(&subject.system, asked, &context.budget),
    };
    let text = text.map_err(|why| subject.error(why))?;
    match &options.output {
        Some(path) => fs::write(path, text).map_err(|why| unwritable(path, why))?,
        None => console::print(&text)?,
    }
    Ok(0)
}
