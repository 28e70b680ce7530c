//! A whole transcript or log, held in memory.

use std::io::Read;
use std::path::{Path, PathBuf};

use crate::analysis::BUILT_INS;
use crate::limits::Limits;
use crate::log::{Line, LogError, LogReader};
use crate::syntax::{Diagnostic, Place};

/// A transcript or log that has been read to its end.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Transcript {
    /// The name that messages call it by.
    pub name: String,
    /// What its `rules` lines name, ready for [`Loader::add`](crate::Loader::add).
    pub rules: Vec<PathBuf>,
    /// Its other lines, each with its line number.
    pub entries: Vec<(usize, Line)>,
}

impl Transcript {
    /// Reads a file.
    pub fn open(path: &Path, limits: Limits) -> Result<Self, LogError> {
        let file = std::fs::File::open(path).map_err(|cause| {
            let message = format!("cannot read {}: {cause}", path.display());
            LogError { line: 1, problem: Diagnostic::error("unreadable_file", message).into() }
        })?;
        Self::read(path, file, limits)
    }

    /// Reads `input` as if it were the file at `path`.
    pub fn read(path: &Path, input: impl Read + Send, limits: Limits) -> Result<Self, LogError> {
        let mut transcript = Self { name: path.display().to_string(), rules: Vec::new(), entries: Vec::new() };
        for entry in LogReader::new(&transcript.name, input).limits(limits).lines() {
            match entry? {
                (_, Line::Rules(names)) if transcript.entries.is_empty() => {
                    transcript.rules.extend(names.iter().map(|name| Self::locate(path, name)));
                }
                (line, Line::Rules(_)) => {
                    let message = format!("{}: a `rules` line must come before all others", transcript.place(line));
                    return Err(LogError { line, problem: Diagnostic::error("bad_line", message).into() });
                }
                entry => transcript.entries.push(entry),
            }
        }
        Ok(transcript)
    }

    /// Resolves a name from the `rules` line of the transcript at `path`: a built-in, or a path from its folder.
    pub fn locate(path: &Path, name: &str) -> PathBuf {
        match path.parent() {
            Some(folder) if BUILT_INS.iter().all(|(built_in, _)| *built_in != name) => folder.join(name),
            _ => name.into(),
        }
    }

    /// The start of one of its lines.
    pub fn place(&self, line: usize) -> Place {
        Place { file: self.name.clone(), line, column: 1 }
    }
}
