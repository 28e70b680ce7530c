//! Text to tree, tree to text, and diagnostics that point into the text.

mod activities;
mod diagnostic;
mod files;
mod grammar;
pub(crate) mod lexer;
mod literals;
mod loads;
pub(crate) mod lossless;
pub(crate) mod numbers;
mod print;
mod print_activities;
mod source;
mod statements;
mod terms;
pub(crate) mod tokens;
pub(crate) mod tree;

pub use diagnostic::{Diagnostic, Diagnostics, Severity};
pub(crate) use diagnostic::{Fix, nearest};
pub(crate) use files::decoded;
pub(crate) use grammar::Grammar;
pub(crate) use numbers::Origin;
pub use source::{Place, Source};
pub(crate) use source::{SourceId, Sources, Span};
#[cfg(feature = "cli")]
pub(crate) use statements::KEYWORDS;
pub(crate) use statements::{File, parse_file, parse_goal};
