//! Reading a store of format 1, and turning it into the present format.
//!
//! Format 1 judged its whole log under its last rules. So those rules become the first record, and the steps, which
//! stay as they were answered, are marked as not to be checked on replay. Numbers are derived as for any other record,
//! and compared with those that format 1 stored, so a store that would be renumbered is refused as damaged.

use std::collections::HashMap;

use rusqlite::types::ValueRef;
use rusqlite::{Params, Row, params, params_from_iter};
use serde::de::DeserializeOwned;

use super::editions::{Edition, FORMAT_1_EDITIONS};
use super::error::{Result, StoreError};
use super::index::keys::{self, Key};
use super::index::postings::Tally;
use super::records::StoredRecord;
use super::snapshots;
use super::storage::backend::Backend;
use super::storage::database::Database;
use super::storage::encoding::from_json;
use super::storage::sqlite::Sqlite;
use super::stored_log::StoredLog;
use super::tokens::{Bearer, Token, TokenTable};
use super::wall_clock::{self, Served};
use crate::conversation::{Snapshot, Stranded, Utterance};
use crate::log::{Happening, Record, RuleChange};

const TABLES: [&str; 8] = ["rules", "log", "witnessed", "recent", "conversations", "ids", "snapshot", "tokens"];

/// A connection to a store of format 1.
#[derive(Debug)]
pub struct Format1(pub Sqlite);

impl Format1 {
    /// A copy in the present format, which is deleted when it is dropped. The store itself is only read.
    pub fn temporary_copy(&self) -> Result<StoredLog> {
        let log = StoredLog::new(Database::new(Sqlite::temporary()?));
        log.lock().database.begin()?;
        let outcome = self.copy_into(&log);
        log.lock().database.end(outcome)?;
        Ok(log)
    }

    /// Changes the format in one transaction of `writer`, a second connection. It is committed only if `check` agrees.
    pub fn migrate(self, writer: Sqlite, check: impl FnOnce(&StoredLog) -> Result<()>) -> Result<()> {
        // This connection goes on seeing the old tables, and the writer's lock keeps them from changing.
        writer.begin_writing()?;
        writer.run("PRAGMA secure_delete = OFF")?;
        TABLES.iter().try_for_each(|table| writer.run(&format!("DROP TABLE {table}")))?;
        writer.create_tables()?;
        let log = StoredLog::new(Database::in_transaction(writer));
        let outcome = self.copy_into(&log).and_then(|()| check(&log));
        log.lock().database.end(outcome)?;
        // The store is whole whether or not there is room to give back the space that the old tables took.
        _ = self.0.run("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)");
        Ok(())
    }

    fn copy_into(&self, log: &StoredLog) -> Result<()> {
        self.0.begin_reading()?;
        let outcome = self.0.check().and_then(|()| self.copy_tables(log));
        self.0.rollback();
        outcome
    }

    fn copy_tables(&self, log: &StoredLog) -> Result<()> {
        let tokens = self.all()?;
        log.lock().database.update(&|_| tokens.clone())?;
        let mut editions = Vec::new();
        self.each("SELECT * FROM rules ORDER BY edition", [], |row| {
            editions.push(Edition { number: row.get(0)?, after_seq: row.get(1)?, files: json_at(row, 2)? });
            Ok(())
        })?;
        let Some(Edition { files, .. }) = editions.last().cloned() else {
            let is_unused = self.number("SELECT count(*) FROM log")? == 0;
            return is_unused.then_some(()).ok_or_else(|| StoreError::damaged("its rules are missing"));
        };
        let happening = Happening::Rules(RuleChange { files, stranded: Stranded::Refuse, keep_history: false });
        let rules =
            StoredRecord::after(Tally::default(), Record { clock: Default::default(), happening, rows: Vec::new() });
        log.lock().append(&rules)?;
        let (last, has_unix_times) = self.copy_log(log)?;

        let log = &mut *log.lock();
        log.write_index()?;
        log.database.set_property(FORMAT_1_EDITIONS, &editions)?;
        // Format 1 does not say which clock it was served on. Only a simulation has utterances and no present-day time.
        if has_unix_times || last.seq == 0 {
            Served { ever_on_wall_clock: true, last_on_wall_clock: false }.write(&log.database)?;
        }
        let (mut entry, mut json) = (None, Vec::new());
        self.each("SELECT * FROM snapshot ORDER BY part", [], |row| {
            entry = Some(row.get::<_, u64>(1)?);
            json.extend_from_slice(row.get_ref(2)?.as_bytes().map_err(StoreError::damaged)?);
            Ok(())
        })?;
        let witnessed =
            "SELECT max((SELECT coalesce(max(entry), 0) FROM witnessed), coalesce(max(entry), 0)) FROM recent";
        if self.number(witnessed)?.max(entry.unwrap_or(0)) >= last.record {
            return Err(StoreError::damaged("the end of its log is missing"));
        }
        let Some(entry) = entry else { return Ok(()) };
        snapshots::save(&log.database, entry + 1, &from_json::<Snapshot>(&json)?, &|write| write())
    }

