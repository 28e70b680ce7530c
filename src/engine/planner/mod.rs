//! Compiles rules and queries to plans, each when it is first needed.
//!
//! [`entries`] and [`batches`] say what to compile for each way of entering a rule. [`compiler`] turns that into
//! operations: [`ordering`] picks the next condition, [`scans`] the way to reach its rows, and [`patterns`] how its
//! terms are matched or built. [`factors`] finds the parts of a body that can be solved apart, and [`calls`] what a
//! recursive rule asks of itself. A plan depends on the program alone, never on the rows, so [`cache`] keeps it for good.

mod anchors;
mod batches;
mod cache;
mod calls;
mod compiler;
mod entries;
mod factors;
mod materialization;
mod ordering;
mod patterns;
mod scans;
mod schema;

pub(super) use anchors::Anchor;
pub(super) use cache::Planner;
pub(super) use compiler::{Purpose, Request};
pub(super) use materialization::Materialization;
