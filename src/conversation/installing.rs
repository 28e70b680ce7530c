//! Putting an engine straight into another state, for a search that goes from state to state without steps between.

use super::engine::Engine;
use crate::engine::Machine;
use crate::values::Number;

impl Engine {
    /// Lets `edit` insert and remove rows of state and of `now`, and sets the clock to the time that it gives, if any.
    ///
    /// The clock may go back. No timer fires, and those whose time is not after the clock count as having fired.
    pub(crate) fn install(&mut self, edit: impl FnOnce(&mut Machine) -> Option<Number>) {
        let mut engine = self.transaction();
        if let Some(clock) = edit(&mut engine.machine) {
            engine.position.clock = clock;
        }
        engine.commit();
    }
}
