//! What time it is.

use std::time::Duration;

use crate::values::Number;

/// Where a service gets the time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Clock {
    /// From the system.
    World,
    /// From what callers say.
    Callers,
}

impl Clock {
    /// Unix seconds to the millisecond, unless the time is for callers to say.
    pub fn now(self) -> Option<Number> {
        (self == Self::World).then(crate::store::now)
    }

    /// How long it is until a time, unless it never comes by itself.
    pub fn until(self, time: &Number) -> Option<Duration> {
        let now = self.now()?;
        // Rounded up, so that whoever sleeps this long finds that the time has come.
        let seconds = if *time <= now { 0.0 } else { time.to_f64() - now.to_f64() + 0.001 };
        Duration::try_from_secs_f64(seconds).ok()
    }
}
