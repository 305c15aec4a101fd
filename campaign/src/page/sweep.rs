//! Records gathered into sweeps, and the repeats of a job into one point.

use std::cmp::Ordering;

use indexmap::IndexMap;

use crate::{Ending, Record, median};

/// The repeats of one job, each with its position among the records. There is at least one.
pub(super) struct Repeats<'a>(pub Vec<(usize, &'a Record)>);

/// The jobs that differ only in their swept values.
pub(super) struct Sweep<'a> {
    pub title: String,
    pub names: Vec<&'a str>,
    pub points: Vec<Repeats<'a>>,
}

impl<'a> Repeats<'a> {
    pub fn first(&self) -> &'a Record {
        self.0[0].1
    }

    pub fn records(&self) -> impl Iterator<Item = &'a Record> {
        self.0.iter().map(|&(_, record)| record)
    }

    pub fn value(&self, name: &str) -> &'a str {
        &self.first().job.sweep[name]
    }

    pub fn all_finished(&self) -> bool {
        self.records().all(|record| record.ending == Ending::Finished)
    }

    /// The median of a measure, and the position of the repeat that is nearest to it.
    pub fn median(&self, measure: fn(&Record) -> Option<f64>) -> Option<(f64, usize)> {
        let values = || self.0.iter().filter_map(|&(index, record)| Some((measure(record)?, index)));
        let middle = median(values().map(|(value, _)| value).collect())?;
        let nearest = values().min_by(|a, b| (a.0 - middle).abs().total_cmp(&(b.0 - middle).abs()))?;
        Some((middle, nearest.1))
    }
}

impl<'a> Sweep<'a> {
    /// The values that `name` takes, in order.
    pub fn values(&self, name: &str) -> Vec<&'a str> {
        let mut values: Vec<_> = self.points.iter().map(|point| point.value(name)).collect();
        values.sort_by(|a, b| order(a, b));
        values.dedup();
        values
    }

    /// The points along `name`, for each choice of the other values, which is spelled out.
    pub fn lines(&self, name: &str) -> Vec<(String, Vec<&Repeats<'a>>)> {
        let others = || self.names.iter().filter(|other| **other != name);
        let mut points: Vec<_> = self.points.iter().collect();
        points.sort_by(|a, b| {
            let mut orders = others().chain([&name]).map(|name| order(a.value(name), b.value(name)));
            orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
        });
        let mut lines: IndexMap<String, Vec<_>> = IndexMap::new();
        for point in points {
            let values: Vec<_> = others().map(|other| format!("{other}={}", point.value(other))).collect();
            lines.entry(values.join(" ")).or_default().push(point);
        }
        lines.into_iter().collect()
    }
}

pub(super) fn repeats(records: &[Record]) -> Vec<Repeats<'_>> {
    let mut jobs: IndexMap<_, Vec<_>> = IndexMap::new();
    for (index, record) in records.iter().enumerate() {
        let job = &record.job;
        jobs.entry((job.title(), &job.command, &job.arguments)).or_default().push((index, record));
    }
    jobs.into_values().map(Repeats).collect()
}

pub(super) fn sweeps(records: &[Record]) -> Vec<Sweep<'_>> {
    let mut points: IndexMap<_, Vec<_>> = IndexMap::new();
    for point in repeats(records).into_iter().filter(|point| !point.first().job.sweep.is_empty()) {
        let job = &point.first().job;
        points.entry((job.title(), &job.command)).or_default().push(point);
    }
    let mut sweeps: IndexMap<_, Sweep> = IndexMap::new();
    for mut namesakes in points.into_values() {
        // Jobs of one name may differ in options that are not swept. Each gets a sweep of its own.
        namesakes.sort_by_key(|point| &point.first().job.arguments);
        for (variant, point) in namesakes.into_iter().enumerate() {
            let job = &point.first().job;
            let names: Vec<_> = job.sweep.keys().map(String::as_str).collect();
            let key = (&job.name, &job.model, &job.command, names.clone(), variant);
            let sweep = sweeps.entry(key).or_insert_with(|| {
                let name = if job.name == job.model { String::new() } else { format!("{}: ", job.name) };
                let variant = if variant == 0 { String::new() } else { format!(" ({})", variant + 1) };
                let title = format!("{name}{} {}{variant}", job.command, job.model);
                Sweep { title, names, points: Vec::new() }
            });
            sweep.points.push(point);
        }
    }
    sweeps.into_values().collect()
}

/// The value of a decimal or a fraction.
pub(super) fn number(text: &str) -> Option<f64> {
    let (above, below) = text.split_once('/').unwrap_or((text, "1"));
    Some(above.trim().parse::<f64>().ok()? / below.trim().parse::<f64>().ok()?).filter(|n| n.is_finite())
}

/// Numbers by size, after all other texts.
fn order(a: &str, b: &str) -> Ordering {
    number(a).partial_cmp(&number(b)).unwrap_or(Ordering::Equal).then_with(|| a.cmp(b))
}
