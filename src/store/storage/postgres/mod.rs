//! The backend that is a PostgreSQL database, which processes on several machines can share.

pub mod catalog;
mod connection;
mod lease;
pub mod notices;
mod records;
pub mod session;
pub mod url;

use std::cell::RefCell;
use std::ops::RangeInclusive;
use std::sync::Arc;

use self::connection::{Connection, LONGEST_PAGE, read};
use self::lease::Lease;
use self::session::{Server, Session};
use super::backend::{Backend, Claim, LAST, Order, Row, Table, Visitor, Wait};
use super::clock::WallClock;
use crate::store::error::Result;

/// Each page of a read is this many times as long as the last, so that a reader who stops early has not paid for many.
const PAGE_GROWTH: u64 = 16;

#[derive(Debug)]
pub struct Postgres(RefCell<Connection>);

impl Postgres {
    /// Opens an existing store.
    pub fn open(server: &Arc<Server>) -> Result<Self> {
        let mut session = Session::new(server);
        let store = catalog::find(&mut session)?;
        let mut connection = Connection::new(session, store, None);
        connection.check_newest().map(|()| Self(connection.into()))
    }

    /// Starts the transaction that makes a store, unless its name is taken.
    pub fn begin_creating(server: &Arc<Server>) -> Result<Option<Self>> {
        let mut session = Session::new(server);
        Ok(catalog::begin_creating(&mut session)?.map(|store| Self(Connection::in_transaction(session, store).into())))
    }
}

impl Backend for Postgres {
    fn claim(&self, wait: Wait) -> Result<Claim> {
        let connection = &mut *self.0.borrow_mut();
        connection.reconnect()?;
        let lease = Lease::claim(&mut connection.session, connection.store, wait)?;
        connection.holder = Some(Arc::clone(&lease.holder));
        Ok(Box::new(lease))
    }

    fn clock(&self) -> WallClock {
        self.0.borrow().session.server.clock.clone()
    }

    fn begin_reading(&self) -> Result<()> {
        self.0.borrow_mut().begin_reading()
    }

    fn begin_writing(&self) -> Result<()> {
        self.0.borrow_mut().begin_writing()
    }

    fn commit(&self) -> Result<()> {
        self.0.borrow_mut().commit()
    }

    fn rollback(&self) {
        self.0.borrow_mut().rollback();
    }

    fn put(&self, table: Table, row: Row<'_>) -> Result<()> {
        self.0.borrow_mut().put(table, row)
    }

    fn delete(&self, table: Table, key: &[u8], numbers: RangeInclusive<u64>) -> Result<()> {
        self.0.borrow_mut().take(table, key, numbers).map(drop)
    }

    fn take(&self, table: Table, key: &[u8], numbers: RangeInclusive<u64>, visit: Visitor<'_>) -> Result<()> {
        let taken = self.0.borrow_mut().take(table, key, numbers)?;
        taken.iter().try_for_each(|row| visit(read(row)?).map(drop))
    }

    fn range(
        &self,
        table: Table,
        key: &[u8],
        mut numbers: RangeInclusive<u64>,
        order: Order,
        visit: Visitor<'_>,
    ) -> Result<()> {
        // Whoever names the last record that it wants will read them all.
        let mut length = if table == Table::Records && *numbers.end() < LAST { LONGEST_PAGE } else { 1 };
        let starts_at_end = order == Order::Descending || numbers.start() == numbers.end();
        let mut known =
            starts_at_end.then(|| self.0.borrow_mut().take_prefetched(table, key, *numbers.end())).flatten();
        while !numbers.is_empty() {
            let (page, asked) = match known.take() {
                Some(last) => (Vec::from_iter(last), 1),
                None => (self.0.borrow_mut().page(table, key, &numbers, order, length)?, length),
            };
            for row in &page {
                let (row, (low, high)) = (read(row)?, numbers.clone().into_inner());
                if row.number < low
                    || visit(row)?.is_break()
                    || row.number == if order == Order::Ascending { high } else { low }
                {
                    return Ok(());
                }
                numbers = if order == Order::Ascending { row.number + 1..=high } else { low..=row.number - 1 };
            }
            if (page.len() as u64) < asked {
                break;
            }
            length = LONGEST_PAGE.min(length * PAGE_GROWTH);
        }
        Ok(())
    }

    fn scan(&self, table: Table, visit: Visitor<'_>) -> Result<()> {
        let (mut key, mut number, mut length) = (Vec::new(), -1, PAGE_GROWTH);
        loop {
            let page = self.0.borrow_mut().page_after(table, &key, number, length)?;
            for row in &page {
                if visit(read(row)?)?.is_break() {
                    return Ok(());
                }
            }
            let Some(last) = page.get(length as usize - 1).map(read).transpose()? else { return Ok(()) };
            (key, number, length) = (last.key.to_vec(), last.number.cast_signed(), LONGEST_PAGE);
        }
    }

    fn prefetch(&self, table: Table, rows: &mut dyn Iterator<Item = (&[u8], u64)>) -> Result<()> {
        let rows: Vec<_> = rows.collect();
        if rows.len() > 1 { self.0.borrow_mut().prefetch(table, &rows) } else { Ok(()) }
    }

    /// The server looks after its own pages.
    fn check(&self) -> Result<()> {
        Ok(())
    }

    fn connect_for_maintenance(&self) -> Result<Box<dyn Backend>> {
        let Connection { session, store, holder, .. } = &*self.0.borrow();
        Ok(Box::new(Self(Connection::new(Session::new(&session.server), *store, holder.clone()).into())))
    }
}
