//! The proof score and the open cases, as text, as JSON and for a report.

use polytick::frontends::cafe::Lemma;
use polytick::frontends::print_condition;
use polytick::record::Fields;
use polytick::report::page::Tone;
use polytick::report::proof;
use polytick::verify::{Case, Closure, LemmaScore, OpenCase, Origin, Outcome, Report, Theory};
use serde::Serialize;

use super::subject::Subject;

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

/// A lemma in the language of the model, as far as that has words for it.
fn source(subject: &Subject, lemma: &LemmaScore) -> String {
    let defined =
        subject.ots.as_ref().zip(in_cafeobj(subject, lemma)).map(|(ots, lemma)| ots.definition(&lemma));
    defined.unwrap_or_else(|| print_condition(&subject.system, lemma.condition))
}

pub fn in_cafeobj(subject: &Subject, lemma: &LemmaScore) -> Option<Lemma> {
    let ots = subject.ots.as_ref()?;
    let stated = ots.property(&lemma.name).filter(|_| lemma.origin != Origin::Found);
    stated.or_else(|| ots.lemma(&lemma.name, &subject.system, lemma.condition).ok())
}

/// The lemmas that were found, to be pasted into the model.
pub fn found(subject: &Subject, report: &Report) -> String {
    let keyword = if subject.ots.is_some() { "--" } else { "lemma" };
    let (mut text, mut lemmas) = (String::new(), Vec::new());
    for lemma in report.score.iter().filter(|lemma| lemma.origin == Origin::Found) {
        text += &match in_cafeobj(subject, lemma) {
            Some(translated) => {
                lemmas.push(translated);
                source(subject, lemma)
            }
            None => format!("{keyword} {}: {}\n", lemma.name, source(subject, lemma)),
        };
    }
    for outcome in &report.outcomes {
        let numbered = outcome.lemmas.iter().zip(1..);
        text.extend(
            numbered.map(|(lemma, number)| format!("{keyword} {}_{number}: {lemma}\n", outcome.property)),
        );
    }
    subject.ots.as_ref().map(|ots| ots.vocabulary(&lemmas)).unwrap_or_default() + &text
}

pub fn entries(subject: &Subject, score: &[LemmaScore]) -> Vec<LemmaEntry> {
    let entry = |lemma: &LemmaScore| LemmaEntry {
        name: lemma.name.clone(),
        origin: match lemma.origin {
            Origin::Stated => "stated",
            Origin::Assumed => "assumed",
            Origin::Found => "found",
        },
        source: source(subject, lemma),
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
pub fn text(subject: &Subject, report: &Report) -> String {
    let lemmas = entries(subject, &report.score);
    let mut text = String::new();
    for lemma in lemmas.iter().filter(|lemma| lemma.origin != "assumed" && says_something(lemma)) {
        text += &format!("Proof of {}:\n{}\n", lemma.name, tree(&lemma.cases, 1));
    }
    let found = found(subject, report);
    if !found.is_empty() {
        text += &format!("Lemmas that were found:\n{found}\n");
    }
    text + &report.outcomes.iter().filter_map(open_case_text).collect::<String>()
}

/// Most models cannot fault, and a list of empty cases would only say that at length.
fn says_something(lemma: &LemmaEntry) -> bool {
    lemma.name != "well_defined" || lemma.cases.iter().any(|case| !case.uses.is_empty())
}

/// The score as a report draws it.
pub fn lemmas(subject: &Subject, score: &[LemmaScore]) -> Vec<proof::Lemma> {
    fn case(CaseEntry { name, closed_by, uses, splits }: CaseEntry) -> proof::Case {
        proof::Case {
            name,
            closed_by: closed_by.into(),
            uses,
            splits: splits.into_iter().map(case).collect(),
        }
    }
    let lemma = |LemmaEntry { name, origin, source, cases }| proof::Lemma {
        name,
        origin: origin.into(),
        tone: if origin == "assumed" { Tone::Unsure } else { Tone::Plain },
        source,
        cases: cases.into_iter().map(case).collect(),
    };
    entries(subject, score).into_iter().filter(says_something).map(lemma).collect()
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
