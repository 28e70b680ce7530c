//! The one writer of a store.
//!
//! Between calls the engine and the file agree. A group changes both inside a transaction of each, and the engine's
//! is committed only once the file's is on disk.

use std::path::Path;
use std::sync::Arc;

use super::archive::Archive;
use super::error::{FORMAT, Result, StoreError};
use super::group::{Group, WriterState};
use super::maintenance::{FairLock, Maintenance, Progress};
use super::replica::Replica;
use super::rule_requests::{self, RULE_CHANGES};
use super::snapshots::{self, Manifest};
use super::storage::backend::Claim;
use super::storage::database::Database;
use super::storage::location::Location;
use super::stored_log::StoredLog;
use super::submission::{Admission, Receipt, Submission};
use super::wall_clock::{self, Served};
use super::{editions, opening};
use crate::analysis::Rules;
use crate::conversation::{ChangeTracker, Engine, Error, Step, Stranded, Utterance};
use crate::limits::Limits;
use crate::log::{Entry, Outcome, Recorder, RuleChange};
use crate::values::{Number, Value};

/// The property that is written only to put a commit over one whose fate is unknown.
const UNCERTAIN_COMMITS: &str = "uncertain commits";
/// Changed rows are turned into values while speakers wait, so few are let pile up.
const ROWS_REPORTED_AT_ONCE: usize = 512;

/// An engine whose utterances are on disk before they are answered.
///
/// A call that fails changes nothing. Dropping the store saves a snapshot, which only makes the next opening quicker.
#[derive(Debug)]
pub struct Store {
    /// Started when there is first something to report to it.
    maintenance: Option<Maintenance>,
    /// What the records after `reported` did to the state.
    changes: ChangeTracker,
    reported: u64,
    pub(super) state: WriterState,
    write_lock: Arc<FairLock>,
    /// A failed commit may come back after a crash, until another has been made. Nothing is answered before that.
    has_uncertain_commit: bool,
    /// After a failed group, the recorder knows of records that were undone.
    is_stale: bool,
    pub(super) is_importing: bool,
    pub(crate) location: Location,
    _claim: Claim,
}

impl Store {
    /// Opens a store, or creates it. One of an earlier format is brought up to date first.
    ///
    /// The path is that of a file, or a URL such as `postgres://user@host/database?store=name`.
    ///
    /// With no `rules` it runs under its own, which for a new store are `deals`. Once it has an utterance, other rules
    /// are refused: see [`Store::change_rules`]. A built-in whose text has changed since does not count as other rules.
    pub fn open(path: impl AsRef<Path>, rules: Option<&Rules>, limits: Limits) -> Result<Self> {
        let mut store = Self::open_as_it_is(path.as_ref(), rules, limits)?;
        store.take_first_rules(rules).map(|()| store)
    }

    /// Records the rules that are given, or the default ones, if nothing has happened yet.
    pub(super) fn take_first_rules(&mut self, rules: Option<&Rules>) -> Result<()> {
        let first = match rules {
            None if self.state.tally.record == 0 => Some(self.engine().rules().clone()),
            _ => rules.filter(|rules| self.would_take(rules)).cloned(),
        };
        first.map_or(Ok(()), |rules| self.group(|group| group.change_rules(&rules, Stranded::Drop)).map(drop))
    }

    /// Opens it, and refuses other rules than its own, but records none.
    pub(super) fn open_as_it_is(path: &Path, rules: Option<&Rules>, limits: Limits) -> Result<Self> {
        let location = Location::new(path)?;
        let (replica, claim) = opening::open_to_write(&location, rules, limits)?;
        Self::resume(location, replica, claim)
    }

