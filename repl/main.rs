//! The `spondeo` command: the REPL, and one module for each subcommand.

#![warn(clippy::expect_used, clippy::panic, clippy::unwrap_used)]

mod commands;
mod feed;
mod files;
mod findings;
mod options;
mod output;
mod render;
mod shell;
mod situation;

use std::process::ExitCode;

use clap::Parser;

use crate::commands::Command;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Who owes what to whom, whose turn it is, what each may say next, and why.
///
/// With no command, starts the REPL. The exit status is 0 when all is well, 1 for a finding, such as a violation,
/// and 2 when the command could not do its job.
#[derive(Parser)]
#[command(name = "spondeo", version, args_conflicts_with_subcommands = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,

    #[command(flatten)]
    shell: shell::Options,
}

fn main() -> ExitCode {
    let cli = Cli::parse();
    let outcome = match cli.command {
        Some(command) => command.run(),
        None => cli.shell.run(),
    };
    output::exit_code(outcome)
}
