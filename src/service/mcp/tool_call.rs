//! What every tool is given.

use super::arguments::Arguments;
use crate::service::caller::Caller;
use crate::service::operations::{Reader, Service};
use crate::service::problem::Result;
use crate::service::screening::EVERY_CONVERSATION;
use crate::values::Text;

/// One call of a tool, by an agent.
pub(super) struct ToolCall<'a> {
    pub service: &'a Service,
    pub caller: &'a Caller,
    pub agent: Text,
    pub arguments: Arguments,
}

impl ToolCall<'_> {
    pub fn reader(&self) -> Result<Reader> {
        self.service.reader(self.caller, Some(&self.agent))
    }

    /// The conversation to read, or with none all of them.
    pub fn conversation(&self) -> Result<Option<Text>> {
        self.arguments.name("conversation").map(|name| Some(name).filter(|name| name != EVERY_CONVERSATION))
    }
}
