//! What an editor asks about rule files and transcripts, whether or not they are saved or parse.
//!
//! A [`Workspace`] holds the texts that are being edited, and gives a [`Document`] for each. Places are bytes of a
//! document's own text, and nothing here knows of a protocol.

mod colours;
mod completion;
mod describing;
mod document;
mod mentions;
mod navigation;
mod problems;
mod replay;
mod workspace;

pub use colours::{Colour, colours, colours_of_line};
pub use completion::{Candidate, Completion, Typing, complete, holes};
pub use describing::{Description, describe, describe_call};
pub use document::{Document, Location};
pub use navigation::{Heading, RenameError, definitions, outline, references, renamable, rename};
pub use problems::{Problem, QuickFix, problems};
pub use replay::{LineOutcome, Replay, replay};
pub use workspace::Workspace;
