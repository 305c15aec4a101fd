//! TChecker on a table of cases, each with the algorithm that is best for it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};

use crate::{Answer, Case, Measurement, Peer, PeerRun};

/// Quicker rows would measure the start of a process.
const LEAST_SECONDS: f64 = 0.1;

/// `tck-reach`, and the rows that it is slow enough on.
pub struct TChecker {
    executable: PathBuf,
    rows: Vec<Question>,
}

#[derive(Debug, PartialEq)]
struct Question {
    name: &'static str,
    model: PathBuf,
    /// Without labels, the question is the whole state space.
    labels: Option<String>,
    options: Vec<String>,
    answer: Answer,
    seconds: f64,
}

impl TChecker {
    /// Finds it on `PATH`. The paths in the table are relative to its folder.
    pub fn find(table: &Path) -> Result<TChecker> {
        let executable = which::which("tck-reach").context("`tck-reach` is not on PATH")?;
        let cannot_read = || format!("cannot read `{}`", table.display());
        let text = std::fs::read_to_string(table).with_context(cannot_read)?;
        let folder = table.canonicalize()?.with_file_name("");
        Ok(TChecker { executable, rows: questions(&text, &folder).with_context(cannot_read)? })
    }
}

/// The rows that are to be timed, the quickest first.
fn questions(table: &str, folder: &Path) -> Result<Vec<Question>> {
    let mut lines = table.lines().map(|line| Vec::from_iter(line.split('\t')));
    let header = lines.next().unwrap_or_default();
    let mut rows = Vec::new();
    for (line, cells) in (2..).zip(lines).filter(|(_, cells)| cells != &[""]) {
        let cell = |name| {
            let column = header.iter().position(|it| *it == name);
            column
                .and_then(|at| cells.get(at).copied())
                .with_context(|| format!("line {line} has no `{name}`"))
        };
        let (seconds, arguments, basis) = (cell("peer_seconds")?, cell("arguments")?, cell("basis")?);
        let seconds =
            if seconds.is_empty() { 0.0 } else { seconds.parse().with_context(|| format!("line {line}"))? };
        if seconds <= LEAST_SECONDS {
            continue;
        }
        let model =
            folder.join(arguments.split(' ').nth(1).with_context(|| format!("line {line} has no model"))?);
        let labels = arguments.split(' ').skip_while(|word| *word != "--labels").nth(1);
        let answer = match cell("expect")?.split(' ').next().and_then(|first| first.split_once('=')) {
            Some(("forbidden", "proved")) => Answer::Proved,
            Some(("forbidden", "violated")) => Answer::Violated,
            Some(("discrete_states", count)) => Answer::DiscreteStates(count.parse()?),
            _ => bail!("line {line} expects neither `forbidden` nor `discrete_states`"),
        };
        let options = basis.split(',').next().and_then(|start| start.strip_prefix("TChecker "));
        let options =
            options.with_context(|| format!("the basis in line {line} names no options of TChecker"))?;
        let stem = model.file_stem().unwrap_or_default().display();
        rows.push(Question {
            name: format!("{stem} {}", labels.unwrap_or_default()).leak().trim_end(),
            labels: labels.map(String::from),
            options: options.split(' ').map(String::from).collect(),
            model,
            answer,
            seconds,
        });
    }
    ensure!(!rows.is_empty(), "no row takes TChecker over {LEAST_SECONDS} s");
    rows.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
    Ok(rows)
}

impl Question {
    fn case(&self, verb: &str, options: &[&str]) -> Case {
        let labels = self.labels.iter().flat_map(|labels| ["--labels", labels]);
        let options = options.iter().copied().chain(labels).map(OsString::from);
        Case {
            name: self.name,
            arguments: [verb.into(), self.model.clone().into()].into_iter().chain(options).collect(),
        }
    }
}

impl Peer for TChecker {
    fn name(&self) -> &'static str {
        "TChecker"
    }

    fn cases(&self) -> Vec<Case> {
        let case = |row: &Question| match row.labels {
            Some(_) => row.case("check", &["--without", "symmetry,partial-order"]),
            None => row.case("reach", &["--without", "symmetry,partial-order", "--json"]),
        };
        self.rows.iter().map(case).collect()
    }

    /// `reach` uses no reduction, so the whole state space is searched for faults instead.
    fn with_reductions(&self, position: usize) -> Option<(Case, Answer)> {
        let row = &self.rows[position];
        Some(match row.labels {
            Some(_) => (row.case("check", &[]), row.answer),
            None => (row.case("check", &["--property", "well_defined"]), Answer::Proved),
        })
    }

    fn run(&mut self, position: usize) -> Result<PeerRun> {
        let Question { name, model, labels, options, answer, .. } = &self.rows[position];
        let mut command = Command::new(&self.executable);
        command.args(options).args(labels.iter().flat_map(|labels| ["-l", labels])).arg(model);
        let measurement = Measurement::of(&mut command)?.best_with_repeats(&mut command, 0)?;
        let expected = format!("REACHABLE {}", *answer == Answer::Violated);
        let output = &measurement.output;
        ensure!(
            output.lines().any(|line| line == expected),
            "{name}: TChecker did not say `{expected}`:\n{output}"
        );
        Ok(PeerRun { measurement, options: options.join(" "), answer: *answer })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_slow_rows_are_read_with_their_algorithms() {
        let table = "arguments\texpect\tpeer_seconds\tbasis\n\
            reach a.tck --no-reduce\tdiscrete_states=7 exit=0\t2.5\tTChecker -a covreach -s dfs, 9 zones\n\
            check b.tck --labels p,q\tforbidden=proved\t0.2\tTChecker -a aLU-covreach -s bfs\n\
            check c.tck --labels p\texit=2\t\tother\n";
        let rows = questions(table, Path::new("cases")).unwrap();
        let read = Vec::from_iter(rows.iter().map(|row| (row.name, row.answer, row.options.join(" "))));
        assert_eq!(read[0], ("b p,q", Answer::Proved, "-a aLU-covreach -s bfs".into()));
        assert_eq!(read[1..], [("a", Answer::DiscreteStates(7), "-a covreach -s dfs".into())]);
        assert_eq!(rows[0].case("check", &[]).arguments, ["check", "cases/b.tck", "--labels", "p,q"]);
        assert!(questions("arguments\nreach a.tck\n", Path::new("")).is_err());
    }
}
