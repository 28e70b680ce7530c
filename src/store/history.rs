//! The store as an engine's history.
//!
//! The log may be ahead of an engine that follows it, so reads stop at the last record that the engine has taken in.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::error::{Result, StoreError};
use super::index::keys::Key;
use super::storage::backend::Order;
use super::stored_log::{Found, Search, StoredLog};
use crate::conversation::{
    Delivery, History, HistoryError, HistoryRow, Retention, RowHistory, RowSelection, Said, Selection,
};
use crate::log::Happening;
use crate::values::Value;

/// Clones share how far the engine has got. Appending does nothing: records are written by the store's writer.
#[derive(Clone, Debug)]
pub struct StoredHistory {
    pub log: StoredLog,
    last: Arc<AtomicU64>,
}

impl StoredHistory {
    pub fn new(log: StoredLog, last: u64) -> Self {
        Self { log, last: Arc::new(last.into()) }
    }

    /// The last record whose step is final in the engine.
    pub fn last(&self) -> u64 {
        self.last.load(Ordering::Relaxed)
    }

    pub fn set_last(&self, last: u64) {
        self.last.store(last, Ordering::Relaxed);
    }

    fn each(&self, search: Search, after: u64, mut visit: impl FnMut(Found) -> ControlFlow<()>) -> Result<()> {
        for found in self.log.find(search, after + 1..=self.last(), Order::Ascending) {
            if visit(found?).is_break() {
                break;
            }
        }
        Ok(())
    }
}

/// An utterance that was found by its speaker and id.
pub(super) struct StoredDelivery {
    pub delivery: Delivery,
    pub record: u64,
    /// Whether the conversation had then ended for all that the speaker knew, and the addressee.
    pub ended: [bool; 2],
}

/// Looks among the records up to the `last`.
pub(super) fn find_delivery(log: &StoredLog, speaker: &str, id: &Value, last: u64) -> Result<Option<StoredDelivery>> {
    let found = log.find(Search::keys(vec![vec![Key::id(speaker, id)]]), 1..=last, Order::Descending).next();
    let Some(Found { tally, stored }) = found.transpose()? else { return Ok(None) };
    let Happening::Utterance { utterance, step, ended, .. } = stored.record.happening else {
        return Err(StoreError::damaged("its index does not match its log"));
    };
    Ok(Some(StoredDelivery { delivery: Delivery { utterance, step }, record: tally.record, ended }))
}

impl History for StoredHistory {
    fn retention(&self) -> Retention {
        Retention::External
    }

    fn append(&mut self, _: Said) {}

    fn read(
        &mut self,
        selection: Selection<'_>,
        visit: &mut dyn FnMut(&Said) -> ControlFlow<()>,
    ) -> Result<(), HistoryError> {
        self.read_numbered(selection, 0, &mut |_, said| visit(said))
    }

    fn read_numbered(
        &mut self,
        selection: Selection<'_>,
        after: u64,
        visit: &mut dyn FnMut(u64, &Said) -> ControlFlow<()>,
    ) -> Result<(), HistoryError> {
        let start =
            self.log.last_tally(selection.witness, if after == 0 { 0 } else { self.last() }, |it| it.seq <= after);
        let outcome = start.and_then(|start| {
            self.each(Search::utterances(selection), start.record, |Found { tally, stored }| {
                match stored.record.happening {
                    // An agent is also told of utterances that it did not witness, if they change what it sees.
                    Happening::Utterance { utterance, .. } if selection.includes(&utterance) => {
                        visit(tally.seq, &Said { seq: stored.seq, clock: stored.record.clock, utterance })
                    }
                    _ => ControlFlow::Continue(()),
                }
            })
        });
        outcome.map_err(|cause| HistoryError::Unreadable(cause.into()))
    }

    fn count_witnessed(&mut self, witness: &str) -> Result<u64, HistoryError> {
        let tally = self.log.tally_at(Some(witness), self.last());
        tally.map(|tally| tally.seq).map_err(|cause| HistoryError::Unreadable(cause.into()))
    }

    fn first_delivery(&mut self, speaker: &str, id: &Value) -> Result<Option<Delivery>, HistoryError> {
        let found = find_delivery(&self.log, speaker, id, self.last());
        found.map(|found| found.map(|it| it.delivery)).map_err(|cause| HistoryError::Unreadable(cause.into()))
    }

    fn rows(&mut self) -> Option<&mut dyn RowHistory> {
        Some(self)
    }
}

impl RowHistory for StoredHistory {
    fn append_row(&mut self, _: HistoryRow) {}

    fn read_rows(
        &mut self,
        selection: RowSelection<'_>,
        visit: &mut dyn FnMut(&HistoryRow) -> ControlFlow<()>,
    ) -> Result<(), HistoryError> {
        let RowSelection { relation, columns, witness } = selection;
        let readers =
            witness.map(|agent| vec![Key::row_reader(relation, Some(agent)), Key::row_reader(relation, None)]);
        let cells = columns
            .iter()
            .enumerate()
            .filter_map(|(column, known)| Some(vec![Key::cell(relation, column, known.as_ref()?)]));
        let mut conditions: Vec<_> = readers.into_iter().chain(cells).collect();
        if conditions.is_empty() {
            conditions.push(vec![Key::relation(relation)]);
        }
        let outcome = self.each(Search::keys(conditions), 0, |found| {
            found.stored.record.rows.iter().filter(|row| selection.includes(row)).try_for_each(&mut *visit)
        });
        outcome.map_err(|cause| HistoryError::Unreadable(cause.into()))
    }
}
