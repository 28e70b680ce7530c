//! Reading what a store has recorded, with no engine and while its writer runs.

use std::cell::OnceCell;
use std::io::{self, Write};
use std::mem::take;
use std::path::Path;

use super::editions::{self, Edition};
use super::error::{FORMAT, Result, StoreError};
use super::events::{self, News, Recorded, StreamEvent};
use super::format_1::Format1;
use super::index::deferred;
use super::records;
use super::snapshots::Manifest;
use super::storage::backend::Order;
use super::storage::database::Database;
use super::storage::encoding::to_json;
use super::storage::location::{Location, Place};
use super::storage::sqlite::Sqlite;
use super::stored_log::{Found, Search, StoredLog};
use super::tokens::{Bearer, TOKEN_CHANGES, Token, TokenTable};
use crate::conversation::Selection;
use crate::limits::LONGEST_NAME;
use crate::log::{Entry, Happening, RuleChange};
use crate::values::{Number, Text};

/// The records of a store: its log, its rules and its tokens. It can be opened while the writer runs.
///
/// Where a call takes a witness, it gives only what that agent may see, in the agent's own numbering.
#[derive(Debug)]
pub struct Archive {
    pub(super) location: Location,
    /// A store of format 1 is left as it is. Its log is read from a temporary copy, made when it is first needed.
    format_1: Option<Format1>,
    log: OnceCell<StoredLog>,
}

/// A reader's place among its events.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StreamPosition {
    witness: Option<Text>,
    /// All the events of the records up to this one have been read.
    record: u64,
    event: u64,
}

impl StreamPosition {
    /// The number of the last event that was read or passed over.
    pub fn event(&self) -> u64 {
        self.event
    }
}

