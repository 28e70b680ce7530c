//! An utterance on its way into a store, and the answer to it.

use serde::{Deserialize, Serialize};

use super::error::{Result, StoreError};
use crate::conversation::{Point, Step, Utterance, Violation};
use crate::log::visibility::{self, Party};
use crate::values::Number;

/// Which utterances to record.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Admission {
    /// Only those in which every point has an effect. A late reply has one.
    #[default]
    Effective,
    /// All, as a replay does.
    All,
}

impl Admission {
    /// Whether an utterance with these violations is recorded.
    pub fn admits(self, violations: &[Violation]) -> bool {
        self == Self::All || violations.iter().all(|violation| violation.stands)
    }
}

/// An utterance whose time may still have to be settled.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Submission {
    /// The utterance. With no time, it is said when it is recorded.
    pub utterance: Utterance,
    /// The indexes of the points whose deadline counts from the utterance's time.
    pub relative: Vec<usize>,
    /// Whether it is recorded in spite of violations.
    pub admission: Admission,
}

impl Submission {
    /// An utterance that is refused whole if one of its points would have no effect.
    pub fn new(utterance: Utterance) -> Self {
        Self { utterance, relative: Vec::new(), admission: Admission::Effective }
    }

    /// The utterance with its time and its deadlines fixed. It is said `now` unless it has a time.
    pub fn settled(&self, now: &Number) -> Result<Utterance> {
        let mut utterance = self.utterance.clone();
        let time = utterance.time.get_or_insert_with(|| now.clone());
        for &index in &self.relative {
            if let Some(Point::Propose { reply_by: Some(by), .. } | Point::Counter { reply_by: Some(by), .. }) =
                utterance.points.get_mut(index)
            {
                *by = time.checked_add(by).map_err(StoreError::Deadline)?;
            }
        }
        Ok(utterance)
    }
}

/// The answer to an utterance that is in the store.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Receipt {
    /// What it did.
    pub step: Step,
    /// Whether it was there already, under the same speaker and id. The step is then the first answer.
    pub is_retry: bool,
    pub(super) speaker_seq: u64,
    pub(super) has_ended_for_speaker: bool,
}

impl Receipt {
    /// The step as the utterance's speaker may see it, in the speaker's own numbering.
    pub fn for_speaker(self, speaker: &str) -> Step {
        let party =
            Party { agent: speaker, is_speaker: true, seq: self.speaker_seq, ended: self.has_ended_for_speaker };
        visibility::step_seen_by(self.step, party)
    }
}
