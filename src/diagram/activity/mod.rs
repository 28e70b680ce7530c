//! An activity as Figure 1 of "A Pragmatic Approach to Build Conversation Protocols using Social Commitments" shows
//! it: joint actions, the roles that are merged from theirs, and the data that flows from one to another.

mod mermaid;
mod parts;
mod svg;
