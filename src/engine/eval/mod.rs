//! Runs plans: one at a time, for many rows at once, to a fixpoint, or for one goal of a recursive view.

mod batched;
mod calls;
pub(super) mod compute;
pub(super) mod context;
pub(super) mod cursor;
pub(super) mod evaluator;
pub(super) mod fixpoint;
mod products;
mod scans;
pub(super) mod tabling;
