//! Finding records by key, without making each commit pay for it.
//!
//! A commit appends one row for each record and touches no index. Later a whole batch of records is indexed at once,
//! with one row of postings for each key that the batch has. The property `indexed` says how far that has got, and
//! every connection keeps the postings of the records after it in memory.

pub mod cursor;
pub mod deferred;
pub mod keys;
pub mod postings;
