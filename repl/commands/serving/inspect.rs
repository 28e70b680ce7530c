//! `spondeo inspect`

use std::io::Write;

use anyhow::{Context, Result};
use clap::Args;
use spondeo::internal::{Archive, Escaped};

use super::store_file::StoreFile;
use crate::cli::output::{self, Verdict};
use crate::cli::render::counted;

/// Check every page and row of a store, and say what it holds
#[derive(Args)]
pub struct Inspect {
    #[command(flatten)]
    store: StoreFile,

    /// Print each set of rules that it has run under, with their text, as one JSON object a line
    #[arg(long)]
    json: bool,
}

impl Inspect {
    pub fn run(self) -> Result<Verdict> {
        self.describe(&self.store.archive()?).with_context(|| self.store.name())?;
        Ok(Verdict::Fine)
    }

    fn describe(&self, archive: &Archive) -> Result<()> {
        archive.verify()?;
        let (editions, mut out) = (archive.editions()?, output::plain_stdout());
        self.store.note_outdated_built_ins(&editions);
        if self.json {
            editions.iter().try_for_each(|edition| output::write_json(&mut out, edition))?;
            return Ok(out.flush()?);
        }
        let utterances = archive.seq(None)?;
        let tokens = archive.tokens()?.iter().filter(|token| !token.is_revoked).count();
        let (utterances, tokens) = (counted(utterances, "utterance", "utterances"), counted(tokens, "token", "tokens"));
        writeln!(out, "format {}, undamaged: {utterances}, {tokens} in force", archive.format())?;
        for edition in editions {
            let names: Vec<_> = edition.files.iter().map(|file| Escaped(&file.name).to_string()).collect();
            writeln!(out, "rules from utterance {}: {}", edition.after_seq + 1, names.join(", "))?;
        }
        Ok(out.flush()?)
    }
}
