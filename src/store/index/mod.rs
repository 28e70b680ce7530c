//! Finding records by key, without making each commit write a page for each of its keys.
//!
//! Records are indexed a batch at a time, with one row of postings for each key that the batch has. The property
//! `indexed` says how far that has got, and every connection keeps the postings of the records after it in memory.

pub mod cursor;
pub mod deferred;
pub mod keys;
pub mod postings;
