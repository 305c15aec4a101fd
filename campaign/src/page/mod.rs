//! A campaign's results as one HTML page, and its plots as SVG files.

mod curves;
mod jobs;
mod map;
mod summary;
mod sweep;

use std::collections::HashSet;

use maud::{Html, html};
use polytick_report::chart::svg_file;
use polytick_report::page::{Tone, page};

use self::sweep::Sweep;
use crate::{Ending, Record};

/// Later sweeps start folded, so that the browser need not lay them out.
const OPEN_SWEEPS: usize = 6;
const LONGEST_STEM: usize = 100;

/// An `<svg>` element, and what tells it from the other plots of its sweep.
type Plot = (String, Html);

/// A page that needs no other file. `#job-N` in its address opens the Nth of `records`, counted from 1.
pub fn html_report(title: &str, records: &[Record]) -> String {
    let body = html! {
        (summary::section(records))
        @for (position, sweep) in sweep::sweeps(records).iter().enumerate() {
            section.sweep {
                details open[position < OPEN_SWEEPS] {
                    summary { h2 { (sweep.title) } }
                    .plots { @for (_, plot) in plots_of(sweep) { (plot) } }
                }
            }
        }
        @if let Some(cactus) = curves::cactus(records) {
            section #cactus { h2 { "All decided jobs" } .plots { (cactus) } }
        }
        (jobs::section(records))
    };
    page(title, body, include_str!("page.css"), include_str!("page.js"))
}

/// Each plot of [`html_report`]: a stem that is safe in a file's name and differs from all others,
/// and the text of an SVG file. Its links lead to `report.html` in the folder above.
pub fn plots(records: &[Record]) -> Vec<(String, String)> {
    let sweeps = sweep::sweeps(records);
    let of_sweeps = sweeps.iter().flat_map(|sweep| {
        plots_of(sweep).into_iter().map(|(name, plot)| (format!("{} {name}", sweep.title), plot))
    });
    let cactus = curves::cactus(records).map(|plot| ("cactus".to_owned(), plot));
    let mut taken = HashSet::new();
    let files = cactus.into_iter().chain(of_sweeps).map(|(name, plot)| {
        // Escaping leaves no quotation mark in a user's text, so only links match.
        (fresh_stem(&name, &mut taken), svg_file(&plot).replace("href=\"#", "href=\"../report.html#"))
    });
    files.collect()
}

fn plots_of(sweep: &Sweep) -> Vec<Plot> {
    map::maps(sweep).into_iter().chain(curves::scaling(sweep)).collect()
}

fn fresh_stem(name: &str, taken: &mut HashSet<String>) -> String {
    let words: Vec<_> = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|w| !w.is_empty()).collect();
    let joined = words.join("-").to_lowercase();
    let base = joined[joined.len().saturating_sub(LONGEST_STEM)..].trim_start_matches('-');
    let (mut stem, mut number) = (base.to_owned(), 1);
    while !taken.insert(stem.clone()) {
        number += 1;
        stem = format!("{base}-{number}");
    }
    stem
}

fn link(index: usize) -> String {
    format!("#job-{}", index + 1)
}

/// The colour of a verdict or an ending.
fn tone(word: &str) -> Tone {
    match word {
        "proved" => Tone::Good,
        "violated" => Tone::Bad,
        "bounded" => Tone::Series(0),
        "unknown" | "timeout" | "memory" => Tone::Unsure,
        "crashed" | "refused" => Tone::Series(3),
        "mixed" => Tone::Series(4),
        _ => Tone::Plain,
    }
}

/// What a job used, unless it was not run.
fn measured<T>(record: &Record, value: T) -> Option<T> {
    (record.ending != Ending::Skipped).then_some(value)
}

fn states(record: &Record) -> Option<f64> {
    record.report.get("stats")?.get("states")?.as_f64()
}

fn mebibytes(bytes: u64) -> f64 {
    bytes as f64 / f64::from(1 << 20)
}
