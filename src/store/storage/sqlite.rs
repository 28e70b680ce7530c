//! The backend that is one SQLite file, in WAL mode, so that readers never wait for the writer.

use std::ops::{ControlFlow, RangeInclusive};
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::types::FromSql;
use rusqlite::{Connection, ErrorCode, OpenFlags, Params, ffi, params};

use super::backend::{Backend, Claim, Order, Row, Table, Visitor, Wait};
use super::clock::WallClock;
use super::files;
use crate::store::error::{FORMAT, Result, StoreError};

const APPLICATION_ID: i32 = i32::from_be_bytes(*b"SPDO");
/// How long to wait while another process issues a token, or the writer commits.
const BUSY_TIMEOUT: Duration = Duration::from_secs(10);
/// The commit that takes the write-ahead log past this many pages copies it into the file. At SQLite's usual 1,000
/// that takes as long as ten commits.
const CHECKPOINT_PAGES: u32 = 250;

/// A statement about a table, put together at compile time.
macro_rules! on_table {
    ($before:literal, $table:expr, $after:literal) => {
        match $table {
            Table::Records => concat!($before, " records ", $after),
            Table::Postings => concat!($before, " postings ", $after),
            Table::SnapshotParts => concat!($before, " snapshot_parts ", $after),
            Table::Credentials => concat!($before, " credentials ", $after),
            Table::Requests => concat!($before, " requests ", $after),
            Table::Properties => concat!($before, " properties ", $after),
        }
    };
}

#[derive(Debug)]
pub struct Sqlite {
    pub connection: Connection,
    path: PathBuf,
}

impl Sqlite {
    /// Opens a store of this format or an earlier one.
    pub fn open(path: &Path) -> Result<Self> {
        // An absolute path cannot be taken for a URI or for `:memory:`.
        let path = std::path::absolute(path).map_err(StoreError::failed)?;
        // SQLite would take either of the shortest files for a new database, and delete the log beside it.
        match path.metadata().map(|file| file.len()) {
            Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => return Err(StoreError::Missing),
            Ok(0) => return Err(StoreError::Empty),
            Ok(1) => return Err(StoreError::Foreign),
            _ => {}
        }
        let sqlite = Self::connect(path)?;
        match (sqlite.pragma("application_id")?, sqlite.format()?) {
            (APPLICATION_ID, 1..=FORMAT) => sqlite.use_wal().map(|()| sqlite),
            (APPLICATION_ID, format) if format > FORMAT => Err(StoreError::Newer(format)),
            _ => Err(StoreError::Foreign),
        }
    }

    /// Makes a store with empty tables, unless there is a file at the path.
    pub fn create_if_missing(path: &Path) -> Result<()> {
        files::create_atomically(path, |draft| Self::draft(draft)?.use_wal()).map(drop)
    }

    /// Makes empty tables in a file that is thrown away if anything fails.
    pub fn draft(path: &Path) -> Result<Self> {
        let sqlite = Self::connect(path.to_owned())?;
        sqlite.run("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")?;
        sqlite.create_tables().map(|()| sqlite)
    }

    /// A store with empty tables, which SQLite deletes when it is dropped.
    pub fn temporary() -> Result<Self> {
        let sqlite = Self::connect(PathBuf::new())?;
        sqlite.create_tables().map(|()| sqlite)
    }

    fn connect(path: PathBuf) -> Result<Self> {
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let sqlite = Self { connection: Connection::open_with_flags(&path, flags)?, path };
        sqlite.connection.busy_timeout(BUSY_TIMEOUT)?;
        sqlite.connection.set_prepared_statement_cache_capacity(48);
        sqlite.run("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA journal_size_limit = 67108864")?;
        sqlite.pragma::<u32>(&format!("wal_autocheckpoint = {CHECKPOINT_PAGES}"))?;
        Ok(sqlite)
    }

    pub fn create_tables(&self) -> Result<()> {
        self.run(include_str!("schema.sql"))?;
        self.run(&format!("PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {FORMAT}"))
    }

    /// A copy made by `VACUUM INTO` is in rollback mode. A file that can only be read has no writer to hold up.
    fn use_wal(&self) -> Result<()> {
        if self.pragma::<String>("journal_mode")? == "wal" || self.connection.is_readonly("main")? {
            return Ok(());
        }
        match self.pragma::<String>("journal_mode = WAL")?.as_str() {
            "wal" => Ok(()),
            _ => Err(StoreError::Failed("its file system does not allow a write-ahead log".into())),
        }
    }

    pub fn format(&self) -> Result<u32> {
        self.pragma("user_version")
    }

    pub fn bytes(&self) -> Result<u64> {
        Ok(self.pragma::<u64>("page_count")? * self.pragma::<u64>("page_size")?)
    }

    /// Writes the store as it is at one moment to a new file.
    pub fn copy_to(&self, path: &Path) -> Result<()> {
        let fill = |draft: &Path| {
            self.connection.execute("VACUUM INTO CAST(? AS TEXT)", [draft.as_os_str().as_encoded_bytes()])?;
            Self::open(draft).map(drop)
        };
        files::create_atomically(path, fill)?.then_some(()).ok_or_else(|| StoreError::Exists(path.to_owned()))
    }

    pub fn run(&self, sql: &str) -> Result<()> {
        Ok(self.connection.execute_batch(sql)?)
    }

    fn pragma<T: FromSql>(&self, pragma: &str) -> Result<T> {
        Ok(self.connection.query_row(&format!("PRAGMA {pragma}"), [], |row| row.get(0))?)
    }

