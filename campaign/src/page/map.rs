//! The verdict at each point of a sweep.

use std::collections::{BTreeSet, HashMap};

use indexmap::IndexSet;
use maud::{Html, html};
use polytick_report::chart::{ACROSS, legend, shortened, svg};

use super::sweep::{Repeats, Sweep};
use super::{Plot, link, tone};
use crate::{Ending, Record};

/// About how wide a character is.
const CHARACTER: f64 = 7.0;
/// The room that a row's label needs.
const LINE: f64 = 14.0;

struct Cell {
    word: String,
    is_unmet: bool,
    /// The position of the repeat that a click opens.
    index: usize,
}

/// One map for each property.
pub(super) fn maps(sweep: &Sweep) -> Vec<Plot> {
    let records = sweep.points.iter().flat_map(Repeats::records);
    let mut properties: IndexSet<&str> = records
        .flat_map(|record| {
            record.results.iter().map(|result| &result.property).chain(record.job.expect.keys())
        })
        .map(String::as_str)
        .collect();
    if properties.is_empty() {
        properties.insert("no property");
    }
    properties.into_iter().map(|property| (format!("verdicts {property}"), map(sweep, property))).collect()
}

/// The verdict, or else the ending that kept the job from deciding.
fn word(record: &Record, property: &str) -> String {
    match record.results.iter().find(|result| result.property == property) {
        Some(result) if result.verdict != "unknown" || record.ending == Ending::Finished => {
            result.verdict.clone()
        }
        None if record.ending == Ending::Finished => "absent".to_owned(),
        _ => record.ending.to_string(),
    }
}

fn cell(point: &Repeats, property: &str) -> Cell {
    let unmet = point.0.iter().find(|(_, record)| record.unmet().any(|unmet| unmet.0 == property));
    let first = word(point.first(), property);
    let agree = point.records().all(|record| word(record, property) == first);
    Cell {
        word: if agree { first } else { "mixed".to_owned() },
        is_unmet: unmet.is_some(),
        index: unmet.unwrap_or(&point.0[0]).0,
    }
}

fn widest<'a>(texts: impl Iterator<Item = &'a str>) -> f64 {
    CHARACTER * texts.map(|text| text.chars().count()).max().unwrap_or(0) as f64
}

/// The name with the most values runs across, and each choice of the others is a row.
fn map(sweep: &Sweep, property: &str) -> Html {
    let choices = sweep.names.iter().rev().map(|name| (*name, sweep.values(name)));
    let (across, columns) = choices.max_by_key(|(_, values)| values.len()).unwrap_or_default();
    let column_of: HashMap<_, _> = columns.iter().enumerate().map(|(n, value)| (*value, n as f64)).collect();
    let lines = sweep.lines(across);
    let rows: Vec<Vec<_>> = (lines.iter())
        .map(|(_, points)| points.iter().map(|point| (point.value(across), cell(point, property))).collect())
        .collect();

    let cells = || rows.iter().flatten().map(|(_, cell)| cell);
    let words: BTreeSet<_> = cells().map(|cell| cell.word.as_str()).collect();
    let (legend, top) = legend(words.iter().map(|word| (*word, tone(word))), 44.0);
    let left = (widest(lines.iter().map(|line| line.0.as_str())) + 20.0).clamp(ACROSS.0, 280.0);
    let width = ((ACROSS.1 - left) / columns.len() as f64).min(120.0);
    let height = (480.0 / rows.len() as f64).floor().clamp(4.0, 30.0);
    let gap = if width.min(height) > 10.0 { 2.0 } else { 0.5 };
    let column_stride = ((widest(columns.iter().copied()).min(110.0) + 8.0) / width).ceil() as usize;
    let row_stride = (LINE / height).ceil() as usize;
    let has_words = height > 18.0 && width > widest(words.iter().copied()) + 4.0;
    let bottom = top + height * rows.len() as f64;
    let x = |column: f64| ((left + width * column) * 100.0).round() / 100.0;
    let inner_width = ((width - gap).max(width / 2.0) * 100.0).round() / 100.0;

    let content = html! {
        (legend)
        @for (row, ((label, _), cells)) in lines.iter().zip(&rows).enumerate() {
            @let y = top + height * row as f64;
            @let baseline = y + height / 2.0 + 3.0;
            @if row % row_stride == 0 {
                text x=(left - 8.0) y=(baseline) text-anchor="end" { (shortened(label, left - 16.0)) }
            }
            @for (value, cell) in cells {
                @let column = column_of[value];
                a.cell.(tone(&cell.word).class()) href=(link(cell.index)) {
                    title {
                        (across) "=" (value) @if !label.is_empty() { " " (label) } ": " (cell.word)
                        @if cell.is_unmet { ", not as expected" }
                    }
                    rect.dot x=(x(column)) y=(y) width=(inner_width) height=(height - gap) {}
                    @if has_words {
                        text x=(x(column + 0.5)) y=(baseline) text-anchor="middle" style="fill:var(--paper)" {
                            (cell.word)
                        }
                    }
                    @if cell.is_unmet { (frame(x(column), y, inner_width, height - gap)) }
                }
            }
        }
        @for (column, value) in columns.iter().enumerate().step_by(column_stride) {
            text x=(x(column as f64 + 0.5)) y=(bottom + 15.0) text-anchor="middle" { (shortened(value, 110.0)) }
        }
        text.name x=(x(columns.len() as f64 / 2.0)) y=(bottom + 34.0) text-anchor="middle" { (across) }
        @if cells().any(|cell| cell.is_unmet) {
            g {
                (frame(12.0, bottom + 25.0, 10.0, 10.0))
                text x="28" y=(bottom + 34.0) { "not as expected" }
            }
        }
    };
    svg(&format!("Verdicts of {property}"), bottom + 46.0, content)
}

/// Marks an unmet expectation.
fn frame(x: f64, y: f64, width: f64, height: f64) -> Html {
    let line = (width.min(height) / 4.0).min(2.5);
    html! { rect x=(x) y=(y) width=(width) height=(height) stroke-width=(line) style="fill:none;stroke:var(--ink)" {} }
}
