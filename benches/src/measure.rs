//! The wall time and the peak memory of whole processes.

use std::io;
use std::process::{Command, Stdio};
use std::sync::mpsc;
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
    pub(crate) status: Option<i32>,
    pub(crate) output: String,
}

impl Measurement {
    /// Runs a command once.
    pub(crate) fn of(command: &mut Command) -> Result<Measurement> {
        Measurement::within(command, Duration::MAX)?.context("a run with no limit ends by itself")
    }

    /// Runs a command once; `None` if it had to be killed at the limit.
    pub(crate) fn within(command: &mut Command, limit: Duration) -> Result<Option<Measurement>> {
        let started = Instant::now();
        let spawned = command.stdin(Stdio::null()).stdout(Stdio::piped()).spawn();
        let mut child = spawned.with_context(|| format!("cannot run {command:?}"))?;
        let (pipe, (sender, receiver)) =
            (child.stdout.take().context("the output is piped")?, mpsc::channel());
        std::thread::spawn(move || sender.send(io::read_to_string(pipe)));
        let Ok(output) = receiver.recv_timeout(limit) else {
            child.kill()?;
            child.wait()?;
            return Ok(None);
        };
        let usage = child.wait4()?;
        Ok(Some(Measurement {
            time: started.elapsed(),
            bytes: usage.rusage.maxrss,
            status: usage.status.code(),
            output: output?,
        }))
    }

    fn require_status(&self, command: &Command, status: i32) -> Result<()> {
        ensure!(self.status == Some(status), "{command:?} did not exit with {status}:\n{}", self.output);
        Ok(())
    }

    /// The fastest of this run and, if it was short, some more. All must exit with this status.
    pub(crate) fn best_with_repeats(self, command: &mut Command, status: i32) -> Result<Measurement> {
        let mut runs = vec![self];
        loop {
            runs[runs.len() - 1].require_status(command, status)?;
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
    run.require_status(command, 0)?;
    Ok(run.output)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_run_is_killed_at_its_limit_and_not_before() {
        assert!(Measurement::within(Command::new("sleep").arg("600"), Duration::ZERO).unwrap().is_none());
        assert_eq!(prepare(Command::new("echo").arg("done")).unwrap(), "done\n");
        assert!(prepare(&mut Command::new("false")).is_err());
    }
}
