//! The object that `--json` prints.

use polytick::frontends::Diagnostics;
use polytick::record::{Entry, Fields, Inputs, SCHEMA};
use polytick::verify::{Outcome, Report};
use serde::Serialize;

use super::console;
use super::subject::Subject;

#[derive(Serialize)]
struct Document<'a, More> {
    schema: u64,
    model: String,
    inputs: &'a Inputs,
    warnings: Vec<String>,
    stats: Stats,
    results: Vec<PropertyResult<'a>>,
    #[serde(flatten)]
    more: More,
}

#[derive(Serialize)]
struct Stats {
    states: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    discrete_states: Option<u64>,
    transitions: u64,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    reductions: Vec<&'static str>,
    seconds: f64,
}

#[derive(Serialize)]
struct PropertyResult<'a> {
    property: &'a str,
    verdict: String,
    engine: &'a str,
    scope: Fields,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    all_time: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    parameters: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    parameters_unknown: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    open_case: Option<super::score::OpenCaseEntry>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    lemmas: &'a [String],
    #[serde(skip_serializing_if = "Option::is_none")]
    components: Option<&'a [String]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    region: Option<&'a [String]>,
    #[serde(skip_serializing_if = "serde_json::Map::is_empty")]
    strategy: serde_json::Map<String, serde_json::Value>,
    /// Repeated beside a trace, so that the result can be replayed on its own.
    #[serde(skip_serializing_if = "Option::is_none")]
    inputs: Option<&'a Inputs>,
    #[serde(skip_serializing_if = "Option::is_none")]
    trace: Option<Vec<Entry>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    loop_start: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    term: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    passage: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    more_traces: Vec<Vec<Entry>>,
}

/// Prints a report, with the fields of `more` after those that all commands have.
pub fn print(subject: &Subject, report: &Report, more: impl Serialize) -> Result<(), Diagnostics> {
    let stats = &report.stats;
    let document = Document {
        schema: SCHEMA,
        model: subject.path.display().to_string(),
        inputs: &subject.inputs,
        warnings: subject
            .warnings
            .iter()
            .chain(&report.warnings)
            .map(|warning| subject.describe(warning))
            .collect(),
        stats: Stats {
            states: stats.states,
            discrete_states: stats.discrete_states,
            transitions: stats.transitions,
            reductions: stats.reductions.names(),
            seconds: stats.seconds,
        },
        results: report.outcomes.iter().map(|outcome| result(subject, outcome)).collect(),
        more,
    };
    print_value(&document)
}

pub fn print_value(document: &impl Serialize) -> Result<(), Diagnostics> {
    let text = serde_json::to_string_pretty(document)
        .map_err(|error| Diagnostics::unplaced(format!("cannot write JSON: {error}")))?;
    console::print(&(text + "\n"))
}

fn result<'a>(subject: &'a Subject, outcome: &'a Outcome) -> PropertyResult<'a> {
    let mut traces = outcome.traces.iter().map(|trace| subject.notation().record(trace));
    let witness = outcome.traces.first().and_then(|trace| subject.witness(trace, Some(&outcome.property)));
    let (term, passage) = witness.map(|witness| (witness.term, witness.passage)).unzip();
    PropertyResult {
        property: &outcome.property,
        verdict: outcome.verdict.to_string(),
        engine: outcome.engine,
        scope: subject.scope_within(&outcome.scope),
        all_time: outcome.holds_for_all_time,
        reason: outcome.reason.as_ref().map(|reason| subject.describe(reason)),
        parameters: outcome.parameters.as_ref().and_then(|found| found.as_deref().ok()),
        parameters_unknown: outcome
            .parameters
            .as_ref()
            .and_then(|found| found.as_ref().err())
            .map(|why| subject.describe(why)),
        open_case: outcome.open_case.as_ref().map(super::score::open_case),
        lemmas: &outcome.lemmas,
        components: outcome.components.as_ref().map(|(used, _)| &used[..]),
        region: outcome.satisfaction.as_ref().map(|found| &found.region[..]),
        strategy: outcome
            .satisfaction
            .iter()
            .flat_map(|found| found.strategy.clone())
            .map(|(action, states)| (action, states.into()))
            .collect(),
        inputs: outcome.traces.first().map(|_| &subject.inputs),
        trace: traces.next(),
        loop_start: outcome.traces.first().and_then(|trace| trace.loop_start),
        term,
        passage,
        more_traces: traces.collect(),
    }
}
