//! Locking what the service's threads share.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// What the service keeps under a lock is whole between any two statements, so a panic elsewhere cannot spoil it.
pub(super) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
