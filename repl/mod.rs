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

use clap::error::ContextValue;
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
    let cli = Cli::try_parse_from(arguments).unwrap_or_else(|error| without_urls(error).exit());
    let outcome = match cli.command {
        Some(command) => command.run(Cli::command),
        None => cli.shell.run(),
    };
    output::exit_code(outcome)
}

/// A store's URL that is given in the wrong place would be quoted with its password.
fn without_urls(mut error: clap::Error) -> clap::Error {
    let has_url = |value: &ContextValue| {
        let text = value.to_string();
        text.contains(":/") && !text.starts_with("http") || text.contains("password=")
    };
    let quoted: Vec<_> = error.context().filter(|(_, value)| has_url(value)).map(|(kind, _)| kind).collect();
    quoted.into_iter().for_each(|kind| _ = error.insert(kind, ContextValue::String("<URL>".into())));
    error
}
