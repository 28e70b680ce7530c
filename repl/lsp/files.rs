//! Between the protocol's URIs and positions, and the library's paths and bytes.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use etcetera::BaseStrategy;
use gen_lsp_types as lsp;
use line_index::{LineCol, LineIndex, TextSize, WideEncoding, WideLineCol};
use spondeo::Source;
use spondeo::internal::BUILT_INS;
use spondeo::internal::editor::Location;

/// The positions of one text, which the protocol counts in UTF-16.
pub struct Positions<'a> {
    text: &'a str,
    index: LineIndex,
}

impl<'a> Positions<'a> {
    pub fn of(source: &'a Source) -> Self {
        Self { text: source.text(), index: LineIndex::new(source.text()) }
    }

    pub fn position(&self, offset: usize) -> lsp::Position {
        let place = self.index.try_line_col(TextSize::new(offset as u32));
        let wide = place.and_then(|place| self.index.to_wide(WideEncoding::Utf16, place));
        wide.map(|WideLineCol { line, col }| lsp::Position::new(line, col)).unwrap_or_default()
    }

    pub fn range(&self, bytes: &std::ops::Range<usize>) -> lsp::Range {
        lsp::Range::new(self.position(bytes.start), self.position(bytes.end))
    }

    /// A position past the end of its line is that end, as the protocol says.
    pub fn offset(&self, lsp::Position { line, character }: lsp::Position) -> usize {
        let Some(whole) = self.index.line(line) else { return self.text.len() };
        let length = self.text[whole].trim_end_matches('\n').len() as u32;
        let wide = WideLineCol { line, col: character.min(length) };
        let column = self.index.to_utf8(WideEncoding::Utf16, wide).map_or(0, |LineCol { col, .. }| col.min(length));
        self.text.floor_char_boundary(usize::from(whole.start()) + column as usize)
    }
}

/// A text that is in no file yet goes by its URI.
pub fn path_of(uri: &lsp::Uri) -> PathBuf {
    uri.to_file_path().unwrap_or_else(|()| uri.as_str().into())
}

pub fn uri_of(source: &Source) -> Result<lsp::Uri> {
    let name = source.name();
    let built_in = BUILT_INS.iter().find(|(built_in, _)| format!("<{built_in}>") == name);
    let path = built_in.map_or_else(|| Ok(name.into()), |(name, text)| copy_of_built_in(name, text))?;
    lsp::Uri::from_file_path(&path).or_else(|()| name.parse()).map_err(|_| anyhow!("{name} has no URI"))
}

pub fn locations(all: &[Location]) -> Result<Vec<lsp::Location>> {
    let mut files = HashMap::new();
    let mut located = Vec::new();
    for Location { source, range } in all {
        if !files.contains_key(source.name()) {
            files.insert(source.name(), (uri_of(source)?, Positions::of(source)));
        }
        let (uri, positions) = &files[source.name()];
        located.push(lsp::Location::new(uri.clone(), positions.range(range)));
    }
    Ok(located)
}

/// An editor can show only a file, so a built-in is written to the user's cache, where it cannot be edited by mistake.
fn copy_of_built_in(name: &str, text: &str) -> Result<PathBuf> {
    let folder = etcetera::choose_base_strategy()?.cache_dir().join("spondeo").join("built-ins");
    let path = folder.join(format!("{name}.dl"));
    if !fs::read_to_string(&path).is_ok_and(|copy| copy == text) {
        write_read_only(&folder, &path, text).with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(path)
}

fn write_read_only(folder: &Path, path: &Path, text: &str) -> Result<()> {
    fs::create_dir_all(folder)?;
    let file = tempfile::NamedTempFile::new_in(folder)?;
    fs::write(&file, text)?;
    let mut permissions = file.as_file().metadata()?.permissions();
    permissions.set_readonly(true);
    file.as_file().set_permissions(permissions)?;
    Ok(file.persist(path).map(drop)?)
}

/// The rule files and transcripts under some folders, except hidden ones and the output of builds.
pub fn sources_under(folders: &[PathBuf]) -> Vec<PathBuf> {
    const MOST_ENTRIES: usize = 100_000;
    let is_wanted = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0 || !name.starts_with('.') && !["target", "node_modules"].contains(&&*name)
    };
    let entries = folders
        .iter()
        .flat_map(|folder| walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(is_wanted));
    let paths = entries.take(MOST_ENTRIES).flatten().map(walkdir::DirEntry::into_path);
    paths.filter(|path| path.extension().is_some_and(|it| it == "dl" || it == "conv")).collect()
}
