//! The net change to one view over a stretch of time, for a host that reports what is new in it.
//!
//! While the view has a table, that costs only what changes. A table that is dropped loses all its rows, and gains
//! them again when it is rebuilt.

use std::collections::BTreeSet;

use crate::analysis::program::RelationId;
use crate::engine::storage::database::Database;
use crate::engine::terms::{Id, Terms};
use crate::values::Value;

#[derive(Clone, Debug)]
pub(crate) struct Watch {
    pub view: RelationId,
    /// An agent's rows are in no table that lasts.
    pub is_agents: bool,
    is_attached: bool,
    pub gained: BTreeSet<Vec<Value>>,
    lost: BTreeSet<Vec<Value>>,
}

impl Watch {
    pub fn new(view: RelationId, is_agents: bool) -> Self {
        Self { view, is_agents, is_attached: false, gained: BTreeSet::new(), lost: BTreeSet::new() }
    }

    /// Takes in rows that have come or gone.
    pub fn note<'a>(&mut self, rows: impl Iterator<Item = &'a [Id]>, terms: &Terms, is_gain: bool) {
        let (same, opposite) =
            if is_gain { (&mut self.gained, &mut self.lost) } else { (&mut self.lost, &mut self.gained) };
        same.extend(rows.map(|row| terms.values(row)).filter(|row| !opposite.remove(row)));
    }

    /// Has the database start or stop collecting the changes to the view's table.
    pub fn set_attached(&mut self, data: &mut Database, is_attached: bool) {
        let was_attached = std::mem::replace(&mut self.is_attached, is_attached);
        data.watchers[self.view.0] = data.watchers[self.view.0] + u32::from(is_attached) - u32::from(was_attached);
    }

    /// Takes in those changes, just before the database forgets them.
    pub(super) fn note_changes(&mut self, data: &Database) {
        if self.is_attached {
            self.note(data.changes(self.view).lost.rows(), &data.terms, false);
            self.note(data.changes(self.view).gained.rows(), &data.terms, true);
        }
    }

    /// Hears that the table has just been built or, if not, is about to be dropped.
    pub(super) fn note_table(&mut self, data: &mut Database, is_built: bool) {
        self.note_changes(data);
        self.note(data.tables[self.view.0].rows(), &data.terms, is_built);
        self.set_attached(data, is_built);
    }
}
