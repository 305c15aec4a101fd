//! The wall time and the peak memory of whole processes.

use std::io;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use wait4::Wait4;

/// A command is run again while its runs together have taken less than this.
const REPEAT_FOR: Duration = Duration::from_secs(10);
const MOST_RUNS: usize = 7;

/// One run of a process.
#[derive(Clone, Debug)]
pub struct Measurement {
    /// From its start to its exit.
    pub time: Duration,
    /// Its peak resident memory.
    pub bytes: u64,
    pub(crate) succeeded: bool,
    pub(crate) output: String,
}

impl Measurement {
    /// Runs a command once.
    pub(crate) fn of(command: &mut Command) -> Result<Measurement> {
        let started = Instant::now();
        let spawned = command.stdin(Stdio::null()).stdout(Stdio::piped()).spawn();
        let mut child = spawned.with_context(|| format!("cannot run {command:?}"))?;
        let output = io::read_to_string(child.stdout.take().context("the output is piped")?)?;
        let usage = child.wait4()?;
        Ok(Measurement {
            time: started.elapsed(),
            bytes: usage.rusage.maxrss,
            succeeded: usage.status.success(),
            output,
        })
    }

    /// The fastest of this run and, if it was short, some more. All of them must succeed.
    pub(crate) fn best_with_repeats(self, command: &mut Command) -> Result<Measurement> {
        let mut runs = vec![self];
        loop {
            let last = &runs[runs.len() - 1];
            ensure!(last.succeeded, "{command:?} failed:\n{}", last.output);
            if runs.len() == MOST_RUNS || runs.iter().map(|run| run.time).sum::<Duration>() >= REPEAT_FOR {
                return runs.into_iter().min_by_key(|run| run.time).context("there is a run");
            }
            runs.push(Measurement::of(command)?);
        }
    }
}

/// Runs a command that is not timed, such as a compiler.
pub(crate) fn prepare(command: &mut Command) -> Result<String> {
    let run = Measurement::of(command)?;
    ensure!(run.succeeded, "{command:?} failed:\n{}", run.output);
    Ok(run.output)
}
