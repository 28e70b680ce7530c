//! What happened. State is a function of a log, whose entries are utterances, moves of the clock and changes of rules.
//!
//! An [`Entry`] goes in, by [`Engine::enter`](crate::conversation::Engine::enter). For a store, a [`Recorder`] turns
//! entries into [`Record`]s, one for each step that they led to, and [`Record::replay`] takes such a step again.
//! [`visibility`] cuts a step down to what one agent may see, and [`Comparison`] finds the steps that other rules change.

mod comparison;
pub(crate) mod editions;
mod entering;
mod entry;
pub(crate) mod footprint;
mod json_stream;
mod line;
pub(crate) mod locality;
#[cfg(feature = "store")]
pub(crate) mod open_counts;
#[cfg(feature = "store")]
pub(crate) mod overdue;
mod reader;
#[cfg(feature = "store")]
mod record;
#[cfg(feature = "store")]
mod recorder;
pub(crate) mod replay;
pub(crate) mod timeline;
pub(crate) mod visibility;

pub use comparison::{Comparison, Difference};
pub use entering::{Findings, Outcome};
pub use entry::{Entry, RuleChange};
pub use line::{Expectation, Line, parse_line};
pub use reader::{Format, LineReader, LogError, LogReader};
#[cfg(feature = "store")]
pub(crate) use record::{Happening, Record, ReplayError};
#[cfg(feature = "store")]
pub(crate) use recorder::{Recorder, Unrecorded};
