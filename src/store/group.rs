//! The changes of one transaction: utterances, retries, the passing of time and changes of rules.
//!
//! Each call changes the engine whole or not at all, and then appends its records. If appending fails, the engine is
//! ahead of the log, so the group is spoilt and its owner rolls back both.

use std::borrow::Cow;

use super::error::{Result, StoreError};
use super::events::{self, Listeners};
use super::history::{StoredDelivery, find_delivery};
use super::index::keys::Key;
use super::index::postings::Tally;
use super::records::StoredRecord;
use super::replica::Replica;
use super::rule_requests::RULE_CHANGES;
use super::storage::database::Database;
use super::storage::encoding::to_json;
use super::submission::{Receipt, Submission};
use super::wall_clock;
use crate::analysis::Rules;
use crate::conversation::{Error, Step, Stranded, Update, Utterance};
use crate::log::open_counts::{OpenLimits, TooManyOpen};
use crate::log::{Happening, Record, Recorder, Unrecorded};
use crate::values::{Number, Value};

/// What the writer keeps from one group to the next.
#[derive(Debug)]
pub(super) struct WriterState {
    pub replica: Replica,
    pub recorder: Recorder,
    /// That of the last record, which may not be committed yet.
    pub tally: Tally,
    /// Whether the clock has to stay within a year of the wall clock.
    pub has_horizon: bool,
}

/// Changes that reach the disk together. Their answers count only once [`Store::group`](super::Store::group) has
/// succeeded.
///
/// After an error that [is a rejection](StoreError::is_rejection) the group can go on. Any other fails it.
#[derive(Debug)]
pub struct Group<'a> {
    state: &'a mut WriterState,
    now: Option<Number>,
    /// What its timers did, each with the number of utterances before it.
    pub(super) updates: Vec<(u64, Update)>,
    listeners: Option<Listeners>,
    is_spoilt: bool,
}

impl<'a> Group<'a> {
    pub(super) fn new(state: &'a mut WriterState) -> Self {
        Self { state, now: None, updates: Vec::new(), listeners: None, is_spoilt: false }
    }

    /// Records an utterance, or refuses it. A retry gets the first answer.
    pub fn submit(&mut self, submission: &Submission) -> Result<Receipt> {
        self.submit_within(submission, None)
    }

    /// The same, with limits on what its speaker may have open.
    pub(crate) fn submit_within(&mut self, submission: &Submission, limits: Option<OpenLimits>) -> Result<Receipt> {
        self.attempt(|group| {
            group.first_answer(submission).transpose().unwrap_or_else(|| group.say(submission, limits))
        })
    }

    /// Moves the clock forward, and fires the timers on the way.
    pub fn advance(&mut self, time: Number) -> Result<()> {
        self.attempt(|group| {
            group.check_horizon(&time)?;
            let records = group.state.recorder.advance(&mut group.state.replica.engine, &time)?;
            group.append(records).map(drop)
        })
    }

    /// Says what time it is in the world. Utterances with no time are said then, and timers up to then fire.
    ///
    /// Unlike [`Group::advance`], it writes nothing unless a timer or a deadline is due.
    pub fn set_now(&mut self, now: Number) -> Result<()> {
        let WriterState { replica, recorder, .. } = &self.state;
        let is_due = recorder.next_time(&replica.engine).is_some_and(|next| next <= now);
        self.now = Some(now.clone());
        if is_due { self.advance(now) } else { Ok(()) }
    }

    /// Puts other rules in force from now on, and gives the facts that were dropped.
    pub fn change_rules(&mut self, rules: &Rules, stranded: Stranded) -> Result<Vec<Value>> {
        // The new rules must not wake for a time that passed under the old ones.
        if let Some(now) = self.now.clone().filter(|_| self.state.tally.event > 0) {
            self.advance(now)?;
        }
        self.attempt(|group| {
            let (records, dropped) =
                group.state.recorder.change_rules(&mut group.state.replica.engine, rules, stranded)?;
            group.append(records).map(|_| dropped)
        })
    }

    /// Makes the changes of rules that other processes have asked for, and answers them.
    pub(crate) fn answer_rule_requests(&mut self) -> Result<()> {
        for (ticket, change) in self.with_database(|database| RULE_CHANGES.take(database))? {
            let rules = change.load().map_err(|mistakes| Error::from(mistakes).into());
            let answer = match rules.and_then(|rules| self.change_rules(&rules, change.stranded)) {
                Err(failure) if self.is_spoilt => return Err(failure),
                outcome => outcome.into(),
            };
            self.with_database(|database| RULE_CHANGES.answer(database, ticket, &answer))?;
        }
        Ok(())
    }

    /// Reads or writes rows within the group's transaction.
    pub(crate) fn with_database<T>(&mut self, work: impl FnOnce(&Database) -> Result<T>) -> Result<T> {
        self.attempt(|group| work(&group.state.replica.log().lock().database))
    }

