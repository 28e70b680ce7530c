//! One connection's way into the log: appending, and reading the records that match some keys.
//!
//! Records never change, so a read needs no transaction. It names the last record that it may see, and goes a page at
//! a time. The connection is never locked while a caller looks at a record, so the caller may read again meanwhile.

use std::ops::{ControlFlow, RangeInclusive};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::error::{Result, StoreError};
use super::index::cursor::{self, Cursor};
use super::index::deferred::DeferredIndex;
use super::index::keys::Key;
use super::index::postings::Tally;
use super::records::{self, StoredRecord};
use super::storage::backend::{Order, Table};
use super::storage::database::Database;
use crate::conversation::Selection;
use crate::engine::Cause;

/// Pages start with one record and double, so that a reader who stops early has not paid for many.
const LONGEST_PAGE: usize = 256;
const HEAVIEST_PAGE: usize = 1 << 20;

/// A connection that an engine's history may share.
#[derive(Clone, Debug)]
pub struct StoredLog(Arc<Mutex<Connection>>);

#[derive(Debug)]
pub struct Connection {
    pub database: Database,
    pub index: DeferredIndex,
    /// While this is raised, a long read stops with an error.
    pub interrupt: Arc<AtomicBool>,
}

/// Which records to read. The default is all of them.
#[derive(Clone, Debug, Default)]
pub struct Search {
    /// A record must have one key of each of these lists.
    conditions: Vec<Vec<Key>>,
    /// Whether the first list is a reader's, whose counts are then those of the records found.
    is_renumbered: bool,
}

impl Search {
    /// The records of the selection's conversation that its witness is told of.
    pub fn events(selection: Selection<'_>) -> Self {
        let mut search = Self::utterances(selection);
        search.conditions.iter_mut().take(search.is_renumbered.into()).for_each(|keys| keys.push(Key::public()));
        search
    }

    /// The same with none that is only public, so that `seq` is right and `event` is not.
    pub fn utterances(Selection { conversation, witness }: Selection<'_>) -> Self {
        let keys = witness.map(Key::agent).into_iter().chain(conversation.map(Key::conversation));
        Self { conditions: keys.map(|key| vec![key]).collect(), is_renumbered: witness.is_some() }
    }

    pub fn keys(conditions: Vec<Vec<Key>>) -> Self {
        Self { conditions, is_renumbered: false }
    }
}

/// A record, with its number and the counts of whoever searched for it.
#[derive(Debug)]
pub struct Found {
    pub tally: Tally,
    pub stored: StoredRecord,
}

impl StoredLog {
    pub fn new(database: Database) -> Self {
        Self(Arc::new(Mutex::new(Connection { database, index: DeferredIndex::default(), interrupt: Arc::default() })))
    }

    /// Never hold this across a call on an engine, which may read history.
    pub fn lock(&self) -> MutexGuard<'_, Connection> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The number of the last record now.
    pub fn last(&self) -> Result<u64> {
        records::last(&self.lock().database)
    }

    /// The matching records among those with the given numbers, which must all exist.
    pub fn find(
        &self,
        search: Search,
        mut numbers: RangeInclusive<u64>,
        order: Order,
    ) -> impl Iterator<Item = Result<Found>> + use<> {
        let (log, mut length, mut has_ended) = (self.clone(), 1, false);
        let pages = std::iter::from_fn(move || {
            let mut page = Vec::new();
            if !has_ended && !numbers.is_empty() {
                let outcome = log.lock().read_page(&search, &mut numbers, order, length, &mut page);
                (has_ended, length) = (outcome.is_err(), LONGEST_PAGE.min(2 * length));
                page.extend(outcome.err().map(Err));
            }
            Some(page).filter(|page| !page.is_empty())
        });
        pages.flatten()
    }

    /// A reader's counts once the log had this many records.
    pub fn tally_at(&self, witness: Option<&str>, record: u64) -> Result<Tally> {
        self.lock().counting(witness, record, |tally_at| tally_at(record))
    }

    /// How many utterances an agent had said or heard once the log had this many records.
    pub fn seq_at(&self, agent: &str, record: u64) -> Result<u64> {
        let (Connection { database, index, .. }, key) = (&mut *self.lock(), Key::agent(agent));
        index.catch_up(database, record)?;
        Ok(cursor::tally_at(&mut [Cursor::new(database, index, &key)], record)?.seq)
    }

