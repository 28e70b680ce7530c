//! The commands that verify protocols.

pub mod render;
mod verify;

use anyhow::Result;
use clap::Subcommand;

use crate::cli::output::Verdict;

#[derive(Subcommand)]
pub enum Command {
    Verify(verify::Verify),
}

impl Command {
    pub fn run(self) -> Result<Verdict> {
        match self {
            Self::Verify(command) => command.run(),
        }
    }
}
