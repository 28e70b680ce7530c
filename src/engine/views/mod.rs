//! The views that are kept in tables.
//!
//! Reading a view may call for its table to be filled, and filling it runs plans that read other views. That does not
//! go round in a circle, because tables are filled and brought up to date lowest stratum first. So there are two
//! answers to an evaluator that comes to a view:
//!
//! - [`KeptViews`] answers a step or a query, and first does whatever work the table needs.
//! - [`status::Statuses`] answers the plans that do that work. Their inputs are ready, or can be read on demand, so it
//!   only reports.

mod crossings;
mod kept;
mod maintain;
mod status;
mod watch;

pub(super) use kept::{KeptViews, Patience};
pub(super) use status::Status;
pub(super) use watch::Watch;
