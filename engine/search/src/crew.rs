//! Threads that share a pile of tasks by work stealing.
//!
//! The caller starts alone. A thread with tasks to spare calls in a helper, and a helper that finds
//! nothing to steal goes back to sleep. So a small pile costs the same however many threads there are.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::Duration;

use crossbeam_deque::{Steal, Stealer, Worker};
use crossbeam_utils::{Backoff, CachePadded};
use rayon::{Scope, ThreadPool, ThreadPoolBuilder};

/// With fewer tasks than this waiting, waking other threads costs more than it gains.
const SHARE_FROM: usize = 4;

/// How long the caller leaves its core to others, once it has found nothing to steal for a while.
const IDLE_NAP: Duration = Duration::from_micros(50);

/// The calling thread and its helpers, which start only when there is work for them.
#[derive(Debug)]
pub struct Crew {
    threads: usize,
    helpers: OnceLock<Option<ThreadPool>>,
}

/// A worker with its queue, which one thread at a time takes up.
struct Place<'w, W, T> {
    position: usize,
    worker: &'w mut W,
    queue: Worker<T>,
}

struct Shift<'w, W, T, B, F> {
    work: F,
    stealers: Vec<Stealer<T>>,
    vacant: Mutex<Vec<Place<'w, W, T>>>,
    /// The threads that hold a task or are about to steal one.
    busy: CachePadded<AtomicUsize>,
    /// The threads that have a place, with or without a task.
    present: CachePadded<AtomicUsize>,
    stopping: CachePadded<AtomicBool>,
    /// The first reason to stop, and the tasks that were left.
    outcome: Mutex<(Option<B>, Vec<T>)>,
}

impl Crew {
    /// A crew of this many threads, the caller included.
    pub fn new(threads: usize) -> Crew {
        Crew { threads: threads.max(1), helpers: OnceLock::new() }
    }

    /// How many threads work at most.
    pub fn threads(&self) -> usize {
        self.threads
    }

    /// Does the tasks, last first, and the tasks that `work` adds, until none is left or `work`
    /// breaks; what is then left stays in `tasks`. Each thread has one of the `workers` to itself.
    pub fn run<W: Send, T: Send, B: Send>(
        &self,
        workers: &mut [W],
        tasks: &mut Vec<T>,
        work: impl Fn(&mut W, T, &mut Vec<T>) -> ControlFlow<B> + Sync,
    ) -> ControlFlow<B> {
        let pool = loop {
            if tasks.len() >= SHARE_FROM
                && workers.len() > 1
                && let Some(pool) = self.helpers()
            {
                break pool;
            }
            let Some(task) = tasks.pop() else { return ControlFlow::Continue(()) };
            work(&mut workers[0], task, tasks)?;
        };
        let place = |(position, worker)| Place { position, worker, queue: Worker::new_lifo() };
        let mut vacant: Vec<_> = workers.iter_mut().take(self.threads).enumerate().map(place).collect();
        let stealers = vacant.iter().map(|place| place.queue.stealer()).collect();
        vacant.reverse();
        let own = vacant.pop().expect("there are several workers");
        tasks.drain(..).for_each(|task| own.queue.push(task));
        let shift = Shift {
            work,
            stealers,
            vacant: Mutex::new(vacant),
            busy: AtomicUsize::new(1).into(),
            present: AtomicUsize::new(1).into(),
            stopping: AtomicBool::new(false).into(),
            outcome: Mutex::new((None, Vec::new())),
        };
        pool.in_place_scope(|scope| shift.serve(own, scope));
        let (stop, left) = shift.outcome.into_inner().unwrap_or_else(PoisonError::into_inner);
        *tasks = left;
        stop.map_or(ControlFlow::Continue(()), ControlFlow::Break)
    }

    /// Calls `work` on each item, in no fixed order.
    pub fn for_each<T: Send>(&self, items: impl Iterator<Item = T>, work: impl Fn(T) + Sync) {
        let _ = self.run(&mut vec![(); self.threads], &mut items.collect(), |(), item, _| {
            work(item);
            ControlFlow::<()>::Continue(())
        });
    }

