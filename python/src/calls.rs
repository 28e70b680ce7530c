//! Working without the GIL, in such a way that Ctrl-C stops the work and a panic is an exception.
//!
//! The library calls [`should_stop`] as it works. Once a call has lasted a while, that takes the GIL now and then to run
//! Python's signal handlers. If one raises an exception the work fails, changes nothing, and the call raises it.

use std::cell::{Cell, RefCell};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use pyo3::prelude::*;

use crate::failure::{Failure, Result};
use crate::stack::with_stack;

/// Taking the GIL from a busy thread costs 5 ms.
pub const SIGNAL_INTERVAL: Duration = Duration::from_millis(100);

#[derive(Clone, Copy)]
enum Phase {
    /// The thread is in no call from Python, as the library's own threads never are.
    Outside,
    Begun,
    LooksAt(Instant),
    Stopped,
}

thread_local! {
    static PHASE: Cell<Phase> = const { Cell::new(Phase::Outside) };
    static RAISED: RefCell<Option<PyErr>> = const { RefCell::new(None) };
}

/// Whether a signal handler has raised an exception during this thread's call.
pub fn should_stop() -> bool {
    match PHASE.get() {
        Phase::Outside => return false,
        Phase::Stopped => return true,
        Phase::LooksAt(time) if Instant::now() < time => return false,
        Phase::Begun => {}
        Phase::LooksAt(_) => {
            // A handler may drop an engine, whose last work is no part of this call.
            PHASE.set(Phase::Outside);
            if let Some(Err(raised)) = Python::try_attach(|py| py.check_signals()) {
                RAISED.set(Some(raised));
                PHASE.set(Phase::Stopped);
                return true;
            }
        }
    }
    PHASE.set(Phase::LooksAt(Instant::now() + SIGNAL_INTERVAL));
    false
}

/// Does work of any length while other Python threads run.
pub fn released<T: Send>(py: Python<'_>, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    let outer = PHASE.replace(Phase::Begun);
    let outcome = py.detach(|| guarded(work));
    if let Phase::Stopped = PHASE.replace(outer)
        && let Some(raised) = RAISED.take()
    {
        with_stack(|| drop(outcome));
        return Err(raised.into());
    }
    outcome
}

/// Does short work, with enough stack.
#[inline]
pub fn guarded<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(|| with_stack(work))).unwrap_or_else(|panic| {
        let cause = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(Failure::internal(format_args!("this is a bug in Spondeo: {}", cause.unwrap_or("it panicked"))))
    })
}
