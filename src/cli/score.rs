//! The proof score and the open cases, as text and as JSON.

use polytick::frontends::print_condition;
use polytick::ir::System;
use polytick::record::Fields;
use polytick::verify::{Case, Closure, LemmaScore, OpenCase, Origin, Outcome, Report, Theory};
use serde::Serialize;

#[derive(Serialize)]
pub struct LemmaEntry {
    name: String,
    origin: &'static str,
    source: String,
    cases: Vec<CaseEntry>,
}

#[derive(Serialize)]
struct CaseEntry {
    name: String,
    closed_by: &'static str,
    uses: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    splits: Vec<CaseEntry>,
}

#[derive(Serialize)]
pub struct OpenCaseEntry {
    name: String,
    state: Fields,
    known_unreachable: bool,
}

pub fn entries(system: &System, score: &[LemmaScore]) -> Vec<LemmaEntry> {
    let entry = |lemma: &LemmaScore| LemmaEntry {
        name: lemma.name.clone(),
        origin: match lemma.origin {
            Origin::Stated => "stated",
            Origin::Assumed => "assumed",
            Origin::Found => "found",
        },
        source: print_condition(system, lemma.condition),
        cases: lemma.cases.iter().map(case_entry).collect(),
    };
    score.iter().map(entry).collect()
}

fn case_entry(case: &Case) -> CaseEntry {
    let closed_by = match case.closure {
        Closure::Trivial => "simplification",
        Closure::Checked(Theory::Propositional) => "logic",
        Closure::Checked(Theory::Linear) => "linear arithmetic",
        Closure::Checked(Theory::Polynomial) => "products and squares",
        Closure::External => "the outside solver",
    };
    CaseEntry {
        name: case.name.clone(),
        closed_by,
        uses: case.uses.clone(),
        splits: case.splits.iter().map(case_entry).collect(),
    }
}

pub fn open_case(OpenCase { name, values, is_unreachable }: &OpenCase) -> OpenCaseEntry {
    OpenCaseEntry {
        name: name.clone(),
        state: values.iter().cloned().collect(),
        known_unreachable: *is_unreachable,
    }
}

/// The tree of cases of each lemma, the lemmas that were found, and the cases that are open.
pub fn text(system: &System, report: &Report) -> String {
    let lemmas = entries(system, &report.score);
    let mut text = String::new();
    // Most models cannot fault, and a list of empty cases would only say that at length.
    let says_something = |lemma: &&LemmaEntry| {
        lemma.origin != "assumed"
            && (lemma.name != "well_defined" || lemma.cases.iter().any(|case| !case.uses.is_empty()))
    };
    for lemma in lemmas.iter().filter(says_something) {
        text += &format!("Proof of {}:\n{}\n", lemma.name, tree(&lemma.cases, 1));
    }
    let found = lemmas
        .iter()
        .filter(|lemma| lemma.origin == "found")
        .map(|lemma| format!("lemma {}: {}\n", lemma.name, lemma.source));
    let of_searches = report.outcomes.iter().flat_map(|outcome| {
        outcome
            .lemmas
            .iter()
            .zip(1..)
            .map(|(lemma, number)| format!("lemma {}_{number}: {lemma}\n", outcome.property))
    });
    let found: String = found.chain(of_searches).collect();
    if !found.is_empty() {
        text += &format!("Lemmas that were found:\n{found}\n");
    }
    text + &report.outcomes.iter().filter_map(open_case_text).collect::<String>()
}

fn tree(cases: &[CaseEntry], depth: usize) -> String {
    let width = cases.iter().map(|case| case.name.chars().count()).max().unwrap_or(0);
    let line = |case: &CaseEntry| {
        let uses =
            if case.uses.is_empty() { String::new() } else { format!(", with {}", case.uses.join(", ")) };
        format!(
            "{}{:width$}  {}{uses}\n{}",
            "  ".repeat(depth),
            case.name,
            case.closed_by,
            tree(&case.splits, depth + 1)
        )
    };
    cases.iter().map(line).collect()
}

pub fn open_case_text(outcome: &Outcome) -> Option<String> {
    let OpenCase { name, values, is_unreachable } = outcome.open_case.as_ref()?;
    let values: String = values.iter().map(|(place, value)| format!("  {place} = {value}\n")).collect();
    let status = match is_unreachable {
        true => "No run reaches that state: the lemma is true, and needs more lemmas to be inductive.",
        false => "It is not known whether a run reaches that state; no search of small instances did.",
    };
    Some(format!("Open case of {}: {name}, from\n{values}{status}\n\n", outcome.property))
}
