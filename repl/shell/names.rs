//! The agents and conversations met so far, for Tab to complete. Undoing an utterance forgets none.

use std::collections::BTreeSet;

use spondeo::{Text, Utterance};

#[derive(Default)]
pub struct Names {
    pub agents: BTreeSet<Text>,
    pub conversations: BTreeSet<Text>,
}

impl Names {
    pub fn note(&mut self, utterance: &Utterance) {
        self.agents.extend([utterance.speaker.clone(), utterance.addressee.clone()]);
        self.conversations.insert(utterance.conversation.clone());
    }
}