    /// Carries on from a replica that has the whole log.
    pub(super) fn resume(location: Location, mut replica: Replica, claim: Claim) -> Result<Self> {
        replica.log().lock().index = Default::default();
        let (log, last) = (replica.log().clone(), replica.record());
        log.lock().resume_appending(last)?;
        let (recorder, tally) = (Recorder::new(&mut replica.engine)?, log.tally_at(None, last)?);
        let has_horizon = Served::read(&log.lock().database)?.ever_on_wall_clock;
        Ok(Self {
            maintenance: None,
            changes: ChangeTracker::default(),
            reported: last,
            state: WriterState { replica, recorder, tally, has_horizon },
            write_lock: Arc::default(),
            has_uncertain_commit: false,
            is_stale: false,
            is_importing: false,
            location,
            _claim: claim,
        })
    }

    /// Whether nothing has happened yet, and these are not its rules already.
    pub(super) fn would_take(&self, rules: &Rules) -> bool {
        let tally = self.state.tally;
        tally.record == 0
            || tally.event == 0 && !editions::have_same_text(&self.engine().rules().files(), &rules.files())
    }

    /// The file or the URL that it was opened from. A URL keeps its password.
    pub fn path(&self) -> &Path {
        &self.location.given
    }

    /// Its engine, for the rules, the limits, the count of utterances and the clock.
    pub fn engine(&self) -> &Engine {
        &self.state.replica.engine
    }

    pub(super) fn log(&self) -> &StoredLog {
        self.state.replica.log()
    }

    /// Lets `explore` query the engine and try things on it, and then undoes all that it did.
    pub fn explore<T>(&mut self, explore: impl FnOnce(&mut Engine) -> T) -> T {
        self.state.replica.explore(explore)
    }

    /// Records an utterance whatever its violations, as [`Engine::apply`] does. A retry gets the first answer.
    pub fn apply(&mut self, utterance: &Utterance) -> Result<Step> {
        self.submit(&unconditional(utterance.clone())).map(|receipt| receipt.step)
    }

    /// Records an utterance, or refuses it. A retry gets the first answer.
    pub fn submit(&mut self, submission: &Submission) -> Result<Receipt> {
        self.group(|group| group.submit(submission))
    }

    /// Moves the clock forward, and fires the timers on the way.
    pub fn advance(&mut self, time: impl Into<Number>) -> Result<()> {
        self.group(|group| group.advance(time.into()))
    }

    /// Records an entry and reports its steps, as [`Engine::enter`] does. A retry gets the first answer.
    pub fn enter(&mut self, entry: &Entry) -> Result<Vec<Outcome>> {
        self.group(|group| {
            let step = match entry {
                Entry::Utterance(utterance) => Some(group.submit(&unconditional(utterance.clone()))?.step),
                Entry::Clock(time) => group.advance(time.clone()).map(|()| None)?,
                Entry::Rules(change) => {
                    group.change_rules(&change.load().map_err(Error::from)?, change.stranded).map(|_| None)?
                }
            };
            let place = step.as_ref().map_or(0, |step| group.updates.partition_point(|(seq, _)| *seq < step.seq));
            let mut outcomes: Vec<_> = group.updates.drain(..).map(|(_, update)| Outcome::Timer(update)).collect();
            outcomes.splice(place..place, step.map(Outcome::Step));
            Ok(outcomes)
        })
    }

    /// Puts other rules in force from now on, as [`Engine::change_rules`] does, and gives the facts that it dropped.
    ///
    /// In a store that is served on the wall clock, the timers that are due by now fire first, under the old rules.
    pub fn change_rules(&mut self, rules: &Rules, stranded: Stranded) -> Result<Vec<Value>> {
        let served = Served::read(&self.log().lock().database)?;
        let now = wall_clock::now(&self.location.clock());
        let now = (served.last_on_wall_clock && wall_clock::could_be_stamp(self.engine().clock(), &now)).then_some(now);
        self.group(|group| {
            now.map_or(Ok(()), |now| group.set_now(now))?;
            group.change_rules(rules, stranded)
        })
    }

