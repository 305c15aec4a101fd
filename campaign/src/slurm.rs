//! Runs jobs as job arrays of Slurm, through files in a folder that all nodes share.
//!
//! A task is one job, or a whole line of a sweep that stops growing. Each result comes back as a file of
//! its own, so that no two nodes write to one file.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use indexmap::IndexMap;
use polytick_search::Budget;
use serde::{Deserialize, Serialize};

use crate::journal::{line, read_if_present};
use crate::process::{GRACE_SECONDS, memory_ceiling};
use crate::{Ending, Job, Program, Record, Runner, cannot, replace_file};

/// The hidden command that runs one task.
pub const TASK_COMMAND: &str = "campaign-task";
/// Below Slurm's default `MaxArraySize`.
const ARRAY_TASKS: usize = 1000;
/// What a task needs beside its jobs.
const SPARE_BYTES: u64 = 64 << 20;
const SPARE_SECONDS: f64 = 30.0;
const SUBMITTED: &str = "submitted";

/// What a task asks for. The tasks of one array ask for the same.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Resources {
    cores: usize,
    mebibytes: Option<u64>,
    minutes: Option<u64>,
}

#[derive(Serialize, Deserialize)]
struct Tasks {
    folder: PathBuf,
    /// How the smaller jobs ended that are not run again.
    earlier: HashMap<String, Ending>,
    tasks: Vec<Vec<Job>>,
}

/// One job array.
pub struct Array {
    /// For `sbatch`.
    pub script: String,
    path: PathBuf,
    tasks: Tasks,
}

/// The part of a campaign's folder that Slurm's tasks use.
pub struct Spool(PathBuf);

impl Spool {
    /// That of a campaign's folder.
    pub fn of(out: &Path) -> Result<Spool, String> {
        std::path::absolute(out.join("slurm")).map(Spool).map_err(|why| cannot("find", out, why))
    }

    /// The arrays that run these jobs in `folder`.
    pub fn arrays(
        &self,
        program: &Program,
        folder: &Path,
        jobs: &[&Job],
        earlier: &HashMap<&str, Ending>,
    ) -> Vec<Array> {
        let (mut tasks, mut task_of) = (Vec::<Vec<Job>>::new(), HashMap::new());
        for &job in jobs {
            let task =
                job.after.as_ref().and_then(|smaller| task_of.get(smaller)).copied().unwrap_or(tasks.len());
            tasks.resize_with(tasks.len().max(task + 1), Vec::new);
            tasks[task].push(job.clone());
            task_of.insert(&job.settings.id, task);
        }
        let mut alike: IndexMap<_, Vec<_>> = IndexMap::new();
        for task in tasks {
            alike.entry(resources(&task)).or_default().push(task);
        }
        let groups =
            alike.iter().flat_map(|(asked, all)| all.chunks(ARRAY_TASKS).map(move |some| (asked, some)));
        let array = |(number, (asked, tasks)): (usize, (&Resources, &[Vec<Job>]))| {
            let path = self.0.join(format!("array-{number}.json"));
            let smaller = tasks.iter().flatten().filter_map(|job| job.after.clone());
            let earlier = smaller
                .filter_map(|id| earlier.get(id.as_str()).copied().map(|ending| (id, ending)))
                .collect();
            let script = script(asked, tasks.len(), &program.path, &path);
            Array { script, path, tasks: Tasks { folder: folder.into(), earlier, tasks: tasks.to_vec() } }
        };
        groups.enumerate().map(array).collect()
    }

    /// Submits an array with these further options of `sbatch`, and gives its job number.
    pub fn submit(&self, array: &Array, options: &[String]) -> Result<String, String> {
        fs::create_dir_all(&self.0).map_err(|why| cannot("write", &self.0, why))?;
        let script = array.path.with_extension("sh");
        replace_file(&array.path, |out| Ok(serde_json::to_writer(out, &array.tasks)?))?;
        replace_file(&script, |out| out.write_all(array.script.as_bytes()))?;
        let answer = call(Command::new("sbatch").arg("--parsable").args(options).arg(script))?;
        let number = answer.trim().split(';').next().unwrap_or_default().to_owned();
        let all = [self.submitted()?, vec![number.clone()]].concat();
        replace_file(&self.0.join(SUBMITTED), |out| out.write_all(all.join(",").as_bytes()))?;
        Ok(number)
    }

    /// The numbers of the arrays that have not been seen to end.
    pub fn submitted(&self) -> Result<Vec<String>, String> {
        let listed = read_if_present(&self.0.join(SUBMITTED))?;
        Ok(String::from_utf8_lossy(&listed).split_terminator(',').map(String::from).collect())
    }

