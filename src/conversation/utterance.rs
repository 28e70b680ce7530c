//! What agents say.

use super::handle;
use super::operation::Operation;
use super::spelling::abbreviation;
use crate::values::{Meta, Number, Text, Value};

/// The conversation of an utterance that names none.
pub const MAIN: &str = "main";

/// An illocutionary point.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Point {
    /// Puts an operation forward.
    Propose {
        /// What is proposed.
        operation: Operation,
        /// A reply is in time only before this.
        reply_by: Option<Number>,
    },
    /// Accepts the addressee's open proposal.
    Accept(Operation),
    /// Rejects the addressee's open proposal, or withdraws the speaker's.
    Reject(Operation),
    /// Rejects one operation and proposes another.
    Counter {
        /// What is proposed.
        operation: Operation,
        /// What is rejected.
        rejecting: Operation,
        /// A reply is in time only before this.
        reply_by: Option<Number>,
    },
    /// Applies a `done` or a `delete` with no reply, where the rules let one party act alone.
    Declare(Operation),
    /// Passes on data.
    Inform(Value),
}

impl Point {
    /// A proposal with no deadline.
    pub fn propose(operation: Operation) -> Self {
        Self::Propose { operation, reply_by: None }
    }

    /// A counter with no deadline.
    pub fn counter(operation: Operation, rejecting: Operation) -> Self {
        Self::Counter { operation, rejecting, reply_by: None }
    }

    /// Gives a proposal or counter a deadline. Other points have none, and stay as they are.
    pub fn by(mut self, deadline: impl Into<Number>) -> Self {
        if let Self::Propose { reply_by, .. } | Self::Counter { reply_by, .. } = &mut self {
            *reply_by = Some(deadline.into());
        }
        self
    }

    /// `propose`, `accept`, `reject`, `counter`, `declare` or `inform`.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Propose { .. } => "propose",
            Self::Accept(_) => "accept",
            Self::Reject(_) => "reject",
            Self::Counter { .. } => "counter",
            Self::Declare(_) => "declare",
            Self::Inform(_) => "inform",
        }
    }

    /// The deadline, if there is one.
    pub fn deadline(&self) -> Option<&Number> {
        if let Self::Propose { reply_by, .. } | Self::Counter { reply_by, .. } = self {
            reply_by.as_ref()
        } else {
            None
        }
    }

    /// Whether each of its operations [is plain](Operation::is_plain).
    #[inline]
    pub(super) fn has_plain_operations(&self) -> bool {
        match self {
            Self::Propose { operation, .. }
            | Self::Accept(operation)
            | Self::Reject(operation)
            | Self::Declare(operation) => operation.is_plain(),
            Self::Counter { operation, rejecting, .. } => operation.is_plain() && rejecting.is_plain(),
            Self::Inform(_) => true,
        }
    }

    /// The operation that a proposal or a counter puts forward.
    pub(crate) fn put_forward(&self) -> Option<&Operation> {
        if let Self::Propose { operation, .. } | Self::Counter { operation, .. } = self {
            Some(operation)
        } else {
            None
        }
    }

    /// The operations that it names: two for a counter, none for `inform`, and otherwise one.
    pub fn operations(&self) -> impl Iterator<Item = &Operation> {
        let (first, second) = match self {
            Self::Propose { operation, .. }
            | Self::Accept(operation)
            | Self::Reject(operation)
            | Self::Declare(operation) => (Some(operation), None),
            Self::Counter { operation, rejecting, .. } => (Some(operation), Some(rejecting)),
            Self::Inform(_) => (None, None),
        };
        first.into_iter().chain(second)
    }

    pub(super) fn operations_mut(&mut self) -> impl Iterator<Item = &mut Operation> {
        let (first, second) = match self {
            Self::Propose { operation, .. }
            | Self::Accept(operation)
            | Self::Reject(operation)
            | Self::Declare(operation) => (Some(operation), None),
            Self::Counter { operation, rejecting, .. } => (Some(operation), Some(rejecting)),
            Self::Inform(_) => (None, None),
        };
        first.into_iter().chain(second)
    }

    /// The point as rules see it, without its deadline: `accept(Op)`, `counter(Op, Rejected)` and so on.
    pub fn to_value(&self) -> Value {
        match self {
            Self::Inform(data) => Value::compound(self.name(), [data.clone()]),
            _ => Value::compound(self.name(), self.operations().map(Operation::to_value)),
        }
    }

    /// The point that a value spells, if it spells one.
    pub fn from_value(value: &Value) -> Option<Self> {
        Some(match value.as_compound()? {
            ("propose", [operation]) => Self::propose(Operation::from_value(operation)?),
            ("accept", [operation]) => Self::Accept(Operation::from_value(operation)?),
            ("reject", [operation]) => Self::Reject(Operation::from_value(operation)?),
            ("counter", [new, old]) => Self::counter(Operation::from_value(new)?, Operation::from_value(old)?),
            ("declare", [operation]) => Self::Declare(Operation::from_value(operation)?),
            ("inform", [data]) => Self::Inform(data.clone()),
            _ => return None,
        })
    }
}

/// One message. It displays as a line of a transcript, and serializes as a line of a log.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Utterance {
    /// The conversation that it belongs to.
    pub conversation: Text,
    /// When it was said. With none, it is said at the time on the clock.
    pub time: Option<Number>,
    /// Who says it.
    pub speaker: Text,
    /// To whom.
    pub addressee: Text,
    /// What it does.
    pub points: Vec<Point>,
    /// The speaker's own name for it.
    pub id: Option<Value>,
    /// Its illocutionary force, such as `request`.
    pub force: Option<Value>,
    /// Anything else to record with it. No rule sees this.
    pub meta: Option<Meta>,
}

impl Utterance {
    /// An utterance in the conversation `main`, at the time on the clock.
    pub fn new(speaker: impl Into<Text>, addressee: impl Into<Text>, points: impl IntoIterator<Item = Point>) -> Self {
        Self {
            conversation: Text::const_new(MAIN),
            time: None,
            speaker: speaker.into(),
            addressee: addressee.into(),
            points: points.into_iter().collect(),
            id: None,
            force: None,
            meta: None,
        }
    }

    /// The same, in another conversation.
    pub fn in_conversation(self, conversation: impl Into<Text>) -> Self {
        Self { conversation: conversation.into(), ..self }
    }

    /// The same, at the given time.
    pub fn at(self, time: impl Into<Number>) -> Self {
        Self { time: Some(time.into()), ..self }
    }

    /// The same, with its handle in place of each list, or `add` on terms, that a point replies to.
    pub fn abbreviated(mut self) -> Self {
        let among = handle::sorted(&self.speaker, &self.addressee);
        for point in &mut self.points {
            if let Point::Accept(old) | Point::Reject(old) | Point::Counter { rejecting: old, .. } = point
                && !old.is_plain()
                && old.legs().all(|leg| leg.handle.is_none())
                && let Some(handle) = abbreviation((&self.conversation, &among), &old.to_value())
            {
                *old = Operation::proposed_as(handle);
            }
        }
        self
    }

    /// Whether it has only the forms that the papers have.
    #[inline]
    pub(super) fn is_plain(&self) -> bool {
        self.points.iter().all(|point| !matches!(point, Point::Declare(_)) && point.has_plain_operations())
    }

    /// Whether the agent said or heard it.
    pub fn is_witnessed_by(&self, agent: &str) -> bool {
        self.speaker == agent || self.addressee == agent
    }
}
