//! The `spondeo` command: the REPL, and one module for each subcommand.

mod commands;
mod csv;
mod feed;
mod files;
mod findings;
mod lsp;
mod options;
mod output;
mod printer;
pub mod render;
mod screen;
mod shell;
mod situation;

use std::ffi::OsString;

use clap::{CommandFactory, Parser};

use self::commands::Command;
pub use self::commands::verifying::render::report as render_report;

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

/// Runs the command, whose own name is the first argument, and gives its exit status.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let cli = Cli::parse_from(arguments);
    let outcome = match cli.command {
        Some(command) => command.run(Cli::command),
        None => cli.shell.run(),
    };
    output::exit_code(outcome)
}