    /// Hands over results until the submitted arrays have ended, and says whether they have. If the budget
    /// ends first they run on, and a later call collects the rest.
    pub fn collect(
        &self,
        budget: &Budget,
        keep: &mut dyn FnMut(Record) -> Result<(), String>,
    ) -> Result<bool, String> {
        let (numbers, started) = (self.submitted()?, Instant::now());
        let mut failures = 0;
        while !numbers.is_empty() {
            // Asking for a number that Slurm has forgotten is an error, so all of the user's are listed.
            let is_over =
                match call(Command::new("squeue").args(["--me", "--all", "--noheader", "--format=%F"])) {
                    Ok(queued) => {
                        failures = 0;
                        !queued.lines().any(|line| numbers.iter().any(|number| number == line.trim()))
                    }
                    Err(why) if failures >= 5 => return Err(why),
                    Err(_) => {
                        failures += 1;
                        false
                    }
                };
            self.take_results(keep)?;
            if is_over {
                let path = self.0.join(SUBMITTED);
                return fs::remove_file(&path).map(|()| true).map_err(|why| cannot("remove", &path, why));
            }
            // A long campaign asks the controller less and less often.
            let next = Instant::now()
                + (started.elapsed() / 10).clamp(Duration::from_secs(1), Duration::from_secs(60));
            while Instant::now() < next {
                if !crate::runner::goes_on(budget) {
                    return Ok(false);
                }
                std::thread::sleep(Duration::from_millis(100));
            }
        }
        Ok(true)
    }

    fn take_results(&self, keep: &mut dyn FnMut(Record) -> Result<(), String>) -> Result<(), String> {
        for entry in fs::read_dir(&self.0).map_err(|why| cannot("read", &self.0, why))? {
            let path = entry.map_err(|why| cannot("read", &self.0, why))?.path();
            if path.extension() == Some(OsStr::new("result")) {
                keep(
                    serde_json::from_slice(&read_if_present(&path)?)
                        .map_err(|why| cannot("read", &path, why))?,
                )?;
                fs::remove_file(&path).map_err(|why| cannot("remove", &path, why))?;
            }
        }
        Ok(())
    }
}

/// Runs one task of the array that this file describes.
pub fn run_task(path: &Path, task: usize, program: &Program, budget: &Budget) -> Result<(), String> {
    let array: Tasks =
        serde_json::from_slice(&read_if_present(path)?).map_err(|why| cannot("read", path, why))?;
    let jobs = array.tasks.get(task).ok_or_else(|| format!("`{}` has no task {task}", path.display()))?;
    let earlier = array.earlier.iter().map(|(id, ending)| (id.as_str(), *ending)).collect();
    let runner = Runner { program, folder: &array.folder, cores: resources(jobs).cores, budget };
    runner.run(&Vec::from_iter(jobs), &earlier, &mut |record| {
        replace_file(&path.with_file_name(format!("{}.result", record.job.id)), |out| {
            out.write_all(&line(&record))
        })
    })
}

fn resources(task: &[Job]) -> Resources {
    let all = || task.iter().map(|job| &job.settings);
    let bytes =
        all().map(|job| job.memory_bytes).collect::<Option<Vec<_>>>().and_then(|all| all.into_iter().max());
    let seconds: Option<f64> = all().map(|job| Some(job.timeout_seconds? + GRACE_SECONDS)).sum();
    Resources {
        cores: all().map(|job| job.threads).max().unwrap_or(1),
        mebibytes: bytes.map(|bytes| memory_ceiling(bytes).saturating_add(SPARE_BYTES).div_ceil(1 << 20)),
        minutes: seconds.map(|seconds| ((seconds + SPARE_SECONDS) / 60.0).ceil() as u64),
    }
}

/// Directives hold only numbers, since `sbatch` expands patterns in them.
fn script(asked: &Resources, tasks: usize, program: &Path, path: &Path) -> String {
    let quoted = |path: &Path| format!("'{}'", path.to_string_lossy().replace('\'', r"'\''"));
    let mut directives = vec![
        "job-name=polytick".into(),
        format!("array=0-{}", tasks - 1),
        "ntasks=1".into(),
        format!("cpus-per-task={}", asked.cores),
        "output=/dev/null".into(),
    ];
    directives.extend(asked.mebibytes.map(|size| format!("mem={size}M")));
    directives.extend(asked.minutes.map(|minutes| format!("time={minutes}")));
    let directives: String = directives.iter().map(|directive| format!("#SBATCH --{directive}\n")).collect();
    format!(
        "#!/bin/sh\n{directives}exec {} {TASK_COMMAND} {} \"$SLURM_ARRAY_TASK_ID\" 2>>{}\n",
        quoted(program),
        quoted(path),
        quoted(&path.with_extension("log"))
    )
}

fn call(command: &mut Command) -> Result<String, String> {
    let name = PathBuf::from(command.get_program());
    let output = command.output().map_err(|why| cannot("run", &name, why))?;
    match output.status.success() {
        true => Ok(String::from_utf8_lossy(&output.stdout).into()),
        false => {
            Err(format!("`{}` failed: {}", name.display(), String::from_utf8_lossy(&output.stderr).trim()))
        }
    }
}
