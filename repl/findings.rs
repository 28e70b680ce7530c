//! What went wrong in a log: the violations of utterances, and the timers that failed.

use spondeo::{Entry, Outcome, Update};

/// A summary lists no more than this many of anything.
pub const MOST_LISTED: usize = 20;

#[derive(Default)]
pub struct FindingCount {
    pub violations: usize,
    /// The utterances that were skipped, whose violations were counted the first time.
    pub repeats: usize,
    pub failures: usize,
    pub first_failures: Vec<Update>,
}

impl FindingCount {
    pub fn add<'a>(&mut self, outcomes: impl IntoIterator<Item = &'a Outcome>) {
        for outcome in outcomes {
            match outcome {
                Outcome::Step(step) => self.violations += step.violations.len(),
                Outcome::Timer(update) if update.error.is_some() => self.add_failure(update),
                Outcome::Timer(_) => {}
            }
        }
    }

    pub fn add_failure(&mut self, update: &Update) {
        self.failures += 1;
        self.first_failures.extend((self.failures <= MOST_LISTED).then(|| update.clone()));
    }

    pub fn has_any(&self) -> bool {
        self.violations + self.failures > 0
    }
}

/// Whether an entry was skipped as a repeat, given how many utterances there were before it and after it.
pub fn is_repeat(entry: &Entry, before: u64, after: u64) -> bool {
    matches!(entry, Entry::Utterance(_)) && before == after
}
