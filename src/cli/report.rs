//! `--report`: the results of a command as a page or a plot.

use std::fs::{self, OpenOptions};
use std::path::{Path, PathBuf};

use clap::Args;
use polytick::frontends::Diagnostics;
use polytick::ir::{Property, Trace};
use polytick::picture;
use polytick::report::page::Tone;
use polytick::report::results::{self, Results};
use polytick::report::run::Run;
use polytick::verify::{Outcome, Report, Verdict};

use super::subject::Subject;
use super::{score, text, unwritable};

/// Where the report goes, if one is wanted.
#[derive(Args)]
pub struct ReportFile {
    /// Also write the results as one page that works offline; FILE.svg gets its first plot alone
    #[arg(long = "report", id = "report", value_name = "FILE.html", value_parser = page_or_plot)]
    pub path: Option<PathBuf>,
}

fn page_or_plot(text: &str) -> Result<PathBuf, String> {
    let is_known = ["html", "htm", "svg"].iter().any(|extension| ends_in(Path::new(text), extension));
    if is_known { Ok(text.into()) } else { Err("expected a name that ends in .html or .svg".into()) }
}

fn ends_in(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension))
}

impl ReportFile {
    /// Fails now if the file cannot be written, so that a bad path does not cost a search.
    pub fn probe(&self) -> Result<(), Diagnostics> {
        let Some(path) = &self.path else { return Ok(()) };
        let is_new = path.symlink_metadata().is_err();
        let opened = OpenOptions::new().append(true).create(true).open(path);
        opened
            .and_then(|_| if is_new { fs::remove_file(path) } else { Ok(()) })
            .map_err(|why| unwritable(path, why))
    }

    /// Computes and writes the results, if a report is wanted.
    pub fn write(&self, results: impl FnOnce() -> Results) -> Result<(), Diagnostics> {
        self.write_text(|is_svg| if is_svg { results().svg() } else { results().html() })
    }

    /// Writes a page or, if the name asks for that, a plot.
    pub fn write_text(&self, text: impl FnOnce(bool) -> String) -> Result<(), Diagnostics> {
        let Some(path) = &self.path else { return Ok(()) };
        fs::write(path, text(ends_in(path, "svg"))).map_err(|why| unwritable(path, why))
    }
}

/// What `check` or `prove` found, with the lines that a script printed.
pub fn of_check(subject: &Subject, report: &Report, output: &[String]) -> Results {
    let mut results = summary(subject, report, text::work(&report.stats));
    for (outcome, verdict) in report.outcomes.iter().zip(&mut results.verdicts) {
        verdict.run = outcome.traces.first().map(|_| results.runs.len());
        for (position, trace) in outcome.traces.iter().enumerate() {
            let scope = text::scope(&subject.scope_within(&outcome.scope));
            let title = text::evidence_title(subject, outcome, position) + &scope;
            results.runs.push(run(subject, trace, title, &[(&outcome.property, trace.steps.len())]));
        }
    }
    results.lemmas = score::lemmas(subject, &report.score);
    let texts = [
        ("Lemmas that were found", score::found(subject, report)),
        ("Open cases", report.outcomes.iter().filter_map(score::open_case_text).collect()),
        ("Output of the script", output.join("\n")),
    ];
    let texts = texts.into_iter().filter(|(_, text)| !text.is_empty());
    results.texts = texts.map(|(heading, text)| (heading.into(), text)).collect();
    results
}

/// The verdicts on runs that were given, each drawn whole.
pub fn of_runs(subject: &Subject, report: &Report, note: String, runs: Vec<Run>) -> Results {
    let mut results = summary(subject, report, note);
    if runs.len() == 1 {
        results.verdicts.iter_mut().for_each(|verdict| verdict.run = Some(0));
    }
    Results { runs, ..results }
}

/// A trace, marked wherever one of the outcomes that were found along it ends.
pub fn marked_run(subject: &Subject, trace: &Trace, title: String, outcomes: &[Outcome]) -> Run {
    let ends = outcomes.iter().flat_map(|outcome| {
        outcome.traces.iter().map(|prefix| (outcome.property.as_str(), prefix.steps.len()))
    });
    run(subject, trace, title, &ends.collect::<Vec<_>>())
}

fn run(subject: &Subject, trace: &Trace, title: String, ends: &[(&str, usize)]) -> Run {
    let built_in = Property::built_in();
    let named = |name| subject.system.properties.iter().chain(&built_in).find(|it| it.name == name);
    let shown: Vec<_> = ends.iter().filter_map(|(name, step)| Some((named(*name)?, *step))).collect();
    picture::run(&subject.system, subject.notation(), trace, title, &shown)
}

fn summary(subject: &Subject, report: &Report, note: String) -> Results {
    Results {
        title: subject.path.display().to_string(),
        verdicts: report.outcomes.iter().map(|outcome| verdict(subject, outcome)).collect(),
        warnings: subject.warnings.iter().chain(&report.warnings).map(|it| subject.describe(it)).collect(),
        notes: vec![note],
        ..Results::default()
    }
}

fn verdict(subject: &Subject, outcome: &Outcome) -> results::Verdict {
    let values =
        outcome.parameters.as_ref().map(|values| text::parameters(subject, &outcome.property, values));
    results::Verdict {
        property: outcome.property.clone(),
        word: outcome.verdict.to_string(),
        tone: match outcome.verdict {
            Verdict::Proved => Tone::Good,
            Verdict::Violated => Tone::Bad,
            Verdict::Bounded | Verdict::Unknown => Tone::Unsure,
        },
        meaning: [text::meaning(subject, outcome)].into_iter().chain(values).collect(),
        scope: text::limits(&subject.scope_within(&outcome.scope)),
        engine: outcome.engine.into(),
        run: None,
    }
}
