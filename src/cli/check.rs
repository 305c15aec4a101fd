//! `polytick check`.

use std::num::NonZeroUsize;
use std::thread::available_parallelism;

use polytick::frontends::Diagnostics;
use polytick::ir::Trace;
use polytick::verify::{self, Outcome, Settings};

use super::arguments::Check;
use super::subject::Subject;
use super::{Context, console, json, progress, text};

pub fn run(options: Check, context: &Context) -> Result<u8, Diagnostics> {
    let subject = Subject::load(&options.model, Default::default())?;
    let settings = Settings {
        properties: options.model.properties,
        engine: options.engine.into(),
        step: options.sampling.step,
        before: options.sampling.before,
        reduce: !options.no_reduce,
        certify: false,
        solutions: options.solutions,
        threads: options.threads.or_else(|| available_parallelism().ok()).unwrap_or(NonZeroUsize::MIN),
        budget: context.budget.clone(),
    };
    let mut shown = Shown::default();
    let mut written = Ok(());
    let report = progress::show_during(&context.budget, |progress| {
        verify::check(&subject.system, &settings, &mut |outcome| {
            if !context.json && written.is_ok() {
                written = progress.suspend(|| console::print(&shown.new_evidence(&subject, outcome)));
            }
        })
    });
    let report = report.map_err(|why| subject.error(why))?;
    written?;
    for warning in &report.warnings {
        console::warn(subject.describe(warning));
    }
    if context.json {
        json::print(&subject, &report, ())?;
    } else {
        let evidence: String =
            report.outcomes.iter().map(|outcome| shown.new_evidence(&subject, outcome)).collect();
        console::print(
            &(evidence + &text::verdicts(&subject, &report.outcomes) + &text::work(&report.stats)),
        )?;
    }
    Ok(report.exit_status())
}

/// The traces that have been printed, each with the name of its property.
#[derive(Default)]
struct Shown(Vec<(String, Trace)>);

impl Shown {
    fn new_evidence(&mut self, subject: &Subject, outcome: &Outcome) -> String {
        let mut evidence = String::new();
        for (position, trace) in outcome.traces.iter().enumerate() {
            if !self.0.iter().any(|(property, shown)| *property == outcome.property && shown == trace) {
                self.0.push((outcome.property.clone(), trace.clone()));
                evidence += &text::evidence(subject, outcome, position);
            }
        }
        evidence
    }
}
