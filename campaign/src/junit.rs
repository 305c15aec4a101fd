//! Results for a CI server: a suite for each `[[job]]`, and a case for each property at each point.

use std::io::{self, Write};
use std::time::Duration;

use indexmap::IndexMap;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use crate::{Ending, Record};

/// Writes JUnit XML. A property with an expected verdict fails if it has another. One without fails if it
/// is violated, and is skipped if it is unknown. A job that crashed or was refused is an error.
pub fn write_junit(records: &[Record], out: impl Write) -> io::Result<()> {
    let mut suites: IndexMap<_, TestSuite> = IndexMap::new();
    for record in records {
        let suite = suites.entry(&record.job.name).or_insert_with_key(|name| TestSuite::new(*name));
        suite.add_test_cases(cases(record));
    }
    let mut report = Report::new("polytick");
    report.add_test_suites(suites.into_values());
    report.serialize(out).map_err(io::Error::other)
}

fn cases(record: &Record) -> Vec<TestCase> {
    let (failure, job) = (|| TestCaseStatus::non_success(NonSuccessKind::Failure), &record.job);
    let mut found = Vec::new();
    for result in &record.results {
        let (status, message) = match (job.expect.get(&result.property), result.verdict.as_str()) {
            (Some(expected), verdict) if expected != verdict => {
                (failure(), format!("{verdict}, expected {expected}"))
            }
            (None, "violated") => (failure(), "violated".into()),
            (None, "unknown") => (TestCaseStatus::skipped(), "unknown".into()),
            (_, verdict) => (TestCaseStatus::success(), verdict.into()),
        };
        found.push((result.property.as_str(), status, message, result.detail("reason")));
    }
    let message = record.message.as_deref();
    if matches!(record.ending, Ending::Crashed | Ending::Refused) {
        found.push((
            "job",
            TestCaseStatus::non_success(NonSuccessKind::Error),
            record.ending.to_string(),
            message,
        ));
    } else {
        let missing = record.unmet().filter(|(.., verdict)| verdict.is_none());
        let cause = |expected| format!("no verdict ({}), expected {expected}", record.ending);
        found.extend(missing.map(|(property, expected, _)| (property, failure(), cause(expected), message)));
    }
    if found.is_empty() {
        found.push(("job", TestCaseStatus::skipped(), record.ending.to_string(), message));
    }
    // The job decides all its properties in one run, so they share its time.
    let time = Duration::try_from_secs_f64(record.wall_seconds / found.len() as f64).unwrap_or_default();
    let repeat = if job.repeat > 0 { format!(" #{}", job.repeat + 1) } else { String::new() };
    let case = |(property, mut status, message, details): (&str, TestCaseStatus, String, Option<&str>)| {
        status.set_message(message).set_description(details.unwrap_or_default());
        let mut case = TestCase::new(property, status);
        case.set_classname(job.title() + &repeat).set_time(time);
        case
    };
    found.into_iter().map(case).collect()
}
