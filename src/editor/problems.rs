//! A document's diagnostics, each with its bytes and the edits that would mend it.

use std::ops::Range;

use super::document::Document;
use super::replay::Replay;
use crate::syntax::lossless::Tree;
use crate::syntax::{Diagnostic, Fix, Severity, Source};

/// A diagnostic in a document.
#[derive(Clone, Debug)]
pub struct Problem {
    /// The bytes to underline.
    pub range: Range<usize>,
    /// What is wrong.
    pub diagnostic: Diagnostic,
    /// The ways to mend it.
    pub fixes: Vec<QuickFix>,
}

/// One edit of a document.
#[derive(Clone, Debug)]
pub struct QuickFix {
    /// What it does.
    pub title: String,
    /// The bytes to replace.
    pub range: Range<usize>,
    /// What replaces them.
    pub text: String,
}

/// The problems of a document and, for a transcript, of its replay. An error in another file is shown on the first line.
pub fn problems(document: &Document, replay: Option<&Replay>) -> Vec<Problem> {
    let own = document.id.map_or(&document.source, |id| &document.program().sources[id]).name();
    let (source, mut found) = (&*document.source, Vec::new());
    for diagnostic in document.analysis.problems.0.iter().chain(replay.into_iter().flat_map(|it| &it.problems)) {
        let range = match &diagnostic.place {
            Some(place) if place.file == own => source.range_at(place.line, place.column, diagnostic.text.len()),
            _ if diagnostic.severity == Severity::Error => source.range_of_line(1),
            _ => continue,
        };
        let mut diagnostic = diagnostic.clone();
        let fixes = match diagnostic.place.as_ref().filter(|place| place.file != own) {
            Some(place) => {
                diagnostic.message = format!("{place}: {}", diagnostic.message);
                Vec::new()
            }
            None => diagnostic.fixes().iter().filter_map(|fix| edit(fix, document, range.clone())).collect(),
        };
        found.push(Problem { range, diagnostic, fixes });
    }
    found
}

fn edit(fix: &Fix, document: &Document, underlined: Range<usize>) -> Option<QuickFix> {
    Some(match fix {
        Fix::Replace(old, new) => {
            let start = underlined.start + document.source.text()[underlined].find(old.as_str())?;
            let title = if old.is_empty() { format!("Insert `{new}`") } else { format!("Replace with `{new}`") };
            QuickFix { title, range: start..start + old.len(), text: new.clone() }
        }
        Fix::Import(_) if document.is_transcript() => return None,
        Fix::Import(name) => {
            let at = before_statements(&document.source);
            QuickFix { title: format!("Import `{name}`"), range: at..at, text: format!("import {name}.\n") }
        }
    })
}

/// The start of the first statement's line, or of the `%!` lines above it.
fn before_statements(source: &Source) -> usize {
    let tree = Tree::of(source.text());
    let first = tree.tokens.iter().find(|token| !token.is_comment() || token.text.starts_with("%!"));
    first.map_or(0, |token| token.range().start)
}
