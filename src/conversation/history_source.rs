//! The past as the evaluator reads it: rows of `said`, and of rules' own history relations.

use std::ops::ControlFlow;
use std::sync::Arc;

use super::history::{HistoryError, RowSelection, Said, Selection};
use super::past::SharedPast;
use super::vocabulary;
use crate::analysis::program::{Program, RelationId};
use crate::engine::{Cause, HistorySource, Outcome, TakeRow};
use crate::values::Value;

/// The columns of `said`.
const SEQ: usize = 0;
const CONVERSATION: usize = 1;
const SPEAKER: usize = 3;
const ADDRESSEE: usize = 4;

#[derive(Debug)]
pub(super) struct Source {
    past: SharedPast,
    program: Arc<Program>,
    said: Option<RelationId>,
    is_said_resident: bool,
}

impl Source {
    pub fn new(past: SharedPast, program: Arc<Program>, is_said_resident: bool) -> Self {
        Self { said: vocabulary::said(&program), is_said_resident, past, program }
    }

    fn read_said(
        &self,
        key: &[Option<Value>],
        viewer: Option<&str>,
        take: &mut dyn FnMut(&[Value], u64) -> ControlFlow<()>,
    ) -> Result<(), HistoryError> {
        let text = |column: usize| key[column].as_ref().and_then(Value::as_text);
        let seq = key[SEQ].as_ref().map(|seq| seq.as_number().and_then(|it| u64::try_from(it.as_i64()?).ok()));
        if seq == Some(None)
            || [CONVERSATION, SPEAKER, ADDRESSEE].iter().any(|&at| key[at].is_some() != text(at).is_some())
        {
            return Ok(());
        }
        // A party only narrows the read, but a viewer numbers the utterances too.
        let party = text(SPEAKER).or(text(ADDRESSEE)).filter(|_| seq.is_none());
        let selection = Selection { conversation: text(CONVERSATION), witness: viewer.or(party) };
        let (seq, mut past) = (seq.flatten(), self.past.lock());
        past.each_said(selection, seq.map_or(0, |seq| seq.saturating_sub(1)), &mut |number, said| {
            let number = if viewer.is_some() { number } else { said.seq };
            if seq.is_some_and(|seq| seq != number) {
                return ControlFlow::Break(());
            }
            said_rows(number, said).try_for_each(|row| take(&row, number))
        })
    }
}

/// The rows of `said` for an utterance that has this number.
pub(super) fn said_rows(number: u64, Said { clock, utterance, .. }: &Said) -> impl Iterator<Item = [Value; 6]> {
    utterance.points.iter().map(move |point| {
        [
            number.into(),
            utterance.conversation.clone().into(),
            utterance.time.as_ref().unwrap_or(clock).clone().into(),
            utterance.speaker.clone().into(),
            utterance.addressee.clone().into(),
            point.to_value(),
        ]
    })
}

impl HistorySource for Source {
    /// Steps that read `said` would otherwise read a conversation again for each of its utterances.
    fn is_resident(&self, relation: RelationId) -> bool {
        self.is_said_resident && self.said == Some(relation)
    }

    fn is_key(&self, relation: RelationId, column: usize) -> bool {
        self.said != Some(relation) || [SEQ, CONVERSATION, SPEAKER, ADDRESSEE].contains(&column)
    }

    fn read(
        &self,
        relation: RelationId,
        key: &[Option<Value>],
        viewer: Option<&str>,
        take: &mut TakeRow<'_>,
    ) -> Outcome<()> {
        let mut outcome = Ok(());
        let mut take = |row: &[Value], step| {
            outcome = take(row, step);
            if outcome.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        };
        let read = if self.said == Some(relation) {
            self.read_said(key, viewer, &mut take)
        } else {
            let name = self.program[relation].history_name();
            let selection = RowSelection { relation: &name, columns: key, witness: viewer };
            self.past.lock().each_row(selection, &mut |row| take(&row.values, row.seq))
        };
        match read {
            Ok(()) => outcome,
            Err(HistoryError::Dropped) if self.past.lock().takes_dropped_as_empty => outcome,
            // No rule may take this for a bad value of its own, so it stops evaluation as an interruption does.
            Err(failure) => {
                self.past.lock().failure = Some(failure);
                Err(Cause::Interrupted.into())
            }
        }
    }
}
