//! `spondeo what-if`

use anyhow::{Result, bail};
use clap::Args;
use spondeo::{Entry, Line, LogReader};

use crate::cli::findings::{FindingCount, is_repeat};
use crate::cli::output::Verdict;
use crate::cli::render;
use crate::cli::screen::Screen;
use crate::cli::situation::Situation;

/// Try utterances and moves of the clock after a log, and show what they would do
#[derive(Args)]
pub struct WhatIf {
    /// Lines of a transcript, such as 'bob -> alice: accept add(bob, alice, get_time)' or 'time 30', or of a JSON log
    #[arg(required = true, value_name = "UTTERANCE")]
    lines: Vec<String>,

    #[command(flatten)]
    situation: Situation,

    /// Print one JSON object for each utterance and for each timer that did something
    #[arg(long)]
    json: bool,
}

impl WhatIf {
    pub fn run(self, screen: &mut Screen) -> Result<Verdict> {
        screen.use_json_if(self.json)?;
        let text = self.lines.join("\n");
        let reader = LogReader::new("<utterances>", text.as_bytes()).limits(self.situation.rules.limits()).lines();
        let lines = reader.collect::<Result<Vec<_>, _>>()?;
        let mut engine = self.situation.prepare()?.replay_with_history()?;
        let mut found = FindingCount::default();
        for (_, line) in lines {
            let entry = match line {
                Line::Conversation(_) => continue,
                line => supposed(line)?,
            };
            let (before, outcomes) = (engine.seq(), engine.enter_with_advice(&entry)?);
            let is_repeat = is_repeat(&entry, before, engine.seq());
            found.add(&outcomes);
            render::outcomes(screen, &entry, &outcomes, is_repeat, false)?;
        }
        Ok(Verdict::finding_if(found.has_any()))
    }
}

/// The entry, if the line is one that can be supposed.
pub fn supposed(line: Line) -> Result<Entry> {
    match line {
        Line::Entry(Entry::Rules(_)) => {
            bail!("a change of rules cannot be supposed: give an utterance or a `time` line")
        }
        Line::Entry(entry) => Ok(entry),
        other => bail!("`{other}` is not an utterance"),
    }
}
