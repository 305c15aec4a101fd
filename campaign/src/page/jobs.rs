//! The table of jobs. It is sent as data, of which `page.js` shows one page at a time.

use maud::{Html, html};
use serde_json::{Value, json};

use super::{measured, mebibytes, states, tone};
use crate::{PropertyResult, Record};

const COLUMNS: [&str; 9] =
    ["#", "Job", "Ending", "Verdicts", "Expectations", "Seconds", "CPU seconds", "MiB", "States"];
/// The characters of traces in one page, shared evenly.
const TRACE_ROOM: usize = 4_000_000;
const MOST_STEPS: usize = 100;
const LONGEST_TEXT: usize = 2000;

pub(super) fn section(records: &[Record]) -> Html {
    let results = records.iter().flat_map(|record| &record.results);
    let room = TRACE_ROOM / results.filter(|result| result.details.contains_key("trace")).count().max(1);
    let jobs: Vec<_> = records.iter().map(|record| job(record, room).to_string()).collect();
    // Without `<`, no text can end the element.
    let data = format!("[{}]", jobs.join(",")).replace('<', "\\u003c");
    html! {
        section #jobs {
            h2 { "Jobs" }
            .controls {
                input #filter type="search" aria-label="Filter" placeholder="Filter, such as: violated N=3";
                button #previous { "Previous" } button #next { "Next" } span #shown .faint role="status" {}
            }
            noscript { "The table needs JavaScript." }
            table {
                thead { tr { @for column in COLUMNS { th { button { (column) } } } } }
                tbody #rows {}
            }
        }
        dialog #job { form method="dialog" { button { "Close" } } #details {} }
        script #data type="application/json" { (Html::from_already_escaped(data)) }
    }
}

/// A `Job` of `page.js`.
fn job(record: &Record, room: usize) -> Value {
    let (job, ending) = (&record.job, record.ending.to_string());
    let unmet = record.unmet().map(|(property, expected, got)| {
        format!(
            "{property} should be {expected}, and {}",
            got.map_or("has no verdict".into(), |v| format!("is {v}"))
        )
    });
    let limits = [
        job.timeout_seconds.map(|seconds| format!("{seconds} s")),
        job.memory_bytes.map(|bytes| format!("{:.0} MiB", mebibytes(bytes))),
    ];
    let facts = [
        ("Message", record.message.as_deref().map(cut)),
        ("Warnings", record.report.get("warnings").map(text)),
        ("Limits", Some(limits.into_iter().flatten().collect::<Vec<_>>().join(", "))),
        ("Host", Some(record.machine.host.clone())),
        ("Version", Some(record.version.clone())),
        ("Id", Some(job.id.clone())),
    ];
    let repeat = if job.repeat == 0 { String::new() } else { format!(" (run {})", job.repeat + 1) };
    json!({
        "title": job.title() + &repeat,
        "call": format!("polytick {}", job.call()),
        "ending": [&ending, tone(&ending).class()],
        "expected": job.expect.len(),
        "unmet": unmet.collect::<Vec<_>>(),
        "costs": [
            measured(record, record.wall_seconds),
            measured(record, record.cpu_seconds),
            measured(record, mebibytes(record.peak_bytes)),
            states(record),
        ],
        "facts": known(facts),
        "results": record.results.iter().map(|found| result(found, room)).collect::<Vec<_>>(),
    })
}

fn result(result: &PropertyResult, room: usize) -> Value {
    let facts = [
        ("Engine", "engine"),
        ("Scope", "scope"),
        ("Reason", "reason"),
        ("Parameters", "parameters"),
        ("Lemmas", "lemmas"),
    ];
    let trace = result.details.get("trace").and_then(Value::as_array).map_or(&[][..], Vec::as_slice);
    json!({
        "property": result.property,
        "verdict": [&result.verdict, tone(&result.verdict).class()],
        "facts": known(facts.map(|(label, name)| (label, result.details.get(name).map(text)))),
        "length": trace.len(),
        "steps": last_steps(trace, room),
    })
}

/// The end of a trace, where the violation is. The first step shown has the whole state, and the
/// others what they change.
fn last_steps(trace: &[Value], room: usize) -> Vec<[String; 4]> {
    let step = |position: usize, is_whole: bool| {
        let entry = &trace[position];
        let state = entry["state"].as_object().into_iter().flatten();
        let shown = state.filter(|(name, value)| is_whole || trace[position - 1]["state"][name] != **value);
        [position.to_string(), text(&entry["time"]), text(&entry["action"]), cut(&fields(shown))]
    };
    let (mut steps, mut used) = (Vec::new(), 0);
    for position in (0..trace.len()).rev() {
        let is_first = position == 0 || used > room || steps.len() + 1 == MOST_STEPS;
        steps.push(step(position, is_first));
        if is_first {
            break;
        }
        used += steps[steps.len() - 1].iter().map(|text| text.len() + 4).sum::<usize>();
    }
    steps.reverse();
    steps
}

fn known<const N: usize>(facts: [(&str, Option<String>); N]) -> Vec<(&str, String)> {
    facts
        .into_iter()
        .filter_map(|(label, text)| Some((label, text.filter(|text| !text.is_empty())?)))
        .collect()
}

fn text(value: &Value) -> String {
    cut(&match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(text).collect::<Vec<_>>().join("\n"),
        Value::Object(object) => fields(object.iter()),
        other => other.to_string(),
    })
}

fn fields<'a>(fields: impl Iterator<Item = (&'a String, &'a Value)>) -> String {
    fields.map(|(name, value)| format!("{name} = {}", text(value))).collect::<Vec<_>>().join(", ")
}

fn cut(text: &str) -> String {
    text.char_indices()
        .nth(LONGEST_TEXT)
        .map_or_else(|| text.to_owned(), |(end, _)| format!("{}…", &text[..end]))
}
