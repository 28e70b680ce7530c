//! The errors and findings so far, from which a script gets its exit status.

use anyhow::{Result, bail};

use crate::cli::output::{self, Verdict};
use crate::cli::render::counted;
use crate::cli::screen::{Screen, Status};

#[derive(Clone, Copy, Default)]
pub struct Tally {
    errors: usize,
    findings: usize,
}

impl Tally {
    /// Shows an error and counts it. Only a closed output is passed on, which ends the REPL.
    pub fn report(&mut self, error: anyhow::Error, screen: &mut Screen) -> Result<()> {
        if error.downcast_ref().is_some_and(output::is_closed_pipe) {
            return Err(error);
        }
        self.errors += 1;
        Ok(screen.error(&error, "")?)
    }

    /// Notes how a test or check went.
    pub fn judge(&mut self, verdict: Verdict) {
        self.findings += usize::from(verdict == Verdict::Finding);
    }

    /// How it has gone since an earlier tally.
    pub fn since(&self, earlier: Self) -> Status {
        match (self.errors > earlier.errors, self.findings > earlier.findings) {
            (true, _) => Status::Error,
            (_, true) => Status::Finding,
            _ => Status::Ok,
        }
    }

    pub fn verdict(&self) -> Result<Verdict> {
        if self.errors > 0 {
            bail!("{} failed", counted(self.errors, "entry", "entries"));
        }
        Ok(Verdict::finding_if(self.findings > 0))
    }
}
