//! Rows of bytes on disk. Nothing here knows what an utterance is.
//!
//! [`backend`] is all that a store needs of a database, and [`sqlite`] and [`postgres`] provide it. A [`location`] says
//! which. [`database`] adds checksums and transactions on top of either.

pub mod backend;
pub mod clock;
pub mod database;
pub mod encoding;
pub mod files;
pub mod location;
pub mod postgres;
pub mod sqlite;