impl Archive {
    /// Opens an existing store.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::at(&Location::new(path.as_ref())?)
    }

    pub(crate) fn at(location: &Location) -> Result<Self> {
        let (format_1, database) = match &location.place {
            Place::File(path) => match Sqlite::open(path)? {
                sqlite if sqlite.format()? < FORMAT => (Some(Format1(sqlite)), None),
                sqlite => (None, Some(Database::new(sqlite))),
            },
            Place::Postgres(_) => (None, Some(location.connect()?)),
        };
        let log = database.map_or_else(OnceCell::new, |database| StoredLog::new(database).into());
        Ok(Self { location: location.clone(), format_1, log })
    }

    /// Opens a store, or creates one whose rules are left for its first writer to choose.
    pub fn open_or_create(path: impl AsRef<Path>) -> Result<Self> {
        let location = Location::new(path.as_ref())?;
        location.create_if_missing().and_then(|()| Self::at(&location))
    }

    pub(super) fn log(&self) -> Result<&StoredLog> {
        if let (None, Some(old)) = (self.log.get(), &self.format_1) {
            _ = self.log.set(old.temporary_copy()?);
        }
        self.log.get().ok_or(StoreError::Foreign)
    }

    /// The version of the file's format. Its first writer brings it up to [`FORMAT`].
    pub fn format(&self) -> u32 {
        if self.format_1.is_some() { 1 } else { FORMAT }
    }

    /// Checks every page, index and row, which takes time in proportion to the file.
    pub fn verify(&self) -> Result<()> {
        verify(self.log()?)
    }

    /// Each set of rules that it has run under. The last is in force.
    pub fn editions(&self) -> Result<Vec<Edition>> {
        editions::all(self.log()?)
    }

    /// How many utterances a witness has said or heard. With no witness, how many there are.
    pub fn seq(&self, witness: Option<&str>) -> Result<u64> {
        let log = self.log()?;
        Ok(log.tally_at(witness, log.last()?)?.seq)
    }

    /// The last of the selected utterances, up to so many, in order.
    pub fn latest(&self, selection: Selection<'_>, most: usize) -> Result<Vec<Recorded>> {
        let step = |event: StreamEvent| if let News::Step(recorded) = event.news { Some(*recorded) } else { None };
        self.last_of(Search::utterances(selection), selection, 0, most, step)
    }

    /// The last of the selected [updates](News::Update) that follow utterance `seq`, up to so many, in order.
    pub fn latest_updates(&self, selection: Selection<'_>, seq: u64, most: usize) -> Result<Vec<StreamEvent>> {
        let update = |event: StreamEvent| matches!(event.news, News::Update(_)).then_some(event);
        self.last_of(Search::events(selection), selection, seq, most, update)
    }

    fn last_of<T>(
        &self,
        search: Search,
        selection: Selection<'_>,
        seq: u64,
        most: usize,
        pick: impl Fn(StreamEvent) -> Option<T>,
    ) -> Result<Vec<T>> {
        let (log, mut picked) = (self.log()?, Vec::new());
        let mut records = log.find(search, 1..=log.last()?, Order::Descending);
        while picked.len() < most
            && let Some(found) = records.next().transpose()?.filter(|found| found.tally.seq >= seq)
        {
            picked.extend(numbered(found, selection).find_map(&pick));
        }
        picked.reverse();
        Ok(picked)
    }

    /// The place just after the event that tells of an utterance, if there has been one of that number.
    pub fn position_after_utterance(&self, witness: Option<&str>, seq: u64) -> Result<Option<StreamPosition>> {
        let (log, last) = (self.log()?, self.log()?.last()?);
        let before = log.last_tally(witness, if seq == 0 { 0 } else { last }, |tally| tally.seq < seq)?;
        let (witness, event) = (witness.map(Text::from), before.event + seq.min(1));
        Ok((seq == 0 || before.record < last).then_some(StreamPosition { witness, record: before.record, event }))
    }

    /// The place just after an event or, with none, after the last so far. There is no place after an event to come.
    pub fn position(&self, witness: Option<&str>, after: Option<u64>) -> Result<Option<StreamPosition>> {
        let log = self.log()?;
        let last = log.tally_at(witness, log.last()?)?;
        let (start, event) = match after {
            None => (last, last.event),
            Some(event) if event > last.event => return Ok(None),
            Some(event) => (log.last_tally(witness, last.record, |tally| tally.event <= event)?, event),
        };
        Ok(Some(StreamPosition { witness: witness.map(Text::from), record: start.record, event }))
    }

    /// About `most` of the events after a place, which it moves on. With none, the reader has caught up.
    pub fn events(
        &self,
        position: &mut StreamPosition,
        conversation: Option<&str>,
        most: usize,
    ) -> Result<Vec<StreamEvent>> {
        let (StreamPosition { witness, record, event }, log) = (position, self.log()?);
        let (selection, last, mut events) =
            (Selection { conversation, witness: witness.as_deref() }, log.last()?, Vec::new());
        for found in log.find(Search::events(selection), *record + 1..=last, Order::Ascending) {
            let found = found?;
            let tally = found.tally;
            events.extend(numbered(found, selection).filter(|it| it.number > *event));
            (*record, *event) = (tally.record, tally.event.max(*event));
            if events.len() >= most {
                return Ok(events);
            }
        }
        *record = last.max(*record);
        Ok(events)
    }

    /// Writes the log as `.jsonl`, starting with its rules.
    pub fn export<E: From<StoreError> + From<io::Error>>(&self, mut out: impl Write) -> Result<(), E> {
        self.each_entry::<E>(|entry| Ok(out.write_all(&to_json(&entry)?).and_then(|()| out.write_all(b"\n"))?))?;
        out.flush()?;
        // Only the snapshot can show that the end of the log is lost. What is left has been written even so.
        let log = self.log()?;
        let snapshot = Manifest::read(&log.lock().database)?;
        Ok(snapshot.check_against(log.last()?)?)
    }

    /// Visits entries that lead to the store's state.
    ///
    /// Timers and overdue replies follow from the others. The clock is moved only where no utterance implies it.
    pub(super) fn each_entry<E: From<StoreError>>(
        &self,
        mut visit: impl FnMut(Entry) -> Result<(), E>,
    ) -> Result<(), E> {
        let (log, last) = (self.log()?, self.log()?.last()?);
        let mut keep_history = editions::later_rules_read_history(log, last)?;
        let (mut implied, mut clock) = (Number::ZERO, Number::ZERO);
        for found in log.find(Search::default(), 1..=last, Order::Ascending) {
            let record = found?.stored.record;
            clock = record.clock;
            let (is_implied, entry) = match record.happening {
                Happening::Utterance { utterance, step, .. } => (step.time >= clock, Entry::Utterance(utterance)),
                Happening::Rules(change) => {
                    (false, Entry::Rules(RuleChange { keep_history: take(&mut keep_history), ..change }))
                }
                Happening::Timer(_) | Happening::Overdue(_) | Happening::Clock => continue,
            };
            if clock > implied && !is_implied {
                visit(Entry::Clock(clock.clone()))?;
            }
            visit(entry)?;
            implied.clone_from(&clock);
        }
        if clock > implied {
            visit(Entry::Clock(clock))?;
        }
        Ok(())
    }

    /// Makes a token, and gives its secret, which cannot be had again. A running service honours it at once.
    pub fn issue_token(&self, bearer: Bearer) -> Result<(Token, String)> {
        if let Bearer::Agent(name) = &bearer
            && name.len() > LONGEST_NAME
            && !self.tokens()?.iter().any(|token| token.bearer == bearer)
            && self.seq(Some(name))? == 0
        {
            return Err(StoreError::NameTooLong(name.len()));
        }
        self.with_tokens(|table| table.issue(bearer))
    }

    /// Revokes the working tokens that `is_chosen` picks, and gives them.
    pub fn revoke_tokens(&self, is_chosen: impl Fn(&Token) -> bool) -> Result<Vec<Token>> {
        let revoke = |all: Vec<Token>| {
            let chosen = all.into_iter().filter(|token| !token.is_revoked && is_chosen(token));
            chosen.map(|token| Token { is_revoked: true, ..token }).collect()
        };
        self.with_tokens(|table| table.update(&revoke))
    }

    /// Every token that was ever issued.
    pub fn tokens(&self) -> Result<Vec<Token>> {
        self.with_tokens(|table| table.all())
    }

    /// Whether a token was ever issued. From then on, the service asks every caller for one.
    pub fn has_tokens(&self) -> Result<bool> {
        self.with_tokens(|table| Ok(!table.is_empty()?))
    }

    /// Whom a secret stands for, unless it is unknown or revoked.
    pub fn bearer(&self, secret: &str) -> Result<Option<Bearer>> {
        let token = self.with_tokens(|table| table.find(secret))?;
        Ok(token.filter(|token| !token.is_revoked).map(|token| token.bearer))
    }

    /// A number that changes whenever a token is issued or revoked.
    pub(crate) fn token_changes(&self) -> Result<u64> {
        self.log()?.lock().database.property(TOKEN_CHANGES)
    }

    fn with_tokens<T>(&self, work: impl FnOnce(&dyn TokenTable) -> Result<T>) -> Result<T> {
        match &self.format_1 {
            Some(old) => work(old),
            None => work(&self.log()?.lock().database),
        }
    }
}

/// Checks every page and row, and the index against the log.
pub(super) fn verify(log: &StoredLog) -> Result<()> {
    let database = &log.lock().database;
    database.reading(|| {
        database.check()?;
        Manifest::read(database)?.check_against(records::last(database)?)?;
        deferred::verify(database)
    })
}

/// A record's events for a reader. An update whose conversation is hidden from the reader is in no conversation.
fn numbered(Found { tally, stored }: Found, selection: Selection<'_>) -> impl Iterator<Item = StreamEvent> + use<> {
    let mut all = events::of(stored.record.happening, selection.witness, tally.seq);
    if selection.conversation.is_some() && matches!(all.first(), Some(News::Update(it)) if it.conversation.is_none()) {
        all.clear();
    }
    let numbers = (tally.event + 1).saturating_sub(all.len() as u64)..;
    numbers.zip(all).map(move |(number, news)| StreamEvent { number, seq: tally.seq, news })
}
