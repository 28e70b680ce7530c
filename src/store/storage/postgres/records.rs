//! Telling whether the database still has records that it once had.

use std::ops::RangeInclusive;
use std::sync::{Mutex, PoisonError};

use crate::store::error::{Result, StoreError};
use crate::store::storage::backend::Row;

/// Some records in a row, known by a checksum.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Records {
    pub numbers: RangeInclusive<u64>,
    sum: u32,
}

impl Records {
    pub fn with(earlier: Option<Self>, row: Row<'_>) -> Self {
        let (first, sum) = earlier.map_or((row.number, 0), |it| (*it.numbers.start(), it.sum));
        let mut sum = crc32fast::Hasher::new_with_initial(sum);
        // A row ends with a CRC of itself, so a CRC of the whole would say little more than its length.
        sum.update(&row.value[row.value.len().saturating_sub(4)..]);
        Self { numbers: first..=row.number, sum: sum.finalize() }
    }
}

/// The last record that any connection of this process has read or committed. `Err` once it has been found missing.
#[derive(Debug)]
pub struct Newest(Mutex<Result<Option<Records>, ()>>);

impl Newest {
    pub fn new() -> Self {
        Self(Ok(None).into())
    }

    pub fn get(&self) -> Result<Option<Records>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).clone().map_err(|()| StoreError::Rewound)
    }

    pub fn note(&self, seen: Records) {
        if let Ok(newest) = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner)
            && newest.as_ref().is_none_or(|it| it.numbers.end() < seen.numbers.end())
        {
            *newest = Some(seen);
        }
    }

    /// Notes whether the database still has it. If not, every copy of the state in this process may be wrong.
    pub fn confirm(&self, is_there: bool) -> Result<()> {
        if !is_there {
            *self.0.lock().unwrap_or_else(PoisonError::into_inner) = Err(());
        }
        self.get().map(drop)
    }
}
