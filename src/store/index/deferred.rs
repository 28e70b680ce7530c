//! The postings that are still in memory, and the writing of them.
//!
//! A batch is written in many small transactions, and `indexed` moves last. Rows past `indexed` are ignored, so a
//! half-written batch does no harm. The next batch starts at the same record, and so writes over those rows.

use std::cell::Cell;
use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::ops::ControlFlow;

use super::keys::{self, Key};
use super::postings::{self, Tally};
use crate::store::error::{Result, StoreError};
use crate::store::records::{self, StoredRecord};
use crate::store::storage::backend::{Order, Row, Table};
use crate::store::storage::database::Database;

const INDEXED: &str = "indexed";
/// The weight of the records that make a batch: about 4,000 ordinary utterances.
pub const BATCH_WEIGHT: usize = 4 << 20;
/// Each row may be on a page of its own, so this bounds what one transaction writes.
const ROWS_AT_ONCE: usize = 128;

/// Runs one small write, as a transaction or as part of a larger one.
pub type Transact<'a> = &'a dyn Fn(&mut dyn FnMut() -> Result<()>) -> Result<()>;

/// One key's postings after `indexed`.
#[derive(Debug, Default)]
pub struct Recent {
    /// Their counts start from zero, so that taking in a record reads nothing from disk.
    pub postings: Vec<Tally>,
    /// The key's last tally on disk, once it has been read.
    base: Cell<Option<Tally>>,
}

impl Recent {
    pub fn base(&self, database: &Database, key: &Key, indexed: u64) -> Result<Tally> {
        if self.base.get().is_none() && key.has_counts() {
            let last = database.first(Table::Postings, key.bytes(), 0..=indexed, Order::Descending, postings::read)?;
            self.base.set(Some(last.and_then(|mut row| row.pop()).unwrap_or_default()));
        }
        Ok(self.base.get().unwrap_or_default())
    }
}

#[derive(Debug, Default)]
pub struct DeferredIndex {
    /// The postings of the records up to this one are on disk.
    pub indexed: u64,
    /// Those of the records from there up to this one are in `recent`.
    pub end: u64,
    pub recent: HashMap<Key, Recent>,
    /// The weight of the records taken in since this was last reset.
    pub weight: usize,
}

impl DeferredIndex {
    /// Takes in the record after `end`.
    pub fn add(&mut self, record: &StoredRecord, weight: usize) {
        (self.end, self.weight) = (self.end + 1, self.weight + weight);
        for (key, counts) in keys::of(record, self.end) {
            let postings = &mut self.recent.entry(key).or_default().postings;
            postings.push(counts.plus(postings.last().copied().unwrap_or_default()));
        }
    }

    /// Takes in the records up to `last`, or as many as bring `weight` up to `heaviest`.
    pub fn catch_up(&mut self, database: &Database, last: u64, heaviest: usize) -> Result<()> {
        if last <= self.end {
            return Ok(());
        }
        self.forget_indexed(database)?;
        records::each(database, self.end + 1..=last, Order::Ascending, |_, record, weight| {
            self.add(&record, weight);
            if self.weight < heaviest { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        })
    }

    /// Drops from memory the postings that have reached the disk since it last looked.
    pub fn forget_indexed(&mut self, database: &Database) -> Result<()> {
        let indexed = database.property(INDEXED)?;
        if indexed > self.indexed {
            self.recent.retain(|_, Recent { postings, base }| {
                let written = postings.partition_point(|posting| posting.record <= indexed);
                let last = postings.drain(..written).next_back();
                if let Some(last) = last {
                    postings.iter_mut().for_each(|posting| *posting = posting.minus(last));
                    base.set(base.get().map(|base| last.plus(base)));
                }
                !postings.is_empty()
            });
            (self.indexed, self.end) = (indexed, self.end.max(indexed));
        }
        Ok(())
    }

    /// Writes the postings that are in memory. Only one connection at a time may do this.
    pub fn write(&mut self, database: &Database, transact: Transact<'_>) -> Result<()> {
        self.forget_indexed(database)?;
        let mut lists: Vec<_> = self.recent.iter().collect();
        lists.sort_unstable_by_key(|(key, _)| *key);
        for lists in lists.chunks(ROWS_AT_ONCE) {
            let encode = |(key, recent): &(&Key, &Recent)| {
                let (base, first) = (recent.base(database, key, self.indexed)?, recent.postings[0].record);
                Ok((first, postings::write(first, recent.postings.iter().map(|posting| posting.plus(base)))))
            };
            let rows = database.reading(|| lists.iter().map(encode).collect::<Result<Vec<_>>>())?;
            transact(&mut || {
                lists.iter().zip(&rows).try_for_each(|((key, _), (number, value))| {
                    database.put(Table::Postings, Row { key: key.bytes(), number: *number, value })
                })
            })?;
        }
        transact(&mut || database.set_property(INDEXED, &self.end))?;
        (self.indexed, self.weight) = (self.end, 0);
        self.recent.clear();
        Ok(())
    }
}

/// Checks that the log has no gap, and that the index has the postings of its records and no others.
///
/// The two sides come in different orders, so each is summed up by adding the hashes of its postings.
pub fn verify(database: &Database) -> Result<()> {
    let (indexed, last, hasher) = (database.property::<u64>(INDEXED)?, records::last(database)?, RandomState::new());
    let mut difference = 0u64;
    records::each(database, 1..=last.max(indexed), Order::Ascending, |number, record, _| {
        for (key, counts) in keys::of(&record, number).iter().filter(|_| number <= indexed) {
            difference = difference.wrapping_add(hasher.hash_one((key.bytes(), counts)));
        }
        ControlFlow::Continue(())
    })?;
    let (mut key, mut before) = (Vec::new(), Tally::default());
    database.scan(Table::Postings, &mut |row| {
        if row.key != key {
            (key, before) = (row.key.to_vec(), Tally::default());
        }
        for posting in postings::read(row)?.into_iter().filter(|_| row.number <= indexed) {
            difference = difference.wrapping_sub(hasher.hash_one((row.key, posting.minus(before))));
            before = posting;
        }
        Ok(ControlFlow::Continue(()))
    })?;
    if difference == 0 { Ok(()) } else { Err(StoreError::damaged("its index does not match its log")) }
}
