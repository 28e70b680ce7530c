//! An engine in the state that a store's log leads to: the snapshot, and then each later record again.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use super::archive::Archive;
use super::editions;
use super::error::{Result, StoreError};
use super::history::StoredHistory;
use super::lists::conversations::{Conversations, Known};
use super::lists::sorted_rows::SortedRows;
use super::snapshots::{self, Manifest};
use super::storage::backend::Order;
use super::storage::location::Location;
use super::stored_log::{Found, Search, StoredLog};
use crate::conversation::Engine;
use crate::limits::Limits;
use crate::log::{Happening, ReplayError};
use crate::values::Number;

/// A replica that is no further behind than this replays, and does not ask whether the snapshot would be quicker.
const FEW_RECORDS: u64 = 4096;

/// A reader's own engine, which follows a store while another process or thread writes to it.
#[derive(Debug)]
pub struct Replica {
    pub(super) engine: Engine,
    pub(super) history: StoredHistory,
    sorted: SortedRows,
    conversations: Conversations,
}

/// The lists that a replica keeps in order.
pub(crate) struct Lists<'a> {
    pub rows: &'a mut SortedRows,
    conversations: &'a mut Conversations,
    history: &'a StoredHistory,
}

impl Lists<'_> {
    /// How many of the replica's utterances a witness said or heard. With no witness, how many there are.
    pub fn seq(&self, witness: Option<&str>) -> Result<u64> {
        Ok(self.history.log.tally_at(witness, self.history.last())?.seq)
    }

    /// The conversations that a witness knows of. With no witness, all.
    pub fn conversations(&mut self, witness: Option<&str>) -> Result<&Known> {
        self.conversations.of(&self.history.log, witness, self.history.last())
    }
}

impl Replica {
    /// Reads the state of an existing store.
    pub fn open(path: impl AsRef<Path>, limits: Limits) -> Result<Self> {
        Self::at(&Location::new(path.as_ref())?, limits)
    }

    pub(crate) fn at(location: &Location, limits: Limits) -> Result<Self> {
        Self::load(Archive::at(location)?.log()?.clone(), limits)
    }

    pub(super) fn load(log: StoredLog, limits: Limits) -> Result<Self> {
        Self::load_until(log, None, limits)
    }

    /// Stops at a record, which may not be before the snapshot's, or at the end of the log.
    pub(super) fn load_until(log: StoredLog, until: Option<u64>, limits: Limits) -> Result<Self> {
        let saved = snapshots::load(&log.lock().database)?;
        // The first record, if there is one, puts the first rules in force.
        let record = saved.as_ref().map_or_else(|| log.last().map(|last| last.min(1)), |(record, _)| Ok(*record))?;
        let rules = match record {
            0 => editions::default_rules()?,
            _ => editions::in_force(&log, record)?.load().map_err(StoreError::StoredRules)?,
        };
        let history = StoredHistory::new(log, record);
        // What is in the log was admitted once, so no limit given later may stop it from loading.
        let mut engine = match &saved {
            Some((_, snapshot)) => Engine::restore(&rules, Limits::widest(), history.clone(), snapshot)?,
            None => Engine::with(&rules, Limits::widest(), history.clone())?,
        };
        drop(saved);
        engine.set_limits(limits);
        let mut replica =
            Self { engine, history, sorted: SortedRows::default(), conversations: Conversations::default() };
        replica.replay_until(until.map_or_else(|| replica.log().last(), Ok)?, |_| {})?;
        replica.engine.make_room_for_held_values();
        Ok(replica)
    }

    pub(super) fn log(&self) -> &StoredLog {
        &self.history.log
    }

    /// The last record that it has taken in.
    pub(super) fn record(&self) -> u64 {
        self.history.last()
    }

    /// Takes in what has been written since it last looked.
    pub fn catch_up(&mut self) -> Result<()> {
        self.catch_up_noting(|_| {})
    }

    /// The same, showing `note` each record that it replays.
    pub(super) fn catch_up_noting(&mut self, note: impl FnMut(&Happening)) -> Result<()> {
        let last = self.log().last()?;
        if last > self.record() + FEW_RECORDS {
            let snapshot = Manifest::read(&self.log().lock().database)?;
            if snapshot.record > self.record() + FEW_RECORDS + 2 * snapshot.rows {
                *self = Self::load(self.log().clone(), self.engine.limits())?;
            }
        }
        self.replay_until(last, note)
    }

    fn replay_until(&mut self, last: u64, mut note: impl FnMut(&Happening)) -> Result<()> {
        let limits = self.engine.limits();
        self.engine.set_limits(Limits::widest());
        let outcome =
            self.log().find(Search::default(), self.record() + 1..=last, Order::Ascending).try_for_each(|found| {
                let Found { tally, stored } = found?;
                if let Happening::Rules(_) = stored.record.happening {
                    self.sorted = SortedRows::default();
                }
                let replayed =
                    stored.record.replay(&mut self.engine, !stored.is_unchecked, |step| self.sorted.note(step));
                replayed.map_err(|error| match error {
                    ReplayError::Failed(cause) => {
                        StoreError::Unreplayable { step: stored.description(), cause: cause.into() }
                    }
                    ReplayError::Diverged => StoreError::Diverged(stored.description()),
                })?;
                self.history.set_last(tally.record);
                note(&stored.record.happening);
                Ok(())
            });
        self.engine.set_limits(limits);
        outcome
    }

    /// Lets `explore` query the engine and try things on it, and then undoes all that it did.
    pub fn explore<T>(&mut self, explore: impl FnOnce(&mut Engine) -> T) -> T {
        self.engine.supposing(explore)
    }

    /// The same, at a time to which the clock is moved first, and with the lists that it keeps.
    pub(crate) fn explore_at<T>(
        &mut self,
        time: Option<Number>,
        explore: impl FnOnce(&mut Engine, Lists<'_>) -> T,
    ) -> Result<T> {
        let Self { engine, history, sorted, conversations } = self;
        engine.supposing(|engine| {
            let updates = time.map(|time| engine.advance(time)).transpose()?.unwrap_or_default();
            // The kept rows follow the log, which does not have these timers' steps yet.
            let has_changed = updates.iter().any(|update| update.error.is_none());
            let rows = if has_changed { &mut SortedRows::default() } else { sorted };
            Ok(explore(engine, Lists { rows, conversations, history }))
        })
    }

    /// Runs `work`, in which evaluating and reading history stop with an error once the flag is raised.
    pub fn interruptibly<T>(&mut self, flag: Arc<AtomicBool>, work: impl FnOnce(&mut Self) -> T) -> T {
        self.set_interrupt(flag);
        let result = work(self);
        self.set_interrupt(Arc::default());
        result
    }

    fn set_interrupt(&mut self, flag: Arc<AtomicBool>) {
        self.log().lock().interrupt = Arc::clone(&flag);
        self.engine.set_interrupt(flag);
    }
}
