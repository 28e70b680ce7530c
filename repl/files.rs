//! Finding, reading and writing the files that commands are given.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use spondeo::{Limits, Source};
use walkdir::WalkDir;

use crate::cli::output::Verdict;
use crate::cli::render::counted;
use crate::cli::screen::Screen;

/// The files named, with each folder replaced by the files under it that have the extension and are not hidden.
pub fn files_in(paths: &[PathBuf], extension: &str) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in paths {
        if !path.is_dir() {
            files.push(path.clone());
            continue;
        }
        let before = files.len();
        let walk = WalkDir::new(path).sort_by_file_name().into_iter();
        for entry in walk.filter_entry(|entry| entry.depth() == 0 || !entry.is_hidden()) {
            let file = entry?.into_path();
            if file.extension().is_some_and(|it| it == extension) && !file.is_dir() {
                files.push(file);
            }
        }
        if files.len() == before {
            bail!("there is no .{extension} file under {}", path.display());
        }
    }
    Ok(files)
}

pub fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}

pub fn read_rule_file(path: &Path, limits: Limits) -> Result<Source> {
    Ok(if is_stdin(path) { Source::read("<stdin>", io::stdin(), limits)? } else { Source::open(path, limits)? })
}

/// The files that a command could not do its job on. It reports each, and goes on to the rest.
#[derive(Default)]
pub struct Skipped(pub usize);

impl Skipped {
    pub fn unless_ok<T>(&mut self, outcome: Result<T>, screen: &mut Screen) -> io::Result<Option<T>> {
        if let Err(error) = &outcome {
            self.0 += 1;
            screen.error(error, "\n")?;
        }
        Ok(outcome.ok())
    }

    pub fn verdict(self, done: &str, found: bool) -> Result<Verdict> {
        if self.0 > 0 {
            bail!("{} could not be {done}", counted(self.0, "file", "files"));
        }
        Ok(Verdict::finding_if(found))
    }
}

/// Writes a file so that it is at every moment either all old or all new. It keeps its permissions, and links to it.
pub fn write_atomically(path: &Path, text: &str) -> Result<()> {
    let write = || {
        // Opening it first makes a new file with the usual permissions, and refuses a read-only one.
        let old = fs::OpenOptions::new().append(true).create(true).open(path)?.metadata()?;
        if !old.is_file() || old.permissions().readonly() {
            bail!("it is not a file that may be changed");
        }
        let target = path.canonicalize()?;
        let mut new = tempfile::NamedTempFile::new_in(target.parent().unwrap_or(&target))?;
        new.write_all(text.as_bytes())?;
        new.as_file().set_permissions(old.permissions())?;
        new.as_file().sync_all()?;
        new.persist(target)?;
        Ok(())
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}
