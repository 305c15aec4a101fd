//! Shares a number of cores among more searches.
//!
//! Each search is plain sequential code on a thread of its own, and runs only while it holds one of
//! the permits. It offers its permit between solver calls, and whoever has had least time goes next.

use std::cell::Cell;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// A turn lasts the shorter time, plus a tenth of what the search has had, up to the longer.
const TURN: [Duration; 2] = [Duration::from_millis(2), Duration::from_millis(40)];

/// No invariant here spans a panic.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) struct Turns {
    queue: Mutex<Queue>,
    changed: Condvar,
}

struct Queue {
    permits: usize,
    /// The time that each waiting search has been charged, and its number.
    waiting: Vec<(Duration, usize)>,
}

/// A permit, which is given back on drop.
pub(crate) struct Turn<'a> {
    turns: &'a Turns,
    search: usize,
    share: u32,
    charged: Cell<Duration>,
    since: Cell<Instant>,
}

impl Turns {
    pub(crate) fn new(permits: usize) -> Turns {
        Turns {
            queue: Mutex::new(Queue { permits: permits.max(1), waiting: Vec::new() }),
            changed: Condvar::new(),
        }
    }

    /// Waits for the first turn of a search, which gets time in proportion to its share.
    pub(crate) fn join(&self, search: usize, share: u32) -> Turn<'_> {
        self.wait(lock(&self.queue), (Duration::ZERO, search));
        Turn { turns: self, search, share, charged: Cell::default(), since: Cell::new(Instant::now()) }
    }

    fn wait(&self, mut queue: MutexGuard<Queue>, ticket: (Duration, usize)) {
        queue.waiting.push(ticket);
        self.changed.notify_all();
        while queue.permits == 0 || queue.waiting.iter().any(|other| *other < ticket) {
            queue = self.changed.wait(queue).unwrap_or_else(PoisonError::into_inner);
        }
        queue.waiting.retain(|other| *other != ticket);
        queue.permits -= 1;
        self.changed.notify_all();
    }
}

impl Turn<'_> {
    /// Lets others run, if this turn is over.
    pub(crate) fn offer(&self) {
        let spent = self.since.get().elapsed();
        if spent < TURN[1].min(TURN[0] + self.charged.get() / 10) {
            return;
        }
        self.charged.update(|charged| charged + spent / self.share);
        let mut queue = lock(&self.turns.queue);
        queue.permits += 1;
        self.turns.wait(queue, (self.charged.get(), self.search));
        self.since.set(Instant::now());
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        lock(&self.turns.queue).permits += 1;
        self.turns.changed.notify_all();
    }
}
