//! The keeper of the past: utterances, and the rows that rules append to history relations of their own.

use std::ops::ControlFlow;

use serde::{Deserialize, Serialize};

use super::audience::Audience;
use super::step::Delivery;
use super::utterance::Utterance;
use crate::values::{Number, Text, Value};

/// An utterance in history.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Said {
    /// Its number, from 1.
    pub seq: u64,
    /// The clock during its step, which is later than the utterance's own time if it arrived out of order.
    pub clock: Number,
    /// The utterance, with its time filled in.
    pub utterance: Utterance,
}

/// Which utterances to read. The default is all of them.
#[derive(Clone, Copy, Debug, Default)]
pub struct Selection<'a> {
    /// Only those in this conversation.
    pub conversation: Option<&'a str>,
    /// Only those that this agent said or heard.
    pub witness: Option<&'a str>,
}

impl Selection<'_> {
    /// Whether it takes in this utterance.
    pub fn includes(&self, utterance: &Utterance) -> bool {
        self.conversation.is_none_or(|name| utterance.conversation == name)
            && self.witness.is_none_or(|agent| utterance.is_witnessed_by(agent))
    }
}

/// A row that a rule appended to a `history` relation.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct HistoryRow {
    /// The relation's name.
    pub relation: Text,
    /// The row.
    pub values: Vec<Value>,
    /// The number of the utterance whose step added it or, if a timer did, of the last one before that.
    pub seq: u64,
    /// Who could see it when it was added.
    pub audience: Audience,
}

/// Which rows of a `history` relation to read.
#[derive(Clone, Copy, Debug)]
pub struct RowSelection<'a> {
    /// The relation's name.
    pub relation: &'a str,
    /// For each of its columns, the value that a row must have there, if that is known.
    pub columns: &'a [Option<Value>],
    /// Only those that this agent may see.
    pub witness: Option<&'a str>,
}

impl RowSelection<'_> {
    /// Whether it takes in this row.
    pub fn includes(&self, HistoryRow { relation, values, audience, .. }: &HistoryRow) -> bool {
        relation == self.relation
            && values.len() == self.columns.len()
            && values.iter().zip(self.columns).all(|(value, known)| known.as_ref().is_none_or(|known| known == value))
            && self.witness.is_none_or(|agent| audience.includes(agent))
    }
}

/// History could not be read.
#[derive(Debug, thiserror::Error)]
pub enum HistoryError {
    /// It was not kept.
    #[error("this needs history, which was not kept")]
    Dropped,
    /// Its store failed.
    #[error("cannot read history: {0}")]
    Unreadable(Box<dyn std::error::Error + Send + Sync>),
}

/// Where a [`History`] keeps utterances.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Retention {
    /// In memory.
    Memory,
    /// Elsewhere.
    External,
    /// Nowhere.
    Dropped,
}

/// A keeper of the past.
pub trait History: Send {
    /// Where it keeps utterances.
    fn retention(&self) -> Retention;

    /// Takes an utterance whose step has become final.
    fn append(&mut self, said: Said);

    /// Visits the selected utterances in order, until `visit` breaks.
    fn read(
        &mut self,
        selection: Selection<'_>,
        visit: &mut dyn FnMut(&Said) -> ControlFlow<()>,
    ) -> Result<(), HistoryError>;

    /// Like [`History::read`], but only those numbered above `after`, each with its number. With a witness, that is
    /// its number among all that the witness said or heard. A keeper with an index can do better than this count.
    fn read_numbered(
        &mut self,
        selection: Selection<'_>,
        after: u64,
        visit: &mut dyn FnMut(u64, &Said) -> ControlFlow<()>,
    ) -> Result<(), HistoryError> {
        let mut number = 0;
        self.read(Selection { conversation: None, ..selection }, &mut |said| {
            number += 1;
            let is_wanted = number > after && selection.includes(&said.utterance);
            if is_wanted { visit(number, said) } else { ControlFlow::Continue(()) }
        })
    }

    /// How many utterances an agent said or heard. A keeper with an index can do better than this count.
    fn count_witnessed(&mut self, witness: &str) -> Result<u64, HistoryError> {
        let mut count = 0;
        self.read(Selection { conversation: None, witness: Some(witness) }, &mut |_| {
            count += 1;
            ControlFlow::Continue(())
        })?;
        Ok(count)
    }

    /// The utterance that a speaker gave this id, for a keeper that is filled from elsewhere, as a store's is.
    /// The engine itself remembers those that it applied.
    fn first_delivery(&mut self, _speaker: &str, _id: &Value) -> Result<Option<Delivery>, HistoryError> {
        Ok(None)
    }

    /// A keeper of the same past that goes its own way, for [`Engine::fork`](crate::Engine::fork), if there can be one.
    fn fork(&self) -> Option<Box<dyn History>> {
        None
    }

    /// The keeper of the rows that rules append, if this is one. If not, the engine holds them in memory.
    fn rows(&mut self) -> Option<&mut dyn RowHistory> {
        None
    }
}

/// A keeper of the rows that rules append to `history` relations.
pub trait RowHistory {
    /// Takes a row whose step has become final.
    fn append_row(&mut self, row: HistoryRow);

    /// Visits the selected rows in the order in which they were added, until `visit` breaks.
    fn read_rows(
        &mut self,
        selection: RowSelection<'_>,
        visit: &mut dyn FnMut(&HistoryRow) -> ControlFlow<()>,
    ) -> Result<(), HistoryError>;
}

/// Keeps no history, so that memory follows only what is live, and the utterances that have an `id`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Dropped;

impl History for Dropped {
    fn retention(&self) -> Retention {
        Retention::Dropped
    }

    fn append(&mut self, _: Said) {}

    fn fork(&self) -> Option<Box<dyn History>> {
        Some(Box::new(Self))
    }

    fn read(&mut self, _: Selection<'_>, _: &mut dyn FnMut(&Said) -> ControlFlow<()>) -> Result<(), HistoryError> {
        Err(HistoryError::Dropped)
    }
}
