//! Keeping a store's clock within reach of the wall clock.
//!
//! A store's clock never goes back. So one time in milliseconds, where seconds were meant, would hold a service's
//! stamps 50,000 years ahead, and no deadline would pass again.

use serde::{Deserialize, Serialize};

use super::error::{Result, StoreError};
use super::records::StoredRecord;
use super::storage::backend::Order;
use super::storage::clock::WallClock;
use super::storage::database::Database;
use super::stored_log::{Search, StoredLog};
use crate::conversation::{Point, Utterance};
use crate::log::{Entry, Happening};
use crate::values::{Name, Number};

const SERVED: &str = "served";
const YEAR: i64 = 365 * 24 * 60 * 60;
/// September 2001, in Unix seconds. No service has stamped an earlier time.
const EARLIEST_STAMP: i64 = 1_000_000_000;

/// Which clock a store has been served on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Served {
    pub ever_on_wall_clock: bool,
    pub last_on_wall_clock: bool,
}

impl Served {
    pub fn read(database: &Database) -> Result<Self> {
        database.property(SERVED)
    }

    pub fn write(self, database: &Database) -> Result<()> {
        database.set_property(SERVED, &self)
    }
}

/// Unix seconds, to the millisecond.
pub fn now(clock: &WallClock) -> Number {
    format!("{}e-3", clock.now().as_millis()).parse().unwrap_or_default()
}

/// The latest time that is not too far ahead: a year from now.
pub fn horizon(now: &Number) -> Number {
    now.checked_add(&YEAR.into()).unwrap_or_default()
}

/// Whether a service on the wall clock could have stamped this time.
pub fn could_be_stamp(time: &Number, now: &Number) -> bool {
    *time >= EARLIEST_STAMP.into() && *time <= horizon(now)
}

/// Fails if the log's clock is past the horizon, and names the entry that took it there.
pub fn check(log: &StoredLog, horizon: &Number) -> Result<()> {
    let last = log.last()?;
    let from =
        |number| log.find(Search::default(), number..=last, Order::Ascending).map(|found| found.map(|it| it.stored));
    let (mut low, mut high) = (1, last + 1);
    while low < high {
        let middle = low.midpoint(high);
        let is_ahead = from(middle).next().transpose()?.is_some_and(|stored| stored.record.clock > *horizon);
        (low, high) = if is_ahead { (low, middle) } else { (middle + 1, high) };
    }
    // The timers and overdue replies that an entry sets off are recorded before it.
    let is_set_off = |it: &StoredRecord| matches!(it.record.happening, Happening::Timer(_) | Happening::Overdue(_));
    let entry = from(low).find(|stored| !stored.as_ref().is_ok_and(is_set_off)).or_else(|| from(low).last());
    let Some(StoredRecord { seq, record, .. }) = entry.transpose()? else { return Ok(()) };
    let entry = match &record.happening {
        Happening::Utterance { utterance: Utterance { speaker, addressee, conversation, .. }, .. } => {
            format!("utterance {seq} ({} -> {} in {})", Name(speaker), Name(addressee), Name(conversation))
        }
        _ => format!("a move of the clock after utterance {seq}"),
    };
    Err(StoreError::AheadOfWallClock { entry, time: record.clock })
}

/// Moves an entry that is past the horizon to `now`, and says whether it did. Its deadlines keep their distance.
pub fn bring_back(entry: &mut Entry, now: &Number) -> Result<bool> {
    let horizon = horizon(now);
    let (time, points) = match entry {
        Entry::Clock(time) if *time > horizon => (time, &mut [][..]),
        Entry::Utterance(Utterance { time: Some(time), points, .. }) if *time > horizon => (time, &mut points[..]),
        _ => return Ok(false),
    };
    let excess = time.checked_sub(now).map_err(StoreError::Deadline)?;
    for point in points {
        if let Point::Propose { reply_by: Some(by), .. } | Point::Counter { reply_by: Some(by), .. } = point
            && *by > horizon
        {
            *by = by.checked_sub(&excess).map_err(StoreError::Deadline)?;
        }
    }
    time.clone_from(now);
    Ok(true)
}
