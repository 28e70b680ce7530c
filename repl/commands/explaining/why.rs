//! `spondeo why` and `spondeo why-not`. Each answers the other's question when that is the one that applies.

use std::io::Write;

use anyhow::{Result, bail};
use clap::Args;
use spondeo::explain::Depth;
use spondeo::internal::Question;

use crate::cli::output::{self, Verdict};
use crate::cli::situation::Situation;

#[derive(Args)]
pub struct Why {
    /// A goal such as 'turn(C, bob)', the number of an utterance in the log, or an utterance to suppose after it,
    /// such as 'bob -> alice: accept add(bob, alice, pay(100))'
    question: String,

    #[command(flatten)]
    situation: Situation,

    /// Explain only this point of the utterance, counted from 0
    #[arg(long, value_name = "INDEX")]
    point: Option<usize>,

    /// Explain from only what this agent may see, with utterances numbered as it knows them
    #[arg(long = "as", value_name = "AGENT")]
    agent: Option<String>,

    /// Also show this many levels of the proof
    #[arg(long, short, value_name = "LEVELS", default_value_t = 0)]
    depth: usize,

    /// Also show the whole proof
    #[arg(long, conflicts_with = "depth")]
    full: bool,

    /// Print the explanation and its proof as one JSON object
    #[arg(long)]
    json: bool,
}

impl Why {
    pub fn run(self) -> Result<Verdict> {
        let (question, mut prepared) = (self.question.parse()?, self.situation.prepare()?);
        if let Question::Goal(goal) = &question {
            prepared.expect_goal(goal)?;
            if self.point.is_some() {
                bail!("`--point` picks a point of an utterance, and the question is a goal");
            }
        }
        let mut engine = prepared.replay_with_history()?;
        let mut view = match self.agent {
            Some(agent) => engine.seen_by(agent),
            None => engine.view(),
        };
        let depth = if self.full { Depth::FULL } else { Depth(self.depth) };
        let explanation = match question {
            Question::Goal(goal) => view.why(&goal, depth),
            Question::Said(number) => view.why_not_said(number, self.point, depth),
            Question::Supposed(utterance) => view.why_not_say(&utterance, self.point, depth),
        }?;
        let mut out = output::plain_stdout();
        if self.json {
            output::write_json(&mut out, &explanation)?;
        } else {
            write!(out, "{explanation}")?;
        }
        out.flush()?;
        Ok(Verdict::Fine)
    }
}
