//! Packs jobs onto the cores and the memory of one machine.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use polytick_search::{Budget, Exhausted};
use sysinfo::{CpuRefreshKind, Pid, ProcessRefreshKind, ProcessesToUpdate, System};

use crate::process::Process;
use crate::supervision::file_digest;
use crate::{Ending, Job, JobSettings, Machine, Record, cannot};

const POLL: Duration = Duration::from_millis(50);

/// The executable that runs the jobs.
#[derive(Clone, Debug)]
pub struct Program {
    /// Where it is.
    pub path: PathBuf,
    /// Its digest, since two builds of one version can differ.
    pub build: String,
}

impl Program {
    /// The executable at an absolute path.
    pub fn at(path: PathBuf) -> Program {
        Program { build: file_digest(&path).chars().take(16).collect(), path }
    }
}

/// Runs jobs on this machine.
pub struct Runner<'a> {
    /// What is started for each job.
    pub program: &'a Program,
    /// Where the jobs run.
    pub folder: &'a Path,
    /// How many threads the jobs have in all.
    pub cores: usize,
    /// The memory that they have in all, and the campaign's own end.
    pub budget: &'a Budget,
}

impl Runner<'_> {
    /// Runs the jobs, and hands over each result as it arrives. `earlier` has the endings of the other jobs,
    /// by `id`. When the budget ends or `keep` fails, the jobs that are running are dropped.
    pub fn run(
        &self,
        jobs: &[&Job],
        earlier: &HashMap<&str, Ending>,
        keep: &mut dyn FnMut(Record) -> Result<(), String>,
    ) -> Result<(), String> {
        let mut running = HashMap::new();
        let outcome = self.supervise(Queue::new(jobs, earlier), &mut running, keep);
        running.into_values().for_each(|(process, _)| process.abandon());
        outcome
    }

    fn supervise(
        &self,
        mut queue: Queue,
        running: &mut HashMap<u32, (Process, usize)>,
        keep: &mut dyn FnMut(Record) -> Result<(), String>,
    ) -> Result<(), String> {
        let mut system = System::new().map_err(|why| format!("cannot watch processes: {why}"))?;
        let (machine, jobs) = (self.machine(&mut system), queue.jobs);
        let blank = |job: usize| Record {
            job: jobs[job].settings.clone(),
            version: env!("CARGO_PKG_VERSION").into(),
            build: self.program.build.clone(),
            machine: machine.clone(),
            ..Record::default()
        };
        let failed = |why| cannot("run", &self.program.path, why);
        let (sender, done) = mpsc::channel();
        let (mut cores, mut memory, mut polled) = (self.cores, machine.memory_bytes, Instant::now());
        while goes_on(self.budget) {
            while let Some(job) = queue.skipped.pop() {
                queue.settle(job, Ending::Skipped);
                keep(Record { ending: Ending::Skipped, ..blank(job) })?;
            }
            while cores > 0
                && let Some(job) =
                    queue.take(|job| self.cores_of(job) <= cores && self.memory_of(job) <= memory)
            {
                let settings = &jobs[job].settings;
                (cores, memory) = (cores - self.cores_of(settings), memory - self.memory_of(settings));
                let process = Process::start(
                    &self.program.path,
                    self.folder,
                    settings,
                    self.memory_of(settings),
                    sender.clone(),
                );
                let process = process.map_err(failed)?;
                running.insert(process.pid(), (process, job));
            }
            if running.is_empty() {
                break;
            }
            if let Ok(output) = done.recv_timeout(POLL)
                && let Some((process, job)) = running.remove(&output.pid)
            {
                let record = process.finish(output, blank(job)).map_err(failed)?;
                // A scheduler that ends the campaign signals its jobs too, which is no result of theirs.
                if record.ending == Ending::Crashed {
                    std::thread::sleep(POLL);
                    if !goes_on(self.budget) {
                        break;
                    }
                }
                (cores, memory) = (cores + self.cores_of(&record.job), memory + self.memory_of(&record.job));
                queue.settle(job, record.ending);
                keep(record)?;
            }
            if polled.elapsed() >= POLL {
                enforce_limits(running, &mut system);
                polled = Instant::now();
            }
        }
        Ok(())
    }

    fn cores_of(&self, job: &JobSettings) -> usize {
        job.threads.min(self.cores)
    }

    /// A job with no limit of its own has the share that goes with its cores.
    fn memory_of(&self, job: &JobSettings) -> u64 {
        let all = self.budget.memory_limit();
        job.memory_bytes.unwrap_or(all / self.cores as u64 * self.cores_of(job) as u64).min(all)
    }

    fn machine(&self, system: &mut System) -> Machine {
        system.refresh_cpu_list(CpuRefreshKind::nothing());
        Machine {
            host: System::host_name().unwrap_or_default(),
            processor: system.cpus().first().map(|cpu| cpu.brand().into()).unwrap_or_default(),
            cores: self.cores,
            memory_bytes: self.budget.memory_limit(),
        }
    }
}

