//! The subcommands.

pub mod authoring;
mod completions;
mod due;
pub mod explaining;
mod lower;
mod moves;
mod query;
mod run;
#[cfg(feature = "service")]
mod serving;
pub mod verifying;
pub mod what_if;

use anyhow::Result;
use clap::Subcommand;

use crate::cli::lsp::Lsp;
use crate::cli::output::Verdict;
use crate::cli::screen::Screen;

#[derive(Subcommand)]
pub enum Command {
    Run(run::Run),
    Query(query::Query),
    Moves(moves::Moves),
    Due(due::Due),
    WhatIf(what_if::WhatIf),
    #[command(flatten)]
    Explaining(explaining::Command),
    #[command(flatten)]
    Authoring(authoring::Command),
    Lsp(Lsp),
    Lower(lower::Lower),
    #[command(flatten)]
    Verifying(verifying::Command),
    #[cfg(feature = "service")]
    #[command(flatten)]
    Serving(serving::Command),
    Completions(completions::Completions),
}

impl Command {
    /// `whole` describes the command line that this is part of.
    pub fn run(self, whole: fn() -> clap::Command) -> Result<Verdict> {
        match self {
            Self::Run(command) => command.run(),
            Self::Query(command) => command.run(),
            Self::Moves(command) => command.run(),
            Self::Due(command) => command.run(),
            Self::WhatIf(command) => Screen::run(|screen| command.run(screen)),
            Self::Lsp(command) => command.run(),
            Self::Lower(command) => command.run(),
            Self::Explaining(command) => command.run(),
            Self::Authoring(command) => command.run(),
            Self::Verifying(command) => command.run(),
            #[cfg(feature = "service")]
            Self::Serving(command) => command.run(),
            Self::Completions(command) => command.run(whole()),
        }
    }
}
