//! The file that `prove --proof-score` writes.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use polytick::frontends::Diagnostics;
use polytick::frontends::cafe::Ots;
use polytick::frontends::cafe::score::{Fact, Oracle, Standing, proof_score};
use polytick::ir::{Remark, Span};
use polytick::verify::{Budget, Origin, Report, refutation, refutation_scripts};
use serde::Serialize;

use super::score::in_cafeobj;
use super::subject::Subject;
use super::unwritable;

/// No certificate of a property has a name with two dots.
const FACTS_FILE: &str = "proof-score.facts.smt2";

/// Where a score goes.
pub struct Target {
    ots: Arc<Ots>,
    path: PathBuf,
    /// The model and any file of lemmas, as seen from the folder of the score.
    files: Vec<String>,
}

/// What was written.
#[derive(Serialize)]
pub struct Summary {
    path: String,
    passages: usize,
    open_passages: usize,
    /// The invariants and steps that have open passages.
    open: Vec<String>,
    /// The properties that have no passages.
    omitted: Vec<String>,
    assumed: Vec<String>,
    arithmetic_facts: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    certificate: Option<String>,
}

impl Target {
    /// Done before the search, so that a bad path does not cost one.
    pub fn new(subject: &Subject, lemmas: Option<&Path>, path: &Path) -> Result<Target, Diagnostics> {
        let ots = subject.ots.clone();
        let ots = ots
            .ok_or_else(|| Diagnostics::unplaced("--proof-score needs a model in CafeOBJ, a `.cafe` file"))?;
        let resolved = |file: &Path| file.canonicalize().map_err(|why| unwritable(path, why));
        let folder = resolved(path.parent().filter(|folder| !folder.is_empty()).unwrap_or(Path::new(".")))?;
        let is_read = |file: PathBuf| {
            subject
                .system
                .sources
                .iter()
                .any(|source| Path::new(&source.name).canonicalize().is_ok_and(|it| it == file))
        };
        if path.canonicalize().is_ok_and(is_read) {
            return Err(unwritable(path, "it is part of the model"));
        }
        let relative = |file: &Path| {
            let file = resolved(file)?;
            let file = pathdiff::diff_paths(&file, &folder).unwrap_or(file).display().to_string();
            if file.contains(|letter: char| letter.is_whitespace() || "()[]{},\"*?\\".contains(letter)) {
                let why =
                    format!("CafeOBJ cannot read the path `{file}`, which has a space or a special sign");
                return Err(unwritable(path, why));
            }
            Ok(file)
        };
        let files = [&*subject.path].into_iter().chain(lemmas).map(relative).collect::<Result<_, _>>()?;
        Ok(Target { ots, path: path.to_owned(), files })
    }

    /// Writes the score of what induction proved, and the SMT-LIB of its facts into `certificates`.
    pub fn write(
        &self,
        subject: &Subject,
        report: &mut Report,
        certificates: Option<&Path>,
        budget: &Budget,
    ) -> Result<Summary, Diagnostics> {
        let mut lemmas = Vec::new();
        for score in report.score.iter().filter(|score| score.name != "well_defined") {
            let standing = match score.origin {
                Origin::Stated => Standing::Goal,
                Origin::Found => Standing::Auxiliary,
                Origin::Assumed => Standing::Assumed,
            };
            match in_cafeobj(subject, score) {
                Some(lemma) => lemmas.push((lemma, standing)),
                None => {
                    let message = format!(
                        "the proof score goes without `{}`, which CafeOBJ has no words for",
                        score.name
                    );
                    report.warnings.push(Remark::new(Span::default(), message));
                }
            }
        }
        let oracle =
            Oracle { refute: &|parts| refutation(parts, budget), may_go_on: &|| budget.check().is_ok() };
        let score = proof_score(&self.ots, &self.files, &lemmas, &oracle);
        fs::write(&self.path, &score.text).map_err(|why| unwritable(&self.path, why))?;
        let certificates = certificates.filter(|_| !score.facts.is_empty());
        let omitted = report.outcomes.iter().filter(|outcome| {
            outcome.property != "well_defined"
                && lemmas.iter().all(|(lemma, _)| lemma.name != outcome.property)
        });
        Ok(Summary {
            path: self.path.display().to_string(),
            passages: score.passages,
            open_passages: score.open_passages,
            open: score.open,
            omitted: omitted.map(|outcome| outcome.property.clone()).collect(),
            assumed: score.assumed,
            arithmetic_facts: score.facts.len(),
            certificate: certificates.map(|folder| write_facts(folder, &score.facts)).transpose()?,
        })
    }
}

fn write_facts(folder: &Path, facts: &[Fact]) -> Result<String, Diagnostics> {
    let each = facts.iter().zip(1..).map(|(fact, number)| {
        (format!("arithmetic fact {number}: {}", fact.statement), &fact.refuted[..], &fact.names[..])
    });
    let path = folder.join(FACTS_FILE);
    fs::write(&path, refutation_scripts(each)).map_err(|why| unwritable(&path, why))?;
    Ok(path.display().to_string())
}

impl Summary {
    pub fn text(&self) -> String {
        let Summary { path, passages, open_passages, arithmetic_facts, .. } = self;
        let mut text = format!(
            "proof score: {path} (passages: {passages}, open: {open_passages}, arithmetic facts: {arithmetic_facts})\n"
        );
        for (what, names) in
            [("is open at", &self.open), ("has no passages for", &self.omitted), ("assumes", &self.assumed)]
        {
            if !names.is_empty() {
                text += &format!("the proof score {what}: {}\n", names.join("; "));
            }
        }
        text.extend(
            self.certificate.iter().map(|path| format!("certificate of its arithmetic facts: {path}\n")),
        );
        text
    }
}
