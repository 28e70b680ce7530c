//! What happens before a store is written to: creating it, locking it, migrating it and checking it.

use super::error::{FORMAT, Result, StoreError};
use super::format_1::Format1;
use super::replica::Replica;
use super::storage::backend::{Claim, Wait};
use super::storage::location::{Location, Place};
use super::storage::sqlite::Sqlite;
use super::stored_log::StoredLog;
use super::{archive, editions};
use crate::analysis::Rules;
use crate::limits::Limits;

/// A file up to this size is checked whole on opening. In a larger one, each row is checked when it is read.
const SMALL_FILE_BYTES: u64 = 2 << 20;

/// Gives the store's state, and the claim of its one writer. A file that is refused is left as it was.
pub fn open_to_write(location: &Location, rules: Option<&Rules>, limits: Limits) -> Result<(Replica, Claim)> {
    location.create_if_missing()?;
    let database = location.connect()?;
    // Earlier releases take the same lock, so a store is never migrated under a service that is running.
    let claim = database.claim(Wait::ForDeadWriter)?;
    let load = |log: &StoredLog| {
        let replica = Replica::load(log.clone(), limits)?;
        let has_begun = log.tally_at(None, replica.record())?.event > 0;
        if has_begun && has_other_rules(&replica, rules) { Err(StoreError::OtherRules) } else { Ok(replica) }
    };
    let Place::File(path) = &location.place else { return Ok((load(&StoredLog::new(database))?, claim)) };
    let sqlite = Sqlite::open(path)?;
    if sqlite.format()? < FORMAT {
        Format1(Sqlite::open(path)?).migrate(Sqlite::open(path)?, |log| load(log).map(drop))?;
    }
    let (is_small, log) = (sqlite.bytes()? <= SMALL_FILE_BYTES, StoredLog::new(database));
    if is_small {
        archive::verify(&log)?;
    }
    let replica = load(&log)?;
    // A commit that is recovered after a crash may never have been synced, and retries are about to rely on it.
    _ = sqlite.run("PRAGMA wal_checkpoint(PASSIVE)");
    Ok((replica, claim))
}

/// Whether rules are given that are not the store's.
pub fn has_other_rules(replica: &Replica, rules: Option<&Rules>) -> bool {
    rules.is_some_and(|rules| !editions::are_same_choice(&replica.engine.rules().files(), &rules.files()))
}
