//! Blocking calls to a PostgreSQL server, none of which waits for ever.

use std::sync::Arc;
use std::time::Duration;

use sqlx::{ConnectOptions, PgConnection};
use tokio::runtime::{Handle, Runtime};
use tokio::time::timeout;

use super::records::Newest;
use super::url::Url;
use crate::store::error::{Result, StoreError};
use crate::store::storage::clock::WallClock;

/// A server that is silent for this long counts as away.
pub const PATIENCE: Duration = Duration::from_secs(5);

/// An expression for the server's time, as [`WallClock::set`] takes it.
macro_rules! now {
    () => {
        "(extract(epoch FROM clock_timestamp()) * 1e6)::bigint"
    };
}
pub(super) use now;

/// What the connections to one store share.
#[derive(Debug)]
pub struct Server {
    pub url: Url,
    pub clock: WallClock,
    pub newest: Newest,
    pub handle: Handle,
    /// Its one thread watches the sockets and the timers.
    runtime: Option<Runtime>,
}

impl Server {
    pub fn new(url: Url) -> Result<Self> {
        let mut builder = tokio::runtime::Builder::new_multi_thread();
        let runtime =
            builder.worker_threads(1).thread_name("postgres").enable_all().build().map_err(StoreError::failed)?;
        Ok(Self {
            url,
            clock: WallClock::default(),
            newest: Newest::new(),
            handle: runtime.handle().clone(),
            runtime: Some(runtime),
        })
    }

    /// Unlike the runtime's own `block_on`, this may be called from within another runtime.
    fn wait<T>(&self, patience: Duration, work: impl Future<Output = sqlx::Result<T>>) -> Result<T> {
        let _inside = self.handle.enter();
        let outcome = pollster::block_on(tokio::task::coop::unconstrained(timeout(patience, work)));
        Ok(outcome.map_err(|_| StoreError::Unavailable(format!("no answer in {} s", patience.as_secs())))??)
    }

    fn connect(&self) -> Result<PgConnection> {
        let settings = concat!("SELECT current_setting('fsync')::boolean, pg_is_in_recovery(), ", now!());
        let (connection, (syncs, is_standby, now)) = self.wait(self.url.connect_timeout, async {
            let mut connection = self.url.options.connect().await?;
            let found: (bool, bool, i64) = sqlx::query_as(settings).fetch_one(&mut connection).await?;
            Ok((connection, found))
        })?;
        if is_standby {
            return Err(StoreError::Unavailable("the server is a standby, and a store needs the primary".into()));
        }
        self.clock.set(now);
        if syncs { Ok(connection) } else { Err(StoreError::NotDurable) }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.runtime.take().into_iter().for_each(Runtime::shutdown_background);
    }
}

/// A connection that is made when it is needed. Any error ends it, and with it any transaction.
#[derive(Debug)]
pub struct Session {
    connection: Option<PgConnection>,
    pub server: Arc<Server>,
}

impl Session {
    pub fn new(server: &Arc<Server>) -> Self {
        Self { connection: None, server: Arc::clone(server) }
    }

    pub fn is_connected(&self) -> bool {
        self.connection.is_some()
    }

    pub fn disconnect(&mut self) {
        self.connection = None;
    }

    pub fn run<T>(
        &mut self,
        patience: Duration,
        work: impl AsyncFnOnce(&mut PgConnection) -> sqlx::Result<T>,
    ) -> Result<T> {
        let mut connection = self.connection.take().map_or_else(|| self.server.connect(), Ok)?;
        let found = self.server.wait(patience, work(&mut connection))?;
        self.connection = Some(connection);
        Ok(found)
    }
}

impl Drop for Session {
    /// The server logs a connection that just breaks off.
    fn drop(&mut self) {
        if let Some(connection) = self.connection.take() {
            _ = self.server.wait(Duration::from_millis(100), sqlx::Connection::close(connection));
        }
    }
}

impl From<sqlx::Error> for StoreError {
    fn from(error: sqlx::Error) -> Self {
        let sqlx::Error::Database(refusal) = &error else {
            return match error {
                sqlx::Error::Io(cause) => Self::Unavailable(cause.to_string()),
                // What the client makes of a connection that ends while TLS is agreed on.
                sqlx::Error::Protocol(cause) => Self::Unavailable(cause),
                other => Self::failed(other),
            };
        };
        match refusal.code().unwrap_or_default().as_bytes() {
            b"53100" => Self::Full,
            b"55P03" => Self::Busy,
            // No such table: the database has never had a store.
            b"42P01" => Self::NoSuchStore,
            // A broken connection, a conflict, a lack of resources, an operator's doing, or a primary that stepped down.
            [b'0', b'8', ..] | [b'4', b'0', ..] | [b'5', b'3' | b'7', ..] | b"25006" | b"25P03" => {
                Self::Unavailable(refusal.message().into())
            }
            _ => Self::Failed(format!("PostgreSQL says: {}", refusal.message()).into()),
        }
    }
}
