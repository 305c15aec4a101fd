//! `polytick replay`.

use std::time::Instant;

use polytick::frontends::Diagnostics;
use polytick::ir::{Remark, Span};
use polytick::record::{Recording, table};
use polytick::verify::{Outcome, Report, findings, selected};

use super::arguments::Replay;
use super::report::{marked_run, of_runs};
use super::subject::{Subject, read_recording};
use super::{Context, UNDECIDED, console, json, text};

pub fn run(options: Replay, context: &Context) -> Result<u8, Diagnostics> {
    let started = Instant::now();
    let Recording { inputs, runs } = read_recording(&options.trace)?;
    let model = &options.model;
    let asks_anew = !model.properties.is_empty() || model.has_candidates();
    let claimed =
        runs.iter().map(|run| run.property.clone()).collect::<Option<Vec<_>>>().filter(|_| !asks_anew);
    let subject = Subject::load_for(model, claimed.as_ref().unwrap_or(&model.properties), inputs)?;
    let error = |why| subject.error(why);
    let (mut report, mut shown) = (Report::default(), String::new());
    let (mut is_complete, mut pictures) = (true, Vec::new());
    options.report.probe()?;
    for (number, run) in (1..).zip(&runs) {
        let name = match &run.property {
            Some(property) => format!("trace {number} ({property})"),
            None => format!("trace {number}"),
        };
        if let Err(limit) = context.budget.check() {
            report.warnings.push(Remark::new(Span::default(), format!("{limit} before {name}")));
            is_complete = false;
            break;
        }
        let trace = subject.notation().replay(&run.entries).map_err(|misfit| {
            error(Remark::new(misfit.span, format!("{name} does not fit the model: {misfit}")))
        })?;
        let claimed = run.property.as_ref().filter(|_| !asks_anew);
        let names = claimed.map_or(&model.properties[..], std::slice::from_ref);
        let properties = selected(&subject.system, names).map_err(error)?;
        let outcomes = findings(&subject.system, &trace, &properties, "replay").map_err(error)?;
        if let Some(claimed) =
            claimed.filter(|claimed| outcomes.iter().all(|found| found.property != **claimed))
        {
            let message = format!("{name} is a run of the model, but no longer decides `{claimed}`");
            report.warnings.push(Remark::new(Span::default(), message));
        }
        let steps = table(&subject.notation().outline(&trace), &text::landmarks(&outcomes));
        shown += &format!("Replayed {name}:\n{steps}\n");
        if options.report.path.is_some() {
            pictures.push(marked_run(&subject, &trace, format!("Replayed {name}"), &outcomes));
        }
        report.stats.states += run.entries.len() as u64;
        report.stats.transitions += trace.steps.len() as u64;
        outcomes.into_iter().for_each(|outcome| merge(&mut report.outcomes, outcome));
    }
    report.stats.seconds = started.elapsed().as_secs_f64();
    report.warnings.iter().for_each(console::warn);
    let status = report.exit_status();
    if context.json {
        json::print(&subject, &report, ())?;
    } else {
        let all_clear = if status == 0 && is_complete {
            "every step fits the model, and nothing is violated\n"
        } else {
            ""
        };
        console::print(&(shown + &text::verdicts(&subject, &report.outcomes) + all_clear))?;
    }
    options.report.write(|| of_runs(&subject, &report, text::work(&report.stats), pictures))?;
    Ok(if status == 0 && !is_complete { UNDECIDED } else { status })
}

/// Keeps one outcome for each property, with all its distinct traces.
fn merge(outcomes: &mut Vec<Outcome>, mut found: Outcome) {
    match outcomes.iter_mut().find(|known| known.property == found.property) {
        Some(known) => {
            found.traces.retain(|trace| !known.traces.contains(trace));
            known.traces.append(&mut found.traces);
        }
        None => outcomes.push(found),
    }
}
