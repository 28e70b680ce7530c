//! The conversation that the user is in, and the agent whose view they have taken.

use anyhow::{Result, bail};
use spondeo::internal::Name;
use spondeo::{MAIN, Text};

use super::words::words;

pub struct Focus {
    /// Where an utterance that names no conversation goes.
    pub conversation: Text,
    /// The agent from whose view questions are answered.
    pub viewer: Option<Text>,
}

/// What a listing is narrowed to.
pub struct Scope {
    pub agent: Option<Text>,
    /// `None` for all, which is written `in *`.
    pub conversation: Option<Text>,
    /// Whether the conversation is the current one because none was named.
    pub is_implied: bool,
}

impl Default for Focus {
    fn default() -> Self {
        Self { conversation: MAIN.into(), viewer: None }
    }
}

impl Focus {
    /// Reads `[AGENT] [in NAME]`, and fills in what is left out.
    pub fn scope(&self, argument: &str) -> Result<Scope> {
        let words = words(argument)?;
        let (agent, conversation) = match words.as_slice() {
            [agent @ .., word, name] if word == "in" && agent.len() <= 1 => (agent.first(), Some(name.as_str())),
            [] | [_] => (words.first(), None),
            _ => bail!("name an agent, a conversation or both, as in `bob in sale`; a name with spaces goes in quotes"),
        };
        Ok(Scope {
            agent: agent.map(Text::from).or_else(|| self.viewer.clone()),
            conversation: Some(conversation.unwrap_or(&self.conversation)).filter(|&name| name != "*").map(Text::from),
            is_implied: conversation.is_none(),
        })
    }

    pub fn prompt(&self, is_continued: bool) -> String {
        let viewer = self.viewer.as_ref().map(|agent| format!("{}@", Name(agent))).unwrap_or_default();
        let place = format!("{viewer}{}", Name(&self.conversation));
        if is_continued { format!("{:>1$}> ", "..", place.chars().count()) } else { format!("{place}> ") }
    }
}
