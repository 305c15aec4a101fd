//! Threads that share a pile of tasks by work stealing.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::Duration;

use crossbeam_deque::{Steal, Stealer, Worker};
use crossbeam_utils::{Backoff, CachePadded};
use rayon::{ThreadPool, ThreadPoolBuilder};

/// With fewer tasks than this waiting, waking other threads costs more than it gains.
const SHARE_FROM: usize = 4;

/// How long a thread that has found nothing to steal for a while leaves the cores to the others.
const IDLE_NAP: Duration = Duration::from_micros(50);

/// The calling thread and its helpers, which start only when there is work for them.
#[derive(Debug)]
pub struct Crew {
    threads: usize,
    helpers: OnceLock<Option<ThreadPool>>,
}

struct Shift<T, B> {
    stealers: Vec<Stealer<T>>,
    /// The threads that hold a task or are about to steal one.
    busy: CachePadded<AtomicUsize>,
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
        let queues: Vec<_> = workers.iter().take(self.threads).map(|_| Worker::new_lifo()).collect();
        let share = tasks.len().div_ceil(queues.len());
        for (position, task) in tasks.drain(..).enumerate() {
            queues[position / share].push(task);
        }
        let shift = Shift {
            stealers: queues.iter().map(Worker::stealer).collect(),
            busy: AtomicUsize::new(queues.len()).into(),
            stopping: AtomicBool::new(false).into(),
            outcome: Mutex::new((None, Vec::new())),
        };
        pool.in_place_scope(|scope| {
            let (shift, work) = (&shift, &work);
            let mut places = workers.iter_mut().zip(queues).enumerate();
            let own = places.next();
            for (position, (worker, queue)) in places {
                scope.spawn(move |_| shift.serve(position, worker, &queue, work));
            }
            if let Some((position, (worker, queue))) = own {
                shift.serve(position, worker, &queue, work);
            }
        });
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

impl<T, B> Shift<T, B> {
    fn serve<W>(
        &self,
        position: usize,
        worker: &mut W,
        queue: &Worker<T>,
        work: &impl Fn(&mut W, T, &mut Vec<T>) -> ControlFlow<B>,
    ) {
        // A thread that leaves, even by a panic, must not keep the others waiting for it.
        struct Leaving<'a>(&'a AtomicBool);
        impl Drop for Leaving<'_> {
            fn drop(&mut self) {
                self.0.store(true, Ordering::Relaxed);
            }
        }
        let leaving = Leaving(&self.stopping);
        let (mut added, mut stop) = (Vec::new(), None);
        while stop.is_none()
            && !self.stopping.load(Ordering::Relaxed)
            && let Some(task) = queue.pop().or_else(|| self.steal(position, queue))
        {
            stop = work(worker, task, &mut added).break_value();
            added.drain(..).for_each(|task| queue.push(task));
        }
        drop(leaving);
        let mut outcome = self.outcome.lock().unwrap_or_else(PoisonError::into_inner);
        outcome.0 = outcome.0.take().or(stop);
        outcome.1.extend(std::iter::from_fn(|| queue.pop()));
    }

    /// Waits for a task of another thread; `None` once no thread has any.
    fn steal(&self, position: usize, queue: &Worker<T>) -> Option<T> {
        let backoff = Backoff::new();
        self.busy.fetch_sub(1, Ordering::SeqCst);
        while self.busy.load(Ordering::SeqCst) > 0 && !self.stopping.load(Ordering::Relaxed) {
            let others = self.stealers[position + 1..].iter().chain(&self.stealers[..position]);
            for victim in others.filter(|victim| !victim.is_empty()) {
                self.busy.fetch_add(1, Ordering::SeqCst);
                if let Steal::Success(task) = victim.steal_batch_and_pop(queue) {
                    return Some(task);
                }
                self.busy.fetch_sub(1, Ordering::SeqCst);
            }
            if backoff.is_completed() { std::thread::sleep(IDLE_NAP) } else { backoff.snooze() }
        }
        None
    }
}
