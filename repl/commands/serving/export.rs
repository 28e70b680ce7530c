//! `spondeo export`

use anyhow::{Context, Result};
use clap::Args;

use super::store_file::StoreFile;
use crate::cli::output::{self, Verdict};

/// Print a store's log with its rules, from which `run` derives the same state and `import` makes a copy
#[derive(Args)]
pub struct Export {
    #[command(flatten)]
    store: StoreFile,
}

impl Export {
    pub fn run(self) -> Result<Verdict> {
        self.store.archive()?.export::<anyhow::Error>(output::plain_stdout()).with_context(|| self.store.name())?;
        Ok(Verdict::Fine)
    }
}
