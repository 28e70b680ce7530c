//! A step: the host gives events, rules derive more against the unchanged state, and then all effects apply at once.
//!
//! The [`task`]s of a step can always be run one by one, as plans. But steps whose events have one shape take the same
//! way through the rules whatever their values are. So the [`recorder`] writes that way down as a short list of
//! [`instruction`]s, and a [`tree`] of such lists takes later steps without looking at a rule.

mod effects;
mod instruction;
mod recorder;
mod schedule;
mod symbols;
mod task;
mod tree;

pub(super) use effects::PendingEffects;
pub(crate) use effects::RowChange;
pub(super) use schedule::Schedule;
pub(crate) use schedule::Wanted;
