//! An explanation as data: statements that point at those which they rest on.

use serde::{Deserialize, Serialize};

use crate::analysis::RuleInfo;
use crate::conversation::Utterance;
use crate::log::replay;
use crate::syntax::Place;
use crate::values::{Number, Text};

/// No explanation is explored past this many nodes.
pub const MOST_NODES: usize = 200_000;

/// The statement that stands for premises which the agent may not see.
pub(super) const SOMETHING_WITHHELD: &str = "something withheld";

/// The number by which an explanation cites an utterance that was only supposed.
pub const SUPPOSED: u64 = replay::SUPPOSED;

/// How many levels of the proof to show under the summary.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "service", derive(schemars::JsonSchema))]
#[serde(transparent)]
pub struct Depth(pub usize);

impl Depth {
    /// The summary alone.
    pub const BRIEF: Self = Self(0);
    /// Every level, every answer to the goal and every match of an aggregate, up to [`MOST_NODES`].
    pub const FULL: Self = Self(u32::MAX as usize);
}

/// Why a goal holds or fails, or what the points of an utterance did. It displays in plain words.
///
/// The proof is flat, so that no reader has to recurse as deep as it is. It has no cycles.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "service", derive(schemars::JsonSchema))]
pub struct Explanation {
    /// Whether the goal holds, or whether every point in question changed something.
    pub holds: bool,
    /// The short answer, line by line.
    pub summary: Vec<String>,
    /// The nodes that answer the question: one for each answer to the goal, or for each point.
    pub roots: Vec<usize>,
    /// How many more answers the goal has.
    pub more: usize,
    /// Every statement. Nodes name one another by their position here.
    pub nodes: Vec<Node>,
    /// The rules that nodes name, by their position here.
    pub rules: Vec<CitedRule>,
    /// The utterances in whose steps nodes lie, in order.
    pub utterances: Vec<Cited>,
    /// The timers in whose steps nodes lie. It is absent if the rules never had any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timers: Option<Vec<CitedTimer>>,
    /// The agent whose view this is.
    pub agent: Option<Text>,
    /// How much of the proof it displays.
    pub depth: Depth,
}

/// An utterance, with its number in the view that was asked.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "service", derive(schemars::JsonSchema))]
pub struct Cited {
    /// Its number from 1, or [`SUPPOSED`].
    pub seq: u64,
    /// What was said.
    pub utterance: Utterance,
}

/// One firing of a timer.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "service", derive(schemars::JsonSchema))]
pub struct CitedTimer {
    /// The time that it was set for.
    pub time: Number,
    /// Its event, as a rule would spell it.
    pub statement: String,
}

/// A rule that an explanation names.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "service", derive(schemars::JsonSchema))]
pub struct CitedRule {
    /// The rule.
    #[serde(flatten)]
    pub rule: RuleInfo,
    /// What is written at its place, if it was made from the declaration of an action or activity.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub declaration: Option<String>,
    /// If its file has changed since, it is cited from the text before this change of rules, counted from 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub before_change: Option<usize>,
}

/// A statement, whether it holds, and why.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "service", derive(schemars::JsonSchema))]
pub struct Node {
    /// The fact or condition as a rule would spell it, with the values that are known filled in.
    pub statement: String,
    /// The same in plain words, if there are any for it. For something absent, they say that it is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub words: Option<String>,
    /// Whether it is true.
    pub holds: bool,
    /// The utterance in whose step this is so. With neither this nor a timer, it is so now.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub utterance: Option<u64>,
    /// The timer in whose step this is so, by its position in [`Explanation::timers`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timer: Option<usize>,
    /// The change of rules, counted from 1, that first stated this row of state or that dropped it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub at_change: Option<usize>,
    /// If the file that states it has changed since, its place is in the text before this change of rules.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub before_change: Option<usize>,
    /// What kind of account it has.
    #[serde(flatten)]
    pub reason: Reason,
    /// The conditions that were met. One that does not hold stands for a `not`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub premises: Vec<usize>,
    /// What stands in its way: rules that missed, or conditions that failed. One that holds is what a `not` forbids.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub obstacles: Vec<usize>,
    /// For something absent, the facts most like it that do hold.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub nearest: Vec<usize>,
    /// For an answer about a commitment, what the rules tell with it, such as its due time. It is no part of the proof.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub background: Vec<usize>,
}

