//! The commands for authors of rule files.

mod check;
mod fmt;
mod test;

use anyhow::Result;
use clap::Subcommand;

pub use self::check::{Check, show as show_checked};
pub use self::fmt::Fmt;
pub use self::test::Test;
use crate::cli::output::Verdict;
use crate::cli::screen::Screen;

#[derive(Subcommand)]
pub enum Command {
    Check(Check),
    Test(Test),
    Fmt(Fmt),
}

impl Command {
    pub fn run(self) -> Result<Verdict> {
        Screen::run(|screen| match self {
            Self::Check(command) => command.run(screen),
            Self::Test(command) => command.run(screen),
            Self::Fmt(command) => command.run(screen),
        })
    }
}
