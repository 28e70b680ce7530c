//! `spondeo query`

use std::io::{IsTerminal, Write};

use anyhow::Result;
use clap::Args;

use crate::cli::output::{self, Verdict};
use crate::cli::situation::Situation;
use crate::cli::{csv, render};

/// Answer a goal, such as 'turn(C, Agent)'
#[derive(Args)]
pub struct Query {
    /// One or more conditions, as in the body of a rule
    goal: String,

    #[command(flatten)]
    situation: Situation,

    /// Answer from only what this agent may see
    #[arg(long = "as", value_name = "AGENT")]
    agent: Option<String>,

    /// Print one JSON object of bindings for each answer
    #[arg(long)]
    json: bool,

    /// Print the answers as CSV, under a header of the variables
    #[arg(long, conflicts_with = "json")]
    csv: bool,

    /// Afterwards, list on standard error the work done by each rule and the plan chosen for it
    #[arg(long)]
    profile: bool,
}

impl Query {
    pub fn run(self) -> Result<Verdict> {
        let mut prepared = self.situation.prepare()?;
        prepared.expect_goal(&self.goal)?;
        prepared.is_profiled = self.profile;
        let mut engine = prepared.replay()?;
        let query = spondeo::Query::new(engine.rules(), &self.goal)?;
        let answers = match &self.agent {
            Some(agent) => engine.seen_by(agent).ask(&query),
            None => engine.view().ask(&query),
        };
        if self.profile {
            render::profile(&mut anstream::stderr(), engine.profile())?;
        }
        let (answers, mut out) = (answers?, output::plain_stdout());
        if self.json {
            answers.iter().try_for_each(|answer| output::write_json(&mut out, &answer))?;
        } else if self.csv {
            csv::write(&mut out, &answers, std::io::stdout().is_terminal())?;
        } else {
            write!(out, "{answers}")?;
        }
        out.flush()?;
        // The process is about to end, and freeing a large state row by row would only delay that.
        std::mem::forget(engine);
        Ok(Verdict::Fine)
    }
}
