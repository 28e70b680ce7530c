//! What time it is.

use std::time::Duration;

use crate::store::{WallClock, wall_clock};
use crate::values::Number;

/// Where a service gets the time.
#[derive(Clone, Debug)]
pub(super) enum Clock {
    /// From the store's clock of the time of day, which all nodes share.
    World(WallClock),
    /// From what callers say.
    Callers,
}

impl Clock {
    pub fn trusts_callers(&self) -> bool {
        matches!(self, Self::Callers)
    }

    /// Unix seconds to the millisecond, unless the time is for callers to say.
    pub fn now(&self) -> Option<Number> {
        if let Self::World(clock) = self { Some(wall_clock::now(clock)) } else { None }
    }

    /// How long it is until a time, unless it never comes by itself.
    pub fn until(&self, time: &Number) -> Option<Duration> {
        let now = self.now()?;
        // Rounded up, so that whoever sleeps this long finds that the time has come.
        let seconds = if *time <= now { 0.0 } else { time.to_f64() - now.to_f64() + 0.001 };
        Duration::try_from_secs_f64(seconds).ok()
    }
}
