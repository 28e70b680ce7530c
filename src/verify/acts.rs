//! What labels a transition: an utterance or the passing of time, each kept once and known by a number.

use std::fmt;

use foldhash::HashMap;
use serde::{Serialize, Serializer};
use smallvec::SmallVec;

use crate::conversation::{Point, Utterance};
use crate::log::{Entry, Line};
use crate::values::{Number, Text};

/// A run, or the start of one. It displays and serializes as the text of a transcript.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Transcript {
    /// The rules to replay it under: built-in names, or paths as they were given.
    pub rules: Vec<String>,
    /// Its utterances, and the moves of the clock.
    pub entries: Vec<Entry>,
    /// An utterance on which a rule then fails. It displays as a comment, so that the rest can be run and drawn.
    pub failing: Option<Box<Entry>>,
}

impl fmt::Display for Transcript {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.rules.is_empty() {
            writeln!(out, "{}", Line::Rules(self.rules.clone()))?;
        }
        self.entries.iter().try_for_each(|entry| writeln!(out, "{entry}"))?;
        self.failing.iter().try_for_each(|entry| writeln!(out, "% A rule fails on the next utterance:\n% {entry}"))
    }
}

impl Serialize for Transcript {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_str(self)
    }
}

/// Positions in [`Acts::points`].
pub(super) type Points = SmallVec<[u32; 4]>;

/// Agents go by their positions in the scenario.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Act {
    Say { speaker: usize, addressee: usize, points: Points },
    Wait(Number),
}

/// An act, and whether it is beyond a less able agent in the state where it is taken.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Label(u32);

impl Label {
    pub fn is_sophisticated(self) -> bool {
        self.0 & 1 == 1
    }

    /// The act alone, which is what a witness sees.
    pub fn plain(self) -> Self {
        Self(self.0 & !1)
    }
}

#[derive(Debug, Default)]
pub(super) struct Acts {
    pub points: Vec<Point>,
    all: Vec<Act>,
    numbers: HashMap<Act, u32>,
}

impl Acts {
    pub fn label(&mut self, act: Act, is_sophisticated: bool) -> Label {
        let number = *self.numbers.entry(act).or_insert_with_key(|act| {
            self.all.push(act.clone());
            self.all.len() as u32 - 1
        });
        Label(number << 1 | u32::from(is_sophisticated))
    }

    pub fn act(&self, label: Label) -> &Act {
        &self.all[label.0 as usize >> 1]
    }

    pub fn speaker(&self, label: Label) -> Option<usize> {
        if let Act::Say { speaker, .. } = self.act(label) { Some(*speaker) } else { None }
    }

    /// How many messages it is: waiting is none.
    pub fn length(&self, label: Label) -> u32 {
        self.speaker(label).is_some().into()
    }

    pub fn entry(&self, label: Label, agents: &[Text]) -> Entry {
        match self.act(label) {
            Act::Wait(time) => Entry::Clock(time.clone()),
            Act::Say { speaker, addressee, points } => {
                let points = points.iter().map(|&point| self.points[point as usize].clone());
                Entry::Utterance(Utterance::new(agents[*speaker].clone(), agents[*addressee].clone(), points))
            }
        }
    }
}
