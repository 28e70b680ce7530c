//! A step: the host gives events, rules derive more against the unchanged state, and then all effects apply at once.

mod effects;
mod schedule;
mod shortcut;
mod shortcut_compiler;

pub(super) use effects::PendingEffects;
pub(crate) use effects::RowChange;
pub(super) use schedule::Schedule;
pub(crate) use schedule::Wanted;
