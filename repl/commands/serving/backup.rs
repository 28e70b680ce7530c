//! `spondeo backup`

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{Args, ValueHint};

use spondeo::store::store_name;

use super::store_file::StoreFile;
use crate::cli::output::Verdict;

/// Copy a store to a new file or a new store in PostgreSQL, with its rules and tokens. Its service may be running
#[derive(Args)]
pub struct Backup {
    /// Where to put the copy, which is a store of its own
    #[arg(value_name = "COPY", value_hint = ValueHint::FilePath)]
    copy: PathBuf,

    #[command(flatten)]
    store: StoreFile,
}

impl Backup {
    pub fn run(self) -> Result<Verdict> {
        self.store
            .archive()?
            .back_up(&self.copy)
            .with_context(|| format!("cannot copy {} to {}", self.store.name(), store_name(&self.copy)))?;
        Ok(Verdict::Fine)
    }
}
