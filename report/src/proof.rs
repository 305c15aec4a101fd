//! A proof score: a tree of cases that folds, and which lemma rests on which.

use std::collections::BTreeSet;

use maud::{Html, html};

use crate::chart::{CHARACTER, WIDTH, shortened, svg};
use crate::page::{Tone, badge};

/// A lemma with its proof.
#[derive(Clone, Debug)]
pub struct Lemma {
    /// What cases call it.
    pub name: String,
    /// Such as `stated` or `found`.
    pub origin: String,
    /// The colour of the origin.
    pub tone: Tone,
    /// What it says.
    pub source: String,
    /// Its proof.
    pub cases: Vec<Case>,
}

/// A case of a proof.
#[derive(Clone, Debug)]
pub struct Case {
    /// The step, or what a split assumes.
    pub name: String,
    /// Such as `linear arithmetic`.
    pub closed_by: String,
    /// The names of the lemmas that it uses.
    pub uses: Vec<String>,
    /// The same case in parts.
    pub splits: Vec<Case>,
}

/// For each lemma, the positions of those that its cases use.
fn dependencies(lemmas: &[Lemma]) -> Vec<BTreeSet<usize>> {
    let used = |lemma: &Lemma| {
        let (mut open, mut used): (Vec<_>, _) = (lemma.cases.iter().collect(), BTreeSet::new());
        while let Some(case) = open.pop() {
            used.extend(case.uses.iter().filter_map(|name| position(lemmas, name)));
            open.extend(&case.splits);
        }
        used
    };
    lemmas.iter().map(used).collect()
}

fn position(lemmas: &[Lemma], name: &str) -> Option<usize> {
    lemmas.iter().position(|lemma| lemma.name == name)
}

/// A grid with a dot wherever the proof of the row's lemma uses the column's.
pub(crate) fn plot(lemmas: &[Lemma]) -> Html {
    let longest = lemmas.iter().map(|lemma| lemma.name.chars().count()).max().unwrap_or(0);
    let room = CHARACTER * longest.min(24) as f64;
    let (left, top) = (room + 24.0, room * 0.72 + 66.0);
    let cell = ((WIDTH - left - room * 0.72) / lemmas.len() as f64).min(28.0);
    let size = cell * lemmas.len() as f64;
    let middle = |at: usize| cell * (at as f64 + 0.5);
    let font = format!("font-size: {:.1}px", cell.min(12.0));
    let content = html! {
        text x="12" y="40" { "The proof of each row uses the marked columns." }
        @for (at, lemma) in lemmas.iter().enumerate() {
            path.grid d={ "M" (left) " " (top + middle(at)) "h" (size) "M" (left + middle(at)) " " (top) "v" (size) } {}
            text.name style=(font) x=(left - 6.0) y=(top + middle(at) + 4.0) text-anchor="end" {
                (shortened(&lemma.name, room))
            }
            text.name style=(font) transform={ "translate(" (left + middle(at)) " " (top - 5.0) ") rotate(-45)" } {
                (shortened(&lemma.name, room))
            }
        }
        @for (row, used) in dependencies(lemmas).into_iter().enumerate() {
            @for column in used {
                @let tone = if row == column { Tone::Plain } else { Tone::Series(0) };
                circle.dot.(tone.class()) cx=(left + middle(column)) cy=(top + middle(row)) r=(cell / 4.0) {
                    title { (lemmas[row].name) " uses " (lemmas[column].name) }
                }
            }
        }
    };
    svg("Lemma dependencies", top + size + 16.0, content)
}

/// The lemmas with their cases. Only the first is unfolded.
pub(crate) fn tree(lemmas: &[Lemma]) -> Html {
    let uses = dependencies(lemmas);
    let others = |at: usize, is_linked: &dyn Fn(usize) -> bool| -> Vec<String> {
        let linked = (0..lemmas.len()).filter(|other| *other != at && is_linked(*other));
        linked.map(|other| lemmas[other].name.clone()).collect()
    };
    html! {
        div.proof {
            p { button data-fold="open" { "Unfold all" } " " button data-fold="close" { "Fold all" } }
            @for (at, lemma) in lemmas.iter().enumerate() {
                details.lemma id={ "lemma-" (at) } open[at == 0] {
                    summary {
                        b { (lemma.name) } " " (badge(&lemma.origin, lemma.tone))
                        span.uses.faint { (links(" uses ", &others(at, &|other| uses[at].contains(&other)), lemmas)) }
                    }
                    pre { (lemma.source.trim_end()) }
                    p.users.faint { (links("Used by ", &others(at, &|other| uses[other].contains(&at)), lemmas)) }
                    (cases(&lemma.cases, lemmas))
                }
            }
        }
    }
}

fn cases(all: &[Case], lemmas: &[Lemma]) -> Html {
    html! {
        @for case in all {
            @let line = html! {
                code { (case.name) } " " span.faint { "by " (case.closed_by) (links(", with ", &case.uses, lemmas)) }
            };
            @if case.splits.is_empty() {
                div.case { (line) }
            } @else {
                details.case { summary { (line) } (cases(&case.splits, lemmas)) }
            }
        }
    }
}

/// The names after `lead`, each leading to its lemma; nothing if there are none.
fn links(lead: &str, names: &[String], lemmas: &[Lemma]) -> Html {
    html! {
        @for (number, name) in names.iter().enumerate() {
            @if number == 0 { (lead) } @else { ", " }
            @if let Some(at) = position(lemmas, name) { a href={ "#lemma-" (at) } { (name) } } @else { (name) }
        }
    }
}
