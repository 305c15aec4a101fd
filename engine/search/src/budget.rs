//! The limits of a run, and how far it has got.

use std::fmt;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use sysinfo::System;

/// How often the memory in use is measured between large allocations.
const MEMORY_POLL: Duration = Duration::from_millis(10);

/// Why a run ended before it was complete.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exhausted {
    /// The deadline passed.
    Time,
    /// It would have needed more memory than the limit.
    Memory,
    /// [`Budget::interrupt`] was called.
    Interrupted,
}

impl fmt::Display for Exhausted {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Exhausted::Time => "time limit reached",
            Exhausted::Memory => "memory limit reached",
            Exhausted::Interrupted => "interrupted",
        })
    }
}

impl std::error::Error for Exhausted {}

impl From<Exhausted> for std::io::Error {
    fn from(exhausted: Exhausted) -> Self {
        std::io::Error::other(exhausted)
    }
}

/// A deadline, a memory limit and a way to interrupt. Clones share all three.
#[derive(Clone, Debug)]
pub struct Budget {
    deadline: Option<Instant>,
    shared: Arc<Shared>,
}

#[derive(Debug)]
struct Shared {
    started: Instant,
    memory: u64,
    interrupted: AtomicBool,
    /// In microseconds after `started`.
    next_memory_poll: AtomicU64,
    states: AtomicU64,
    depth: Mutex<String>,
}

/// How far the current search has got.
#[derive(Clone, Debug)]
pub struct Progress {
    /// The states found so far.
    pub states: u64,
    /// Where the frontier is, such as `time 12` or `depth 40`.
    pub depth: String,
    /// The bytes that the process holds.
    pub memory: u64,
}

impl Budget {
    /// The time-out counts from now. The memory limit, in bytes, is that of the whole process; it
    /// defaults to nine tenths of what the machine or the cgroup has available.
    pub fn new(timeout: Option<Duration>, memory: Option<u64>) -> Budget {
        let started = Instant::now();
        let shared = Shared {
            started,
            memory: memory.unwrap_or_else(|| resident_bytes() + available_bytes() / 10 * 9),
            interrupted: AtomicBool::new(false),
            next_memory_poll: AtomicU64::new(0),
            states: AtomicU64::new(0),
            depth: Mutex::default(),
        };
        Budget {
            deadline: timeout.and_then(|timeout| started.checked_add(timeout)),
            shared: Arc::new(shared),
        }
    }

    /// The same budget, ending no later than `time` from now.
    pub fn within(&self, time: Duration) -> Budget {
        let deadline = self.deadline.into_iter().chain(Instant::now().checked_add(time)).min();
        Budget { deadline, shared: self.shared.clone() }
    }

    /// The time until the deadline, if there is one.
    pub fn remaining(&self) -> Option<Duration> {
        self.deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()))
    }

    /// The memory limit, in bytes.
    pub fn memory_limit(&self) -> u64 {
        self.shared.memory
    }

    /// Makes every run under this budget end soon, with what it knows so far.
    pub fn interrupt(&self) {
        self.shared.interrupted.store(true, Relaxed);
    }

    /// Whether the run may go on. Cheap enough to ask every few microseconds.
    pub fn check(&self) -> Result<(), Exhausted> {
        let now = Instant::now();
        if self.shared.interrupted.load(Relaxed) {
            return Err(Exhausted::Interrupted);
        }
        if self.deadline.is_some_and(|deadline| now >= deadline) {
            return Err(Exhausted::Time);
        }
        let running = now - self.shared.started;
        if running.as_micros() as u64 >= self.shared.next_memory_poll.load(Relaxed) {
            self.afford(0)?;
            self.shared.next_memory_poll.store((running + MEMORY_POLL).as_micros() as u64, Relaxed);
        }
        Ok(())
    }

    /// Why a run that was told to stop had to. Memory can be given back after a check has failed.
    pub fn reason_to_stop(&self) -> Exhausted {
        self.check().err().unwrap_or(Exhausted::Memory)
    }

    /// Whether this many more bytes fit within the memory limit.
    pub fn afford(&self, bytes: u64) -> Result<(), Exhausted> {
        if resident_bytes().saturating_add(bytes) > self.shared.memory {
            Err(Exhausted::Memory)
        } else {
            Ok(())
        }
    }

    /// Tells [`Budget::progress`] how many states the search has found.
    pub fn report_states(&self, states: u64) {
        self.shared.states.store(states, Relaxed);
    }

    /// Tells [`Budget::progress`] where the frontier is.
    pub fn report_depth(&self, depth: fmt::Arguments) {
        let mut text = self.shared.depth.lock().unwrap_or_else(PoisonError::into_inner);
        text.clear();
        fmt::write(&mut *text, depth).expect("writing to a string cannot fail");
    }

    /// How far the search under this budget has got; for another thread to show.
    pub fn progress(&self) -> Progress {
        let depth = self.shared.depth.lock().unwrap_or_else(PoisonError::into_inner).clone();
        Progress { states: self.shared.states.load(Relaxed), depth, memory: resident_bytes() }
    }
}

impl Default for Budget {
    /// No deadline, and most of the available memory.
    fn default() -> Budget {
        Budget::new(None, None)
    }
}

fn resident_bytes() -> u64 {
    memory_stats::memory_stats().map_or(0, |usage| usage.physical_mem as u64)
}

fn available_bytes() -> u64 {
    let Ok(mut system) = System::new() else { return u64::MAX };
    system.refresh_memory();
    let in_cgroup = system.cgroup_limits().map(|limits| limits.total_memory.saturating_sub(limits.rss));
    in_cgroup.map_or(system.available_memory(), |free| free.min(system.available_memory()))
}