    /// The same for the existing store at a path. If a service is running on it, the service makes the change.
    pub fn change_rules_at(
        path: impl AsRef<Path>,
        rules: &Rules,
        stranded: Stranded,
        limits: Limits,
    ) -> Result<Vec<Value>> {
        let archive = Archive::open(&path)?;
        match Self::open_as_it_is(path.as_ref(), None, limits) {
            Err(StoreError::InUse) if archive.format() == FORMAT => {
                rule_requests::ask(&archive.log()?.lock().database, &RuleChange::new(rules, stranded))
            }
            Err(StoreError::InUse) => Err(StoreError::Unanswered),
            store => store?.change_rules(rules, stranded),
        }
    }

    /// The next time at which a timer may fire, or a reply fall overdue.
    pub fn next_deadline(&self) -> Option<Number> {
        // What was undone may be due again, and the next group finds out.
        if self.is_stale { Some(self.engine().clock().clone()) } else { self.state.recorder.next_time(self.engine()) }
    }

    /// Whether another process is waiting for [`Group::answer_rule_requests`].
    pub(crate) fn has_rule_requests(&self) -> Result<bool> {
        self.with_database(|database| RULE_CHANGES.are_waiting(database))
    }

    pub(crate) fn with_database<T>(&self, work: impl FnOnce(&Database) -> Result<T>) -> Result<T> {
        work(&self.log().lock().database)
    }

    /// Notes which clock a service is going to keep. It may not be the wall clock if the store is far ahead of that.
    pub(crate) fn prepare_to_serve(&mut self, on_wall_clock: bool) -> Result<()> {
        let horizon = wall_clock::horizon(&wall_clock::now(&self.location.clock()));
        if on_wall_clock && *self.engine().clock() > horizon {
            wall_clock::check(self.log(), &horizon)?;
        }
        self.state.has_horizon = on_wall_clock;
        // What a monitor records is answered as a replay would answer it.
        self.state.recorder.records_hindsight = false;
        let (_turn, database) = (self.write_lock.lock(), &self.log().lock().database);
        let before = Served::read(database)?;
        let served = Served {
            ever_on_wall_clock: before.ever_on_wall_clock || on_wall_clock,
            last_on_wall_clock: on_wall_clock,
        };
        if served == before { Ok(()) } else { database.writing(|| served.write(database)) }
    }

