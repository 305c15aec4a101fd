//! Stopping from outside, since one elimination can take longer than any time limit.

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use crate::integer::{Exact, Halt};

type ShouldStop = Arc<dyn Fn() -> bool + Send + Sync>;

/// How many rows are handled between two calls of the caller's function.
const ROWS_PER_POLL: usize = 1 << 14;

thread_local! {
    static SHOULD_STOP: RefCell<Option<ShouldStop>> = const { RefCell::new(None) };
    static STOPPED: Cell<bool> = const { Cell::new(false) };
    static ROWS_LEFT: Cell<usize> = const { Cell::new(ROWS_PER_POLL) };
}

/// Runs `work`, asking `should_stop` now and then, and gives `None` if that said yes.
///
/// From then on, this thread's operations return early with arbitrary results until `work` ends,
/// so nothing that it computed may be kept. Polyhedra that existed before stay valid.
pub fn interruptible<T>(
    should_stop: &Arc<dyn Fn() -> bool + Send + Sync>,
    work: impl FnOnce() -> T,
) -> Option<T> {
    /// Puts back the state of an enclosing call, also on a panic.
    struct Enclosing(Option<ShouldStop>, bool);
    impl Drop for Enclosing {
        fn drop(&mut self) {
            SHOULD_STOP.set(self.0.take());
            STOPPED.set(self.1);
        }
    }
    let _enclosing = Enclosing(SHOULD_STOP.replace(Some(should_stop.clone())), STOPPED.get());
    let result = work();
    (!STOPPED.get()).then_some(result)
}

/// Accounts for work on some rows. Whatever is cached in a polyhedron must be computed without it.
#[inline]
pub(crate) fn poll(rows: usize) -> Exact<()> {
    let left = ROWS_LEFT.get().checked_sub(rows);
    ROWS_LEFT.set(left.unwrap_or(ROWS_PER_POLL));
    if left.is_none() && SHOULD_STOP.with_borrow(Clone::clone).is_some_and(|should_stop| should_stop()) {
        STOPPED.set(true);
    }
    if STOPPED.get() { Err(Halt::Interrupted) } else { Ok(()) }
}
