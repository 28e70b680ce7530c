//! The postings that are still in memory, and the writing of them.
//!
//! The writer's commits each take along a few rows of the last batch, in order of key, so that none takes much longer
//! than another. `indexed` moves last. Rows past `indexed` are ignored, so a half-written batch does no harm. The next
//! batch starts at the same record, and so writes over those rows.

use std::cell::Cell;
use std::hash::{BuildHasher, RandomState};
use std::ops::ControlFlow;

use foldhash::HashMap;
use smallvec::SmallVec;

use super::keys::{self, Key};
use super::postings::{self, Tally};
use crate::store::error::{Result, StoreError};
use crate::store::records::{self, StoredRecord};
use crate::store::storage::backend::{Order, Row, Table};
use crate::store::storage::database::Database;

const INDEXED: &str = "indexed";
/// The weight of the records that make a batch: about 4,000 ordinary utterances.
const BATCH_WEIGHT: usize = 4 << 20;
/// A batch is written while records of this weight are appended.
const WRITING_WEIGHT: usize = BATCH_WEIGHT / 2;

/// One key's postings after `indexed`.
#[derive(Debug, Default)]
pub struct Recent {
    /// Their counts start from zero, so that taking in a record reads nothing from disk.
    pub postings: SmallVec<[Tally; 1]>,
    /// The key's last tally on disk, once it has been read.
    base: Cell<Option<Tally>>,
}

impl Recent {
    pub fn base(&self, database: &Database, key: &Key, indexed: u64) -> Result<Tally> {
        if self.base.get().is_none() && key.has_counts() && indexed > 0 {
            let last = database.first(Table::Postings, key.bytes(), 0..=indexed, Order::Descending, postings::read)?;
            self.base.set(Some(last.and_then(|mut row| row.pop()).unwrap_or_default()));
        }
        Ok(self.base.get().unwrap_or_default())
    }
}

/// The records whose postings are being written.
#[derive(Debug)]
struct Batch {
    /// The last of them.
    end: u64,
    keys: Vec<Key>,
    /// How many of the keys have their row.
    written: usize,
}

#[derive(Debug, Default)]
pub struct DeferredIndex {
    /// The postings of the records up to this one are on disk.
    pub indexed: u64,
    /// Those of the records from there up to this one are in `recent`.
    pub end: u64,
    pub recent: HashMap<Key, Recent>,
    /// The weight of the records taken in since the last batch was full.
    weight: usize,
    /// The weight of those that were appended since rows were last written.
    appended: usize,
    batch: Option<Batch>,
}

impl DeferredIndex {
    /// Takes in the record after `end`.
    fn add(&mut self, record: &StoredRecord, weight: usize) {
        (self.end, self.weight) = (self.end + 1, self.weight + weight);
        for (key, counts) in keys::of(record, self.end) {
            let postings = &mut self.recent.entry(key).or_default().postings;
            postings.push(counts.plus(postings.last().copied().unwrap_or_default()));
        }
    }

    /// Takes in the records up to `last`.
    pub fn catch_up(&mut self, database: &Database, last: u64) -> Result<()> {
        if last <= self.end {
            return Ok(());
        }
        self.look_at_disk(database)?;
        records::each(database, self.end + 1..=last, Order::Ascending, |_, record, weight| {
            self.add(&record, weight);
            ControlFlow::Continue(())
        })
    }

    /// Drops from memory the postings that have reached the disk since it last looked.
    pub fn look_at_disk(&mut self, database: &Database) -> Result<()> {
        database.property(INDEXED).map(|indexed| self.forget_until(indexed))
    }

    fn forget_until(&mut self, indexed: u64) {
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
    }

    /// Says that the last posting on disk of each key is about to be wanted.
    pub fn prefetch(&self, database: &Database, keys: impl Iterator<Item = Key>) -> Result<()> {
        let is_unknown = |key: &Key| self.indexed > 0 && self.recent.get(key).is_none_or(|it| it.base.get().is_none());
        let keys: Vec<_> = keys.filter(is_unknown).collect();
        database.prefetch(Table::Postings, keys.iter().map(|key| (key.bytes(), self.indexed)))
    }

    /// Takes in a record that the writer has just appended.
    pub fn append(&mut self, record: &StoredRecord, weight: usize) {
        self.appended += weight;
        self.add(record, weight);
    }

    /// Writes the rows that are due for the records taken in so far, within the writer's transaction. Says whether
    /// those records have filled another batch.
    pub fn write_due(&mut self, database: &Database) -> Result<bool> {
        let appended = std::mem::take(&mut self.appended);
        self.write_share(database, self.weight)?;
        let is_full = self.weight >= BATCH_WEIGHT;
        if is_full {
            self.start_batch();
            // A large commit, or a backlog that crashes have left, does not wait for later commits.
            self.weight = appended.max(self.weight - BATCH_WEIGHT).min(WRITING_WEIGHT);
            self.write_share(database, self.weight)?;
        }
        Ok(is_full)
    }

    /// Writes all the postings that are in memory, within the writer's transaction.
    pub fn write_all(&mut self, database: &Database) -> Result<()> {
        self.start_batch();
        self.weight = 0;
        self.write_share(database, WRITING_WEIGHT)
    }

    fn start_batch(&mut self) {
        let mut keys: Vec<_> = self.recent.keys().cloned().collect();
        keys.sort_unstable();
        self.batch = Some(Batch { end: self.end, keys, written: 0 });
    }

    /// Writes the batch as far as is due once records of this weight have followed it.
    fn write_share(&mut self, database: &Database, weight: usize) -> Result<()> {
        let Some(Batch { end, keys, written }) = &mut self.batch else { return Ok(()) };
        let due = (keys.len() as u64 * weight.min(WRITING_WEIGHT) as u64 / WRITING_WEIGHT as u64) as usize;
        let unknown =
            keys[*written..due].iter().filter(|key| key.has_counts() && self.recent[*key].base.get().is_none());
        database.prefetch(Table::Postings, unknown.map(|key| (key.bytes(), self.indexed)))?;
        for key in &keys[*written..due] {
            let recent = &self.recent[key];
            let (base, number) = (recent.base(database, key, self.indexed)?, recent.postings[0].record);
            let of_batch = recent.postings.iter().take_while(|posting| posting.record <= *end);
            let value = &postings::write(number, of_batch.map(|posting| posting.plus(base)));
            database.put(Table::Postings, Row { key: key.bytes(), number, value })?;
        }
        *written = due;
        if let Some(Batch { end, .. }) = self.batch.take_if(|batch| batch.written == batch.keys.len()) {
            database.set_property(INDEXED, &end)?;
            self.forget_until(end);
        }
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
        for (key, counts) in keys::of(&record, number).filter(|_| number <= indexed) {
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
