//! What every tool is given.

use serde_json::Value as Json;

use super::arguments::Arguments;
use super::parameters::Scope;
use super::results::Call;
use crate::service::caller::Caller;
use crate::service::operations::{Reader, Service};
use crate::service::problem::Result;
use crate::service::screening::EVERY_CONVERSATION;
use crate::service::waits::CallId;
use crate::values::Text;

/// One call of a tool, by an agent.
pub(super) struct ToolCall<'a> {
    pub service: &'a Service,
    pub caller: &'a Caller,
    pub id: CallId,
    pub agent: Text,
    pub arguments: Arguments,
}

/// An agent that asks about one conversation or, with none, about all of its own.
#[derive(Clone)]
pub(super) struct Asker {
    pub agent: Text,
    pub conversation: Option<Text>,
    /// Whether its calls have to name it, because its connection does not.
    names_itself: bool,
}

impl ToolCall<'_> {
    pub fn reader(&self) -> Result<Reader> {
        self.service.reader(self.caller, Some(&self.agent))
    }

    /// The agent, asking about the call's conversation.
    pub fn asker(&self) -> Result<Asker> {
        Ok(self.asker_in(self.arguments.read::<Scope>()?.conversation))
    }

    pub fn asker_in(&self, conversation: Option<Text>) -> Asker {
        let conversation = conversation.filter(|name| name != EVERY_CONVERSATION);
        Asker { agent: self.agent.clone(), conversation, names_itself: self.id.agent.is_none() }
    }
}

impl Asker {
    /// Its conversation, as a tool takes it.
    pub fn scope(&self) -> &str {
        self.conversation.as_deref().unwrap_or(EVERY_CONVERSATION)
    }

    /// A call that this agent can make as it is. Arguments that are null are left out.
    pub fn call(&self, tool: &str, arguments: Json) -> Call {
        let mut arguments = if let Json::Object(arguments) = arguments { arguments } else { Default::default() };
        arguments.retain(|_, value| !value.is_null());
        arguments.extend(self.names_itself.then(|| ("agent".into(), self.agent.as_str().into())));
        Call { tool: tool.into(), arguments, ..Call::default() }
    }
}
