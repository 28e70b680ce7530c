//! The snapshot, by which starting costs what is live and not what is past.
//!
//! A new one is written beside the old one, a part at a time. It counts once the property `snapshot` names its parts.

use std::ops::{ControlFlow, Range};

use serde::{Deserialize, Serialize};

use super::error::{Result, StoreError};
use super::records;
use super::storage::backend::{ALL, Order, Row, Table};
use super::storage::database::Database;
use super::storage::encoding::{compress, decompress, from_json, to_json};
use crate::conversation::Snapshot;

const SNAPSHOT: &str = "snapshot";
const PART_BYTES: usize = 256 << 10;
const PARTS_DELETED_AT_ONCE: usize = 8;

/// Runs one small write, as a transaction or as part of a larger one.
pub type Transact<'a> = &'a dyn Fn(&mut dyn FnMut() -> Result<()>) -> Result<()>;

/// Where the snapshot is. The default stands for none.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Manifest {
    /// The record that it follows.
    pub record: u64,
    /// How many rows of state it has.
    pub rows: u64,
    parts: Range<u64>,
}

impl Manifest {
    pub fn read(database: &Database) -> Result<Self> {
        database.property(SNAPSHOT)
    }

    /// Fails if the snapshot is of a later record than the last that the log has.
    pub fn check_against(&self, last: u64) -> Result<()> {
        if self.record > last { Err(StoreError::damaged("the end of its log is missing")) } else { Ok(()) }
    }

    /// The next is due after as many records as this one has rows, so that each record pays a constant share.
    pub fn is_stale_at(&self, record: u64) -> bool {
        record > self.record + self.rows
    }
}

/// Saves the state after a record. Only one connection at a time may do this.
pub fn save(database: &Database, record: u64, snapshot: &Snapshot, transact: Transact<'_>) -> Result<()> {
    let (old, json) = (Manifest::read(database)?.parts, to_json(snapshot)?);
    let parts = old.end..old.end + json.len().div_ceil(PART_BYTES) as u64;
    for (number, bytes) in parts.clone().zip(json.chunks(PART_BYTES)) {
        let value = &compress(bytes);
        transact(&mut || database.put(Table::SnapshotParts, Row { key: &[], number, value }))?;
    }
    let manifest = Manifest { record, rows: snapshot.state.0.values().map(|rows| rows.len() as u64).sum(), parts };
    transact(&mut || database.set_property(SNAPSHOT, &manifest))?;
    // A crash may have left the parts of still older snapshots.
    let oldest = database.first(Table::SnapshotParts, &[], ALL, Order::Ascending, |row| Ok(row.number))?;
    for first in (oldest.unwrap_or(old.end)..old.end).step_by(PARTS_DELETED_AT_ONCE) {
        let last = old.end.min(first + PARTS_DELETED_AT_ONCE as u64) - 1;
        transact(&mut || database.delete(Table::SnapshotParts, &[], first..=last))?;
    }
    Ok(())
}

/// The snapshot, and the record that it follows.
pub fn load(database: &Database) -> Result<Option<(u64, Snapshot)>> {
    database.reading(|| {
        let manifest = Manifest::read(database)?;
        manifest.check_against(records::last(database)?)?;
        let (Manifest { record, parts, .. }, mut json, mut count) = (manifest, Vec::new(), 0);
        if parts.is_empty() {
            return Ok(None);
        }
        database.range(Table::SnapshotParts, &[], parts.start..=parts.end - 1, Order::Ascending, &mut |row| {
            json.extend(decompress(row.value)?);
            count += 1;
            Ok(ControlFlow::Continue(()))
        })?;
        if count < parts.end - parts.start {
            return Err(StoreError::damaged("a part of its snapshot is missing"));
        }
        Ok(Some((record, from_json(&json)?)))
    })
}
