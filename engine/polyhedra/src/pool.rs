//! Scratch space that each thread reuses, which keeps the allocator out of the inner loops.

use std::any::Any;
use std::cell::RefCell;
use std::ops::{Deref, DerefMut};

/// More spare values than this are freed.
const CAPACITY: usize = 16;

thread_local! {
    static SPARE: RefCell<Vec<Box<dyn Any>>> = const { RefCell::new(Vec::new()) };
}

/// A value that returns to the thread's pool when it is dropped.
#[derive(Clone, Debug)]
pub(crate) struct Pooled<T: 'static>(Option<Box<T>>);

impl<T: Default> Pooled<T> {
    /// A value in whatever state its last user left it.
    pub fn take() -> Self {
        let spare = SPARE.with_borrow_mut(|spare| {
            let position = spare.iter().rposition(|value| value.is::<T>())?;
            spare.swap_remove(position).downcast().ok()
        });
        Pooled(Some(spare.unwrap_or_default()))
    }
}

impl<T> Drop for Pooled<T> {
    fn drop(&mut self) {
        let Some(value) = self.0.take() else { return };
        // The pool is gone while the thread ends; the value is then simply freed.
        let _ = SPARE.try_with(|spare| {
            let mut spare = spare.borrow_mut();
            if spare.len() == CAPACITY {
                spare.remove(0);
            }
            spare.push(value);
        });
    }
}

impl<T> Deref for Pooled<T> {
    type Target = T;
    #[inline]
    fn deref(&self) -> &T {
        self.0.as_ref().expect("only `drop` takes the value")
    }
}

impl<T> DerefMut for Pooled<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        self.0.as_mut().expect("only `drop` takes the value")
    }
}
