//! Reading and writing one store's rows in PostgreSQL, with few round trips and across lost connections.

use std::collections::{BTreeMap, HashMap};
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::{Duration, Instant};

use sqlx::postgres::PgRow;
use sqlx::{AssertSqlSafe, PgConnection, Row as _};

use super::lease::Holder;
use super::records::Records;
use super::session::{PATIENCE, Session};
use crate::store::error::{Result, StoreError};
use crate::store::storage::backend::{LAST, Order, Row, Table};

/// Rows that were put are sent once they have this many bytes.
const MOST_UNSENT_BYTES: usize = 4 << 20;
/// A statement has this much more time for each byte that it sends.
const TIME_PER_BYTE: Duration = Duration::from_nanos(500);
pub const LONGEST_PAGE: u64 = 256;

type Address = (Table, Vec<u8>, u64);

#[derive(Debug, Default)]
struct Transaction {
    unsent: BTreeMap<Address, Vec<u8>>,
    unsent_bytes: usize,
    appended: Option<Records>,
    /// The last of them.
    newest: Option<Records>,
}

#[derive(Debug)]
pub struct Connection {
    pub session: Session,
    pub store: i32,
    pub holder: Option<Arc<Holder>>,
    transaction: Option<Transaction>,
    /// For a key and a number, the last row up to there.
    prefetched: HashMap<Address, Option<PgRow>>,
}

pub fn read(row: &PgRow) -> Result<Row<'_>> {
    Ok(Row {
        key: row.try_get("key")?,
        number: row.try_get::<i64, _>("number")?.cast_unsigned(),
        value: row.try_get("value")?,
    })
}

impl Connection {
    pub fn new(session: Session, store: i32, holder: Option<Arc<Holder>>) -> Self {
        Self { session, store, holder, transaction: None, prefetched: HashMap::new() }
    }

    /// Takes over a session on which a transaction has been started.
    pub fn in_transaction(session: Session, store: i32) -> Self {
        Self { transaction: Some(Transaction::default()), ..Self::new(session, store, None) }
    }

    /// Runs a statement, on a new connection if the last was lost outside a transaction.
    pub fn run<T>(
        &mut self,
        patience: Duration,
        work: impl AsyncFnOnce(&mut PgConnection) -> sqlx::Result<T>,
    ) -> Result<T> {
        self.reconnect()?;
        self.session.run(patience, work)
    }

    pub fn reconnect(&mut self) -> Result<()> {
        self.session.server.newest.confirm(true)?;
        self.holder.iter().try_for_each(|holder| holder.confirm(true))?;
        if self.session.is_connected() {
            return Ok(());
        }
        if self.transaction.is_some() {
            return Err(StoreError::Unavailable("the connection was lost".into()));
        }
        self.check_newest()
    }

    pub fn check_newest(&mut self) -> Result<()> {
        let is_there = self.session.server.newest.get()?.map_or(Ok(true), |newest| self.has(&newest))?;
        self.session.server.newest.confirm(is_there)
    }

    /// For a statement that does no harm when it is run twice. A connection that broke while it was idle fails at once.
    fn run_again_if_stale<T>(&mut self, work: impl AsyncFn(&mut PgConnection) -> sqlx::Result<T>) -> Result<T> {
        let (start, may_be_stale) = (Instant::now(), self.session.is_connected() && self.transaction.is_none());
        match self.run(PATIENCE, &work) {
            Err(StoreError::Unavailable(_)) if may_be_stale && start.elapsed() < PATIENCE => self.run(PATIENCE, &work),
            outcome => outcome,
        }
    }

    pub fn begin_reading(&mut self) -> Result<()> {
        self.run_again_if_stale(async |it| {
            sqlx::raw_sql("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY").execute(it).await
        })?;
        self.transaction = Some(Transaction::default());
        Ok(())
    }

    pub fn begin_writing(&mut self) -> Result<()> {
        let lock = match &self.holder {
            Some(holder) => format!("fence({}, {})", self.store, holder.number),
            None => format!("begin_aside({})", self.store),
        };
        // Behind a pooler, a connection outlasts a failover. So the writer checks that it leaves no gap in the log.
        let (store, newest) = (self.store, self.newest_number()?);
        let is_whole = format!(
            "{newest} = 0 OR EXISTS (SELECT FROM spondeo.range({store}, '0', '', {newest}, {newest}, false, 1))"
        );
        // Two statements share a round trip only as text. It holds nothing but our own numbers.
        let begin = format!("BEGIN ISOLATION LEVEL READ COMMITTED; SELECT spondeo.{lock}, {is_whole}");
        let found = self.run_again_if_stale(async |it| sqlx::raw_sql(AssertSqlSafe(&*begin)).fetch_all(it).await)?;
        let [may_write, is_whole] =
            [0, 1].map(|column| found.first().is_some_and(|row| row.try_get(column).unwrap_or(false)));
        let confirmed = self.session.server.newest.confirm(is_whole);
        confirmed
            .and_then(|()| self.holder.iter().try_for_each(|holder| holder.confirm(may_write)))
            .inspect_err(|_| self.session.disconnect())?;
        self.transaction = Some(Transaction::default());
        Ok(())
    }

