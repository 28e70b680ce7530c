//! Stores with a past, made without a service.

use std::ops::Range;
use std::path::Path;

use anyhow::Result;
use spondeo::internal::Import;
use spondeo::store::Store;
use spondeo::{Entry, Limits};

use crate::load::{CLIENTS, utterance};

/// The clients' utterances. A multiple of four rounds of all the clients leaves nothing live.
pub fn finished(numbers: Range<usize>) -> impl Iterator<Item = String> {
    numbers.map(|number| utterance(number % CLIENTS, number / CLIENTS).0)
}

pub fn add(path: &Path, lines: impl Iterator<Item = String>) -> Result<Store> {
    let mut import = Import::begin(path, None, Limits::default())?;
    for line in lines {
        import.enter(Entry::Utterance(serde_json::from_str(&line)?))?;
    }
    Ok(import.finish()?.0)
}

/// Adds utterances, and copies the files as they are before the store is closed, which is what a crash leaves.
pub fn leave_as_after_a_crash(path: &Path, lines: impl Iterator<Item = String>, copy: &Path) -> Result<()> {
    let _open = add(path, lines)?;
    for suffix in ["", "-wal"] {
        let [from, to] = [path, copy].map(|path| format!("{}{suffix}", path.display()));
        std::fs::copy(from, to)?;
    }
    Ok(())
}
