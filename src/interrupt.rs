//! Stopping long work for a host that cannot raise an engine's flag from outside.
//!
//! Python hears of Ctrl-C only when its main thread asks, and that is the thread which does the work.

use std::sync::OnceLock;

static CHECK: OnceLock<fn() -> bool> = OnceLock::new();

/// Has all work in this process call `should_stop` often, on its own thread, and fail as interrupted while it says so.
///
/// Only the first call counts.
pub fn set_interrupt_check(should_stop: fn() -> bool) {
    _ = CHECK.set(should_stop);
}

/// Whether the host wants this thread's work to stop.
#[inline]
pub(crate) fn is_requested() -> bool {
    CHECK.get().is_some_and(|should_stop| should_stop())
}