    /// Gives the last tally, and whether the clock ever showed a Unix time of our age.
    fn copy_log(&self, log: &StoredLog) -> Result<(Tally, bool)> {
        let (mut last, mut has_unix_times) = (Tally { record: 1, ..Tally::default() }, false);
        let (mut agents, now) = (HashMap::<Key, Tally>::new(), wall_clock::now(&self.0.clock()));
        self.each("SELECT * FROM log ORDER BY entry", [], |row| {
            let entry: u64 = row.get(0)?;
            let mut witnesses = Vec::new();
            let mut witness = |agent: &str| {
                self.witness(agent, entry)
                    .inspect(|(tally, _)| witnesses.push((Key::agent(agent), *tally)))
                    .map(|it| it.1)
            };
            let happening = match row.get_ref(4)?.as_str().map_err(StoreError::damaged)? {
                "utterance" => {
                    let utterance: Utterance = json_at(row, 8)?;
                    let ended = [witness(&utterance.speaker)?, witness(&utterance.addressee)?];
                    Happening::Utterance { utterance, step: json_at(row, 9)?, ended, others: None }
                }
                "overdue" => Happening::Overdue(json_at(row, 8)?),
                _ => Happening::Clock,
            };
            let record = Record { clock: json_at(row, 3)?, happening, rows: Vec::new() };
            has_unix_times |= wall_clock::could_be_stamp(&record.clock, &now);
            let stored = StoredRecord { is_unchecked: true, ..StoredRecord::after(last, record) };
            last = stored.tally(last.record + 1);
            for (key, counts) in keys::of(&stored, last.record).filter(|(key, _)| key.has_counts()) {
                let tally = agents.entry(key).or_default();
                *tally = counts.plus(*tally);
            }
            let is_same = |(key, tally): &(Key, Tally)| agents.get(key) == Some(tally);
            if last != tally_at(row, 0)? || !witnesses.iter().all(is_same) {
                return Err(StoreError::damaged(format_args!("its log is out of order at entry {entry}")));
            }
            let log = &mut *log.lock();
            log.append(&stored)?;
            log.write_due_index().map(drop)
        })?;
        Ok((last, has_unix_times))
    }

    /// An agent's tally at an entry, and whether the conversation had then ended for all that the agent knew.
    fn witness(&self, agent: &str, entry: u64) -> Result<(Tally, bool)> {
        let sql = "SELECT * FROM witnessed WHERE agent = ?1 AND entry = ?2
                   UNION ALL SELECT * FROM recent WHERE agent = ?1 AND entry = ?2";
        let mut found = None;
        self.each(sql, params![agent, entry], |row| {
            found = Some((tally_at(row, 1)?, row.get(4)?));
            Ok(())
        })?;
        found.ok_or_else(|| StoreError::damaged("an utterance has lost one of its witnesses"))
    }

    /// Visits whole rows, each of which ends with the checksum of its other columns.
    fn each(&self, sql: &str, parameters: impl Params, mut visit: impl FnMut(&Row<'_>) -> Result<()>) -> Result<()> {
        let mut statement = self.0.connection.prepare_cached(sql)?;
        let last = statement.column_count() - 1;
        let mut rows = statement.query(parameters)?;
        while let Some(row) = rows.next()? {
            if row.get_ref(last)? != checksum((0..last).filter_map(|column| row.get_ref(column).ok())) {
                return Err(StoreError::damaged("a row does not match its checksum"));
            }
            visit(row)?;
        }
        Ok(())
    }

    fn number(&self, sql: &str) -> Result<u64> {
        Ok(self.0.connection.query_row(sql, [], |row| row.get(0))?)
    }
}

impl TokenTable for Format1 {
    fn all(&self) -> Result<Vec<Token>> {
        let mut all = Vec::new();
        self.each("SELECT * FROM tokens ORDER BY number", [], |row| {
            let bearer = row.get::<_, Option<String>>(2)?.map_or(Bearer::Auditor, |agent| Bearer::Agent(agent.into()));
            all.push(Token { number: row.get(0)?, hash: row.get(1)?, bearer, is_revoked: row.get(3)? });
            Ok(())
        })?;
        Ok(all)
    }

    fn update(&self, change: &dyn Fn(Vec<Token>) -> Vec<Token>) -> Result<Vec<Token>> {
        let save = |Token { number, bearer, is_revoked, hash }: &Token| {
            let agent = if let Bearer::Agent(agent) = bearer { Some(agent.as_str()) } else { None };
            let [number, is_revoked] = [number.cast_signed(), (*is_revoked).into()].map(ValueRef::Integer);
            let values = [number, hash[..].into(), agent.into(), is_revoked];
            let row = params_from_iter(values.into_iter().chain([checksum(values.into_iter())]));
            self.0.connection.execute("REPLACE INTO tokens VALUES (?, ?, ?, ?, ?)", row).map(drop)
        };
        self.0.begin_writing()?;
        let outcome = self.all().map(change).and_then(|changed| {
            changed.iter().try_for_each(save)?;
            self.0.commit().map(|()| changed)
        });
        outcome.inspect_err(|_| self.0.rollback())
    }
}

/// Reads `entry`, `seq` and `event`. An entry's record is one further on, because the rules come first.
fn tally_at(row: &Row<'_>, start: usize) -> Result<Tally> {
    Ok(Tally { record: row.get::<_, u64>(start)? + 1, seq: row.get(start + 1)?, event: row.get(start + 2)? })
}

fn json_at<T: DeserializeOwned>(row: &Row<'_>, column: usize) -> Result<T> {
    from_json(row.get_ref(column)?.as_bytes().map_err(StoreError::damaged)?)
}

fn checksum<'a>(values: impl Iterator<Item = ValueRef<'a>>) -> ValueRef<'static> {
    let mut sum = crc32fast::Hasher::new();
    let mut add = |tag: u8, bytes: &[u8]| {
        sum.update(&[tag]);
        sum.update(&(bytes.len() as u64).to_le_bytes());
        sum.update(bytes);
    };
    for value in values {
        match value {
            ValueRef::Null => add(b'n', &[]),
            ValueRef::Integer(whole) => add(b'i', &whole.to_le_bytes()),
            ValueRef::Real(real) => add(b'r', &real.to_le_bytes()),
            ValueRef::Text(bytes) => add(b't', bytes),
            ValueRef::Blob(bytes) => add(b'b', bytes),
        }
    }
    ValueRef::Integer(sum.finalize().into())
}
