//! polytick, timed as a whole process.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::measure::prepare;
use crate::{Case, Measurement, root};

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

    /// Its best run on a case, which must count these states if any are given.
    pub fn run(&self, case: &Case, threads: usize, states: Option<u64>) -> Result<Measurement> {
        let mut command = Command::new(&self.0);
        command.current_dir(root()).args(&case.arguments).args(["--json", "--threads", &threads.to_string()]);
        let best = Measurement::of(&mut command)?.best_with_repeats(&mut command)?;
        let counted = &serde_json::from_str::<Value>(&best.output)?["stats"]["states"];
        if let Some(states) = states {
            ensure!(
                *counted == states,
                "{}: polytick counts {counted} states, and the peer {states}",
                case.name
            );
        }
        Ok(best)
    }
}
