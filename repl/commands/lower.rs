//! `spondeo lower`

use std::io::Write;

use anyhow::Result;
use clap::{Args, ValueHint};

use crate::cli::options::RuleOptions;
use crate::cli::output::{self, Verdict};

/// Print the ordinary rules that actions and activities are lowered to
#[derive(Args)]
pub struct Lower {
    /// Rule files or built-ins, as for --rules
    #[arg(value_name = "FILE", value_hint = ValueHint::FilePath)]
    files: Vec<std::path::PathBuf>,

    #[command(flatten)]
    rules: RuleOptions,
}

impl Lower {
    pub fn run(mut self) -> Result<Verdict> {
        self.rules.rules.append(&mut self.files);
        let mut out = output::plain_stdout();
        write!(out, "{}", self.rules.load(&[])?.lowered())?;
        out.flush()?;
        Ok(Verdict::Fine)
    }
}
