//! A conversation as data, ready to be drawn, and the captions that every form of the picture shares.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::conversation::{Commitment, MAIN, Notice, Operation, Overdue, Point, Utterance, Violation};
use crate::values::{Date, Name, Number, Text, Value};

/// A conversation, ready to be drawn. [`View::diagram`](crate::conversation::View::diagram) makes one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Sequence {
    /// Its name.
    pub conversation: Text,
    /// The agent whose view this is.
    pub agent: Option<Text>,
    /// Those who speak or are spoken to, in the order in which they appear.
    pub agents: Vec<Text>,
    /// What happened, from top to bottom.
    pub rows: Vec<Row>,
    /// The commitments, in the order in which they were added. Pictures number them from 1.
    pub commitments: Vec<Lifetime>,
    /// Whether no conversational commitment is held after the last row.
    pub ended: bool,
    /// Whether a step that is withheld may be a timer's.
    #[serde(skip)]
    pub(super) has_timers: bool,
    /// For each list that is proposed, the number of the first utterance in the picture that spells it out.
    #[serde(skip)]
    pub(super) lists: BTreeMap<Value, u64>,
}

/// Something that happened, and what it changed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Row {
    /// What happened.
    #[serde(flatten)]
    pub event: RowKind,
    /// The positions in [`Sequence::commitments`] of those that it deleted.
    pub deleted: Vec<usize>,
    /// And of those that it added.
    pub added: Vec<usize>,
    /// The changes of status, the incidents and the outcomes that it caused.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notices: Vec<Notice>,
    /// For each notice, the position of its commitment.
    #[serde(skip)]
    pub(super) noticed: Vec<Option<usize>>,
}

/// What a [`Row`] shows.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum RowKind {
    /// Commitments were held before the first utterance that is drawn.
    Before,
    /// Something was said.
    Utterance {
        /// Its number in the view.
        seq: u64,
        /// What was said.
        utterance: Box<Utterance>,
        /// What was wrong with it.
        violations: Vec<Violation>,
    },
    /// A timer fired, and changed something.
    Timer {
        /// The time that it was set for.
        time: Number,
        /// Its event.
        timer: Value,
        /// The facts other than commitments that it added.
        gained: Vec<Value>,
        /// And those that it deleted.
        lost: Vec<Value>,
        /// Whether the timer is an inner part of a built-in, which a picture does not name.
        #[serde(skip)]
        is_built_in: bool,
    },
    /// Other rules came into force.
    Rules {
        /// Which change of rules it is, from 1.
        change: usize,
    },
    /// An utterance in another conversation, or a step that the agent did not witness, changed what this one holds.
    Elsewhere {
        /// Its number, if the view has it.
        seq: Option<u64>,
    },
    /// A reply became overdue.
    Overdue {
        /// Which.
        #[serde(flatten)]
        reply: Overdue,
        /// When it was due.
        deadline: Option<Number>,
        /// The position of the commitment to reply.
        commitment: Option<usize>,
    },
}

/// A commitment, from the step that added it to the one that deleted it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Lifetime {
    /// The commitment.
    #[serde(flatten)]
    pub commitment: Commitment,
    /// Its start.
    pub added: Endpoint,
    /// Its end, unless it is still held.
    pub deleted: Option<Endpoint>,
}

/// One end of a [`Lifetime`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Endpoint {
    /// Its position in [`Sequence::rows`].
    pub row: usize,
    /// The policies that caused it. A rule with no label goes by its file and line.
    pub by: Vec<Text>,
    /// The same as it is drawn.
    #[serde(skip)]
    pub(super) words: String,
}

impl Sequence {
    pub(super) fn title(&self) -> String {
        let seen = self.agent.as_ref().map(|agent| format!(", as {} saw it", Name(agent))).unwrap_or_default();
        format!("Conversation {}{seen}", Name(&self.conversation))
    }

    /// Whether the title tells more than that this is the default conversation, seen whole.
    pub(super) fn needs_title(&self) -> bool {
        self.agent.is_some() || self.conversation != MAIN
    }

    /// The position of an agent's lifeline.
    pub(super) fn lifeline(&self, agent: &str) -> Option<usize> {
        self.agents.iter().position(|other| other == agent)
    }

