//! What a step tells of a commitment besides adding or deleting it: its status, an incident, or its outcome.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::handle::Handle;
use super::spelling::{SpeltAction, SpeltTerms};
use crate::values::{Date, Escaped, Name, Number, Text, Value};

/// Something that has happened to a commitment.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "service", derive(schemars::JsonSchema))]
pub struct Notice {
    /// What happened. In JSON it is the key `incident`, `outcome` or `status`.
    #[serde(flatten)]
    pub development: Development,
    /// The conversation that holds or held it.
    pub conversation: Text,
    /// Who owes.
    pub debtor: Text,
    /// Who is owed.
    pub creditor: Text,
    /// What is owed.
    pub action: Value,
    /// The agents who share it, sorted.
    pub among: Vec<Text>,
    /// With a status: the time before which it has to be done, if there is one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub due: Option<Number>,
    /// With a status: the terms on which it was agreed, if it has any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub terms: Option<Value>,
    /// With a status: its handle.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub handle: Option<Handle>,
}

/// What a [`Notice`] tells. The words are those of the rules.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "service", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Development {
    /// It was `breached`, or a claim of it was `disputed`.
    Incident(Text),
    /// It ended, such as `done` or `lapsed`.
    Outcome(Text),
    /// It has this status now, such as `active`, or a new due time.
    Status(Text),
}

impl Development {
    /// The incident, the outcome or the status.
    pub fn word(&self) -> &str {
        let (Self::Incident(word) | Self::Outcome(word) | Self::Status(word)) = self;
        word
    }
}

impl Notice {
    /// Whether people need telling. A breach is also a status, and a discharge says no more than its deletion does.
    pub fn is_news(&self) -> bool {
        match &self.development {
            Development::Incident(word) => word != "breached",
            Development::Outcome(word) => word != "discharged",
            Development::Status(_) => true,
        }
    }
}

impl fmt::Display for Notice {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verb = if matches!(self.development, Development::Outcome(_)) { "owed" } else { "owes" };
        let (word, debtor, creditor) = (Escaped(self.development.word()), Name(&self.debtor), Name(&self.creditor));
        write!(out, "{word}: {debtor} {verb} {creditor} {}", SpeltAction(&self.action))?;
        // Once it has a due time, the terms that led to that are no news.
        write_terms(out, self.due.as_ref(), self.terms.as_ref().filter(|_| self.due.is_none()))
    }
}

/// `, due TIME` and `, on {...}`, each if there is one. The second does not repeat the first.
pub(super) fn write_terms(out: &mut fmt::Formatter<'_>, due: Option<&Number>, terms: Option<&Value>) -> fmt::Result {
    due.iter().try_for_each(|due| write!(out, ", due {}", Date(due)))?;
    let Some(Value::Record(terms)) = terms else { return Ok(()) };
    let others: Vec<_> = terms.fields().iter().filter(|(name, _)| name != "due").cloned().collect();
    if others.is_empty() { Ok(()) } else { write!(out, ", on {}", SpeltTerms(&Value::record(others))) }
}
