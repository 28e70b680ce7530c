//! Where rows are: tables and their indexes, and what is kept beside them.
//!
//! Nothing here runs a rule. A table of state or of a view retains the values of its rows.

pub(super) mod audience_index;
pub(super) mod database;
pub(super) mod events;
pub(super) mod history;
pub(super) mod index;
pub(super) mod origin;
mod sorted_list;
pub(super) mod table;
pub(super) mod timers;
pub(super) mod totals;
pub(super) mod undo;
