//! What a move of the clock has made overdue, for a REPL to show.

use super::error::Error;
use super::view::{Overdue, View};
use super::vocabulary::{self, LASTING};

/// Starts to note the replies that become overdue in a view.
pub fn watch_overdue(view: &mut View<'_>) -> Result<(), Error> {
    let relation = vocabulary::find(view.engine().program(), "overdue", 4, LASTING);
    relation.map_or(Ok(()), |relation| view.evaluate(|machine| machine.watch(relation)))
}

/// Those that have become so since [`watch_overdue`] was called for the same view, sorted.
pub fn newly_overdue(view: &mut View<'_>) -> Result<Vec<Overdue>, Error> {
    let rows = view.evaluate(|machine| machine.gained())?;
    Ok(rows.into_iter().filter_map(|row| row.try_into().ok()).map(Overdue::from_row).collect())
}
