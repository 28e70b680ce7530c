//! Runs plans: one at a time, for many rows at once, or to a fixpoint.

mod batched;
pub(super) mod compute;
pub(super) mod context;
pub(super) mod cursor;
pub(super) mod evaluator;
pub(super) mod fixpoint;
