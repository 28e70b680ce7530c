//! Changes to state, and the log by which they are undone.
//!
//! Only state is logged. To the kept views and the timers, undoing a change is one more change.

use super::database::Database;
use super::origin::Origin;
use crate::analysis::program::RelationId;
use crate::engine::terms::Id;

#[derive(Clone, Debug, Default)]
pub(crate) struct UndoLog {
    edits: Vec<Edit>,
    cells: Vec<Id>,
}

#[derive(Clone, Debug)]
struct Edit {
    relation: RelationId,
    /// Where its row starts in `cells`.
    start: usize,
    /// The stamp of a row that was removed. The log holds that row's references.
    removed: Option<u64>,
}

/// A point in the undo log to go back to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Savepoint(usize);

impl UndoLog {
    #[inline]
    fn record(&mut self, relation: RelationId, row: &[Id], removed: Option<u64>) {
        self.edits.push(Edit { relation, start: self.cells.len(), removed });
        self.cells.extend_from_slice(row);
    }

    /// Adds a row to state, and says whether it was new.
    #[inline]
    pub fn insert(&mut self, data: &mut Database, relation: RelationId, row: &[Id], origin: Origin) -> bool {
        let is_new = data.insert(relation, row, origin.stamp());
        if is_new {
            self.record(relation, row, None);
            data.version += 1;
        }
        is_new
    }

    /// Removes a row from state, and says whether it was there.
    #[inline]
    pub fn remove(&mut self, data: &mut Database, relation: RelationId, row: &[Id]) -> bool {
        let stamp = data.take(relation, row);
        if stamp.is_some() {
            self.record(relation, row, stamp);
            data.version += 1;
        }
        stamp.is_some()
    }

    #[inline]
    pub fn savepoint(&self) -> Savepoint {
        Savepoint(self.edits.len())
    }

    /// The changes that are not final yet, in order, each with whether it added its row.
    #[cfg(feature = "store")]
    pub fn edits(&self) -> impl Iterator<Item = (RelationId, &[Id], bool)> {
        let ends = self.edits.iter().skip(1).map(|next| next.start).chain([self.cells.len()]);
        self.edits.iter().zip(ends).map(|(it, end)| (it.relation, &self.cells[it.start..end], it.removed.is_none()))
    }

    /// Undoes every change since the savepoint.
    pub fn rollback(&mut self, data: &mut Database, savepoint: Savepoint) {
        let Self { edits, cells } = self;
        for edit in edits.drain(savepoint.0.min(edits.len())..).rev() {
            let row = &cells[edit.start..];
            match edit.removed {
                Some(stamp) => {
                    data.append(edit.relation, row, stamp);
                    data.terms.release(row);
                }
                None => data.remove(edit.relation, row),
            }
            cells.truncate(edit.start);
            data.version += 1;
        }
    }

    /// Makes every change so far final.
    #[inline]
    pub fn commit(&mut self, data: &mut Database) {
        let Self { edits, cells } = self;
        let mut end = cells.len();
        for edit in edits.drain(..).rev() {
            if edit.removed.is_some() {
                data.terms.release(&cells[edit.start..end]);
            }
            end = edit.start;
        }
        cells.clear();
    }
}
