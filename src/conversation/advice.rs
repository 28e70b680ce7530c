//! One piece of advice, as an agent gets it.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::utterance::Utterance;
use crate::values::{Escaped, Text};

/// One piece of advice gives no more messages than this, and no more remedies.
pub(super) const MOST_LISTED: usize = 5;
/// A message is cut to this many bytes, since it may quote what another agent wrote.
const LONGEST_MESSAGE: usize = 1000;
const FAILED: &str = "advice_failed";

/// A reason not to say a point or, among a move's suggestions, a reason to say it. It never refuses anything.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "service", derive(schemars::JsonSchema))]
pub struct Advice {
    /// The index of the point, from 0.
    pub point: usize,
    /// What kind of advice it is. `advice_failed` says that the rules of advice met an error.
    pub code: Text,
    /// The reason, in words.
    pub message: String,
    /// What the agent could say to remove the reason, such as the withdrawal of an older offer.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub remedies: Vec<Utterance>,
}

impl fmt::Display for Advice {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} (point {}): {}", Escaped(&self.code), self.point, Escaped(&self.message))
    }
}

impl Advice {
    pub(crate) fn is_failure(&self) -> bool {
        self.code == FAILED
    }

    pub(super) fn failure(cause: impl fmt::Display) -> Self {
        let message = format!("no advice could be worked out: {cause}");
        Self { point: 0, code: FAILED.into(), message, remedies: Vec::new() }
    }

    /// One piece for all the messages that a point has under one code.
    pub(super) fn new(point: usize, code: Text, messages: &[Text]) -> Self {
        let shortened = |message: &Text| match message.floor_char_boundary(LONGEST_MESSAGE) {
            end if end < message.len() => format!("{}...", &message[..end]),
            _ => message.to_string(),
        };
        let more = (messages.len() > MOST_LISTED).then(|| format!("and {} more", messages.len() - MOST_LISTED));
        let message = messages.iter().take(MOST_LISTED).map(shortened).chain(more).collect::<Vec<_>>().join("; ");
        Self { point, code, message, remedies: Vec::new() }
    }
}
