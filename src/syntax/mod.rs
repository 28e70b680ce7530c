//! Text to tree, tree to text, and diagnostics that point into the text.

mod activities;
mod diagnostic;
mod files;
mod grammar;
mod literals;
pub(crate) mod numbers;
mod print;
mod print_activities;
mod source;
mod statements;
mod terms;
pub(crate) mod tokens;
pub(crate) mod tree;

pub(crate) use diagnostic::nearest;
pub use diagnostic::{Diagnostic, Diagnostics, Severity};
pub(crate) use files::decoded;
pub(crate) use grammar::Grammar;
pub(crate) use numbers::Origin;
pub use source::{Place, Source};
pub(crate) use source::{SourceId, Sources, Span};
pub(crate) use statements::{File, parse_file, parse_goal};
