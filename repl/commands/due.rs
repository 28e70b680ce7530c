//! `spondeo due`

use std::io::Write;

use anyhow::Result;
use clap::Args;
use spondeo::Filter;

use crate::cli::output::{self, Verdict};
use crate::cli::render;
use crate::cli::situation::Situation;

/// List the commitments and replies that have a due time, soonest first, with status, terms and handle
#[derive(Args)]
pub struct Due {
    /// Only what is shared with this agent
    agent: Option<String>,

    #[command(flatten)]
    situation: Situation,

    /// Only in this conversation
    #[arg(long, short, value_name = "NAME")]
    conversation: Option<String>,

    /// Print one JSON object for each
    #[arg(long)]
    json: bool,
}

impl Due {
    pub fn run(self) -> Result<Verdict> {
        let mut engine = self.situation.prepare()?.replay()?;
        let mut view = match self.agent {
            Some(agent) => engine.seen_by(agent),
            None => engine.view(),
        };
        let mut out = output::report(self.json);
        for held in view.due(Filter { conversation: self.conversation.as_deref(), agent: None })? {
            if self.json {
                output::write_json(&mut out, &held)?;
            } else {
                writeln!(out, "due{}: {}", render::located(&held.commitment.conversation), render::held(&held))?;
            }
        }
        out.flush()?;
        Ok(Verdict::Fine)
    }
}
