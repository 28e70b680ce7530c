//! The three things that can happen.

use std::fmt;

use serde::ser::SerializeMap;
use serde::{Deserialize, Serialize, Serializer};

use crate::analysis::{Loader, RuleFile, Rules};
use crate::conversation::{Stranded, Utterance, vocabulary};
use crate::syntax::Diagnostics;
use crate::values::{Date, Number};

/// One entry of a log. It serializes as a line of a `.jsonl` log, and displays as a line of a transcript.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Entry {
    /// Something said.
    Utterance(Utterance),
    /// The clock moves to this time.
    Clock(Number),
    /// Other rules come into force.
    Rules(RuleChange),
}

/// Rules that come into force, with their whole text, so that a log needs no other file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RuleChange {
    /// The text of each file, imports included.
    #[serde(rename = "rules")]
    pub files: Vec<RuleFile>,
    /// What becomes of state that these rules have no relation for.
    #[serde(default, skip_serializing_if = "is_default")]
    pub stranded: Stranded,
    /// Whether later rules of the same log read history in their steps, so that a replay has to keep it from the start.
    #[serde(default, skip_serializing_if = "is_default")]
    pub keep_history: bool,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl RuleChange {
    /// A change to these rules.
    pub fn new(rules: &Rules, stranded: Stranded) -> Self {
        Self { files: rules.files(), stranded, keep_history: false }
    }

    /// The rules, from this text alone. No import is looked for on disk or among the built-ins.
    pub fn load(&self) -> Result<Rules, Diagnostics> {
        self.files.iter().fold(Loader::new(), Loader::add_saved).finish()
    }

    /// Whether the steps of these rules read history.
    pub(crate) fn reads_history(&self) -> Result<bool, Diagnostics> {
        Ok(vocabulary::history_read_by_steps(&self.load()?.0).next().is_some())
    }
}

impl Serialize for Entry {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Utterance(utterance) => utterance.serialize(out),
            Self::Rules(change) => change.serialize(out),
            Self::Clock(time) => {
                let mut map = out.serialize_map(Some(1))?;
                map.serialize_entry("time", time)?;
                map.end()
            }
        }
    }
}

impl fmt::Display for Entry {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Utterance(utterance) => utterance.fmt(out),
            Self::Clock(time) => write!(out, "time {}", Date(time)),
            // Nobody types the whole text of some rules, so a transcript has it as a log does.
            Self::Rules(change) => out.write_str(&serde_json::to_string(change).map_err(|_| fmt::Error)?),
        }
    }
}
