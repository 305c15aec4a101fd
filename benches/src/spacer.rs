//! z3's Spacer on Horn clauses, with one time limit for both tools.
//!
//! Either tool may run out of time here, so the table counts what each solves, and takes the mean
//! over the cases that both do, won or lost.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use crate::{Answer, Measurement, Polytick, THREADS};

const LIMIT: Duration = Duration::from_secs(10);

/// An answer within the limit, and the best time for it.
type Solution = Option<(Answer, Duration)>;

/// z3, and the files to ask about.
pub struct Spacer {
    executable: PathBuf,
    files: Vec<PathBuf>,
}

impl Spacer {
    /// Finds z3 on `PATH`, and the `.smt2` files in these folders whose names are picked.
    pub fn find(folders: &[PathBuf], is_picked: &dyn Fn(&str) -> bool) -> Result<Spacer> {
        let executable = which::which("z3").context("`z3` is not on PATH")?;
        let mut files = Vec::new();
        for folder in folders {
            for entry in folder.read_dir().with_context(|| format!("cannot read `{}`", folder.display()))? {
                files.push(entry?.path().canonicalize()?);
            }
        }
        files.retain(|file| file.extension().is_some_and(|end| end == "smt2") && is_picked(&name(file)));
        files.sort();
        ensure!(!files.is_empty(), "no `.smt2` file is picked");
        Ok(Spacer { executable, files })
    }

    /// Writes the comparison as a Markdown table, a line at a time.
    pub fn compare(&self, polytick: &Polytick, out: &mut dyn Write) -> Result<()> {
        writeln!(
            out,
            "| Case | Answer | Spacer | 1 thread | 2 threads | Speed-up, 1 thread | Speed-up, 2 threads |"
        )?;
        writeln!(out, "|---|---|{}", "---:|".repeat(5))?;
        let mut rows = Vec::new();
        for file in &self.files {
            let theirs = solve(Command::new(&self.executable).arg("fp.engine=spacer").arg(file), |run| {
                match run.output.lines().next()? {
                    "sat" => Some(Answer::Proved),
                    "unsat" => Some(Answer::Violated),
                    _ => None,
                }
            });
            let [one, two] = THREADS.map(|threads| {
                solve(&mut polytick.command(&["check".into(), file.into()], threads), |run| {
                    match run.status? {
                        0 => Some(Answer::Proved),
                        1 => Some(Answer::Violated),
                        _ => None,
                    }
                })
            });
            let row = [theirs?, one?, two?];
            write!(out, "{}", line(&name(file), &row)?)?;
            rows.push(row);
        }
        Ok(write!(out, "{}", summary(&rows))?)
    }
}

fn name(file: &Path) -> String {
    file.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

/// The best of three runs, or of one if that takes a second or more.
fn solve(command: &mut Command, answer: fn(&Measurement) -> Option<Answer>) -> Result<Solution> {
    command.stderr(Stdio::null());
    let mut once =
        || Ok(Measurement::within(command, LIMIT)?.and_then(|run| Some((answer(&run)?, run.time))));
    let first: Result<Solution> = once();
    match first? {
        Some(first) if first.1 < Duration::from_secs(1) => {
            Ok([Some(first), once()?, once()?].into_iter().flatten().min_by_key(|(_, time)| *time))
        }
        first => Ok(first),
    }
}

fn speed_up(row: &[Solution; 3], column: usize) -> Option<f64> {
    Some(row[0]?.1.div_duration_f64(row[column]?.1))
}

fn line(case: &str, row: &[Solution; 3]) -> Result<String> {
    let answers: Vec<_> = row.iter().flatten().map(|(answer, _)| answer.to_string()).collect();
    ensure!(answers.iter().all(|answer| *answer == answers[0]), "{case}: the answers differ: {answers:?}");
    let times =
        row.map(|run| run.map_or("unsolved".into(), |(_, time)| format!("{:.3} s", time.as_secs_f64())));
    let ratios =
        [1, 2].map(|column| speed_up(row, column).map_or(String::new(), |ratio| format!("{ratio:.2}x")));
    let answer = answers.first().map_or("", String::as_str);
    Ok(format!("| {case} | {answer} | {} | {} |\n", times.join(" | "), ratios.join(" | ")))
}

fn summary(rows: &[[Solution; 3]]) -> String {
    let solved = [0, 1, 2].map(|column| rows.iter().filter(|row| row[column].is_some()).count().to_string());
    let means = [1, 2].map(|column| {
        let logarithms: Vec<_> = rows.iter().filter_map(|row| speed_up(row, column)).map(f64::ln).collect();
        match logarithms.len() {
            0 => String::new(),
            count => format!("{:.2}x over {count}", (logarithms.iter().sum::<f64>() / count as f64).exp()),
        }
    });
    let (count, limit, solved, means) = (rows.len(), LIMIT.as_secs(), solved.join(" | "), means.join(" | "));
    format!("| Solved of {count} in {limit} s | | {solved} | | |\n| Geometric mean | | | | | {means} |\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_mean_includes_losses_and_leaves_out_what_either_tool_misses() {
        let proved = |seconds| Some((Answer::Proved, Duration::from_secs(seconds)));
        let rows = [[proved(8), proved(1), proved(1)], [proved(1), proved(2), None], [None, proved(1), None]];
        let table = summary(&rows);
        assert!(table.contains("| 2 | 3 | 1 |") && table.contains("2.00x over 2 | 8.00x over 1"), "{table}");
        assert!(line("a", &rows[1]).unwrap().ends_with("| unsolved | 0.50x |  |\n"));
        assert!(line("b", &[proved(1), Some((Answer::Violated, LIMIT)), None]).is_err());
    }
}
