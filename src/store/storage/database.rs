//! A backend whose rows carry checksums, with transactions as closures.
//!
//! Every row is checked as it is read, so a changed byte is an error and never a wrong answer.

use std::cell::Cell;
use std::ops::{ControlFlow, RangeInclusive};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::backend::{Backend, Claim, Order, Row, Table, Visitor, Wait};
use super::clock::WallClock;
use super::encoding::{decode, encode};
use crate::store::error::{Result, StoreError};

#[derive(Debug)]
pub struct Database {
    backend: Box<dyn Backend>,
    is_in_transaction: Cell<bool>,
}

impl Database {
    pub fn new(backend: impl Backend + 'static) -> Self {
        Self { backend: Box::new(backend), is_in_transaction: Cell::new(false) }
    }

    /// Takes over a backend on which a transaction has been started.
    pub fn in_transaction(backend: impl Backend + 'static) -> Self {
        Self { is_in_transaction: Cell::new(true), ..Self::new(backend) }
    }

    pub fn connect_for_maintenance(&self) -> Result<Self> {
        Ok(Self { backend: self.backend.connect_for_maintenance()?, is_in_transaction: Cell::new(false) })
    }

    pub fn claim(&self, wait: Wait) -> Result<Claim> {
        self.backend.claim(wait)
    }

    pub fn clock(&self) -> WallClock {
        self.backend.clock()
    }

    /// Starts a transaction that writes. [`Database::end`] ends it.
    pub fn begin(&self) -> Result<()> {
        self.backend.begin_writing().map(|()| self.is_in_transaction.set(true))
    }

    /// Commits if all went well, and otherwise rolls back.
    pub fn end<T, E: From<StoreError>>(&self, outcome: Result<T, E>) -> Result<T, E> {
        self.is_in_transaction.set(false);
        outcome.and_then(|value| Ok(self.backend.commit().map(|()| value)?)).inspect_err(|_| self.backend.rollback())
    }

    /// Runs `work` in a transaction of its own, or as part of the one that is open.
    pub fn writing<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        if self.is_in_transaction.get() {
            return work();
        }
        self.begin()?;
        self.end(work())
    }

    /// Lets several reads see the tables as they were at one moment.
    pub fn reading<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        if self.is_in_transaction.get() {
            return work();
        }
        self.backend.begin_reading().map(|()| self.is_in_transaction.set(true))?;
        self.end(work())
    }

    pub fn put(&self, table: Table, row: Row<'_>) -> Result<()> {
        self.backend.put(table, Row { value: &[row.value, &checksum(table, row)].concat(), ..row })
    }

    pub fn put_value(&self, table: Table, key: &[u8], number: u64, value: &impl Serialize) -> Result<()> {
        self.put(table, Row { key, number, value: &encode(value)? })
    }

    pub fn delete(&self, table: Table, key: &[u8], numbers: RangeInclusive<u64>) -> Result<()> {
        self.backend.delete(table, key, numbers)
    }

    /// Deletes rows, and gives their values.
    pub fn take<T: DeserializeOwned>(&self, table: Table, key: &[u8], numbers: RangeInclusive<u64>) -> Result<Vec<T>> {
        let mut values = Vec::new();
        self.backend.take(table, key, numbers, &mut |row| {
            values.push(decode(checked(table, row)?.value)?);
            Ok(ControlFlow::Continue(()))
        })?;
        Ok(values)
    }

    /// As [`Backend::prefetch`].
    pub fn prefetch<'a>(&self, table: Table, mut rows: impl Iterator<Item = (&'a [u8], u64)>) -> Result<()> {
        self.backend.prefetch(table, &mut rows)
    }

    pub fn range(
        &self,
        table: Table,
        key: &[u8],
        numbers: RangeInclusive<u64>,
        order: Order,
        visit: Visitor<'_>,
    ) -> Result<()> {
        if numbers.is_empty() {
            return Ok(());
        }
        self.backend.range(table, key, numbers, order, &mut |row| visit(checked(table, row)?))
    }

    /// Reads the first row that [`Database::range`] would visit.
    pub fn first<T>(
        &self,
        table: Table,
        key: &[u8],
        numbers: RangeInclusive<u64>,
        order: Order,
        read: impl Fn(Row<'_>) -> Result<T>,
    ) -> Result<Option<T>> {
        let mut first = None;
        self.range(table, key, numbers, order, &mut |row| {
            first = Some(read(row)?);
            Ok(ControlFlow::Break(()))
        })?;
        Ok(first)
    }

    pub fn value<T: DeserializeOwned>(&self, table: Table, key: &[u8], number: u64) -> Result<Option<T>> {
        self.first(table, key, number..=number, Order::Ascending, |row| decode(row.value))
    }

    pub fn scan(&self, table: Table, visit: Visitor<'_>) -> Result<()> {
        self.backend.scan(table, &mut |row| visit(checked(table, row)?))
    }

    /// A property's value, which is the default until it has been set.
    pub fn property<T: DeserializeOwned + Default>(&self, name: &str) -> Result<T> {
        Ok(self.value(Table::Properties, name.as_bytes(), 0)?.unwrap_or_default())
    }

    pub fn set_property(&self, name: &str, value: &impl Serialize) -> Result<()> {
        self.put_value(Table::Properties, name.as_bytes(), 0, value)
    }

    /// Checks every page and every row.
    pub fn check(&self) -> Result<()> {
        self.backend.check()?;
        Table::ALL.into_iter().try_for_each(|table| self.scan(table, &mut |_| Ok(ControlFlow::Continue(()))))
    }
}

fn checksum(table: Table, Row { key, number, value }: Row<'_>) -> [u8; 4] {
    let mut sum = crc32fast::Hasher::new();
    [table.name().as_bytes(), key, &number.to_le_bytes(), value].into_iter().for_each(|part| sum.update(part));
    sum.finalize().to_le_bytes()
}

fn checked(table: Table, row: Row<'_>) -> Result<Row<'_>> {
    match row.value.split_last_chunk() {
        Some((value, sum)) if *sum == checksum(table, Row { value, ..row }) => Ok(Row { value, ..row }),
        _ => Err(StoreError::damaged("a row does not match its checksum")),
    }
}
