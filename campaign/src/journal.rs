//! The files that hold a campaign's results.
//!
//! `results.jsonl` grows by one whole line at a time, and is otherwise only replaced at once. A line that
//! no longer holds moves to `superseded.jsonl`, where it is found again if its job comes back.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::supervision::file_digest;
use crate::{Ending, Job, JobSettings, Plan, Program, Record, cannot};

const RESULTS: &str = "results.jsonl";
const SUPERSEDED: &str = "superseded.jsonl";
/// Results reach the disk itself no more often than this; a kill loses none either way.
const SYNC: Duration = Duration::from_secs(1);

/// The results in a campaign's folder. A last line that an interruption cut short is left out.
pub fn read_results(folder: &Path) -> Result<Vec<Record>, String> {
    let path = folder.join(RESULTS);
    let bytes = fs::read(&path).map_err(|why| cannot("read", &path, why))?;
    let record = |(line, number)| {
        serde_json::from_slice(line).map_err(|why| format!("{}:{number}: {why}", path.display()))
    };
    whole_lines(&bytes).zip(1..).map(record).collect()
}

/// Writes a file whole or not at all.
pub fn replace_file(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), String> {
    let draft = path.with_added_extension("part");
    let written = File::create(&draft).and_then(|file| {
        let mut out = BufWriter::new(file);
        write(&mut out)?;
        out.into_inner()?.sync_data()?;
        fs::rename(&draft, path)
    });
    written.map_err(|why| {
        fs::remove_file(&draft).ok();
        cannot("write", path, why)
    })
}

/// The folder of a campaign, which one process at a time may write.
pub struct Journal {
    folder: PathBuf,
    synced: Instant,
    _lock: File,
}

impl Journal {
    /// Makes the folder if it is missing, and locks it.
    pub fn open(folder: &Path) -> Result<Journal, String> {
        let lock = fs::create_dir_all(folder).and_then(|()| File::create(folder.join(".lock")));
        let lock = lock.map_err(|why| cannot("write", folder, why))?;
        // Some cluster file systems have no locks.
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            return Err(format!("another campaign is writing to `{}`", folder.display()));
        }
        Ok(Journal { folder: folder.into(), synced: Instant::now(), _lock: lock })
    }

    /// For each job of the plan, the result in a folder that still holds, if there is one.
    pub fn standing(folder: &Path, plan: &Plan, program: &Program) -> Result<Vec<Option<Record>>, String> {
        let positions: HashMap<_, _> =
            plan.jobs.iter().enumerate().map(|(at, job)| (&job.settings.id, at)).collect();
        let (mut standing, mut digests) = (vec![None; plan.jobs.len()], HashMap::new());
        let mut is_unchanged = |(path, digest): (&String, &String)| {
            digests.entry(path.clone()).or_insert_with(|| file_digest(&plan.folder.join(path))) == digest
        };
        for name in [SUPERSEDED, RESULTS] {
            let bytes = read_if_present(&folder.join(name))?;
            for record in whole_lines(&bytes).filter_map(|line| serde_json::from_slice::<Record>(line).ok()) {
                let Some(&position) = positions.get(&record.job.id) else { continue };
                let Job { settings, .. } = &plan.jobs[position];
                let could_differ = record.ending == Ending::Skipped
                    || record.is_undecided() && is_raised(&record.job, settings);
                if record.build == program.build
                    && !could_differ
                    && record.files.iter().all(&mut is_unchanged)
                {
                    let JobSettings { timeout_seconds, memory_bytes, .. } = record.job;
                    let job = JobSettings { timeout_seconds, memory_bytes, ..settings.clone() };
                    standing[position] = Some(Record { job, ..record });
                }
            }
        }
        Ok(standing)
    }

    /// Makes these the results, and moves the others aside.
    pub fn restart_with(&mut self, records: &[&Record]) -> Result<(), String> {
        let path = self.folder.join(RESULTS);
        let (old, new) =
            (read_if_present(&path)?, records.iter().copied().flat_map(line).collect::<Vec<_>>());
        let kept: HashSet<_> = whole_lines(&new).collect();
        let dropped: Vec<_> = whole_lines(&old).filter(|line| !kept.contains(line)).collect();
        let is_skipped =
            |line| serde_json::from_slice(line).is_ok_and(|it: Record| it.ending == Ending::Skipped);
        let moved: Vec<_> = dropped.iter().copied().filter(|line| !is_skipped(line)).collect();
        if !moved.is_empty() {
            append(&self.folder.join(SUPERSEDED), &moved.concat(), true)?;
        }
        if dropped.is_empty() && old.len() == new.len() && path.exists() {
            return Ok(());
        }
        replace_file(&path, |out| out.write_all(&new))
    }

    /// Adds the result of a job.
    pub fn add(&mut self, record: &Record) -> Result<(), String> {
        let is_due = self.synced.elapsed() >= SYNC;
        if is_due {
            self.synced = Instant::now();
        }
        append(&self.folder.join(RESULTS), &line(record), is_due)
    }
}

/// A job with no memory limit has a share of the machine, which may be more or less than any limit.
fn is_raised(old: &JobSettings, new: &JobSettings) -> bool {
    let seconds = |job: &JobSettings| job.timeout_seconds.unwrap_or(f64::INFINITY);
    // Seconds have been through text, which may have changed their last digit.
    seconds(new) > seconds(old) * (1.0 + 1e-12)
        || match (old.memory_bytes, new.memory_bytes) {
            (Some(old), Some(new)) => new > old,
            (old, new) => old != new,
        }
}

pub(crate) fn line(record: &Record) -> Vec<u8> {
    let mut line = serde_json::to_vec(record).expect("the keys of a record are strings");
    line.push(b'\n');
    line
}

fn whole_lines(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    bytes.split_inclusive(|byte| *byte == b'\n').filter(|line| line.ends_with(b"\n"))
}

pub(crate) fn read_if_present(path: &Path) -> Result<Vec<u8>, String> {
    match fs::read(path) {
        Err(why) if why.kind() == ErrorKind::NotFound => Ok(Vec::new()),
        read => read.map_err(|why| cannot("read", path, why)),
    }
}

/// Adds whole lines, or nothing.
fn append(path: &Path, lines: &[u8], sync: bool) -> Result<(), String> {
    let written = OpenOptions::new().create(true).read(true).append(true).open(path).and_then(|mut file| {
        let (length, mut last) = (file.metadata()?.len(), *b"\n");
        std::os::unix::fs::FileExt::read_at(&file, &mut last, length.saturating_sub(1))?;
        // A line that a kill cut short must not swallow the next.
        let ended = if last == *b"\n" { Ok(()) } else { file.write_all(b"\n") };
        ended.and_then(|()| file.write_all(lines)).inspect_err(|_| drop(file.set_len(length)))?;
        if sync { file.sync_data() } else { Ok(()) }
    });
    written.map_err(|why| cannot("write", path, why))
}
