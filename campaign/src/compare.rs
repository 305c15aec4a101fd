//! What differs between two runs of a campaign.

use indexmap::{IndexMap, IndexSet};
use serde::Serialize;

use crate::{Ending, Record};

/// What counts as a change of speed.
#[derive(Clone, Copy, Debug)]
pub struct Tolerance {
    /// The least ratio of the two times.
    pub factor: f64,
    /// Their least difference, since short times are mostly noise.
    pub seconds: f64,
}

/// The differences from an old run to a new one.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Comparison {
    /// How many jobs both have. Repeats count as one.
    pub common: usize,
    /// The verdicts that differ.
    pub changed: Vec<ChangedVerdict>,
    /// The jobs that take longer, the worst first.
    pub slower: Vec<ChangedTime>,
    /// Those that take less, the best first.
    pub faster: Vec<ChangedTime>,
    /// The jobs that only the old run has.
    pub only_old: Vec<String>,
    /// Those that only the new one has.
    pub only_new: Vec<String>,
}

/// A property whose verdict differs.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ChangedVerdict {
    /// The job's call.
    pub job: String,
    /// The property; empty if neither run gave a report.
    pub property: String,
    /// The verdict, or how the job ended without one. Those of repeats that differ are joined by `|`.
    pub old: String,
    /// Likewise.
    pub new: String,
}

/// A job whose time differs, as the median of its repeats.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ChangedTime {
    /// The job's call.
    pub job: String,
    /// The time in the old run.
    pub old_seconds: f64,
    /// The time in the new one.
    pub new_seconds: f64,
}

/// Matches jobs by their command, model and options, whatever their limits.
pub fn compare(old: &[Record], new: &[Record], tolerance: Tolerance) -> Comparison {
    let (old, new) = (by_call(old), by_call(new));
    let only = |these: &Calls, those: &Calls| {
        these.keys().filter(|job| !those.contains_key(*job)).cloned().collect()
    };
    let mut found =
        Comparison { only_old: only(&old, &new), only_new: only(&new, &old), ..Comparison::default() };
    for (job, before) in &old {
        let Some(after) = new.get(job) else { continue };
        found.common += 1;
        let results = before.iter().chain(after).flat_map(|record| &record.results);
        let mut properties: IndexSet<_> = results.map(|result| result.property.as_str()).collect();
        properties.extend(properties.is_empty().then_some(""));
        for property in properties {
            let (old, new) = (verdict(before, property), verdict(after, property));
            found.changed.extend((old != new).then(|| ChangedVerdict {
                job: job.clone(),
                property: property.into(),
                old,
                new,
            }));
        }
        let Some((old_seconds, new_seconds)) = median_seconds(before).zip(median_seconds(after)) else {
            continue;
        };
        let exceeds =
            |long: f64, short: f64| long >= short * tolerance.factor && long - short >= tolerance.seconds;
        let times = || ChangedTime { job: job.clone(), old_seconds, new_seconds };
        found.slower.extend(exceeds(new_seconds, old_seconds).then(times));
        found.faster.extend(exceeds(old_seconds, new_seconds).then(times));
    }
    found.slower.sort_by(|a, b| b.ratio().total_cmp(&a.ratio()));
    found.faster.sort_by(|a, b| a.ratio().total_cmp(&b.ratio()));
    found
}

impl ChangedTime {
    /// The new time over the old.
    pub fn ratio(&self) -> f64 {
        self.new_seconds / self.old_seconds
    }
}

type Calls<'a> = IndexMap<String, Vec<&'a Record>>;

fn by_call(records: &[Record]) -> Calls<'_> {
    let mut calls = Calls::new();
    records.iter().for_each(|record| calls.entry(record.job.call()).or_default().push(record));
    calls
}

fn verdict(repeats: &[&Record], property: &str) -> String {
    let of = |record: &&Record| match record.results.iter().find(|result| result.property == property) {
        Some(result) => result.verdict.clone(),
        None if record.ending == Ending::Finished => "absent".into(),
        None => record.ending.to_string(),
    };
    let mut all: Vec<_> = repeats.iter().map(of).collect();
    all.sort();
    all.dedup();
    all.join("|")
}

/// A job that was cut short has no time of its own.
fn median_seconds(repeats: &[&Record]) -> Option<f64> {
    let finished = repeats.iter().filter(|record| record.ending == Ending::Finished);
    crate::median(finished.map(|record| record.wall_seconds).collect())
}
