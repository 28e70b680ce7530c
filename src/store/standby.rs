//! A copy of a store's state that follows its writer, in order to take over quickly.

use super::error::{Result, StoreError};
use super::events::{self, Listeners};
use super::opening;
use super::replica::Replica;
use super::storage::backend::{Claim, Wait};
use super::storage::database::Database;
use super::storage::location::Location;
use super::stored_log::StoredLog;
use super::writer::Store;
use crate::analysis::Rules;
use crate::limits::Limits;

#[derive(Debug)]
pub(crate) struct Standby {
    location: Location,
    replica: Replica,
    /// For a store whose first writer ended before it had recorded any.
    first_rules: Option<Rules>,
}

impl Standby {
    /// Reads the state of an existing store, and refuses other rules than its own.
    pub fn open(location: &Location, rules: Option<&Rules>, limits: Limits) -> Result<Self> {
        let replica = Replica::load(StoredLog::new(location.connect()?), limits)?;
        if replica.record() > 0 && opening::has_other_rules(&replica, rules) {
            return Err(StoreError::OtherRules);
        }
        Ok(Self { location: location.clone(), replica, first_rules: rules.cloned() })
    }

    pub fn seq(&self) -> u64 {
        self.replica.engine.seq()
    }

    pub fn with_database<T>(&self, work: impl FnOnce(&Database) -> Result<T>) -> Result<T> {
        work(&self.replica.log().lock().database)
    }

    /// Takes in what has been written since it last looked, and says who is told of that, if anything was.
    pub fn follow(&mut self) -> Result<Option<Listeners>> {
        let (before, mut told, mut replayed) = (self.replica.record(), Listeners::default(), 0);
        self.replica.catch_up_noting(|happening| {
            told.extend(events::listeners(happening));
            replayed += 1;
        })?;
        // It may have passed over some by loading a snapshot.
        told.is_public |= self.replica.record() > before + replayed;
        Ok((self.replica.record() > before).then_some(told))
    }

    /// Gets the right to write, if the last writer has lost it. That writer has then made its last commit.
    pub fn claim(&self) -> Result<Option<Claim>> {
        match self.with_database(|database| database.claim(Wait::No)) {
            Err(StoreError::InUse | StoreError::Busy) => Ok(None),
            outcome => outcome.map(Some),
        }
    }

    pub fn into_store(mut self, claim: Claim) -> Result<Store> {
        self.replica.catch_up()?;
        let mut store = Store::resume(self.location, self.replica, claim)?;
        if store.state.tally.record == 0 {
            store.take_first_rules(self.first_rules.as_ref())?;
        }
        Ok(store)
    }
}
