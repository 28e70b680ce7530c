//! The Model Context Protocol: tools by which a language model takes part in conversations.
//!
//! The server keeps no sessions. Each call stands alone and carries its own token, so a restart disturbs no client.
//!
//! A call comes in by [`endpoint`] or [`bridge`]. The [`catalogue`] names its tool, whose [`parameters`] and [`results`]
//! are types from which the [`schemas`] are derived. Most results end with the agent's [`choices`], as ready-made
//! [`calls`]. Lists are shared fairly among senders by [`paging`], and [`size`] keeps every result small.

mod arguments;
mod bridge;
mod calls;
mod catalogue;
mod choices;
mod endpoint;
mod explaining;
mod handles;
mod listing;
mod news;
mod owing;
mod paging;
mod parameters;
mod protocol;
mod reading;
mod results;
mod schemas;
mod size;
mod speaking;
mod tool_call;
mod verbatim;
mod waiting;

pub use self::bridge::{Bridge, BridgeError};
pub(super) use self::endpoint::answer;
