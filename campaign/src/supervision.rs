//! What a job tells its campaign on standard error: each file that it depends on, before it reads it,
//! so that even a job that is killed has named them; and its peak memory.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

/// The hidden flag that makes a process a job.
pub const AS_JOB: &str = "as-job";
/// Starts a line that is meant for the campaign.
const MARK: char = '\u{1e}';

#[derive(Serialize, Deserialize)]
enum Notice {
    File { path: String, digest: String },
    PeakBytes(u64),
}

impl Notice {
    fn send(self) {
        let line = format!("{MARK}{}\n", serde_json::to_string(&self).expect("a notice has no map"));
        io::stderr().write_all(line.as_bytes()).ok();
    }
}

/// Held by a process for as long as it works as a job.
pub struct Supervised(());

impl Supervised {
    /// From now on the process names the files that it reads, and ends when its campaign does.
    pub fn start() -> Supervised {
        polytick_frontends::observe_files(|path| {
            Notice::File { path: path.to_string_lossy().into(), digest: file_digest(path) }.send();
        });
        std::thread::spawn(|| {
            // The campaign holds the other end, so this returns however the campaign is killed.
            io::copy(&mut io::stdin(), &mut io::sink()).ok();
            std::process::exit(130);
        });
        Supervised(())
    }
}

impl Drop for Supervised {
    /// On Linux, the peak that a parent is told is never below the parent's own size.
    fn drop(&mut self) {
        let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
        let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
        if let Some(Ok(kibibytes)) = peak.map(|peak| peak.trim().parse::<u64>()) {
            Notice::PeakBytes(kibibytes * 1024).send();
        }
    }
}

/// The standard error of a job, taken apart.
#[derive(Default)]
pub(crate) struct Told {
    pub files: IndexMap<String, String>,
    pub peak_bytes: Option<u64>,
    pub message: String,
}

impl Told {
    pub(crate) fn read(stderr: &str) -> Told {
        let mut told = Told::default();
        for line in stderr.split_inclusive('\n') {
            match line.strip_prefix(MARK).and_then(|json| serde_json::from_str(json).ok()) {
                Some(Notice::File { path, digest }) => drop(told.files.entry(path).or_insert(digest)),
                Some(Notice::PeakBytes(bytes)) => told.peak_bytes = Some(bytes),
                None => told.message += line,
            }
        }
        told
    }
}

pub(crate) fn digest(mut content: impl Read) -> String {
    let (mut hasher, mut block) = (Sha256::new(), vec![0; 1 << 16]);
    loop {
        match content.read(&mut block) {
            Ok(0) => return hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect(),
            Ok(length) => hasher.update(&block[..length]),
            Err(_) => return "unreadable".into(),
        }
    }
}

pub(crate) fn file_digest(path: &Path) -> String {
    let file = path.is_file().then(|| File::open(path).ok()).flatten();
    file.map_or_else(|| "absent".into(), digest)
}
