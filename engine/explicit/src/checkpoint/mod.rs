//! A file in which a search keeps its state, so that a later run can go on from there.
//!
//! The file is written beside its place and then renamed, so it is always a whole checkpoint. It has a
//! signature, the number of its format, the contents, and a checksum of those.

mod stage;
mod stored;

use std::fmt;
use std::fs::{self, File};
use std::io::{self, BufReader, BufWriter, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use polytick_search::Budget;
use polytick_search::archive::{read_word, write_word};
use xxhash_rust::xxh3::Xxh3;

pub(crate) use stage::{Identity, Stage, digest};
pub(crate) use stored::{Stored, stored_fields};

const SIGNATURE: &[u8] = b"polytick checkpoint\n";
const FORMAT: u64 = 1;

/// A search runs at least this many times as long as its last checkpoint took, before the next.
const REST: u32 = 20;

const BUFFER: usize = 1 << 18;

/// Where a search saves itself, and how often.
pub struct Checkpoint {
    path: PathBuf,
    interval: Duration,
    notify: Box<dyn Fn(&str) + Send + Sync>,
    is_spent: AtomicBool,
}

impl fmt::Debug for Checkpoint {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.path.fmt(f)
    }
}

/// Sums up what it writes.
struct Summed<'a>(&'a File, Xxh3);

impl Write for Summed<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes).inspect(|written| self.1.update(&bytes[..*written]))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

impl Checkpoint {
    /// A search goes on from this file if it exists. It writes the file when its budget runs out, and
    /// after each `interval` unless that would take over a twentieth of the time. `notify` is told in a
    /// sentence when the search goes on from the file, has stopped in it, or fails to write it.
    pub fn new(
        path: impl Into<PathBuf>,
        interval: Duration,
        notify: impl Fn(&str) + Send + Sync + 'static,
    ) -> Checkpoint {
        Checkpoint { path: path.into(), interval, notify: Box::new(notify), is_spent: AtomicBool::new(false) }
    }

    /// The file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Removes the file if its search has come to its end: for when the results are safe.
    pub fn remove_if_spent(&self) -> io::Result<()> {
        match self.is_spent.load(Relaxed).then(|| fs::remove_file(&self.path)) {
            Some(Err(error)) if error.kind() != ErrorKind::NotFound => Err(error),
            _ => Ok(()),
        }
    }

    pub(crate) fn set_spent(&self, is_spent: bool) {
        self.is_spent.store(is_spent, Relaxed);
    }

    pub(crate) fn notify(&self, sentence: &str) {
        (self.notify)(sentence);
    }

    /// When the next one is due, if the last took this long.
    pub(crate) fn due(&self, last: Duration) -> Option<Instant> {
        Instant::now().checked_add(self.interval.max(last * REST))
    }

    /// The file that is being written, empty and locked.
    fn draft(&self) -> io::Result<(File, PathBuf)> {
        let path = self.path.with_added_extension("partial");
        if path == self.path {
            return Err(io::Error::other("that is not the name of a file"));
        }
        let file = File::options().write(true).create(true).truncate(false).open(&path)?;
        // Some network file systems have no locks.
        if let Err(fs::TryLockError::WouldBlock) = file.try_lock() {
            return Err(io::Error::other("another process is writing it"));
        }
        file.set_len(0)?;
        Ok((file, path))
    }

    /// Whether the file can be written, which is better known before the search than after.
    pub(crate) fn probe(&self) -> Result<(), String> {
        self.draft().and_then(|(_lock, path)| fs::remove_file(path)).map_err(|why| self.unwritable(why))
    }

    fn unwritable(&self, why: io::Error) -> String {
        format!("cannot write the checkpoint `{}`: {why}", self.path.display())
    }

    /// Replaces the file, or leaves it as it is and says why.
    pub(crate) fn write(
        &self,
        contents: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<(), String> {
        let (file, draft) = self.draft().map_err(|why| self.unwritable(why))?;
        let write = || {
            (&file).write_all(SIGNATURE)?;
            write_word(&mut &file, FORMAT)?;
            let mut out = BufWriter::with_capacity(BUFFER, Summed(&file, Xxh3::new()));
            contents(&mut out)?;
            write_word(&mut &file, out.into_inner()?.1.digest())?;
            file.sync_all()?;
            fs::rename(&draft, &self.path)
        };
        write().map_err(|why| {
            fs::remove_file(&draft).ok();
            let earlier = if self.path.exists() { "; the earlier one is kept" } else { "" };
            self.unwritable(why) + earlier
        })
    }

    /// The contents, once their checksum is confirmed; `None` if there is no file.
    pub(crate) fn read(&self, budget: &Budget) -> io::Result<Option<BufReader<File>>> {
        let file = match File::open(&self.path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            opened => opened?,
        };
        let (size, mut input) = (file.metadata()?.len(), BufReader::with_capacity(BUFFER, file));
        let mut piece = Vec::new();
        input.by_ref().take(SIGNATURE.len() as u64).read_to_end(&mut piece)?;
        if piece != SIGNATURE {
            return Err(io::Error::other("it is not a checkpoint"));
        }
        let damaged = || io::Error::other("it is damaged or cut short");
        let start = SIGNATURE.len() as u64 + 8;
        let mut left = size.checked_sub(start + 8).ok_or_else(damaged)?;
        match read_word(&mut input)? {
            FORMAT => {}
            other => {
                return Err(io::Error::other(format!(
                    "it has format {other}, and this polytick reads {FORMAT}"
                )));
            }
        }
        let mut sum = Xxh3::new();
        while left > 0 {
            budget.check()?;
            piece.resize(left.min(BUFFER as u64) as usize, 0);
            input.read_exact(&mut piece)?;
            sum.update(&piece);
            left -= piece.len() as u64;
        }
        if read_word(&mut input)? != sum.digest() {
            return Err(damaged());
        }
        input.seek(SeekFrom::Start(start))?;
        Ok(Some(input))
    }

    /// The message for a file that cannot be used.
    pub(crate) fn refusal(&self, why: impl fmt::Display) -> String {
        let path = self.path.display();
        format!("cannot go on from `{path}`: {why}; to start afresh, remove it or name another file")
    }
}
