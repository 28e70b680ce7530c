//! Whether an agent has come across a name before. Each answer follows from what that agent was told.

use super::archive::Archive;
use super::error::Result;
use super::index::keys::Key;
use super::storage::backend::Order;
use super::stored_log::Search;
use crate::conversation::Utterance;
use crate::log::Happening;
use crate::values::Value;

impl Archive {
    /// Whether a speaker has given this id to an utterance.
    pub(crate) fn has_id(&self, speaker: &str, id: &Value) -> Result<bool> {
        self.has_utterance(vec![Key::id(speaker, id)], |_| true)
    }

    /// Whether an agent has said or heard something in a conversation.
    pub(crate) fn has_heard_of(&self, agent: &str, conversation: &str) -> Result<bool> {
        self.has_utterance(vec![Key::agent(agent), Key::conversation(conversation)], |it| it.is_witnessed_by(agent))
    }

    /// Whether both witnessed one utterance.
    pub(crate) fn have_met(&self, agent: &str, other: &str) -> Result<bool> {
        let keys = vec![Key::agent(agent), Key::agent(other)];
        self.has_utterance(keys, |it| it.is_witnessed_by(agent) && it.is_witnessed_by(other))
    }

    fn has_utterance(&self, keys: Vec<Key>, is_wanted: impl Fn(&Utterance) -> bool) -> Result<bool> {
        let (log, search) = (self.log()?, Search::keys(keys.into_iter().map(|key| vec![key]).collect()));
        for found in log.find(search, 1..=log.last()?, Order::Descending) {
            if matches!(found?.stored.record.happening, Happening::Utterance { utterance, .. } if is_wanted(&utterance))
            {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
