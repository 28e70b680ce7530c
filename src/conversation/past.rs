//! All that an engine can read of its past: what its keeper has, and after that what open transactions have added.
//!
//! The engine appends to it and the evaluator fetches from it, so they share it.

use std::collections::BTreeSet;
use std::fmt;
use std::ops::ControlFlow;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::history::{History, HistoryError, HistoryRow, Retention, RowSelection, Said, Selection};
use super::in_memory::{Deliveries, InMemory, RowsInMemory};
use super::step::Delivery;
use crate::values::{Text, Value};

#[derive(Clone)]
pub(super) struct SharedPast(Arc<Mutex<Past>>);

pub(super) struct Past {
    keeper: Box<dyn History>,
    /// How many utterances are final.
    pub saved: u64,
    unsaved: InMemory,
    /// Whether there has been an utterance that was not kept.
    pub has_dropped_said: bool,
    /// The rows of open transactions. Unless the keeper takes rows, all earlier ones too.
    pub rows: RowsInMemory,
    /// The relations of which rows were dropped, because no step reads them and no history is kept.
    pub dropped: BTreeSet<Text>,
    /// The utterances with an id that this engine has applied.
    pub deliveries: Deliveries,
    /// While this is set, rules read history that was dropped as empty. Advice does without it.
    pub takes_dropped_as_empty: bool,
    /// Why the last fetch failed. The evaluator knows only that it was stopped.
    pub failure: Option<HistoryError>,
}

/// How far the past went, to go back to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Extent {
    pub unsaved: usize,
    pub rows: usize,
    pub deliveries: usize,
    pub has_dropped_said: bool,
}

impl SharedPast {
    pub fn new(keeper: Box<dyn History>) -> Self {
        let (unsaved, rows, dropped, deliveries) = Default::default();
        Self(Arc::new(Mutex::new(Past {
            keeper,
            saved: 0,
            unsaved,
            has_dropped_said: false,
            rows,
            dropped,
            deliveries,
            takes_dropped_as_empty: false,
            failure: None,
        })))
    }

    /// A copy in which all is final, if the keeper can be copied.
    pub fn fork(&self) -> Option<Self> {
        let past = self.lock();
        let Past { unsaved, rows, dropped, deliveries, .. } = &*past;
        let (unsaved, rows, dropped, deliveries) = (unsaved.clone(), rows.clone(), dropped.clone(), deliveries.clone());
        let mut fork = Past { keeper: past.keeper.fork()?, unsaved, rows, dropped, deliveries, failure: None, ..*past };
        fork.save();
        Some(Self(Arc::new(Mutex::new(fork))))
    }

    /// Never hold this across an evaluation, which may fetch.
    pub fn lock(&self) -> MutexGuard<'_, Past> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl fmt::Debug for SharedPast {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Past").finish_non_exhaustive()
    }
}

impl Past {
    pub fn retention(&self) -> Retention {
        self.keeper.retention()
    }

    pub fn extent(&self) -> Extent {
        Extent {
            unsaved: self.unsaved.len(),
            rows: self.rows.all().len(),
            deliveries: self.deliveries.all().len(),
            has_dropped_said: self.has_dropped_said,
        }
    }

    pub fn add_said(&mut self, said: Said) {
        self.unsaved.append(said);
    }

    pub fn truncate(&mut self, Extent { unsaved, rows, deliveries, has_dropped_said }: Extent) {
        self.deliveries.truncate(deliveries);
        self.has_dropped_said = has_dropped_said;
        self.unsaved.drain_from(unsaved).for_each(drop);
        self.rows.drain_from(rows).for_each(drop);
    }

    /// The utterance that a speaker gave this id.
    pub fn first_delivery(&mut self, speaker: &str, id: &Value) -> Result<Option<Delivery>, HistoryError> {
        match self.deliveries.find(speaker, id) {
            Some(first) => Ok(Some(first.clone())),
            None => self.keeper.first_delivery(speaker, id),
        }
    }

    /// Hands the keeper all that has become final.
    pub fn save(&mut self) {
        for said in self.unsaved.drain_from(0) {
            self.saved = said.seq;
            self.keeper.append(said);
        }
        if let Some(keeper) = self.keeper.rows() {
            self.rows.drain_from(0).for_each(|row| keeper.append_row(row));
        }
    }

    /// Visits the selected utterances that their reader numbers above `after`, each with that number.
    pub fn each_said(
        &mut self,
        selection: Selection<'_>,
        after: u64,
        visit: &mut dyn FnMut(u64, &Said) -> ControlFlow<()>,
    ) -> Result<(), HistoryError> {
        if self.has_dropped_said {
            return Err(HistoryError::Dropped);
        }
        let (mut before, mut flow) = (self.saved, ControlFlow::Continue(()));
        if before > 0 {
            self.keeper.read_numbered(selection, after, &mut |number, said| {
                flow = visit(number, said);
                flow
            })?;
        }
        if flow.is_break() || self.unsaved.len() == 0 {
            return Ok(());
        }
        if let Some(witness) = selection.witness.filter(|_| before > 0) {
            before = self.keeper.count_witnessed(witness)?;
        }
        self.unsaved.read_numbered(selection, after.saturating_sub(before), &mut |own, said| visit(before + own, said))
    }

    /// Visits the selected rows in order, until `visit` breaks.
    pub fn each_row(
        &mut self,
        selection: RowSelection<'_>,
        visit: &mut dyn FnMut(&HistoryRow) -> ControlFlow<()>,
    ) -> Result<(), HistoryError> {
        if self.dropped.contains(selection.relation) {
            return Err(HistoryError::Dropped);
        }
        let mut flow = ControlFlow::Continue(());
        if let Some(keeper) = self.keeper.rows() {
            keeper.read_rows(selection, &mut |row| {
                flow = visit(row);
                flow
            })?;
        }
        if flow.is_continue() {
            _ = self.rows.select(selection).try_for_each(visit);
        }
        Ok(())
    }
}