    /// Does any number of things with one write to disk. If `work` or the write fails, none of them is done.
    pub fn group<T, E: From<StoreError>>(&mut self, work: impl FnOnce(&mut Group<'_>) -> Result<T, E>) -> Result<T, E> {
        self.refresh()?;
        let (log, write_lock, before) = (self.log().clone(), Arc::clone(&self.write_lock), self.state.tally);
        let turn = write_lock.lock();
        log.lock().database.begin()?;
        let mark = self.state.replica.engine.begin();
        let outcome = self.within_transaction(work);
        let outcome = match outcome {
            Ok(done) => self.commit().map(|()| done).map_err(E::from),
            failure => log.lock().database.end(failure),
        };
        drop(turn);
        if let Ok((_, ends_batch)) = outcome {
            if !self.changes.note(&self.state.replica.engine) {
                self.track_changes_afresh();
            }
            self.state.replica.engine.commit(mark);
            self.state.replica.history.set_last(self.state.tally.record);
            if ends_batch || self.changes.rows() >= ROWS_REPORTED_AT_ONCE {
                self.report_progress(ends_batch);
            }
        } else {
            self.state.replica.engine.rollback(mark);
            self.is_stale = std::mem::replace(&mut self.state.tally, before) != before;
            if self.is_stale {
                log.lock().index = Default::default();
            }
        }
        outcome.map(|(value, _)| value)
    }

    /// Also says whether the group filled a batch of records.
    fn within_transaction<T, E: From<StoreError>>(
        &mut self,
        work: impl FnOnce(&mut Group<'_>) -> Result<T, E>,
    ) -> Result<(T, bool), E> {
        let before = self.state.tally.record;
        self.log().lock().resume_appending(before)?;
        let mut group = Group::new(&mut self.state);
        let value = work(&mut group)?;
        group.check()?;
        Ok((value, self.state.tally.record > before && self.log().lock().write_due_index()?))
    }

    fn commit(&mut self) -> Result<()> {
        let outcome = self.log().lock().database.end(Ok(()));
        self.has_uncertain_commit = matches!(outcome, Err(StoreError::Uncertain(_)));
        outcome
    }

    /// Finds out whether the disk takes a write now, and leaves the store as it was.
    #[cfg(feature = "service")]
    pub(crate) fn check_writable(&mut self) -> Result<()> {
        use super::storage::backend::{Row, Table};

        /// More than nearly any utterance takes.
        const TRIAL_BYTES: usize = 256 << 10;

        self.refresh()?;
        let (_turn, database) = (self.write_lock.lock(), &self.state.replica.log().lock().database);
        let row = Row { key: b"trial write", number: 0, value: &vec![0; TRIAL_BYTES] };
        database.writing(|| database.put(Table::Properties, row))?;
        database.writing(|| database.delete(Table::Properties, row.key, 0..=0))
    }

    /// Recovers from a group that failed.
    fn refresh(&mut self) -> Result<()> {
        if self.has_uncertain_commit {
            // While this fails, the earlier commit is as uncertain as it was.
            self.settle().map_err(|cause| match cause {
                StoreError::Uncertain(_) | StoreError::Deposed | StoreError::Rewound => cause,
                _ => StoreError::Uncertain(cause.into()),
            })?;
            self.has_uncertain_commit = false;
        }
        if self.is_stale {
            let records_hindsight = self.state.recorder.records_hindsight;
            self.state.recorder = Recorder::new(&mut self.state.replica.engine)?;
            self.state.recorder.records_hindsight = records_hindsight;
            self.is_stale = false;
        }
        Ok(())
    }

    /// Once another commit has been made, an uncertain one is in the log or never will be.
    fn settle(&mut self) -> Result<()> {
        let turn = self.write_lock.lock();
        self.with_database(|database| {
            database.writing(|| {
                database.set_property(UNCERTAIN_COMMITS, &(database.property::<u64>(UNCERTAIN_COMMITS)? + 1))
            })
        })?;
        drop(turn);
        if self.log().last()? > self.state.tally.record {
            self.state.replica.catch_up()?;
            self.state.tally = self.log().tally_at(None, self.state.replica.record())?;
            self.track_changes_afresh();
        }
        Ok(())
    }

    /// For when the state has changed in a way that was not tracked.
    pub(super) fn track_changes_afresh(&mut self) {
        (self.changes, self.reported) = (ChangeTracker::default(), self.state.tally.record);
    }

    fn report_progress(&mut self, ends_batch: bool) {
        let WriterState { replica, tally, .. } = &mut self.state;
        let records = std::mem::replace(&mut self.reported, tally.record)..tally.record;
        let progress = Progress { records, changes: self.changes.take(&mut replica.engine), ends_batch };
        let start = || Maintenance::start(&replica.log().lock().database, Arc::clone(&self.write_lock)).ok();
        self.maintenance = self.maintenance.take().or_else(start).inspect(|thread| thread.report(progress));
    }

    /// Writes what spares the next opening a replay.
    fn save(&mut self) -> Result<()> {
        self.refresh()?;
        let (last, saved) = (self.state.tally.record, Manifest::read(&self.log().lock().database)?);
        if last <= saved.record.max(1) {
            return Ok(());
        }
        let (snapshot, log) = (self.engine().snapshot(), &mut *self.log().lock());
        log.resume_appending(last)?;
        log.database.begin()?;
        let outcome =
            log.write_index().and_then(|()| snapshots::save(&log.database, last, &snapshot, &|write| write()));
        log.database.end(outcome)
    }
}

pub(super) fn unconditional(utterance: Utterance) -> Submission {
    Submission { admission: Admission::All, ..Submission::new(utterance) }
}

impl Drop for Store {
    fn drop(&mut self) {
        self.maintenance = None;
        // A panic, or an import that was not finished, leaves the engine ahead of the file.
        if !std::thread::panicking() && !self.is_importing {
            _ = self.save();
        }
    }
}
