//! The commands that explain and draw.

mod diagram;
mod why;

use anyhow::Result;
use clap::Subcommand;

use crate::cli::output::Verdict;

#[derive(Subcommand)]
pub enum Command {
    /// Prove a fact, down to the utterances and facts that it rests on
    Why(why::Why),
    /// Say why a fact does not hold, or why a point of an utterance had no effect
    WhyNot(why::Why),
    /// Draw a conversation or an activity, as SVG or Mermaid
    Diagram(diagram::Diagram),
}

impl Command {
    pub fn run(self) -> Result<Verdict> {
        match self {
            Self::Why(command) | Self::WhyNot(command) => command.run(),
            Self::Diagram(command) => command.run(),
        }
    }
}
