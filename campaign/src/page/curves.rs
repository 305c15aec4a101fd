//! How the cost grows along a sweep, and how many jobs are decided within a time.

use std::collections::BTreeMap;

use maud::Html;
use polytick_report::axis::{Scale, label};
use polytick_report::chart::{Chart, Point, Series};
use polytick_report::page::Tone;

use super::sweep::{Repeats, Sweep, number, repeats};
use super::{Plot, link, measured, mebibytes, states};
use crate::{Ending, Record};

/// As many as there are colours.
const MOST_CURVES: usize = 8;
/// More would not fit side by side.
const MOST_POINTS: usize = 300;

type Measure = fn(&Record) -> Option<f64>;

const SECONDS: Measure = |record| measured(record, record.wall_seconds);

/// The name, the unit, and how to read it.
const MEASURES: [(&str, &str, Measure); 3] = [
    ("Time", "seconds", SECONDS),
    ("States", "states", |record| states(record).filter(|&count| count > 0.0)),
    ("Memory", "MiB", |record| measured(record, mebibytes(record.peak_bytes))),
];

/// Each measure over each swept name that takes several numbers.
pub(super) fn scaling(sweep: &Sweep) -> Vec<Plot> {
    let mut plots = Vec::new();
    for name in &sweep.names {
        let numbers: Option<Vec<_>> = sweep.values(name).into_iter().map(number).collect();
        let Some(numbers) = numbers.filter(|numbers| numbers.len() > 1) else { continue };
        let is_whole = numbers.iter().all(|number| number.fract() == 0.0);
        let lines = sweep.lines(name);
        let part = match lines.len() {
            count if count > MOST_CURVES => format!(" ({MOST_CURVES} of {count} curves)"),
            _ => String::new(),
        };
        let lines = thinned(lines, MOST_CURVES);
        for (what, unit, measure) in MEASURES {
            let series = curves(&lines, name, unit, measure);
            if series.iter().any(|series| !series.points.is_empty()) {
                let chart = Chart {
                    title: format!("{what} over {name}{part}"),
                    x: (name.to_string(), if is_whole { Scale::Whole } else { Scale::Linear }),
                    y: (unit.to_owned(), scale_for(&series)),
                    series,
                };
                plots.push((format!("{what} {name}"), chart.draw()));
            }
        }
    }
    plots
}

/// A job that met a limit would have cost more, so it is kept off the curves.
fn curves(lines: &[(String, Vec<&Repeats>)], name: &str, unit: &str, measure: Measure) -> Vec<Series> {
    let point = |job: &&Repeats| Some(Point { x: number(job.value(name))?, ..point(job, unit, measure)? });
    let curves = lines.iter().enumerate().map(|(position, (label, jobs))| Series {
        name: if label.is_empty() { "finished".to_owned() } else { label.clone() },
        tone: Tone::Series(position),
        joined: true,
        points: thinned(
            jobs.iter().filter(|job| job.all_finished()).filter_map(point).collect(),
            MOST_POINTS,
        ),
    });
    let is_stopped = |job: &&&Repeats| {
        job.records().any(|record| matches!(record.ending, Ending::Timeout | Ending::Memory))
    };
    let stopped = lines.iter().flat_map(|line| &line.1).filter(is_stopped).filter_map(point).collect();
    let stopped = Series {
        name: "stopped at a limit".to_owned(),
        tone: Tone::Bad,
        joined: false,
        points: thinned(stopped, MOST_POINTS),
    };
    curves.chain([stopped]).filter(|series| !series.points.is_empty()).collect()
}

/// The jobs that left no property unknown, from the quickest on, by command, engine and threads.
pub(super) fn cactus(records: &[Record]) -> Option<Html> {
    let is_decided = |record: &Record| {
        !record.results.is_empty() && record.results.iter().all(|result| result.verdict != "unknown")
    };
    let mut rivals: BTreeMap<String, (usize, Vec<Point>)> = BTreeMap::new();
    for job in repeats(records) {
        let settings = &job.first().job;
        let swept = settings.sweep.iter();
        let means = swept.filter(|(name, _)| matches!(name.trim_start_matches('-'), "engine" | "threads"));
        let means: String = means.map(|(name, value)| format!(" {name}={value}")).collect();
        let (count, points) = rivals.entry(settings.command.clone() + &means).or_default();
        *count += 1;
        if job.all_finished() && job.records().all(is_decided) {
            points.extend(point(&job, "seconds", SECONDS));
        }
    }
    let series = rivals.into_iter().enumerate().map(|(position, (name, (count, mut points)))| {
        points.sort_by(|a, b| a.y.total_cmp(&b.y));
        points.iter_mut().zip(1..).for_each(|(point, rank)| point.x = f64::from(rank));
        let name = format!("{name} ({} of {count})", points.len());
        Series { name, tone: Tone::Series(position), joined: true, points: thinned(points, MOST_POINTS) }
    });
    let series: Vec<_> = series.collect();
    series.iter().any(|series| !series.points.is_empty()).then(|| {
        let title = "Jobs decided within a time".to_owned();
        let y = ("seconds for one job".to_owned(), scale_for(&series));
        Chart { title, x: ("jobs decided".to_owned(), Scale::Whole), y, series }.draw()
    })
}

/// The median over the repeats, with its link and no horizontal value yet.
fn point(job: &Repeats, unit: &str, measure: Measure) -> Option<Point> {
    let (y, index) = job.median(measure)?;
    let repeats = if job.0.len() > 1 { format!(", median of {}", job.0.len()) } else { String::new() };
    let tooltip = format!("{}: {} {unit}{repeats}", job.first().job.title(), label((y * 1e3).round() / 1e3));
    Some(Point { x: 0.0, y, link: Some(link(index)), tooltip: Some(tooltip) })
}

/// Logarithmic where the values are positive and far apart.
fn scale_for(series: &[Series]) -> Scale {
    let values = || series.iter().flat_map(|series| &series.points).map(|point| point.y);
    let (least, most) = (values().fold(f64::INFINITY, f64::min), values().fold(0.0, f64::max));
    if least > 0.0 && most > 30.0 * least { Scale::Log } else { Scale::Linear }
}

/// At most `most` items, evenly spread, with the first and the last.
fn thinned<T>(items: Vec<T>, most: usize) -> Vec<T> {
    let count = items.len();
    if count <= most {
        return items;
    }
    let share = |position: usize| position * (most - 1) / (count - 1);
    let is_kept = |position: usize| position == 0 || share(position) != share(position - 1);
    items.into_iter().enumerate().filter(|(position, _)| is_kept(*position)).map(|(_, item)| item).collect()
}
