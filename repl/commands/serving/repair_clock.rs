//! `spondeo repair-clock`

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{Args, ValueHint};
use spondeo::internal::Escaped;

use super::store_file::StoreFile;
use crate::cli::output::{self, Verdict};
use crate::cli::render::counted;

/// Copy a store to a new file, with its rules and tokens, and move its times that are over a year ahead to the present
#[derive(Args)]
pub struct RepairClock {
    /// Where to put the copy. The store itself is not changed
    #[arg(value_name = "COPY", value_hint = ValueHint::FilePath)]
    copy: PathBuf,

    #[command(flatten)]
    store: StoreFile,
}

impl RepairClock {
    pub fn run(self) -> Result<Verdict> {
        let moved = self.store.archive()?.repair_clock(&self.copy).with_context(|| self.store.name())?;
        let (moved, copy, mut out) =
            (counted(moved, "entry", "entries"), spondeo::store::store_name(&self.copy), output::report(false));
        writeln!(out, "{moved} moved to the present; serve {} in place of the store", Escaped(&copy))?;
        out.flush()?;
        Ok(Verdict::Fine)
    }
}
