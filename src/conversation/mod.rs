//! Utterances in; changes, violations, turns and answers out. This is the face of the library.
//!
//! An [`Engine`] is the data. The other files each give it one job: a step ([`stepping`], [`report`]), the order of
//! timers ([`timers`], [`applying`]), undoing ([`transaction`]), new rules ([`rule_change`]), and reading ([`view`]).

mod advice;
pub(crate) mod advising;
mod answers;
mod anticipation;
mod applying;
mod audience;
mod engine;
mod error;
mod fork;
mod handle;
mod held;
mod hindsight;
mod history;
mod history_source;
mod in_memory;
mod installing;
pub(crate) mod json;
pub(crate) mod lateness;
mod matching;
mod moves;
mod notice;
mod operation;
mod past;
mod position;
mod redelivery;
mod report;
mod resolving;
mod rule_change;
mod runtime;
mod snapshot;
#[cfg(feature = "store")]
mod snapshot_changes;
pub(crate) mod spelling;
mod step;
mod stepping;
mod template;
mod timers;
mod transaction;
pub(crate) mod transcript;
mod utterance;
mod view;
pub(crate) mod vocabulary;

pub use advice::Advice;
pub use answers::{Answer, Answers, Query};
pub use audience::Audience;
pub use engine::Engine;
pub use error::Error;
pub use handle::{Handle, HandleError};
pub use held::Held;
pub use history::{Dropped, History, HistoryError, HistoryRow, Retention, RowHistory, RowSelection, Said, Selection};
pub use in_memory::InMemory;
pub use moves::{Duty, Moves};
pub use notice::{Development, Notice};
pub use operation::{Operation, Verb};
pub(crate) use position::Alarm;
pub use rule_change::Stranded;
pub(crate) use snapshot::counterpart;
pub use snapshot::{Snapshot, State};
#[cfg(feature = "store")]
pub(crate) use snapshot_changes::{ChangeTracker, SnapshotChanges};
pub(crate) use step::Effects;
pub use step::{Change, Commitment, Delivery, Step, Update, Violation};
pub(crate) use stepping::{OpenStep, Trigger};
#[cfg(feature = "service")]
pub(crate) use template::Draft;
pub use template::{FillError, Move};
pub(crate) use timers::Due;
pub use transaction::{Mark, Transaction};
pub use utterance::{MAIN, Point, Utterance};
pub use view::{Filter, Obligation, Overdue, Proposal, Turn, View};
