//! Who may see a fact.

use serde::{Deserialize, Serialize};

use crate::values::Text;

/// The agents who may see a fact.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Audience {
    /// These, sorted. In JSON it is a list.
    Agents(Vec<Text>),
    /// All of them. In JSON it is `null`.
    Everyone,
}

impl Audience {
    /// Whether this agent is among them.
    pub fn includes(&self, agent: &str) -> bool {
        match self {
            Self::Agents(agents) => agents.iter().any(|known| known == agent),
            Self::Everyone => true,
        }
    }
}
