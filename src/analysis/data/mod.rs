//! Facts from CSV, TSV and JSON Lines files.
//!
//! A data file is one of a program's sources, so it is saved with the rules, and a fact's place is its row.

mod cells;
mod delimited;
mod json_lines;
mod table;

use std::path::Path;
use std::sync::Arc;

pub(crate) use table::{Cell, DataTable};

use crate::syntax::tree::Load;
use crate::syntax::{Diagnostic, Source, SourceId, Sources};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Format {
    Delimited,
    JsonLines,
}

impl Format {
    /// The format that a statement's file has by its name.
    pub fn of(load: &Load, sources: &Sources) -> Result<Self, Box<Diagnostic>> {
        let extension = Path::new(load.path.text.as_str()).extension().unwrap_or_default().to_ascii_lowercase();
        match extension.to_str() {
            Some("csv" | "tsv" | "tab" | "txt") => Ok(Self::Delimited),
            Some("jsonl" | "ndjson") => Ok(Self::JsonLines),
            _ => Err(Diagnostic::error("bad_data", "facts are loaded from a `.csv`, `.tsv` or `.jsonl` file")
                .help("a spreadsheet can save its sheet as \"CSV UTF-8\"")
                .at(&sources[load.path.span.source], load.path.span)
                .into()),
        }
    }
}

/// The name of a statement's file, which is its path from the folder of the rules.
pub(super) fn name_of(load: &Load, sources: &Sources) -> String {
    Path::new(sources[load.path.span.source].name()).with_file_name(load.path.text.as_str()).display().to_string()
}

/// The rows that a statement loads from a source, or the first few things that are wrong with them.
pub(super) fn read(load: &Load, id: SourceId, sources: &Sources) -> Result<DataTable, Vec<Diagnostic>> {
    let source: &Arc<Source> = &sources[id];
    let mut builder = table::Builder::new(&load.columns, id, source);
    match Format::of(load, sources).map_err(|problem| vec![*problem])? {
        Format::Delimited => delimited::read(source.text(), &mut builder),
        Format::JsonLines => json_lines::read(source.text(), &mut builder),
    }
    builder.finish()
}
