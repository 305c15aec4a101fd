//! The process of one job, from its start to its record.

use std::io::{self, Read};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::Sender;
use std::thread;
use std::time::Instant;

use polytick_search::Exhausted;
use rustix::process::{Pid, Signal, kill_process_group};
use wait4::Wait4;

use crate::supervision::Told;
use crate::{AS_JOB, Ending, JobSettings, PropertyResult, Record};

/// A job watches its own limits, and reports what it knows when it meets one. It is killed only when it
/// is this far past them.
pub(crate) const GRACE_SECONDS: f64 = 2.0;
const GRACE_BYTES: u64 = 32 << 20;
const MESSAGE_BYTES: usize = 4000;

/// The size at which a job with this limit is killed.
pub(crate) fn memory_ceiling(limit: u64) -> u64 {
    limit.saturating_add(GRACE_BYTES.max(limit / 20))
}

/// All that a process wrote, once it has closed its output.
pub(crate) struct Output {
    pub pid: u32,
    closed: Instant,
    stdout: Vec<u8>,
    stderr: Vec<u8>,
}

pub(crate) struct Process {
    child: Child,
    /// The job ends when this is closed.
    _lifeline: Option<ChildStdin>,
    started: Instant,
    timeout: Option<f64>,
    memory: u64,
    killed_for: Option<Ending>,
}

impl Process {
    pub(crate) fn start(
        program: &Path,
        folder: &Path,
        job: &JobSettings,
        memory: u64,
        done: Sender<Output>,
    ) -> io::Result<Process> {
        let started = Instant::now();
        let mut child = Command::new(program)
            .current_dir(folder)
            .args([&job.command, "--json", &format!("--{AS_JOB}"), &format!("--memory={memory}")])
            .args(job.timeout_seconds.map(|seconds| format!("--timeout={seconds}")))
            .args(&job.arguments)
            .args(["--", &job.model])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            // So that Ctrl-C reaches the campaign alone, and a kill reaches an outside solver too.
            .process_group(0)
            .spawn()?;
        let (pid, stdout, stderr) = (child.id(), child.stdout.take(), child.stderr.take());
        thread::Builder::new().spawn(move || {
            let stderr = thread::spawn(|| read_all(stderr));
            let stdout = read_all(stdout);
            let closed = Instant::now();
            done.send(Output { pid, closed, stdout, stderr: stderr.join().unwrap_or_default() }).ok();
        })?;
        Ok(Process {
            _lifeline: child.stdin.take(),
            child,
            started,
            timeout: job.timeout_seconds,
            memory,
            killed_for: None,
        })
    }

    pub(crate) fn pid(&self) -> u32 {
        self.child.id()
    }

    /// Kills the process if it is well past a limit.
    pub(crate) fn enforce_limits(&mut self, resident_bytes: u64) {
        let is_late =
            self.timeout.is_some_and(|limit| self.started.elapsed().as_secs_f64() > limit + GRACE_SECONDS);
        if is_late || resident_bytes > memory_ceiling(self.memory) {
            self.killed_for.get_or_insert(if is_late { Ending::Timeout } else { Ending::Memory });
            self.kill();
        }
    }

    fn kill(&self) {
        kill_process_group(Pid::from_child(&self.child), Signal::KILL).ok();
    }

    pub(crate) fn abandon(mut self) {
        self.kill();
        self.child.wait().ok();
    }

    /// Fills in a record that has the job's settings and its machine.
    pub(crate) fn finish(self, output: Output, blank: Record) -> io::Result<Record> {
        let usage = self.child.wait4()?;
        let told = Told::read(&String::from_utf8_lossy(&output.stderr));
        let wall_seconds = (output.closed - self.started).as_secs_f64();
        let exit_status = usage.status.code();
        let report = serde_json::from_slice::<Report>(&output.stdout)
            .ok()
            .filter(|_| matches!(exit_status, Some(0 | 1 | 3)));
        let ran_out = |of: Exhausted| {
            let results = report.iter().flat_map(|report| &report.results);
            results
                .filter_map(|result| result.detail("reason"))
                .any(|reason| reason.contains(&of.to_string()))
        };
        let ending = match self.killed_for {
            Some(ending) => ending,
            None if ran_out(Exhausted::Memory) || told.message.contains("memory allocation of") => {
                Ending::Memory
            }
            None if report.is_none() && exit_status == Some(2) => Ending::Refused,
            None if report.is_none() => Ending::Crashed,
            // An engine may also run out of a share of time that it set itself.
            None if self.timeout.is_some_and(|limit| wall_seconds >= limit)
                && (ran_out(Exhausted::Time) || exit_status == Some(3)) =>
            {
                Ending::Timeout
            }
            None => Ending::Finished,
        };
        let said = told.message[..told.message.floor_char_boundary(MESSAGE_BYTES)].trim();
        let message = report.is_none().then(|| match ending {
            Ending::Refused => said.to_owned(),
            _ => format!("{said}\n{}", usage.status).trim().to_owned(),
        });
        let Report { results, rest } = report.unwrap_or_default();
        Ok(Record {
            ending,
            exit_status,
            message,
            files: told.files,
            wall_seconds,
            cpu_seconds: (usage.rusage.utime + usage.rusage.stime).as_secs_f64(),
            peak_bytes: told.peak_bytes.unwrap_or(usage.rusage.maxrss),
            results,
            report: rest,
            ..blank
        })
    }
}

#[derive(Default, serde::Deserialize)]
struct Report {
    results: Vec<PropertyResult>,
    #[serde(flatten)]
    rest: serde_json::Map<String, serde_json::Value>,
}

fn read_all(pipe: Option<impl Read>) -> Vec<u8> {
    let mut bytes = Vec::new();
    pipe.map(|mut pipe| pipe.read_to_end(&mut bytes));
    bytes
}
