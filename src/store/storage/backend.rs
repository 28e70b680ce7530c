//! What a store needs of a database: a few ordered tables of bytes, and transactions.
//!
//! A row is addressed by a key of at most 33 bytes and a number below 2^63. `schema.sql` says what each table holds.

use std::fmt::Debug;
use std::ops::{ControlFlow, RangeInclusive};

use super::clock::WallClock;
use crate::store::error::Result;

/// Every number that a row can have.
pub const ALL: RangeInclusive<u64> = 0..=LAST;
pub const LAST: u64 = i64::MAX.cast_unsigned();

/// Their order is part of the format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Table {
    Records,
    Postings,
    SnapshotParts,
    Credentials,
    Requests,
    Properties,
}

impl Table {
    pub const ALL: [Self; 6] =
        [Self::Records, Self::Postings, Self::SnapshotParts, Self::Credentials, Self::Requests, Self::Properties];

    pub fn name(self) -> &'static str {
        match self {
            Self::Records => "records",
            Self::Postings => "postings",
            Self::SnapshotParts => "snapshot_parts",
            Self::Credentials => "credentials",
            Self::Requests => "requests",
            Self::Properties => "properties",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    Ascending,
    Descending,
}

#[derive(Clone, Copy, Debug)]
pub struct Row<'a> {
    pub key: &'a [u8],
    pub number: u64,
    pub value: &'a [u8],
}

/// Takes rows until it breaks.
pub type Visitor<'a> = &'a mut dyn FnMut(Row<'_>) -> Result<ControlFlow<()>>;

/// The right to be a store's one writer, until this is dropped.
pub type Claim = Box<dyn Debug + Send + Sync>;

/// What to do about another process's [`Claim`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wait {
    No,
    /// Until it is known whether that process is still there.
    ForDeadWriter,
}

/// One connection to a store's database.
///
/// A write outside a transaction stands alone, and a crash may lose it.
pub trait Backend: Debug + Send {
    /// Makes this connection the writer's, or fails with [`InUse`](crate::store::error::StoreError::InUse).
    fn claim(&self, wait: Wait) -> Result<Claim>;

    fn clock(&self) -> WallClock;

    /// Starts a transaction that sees the tables as they are at one moment.
    fn begin_reading(&self) -> Result<()>;

    /// Starts a transaction that writes. Those of the writer exclude each other, and so do all the rest.
    fn begin_writing(&self) -> Result<()>;

    /// Ends a transaction, which is on disk when this returns. If it may be on disk in spite of an error, the error
    /// is [`Uncertain`](crate::store::error::StoreError::Uncertain).
    fn commit(&self) -> Result<()>;

    /// Undoes the transaction, if one is still open.
    fn rollback(&self);

    /// Adds a row or replaces it. Replacing one of [`Table::Records`] is an error.
    fn put(&self, table: Table, row: Row<'_>) -> Result<()>;

    fn delete(&self, table: Table, key: &[u8], numbers: RangeInclusive<u64>) -> Result<()>;

    /// Deletes rows and visits them all. Of two connections that take a row, only one gets it.
    ///
    /// Outside a transaction too, this is on disk when it returns, and so is every commit before it.
    fn take(&self, table: Table, key: &[u8], numbers: RangeInclusive<u64>, visit: Visitor<'_>) -> Result<()>;

    /// Visits the rows that have this key and one of these numbers.
    fn range(
        &self,
        table: Table,
        key: &[u8],
        numbers: RangeInclusive<u64>,
        order: Order,
        visit: Visitor<'_>,
    ) -> Result<()>;

    /// Visits a whole table. Rows with the same key come in ascending order.
    fn scan(&self, table: Table, visit: Visitor<'_>) -> Result<()>;

    /// Says that the last row of each key, up to its number, is about to be read. It must be one that never changes.
    fn prefetch(&self, table: Table, rows: &mut dyn Iterator<Item = (&[u8], u64)>) -> Result<()>;

    /// Checks the database's own structures.
    fn check(&self) -> Result<()>;

    /// Another connection, for work that can be done again: a power cut may lose its last commits.
    fn connect_for_maintenance(&self) -> Result<Box<dyn Backend>>;
}
