//! The commands that verify protocols.

pub mod render;
mod verify;

use anyhow::Result;
use clap::Subcommand;

pub use self::verify::Verify;
use crate::cli::output::Verdict;
use crate::cli::screen::Screen;

#[derive(Subcommand)]
pub enum Command {
    Verify(Verify),
}

impl Command {
    pub fn run(self) -> Result<Verdict> {
        match self {
            Self::Verify(command) => Screen::run(|screen| command.run(screen)),
        }
    }
}
