//! What a step did.

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize, Serializer};

use super::advice::Advice;
use super::audience::Audience;
use super::handle::Handle;
use super::notice::Notice;
use super::spelling::{SpeltAction, abbreviation};
use super::utterance::Utterance;
use crate::values::{Escaped, Name, Number, Text, Value};

/// A social commitment.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "service", derive(schemars::JsonSchema))]
pub struct Commitment {
    /// The conversation that holds it.
    pub conversation: Text,
    /// Who owes.
    pub debtor: Text,
    /// Who is owed.
    pub creditor: Text,
    /// What is owed.
    pub action: Value,
    /// The agents who share it, sorted.
    pub among: Vec<Text>,
}

impl Commitment {
    /// Reads a row of `commitment`.
    pub(crate) fn from_row([conversation, among, debtor, creditor, action]: [Value; 5]) -> Self {
        let among = among.as_list().unwrap_or(std::slice::from_ref(&among)).iter().map(Value::to_plain_text).collect();
        let [conversation, debtor, creditor] = [conversation, debtor, creditor].map(Value::into_plain_text);
        Self { conversation, debtor, creditor, action, among }
    }

    /// The proposal that it is a commitment to reply to, if it is one.
    #[inline]
    pub(super) fn awaited(&self) -> Option<&Value> {
        if let Some(("reply", [operation])) = self.action.as_compound() { Some(operation) } else { None }
    }

    /// For a commitment to reply, the handle of the proposal.
    pub fn proposal_handle(&self) -> Option<Handle> {
        self.awaited().map(|operation| Handle::of_proposal((&self.conversation, &self.among), operation))
    }

    #[inline]
    fn abbreviation(&self) -> Option<Handle> {
        abbreviation((&self.conversation, &self.among), self.awaited()?)
    }

    /// Displays it with the handle in place of a list, or an `add` on terms, that it is a commitment to reply to.
    pub(super) fn briefly(&self) -> impl fmt::Display {
        fmt::from_fn(move |out| match self.abbreviation() {
            Some(handle) => {
                write!(out, "{}", Self { action: Value::compound("reply", [handle.into()]), ..self.clone() })
            }
            None => write!(out, "{self}"),
        })
    }
}

impl fmt::Display for Commitment {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} owes {} {}", Name(&self.debtor), Name(&self.creditor), SpeltAction(&self.action))?;
        match self.among.as_slice() {
            [a, b] if [a, b] == [&self.debtor, &self.creditor] || [b, a] == [&self.debtor, &self.creditor] => Ok(()),
            among => {
                crate::values::write_separated(out, [", as agreed by ", " and ", ""], among.iter().map(|it| Name(it)))
            }
        }
    }
}

/// A commitment that a step added or deleted.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "service", derive(schemars::JsonSchema), schemars(with = "ChangeFields<'static>"))]
pub struct Change {
    /// The commitment.
    pub commitment: Commitment,
    /// The policies that caused it. A rule with no label goes by its file and line.
    pub by: Vec<Text>,
}

/// A commitment that a step added or deleted.
#[derive(Serialize)]
#[cfg_attr(feature = "service", derive(schemars::JsonSchema), schemars(rename = "Change"))]
struct ChangeFields<'a> {
    #[serde(flatten)]
    commitment: &'a Commitment,
    /// The policies that caused it. A rule with no label goes by its file and line.
    by: &'a [Text],
    /// For a commitment to reply to a list or to an `add` on terms: the handle of that proposal.
    #[serde(skip_serializing_if = "Option::is_none")]
    handle: Option<Handle>,
}

impl Serialize for Change {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let Self { commitment, by } = self;
        ChangeFields { commitment, by, handle: commitment.abbreviation() }.serialize(out)
    }
}

impl fmt::Display for Change {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.commitment.briefly().fmt(out)
    }
}

/// Something wrong with one point.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "service", derive(schemars::JsonSchema))]
pub struct Violation {
    /// The index of the point, from 0.
    pub point: usize,
    /// What kind of violation it is.
    pub code: Text,
    /// What is wrong, in words.
    pub message: String,
    /// Whether the point took effect all the same, as a late reply does.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub stands: bool,
}

impl Violation {
    /// Cuts the messages of one step to their share of its room, since each may quote the same long value.
    pub(super) fn shorten(violations: &mut [Self]) {
        const ROOM: usize = 64 << 10;
        const LEAST_SHARE: usize = 256;
        let share = (ROOM / violations.len().max(1)).max(LEAST_SHARE);
        for Self { message, .. } in violations.iter_mut().filter(|violation| violation.message.len() > share) {
            *message = format!("{}...", &message[..message.floor_char_boundary(share - 3)]);
        }
    }
}

impl fmt::Display for Violation {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} (point {}): {}", Escaped(&self.code), self.point, Escaped(&self.message))
    }
}

