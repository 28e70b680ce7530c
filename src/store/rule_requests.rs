//! Asking a store's writer, which is another process, to change the rules.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::error::{Result, StoreError};
use super::requests::Requests;
use super::storage::database::Database;
use crate::conversation::Error;
use crate::log::RuleChange;
use crate::values::Value;

pub const RULE_CHANGES: Requests<RuleChange, Answer> = Requests::new("asked", "answered", Duration::from_secs(10));
const POLLING_INTERVAL: Duration = Duration::from_millis(20);

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Answer {
    Changed { dropped: Vec<Value> },
    Stranded(Vec<Value>),
    Refused(String),
}

impl From<Result<Vec<Value>>> for Answer {
    fn from(outcome: Result<Vec<Value>>) -> Self {
        match outcome {
            Ok(dropped) => Self::Changed { dropped },
            Err(StoreError::Engine(Error::Stranded(facts))) => Self::Stranded(facts),
            Err(error) => Self::Refused(error.to_string()),
        }
    }
}

/// Asks for a change and waits for the answer, which is the facts that were dropped.
pub fn ask(database: &Database, change: &RuleChange) -> Result<Vec<Value>> {
    let ticket = RULE_CHANGES.ask(database, change)?;
    let wait = || {
        while !ticket.has_expired(database) {
            match RULE_CHANGES.collect(database, ticket)? {
                None => std::thread::sleep(POLLING_INTERVAL),
                answer => return Ok(answer),
            }
        }
        // The writer may be making the change, which takes time in proportion to the state.
        while let Err(error) = RULE_CHANGES.withdraw(database, ticket) {
            if !matches!(error, StoreError::Busy) {
                return RULE_CHANGES.collect(database, ticket)?.map(Some).ok_or(error);
            }
        }
        RULE_CHANGES.collect(database, ticket)
    };
    match wait().map_err(|cause: StoreError| StoreError::Uncertain(cause.into()))? {
        None => Err(StoreError::Unanswered),
        Some(Answer::Changed { dropped }) => Ok(dropped),
        Some(Answer::Stranded(facts)) => Err(Error::Stranded(facts).into()),
        Some(Answer::Refused(cause)) => Err(StoreError::ChangeRefused(cause)),
    }
}
