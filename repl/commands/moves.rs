//! `spondeo moves`

use std::io::Write;

use anyhow::Result;
use clap::Args;

use crate::cli::output::{self, Verdict};
use crate::cli::render;
use crate::cli::situation::Situation;

/// List what an agent must say, and what it may say
#[derive(Args)]
pub struct Moves {
    /// The agent
    agent: String,

    #[command(flatten)]
    situation: Situation,

    /// Only in this conversation
    #[arg(long, short, value_name = "NAME")]
    conversation: Option<String>,

    /// Print one JSON object, with the lists `must` and `may`
    #[arg(long)]
    json: bool,
}

impl Moves {
    pub fn run(self) -> Result<Verdict> {
        let mut engine = self.situation.prepare()?.replay_with_history()?;
        let mut moves = engine.view().moves(&self.agent, self.conversation.as_deref())?;
        engine.view().advise(moves.all_mut())?;
        let mut out = output::report(self.json);
        if self.json {
            output::write_json(&mut out, &moves)?;
        } else {
            render::moves(&mut out, &self.agent, &moves, engine.clock())?;
        }
        out.flush()?;
        Ok(Verdict::Fine)
    }
}
