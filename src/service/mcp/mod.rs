//! The Model Context Protocol: tools by which a language model takes part in conversations.
//!
//! The server keeps no sessions. Each call stands alone and carries its own token, so a restart disturbs no client.

mod arguments;
mod asking;
mod bridge;
mod catalogue;
mod endpoint;
mod speaking;
mod tool_call;
mod verbatim;
mod waiting;
mod wording;

pub use self::bridge::{Bridge, BridgeError};
pub(super) use self::endpoint::answer;
