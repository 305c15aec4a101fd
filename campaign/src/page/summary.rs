//! The top of the page: what went wrong, and how many jobs ended how.

use std::collections::{BTreeMap, BTreeSet};

use maud::{Html, html};
use polytick_report::page::{Tone, badge};

use super::{link, tone};
use crate::{Ending, Record};

/// The table of jobs has the rest.
const MOST_LISTED: usize = 20;

pub(super) fn section(records: &[Record]) -> Html {
    let numbered = || records.iter().enumerate();
    let unmet: Vec<_> = numbered()
        .flat_map(|(index, record)| record.unmet().map(move |unmet| (index, record, unmet)))
        .collect();
    let expected: usize = records.iter().map(|record| record.job.expect.len()).sum();
    let broken: Vec<_> =
        numbered().filter(|(_, record)| matches!(record.ending, Ending::Crashed | Ending::Refused)).collect();
    let results = records.iter().flat_map(|record| &record.results);
    let cpu_seconds = records.iter().fold(0.0, |sum, record| sum + record.cpu_seconds);
    let machines: BTreeSet<_> = (records.iter().filter(|record| !record.machine.processor.is_empty()))
        .map(|record| format!("{} with {} cores", record.machine.processor, record.machine.cores))
        .collect();
    html! {
        @if !unmet.is_empty() {
            section #unmet {
                h2 { "Unmet expectations: " (unmet.len()) " of " (expected) }
                table {
                    tr { th { "Job" } th { "Property" } th { "Expected" } th { "Got" } }
                    @for (index, record, (property, wanted, got)) in unmet.iter().take(MOST_LISTED) {
                        tr {
                            td { a href=(link(*index)) { (record.job.title()) } }
                            td { (property) }
                            td { (word(wanted)) }
                            td {
                                (word(got.unwrap_or("no verdict")))
                                @if record.ending != Ending::Finished { " " (word(&record.ending.to_string())) }
                            }
                        }
                    }
                }
                (rest(unmet.len(), "“unmet”"))
            }
        }
        section #summary {
            h2 { "Summary" }
            @if expected > 0 && unmet.is_empty() { p { (badge("every expectation is met", Tone::Good)) } }
            p { "Jobs: " (records.len()) (tally(records.iter().map(|record| record.ending.to_string()))) }
            p { "Verdicts: " (results.clone().count()) (tally(results.map(|result| result.verdict.clone()))) }
            p.faint { (format!("{cpu_seconds:.1} s of CPU time")) @for machine in machines { " · " (machine) } }
            @if !broken.is_empty() {
                table {
                    @for (index, record) in broken.iter().take(MOST_LISTED) {
                        tr {
                            td { a href=(link(*index)) { (record.job.title()) } }
                            td { (word(&record.ending.to_string())) }
                            td { code { (first_line(record)) } }
                        }
                    }
                }
                (rest(broken.len(), "“crashed” or “refused”"))
            }
        }
    }
}

fn word(text: &str) -> Html {
    badge(text, tone(text))
}

fn first_line(record: &Record) -> String {
    let line = record.message.iter().flat_map(|message| message.lines()).find(|line| !line.is_empty());
    line.unwrap_or_default().chars().take(200).collect()
}

fn rest(count: usize, filter: &str) -> Html {
    html! {
        @if count > MOST_LISTED {
            p.faint { "And " (count - MOST_LISTED) " more: filter " a href="#jobs" { "the jobs" } " by " (filter) "." }
        }
    }
}

fn tally(words: impl Iterator<Item = String>) -> Html {
    let mut counts: BTreeMap<String, usize> = BTreeMap::new();
    words.for_each(|word| *counts.entry(word).or_default() += 1);
    html! { @for (word, count) in counts { " " (badge(&format!("{count} {word}"), tone(&word))) } }
}
