//! Utterances that arrive twice.
//!
//! A speaker's `id` names one utterance for good. When it comes again, nothing happens and the answer is the first one.
//! The engine remembers each utterance that has an id, whatever history it keeps, unless the keeper knows of it already.

use super::engine::Engine;
use super::error::Error;
use super::step::{Delivery, Step};
use super::utterance::Utterance;

impl Engine {
    /// The earlier utterance that has this one's speaker and id, whatever it said.
    pub(crate) fn first_delivery(&self, utterance: &Utterance) -> Result<Option<Delivery>, Error> {
        let Some(id) = &utterance.id else { return Ok(None) };
        Ok(self.past.lock().first_delivery(&utterance.speaker, id)?)
    }

    /// The first answer, if the utterance is a repeat. It is an error if its id was used for another.
    pub(super) fn first_answer(&self, utterance: &Utterance) -> Result<Option<Step>, Error> {
        match self.first_delivery(utterance)?.zip(utterance.id.as_ref()) {
            None => Ok(None),
            Some((first, _)) if first.is_repeated_by(utterance) => Ok(Some(first.step)),
            Some((_, id)) => Err(Error::IdTaken { speaker: utterance.speaker.clone(), id: id.clone() }),
        }
    }

    /// Remembers an utterance that has an id. Only inside a transaction can this be undone with its step.
    pub(super) fn note_delivery(&mut self, utterance: &Utterance, step: &Step) {
        self.past.lock().deliveries.push(Delivery { utterance: utterance.clone(), step: step.clone() });
        self.extent.deliveries += 1;
    }
}