    /// The last tally up to `last` that is still `within` some count. Counts only grow, so a binary search finds it.
    pub fn last_tally(&self, witness: Option<&str>, last: u64, within: impl Fn(Tally) -> bool) -> Result<Tally> {
        self.lock().counting(witness, last, |tally_at| {
            let (mut low, mut high, mut found) = (1, last, Tally::default());
            while low <= high {
                match tally_at(low.midpoint(high))? {
                    tally if within(tally) => (low, found) = (tally.record + 1, tally),
                    tally => high = tally.record - 1,
                }
            }
            Ok(found)
        })
    }
}

impl Connection {
    /// Brings the index in memory up to the writer's last record.
    pub fn resume_appending(&mut self, last: u64) -> Result<()> {
        // Only the writer moves `indexed`, so it need look only when it starts afresh.
        if self.index.end == 0 {
            self.index.look_at_disk(&self.database)?;
        }
        if self.index.end > last {
            return Err(StoreError::damaged("the end of its log is missing"));
        }
        self.index.catch_up(&self.database, last)
    }

    /// Adds a record, within the writer's transaction.
    pub fn append(&mut self, stored: &StoredRecord) -> Result<()> {
        stored.write(&self.database, self.index.end + 1).map(|weight| self.index.append(stored, weight))
    }

    /// Writes the part of the index that is due, and says whether another batch of records is full.
    pub fn write_due_index(&mut self) -> Result<bool> {
        self.index.write_due(&self.database)
    }

    /// Writes the postings that are in memory, within the writer's transaction.
    pub fn write_index(&mut self) -> Result<()> {
        self.index.write_all(&self.database)
    }

    /// Lends `work` a function from a record, up to `last`, to a reader's counts at that record.
    fn counting<T>(
        &mut self,
        witness: Option<&str>,
        last: u64,
        work: impl FnOnce(&mut dyn FnMut(u64) -> Result<Tally>) -> Result<T>,
    ) -> Result<T> {
        let Some(agent) = witness else {
            return work(&mut |number| {
                let mut tally = Tally::default();
                records::each(&self.database, number.max(1)..=number, Order::Ascending, |_, stored, _| {
                    tally = stored.tally(number);
                    ControlFlow::Break(())
                })?;
                Ok(tally)
            });
        };
        self.index.catch_up(&self.database, last)?;
        let keys = [Key::agent(agent), Key::public()];
        let mut cursors = keys.each_ref().map(|key| Cursor::new(&self.database, &self.index, key));
        work(&mut |number| cursor::tally_at(&mut cursors, number))
    }

    /// Takes up to `length` matching records off `numbers`.
    fn read_page(
        &mut self,
        search: &Search,
        numbers: &mut RangeInclusive<u64>,
        order: Order,
        length: usize,
        page: &mut Vec<Result<Found>>,
    ) -> Result<()> {
        if self.interrupt.load(Ordering::Relaxed) {
            return Err(StoreError::failed(Cause::Interrupted));
        }
        let mut page_weight = 0;
        let mut add = |tally, stored, weight| {
            page.push(Ok(Found { tally, stored }));
            page_weight += weight;
            if page.len() < length && page_weight < HEAVIEST_PAGE {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(())
            }
        };
        if search.conditions.is_empty() {
            let ((first, last), more) = (numbers.clone().into_inner(), length as u64 - 1);
            let wanted = match order {
                Order::Ascending => first..=last.min(first + more),
                Order::Descending => first.max(last.saturating_sub(more))..=last,
            };
            return records::each(&self.database, wanted, order, |number, stored, weight| {
                _ = if order == Order::Ascending { numbers.next() } else { numbers.next_back() };
                add(stored.tally(number), stored, weight)
            });
        }
        self.index.catch_up(&self.database, *numbers.end())?;
        let open = |keys| <[Key]>::iter(keys).map(|key| Cursor::new(&self.database, &self.index, key)).collect();
        let mut conditions: Vec<Vec<_>> = search.conditions.iter().map(|keys| open(keys)).collect();
        let (mut rest, mut found) = (numbers.clone(), Vec::new());
        while found.len() < length {
            let Some(number) = cursor::next_match(&mut conditions, &mut rest, order)? else {
                rest = RangeInclusive::new(1, 0);
                break;
            };
            let own = search.is_renumbered.then(|| cursor::tally_at(&mut conditions[0], number)).transpose()?;
            found.push((number, own, rest.clone()));
        }
        self.database.prefetch(Table::Records, found.iter().map(|it| (&[][..], it.0)))?;
        for (number, own, after) in found {
            let mut flow = ControlFlow::Continue(());
            records::each(&self.database, number..=number, order, |_, stored, weight| {
                flow = add(own.unwrap_or(stored.tally(number)), stored, weight);
                flow
            })?;
            if flow.is_break() {
                rest = after;
                break;
            }
        }
        *numbers = rest;
        Ok(())
    }
}
