//! Compiles rules and queries to plans, each when it is first needed.
//!
//! [`entries`] and [`batches`] say what to compile for each way of entering a rule. [`compiler`] turns that into
//! operations: [`ordering`] picks the next condition, [`scans`] the way to reach its rows, and [`patterns`] how its
//! terms are matched or built. A plan depends on the program alone, never on the rows, so [`cache`] keeps it for good.

mod batches;
mod cache;
mod compiler;
mod entries;
mod materialization;
mod ordering;
mod patterns;
mod scans;
mod schema;

pub(super) use cache::Planner;
pub(super) use compiler::{Purpose, Request};
pub(super) use materialization::Materialization;
