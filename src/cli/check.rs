//! `polytick check`.

use polytick::frontends::Diagnostics;
use polytick::ir::Trace;
use polytick::record::Fields;
use polytick::verify::{self, Outcome, Settings};
use serde::Serialize;

use super::arguments::Check;
use super::subject::Subject;
use super::{Context, UNDECIDED, certificates, console, json, progress, text};

#[derive(Serialize)]
struct Extras {
    #[serde(skip_serializing_if = "Option::is_none")]
    output: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    certificates: Option<Fields>,
}

pub fn run(options: Check, context: &Context) -> Result<u8, Diagnostics> {
    let subject = Subject::load(&options.model, Default::default())?;
    let (system, folder) = (&subject.system, options.certificate.as_deref());
    folder.map(certificates::make_folder).transpose()?;
    let settings = Settings {
        certify: folder.is_some(),
        solutions: options.solutions,
        ..options.search.settings(options.model.properties, &context.budget)
    };
    let mut shown = Shown::default();
    let mut written = Ok(());
    let found = progress::show_during(&context.budget, |progress| {
        let mut show = |outcome: &Outcome| {
            if !context.json && written.is_ok() {
                written = progress.suspend(|| console::print(&shown.new_evidence(&subject, outcome)));
            }
        };
        match &subject.script {
            Some(script) => verify::check_with_script(system, script, subject.syntax(), &settings, &mut show)
                .map(|(report, transcript)| (report, Some(transcript))),
            None => verify::check(system, &settings, &mut show).map(|report| (report, None)),
        }
    });
    let (mut report, transcript) = found.map_err(|why| subject.error(why))?;
    written?;
    let certificates = folder.map(|folder| certificates::write(folder, system, &mut report)).transpose()?;
    let output = transcript.as_ref().map(|transcript| text::script_lines(&subject, transcript));
    let stopped = transcript.and_then(|transcript| transcript.stopped);
    let status = match report.exit_status() {
        0 if stopped.is_some() => UNDECIDED,
        status => status,
    };
    report.warnings.extend(stopped);
    report.warnings.iter().for_each(|warning| console::warn(subject.describe(warning)));
    if context.json {
        json::print(&subject, &report, Extras { output, certificates })?;
    } else {
        let mut all: String =
            report.outcomes.iter().map(|outcome| shown.new_evidence(&subject, outcome)).collect();
        all += &text::paragraph(&output.unwrap_or_default());
        all += &text::verdicts(&subject, &report.outcomes);
        all.extend(
            certificates
                .iter()
                .flatten()
                .map(|(property, path)| format!("certificate of {property}: {path}\n")),
        );
        console::print(&(all + &text::work(&report.stats)))?;
    }
    Ok(status)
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
