//! Conversations that outlive the process, in one SQLite file or in PostgreSQL.
//!
//! A store holds a log of records, which is the truth, and two things derived from it: an index, and a snapshot that
//! spares replaying the log. A [`Store`] is its one writer. Any number of archives and replicas read it meanwhile.
//!
//! ```
//! use spondeo::store::Store;
//! use spondeo::{Limits, Utterance};
//!
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("spondeo.db");
//! let proposal: Utterance = "alice -> bob: propose add(bob, alice, get_time)".parse()?;
//! let mut store = Store::open(&path, None, Limits::default())?;
//! store.apply(&proposal)?;
//! drop(store);
//!
//! let mut store = Store::open(&path, None, Limits::default())?;
//! let turns = store.explore(|engine| engine.query("turn(main, Agent)"))?;
//! assert_eq!(turns.to_string(), "Agent = bob\n");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

// Some of what is here is called only by the service.
#![cfg_attr(not(feature = "service"), allow(dead_code))]

pub(crate) mod archive;
pub(crate) mod audit;
mod copying;
pub(crate) mod editions;
pub(crate) mod error;
pub(crate) mod events;
mod format_1;
pub(crate) mod group;
mod history;
pub(crate) mod import;
mod index;
pub(crate) mod lists;
mod maintenance;
mod opening;
mod precedents;
mod records;
pub(crate) mod replica;
mod requests;
mod rule_requests;
mod snapshots;
mod standby;
mod storage;
mod stored_log;
mod submission;
pub(crate) mod tokens;
pub(crate) mod wall_clock;
mod writer;

pub use error::StoreError;
#[cfg(feature = "service")]
pub(crate) use events::Listeners;
pub use storage::location::store_name;
pub use submission::{Admission, Receipt, Submission};
pub use writer::Store;
#[cfg(feature = "service")]
pub(crate) use {
    archive::{Archive, StreamPosition},
    events::{News, Recorded, StreamEvent},
    group::Group,
    replica::Replica,
    requests::{Requests, Ticket},
    standby::Standby,
    storage::clock::WallClock,
    storage::encoding::to_json,
    storage::location::Location,
    storage::postgres::notices::{Notice, Notices},
    tokens::Bearer,
};
