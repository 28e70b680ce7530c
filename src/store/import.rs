//! Adding a whole log to a store, in one transaction that is too large to undo in memory.
//!
//! Someone's log must never change a store's rules. So a log's rules are taken only by a store that has none yet.

use std::path::Path;

use super::archive::Archive;
use super::editions::{self, are_same_choice, have_same_text};
use super::error::{Result, StoreError};
use super::group::Group;
use super::storage::location::{Location, Place, store_name};
use super::tokens::TokenTable;
use super::wall_clock::{self, Served};
use super::writer::{Store, unconditional};
use crate::analysis::Rules;
use crate::conversation::{Error, Stranded};
use crate::limits::Limits;
use crate::log::{Entry, RuleChange};

/// An import that is under way. Dropping it, as one must after an error, leaves the store as it was.
#[derive(Debug)]
pub struct Import {
    store: Store,
    log_rules: LogRules,
    counts: Imported,
    has_failed: bool,
}

/// What becomes of the rules in the log.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum LogRules {
    /// The store is new, and takes them.
    Taken,
    /// Rules were named in their place.
    Replaced,
    /// They must be the store's.
    Matched,
    /// The last of them were the store's once, so only utterances that it has already can follow.
    Outdated,
}

/// What an [`Import`] added.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Imported {
    /// The utterances that were recorded.
    pub utterances: usize,
    /// Those that were skipped, because the store had them under the same speaker and id.
    pub repeats: usize,
    /// The violations of those that were recorded.
    pub violations: usize,
    /// The timers that failed.
    pub failed_timers: usize,
}

impl Import {
    /// Opens a store as [`Store::open`] does. If `rules` are given, those in the log are passed over.
    pub fn begin(path: impl AsRef<Path>, rules: Option<&Rules>, limits: Limits) -> Result<Self> {
        let mut store = Store::open_as_it_is(path.as_ref(), rules, limits)?;
        (store.is_importing, store.state.recorder.records_hindsight) = (true, false);
        store.log().lock().database.begin()?;
        let log_rules = match (rules, store.state.tally.record) {
            (Some(_), _) => LogRules::Replaced,
            (None, 0) => LogRules::Taken,
            (None, _) => LogRules::Matched,
        };
        let mut import = Self { store, log_rules, counts: Imported::default(), has_failed: false };
        if let Some(rules) = rules.filter(|rules| import.store.would_take(rules)) {
            import.write(|group| group.change_rules(rules, Stranded::Drop))?;
        }
        Ok(import)
    }

    /// Adds an entry. As in a replay, its time is trusted and its violations are recorded.
    pub fn enter(&mut self, entry: Entry) -> Result<()> {
        let outcome = match entry {
            Entry::Rules(change) => self.enter_rules(&change),
            Entry::Clock(time) => self.ensure_rules().and_then(|()| self.write(|group| group.advance(time))),
            Entry::Utterance(utterance) => self.ensure_rules().and_then(|()| {
                let receipt = self.write(|group| group.submit(&unconditional(utterance)))?;
                if receipt.is_retry {
                    self.counts.repeats += 1;
                    return Ok(());
                }
                self.counts.utterances += 1;
                self.counts.violations += receipt.step.violations.len();
                if self.log_rules == LogRules::Outdated { Err(StoreError::ForeignRules) } else { Ok(()) }
            }),
        };
        outcome.inspect_err(|_| self.has_failed = true)
    }

    /// Takes the rules that a transcript names. A store that has rules must have been given the same names.
    pub fn expect_rules(&mut self, rules: &Rules) -> Result<()> {
        match are_same_choice(&self.store.engine().rules().files(), &rules.files()) {
            true if self.log_rules != LogRules::Taken => Ok(()),
            _ => self.enter(Entry::Rules(RuleChange::new(rules, Stranded::Refuse))),
        }
    }

    /// Commits all that was entered, and gives the store.
    pub fn finish(mut self) -> Result<(Store, Imported)> {
        if self.has_failed {
            return Err(StoreError::Failed("an earlier entry of the same import failed".into()));
        }
        self.ensure_rules()?;
        self.store.log().lock().database.end::<(), StoreError>(Ok(()))?;
        (self.store.is_importing, self.store.state.recorder.records_hindsight) = (false, true);
        self.store.track_changes_afresh();
        Ok((self.store, self.counts))
    }

    fn enter_rules(&mut self, change: &RuleChange) -> Result<()> {
        match self.log_rules {
            LogRules::Replaced => {}
            LogRules::Taken => {
                let rules = change.load().map_err(Error::from)?;
                self.write(|group| group.change_rules(&rules, change.stranded))?;
            }
            LogRules::Matched | LogRules::Outdated => {
                let all = editions::all(self.store.log())?;
                self.log_rules = match all.iter().rev().position(|it| have_same_text(&it.files, &change.files)) {
                    Some(0) => LogRules::Matched,
                    Some(_) => LogRules::Outdated,
                    None => return Err(StoreError::ForeignRules),
                };
            }
        }
        Ok(())
    }

    /// A new store whose log starts with no rules takes the default ones.
    fn ensure_rules(&mut self) -> Result<()> {
        if self.store.state.tally.record == 0 {
            let rules = self.store.engine().rules().clone();
            self.write(|group| group.change_rules(&rules, Stranded::Refuse))?;
        }
        Ok(())
    }

    fn write<T>(&mut self, work: impl FnOnce(&mut Group<'_>) -> Result<T>) -> Result<T> {
        let state = &mut self.store.state;
        let mut group = Group::new(state);
        let value = work(&mut group)?;
        self.counts.failed_timers += group.updates().filter(|update| update.error.is_some()).count();
        state.replica.history.set_last(state.tally.record);
        state.replica.log().lock().write_due_index()?;
        Ok(value)
    }
}

impl Archive {
    /// Makes a new store with the same rules, log and tokens, in which times more than a year ahead are the present.
    ///
    /// Gives how many entries were moved. Their deadlines move with them, and every step is judged again.
    pub fn repair_clock(&self, copy: impl AsRef<Path>) -> Result<usize> {
        let (copy, now, mut moved) = (Location::new(copy.as_ref())?, wall_clock::now(&self.location.clock()), 0);
        let folder = match copy.place {
            Place::File(ref path) if path.exists() => return Err(StoreError::Exists(copy.given)),
            Place::File(ref path) => path.parent().unwrap_or(path).to_owned(),
            Place::Postgres(_) => std::env::temp_dir(),
        };
        // The copy gets its name only when it is whole, tokens included.
        let folder = tempfile::tempdir_in(folder);
        let folder = folder.map_err(|cause| StoreError::Create { path: store_name(&copy.given).into(), cause })?;
        let (draft, usual) = (folder.path().join("draft"), Limits::default());
        // What was admitted once must be again, but a timer that runs away must still be stopped.
        let limits = Limits { timers: usual.timers, line: usize::MAX, ..Limits::widest() };
        let mut import = Import::begin(&draft, None, limits)?;
        self.each_entry(|mut entry| {
            moved += usize::from(wall_clock::bring_back(&mut entry, &now)?);
            import.enter(entry)
        })?;
        let ((store, _), tokens) = (import.finish()?, self.tokens()?);
        store.log().lock().database.update(&|_| tokens.clone())?;
        Served { ever_on_wall_clock: true, last_on_wall_clock: true }.write(&store.log().lock().database)?;
        drop(store);
        Archive::open(&draft)?.back_up(copy.given).map(|()| moved)
    }
}
