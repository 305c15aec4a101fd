//! Results for a spreadsheet: a row for each property of each job.

use std::io::{self, Write};

use indexmap::IndexSet;
use polytick_record::{text_cell, value_cell};

use crate::{PropertyResult, Record};

const BEFORE_SWEEP: [&str; 5] = ["job", "name", "command", "model", "arguments"];
const AFTER_SWEEP: [&str; 14] = [
    "repeat",
    "threads",
    "ending",
    "property",
    "verdict",
    "expected",
    "engine",
    "reason",
    "states",
    "transitions",
    "wall_seconds",
    "cpu_seconds",
    "peak_bytes",
    "version",
];

/// Writes the table, with a column `sweep.NAME` for each swept value. A job with no result has one row.
pub fn write_csv(records: &[Record], out: impl Write) -> io::Result<()> {
    let swept: IndexSet<_> = records.iter().flat_map(|record| record.job.sweep.keys()).collect();
    let mut writer = csv::Writer::from_writer(out);
    let names = swept.iter().map(|name| format!("sweep.{name}"));
    writer.write_record(
        BEFORE_SWEEP.map(String::from).into_iter().chain(names).chain(AFTER_SWEEP.map(String::from)),
    )?;
    for record in records {
        let (job, none) = (&record.job, [PropertyResult::default()]);
        let count =
            |name: &str| record.report.get("stats").map(|stats| stats[name].to_string()).unwrap_or_default();
        for result in if record.results.is_empty() { &none[..] } else { &record.results } {
            let expected = job.expect.get(&result.property).map_or("", String::as_str);
            let reason = result.detail("reason").or(record.message.as_deref()).unwrap_or_default();
            let call = [&job.id, &job.name, &job.command, &job.model, &job.arguments.join(" ")]
                .map(|text| text_cell(text));
            let point = swept
                .iter()
                .map(|name| job.sweep.get(*name).map(|value| value_cell(value)).unwrap_or_default());
            let answer = [
                &result.property,
                &result.verdict,
                expected,
                result.detail("engine").unwrap_or_default(),
                reason,
            ];
            let cost = [record.wall_seconds, record.cpu_seconds].map(|seconds| format!("{seconds:.6}"));
            writer.write_record(
                call.into_iter()
                    .chain(point)
                    .chain([job.repeat.to_string(), job.threads.to_string(), record.ending.to_string()])
                    .chain(answer.map(text_cell))
                    .chain(["states", "transitions"].map(count))
                    .chain(cost)
                    .chain([record.peak_bytes.to_string(), text_cell(&record.version)]),
            )?;
        }
    }
    writer.flush()
}
