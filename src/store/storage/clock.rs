//! The time of day, as every process that uses a store agrees on it.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

/// The system's clock, until it is set by a database server's. Clones are set together.
#[derive(Clone, Debug, Default)]
pub struct WallClock(Arc<Mutex<Option<(Instant, Duration)>>>);

impl WallClock {
    /// How long it has been since 1970 began.
    pub fn now(&self) -> Duration {
        match *self.0.lock().unwrap_or_else(PoisonError::into_inner) {
            Some((set_at, reading)) => reading + set_at.elapsed(),
            None => SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default(),
        }
    }

    /// Takes a reading that has just arrived. It is as old as its journey, so this clock is never ahead of the server's.
    pub(super) fn set(&self, microseconds: i64) {
        let reading = Duration::from_micros(microseconds.try_into().unwrap_or_default());
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = Some((Instant::now(), reading));
    }
}
