//! The page of one check, proof or simulation.

use maud::{Html, html};
use serde_json::json;

use crate::chart::{WIDTH, figure, shortened, svg, svg_file};
use crate::page::{Tone, badge, page};
use crate::proof::{self, Lemma};
use crate::run::Run;

/// All that a command found.
#[derive(Clone, Debug, Default)]
pub struct Results {
    /// The heading, such as the model's path.
    pub title: String,
    /// One for each property.
    pub verdicts: Vec<Verdict>,
    /// What the verdicts do not say.
    pub warnings: Vec<String>,
    /// Lines under the verdicts, such as the work done.
    pub notes: Vec<String>,
    /// Counterexamples, witnesses and simulations.
    pub runs: Vec<Run>,
    /// The proof score.
    pub lemmas: Vec<Lemma>,
    /// Further sections of plain text, by heading.
    pub texts: Vec<(String, String)>,
}

/// What is known about a property.
#[derive(Clone, Debug)]
pub struct Verdict {
    /// The name of the property.
    pub property: String,
    /// Such as `proved`.
    pub word: String,
    /// The colour of that word.
    pub tone: Tone,
    /// What it means here, and why, in lines.
    pub meaning: Vec<String>,
    /// What it is limited to.
    pub scope: String,
    /// The engine that says so.
    pub engine: String,
    /// The position of the run that shows it.
    pub run: Option<usize>,
}

impl Results {
    /// The whole page.
    pub fn html(&self) -> String {
        let body = html! {
            (self.summary())
            @for (number, run) in self.runs.iter().enumerate() { (stepper(run, number)) }
            @if !self.lemmas.is_empty() {
                section {
                    h2 { "Proof score" }
                    div.beside { (proof::tree(&self.lemmas)) (figure(&proof::plot(&self.lemmas), "lemmas")) }
                }
            }
            @for (heading, text) in &self.texts { section { h2 { (heading) } pre { (text.trim_end()) } } }
        };
        page(&self.title, body, include_str!("results.css"), include_str!("results.js"))
    }

    /// The first plot of the page as a file; the verdicts where the page has no plot.
    pub fn svg(&self) -> String {
        let first = self.runs.first().and_then(|run| run.plots().into_iter().next());
        let plot = first.or_else(|| (!self.lemmas.is_empty()).then(|| proof::plot(&self.lemmas)));
        svg_file(&plot.unwrap_or_else(|| self.verdict_plot()))
    }

    fn verdict_plot(&self) -> Html {
        let baseline = |row: usize| 48.0 + 20.0 * row as f64;
        let content = html! {
            @for (row, verdict) in self.verdicts.iter().enumerate() {
                g.finding.(verdict.tone.class()) { text x="12" y=(baseline(row)) { (verdict.word) } }
                text.name x="84" y=(baseline(row)) {
                    (shortened(&format!("{}  {}", verdict.property, verdict.scope), WIDTH - 96.0))
                }
            }
        };
        svg(&self.title, baseline(self.verdicts.len()), content)
    }

    fn summary(&self) -> Html {
        html! {
            section #summary {
                @if !self.verdicts.is_empty() {
                    table {
                        thead { tr { th { "Verdict" } th { "Property" } th { "Meaning" } th { "Scope" } th { "Engine" } } }
                        tbody {
                            @for verdict in &self.verdicts {
                                tr {
                                    td { (badge(&verdict.word, verdict.tone)) }
                                    td {
                                        @if let Some(run) = verdict.run {
                                            a href={ "#run-" (run) } { (verdict.property) }
                                        } @else { (verdict.property) }
                                    }
                                    td { @for line in &verdict.meaning { div { (line) } } }
                                    td { (verdict.scope) }
                                    td { (verdict.engine) }
                                }
                            }
                        }
                    }
                }
                @for warning in &self.warnings { p.warning { (badge("warning", Tone::Unsure)) " " (warning) } }
                @for note in &self.notes { p.faint { (note) } }
            }
        }
    }
}

/// The plots of a run, beside the frame that `results.js` fills with the rows in view.
fn stepper(run: &Run, number: usize) -> Html {
    let plots = run.plots();
    let figure = |at: usize| figure(&plots[at], &format!("run-{}-{}", number + 1, at + 1));
    html! {
        section.run id={ "run-" (number) } tabindex="-1" aria-label=(run.title) {
            div.beside {
                div {
                    (figure(0))
                    @if plots.len() > 1 {
                        details { summary { "More variables" } @for at in 1..plots.len() { (figure(at)) } }
                    }
                }
                div.stepper {
                    p {
                        @for (key, word) in [("Home", "First"), ("ArrowLeft", "Back"), ("ArrowRight", "Next"), ("End", "Last")] {
                            button data-key=(key) { (word) } " "
                        }
                        label { "Step " input type="number" min="0" max=(run.steps.len() - 1); }
                        " of " (run.steps.len() - 1)
                    }
                    div.scroller tabindex="0" aria-label="Steps" {
                        div.extent {
                            table.steps {
                                thead { tr { th { "Step" } th { "Time" } th { "Action" } th { "Changes" } } }
                                tbody {}
                            }
                        }
                    }
                    h3.caption aria-live="polite" {}
                    dl.state {}
                    noscript { "The table of steps needs JavaScript." }
                }
            }
            script type="application/json" { (data(run)) }
        }
    }
}

/// The `Run` of `results.js`.
fn data(run: &Run) -> Html {
    let across = run.across();
    let steps: Vec<_> =
        run.steps.iter().map(|step| (across.place(step.at), &step.time, &step.action)).collect();
    let variables: Vec<_> =
        run.variables.iter().map(|variable| (&variable.name, &variable.changes)).collect();
    let findings: Vec<_> = run
        .findings
        .iter()
        .map(|finding| json!([finding.step, finding.label, finding.tone.class()]))
        .collect();
    let text =
        serde_json::to_string(&(steps, variables, findings)).expect("lists of texts and numbers are JSON");
    // Only `<` could end the element, and it occurs only in strings.
    Html::from_already_escaped(text.replace('<', "\\u003c"))
}
