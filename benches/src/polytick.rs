//! polytick, timed as a whole process.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::measure::prepare;
use crate::{Answer, Case, Measurement, root};

/// The executable to time.
pub struct Polytick(PathBuf);

impl Polytick {
    /// An executable that is built already.
    pub fn at(path: &Path) -> Result<Polytick> {
        Ok(Polytick(path.canonicalize().with_context(|| format!("cannot find `{}`", path.display()))?))
    }

    /// A release build of the workspace as it is now.
    pub fn build() -> Result<Polytick> {
        let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
        cargo.current_dir(root()).args(["build", "--release", "--package", "polytick"]);
        let messages = prepare(cargo.arg("--message-format=json-render-diagnostics"))?;
        let mut messages = messages.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
        let executable = messages.find_map(|message| message["executable"].as_str().map(PathBuf::from));
        Ok(Polytick(executable.context("cargo built no executable")?))
    }

    /// A call on this many threads.
    pub fn command(&self, arguments: &[OsString], threads: usize) -> Command {
        let mut command = Command::new(&self.0);
        command.current_dir(root()).args(arguments).args(["--threads", &threads.to_string()]);
        command
    }

    /// Its best run on a case, which must give this answer.
    pub fn run(&self, case: &Case, threads: usize, answer: Answer) -> Result<Measurement> {
        let mut command = self.command(&case.arguments, threads);
        // Its warnings would bury the table, so they are shown only if it fails.
        let notes = tempfile::NamedTempFile::new()?;
        command.stderr(notes.reopen()?);
        let status = i32::from(answer == Answer::Violated);
        let best = Measurement::of(&mut command)?.best_with_repeats(&mut command, status);
        let best = best.with_context(|| {
            let notes = std::fs::read_to_string(&notes).unwrap_or_default();
            format!("{}: the peer's answer is `{answer}`\n{notes}", case.name)
        })?;
        let agrees = match answer {
            Answer::States(states) => {
                serde_json::from_str::<Value>(&best.output)?["stats"]["states"] == states
            }
            Answer::DiscreteStates(states) => {
                serde_json::from_str::<Value>(&best.output)?["stats"]["discrete_states"] == states
            }
            verdict => {
                let verdict = verdict.to_string();
                let named = case.arguments.iter().skip_while(|argument| *argument != "--property").nth(1);
                let property = named.and_then(|name| name.to_str()).unwrap_or("forbidden");
                best.output.lines().any(|line| line.contains(property) && line.contains(&verdict))
            }
        };
        ensure!(agrees, "{}: the peer's answer is `{answer}`, and polytick's\n{}", case.name, best.output);
        Ok(best)
    }
}