    fn execute(&self, sql: &str, parameters: impl Params) -> Result<()> {
        self.connection.prepare_cached(sql)?.execute(parameters)?;
        Ok(())
    }

    fn select(&self, sql: &str, parameters: impl Params, visit: Visitor<'_>) -> Result<()> {
        let mut statement = self.connection.prepare_cached(sql)?;
        let mut rows = statement.query(parameters)?;
        while let Some(row) = rows.next()? {
            let blob = |column| row.get_ref(column)?.as_blob().map_err(StoreError::damaged);
            if visit(Row { key: blob(0)?, number: row.get(1)?, value: blob(2)? })?.is_break() {
                break;
            }
        }
        Ok(())
    }
}

impl Backend for Sqlite {
    /// The lock ends with its process, so there is never a dead writer to wait for.
    fn claim(&self, _: Wait) -> Result<Claim> {
        Ok(Box::new(files::lock(&self.path)?))
    }

    fn clock(&self) -> WallClock {
        WallClock::default()
    }

    fn begin_reading(&self) -> Result<()> {
        self.execute("BEGIN", [])
    }

    fn begin_writing(&self) -> Result<()> {
        self.execute("BEGIN IMMEDIATE", [])
    }

    /// The frame that marks a commit is written last, so a failed write leaves no commit. After a failed sync the
    /// frames are in the file, and SQLite recovers them after a crash unless a later commit has written over them.
    fn commit(&self) -> Result<()> {
        match self.connection.prepare_cached("COMMIT")?.execute([]) {
            Ok(_) => Ok(()),
            Err(error) => match error.sqlite_error().map(|it| it.extended_code.get()) {
                Some(ffi::SQLITE_FULL | ffi::SQLITE_IOERR_WRITE) => Err(error.into()),
                _ => Err(StoreError::Uncertain(error.into())),
            },
        }
    }

    fn rollback(&self) {
        // After some errors SQLite has rolled back by itself.
        if !self.connection.is_autocommit() {
            _ = self.run("ROLLBACK");
        }
    }

    fn put(&self, table: Table, Row { key, number, value }: Row<'_>) -> Result<()> {
        let sql = match table {
            Table::Records => "INSERT INTO records VALUES (?, ?, ?)",
            _ => on_table!("REPLACE INTO", table, "VALUES (?, ?, ?)"),
        };
        self.execute(sql, params![key, number, value])
    }

    fn delete(&self, table: Table, key: &[u8], numbers: RangeInclusive<u64>) -> Result<()> {
        let sql = on_table!("DELETE FROM", table, "WHERE key = ? AND number BETWEEN ? AND ?");
        self.execute(sql, params![key, numbers.start(), numbers.end()])
    }

    fn take(&self, table: Table, key: &[u8], numbers: RangeInclusive<u64>, visit: Visitor<'_>) -> Result<()> {
        let sql = on_table!("DELETE FROM", table, "WHERE key = ? AND number BETWEEN ? AND ? RETURNING *");
        self.select(sql, params![key, numbers.start(), numbers.end()], &mut |row| {
            visit(row).map(|_| ControlFlow::Continue(()))
        })
    }

    fn range(
        &self,
        table: Table,
        key: &[u8],
        numbers: RangeInclusive<u64>,
        order: Order,
        visit: Visitor<'_>,
    ) -> Result<()> {
        let sql = if order == Order::Ascending {
            on_table!("SELECT * FROM", table, "WHERE key = ? AND number BETWEEN ? AND ? ORDER BY number")
        } else {
            on_table!("SELECT * FROM", table, "WHERE key = ? AND number BETWEEN ? AND ? ORDER BY number DESC")
        };
        self.select(sql, params![key, numbers.start(), numbers.end()], visit)
    }

    fn scan(&self, table: Table, visit: Visitor<'_>) -> Result<()> {
        let order = if matches!(table, Table::Postings | Table::Properties) { "key, number" } else { "number" };
        self.select(&format!("SELECT * FROM {} ORDER BY {order}", table.name()), [], visit)
    }

    /// A read costs no round trip.
    fn prefetch(&self, _: Table, _: &mut dyn Iterator<Item = (&[u8], u64)>) -> Result<()> {
        Ok(())
    }

    fn check(&self) -> Result<()> {
        match self.pragma::<String>("integrity_check(1)")?.as_str() {
            "ok" => Ok(()),
            verdict => Err(StoreError::damaged(verdict.lines().last().unwrap_or_default())),
        }
    }

    fn connect_for_maintenance(&self) -> Result<Box<dyn Backend>> {
        let sqlite = Self::connect(self.path.clone())?;
        sqlite.run("PRAGMA synchronous = NORMAL")?;
        Ok(Box::new(sqlite))
    }
}

impl From<rusqlite::Error> for StoreError {
    fn from(error: rusqlite::Error) -> Self {
        use rusqlite::Error::{FromSqlConversionFailure, IntegralValueOutOfRange, InvalidColumnType};
        match (error.sqlite_error_code(), &error) {
            (Some(ErrorCode::DiskFull), _) => Self::Full,
            (Some(ErrorCode::NotADatabase), _) => Self::Foreign,
            (Some(ErrorCode::DatabaseBusy), _) => Self::Busy,
            // Our statements are fixed, so SQLite can find fault with one only if the schema is not as we made it.
            (Some(ErrorCode::DatabaseCorrupt | ErrorCode::Unknown), _)
            | (_, rusqlite::Error::SqlInputError { .. })
            | (_, FromSqlConversionFailure(..) | IntegralValueOutOfRange(..) | InvalidColumnType(..)) => {
                Self::damaged(error)
            }
            _ => Self::failed(error),
        }
    }
}
