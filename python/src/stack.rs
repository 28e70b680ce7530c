//! Room for recursion. The library bounds the depth of values for an ordinary stack, and a Python thread may have 32 KiB.

use std::ops::Deref;

const NEEDED_BYTES: usize = 4 << 20;
const NEW_STACK_BYTES: usize = 16 << 20;

/// Runs `work` on this thread, but on a new stack if too little is left of its own.
#[inline]
pub fn with_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(NEEDED_BYTES, NEW_STACK_BYTES, work)
}

/// Data that Python owns, and may drop on any thread. Dropping a value recurses too.
pub struct Nested<T>(Option<T>);

impl<T> From<T> for Nested<T> {
    fn from(data: T) -> Self {
        Self(Some(data))
    }
}

impl<T> Deref for Nested<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0.as_ref().unwrap_or_else(|| unreachable!("only `drop` takes the data"))
    }
}

impl<T> Drop for Nested<T> {
    fn drop(&mut self) {
        with_stack(|| self.0 = None);
    }
}
