//! The commands that work on a store.

mod backup;
mod change_rules;
mod export;
mod import;
mod inspect;
mod mcp;
mod moving;
mod repair_clock;
mod serve;
mod store_file;
mod token;

use anyhow::Result;
use clap::Subcommand;

use crate::cli::output::Verdict;

#[derive(Subcommand)]
pub enum Command {
    Serve(serve::Serve),
    Mcp(mcp::Mcp),
    /// Issue, list and revoke the tokens that callers of the service need
    #[command(subcommand)]
    Token(token::Command),
    Export(export::Export),
    Import(import::Import),
    ChangeRules(change_rules::ChangeRules),
    Inspect(inspect::Inspect),
    Backup(backup::Backup),
    Move(moving::Move),
    RepairClock(repair_clock::RepairClock),
}

impl Command {
    pub fn run(self) -> Result<Verdict> {
        match self {
            Self::Serve(command) => command.run(),
            Self::Mcp(command) => command.run(),
            Self::Token(command) => command.run(),
            Self::Export(command) => command.run(),
            Self::Import(command) => command.run(),
            Self::ChangeRules(command) => command.run(),
            Self::Inspect(command) => command.run(),
            Self::Backup(command) => command.run(),
            Self::Move(command) => command.run(),
            Self::RepairClock(command) => command.run(),
        }
    }
}
