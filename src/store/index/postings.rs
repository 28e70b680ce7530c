//! A posting says that a record has some key. This is how a run of one key's postings is written as a row.
//!
//! Each posting is three LEB128 numbers: how far its record, its `seq` and its `event` are past those of the posting
//! before it. The first posting starts from the row's number and from zero counts.

use crate::store::error::{Result, StoreError};
use crate::store::storage::backend::Row;

/// A record's number, and how many utterances and events one reader has had up to and including that record.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Tally {
    pub record: u64,
    pub seq: u64,
    pub event: u64,
}

impl Tally {
    /// The same record, with the other's counts added.
    pub fn plus(self, other: Self) -> Self {
        Self { seq: self.seq + other.seq, event: self.event + other.event, ..self }
    }

    /// The same record, with the counts of an earlier tally taken off.
    pub fn minus(self, earlier: Self) -> Self {
        Self { seq: self.seq.saturating_sub(earlier.seq), event: self.event.saturating_sub(earlier.event), ..self }
    }
}

/// Writes postings as the value of the row that is numbered `first`.
pub fn write(first: u64, postings: impl Iterator<Item = Tally>) -> Vec<u8> {
    let (mut bytes, mut last) = (Vec::new(), Tally { record: first, ..Tally::default() });
    for posting in postings {
        for mut number in [posting.record - last.record, posting.seq - last.seq, posting.event - last.event] {
            while number >= 0x80 {
                bytes.push(number as u8 | 0x80);
                number >>= 7;
            }
            bytes.push(number as u8);
        }
        last = posting;
    }
    bytes
}

pub fn read(row: Row<'_>) -> Result<Vec<Tally>> {
    let mut numbers = (row.value.split_inclusive(|byte| byte & 0x80 == 0))
        .map(|digits| digits.iter().rfold(0, |number: u64, digit| number << 7 | u64::from(digit & 0x7f)));
    let (mut postings, mut last) = (Vec::new(), Tally { record: row.number, ..Tally::default() });
    while let Some(record) = numbers.next() {
        let (seq, event) =
            numbers.next().zip(numbers.next()).ok_or_else(|| StoreError::damaged("its index is cut short"))?;
        last = Tally { record: last.record + record, seq, event }.plus(last);
        postings.push(last);
    }
    Ok(postings)
}
