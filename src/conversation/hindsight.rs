//! What the rules can add to a violation's message from history, once its step is over.
//!
//! The view `hindsight` is read as the speaker sees it, and only after a violation. So no step reads history for it, and
//! it tells the speaker nothing that is hidden. It is only an aid: if it cannot be read, the message stays as it is.

use super::engine::Engine;
use super::history::Retention;
use super::step::Violation;
use super::utterance::Utterance;
use crate::limits::Limits;
use crate::values::Value;

/// A message takes no more pieces of hindsight than this.
const MOST_PIECES: usize = 6;
/// Only a step's first violations get hindsight.
const MOST_VIOLATIONS: usize = 16;
/// The work that they may take together. Every other speaker waits for it.
const MOST_WORK: u64 = 1_000_000;

impl Engine {
    /// Adds hindsight to the violations of the utterance that was just applied.
    pub(crate) fn add_hindsight(&mut self, utterance: &Utterance, violations: &mut [Violation]) {
        let Some(hindsight) = self.words.hindsight.filter(|_| self.retention != Retention::Dropped) else { return };
        let Utterance { conversation, speaker, addressee, points, .. } = utterance;
        let limits = self.limits();
        let work = limits.work.min(MOST_WORK) / violations.len().clamp(1, MOST_VIOLATIONS) as u64;
        self.set_limits(Limits { work, ..limits });
        for violation in violations.iter_mut().take(MOST_VIOLATIONS) {
            let Some(point) = points.get(violation.point) else { continue };
            let names = [conversation, speaker, addressee, &violation.code].map(|name| Value::from(name.clone()));
            let pieces = self.view_of(Some(speaker.clone())).evaluate(|machine| {
                let given = machine.intern_row(&[names.as_slice(), &[point.to_value()]].concat())?;
                let columns: Vec<_> = given.iter().copied().map(Some).chain([None, None]).collect();
                let rows = machine.select(hindsight, &columns)?;
                Ok(rows.iter().map(|row| machine.terms().values(&row[given.len()..])).collect::<Vec<_>>())
            });
            let mut pieces = pieces.unwrap_or_default();
            pieces.sort_unstable();
            pieces.dedup();
            for piece in pieces.iter().take(MOST_PIECES) {
                violation.message.extend(["; ", &piece[1].to_plain_text()]);
            }
            if pieces.len() > MOST_PIECES {
                violation.message += &format!("; and {} more", pieces.len() - MOST_PIECES);
            }
        }
        self.set_limits(limits);
        Violation::shorten(violations);
    }
}