    fn newest_number(&self) -> Result<u64> {
        Ok(self.session.server.newest.get()?.map_or(0, |it| *it.numbers.end()))
    }

    pub fn commit(&mut self) -> Result<()> {
        self.send()?;
        self.reconnect()?;
        let Transaction { appended, newest, .. } = self.transaction.take().unwrap_or_default();
        if let Err(lost) = self.session.run(PATIENCE, async |it| sqlx::raw_sql("COMMIT").execute(it).await) {
            match self.holder.clone().zip(appended).map(|(holder, appended)| self.was_committed(&holder, &appended)) {
                Some(Ok(true)) => {}
                Some(Ok(false)) => return Err(lost),
                _ => return Err(StoreError::Uncertain(lost.into())),
            }
        }
        newest.into_iter().for_each(|newest| self.session.server.newest.note(newest));
        Ok(())
    }

    /// Settles a commit whose answer was lost, by reading the log once that commit can no longer happen.
    fn was_committed(&mut self, holder: &Holder, appended: &Records) -> Result<bool> {
        let found = holder.end_transactions(&mut self.session).and_then(|()| self.has(appended));
        // The next statement then checks that the server still has what came before.
        self.session.disconnect();
        found
    }

    fn has(&mut self, records: &Records) -> Result<bool> {
        let (mut found, store) = (None, self.store);
        for first in records.numbers.clone().step_by(LONGEST_PAGE as usize) {
            let numbers = first..=*records.numbers.end();
            let page = async |it: &mut _| {
                select(it, store, Table::Records, &[], &numbers, Order::Ascending, LONGEST_PAGE).await
            };
            for row in self.session.run(PATIENCE, page)? {
                found = Some(Records::with(found, read(&row)?));
            }
        }
        Ok(found.as_ref() == Some(records))
    }

    pub fn rollback(&mut self) {
        self.prefetched.clear();
        if self.transaction.take().is_some() && self.session.is_connected() {
            _ = self.session.run(PATIENCE, async |it| sqlx::raw_sql("ROLLBACK").execute(it).await);
        }
    }

    pub fn put(&mut self, table: Table, row: Row<'_>) -> Result<()> {
        let address = (table, row.key.to_vec(), row.number);
        let Some(transaction) = &mut self.transaction else {
            return self.insert([(address, row.value.to_vec())].into());
        };
        if table == Table::Records {
            transaction.appended = Some(Records::with(transaction.appended.take(), row));
            transaction.newest = Some(Records::with(None, row));
        }
        transaction.unsent.insert(address, row.value.to_vec());
        transaction.unsent_bytes += row.key.len() + row.value.len();
        if transaction.unsent_bytes < MOST_UNSENT_BYTES { Ok(()) } else { self.send() }
    }

    fn send(&mut self) -> Result<()> {
        let Some(transaction) = self.transaction.as_mut().filter(|it| !it.unsent.is_empty()) else { return Ok(()) };
        transaction.unsent_bytes = 0;
        let rows = std::mem::take(&mut transaction.unsent);
        self.insert(rows)
    }

    /// So that a transaction reads what it has put.
    fn send_if_among(&mut self, table: Table, key: &[u8], numbers: &RangeInclusive<u64>) -> Result<()> {
        let addresses = (table, key.to_vec(), *numbers.start())..=(table, key.to_vec(), *numbers.end());
        let has_unsent = self.transaction.as_ref().is_some_and(|it| it.unsent.range(addresses).next().is_some());
        if has_unsent { self.send() } else { Ok(()) }
    }