    /// Reads at once the parts of the index that recording these utterances would read one by one.
    pub(crate) fn prefetch<'u>(&mut self, utterances: impl Iterator<Item = &'u Utterance>) -> Result<()> {
        let keys = utterances.flat_map(|Utterance { speaker, id, .. }| {
            id.iter().map(|id| Key::id(speaker, id)).chain([Key::agent(speaker)])
        });
        self.attempt(|group| {
            let log = group.state.replica.log().lock();
            log.index.prefetch(&log.database, keys)
        })
    }

    /// The time on the engine's clock.
    pub(crate) fn clock(&self) -> &Number {
        self.state.replica.engine.clock()
    }

    /// What its timers have done so far.
    pub(crate) fn updates(&self) -> impl Iterator<Item = &Update> {
        self.updates.iter().map(|(_, update)| update)
    }

    /// Those who are told of its records so far. `None` if nobody is, not even a reader of everything.
    pub(crate) fn take_listeners(&mut self) -> Option<Listeners> {
        self.listeners.take()
    }

    /// After a failure SQLite may have ended the transaction, and a further write would then stand alone.
    pub(super) fn check(&self) -> Result<()> {
        if self.is_spoilt {
            Err(StoreError::Failed("an earlier write of the same group failed".into()))
        } else {
            Ok(())
        }
    }

    fn attempt<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.check()?;
        work(self).inspect_err(|error| self.is_spoilt |= !error.is_rejection())
    }

    fn first_answer(&mut self, submission: &Submission) -> Result<Option<Receipt>> {
        let Utterance { speaker, id: Some(id), .. } = &submission.utterance else { return Ok(None) };
        let found = find_delivery(self.state.replica.log(), speaker, id, self.state.tally.record)?;
        let Some(StoredDelivery { delivery, record, ended }) = found else { return Ok(None) };
        if !delivery.is_repeated_by(&submission.settled(&delivery.step.time)?) {
            return Err(StoreError::IdTaken { speaker: speaker.clone(), id: id.clone() });
        }
        Ok(Some(Receipt { is_retry: true, ..self.receipt(speaker, delivery.step, ended, record)? }))
    }

    fn say(&mut self, submission: &Submission, limits: Option<OpenLimits>) -> Result<Receipt> {
        let (clock, line) = (self.state.replica.engine.clock(), self.state.replica.engine.limits().line);
        let utterance = submission.settled(self.now.as_ref().map_or(clock, |now| now.max(clock)))?;
        let utterance = match self.state.replica.engine.resolve(&utterance)? {
            Cow::Owned(in_full) => in_full,
            Cow::Borrowed(_) => utterance,
        };
        if to_json(&utterance)?.len() > line {
            return Err(StoreError::TooLong(line));
        }
        submission.utterance.time.iter().try_for_each(|time| self.check_horizon(time))?;
        let admits = |step: &Step| submission.admission.admits(&step.violations);
        let records = match self.state.recorder.say(&mut self.state.replica.engine, utterance, admits, limits) {
            Ok(records) => records,
            Err(Unrecorded::Refused(violations)) => return Err(StoreError::Refused(violations)),
            Err(Unrecorded::TooManyOpen(TooManyOpen { limit, towards })) => {
                return Err(StoreError::TooManyOpen { limit, towards });
            }
            Err(Unrecorded::Failed(error)) => return Err(error.into()),
        };
        let (number, step, ended) =
            self.append(records)?.ok_or_else(|| StoreError::Failed("an utterance left no record".into()))?;
        self.receipt(&submission.utterance.speaker, step, ended, number)
    }

    fn receipt(&self, speaker: &str, step: Step, ended: [bool; 2], record: u64) -> Result<Receipt> {
        let speaker_seq = self.state.replica.log().seq_at(speaker, record)?;
        Ok(Receipt { step, is_retry: false, speaker_seq, has_ended_for_speaker: ended[0] })
    }

    fn check_horizon(&self, time: &Number) -> Result<()> {
        let horizon = || wall_clock::horizon(&wall_clock::now(&self.state.replica.log().lock().database.clock()));
        let is_far = self.state.has_horizon && time > self.clock() && *time > horizon();
        if is_far { Err(StoreError::FarFuture(time.clone())) } else { Ok(()) }
    }

    /// If one of the records is an utterance's, gives its number, its step and for whom it ended the conversation.
    fn append(&mut self, records: Vec<Record>) -> Result<Option<(u64, Step, [bool; 2])>> {
        let (WriterState { replica, tally, .. }, mut said) = (&mut *self.state, None);
        for record in records {
            let stored = StoredRecord::after(*tally, record);
            if stored.event > tally.event {
                self.listeners.get_or_insert_default().extend(events::listeners(&stored.record.happening));
            }
            *tally = stored.tally(tally.record + 1);
            replica.log().lock().append(&stored)?;
            match stored.record.happening {
                Happening::Utterance { step, ended, .. } => said = Some((tally.record, step, ended)),
                Happening::Timer(effects) => self.updates.push((tally.seq, effects.update)),
                _ => {}
            }
        }
        Ok(said)
    }
}