    /// `None` if there is only the caller, or the system grants no more threads.
    fn helpers(&self) -> Option<&ThreadPool> {
        let start = || {
            (self.threads > 1).then(|| ThreadPoolBuilder::new().num_threads(self.threads - 1).build().ok())?
        };
        self.helpers.get_or_init(start).as_ref()
    }
}

impl<'w, W: Send, T: Send, B: Send, F> Shift<'w, W, T, B, F>
where
    F: Fn(&mut W, T, &mut Vec<T>) -> ControlFlow<B> + Sync,
{
    fn serve<'s>(&'s self, place: Place<'w, W, T>, scope: &Scope<'s>) {
        // A thread that panics must not keep the caller waiting for it.
        struct Leaving<'a>(&'a AtomicBool);
        impl Drop for Leaving<'_> {
            fn drop(&mut self) {
                if std::thread::panicking() {
                    self.0.store(true, Ordering::Relaxed);
                }
            }
        }
        let _leaving = Leaving(&self.stopping);
        let (mut added, mut stop) = (Vec::new(), None);
        // Only the caller starts with tasks.
        let mut is_busy = place.position == 0;
        while stop.is_none() && !self.stopping.load(Ordering::Relaxed) {
            let Some(task) = place.queue.pop().or_else(|| self.steal(&place, is_busy, scope)) else { break };
            is_busy = true;
            if !place.queue.is_empty() {
                self.call_helper(scope);
            }
            stop = (self.work)(place.worker, task, &mut added).break_value();
            added.drain(..).for_each(|task| place.queue.push(task));
        }
        if stop.is_some() {
            self.stopping.store(true, Ordering::Relaxed);
        }
        if stop.is_some() || !place.queue.is_empty() {
            let mut outcome = self.outcome.lock().unwrap_or_else(PoisonError::into_inner);
            outcome.0 = outcome.0.take().or(stop);
            outcome.1.extend(std::iter::from_fn(|| place.queue.pop()));
        }
        if place.position > 0 {
            self.vacant.lock().unwrap_or_else(PoisonError::into_inner).push(place);
            self.present.fetch_sub(1, Ordering::Relaxed);
        }
    }

    /// Wakes a helper, unless as many threads are looking for tasks as have some.
    fn call_helper<'s>(&'s self, scope: &Scope<'s>) {
        let present = self.present.load(Ordering::Relaxed);
        if present >= self.stealers.len() || present >= 2 * self.busy.load(Ordering::Relaxed) {
            return;
        }
        let vacant = self.vacant.lock().unwrap_or_else(PoisonError::into_inner).pop();
        if let Some(place) = vacant {
            self.present.fetch_add(1, Ordering::Relaxed);
            scope.spawn(move |scope| self.serve(place, scope));
        }
    }

    /// A task of another thread. A helper soon gives up, and the caller only once no thread has any.
    fn steal<'s>(&'s self, place: &Place<W, T>, was_busy: bool, scope: &Scope<'s>) -> Option<T> {
        let backoff = Backoff::new();
        self.busy.fetch_sub(usize::from(was_busy), Ordering::SeqCst);
        while self.busy.load(Ordering::SeqCst) > 0 && !self.stopping.load(Ordering::Relaxed) {
            let others = self.stealers[place.position + 1..].iter().chain(&self.stealers[..place.position]);
            for victim in others.filter(|victim| !victim.is_empty()) {
                self.busy.fetch_add(1, Ordering::SeqCst);
                if let Steal::Success(task) = victim.steal_batch_and_pop(&place.queue) {
                    if !victim.is_empty() {
                        self.call_helper(scope);
                    }
                    return Some(task);
                }
                self.busy.fetch_sub(1, Ordering::SeqCst);
            }
            match (backoff.is_completed(), place.position) {
                (false, _) => backoff.snooze(),
                (true, 0) => std::thread::sleep(IDLE_NAP),
                (true, _) => break,
            }
        }
        None
    }
}