    fn insert(&mut self, rows: BTreeMap<Address, Vec<u8>>) -> Result<()> {
        let insert = "INSERT INTO spondeo.rows AS old SELECT $1, * FROM unnest($2, $3, $4, $5) \
                      WHERE $6 OR set_config('synchronous_commit', 'off', true) = 'off' \
                      ON CONFLICT (store, kind, key, number) DO UPDATE SET value = excluded.value WHERE old.kind <> 0";
        let (count, bytes) = (rows.len() as u64, rows.values().map(Vec::len).sum::<usize>());
        let columns =
            rows.into_iter().map(|((table, key, number), value)| (table as i16, key, number.cast_signed(), value));
        let (kinds, keys, numbers, values): (Vec<_>, Vec<_>, Vec<_>, Vec<_>) = columns.collect();
        let insert = sqlx::query(insert).bind(self.store).bind(kinds).bind(keys).bind(numbers).bind(values);
        let insert = insert.bind(self.transaction.is_some());
        let patience = PATIENCE + TIME_PER_BYTE * u32::try_from(bytes).unwrap_or(u32::MAX);
        if self.run(patience, async |it| insert.execute(it).await)?.rows_affected() == count {
            return Ok(());
        }
        self.session.disconnect();
        Err(StoreError::damaged("its log has a record that its writer did not make"))
    }

    pub fn take(&mut self, table: Table, key: &[u8], numbers: RangeInclusive<u64>) -> Result<Vec<PgRow>> {
        self.send_if_among(table, key, &numbers)?;
        let take = sqlx::query("SELECT * FROM spondeo.take($1, $2, $3, $4, $5)").bind(self.store).bind(table as i16);
        let take = take.bind(key).bind(numbers.start().cast_signed()).bind(numbers.end().cast_signed());
        self.run(PATIENCE, async |it| take.fetch_all(it).await)
    }

    /// The first of the rows in a range.
    pub fn page(
        &mut self,
        table: Table,
        key: &[u8],
        numbers: &RangeInclusive<u64>,
        order: Order,
        most: u64,
    ) -> Result<Vec<PgRow>> {
        self.send_if_among(table, key, numbers)?;
        let (store, newest) = (self.store, self.newest_number()?);
        let page = self.run_again_if_stale(async |it| select(it, store, table, key, numbers, order, most).await)?;
        if table == Table::Records && self.transaction.as_ref().is_none_or(|it| it.appended.is_none()) {
            let last = if order == Order::Ascending { page.last() } else { page.first() }.map(read).transpose()?;
            let is_end_of_log = order == Order::Descending && *numbers.end() == LAST && self.transaction.is_none();
            self.session.server.newest.confirm(!is_end_of_log || last.map_or(0, |it| it.number) >= newest)?;
            last.into_iter().for_each(|last| self.session.server.newest.note(Records::with(None, last)));
        }
        Ok(page)
    }

    /// The first of the rows that follow a key and a number.
    pub fn page_after(&mut self, table: Table, key: &[u8], number: i64, most: u64) -> Result<Vec<PgRow>> {
        self.send()?;
        let store = self.store;
        self.run_again_if_stale(async |it| {
            let scan = sqlx::query("SELECT * FROM spondeo.scan($1, $2, $3, $4, $5)").bind(store).bind(table as i16);
            scan.bind(key).bind(number).bind(most as i32).fetch_all(it).await
        })
    }

    pub fn prefetch(&mut self, table: Table, wanted: &[(&[u8], u64)]) -> Result<()> {
        wanted.iter().try_for_each(|&(key, number)| self.send_if_among(table, key, &(0..=number)))?;
        let (keys, numbers): (Vec<_>, Vec<_>) =
            wanted.iter().map(|&(key, number)| (key, number.cast_signed())).collect();
        let store = self.store;
        let found = self.run_again_if_stale(async |it| {
            let query = sqlx::query("SELECT * FROM spondeo.last_rows($1, $2, $3, $4)").bind(store).bind(table as i16);
            query.bind(&keys).bind(&numbers).fetch_all(it).await
        })?;
        let address = |&(key, number): &(&[u8], u64)| (table, key.to_vec(), number);
        self.prefetched.retain(|address, _| address.0 != table);
        self.prefetched.extend(wanted.iter().map(|it| (address(it), None)));
        for row in found {
            self.prefetched.insert(address(&wanted[row.try_get::<i64, _>("place")? as usize - 1]), Some(row));
        }
        Ok(())
    }

    /// The last row of a key up to a number, or that there is none, if that was prefetched.
    pub fn take_prefetched(&mut self, table: Table, key: &[u8], number: u64) -> Option<Option<PgRow>> {
        self.prefetched.remove(&(table, key.to_vec(), number))
    }
}

async fn select(
    connection: &mut PgConnection,
    store: i32,
    table: Table,
    key: &[u8],
    numbers: &RangeInclusive<u64>,
    order: Order,
    most: u64,
) -> sqlx::Result<Vec<PgRow>> {
    let query = sqlx::query("SELECT * FROM spondeo.range($1, $2, $3, $4, $5, $6, $7)").bind(store).bind(table as i16);
    let query = query.bind(key).bind(numbers.start().cast_signed()).bind(numbers.end().cast_signed());
    query.bind(order == Order::Descending).bind(most as i32).fetch_all(connection).await
}