/// What accounts for a [`Node`]. A `rule` is a position in [`Explanation::rules`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "service", derive(schemars::JsonSchema))]
#[serde(tag = "reason", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Reason {
    /// A rule file states it.
    Fact {
        /// Where.
        place: Place,
    },
    /// It follows from the declaration of an action or activity.
    Declared {
        /// Where.
        place: Place,
    },
    /// The node's utterance says it.
    Said {
        /// The index of the point, if it is one of the step under way.
        point: Option<usize>,
    },
    /// It is the time on the clock.
    Clock,
    /// It is the event of the node's timer. The premise is the row that set the timer.
    Timer,
    /// A rule derives it from the premises.
    Derived {
        /// Which.
        rule: usize,
    },
    /// A rule added it to the state, because of the premises.
    Added {
        /// Which.
        rule: usize,
    },
    /// A rule deleted it from the state, because of the premises.
    Deleted {
        /// Which.
        rule: usize,
    },
    /// A change of rules dropped it from the state.
    Dropped,
    /// It compares two numbers.
    Comparison,
    /// It is some other test of values.
    Test,
    /// It is a call of a function, with its arguments and its result.
    Call,
    /// It is an `or`. The premise is an alternative that holds, or the obstacles are all of them.
    Alternatives,
    /// It is a `for all`. The premises are its cases. If it does not hold, they are a case in which the obstacle is.
    ForAll {
        /// How many cases are left out.
        more: usize,
    },
    /// It is an aggregate. The premises are its matches, or for `min` and `max` those that decide it.
    Total {
        /// How many of those are left out.
        more: usize,
    },
    /// It is several conditions together. If it does not hold, the obstacles are those that fail.
    All,
    /// Nothing matches it. Why was not looked into.
    Absent,
    /// No fact matches it.
    Unlisted,
    /// The utterance has nothing that matches it.
    Unsaid,
    /// It is the event of a timer that does not fire at this moment. The nearest facts are the rows that set the timer
    /// or, if there is none, the obstacle is their absence.
    Unfired,
    /// No rule derives it. The obstacles are the rules that came nearest.
    Underived,
    /// No rule derives it, and a `not` relies on that. The obstacles are the rules that apply but are stopped.
    Averted,
    /// No step added it. The obstacles are the rules that came nearest, at the step most to do with it.
    Never,
    /// It was in the state. The premises are what added it and then what deleted it.
    Gone,
    /// No conversation holds it. The obstacles are the same question in those most to do with it.
    Nowhere,
    /// It is the very thing whose absence is being explained.
    Circular,
    /// A rule would give it, and has the premises, but for the obstacles.
    Missed {
        /// Which.
        rule: usize,
        /// Whether other values were tried, and fail too.
        others: bool,
    },
    /// A rule calls for it to be added, which changes nothing: the obstacle is that it holds, or that it is deleted.
    Futile {
        /// Which.
        rule: usize,
    },
    /// It is a point. The premises are the changes that it made, and the obstacles what kept it from making any more.
    Point {
        /// Its index, from 0.
        point: usize,
    },
    /// It is a violation.
    Violation {
        /// Of what kind.
        code: Text,
        /// Whether the point took effect all the same.
        stands: bool,
    },
    /// It is the error that kept a timer's step from changing anything.
    Failed,
    /// It rests on what the agent may not see.
    Withheld,
    /// The explanation reached its size before this.
    Unexplored,
}

impl Node {
    pub(super) fn new(statement: String, holds: bool, reason: Reason) -> Self {
        let (words, utterance, timer, at_change, before_change, premises, obstacles, nearest) = Default::default();
        Self {
            statement,
            words,
            holds,
            utterance,
            timer,
            at_change,
            before_change,
            reason,
            premises,
            obstacles,
            nearest,
            background: Vec::new(),
        }
    }

    /// The plain words, or else the statement.
    pub fn text(&self) -> &str {
        self.words.as_ref().unwrap_or(&self.statement)
    }

    /// Its premises, obstacles and nearest facts.
    pub fn links(&self) -> impl DoubleEndedIterator<Item = usize> {
        self.premises.iter().chain(&self.obstacles).chain(&self.nearest).copied()
    }
}

impl Reason {
    pub(super) fn rule_mut(&mut self) -> Option<&mut usize> {
        match self {
            Self::Derived { rule } | Self::Added { rule } | Self::Deleted { rule } => Some(rule),
            Self::Missed { rule, .. } | Self::Futile { rule } => Some(rule),
            _ => None,
        }
    }
}
