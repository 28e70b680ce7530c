//! The rules and the log that a command asks about.
//!
//! The rules are those of `--rules` if it is given, and then every change of rules in the log is passed over.
//! Otherwise they are those that the log carries or names, or else the default.

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, ValueHint};
use spondeo::{Dropped, Engine, InMemory, Limits, Query, Rules};

use crate::cli::feed::Feed;
use crate::cli::options::RuleOptions;
use crate::cli::output;
use crate::cli::render::counted;

/// Rules, and the log that brings an engine to the state that a command asks about.
#[derive(Args, Clone, Debug)]
pub struct Situation {
    /// Replay this .jsonl log or .conv transcript first; - is standard input
    #[arg(long, short, value_name = "LOG", value_hint = ValueHint::FilePath)]
    pub log: Option<PathBuf>,

    #[command(flatten)]
    pub rules: RuleOptions,
}

/// A [`Situation`] whose first rules are loaded, so that a goal can be checked before a long replay.
pub struct Prepared {
    pub rules: Rules,
    /// Whether to keep history, for the command's question or for later rules in the log.
    pub keeps_history: bool,
    /// Whether to count the work of the rules that are in force at the end.
    pub is_profiled: bool,
    limits: Limits,
    are_rules_carried: bool,
    feed: Option<Feed>,
}

impl Situation {
    pub fn prepare(&self) -> Result<Prepared> {
        let limits = self.rules.limits();
        let feed = self.log.as_ref().map(|log| Feed::open(log, limits, self.rules.are_given())).transpose()?;
        let carried = feed.as_ref().and_then(Feed::carried_rules);
        let rules = match carried {
            Some(change) => change.load()?,
            None => self.rules.load(feed.as_ref().map_or(&[], Feed::named_rules))?,
        };
        let (keeps_history, are_rules_carried) = (carried.is_some_and(|it| it.keep_history), carried.is_some());
        Ok(Prepared { rules, keeps_history, is_profiled: false, limits, are_rules_carried, feed })
    }
}

impl Prepared {
    /// Checks a goal, and keeps the history that it needs. Rules that a log carries may change, so those must wait.
    pub fn expect_goal(&mut self, goal: &str) -> Result<()> {
        self.keeps_history |= self.are_rules_carried || Query::new(&self.rules, goal)?.reads_history();
        Ok(())
    }

    /// An engine at the start of the log, and the log.
    pub fn start(mut self) -> Result<(Engine, Option<Feed>)> {
        let mut engine = match self.keeps_history {
            true => Engine::with(&self.rules, self.limits, InMemory::default()),
            false => Engine::with(&self.rules, self.limits, Dropped),
        }?;
        if self.is_profiled {
            engine.start_profile();
            self.feed.iter_mut().for_each(Feed::keep_profiling);
        }
        Ok((engine, self.feed))
    }

    /// An engine at the end of the log.
    pub fn replay(self) -> Result<Engine> {
        let (mut engine, feed) = self.start()?;
        let failures = feed.map(|feed| feed.replay_quietly(&mut engine)).transpose()?.map_or(0, |it| it.failures);
        if failures > 0 {
            let timers = counted(failures, "timer", "timers");
            output::note(format_args!("warning: {timers} failed in the log; `spondeo run` shows why"));
        }
        Ok(engine)
    }

    /// The same, with all of history.
    pub fn replay_with_history(self) -> Result<Engine> {
        Self { keeps_history: true, ..self }.replay()
    }
}
