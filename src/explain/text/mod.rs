//! A finished explanation in plain words: the `summary`, the `tree` of the proof, and the sources that they mention.
//!
//! Everything here is made from the [`Explanation`] alone, so one that was read from JSON displays the same.

mod cause;
mod failure;
mod lines;
mod summary;
mod tree;
mod wording;

use std::fmt;

use self::wording::Wording;
use super::explanation::{Depth, Explanation};

pub(super) fn summarize(explanation: &Explanation) -> Vec<String> {
    summary::summarize(&mut Wording::new(explanation))
}

impl fmt::Display for Explanation {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut wording = Wording::new(self);
        summary::summarize(&mut wording).iter().try_for_each(|line| writeln!(out, "{line}"))?;
        if self.depth > Depth::BRIEF {
            writeln!(out)?;
            tree::write(out, &mut wording)?;
        }
        wording.write_sources(out)
    }
}
