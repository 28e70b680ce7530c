//! Seeking in the postings of a key, and finding the records that have several keys at once.
//!
//! Lists are intersected by leapfrogging: each in turn skips to the record that the one before it reached. So the work
//! follows the shortest list, and an agent's read costs no more than the agent's own records.

use std::ops::{Range, RangeInclusive};

use super::deferred::DeferredIndex;
use super::keys::Key;
use super::postings::{self, Tally};
use crate::store::error::Result;
use crate::store::storage::backend::{Order, Table};
use crate::store::storage::database::Database;

/// One key's postings, on disk and in memory.
pub struct Cursor<'a> {
    database: &'a Database,
    index: &'a DeferredIndex,
    key: &'a Key,
    /// The rows last read. They have the neighbours on both sides of every record in `covered`.
    loaded: Vec<Tally>,
    covered: Range<u64>,
}

impl<'a> Cursor<'a> {
    pub fn new(database: &'a Database, index: &'a DeferredIndex, key: &'a Key) -> Self {
        Self { database, index, key, loaded: Vec::new(), covered: 0..0 }
    }

    /// The last posting at or before a record.
    fn at_or_before(&mut self, record: u64) -> Result<Option<Tally>> {
        let last_of =
            |postings: &[Tally]| postings[..postings.partition_point(|it| it.record <= record)].last().copied();
        if let Some(recent) = self.index.recent.get(self.key)
            && let Some(found) = last_of(&recent.postings)
        {
            return Ok(Some(found.plus(recent.base(self.database, self.key, self.index.indexed)?)));
        }
        self.load_around(record.min(self.index.indexed)).map(last_of)
    }

    /// The first record at or after the given one that has the key.
    fn at_or_after(&mut self, record: u64) -> Result<Option<u64>> {
        let first_of =
            |postings: &[Tally]| Some(postings.get(postings.partition_point(|it| it.record < record))?.record);
        let on_disk = if record <= self.index.indexed { first_of(self.load_around(record)?) } else { None };
        Ok(on_disk.or_else(|| first_of(&self.index.recent.get(self.key)?.postings)))
    }

    /// The nearest record with the key, from the given one on in the given direction.
    fn seek(&mut self, record: u64, order: Order) -> Result<Option<u64>> {
        match order {
            Order::Ascending => self.at_or_after(record),
            Order::Descending => Ok(self.at_or_before(record)?.map(|posting| posting.record)),
        }
    }

    fn load_around(&mut self, record: u64) -> Result<&[Tally]> {
        if !self.covered.contains(&record) && self.index.indexed > 0 {
            let (key, indexed) = (self.key.bytes(), self.index.indexed);
            let row = |numbers, order| self.database.first(Table::Postings, key, numbers, order, postings::read);
            let before = row(0..=record, Order::Descending)?.unwrap_or_default();
            let after = row(record + 1..=indexed, Order::Ascending)?.unwrap_or_default();
            self.covered = before.first().map_or(0, |it| it.record)..after.last().map_or(indexed, |it| it.record) + 1;
            self.loaded = [before, after].concat();
        }
        Ok(&self.loaded)
    }
}

/// Takes the first record off `range` that has, for each of the `conditions`, one of that condition's keys.
pub fn next_match(
    conditions: &mut [Vec<Cursor<'_>>],
    range: &mut RangeInclusive<u64>,
    order: Order,
) -> Result<Option<u64>> {
    let is_ascending = order == Order::Ascending;
    let (mut candidate, mut agreed) = (if is_ascending { *range.start() } else { *range.end() }, 0);
    for turn in (0..conditions.len()).cycle() {
        if agreed == conditions.len() || !range.contains(&candidate) {
            break;
        }
        let mut nearest = None;
        for cursor in &mut conditions[turn] {
            let found = cursor.seek(candidate, order)?.into_iter().chain(nearest);
            nearest = if is_ascending { found.min() } else { found.max() };
        }
        let Some(nearest) = nearest else { return Ok(None) };
        (candidate, agreed) = (nearest, if nearest == candidate { agreed + 1 } else { 1 });
    }
    if !range.contains(&candidate) {
        return Ok(None);
    }
    *range = if is_ascending { candidate + 1..=*range.end() } else { *range.start()..=candidate - 1 };
    Ok(Some(candidate))
}

/// The counts of some keys at a record, added up.
pub fn tally_at(cursors: &mut [Cursor<'_>], record: u64) -> Result<Tally> {
    let add = |sum: Tally, cursor: &mut Cursor<'_>| Ok(sum.plus(cursor.at_or_before(record)?.unwrap_or_default()));
    cursors.iter_mut().try_fold(Tally { record, ..Tally::default() }, add)
}
