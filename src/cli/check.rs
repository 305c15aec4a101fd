//! `polytick check` and `polytick prove`.

use std::path::Path;

use polytick::frontends::Diagnostics;
use polytick::ir::Trace;
use polytick::record::Fields;
use polytick::verify::{self, Engine, Outcome, Settings};
use serde::Serialize;

use super::arguments::{Check, Confirmation, ModelOptions, Prove, on_threads};
use super::proof_score::{Summary, Target};
use super::report::{ReportFile, of_check};
use super::subject::Subject;
use super::{Context, UNDECIDED, certificates, console, json, progress, score, text};

#[derive(Serialize)]
struct Extras {
    #[serde(skip_serializing_if = "Option::is_none")]
    output: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    certificates: Option<Fields>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    score: Vec<score::LemmaEntry>,
    #[serde(skip_serializing_if = "Option::is_none")]
    proof_score: Option<Summary>,
}

pub fn run(options: Check, context: &Context) -> Result<u8, Diagnostics> {
    let hunt = options.hunt.then_some(options.seed);
    let searched = options.search.settings(options.model.properties.clone(), hunt, &context.budget);
    let settings = Settings { solutions: options.solutions, depth: options.depth, ..searched };
    decide(&options.model, settings, options.confirmation, None, &options.report, context)
}

pub fn prove(options: Prove, context: &Context) -> Result<u8, Diagnostics> {
    let settings = Settings {
        properties: options.model.properties.clone(),
        engine: Engine::Induction,
        infer: !options.no_infer,
        assume: options.assume,
        ..on_threads(options.threads, &context.budget)
    };
    decide(
        &options.model,
        settings,
        options.confirmation,
        options.proof_score.as_deref(),
        &options.report,
        context,
    )
}

fn decide(
    model: &ModelOptions,
    settings: Settings,
    confirmation: Confirmation,
    proof_score: Option<&Path>,
    page: &ReportFile,
    context: &Context,
) -> Result<u8, Diagnostics> {
    let subject = Subject::load_for(model, &settings.asked_or_assumed(), Default::default())?;
    let (system, folder) = (&subject.system, confirmation.certificate.as_deref());
    folder.map(certificates::make_folder).transpose()?;
    page.probe()?;
    let target = proof_score.map(|path| Target::new(&subject, model.lemmas.as_deref(), path)).transpose()?;
    let settings = Settings { certify: folder.is_some(), solver: confirmation.solver, ..settings };
    let shows_score = settings.engine == Engine::Induction;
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
    let proof_score =
        target.map(|it| it.write(&subject, &mut report, folder, &context.budget)).transpose()?;
    let output = transcript.as_ref().map(|transcript| text::script_lines(&subject, transcript));
    let stopped = transcript.and_then(|transcript| transcript.stopped);
    let status = match report.exit_status() {
        0 if stopped.is_some() => UNDECIDED,
        status => status,
    };
    report.warnings.extend(stopped);
    report.warnings.iter().for_each(|warning| console::warn(subject.describe(warning)));
    if context.json {
        json::print(
            &subject,
            &report,
            Extras {
                output: output.clone(),
                certificates,
                score: score::entries(&subject, &report.score),
                proof_score,
            },
        )?;
    } else {
        let mut all: String =
            report.outcomes.iter().map(|outcome| shown.new_evidence(&subject, outcome)).collect();
        all.extend(report.outcomes.iter().map(|outcome| text::satisfaction(&subject, outcome)));
        all += &text::paragraph(output.as_deref().unwrap_or_default());
        all.extend(shows_score.then(|| score::text(&subject, &report)));
        all += &text::verdicts(&subject, &report.outcomes);
        all.extend(
            certificates
                .iter()
                .flatten()
                .map(|(property, path)| format!("certificate of {property}: {path}\n")),
        );
        all.extend(proof_score.as_ref().map(Summary::text));
        console::print(&(all + &text::work(&report.stats)))?;
    }
    page.write(|| of_check(&subject, &report, &output.unwrap_or_default()))?;
    super::remove_spent_checkpoint(&settings);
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
