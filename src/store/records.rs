//! The rows of the log. Each holds one [`Record`], and is never changed.

use std::ops::{ControlFlow, RangeInclusive};

use serde::{Deserialize, Serialize};

use super::error::{Result, StoreError};
use super::events;
use super::index::postings::Tally;
use super::storage::backend::{ALL, Order, Row, Table};
use super::storage::database::Database;
use super::storage::encoding::{compress, decompress, from_json, to_json};
use crate::log::{Happening, Record};

/// A record's weight stands for the work of reading it. It is the length of its JSON, and this much more.
const LEAST_WEIGHT: usize = 256;

#[derive(Debug, Serialize, Deserialize)]
pub struct StoredRecord {
    /// How many utterances there have been, this record's included.
    pub seq: u64,
    /// How many events there have been for a reader of everything, this record's included.
    pub event: u64,
    pub record: Record,
    /// Whether it comes from format 1, where the rules in force need not be those that gave its step.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_unchecked: bool,
}

impl StoredRecord {
    /// Numbers a record that follows the one with the given tally.
    pub fn after(last: Tally, record: Record) -> Self {
        let seq = last.seq + u64::from(matches!(record.happening, Happening::Utterance { .. }));
        Self { seq, event: last.event + events::count(&record.happening, None), record, is_unchecked: false }
    }

    pub fn tally(&self, number: u64) -> Tally {
        Tally { record: number, seq: self.seq, event: self.event }
    }

    /// What it is, for an error to name.
    pub fn description(&self) -> String {
        match self.record.happening {
            Happening::Utterance { .. } => format!("utterance {}", self.seq),
            Happening::Rules(_) => format!("the change of rules after utterance {}", self.seq),
            _ => format!("the step at time {} after utterance {}", self.record.clock, self.seq),
        }
    }

    /// Writes it, and gives its weight.
    pub fn write(&self, database: &Database, number: u64) -> Result<usize> {
        let json = to_json(self)?;
        database.put(Table::Records, Row { key: &[], number, value: &compress(&json) })?;
        Ok(LEAST_WEIGHT + json.len())
    }
}

/// The number of the last record, or 0.
pub fn last(database: &Database) -> Result<u64> {
    Ok(database.first(Table::Records, &[], ALL, Order::Descending, |row| Ok(row.number))?.unwrap_or(0))
}

/// Visits records, each with its number and its weight, until `visit` breaks. One that is missing is damage.
pub fn each(
    database: &Database,
    mut numbers: RangeInclusive<u64>,
    order: Order,
    mut visit: impl FnMut(u64, StoredRecord, usize) -> ControlFlow<()>,
) -> Result<()> {
    let missing = |number| StoreError::damaged(format_args!("record {number} of its log is missing"));
    let (all, mut flow) = (numbers.clone(), ControlFlow::Continue(()));
    let mut expect = || if order == Order::Ascending { numbers.next() } else { numbers.next_back() };
    database.range(Table::Records, &[], all, order, &mut |row| {
        expect().filter(|number| *number != row.number).map_or(Ok(()), |number| Err(missing(number)))?;
        let json = decompress(row.value)?;
        flow = visit(row.number, from_json(&json)?, LEAST_WEIGHT + json.len());
        Ok(flow)
    })?;
    expect().filter(|_| flow.is_continue()).map_or(Ok(()), |number| Err(missing(number)))
}
