//! The errors and findings so far, from which a script gets its exit status.

use anyhow::{Result, bail};

use super::screen::Screen;
use crate::cli::output::{self, Verdict};
use crate::cli::render::counted;

#[derive(Default)]
pub struct Tally {
    errors: usize,
    has_finding: bool,
}

impl Tally {
    /// Shows an error and counts it. Only a closed output is passed on, which ends the REPL.
    pub fn report(&mut self, error: anyhow::Error, screen: &mut Screen) -> Result<()> {
        if error.downcast_ref().is_some_and(output::is_closed_pipe) {
            return Err(error);
        }
        self.errors += 1;
        Ok(screen.complain(output::describe(&error, output::stderr_has_colour()))?)
    }

    /// Notes how a test or check went.
    pub fn judge(&mut self, verdict: Verdict) {
        self.has_finding |= verdict == Verdict::Finding;
    }

    pub fn verdict(&self) -> Result<Verdict> {
        if self.errors > 0 {
            bail!("{} failed", counted(self.errors, "entry", "entries"));
        }
        Ok(Verdict::finding_if(self.has_finding))
    }
}
