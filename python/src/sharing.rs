//! One engine among Python's threads.
//!
//! A thread holds the engine for a call or for a what-if, and may hold it again meanwhile. Others wait, without the GIL.
//! The backend has a lock of its own, which is never waited for: it is taken already only if a signal handler has
//! broken into a call, and poisoned only if a call has panicked.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError, TryLockError};
use std::thread::{self, ThreadId};

use pyo3::prelude::*;

use crate::backend::Backend;
use crate::calls::{SIGNAL_INTERVAL, released, should_stop};
use crate::failure::{Failure, Result};
use crate::stack::with_stack;

pub struct Shared {
    holder: Mutex<Holder>,
    freed: Condvar,
    /// `None` once it is closed.
    backend: Mutex<Option<Backend>>,
}

#[derive(Default)]
struct Holder {
    thread: Option<ThreadId>,
    holds: usize,
    waiting: usize,
}

/// One hold, which ends when this is dropped.
struct Hold<'a>(&'a Shared);

impl Drop for Hold<'_> {
    fn drop(&mut self) {
        self.0.let_go();
    }
}

impl Shared {
    pub fn new(backend: Backend) -> Self {
        Self { holder: Mutex::default(), freed: Condvar::new(), backend: Mutex::new(Some(backend)) }
    }

    /// Does one call's work, without the GIL.
    pub fn call<T: Send>(&self, py: Python<'_>, work: impl FnOnce(&mut Backend) -> Result<T> + Send) -> Result<T> {
        released(py, || self.hold().and_then(|_hold| self.with_backend(work)))
    }

    /// Does work for a thread that holds the engine.
    pub fn with_backend<T>(&self, work: impl FnOnce(&mut Backend) -> Result<T>) -> Result<T> {
        match &mut *self.backend()? {
            None => Err(Failure::misuse("closed", "this engine is closed")),
            Some(backend) if backend.is_inherited() => {
                Err(Failure::new("StoreError", "in_use", "only the process that opened a store can use it"))
            }
            Some(backend) => work(backend),
        }
    }

    /// Keeps other threads out until [`Shared::let_go`], if `begin` succeeds.
    pub fn keep(&self, begin: impl FnOnce(&mut Backend) -> Result<()>) -> Result<()> {
        let hold = self.hold()?;
        self.with_backend(begin).map(|()| std::mem::forget(hold))
    }

    pub fn let_go(&self) {
        let mut holder = self.holder();
        holder.holds -= 1;
        if holder.holds == 0 {
            holder.thread = None;
            // Notifying is a system call, which would double the cost of a short call.
            if holder.waiting > 0 {
                self.freed.notify_all();
            }
        }
    }

    pub fn close(&self) -> Result<()> {
        let _hold = self.hold()?;
        self.backend().map(|mut backend| discard(backend.take()))
    }

    fn holder(&self) -> MutexGuard<'_, Holder> {
        self.holder.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn hold(&self) -> Result<Hold<'_>> {
        let caller = thread::current().id();
        loop {
            let mut holder = self.holder();
            if *holder.thread.get_or_insert(caller) == caller {
                holder.holds += 1;
                return Ok(Hold(self));
            }
            holder.waiting += 1;
            self.freed.wait_timeout(holder, SIGNAL_INTERVAL).unwrap_or_else(PoisonError::into_inner).0.waiting -= 1;
            if should_stop() {
                return Err(Failure::misuse("interrupted", "interrupted"));
            }
        }
    }

    fn backend(&self) -> Result<MutexGuard<'_, Option<Backend>>> {
        self.backend.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => Failure::misuse("busy", "this engine is in the middle of another call"),
            TryLockError::Poisoned(_) => Failure::internal("this engine met a bug earlier, and cannot be used again"),
        })
    }
}

fn discard(backend: Option<Backend>) {
    match backend {
        Some(inherited) if inherited.is_inherited() => std::mem::forget(inherited),
        own => with_stack(|| drop(own)),
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        match self.backend.get_mut() {
            Ok(backend) => discard(backend.take()),
            // Dropping a store saves its state, which a panic may have left half changed.
            Err(poisoned) => std::mem::forget(poisoned.into_inner().take()),
        }
    }
}
