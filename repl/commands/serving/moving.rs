//! `spondeo move`

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{Args, ValueHint};
use spondeo::internal::{Archive, Escaped};
use spondeo::store::store_name;

use super::store_file::StoreFile;
use crate::cli::output::{self, Verdict};
use crate::cli::render::counted;

/// Move a store from a file to PostgreSQL, or back, with its rules and tokens. Stop its service first
#[derive(Args)]
pub struct Move {
    /// The new file, or the URL of the new store. The old one is left as it is
    #[arg(value_name = "TO", value_hint = ValueHint::FilePath)]
    to: PathBuf,

    #[command(flatten)]
    store: StoreFile,
}

impl Move {
    pub fn run(self) -> Result<Verdict> {
        let (from, to) = (self.store.name(), store_name(&self.to));
        self.store.archive()?.move_to(&self.to).with_context(|| format!("cannot move {from} to {to}"))?;
        let (moved, mut out) =
            (counted(Archive::open(&self.to)?.seq(None)?, "utterance", "utterances"), output::report(false));
        writeln!(out, "{moved} moved and checked; serve {} in place of {}", Escaped(&to), Escaped(&from))?;
        out.flush()?;
        Ok(Verdict::Fine)
    }
}
