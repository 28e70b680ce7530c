//! `spondeo completions`

use std::io::Write;

use anyhow::Result;
use clap::Args;
use clap_complete::Shell;

use crate::cli::output::{self, Verdict};

/// Print a script with which a shell completes this command's arguments
#[derive(Args)]
pub struct Completions {
    /// The shell
    shell: Shell,
}

impl Completions {
    pub fn run(self, mut command: clap::Command) -> Result<Verdict> {
        // The generator panics if it cannot write, as to a closed pipe.
        let (mut script, mut out) = (Vec::new(), output::plain_stdout());
        clap_complete::generate(self.shell, &mut command, "spondeo", &mut script);
        out.write_all(&script)?;
        out.flush()?;
        Ok(Verdict::Fine)
    }
}
