//! What help, completion and the interpreter know of a command.

use anyhow::Result;

use crate::cli::shell::state::Shell;

pub struct Command {
    pub name: &'static str,
    /// Its arguments, as help shows them.
    pub usage: &'static str,
    pub argument: Argument,
    pub summary: &'static str,
    /// Arguments that show it in use.
    pub examples: &'static [&'static str],
    pub run: fn(&mut Shell, &str) -> Result<()>,
}

/// What Tab completes after a command.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Argument {
    Nothing,
    Agent,
    Conversation,
    File,
    Command,
    /// A goal, an utterance or a statement.
    Text,
}