/// The net effect of one utterance.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "service", derive(schemars::JsonSchema))]
pub struct Step {
    /// Its number, from 1, among the utterances that the reader may see.
    pub seq: u64,
    /// The utterance's conversation.
    pub conversation: Text,
    /// The utterance's time.
    pub time: Number,
    /// The commitments added.
    pub added: Vec<Change>,
    /// The commitments deleted.
    pub deleted: Vec<Change>,
    /// Under `deals`: changes of status, incidents and outcomes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notices: Vec<Notice>,
    /// What was wrong with it.
    pub violations: Vec<Violation>,
    /// In a what-if or a dry run: the reasons not to say it, from what the speaker knows.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub advice: Vec<Advice>,
    /// Those of the speaker and the addressee who are now expected to speak to the other.
    pub turn: Vec<Text>,
    /// Whether the conversation now holds no conversational commitment that the reader may see.
    pub ended: bool,
}

/// An utterance that has an `id`, as it first arrived.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Delivery {
    /// The utterance.
    pub utterance: Utterance,
    /// What it did.
    pub step: Step,
}

impl Delivery {
    /// Whether an utterance is this one again. All its fields must be the same, but it may leave out its time.
    pub(crate) fn is_repeated_by(&self, again: &Utterance) -> bool {
        let time = again.time.as_ref().unwrap_or(&self.step.time);
        let is_same = |again: Utterance| Utterance { time: self.utterance.time.clone(), ..again } == self.utterance;
        *time == self.step.time && again.resolved_as_in(&self.utterance).is_some_and(|it| is_same(it.into_owned()))
    }
}

/// What a timer's step did, or what an utterance between others changed of an agent's view. It has no number.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "service", derive(schemars::JsonSchema))]
pub struct Update {
    /// The timer's event, such as `falls_due(main, bob, 10)`. An agent gets it only if it may see the timer's row.
    pub timer: Option<Value>,
    /// The conversation. A timer has one if its state has a column named `Conversation`.
    pub conversation: Option<Text>,
    /// The clock.
    pub time: Number,
    /// The commitments added.
    pub added: Vec<Change>,
    /// The commitments deleted.
    pub deleted: Vec<Change>,
    /// Under `deals`: changes of status, incidents and outcomes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notices: Vec<Notice>,
    /// The other facts of state and history that were added, sorted.
    pub gained: Vec<Value>,
    /// The other facts of state that were deleted, sorted.
    pub lost: Vec<Value>,
    /// Those who may see some of this, and are now expected to speak in the conversation.
    pub turn: Vec<Text>,
    /// Why the timer's step failed, and so changed nothing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

impl Update {
    /// Its timer, for people: a timer of `deals` in the words of a deal, and any other as its event.
    pub fn occasion(&self) -> Option<String> {
        let timer = self.timer.as_ref()?;
        let in_words = || {
            let (name, [_, _, debt, _]) = timer.as_compound()? else { return None };
            let ("debt", [debtor, creditor, action]) = debt.as_compound()? else { return None };
            let owed = format!("{action}, which {debtor} owes {creditor},");
            match name {
                "due_time" => Some(format!("{owed} falls due")),
                "hold_ends" => Some(format!("{owed} is past its due time and no longer claimed")),
                "accepted_by_silence" => Some(format!("the claim of {owed} is accepted by silence")),
                _ => None,
            }
        };
        Some(in_words().unwrap_or_else(|| timer.to_string()))
    }
}

/// An [`Update`], with who may see each part of it. A commitment names those itself.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Effects {
    pub update: Update,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timer_seen_by: Option<Audience>,
    /// One for each fact that was gained.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub gained_seen_by: Vec<Audience>,
    /// One for each fact that was lost.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub lost_seen_by: Vec<Audience>,
}

impl Effects {
    pub(super) fn nothing(time: Number, conversation: Option<Text>) -> Self {
        Self { update: Update { time, conversation, ..Update::default() }, ..Self::default() }
    }

    /// The audience of each fact that changed, and of the timer if its step failed.
    fn audiences(&self) -> impl Iterator<Item = &Audience> {
        let failed = self.timer_seen_by.iter().filter(|_| self.update.error.is_some());
        self.gained_seen_by.iter().chain(&self.lost_seen_by).chain(failed)
    }

    /// Whether every agent may see some of it.
    pub fn is_public(&self) -> bool {
        self.audiences().any(|audience| *audience == Audience::Everyone)
    }

    /// The agents who may see some of it because it names them.
    pub fn named_agents(&self) -> BTreeSet<Text> {
        let sharers = self.update.added.iter().chain(&self.update.deleted).flat_map(|it| &it.commitment.among);
        let named = self.audiences().flat_map(|it| if let Audience::Agents(agents) = it { &agents[..] } else { &[] });
        let noticed = self.update.notices.iter().flat_map(|notice| &notice.among);
        sharers.chain(noticed).chain(named).cloned().collect()
    }
}
