//! The parts of a running REPL. Each owns its data; a command borrows those that it needs.

use spondeo::View;

use super::backend::Backend;
use super::focus::Focus;
use super::position::Position;
use super::revising::Reviser;
use super::saving::SavedFiles;
use super::tally::Tally;
use crate::cli::screen::Screen;

pub struct Shell {
    pub backend: Backend,
    pub screen: Screen,
    pub focus: Focus,
    pub position: Position,
    pub saved: SavedFiles,
    pub tally: Tally,
    pub has_quit: bool,
}

impl Shell {
    pub fn new(backend: Backend, screen: Screen) -> Self {
        let (focus, position, saved, tally) = Default::default();
        Self { backend, screen, focus, position, saved, tally, has_quit: false }
    }

    /// Reads the engine as the viewer sees it.
    pub fn look<T>(&mut self, read: impl FnOnce(&mut View<'_>) -> T) -> T {
        self.backend.look(self.focus.viewer.clone(), read)
    }

    /// What changes the rules, unless they are a store's.
    pub fn reviser(&mut self) -> anyhow::Result<Reviser<'_>> {
        Ok(Reviser::new(self.backend.session()?, &mut self.screen))
    }
}