/// The budget's memory is that of the jobs, not of this process.
pub(crate) fn goes_on(budget: &Budget) -> bool {
    matches!(budget.check(), Ok(()) | Err(Exhausted::Memory))
}

fn enforce_limits(running: &mut HashMap<u32, (Process, usize)>, system: &mut System) {
    let pids: Vec<_> = running.keys().map(|pid| Pid::from_u32(*pid)).collect();
    // Processes that have ended are listed once more, so that they are forgotten.
    let listed: Vec<_> =
        system.processes().keys().filter(|pid| !pids.contains(pid)).chain(&pids).copied().collect();
    let memory = ProcessRefreshKind::nothing().without_tasks().with_memory();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&listed), true, memory);
    for (pid, (process, _)) in running {
        process.enforce_limits(system.process(Pid::from_u32(*pid)).map_or(0, sysinfo::Process::memory));
    }
}

/// The jobs that have not started.
struct Queue<'a> {
    jobs: &'a [&'a Job],
    /// Wide jobs come first, since narrow ones fill the gaps that they leave.
    ready: BTreeSet<(Reverse<usize>, usize)>,
    skipped: Vec<usize>,
    /// By the `id` of the smaller job that they wait for.
    waiting: HashMap<&'a str, Vec<usize>>,
}

impl<'a> Queue<'a> {
    fn new(jobs: &'a [&'a Job], earlier: &HashMap<&str, Ending>) -> Queue<'a> {
        let mut queue = Queue { jobs, ready: BTreeSet::new(), skipped: Vec::new(), waiting: HashMap::new() };
        for (position, job) in jobs.iter().enumerate() {
            match job.after.as_deref().map(|smaller| (smaller, earlier.get(smaller))) {
                None => queue.release(position, Ending::Finished),
                Some((_, Some(ending))) => queue.release(position, *ending),
                Some((smaller, None)) => queue.waiting.entry(smaller).or_default().push(position),
            }
        }
        queue
    }

    fn release(&mut self, job: usize, smaller: Ending) {
        match smaller {
            Ending::Timeout | Ending::Memory | Ending::Skipped => self.skipped.push(job),
            _ => drop(self.ready.insert((Reverse(self.jobs[job].settings.threads), job))),
        }
    }

    fn settle(&mut self, job: usize, ending: Ending) {
        for larger in self.waiting.remove(self.jobs[job].settings.id.as_str()).unwrap_or_default() {
            self.release(larger, ending);
        }
    }

    fn take(&mut self, fits: impl Fn(&JobSettings) -> bool) -> Option<usize> {
        let found = *self.ready.iter().find(|(_, job)| fits(&self.jobs[*job].settings))?;
        self.ready.take(&found).map(|(_, job)| job)
    }
}
