//! Source texts, and places in them.

use std::fmt;
use std::ops::{Index, Range};
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

use crate::values::Escaped;

/// A named text: a rule file, a goal or a line of a transcript.
#[derive(Clone, Debug)]
pub struct Source {
    name: String,
    text: String,
    first_line: usize,
    line_starts: OnceLock<Vec<usize>>,
}

impl Source {
    /// A source with the name that messages call it by. Every kind of line ending becomes `\n`.
    pub fn new(name: impl Into<String>, text: &str) -> Self {
        Self::from_string(name.into(), text.to_owned())
    }

    /// A data file may be large, so its text is copied only if it has to change.
    pub(super) fn from_string(name: String, mut text: String) -> Self {
        text.drain(..text.len() - text.trim_start_matches('\u{feff}').len());
        if text.contains('\r') {
            text = text.replace("\r\n", "\n").replace('\r', "\n");
        }
        Self { name, text, first_line: 1, line_starts: OnceLock::new() }
    }

    /// The same text, as a part of a file that begins on the given line.
    pub fn from_line(self, first_line: usize) -> Self {
        Self { first_line, ..self }
    }

    /// The name that messages call it by.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The text.
    pub fn text(&self) -> &str {
        &self.text
    }

    fn line_starts(&self) -> &[usize] {
        let breaks = || self.text.match_indices('\n').map(|(at, _)| at + 1);
        self.line_starts.get_or_init(|| std::iter::once(0).chain(breaks()).collect())
    }

    /// The bytes of a line, without its end. A line that it does not have is empty, at the end.
    #[cfg(feature = "cli")]
    pub(crate) fn range_of_line(&self, line: usize) -> Range<usize> {
        let start = self.line_starts().get(line.wrapping_sub(self.first_line)).copied().unwrap_or(self.text.len());
        start..self.text[start..].find('\n').map_or(self.text.len(), |length| start + length)
    }

    /// So many bytes from a line and a column, as far as there are any.
    #[cfg(feature = "cli")]
    pub(crate) fn range_at(&self, line: usize, column: usize, length: usize) -> Range<usize> {
        let line = self.range_of_line(line);
        let found = self.text[line.clone()].char_indices().nth(column.saturating_sub(1));
        let start = found.map_or(line.end, |(offset, _)| line.start + offset);
        start..self.text.floor_char_boundary(start + length)
    }

    pub(crate) fn place(&self, offset: usize) -> Place {
        let starts = self.line_starts();
        let line = starts.partition_point(|&start| start <= offset) - 1;
        let column = self.text[starts[line]..offset].chars().count() + 1;
        Place { file: self.name.clone(), line: line + self.first_line, column }
    }
}

/// A place in a file, counted from line 1 and column 1.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "service", derive(schemars::JsonSchema))]
pub struct Place {
    /// The name of the file.
    pub file: String,
    /// The line.
    pub line: usize,
    /// The column, in characters.
    pub column: usize,
}

impl fmt::Display for Place {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}:{}:{}", Escaped(&self.file), self.line, self.column)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct SourceId(pub u32);

impl SourceId {
    /// A text that is not part of a program, such as a goal.
    pub const LOOSE: Self = Self(u32::MAX);
}

/// A range of bytes in one source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Span {
    pub source: SourceId,
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn to(self, last: Self) -> Self {
        Self { end: last.end, ..self }
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// The files of a program.
#[derive(Clone, Debug, Default)]
pub(crate) struct Sources(Vec<Arc<Source>>);

impl Sources {
    pub fn add(&mut self, source: Source) -> SourceId {
        self.0.push(Arc::new(source));
        SourceId(self.0.len() as u32 - 1)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Arc<Source>> {
        self.0.iter()
    }

    pub fn ids(&self) -> impl Iterator<Item = SourceId> + use<> {
        (0..self.0.len() as u32).map(SourceId)
    }

    pub fn place(&self, span: Span) -> Place {
        self[span.source].place(span.start as usize)
    }
}

impl Index<SourceId> for Sources {
    type Output = Arc<Source>;

    fn index(&self, id: SourceId) -> &Arc<Source> {
        &self.0[id.0 as usize]
    }
}
