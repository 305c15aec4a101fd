//! `polytick export`.

use std::fs;

use polytick::frontends::Diagnostics;
use polytick::ir::{Claim, Num, System};
use polytick::maude::{self, Dialect};
use polytick::verify::{self, StepSize};

use super::arguments::{Export, Format, Sampling};
use super::subject::Subject;
use super::{Context, console, unwritable};

pub fn run(options: Export, context: &Context) -> Result<u8, Diagnostics> {
    if context.json {
        return Err(Diagnostics::unplaced("`--json` does not apply to `export`"));
    }
    let subject = Subject::load(&options.model)?;
    if options.model.properties.is_empty() && !matches!(options.to, Format::Dot) {
        let is_temporal = |claim: &Claim| matches!(claim, Claim::Temporal(it) if it.as_lemma().is_none());
        for property in subject.system.properties.iter().filter(|property| is_temporal(&property.claim)) {
            console::warn(format!("`{}` is left out, since it is temporal", property.name));
        }
    }
    let text = match options.to {
        Format::Chc => horn_clauses(subject, &options, context),
        Format::Dot if options.sampling.step.is_some() || options.sampling.before.is_some() => {
            Err(Diagnostics::unplaced("a drawing takes no `--step` or `--before`"))
        }
        Format::Dot => Ok(polytick::dot::draw(&subject.system)),
        Format::Rtmaude => modules(&subject, &options, Dialect::RealTime),
        Format::Maude => modules(&subject, &options, Dialect::Maude),
    }?;
    match &options.output {
        Some(path) => fs::write(path, text).map_err(|why| unwritable(path, why))?,
        None => console::print(&text)?,
    }
    Ok(0)
}

fn horn_clauses(mut subject: Subject, options: &Export, context: &Context) -> Result<String, Diagnostics> {
    if options.sampling.step.is_some() || options.sampling.before.is_some() {
        return Err(Diagnostics::unplaced(
            "Horn clauses are in dense time, and take no `--step` or `--before`",
        ));
    }
    let asked = &options.model.properties;
    // One answer stands for all properties, and a witness is good news where a violation is bad.
    let is_left_out = |claim: &Claim| asked.is_empty() && matches!(claim, Claim::Reachable(_));
    for query in subject.system.properties.extract_if(.., |property| is_left_out(&property.claim)) {
        console::warn(format!("`{0}` is left out; export it alone with `--property {0}`", query.name));
    }
    verify::horn_clauses(&subject.system, asked, &context.budget).map_err(|why| subject.error(why))
}

fn modules(subject: &Subject, options: &Export, dialect: Dialect) -> Result<String, Diagnostics> {
    let Sampling { step, before } = &options.sampling;
    let step = match step {
        None => Num::ONE,
        Some(StepSize::Fixed(step)) => step.clone(),
        Some(StepSize::Max) => {
            return Err(Diagnostics::unplaced("Maude needs a number for `--step`, not `max`"));
        }
    };
    let export = verify::validate_bound(&subject.system, before.as_ref())
        .and_then(|()| verify::selected_of_states(&subject.system, &options.model.properties))
        .and_then(|properties| {
            let system = System { properties, ..subject.system.clone() };
            maude::export(&system, &maude::Options { dialect, step, before: before.clone() })
        })
        .map_err(|why| subject.error(why))?;
    if before.is_some() && !subject.system.is_timed() {
        console::warn("the model is untimed, so `--before` bounds nothing");
    }
    for warning in &export.warnings {
        console::warn(subject.describe(warning));
    }
    Ok(export.text)
}
