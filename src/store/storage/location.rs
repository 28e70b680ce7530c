//! Where a store is kept: in a file, or in the PostgreSQL database that a URL names.

use std::fmt::{self, Debug, Formatter};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::clock::WallClock;
use super::database::Database;
use super::files;
use super::postgres::notices::{Notice, Notices};
use super::postgres::session::Server;
use super::postgres::url::Url;
use super::postgres::{Postgres, catalog};
use super::sqlite::Sqlite;
use crate::store::error::{Result, StoreError};

/// A place for a store, which may not exist yet.
#[derive(Clone)]
pub struct Location {
    /// The path or the URL, which may hold a password.
    pub given: PathBuf,
    pub place: Place,
}

#[derive(Clone, Debug)]
pub enum Place {
    /// Absolute, so that it stays the same when the working folder changes.
    File(PathBuf),
    Postgres(Arc<Server>),
}

/// What may be a mistyped URL is never taken for a path, which would be shown in messages and made into a file.
fn as_url(given: &Path) -> Option<&str> {
    let is_url =
        |text: &&str| text.find("://") > Some(1) || text.starts_with("postgres:") || text.contains("password=");
    given.to_str().filter(is_url)
}

/// What a message calls the store at a path or a URL. It never has a password.
pub fn store_name(given: &Path) -> String {
    match as_url(given) {
        Some(url) => Url::parse(url).map_or_else(|_| "the store's URL".into(), |url| url.to_string()),
        None => given.display().to_string(),
    }
}

impl Location {
    pub fn new(given: &Path) -> Result<Self> {
        let place = match as_url(given) {
            Some(url) => Place::Postgres(Server::new(Url::parse(url)?)?.into()),
            None => Place::File(std::path::absolute(given).map_err(StoreError::failed)?),
        };
        Ok(Self { given: given.to_owned(), place })
    }

    /// Whether it is reached over a network, and so perhaps from several machines.
    pub fn is_remote(&self) -> bool {
        matches!(self.place, Place::Postgres(_))
    }

    pub fn clock(&self) -> WallClock {
        if let Place::Postgres(server) = &self.place { server.clock.clone() } else { WallClock::default() }
    }

    /// A connection to the existing store.
    pub fn connect(&self) -> Result<Database> {
        match &self.place {
            Place::File(path) => Sqlite::open(path).map(Database::new),
            Place::Postgres(server) => Postgres::open(server).map(Database::new),
        }
    }

    /// Makes a store with empty tables, unless there is one.
    pub fn create_if_missing(&self) -> Result<()> {
        match &self.place {
            Place::File(_) => Sqlite::create_if_missing(&self.given),
            Place::Postgres(server) => catalog::create_if_missing(server),
        }
    }

    /// Makes a store with the rows that `fill` puts. It appears whole or not at all, and never in place of another.
    pub fn create_with(&self, fill: impl FnOnce(&Database) -> Result<()>) -> Result<()> {
        let is_new = match &self.place {
            Place::File(_) => files::create_atomically(&self.given, |draft| {
                let database = Database::new(Sqlite::draft(draft)?);
                database.writing(|| fill(&database))?;
                drop(database);
                Sqlite::open(draft).map(drop)
            })?,
            Place::Postgres(server) => match Postgres::begin_creating(server)?.map(Database::in_transaction) {
                Some(database) => database.end(fill(&database)).map(|()| true)?,
                None => false,
            },
        };
        if is_new { Ok(()) } else { Err(StoreError::Exists(store_name(&self.given).into())) }
    }

    /// Calls `wake` soon after another process has sent the notice. A file has no notices.
    pub fn listen_for(&self, notice: Notice, wake: impl Fn() + Send + Sync + 'static) -> Option<Notices> {
        if let Place::Postgres(server) = &self.place { Some(Notices::start(server, notice, wake)) } else { None }
    }
}

impl Debug for Location {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        out.write_str(&store_name(&self.given))
    }
}
