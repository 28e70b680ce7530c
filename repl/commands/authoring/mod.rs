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

#[derive(Subcommand)]
pub enum Command {
    Check(Check),
    Test(Test),
    Fmt(Fmt),
}

impl Command {
    pub fn run(self) -> Result<Verdict> {
        match self {
            Self::Check(command) => command.run(),
            Self::Test(command) => command.run(),
            Self::Fmt(command) => command.run(),
        }
    }
}
