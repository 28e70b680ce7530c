//! `spondeo diagram`.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::{Args, ValueEnum, ValueHint};
use serde::Serialize;
use spondeo::internal::{ActivityInfo, Name};
use spondeo::{Rules, Text, View};

use crate::cli::options::RuleOptions;
use crate::cli::output::{self, Verdict};
use crate::cli::situation::Situation;

/// How many names an error lists to choose from.
const MOST_LISTED: usize = 10;

#[derive(Args)]
pub struct Diagram {
    /// A .jsonl log or .conv transcript whose conversation to draw; - is standard input. With none, draws an activity
    #[arg(value_hint = ValueHint::FilePath)]
    log: Option<PathBuf>,

    #[command(flatten)]
    rules: RuleOptions,

    /// The conversation, if the log has more than one
    #[arg(long, short, value_name = "NAME", requires = "log")]
    conversation: Option<Text>,

    /// Draw only what this agent may see, with utterances numbered as it knows them
    #[arg(long = "as", value_name = "AGENT", requires = "log")]
    agent: Option<Text>,

    /// Start at the utterance with this number
    #[arg(long, value_name = "NUMBER", requires = "log")]
    from: Option<u64>,

    /// Stop after the utterance with this number
    #[arg(long, value_name = "NUMBER", requires = "log")]
    to: Option<u64>,

    /// The activity, if the rules have more than one [default: the one that no other uses]
    #[arg(long, value_name = "NAME", conflicts_with = "log")]
    activity: Option<String>,

    /// How to write the picture
    #[arg(long, short, value_enum, default_value_t = Format::Svg)]
    format: Format,

    /// Print what would be drawn as one JSON object
    #[arg(long, conflicts_with = "format")]
    json: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Svg,
    Mermaid,
}

impl Diagram {
    pub fn run(self) -> Result<Verdict> {
        let prepared = Situation { log: self.log.clone(), rules: self.rules.clone() }.prepare()?;
        if self.log.is_none() {
            let activity = self.activity(&prepared.rules)?;
            return self.write(activity, ActivityInfo::svg, ActivityInfo::mermaid);
        }
        let mut engine = prepared.replay_with_history()?;
        let mut view = match &self.agent {
            Some(agent) => engine.seen_by(agent.clone()),
            None => engine.view(),
        };
        let conversation = self.conversation(&mut view)?;
        let sequence = view.diagram_of(&conversation, self.from.unwrap_or(1)..=self.to.unwrap_or(u64::MAX))?;
        self.write(&sequence, |it| it.svg(), |it| it.mermaid())
    }

    fn conversation(&self, view: &mut View<'_>) -> Result<Text> {
        if let Some(named) = &self.conversation {
            return Ok(named.clone());
        }
        let all: BTreeSet<_> = view.history(None)?.into_iter().map(|said| said.utterance.conversation).collect();
        match (all.first(), &self.agent) {
            (Some(only), _) if all.len() == 1 => Ok(only.clone()),
            (Some(_), _) => {
                bail!("there are {} conversations: choose with `--conversation` among {}", all.len(), listed(&all))
            }
            (None, Some(agent)) => bail!("{} said and heard nothing in this log", Name(agent)),
            (None, None) => bail!("the log has no utterances to draw"),
        }
    }

    fn activity<'a>(&self, rules: &'a Rules) -> Result<&'a ActivityInfo> {
        let all = rules.activities();
        let is_wanted = |it: &&ActivityInfo| self.activity.as_ref().map_or(it.is_outermost, |name| it.name == *name);
        let names = listed(all.iter().map(|activity| &activity.name));
        match (all.iter().filter(is_wanted).collect::<Vec<_>>().as_slice(), &self.activity) {
            ([only], _) => Ok(only),
            _ if all.is_empty() => {
                bail!("nothing to draw: name a log, or with `--rules` a file that declares an activity")
            }
            (_, Some(name)) => bail!("there is no activity {}: choose among {names}", Name(name)),
            (_, None) => bail!("there are {} activities: choose with `--activity` among {names}", all.len()),
        }
    }

    fn write<T: Serialize>(&self, subject: &T, svg: fn(&T) -> String, mermaid: fn(&T) -> String) -> Result<Verdict> {
        let mut out = output::plain_stdout();
        match self.format {
            _ if self.json => output::write_json(&mut out, subject)?,
            Format::Svg => out.write_all(svg(subject).as_bytes())?,
            Format::Mermaid => out.write_all(mermaid(subject).as_bytes())?,
        }
        out.flush()?;
        Ok(Verdict::Fine)
    }
}

fn listed(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut names = names.into_iter();
    let shown: Vec<_> = names.by_ref().take(MOST_LISTED).map(|name| Name(name.as_ref()).to_string()).collect();
    shown.join(", ") + if names.next().is_some() { " and more" } else { "" }
}
