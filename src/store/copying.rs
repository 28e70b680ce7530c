//! Copying a whole store, row by row, between any two places.

use std::ops::ControlFlow;
use std::path::Path;

use super::archive::Archive;
use super::error::Result;
use super::storage::backend::{Table, Wait};
use super::storage::location::{Location, Place};
use super::storage::sqlite::Sqlite;

impl Archive {
    /// Copies the whole store, as it is at one moment, to a new file or a new store in PostgreSQL.
    pub fn back_up(&self, copy: impl AsRef<Path>) -> Result<()> {
        let copy = Location::new(copy.as_ref())?;
        // From file to file, a store also keeps its format.
        if let (Place::File(path), Place::File(_)) = (&self.location.place, &copy.place) {
            return Sqlite::open(path)?.copy_to(&copy.given);
        }
        let source = &self.log()?.lock().database;
        let mut tables = Table::ALL.into_iter().filter(|&table| table != Table::Requests);
        copy.create_with(|copy| {
            source.reading(|| {
                tables.try_for_each(|table| {
                    source.scan(table, &mut |row| copy.put(table, row).map(ControlFlow::Continue))
                })
            })
        })
    }

    /// The same for a store that nobody is writing to, so that the copy lacks nothing. The copy is then checked.
    pub fn move_to(&self, copy: impl AsRef<Path>) -> Result<()> {
        let _claim = self.location.connect()?.claim(Wait::ForDeadWriter)?;
        self.back_up(&copy)?;
        Self::open(copy)?.verify()
    }
}