    /// The positions of the commitments that are held at the end.
    pub(super) fn held(&self) -> impl Iterator<Item = usize> {
        (0..self.commitments.len()).filter(|&life| self.commitments[life].deleted.is_none())
    }

    /// A point of the utterance with this number, in pieces that each start a line. A list has a line for each leg,
    /// unless an earlier utterance has spelt it out.
    pub(super) fn point_lines(&self, point: &Point, seq: u64) -> Vec<String> {
        let by = point.deadline().map(|deadline| format!("by {}", Date(deadline)));
        let parts = match point {
            _ if point.operations().all(|operation| operation.rest.is_empty()) => return vec![point.to_string()],
            Point::Propose { operation, .. } => vec![("propose", operation)],
            Point::Counter { operation, rejecting, .. } => vec![("counter", operation), ("rejecting", rejecting)],
            Point::Accept(operation) => vec![("accept", operation)],
            Point::Reject(operation) => vec![("reject", operation)],
            Point::Declare(_) | Point::Inform(_) => return vec![point.to_string()],
        };
        parts.into_iter().flat_map(|(verb, operation)| self.operation_lines(verb, operation, seq)).chain(by).collect()
    }

    fn operation_lines(&self, verb: &str, operation: &Operation, seq: u64) -> Vec<String> {
        match operation.to_value() {
            list if self.lists.get(&list).is_some_and(|&first| first < seq) => {
                vec![format!("{verb} {}", self.operation_words(&list))]
            }
            Value::List(legs) => {
                let legs = legs.iter().filter_map(Operation::from_value).map(|leg| format!("• {leg}"));
                [format!("{verb} the deal")].into_iter().chain(legs).collect()
            }
            _ => vec![format!("{verb} {operation}")],
        }
    }

    fn operation_words(&self, operation: &Value) -> String {
        self.lists.get(operation).map_or_else(|| operation.to_string(), |seq| format!("the deal of utterance {seq}"))
    }

    /// The commitment at a position, in words.
    pub(super) fn commitment_words(&self, life: usize) -> String {
        let commitment = &self.commitments[life].commitment;
        match commitment.action.as_compound() {
            Some(("reply", [list])) if self.lists.contains_key(list) => {
                let Commitment { debtor, creditor, .. } = commitment;
                format!("{} owes {} a reply to {}", Name(debtor), Name(creditor), self.operation_words(list))
            }
            _ => commitment.to_string(),
        }
    }

    pub(super) fn overdue_words(&self, Overdue { debtor, creditor, operation, .. }: &Overdue) -> String {
        format!("{} has not answered {}: {}", Name(debtor), Name(creditor), self.operation_words(operation))
    }

    pub(super) fn outcome(&self) -> &'static str {
        if self.ended { "the conversation has ended" } else { "the conversation goes on" }
    }
}

impl RowKind {
    /// What is written across the lifelines for an event that is no arrow.
    pub(super) fn caption(&self, sequence: &Sequence) -> String {
        match self {
            Self::Before => "held before".into(),
            Self::Utterance { seq, .. } => format!("utterance {seq}"),
            Self::Elsewhere { seq: Some(seq) } => format!("utterance {seq}, in another conversation"),
            Self::Timer { time, is_built_in: true, .. } => format!("the clock reaches {}", Date(time)),
            Self::Timer { time, timer, .. } => format!("the clock reaches {}: {timer}", Date(time)),
            Self::Rules { change } => format!("rule change {change}"),
            Self::Elsewhere { seq: None } if sequence.has_timers => "a step that is withheld".into(),
            Self::Elsewhere { seq: None } => "an utterance that is withheld".into(),
            Self::Overdue { deadline: Some(deadline), .. } => format!("the deadline {} passes", Date(deadline)),
            Self::Overdue { deadline: None, .. } => "a deadline passes".into(),
        }
    }
}

/// An utterance's time and force, where they tell something. `clock` is the time of the one before.
pub(super) fn circumstances(utterance: &Utterance, clock: &mut Number) -> Option<String> {
    let time = utterance.time.as_ref().filter(|&time| time != clock).map(|time| format!("at {}", Date(time)));
    utterance.time.iter().for_each(|time| clock.clone_from(time));
    let parts: Vec<_> =
        time.into_iter().chain(utterance.force.as_ref().map(|force| format!("force {force}"))).collect();
    (!parts.is_empty()).then(|| parts.join(", "))
}
