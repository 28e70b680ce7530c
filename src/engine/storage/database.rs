//! Every relation's rows, and what has changed since the kept views last caught up.

use std::sync::Arc;

use super::index::Catalog;
use super::table::Table;
use super::timers::TimerQueue;
use super::totals::Totals;
use crate::analysis::program::{Program, Provenance, RelationId};
use crate::engine::rows::Rows;
use crate::engine::terms::{Id, Terms};

#[derive(Clone, Debug)]
pub(crate) struct Database {
    pub terms: Terms,
    pub tables: Vec<Table>,
    /// For each relation, how many conditions of kept views read it.
    pub watchers: Vec<u32>,
    /// For each relation that has been watched and has changed.
    changes: Vec<Option<Box<Changes>>>,
    no_changes: Changes,
    /// Forks share these until one of them plans something new.
    pub catalogs: Arc<Vec<Catalog>>,
    /// For each view of an aggregate's members, its running totals.
    pub totals: Vec<Option<Box<Totals>>>,
    pub timers: TimerQueue,
    /// Counts changes to state, so that the kept views can tell when they are behind.
    pub version: u64,
    /// The highest rank given to a row so far. A derived row ranks above all the rows that first supported it.
    pub rank: u64,
    /// The relations that have `changes`.
    pub changed: Vec<RelationId>,
    /// The relations on which queries have lately asked for an index.
    pub queried: Vec<RelationId>,
}

/// The net change to a relation. It is tracked only while some kept view reads the relation.
#[derive(Clone, Debug, Default)]
pub(crate) struct Changes {
    pub gained: Table,
    pub lost: Table,
    is_listed: bool,
}

impl Database {
    pub fn new(program: &Program, terms: Terms) -> Self {
        let relations = || program.relations.iter();
        let totals = |provenance| match provenance {
            Provenance::Members { group, function } => Some(Totals::new(group, function).into()),
            _ => None,
        };
        Self {
            terms,
            tables: relations().map(|relation| Table::new(relation.arity)).collect(),
            watchers: vec![0; relations().len()],
            changes: vec![None; relations().len()],
            no_changes: Changes::default(),
            catalogs: Arc::new(vec![Catalog::default(); relations().len()]),
            totals: relations().map(|relation| totals(relation.provenance)).collect(),
            timers: TimerQueue::new(program),
            version: 0,
            rank: 0,
            changed: Vec::new(),
            queried: Vec::new(),
        }
    }

    /// A relation's rows or, if `lost`, those that it has lost since the kept views caught up.
    #[inline]
    pub fn table(&self, relation: RelationId, lost: bool) -> &Table {
        if lost { &self.changes(relation).lost } else { &self.tables[relation.0] }
    }

    #[inline]
    pub fn table_mut(&mut self, relation: RelationId, lost: bool) -> (&mut Table, &Terms) {
        if !lost {
            return (&mut self.tables[relation.0], &self.terms);
        }
        (&mut self.changes[relation.0].as_deref_mut().unwrap_or(&mut self.no_changes).lost, &self.terms)
    }

    pub fn changes(&self, relation: RelationId) -> &Changes {
        self.changes[relation.0].as_deref().unwrap_or(&self.no_changes)
    }

    pub fn stamp(&mut self, relation: RelationId, row: &[Id]) -> Option<u64> {
        let table = &mut self.tables[relation.0];
        table.find(row, &self.terms).map(|slot| table.stamp(slot))
    }

    /// Adds a row, unless it is there.
    #[inline]
    pub fn insert(&mut self, relation: RelationId, row: &[Id], stamp: u64) -> bool {
        let is_new = self.tables[relation.0].find(row, &self.terms).is_none();
        if is_new {
            self.append(relation, row, stamp);
        }
        is_new
    }

    /// Adds a row that is known not to be there.
    #[inline]
    pub fn append(&mut self, relation: RelationId, row: &[Id], stamp: u64) {
        self.tables[relation.0].append(row, stamp, &self.terms);
        self.terms.retain(row);
        if let Some(totals) = &mut self.totals[relation.0] {
            totals.add(row, &self.terms);
        }
        if self.timers.is_for(relation) {
            self.timers.add(relation, row, &self.terms);
        }
        if self.watchers[relation.0] > 0 {
            let (changes, terms) = self.list_as_changed(relation);
            match changes.lost.remove(row, terms) {
                Some(_) => terms.release(row),
                None => changes.gained.append(row, 0, terms),
            }
        }
    }

    /// Adds rows that are known not to be in a view, at the highest rank.
    pub fn append_derived(&mut self, view: RelationId, rows: &Rows) {
        if self.totals[view.0].is_some() || self.watchers[view.0] > 0 {
            return rows.iter().for_each(|row| self.append(view, row, self.rank));
        }
        let table = &mut self.tables[view.0];
        rows.iter().for_each(|row| table.append(row, self.rank, &self.terms));
        self.terms.retain(&rows.cells);
    }

    /// Removes a row and gives its stamp. The caller takes over the row's references to its values.
    #[inline]
    pub fn take(&mut self, relation: RelationId, row: &[Id]) -> Option<u64> {
        let stamp = self.tables[relation.0].remove(row, &self.terms)?;
        if let Some(totals) = &mut self.totals[relation.0] {
            totals.remove(row, &self.terms);
        }
        if self.timers.is_for(relation) {
            self.timers.remove(relation, row, &self.terms);
        }
        if self.watchers[relation.0] > 0 {
            let (changes, terms) = self.list_as_changed(relation);
            if changes.gained.remove(row, terms).is_none() {
                changes.lost.append(row, 0, terms);
                terms.retain(row);
            }
        }
        Some(stamp)
    }

    pub fn remove(&mut self, relation: RelationId, row: &[Id]) {
        if self.take(relation, row).is_some() {
            self.terms.release(row);
        }
    }

    fn list_as_changed(&mut self, relation: RelationId) -> (&mut Changes, &mut Terms) {
        let table = || Table::new(self.tables[relation.0].arity());
        let new = || Box::new(Changes { gained: table(), lost: table(), is_listed: false });
        let changes = self.changes[relation.0].get_or_insert_with(new);
        if !std::mem::replace(&mut changes.is_listed, true) {
            self.changed.push(relation);
        }
        (changes, &mut self.terms)
    }

    pub fn has_changed(&self, relation: RelationId) -> bool {
        let changes = self.changes(relation);
        !changes.gained.is_empty() || !changes.lost.is_empty()
    }

    pub fn forget_changes(&mut self) {
        for relation in self.changed.drain(..) {
            let Some(changes) = &mut self.changes[relation.0] else { continue };
            changes.lost.rows().for_each(|row| self.terms.release(row));
            changes.lost.clear();
            changes.gained.clear();
            changes.is_listed = false;
        }
    }

    /// Empties a relation without tracking the change.
    pub fn clear(&mut self, relation: RelationId) {
        let table = &mut self.tables[relation.0];
        table.rows().for_each(|row| self.terms.release(row));
        table.clear();
        self.timers.clear(relation);
        self.totals[relation.0].iter_mut().for_each(|totals| totals.clear());
    }

    /// Drops the indexes that only old queries wanted.
    pub fn evict_indexes(&mut self) {
        while let Some(relation) = self.queried.pop() {
            while let Some(number) = Arc::make_mut(&mut self.catalogs)[relation.0].evict(&mut self.terms) {
                self.tables[relation.0].drop_index(number);
            }
        }
    }
}
