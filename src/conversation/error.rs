//! What a call on an engine can fail with.

use super::handle::Handle;
use super::history::HistoryError;
use crate::engine::EvalError;
use crate::syntax::Diagnostics;
use crate::values::{Name, Text, Value};

/// A call failed, and changed nothing.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Rules or a query were refused.
    #[error(transparent)]
    Refused(#[from] Diagnostics),
    /// A rule met a bad value or a limit.
    #[error(transparent)]
    Evaluation(#[from] EvalError),
    /// History was needed and could not be read.
    #[error(transparent)]
    History(#[from] HistoryError),
    /// The rules have no protocol in them.
    #[error("these rules take no utterances: add `import pfp.` to them, or load `pfp` beside them")]
    NoProtocol,
    /// An utterance has a form of a deal, and the rules were written before there were any.
    #[error("these rules take no lists, terms, `done` or `declare`: those need the rules `deals`")]
    NoDeals,
    /// An utterance is past the `points` limit.
    #[error("an utterance has {found} points, which is more than the `points` limit of {limit}")]
    TooManyPoints {
        /// How many it has.
        found: usize,
        /// How many it may have.
        limit: usize,
    },
    /// The speaker has used this id for another utterance.
    #[error("{} has already used the id {id} for a different utterance", Name(speaker))]
    IdTaken {
        /// Who.
        speaker: Text,
        /// Which id.
        id: Value,
    },
    /// The speaker and the addressee have nothing in the conversation with this handle.
    #[error("the two have no {} {} in this conversation", if .0.is_of_proposal() { "open proposal" } else { "commitment" }, .0)]
    UnknownHandle(Handle),
    /// A commitment has got new terms since it had this handle.
    #[error("the terms of {given} have changed: on its new terms that commitment is {current}")]
    OutdatedHandle {
        /// The handle in the utterance.
        given: Handle,
        /// The one that the commitment has now.
        current: Handle,
    },
    /// Two proposals or commitments have this handle.
    #[error("the handle {0} names more than one thing: give the operation in full")]
    AmbiguousHandle(Handle),
    /// New rules have no state for these facts.
    #[error("the new rules have no state for {}", listed(.0))]
    Stranded(Vec<Value>),
    /// The keeper of history cannot be copied, as a store cannot.
    #[error("this engine cannot be forked, since its history is kept elsewhere: use a what-if")]
    UnforkableHistory,
    /// A snapshot was taken under other rules.
    #[error("the snapshot has rows of `{0}` that these rules have no state for")]
    ForeignSnapshot(String),
}

/// The first few facts of each relation, and how many more there are.
fn listed(facts: &[Value]) -> String {
    const SHOWN: usize = 5;
    let name = |fact: &Value| fact.as_compound().map(|(name, _)| name.to_owned());
    let relation = |facts: &[Value]| {
        let shown: Vec<_> = facts.iter().take(SHOWN).map(ToString::to_string).collect();
        let more = facts.len() - shown.len();
        shown.join(", ") + &if more > 0 { format!(" and {more} more like them") } else { String::new() }
    };
    facts.chunk_by(|left, right| name(left) == name(right)).map(relation).collect::<Vec<_>>().join("; ")
}
