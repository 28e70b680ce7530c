//! Rows of bytes on disk. Nothing here knows what an utterance is.
//!
//! [`backend`] is all that a store needs of a database, and [`sqlite`] provides it. [`database`] adds checksums and
//! transactions on top of any backend.

pub mod backend;
pub mod database;
pub mod encoding;
pub mod files;
pub mod sqlite;
