//! One text that is being edited, with the program that it is a part of or runs under.

use std::cell::OnceCell;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::mentions::{self, Mention};
use crate::analysis::program::Program;
use crate::analysis::{Analysis, DEFAULT_RULES, Loader};
use crate::authoring::Transcript;
use crate::authoring::check::analyse_together;
use crate::log::{Format, Line, LogReader};
use crate::syntax::{Source, SourceId};

/// A rule file or a transcript, as it stands in the editor.
#[derive(Debug)]
pub struct Document {
    /// Its text, under the name of its path.
    pub source: Arc<Source>,
    pub(super) analysis: Analysis,
    /// Which of the program's files it is. A transcript is none of them.
    pub(super) id: Option<SourceId>,
    mentions: OnceCell<Vec<Mention>>,
}

/// Some bytes of a file. A built-in is named `<name>`.
#[derive(Clone, Debug)]
pub struct Location {
    /// The file.
    pub source: Arc<Source>,
    /// The bytes.
    pub range: Range<usize>,
}

impl Document {
    pub(super) fn new(source: Source, loader: &dyn Fn() -> Loader) -> Self {
        let path = Path::new(source.name());
        let (analysis, id) = if Format::of(path) == Some(Format::Transcript) {
            (rules_named_by(&source).iter().fold(loader(), Loader::add).analyse(), None)
        } else {
            let analysis = analyse_together(std::slice::from_ref(&source), &[], loader).0;
            // A copy of a built-in counts as the built-in, so the text is what finds it.
            let sources = &analysis.program.sources;
            let id = sources.ids().find(|&id| sources[id].text() == source.text());
            (analysis, id)
        };
        Self { source: Arc::new(source), analysis, id, mentions: OnceCell::new() }
    }

    /// Whether it is a transcript, and not a rule file.
    pub fn is_transcript(&self) -> bool {
        self.id.is_none()
    }

    pub(super) fn program(&self) -> &Program {
        &self.analysis.program
    }

    pub(super) fn mentions(&self) -> &[Mention] {
        self.mentions.get_or_init(|| match self.id {
            Some(id) => mentions::in_rules(self.program(), id),
            None => mentions::in_transcript(self.program(), self.source.text()),
        })
    }

    /// The name that the cursor is in, or is just after.
    pub(super) fn mention_at(&self, offset: usize) -> Option<&Mention> {
        let started = self.mentions().partition_point(|mention| mention.range.start <= offset);
        self.mentions()[..started].last().filter(|mention| offset <= mention.range.end)
    }

    /// The text of one of its program's files, which for the document itself has the document's name.
    pub(super) fn source_of(&self, id: SourceId) -> &Arc<Source> {
        if Some(id) == self.id { &self.source } else { &self.program().sources[id] }
    }
}

fn rules_named_by(transcript: &Source) -> Vec<PathBuf> {
    let lines = LogReader::new(transcript.name(), transcript.text().as_bytes()).lines();
    let names = lines.map_while(|line| if let Ok((_, Line::Rules(names))) = line { Some(names) } else { None });
    let paths: Vec<_> = names.flatten().map(|name| Transcript::locate(transcript.name().as_ref(), &name)).collect();
    if paths.is_empty() { vec![DEFAULT_RULES.into()] } else { paths }
}
