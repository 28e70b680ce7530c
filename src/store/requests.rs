//! Asking a store's writer, which is another process, to change the rules.
//!
//! The request is a row, so only someone who can write to the store can make one. The writer replaces it with its
//! answer in the transaction that makes the change. A request that is not answered in time is withdrawn, and one whose
//! maker was killed expires, so no change is made long after it was asked for.

use std::ops::ControlFlow;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::error::{Result, StoreError};
use super::storage::backend::{ALL, LAST, Order, Table};
use super::storage::database::Database;
use super::storage::encoding::decode;
use crate::conversation::Error;
use crate::log::RuleChange;
use crate::values::Value;

const ASKED: &[u8] = b"asked";
const ANSWERED: &[u8] = b"answered";
const LIFETIME: Duration = Duration::from_secs(10);
const POLLING_INTERVAL: Duration = Duration::from_millis(20);

#[derive(Debug, Serialize, Deserialize)]
pub struct Request {
    number: u64,
    pub change: RuleChange,
    expires: SystemTime,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Answer {
    Changed { dropped: Vec<Value> },
    Stranded(Vec<Value>),
    Refused(String),
}

/// Asks for a change and waits for the answer, which is the facts that were dropped.
pub fn ask(database: &Database, change: RuleChange) -> Result<Vec<Value>> {
    let number = getrandom::u64().map_err(StoreError::failed)? & LAST;
    let request = Request { number, change, expires: SystemTime::now() + LIFETIME };
    database.writing(|| database.put_value(Table::Requests, ASKED, number, &request))?;
    let answer = || database.value::<Answer>(Table::Requests, ANSWERED, number);
    while !request.has_expired() && answer()?.is_none() {
        std::thread::sleep(POLLING_INTERVAL);
    }
    let withdraw = || {
        let answer = answer()?;
        [ASKED, ANSWERED].into_iter().try_for_each(|key| database.delete(Table::Requests, key, number..=number))?;
        Ok(answer)
    };
    loop {
        return match database.writing(withdraw).or_else(|error| answer()?.map(Some).ok_or(error)) {
            // The writer may be making the change, which takes time in proportion to the state.
            Err(StoreError::Busy) => continue,
            Err(error) => Err(error),
            Ok(None) => Err(StoreError::Unanswered),
            Ok(Some(Answer::Changed { dropped })) => Ok(dropped),
            Ok(Some(Answer::Stranded(facts))) => Err(Error::Stranded(facts).into()),
            Ok(Some(Answer::Refused(cause))) => Err(StoreError::ChangeRefused(cause)),
        };
    }
}

/// The requests that await an answer, oldest first.
pub fn waiting(database: &Database) -> Result<Vec<Request>> {
    let mut all = Vec::<Request>::new();
    database.range(Table::Requests, ASKED, ALL, Order::Ascending, &mut |row| {
        all.push(decode(row.value)?);
        Ok(ControlFlow::Continue(()))
    })?;
    all.sort_by_key(|request| request.expires);
    Ok(all)
}

impl Request {
    pub fn has_expired(&self) -> bool {
        SystemTime::now() >= self.expires
    }

    pub fn answer(self, database: &Database, outcome: Result<Vec<Value>>) -> Result<()> {
        let answer = match outcome {
            Ok(dropped) => Answer::Changed { dropped },
            Err(StoreError::Engine(Error::Stranded(facts))) => Answer::Stranded(facts),
            Err(error) => Answer::Refused(error.to_string()),
        };
        database.delete(Table::Requests, ASKED, self.number..=self.number)?;
        database.put_value(Table::Requests, ANSWERED, self.number, &answer)
    }
}
