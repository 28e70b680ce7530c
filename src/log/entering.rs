//! An entry into an engine, and all that comes of it.

use serde::Serialize;

use super::entry::Entry;
use crate::conversation::{Engine, Error, Step, Update, Violation};

/// A step that an entry led to. It serializes as the step alone: only an utterance's has a `seq`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(untagged)]
pub enum Outcome {
    /// What the utterance did.
    Step(Step),
    /// What a timer did, or why it failed.
    Timer(Update),
}

/// What was wrong with an entry, or went wrong on its way.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Findings {
    /// The violations of an utterance.
    pub violations: Vec<Violation>,
    /// The timers that failed.
    pub failures: Vec<Update>,
}

impl Engine {
    /// Takes an entry, whole or not at all, and reports its steps in order. A timer that changed nothing is left out.
    ///
    /// A repeated utterance gets its first answer, as from [`Engine::apply`].
    pub fn enter(&mut self, entry: &Entry) -> Result<Vec<Outcome>, Error> {
        let timers = |updates: Vec<Update>| updates.into_iter().map(Outcome::Timer);
        match entry {
            Entry::Utterance(utterance) => {
                let (before, step, after) = self.deliver(utterance, true)?;
                Ok(timers(before).chain([Outcome::Step(step)]).chain(timers(after)).collect())
            }
            Entry::Clock(time) => Ok(timers(self.advance(time.clone())?).collect()),
            Entry::Rules(change) => self.change_rules(&change.load()?, change.stranded).map(|_| Vec::new()),
        }
    }

    /// Takes an entry as [`Engine::enter`] does, and gives an utterance's step the speaker's advice on it.
    pub fn enter_with_advice(&mut self, entry: &Entry) -> Result<Vec<Outcome>, Error> {
        let Entry::Utterance(utterance) = entry else { return self.enter(entry) };
        let (advice, before) = (self.view().advice_on(utterance)?, self.seq());
        let mut outcomes = self.enter(entry)?;
        if let Some(Outcome::Step(step)) = outcomes.iter_mut().find(|it| matches!(it, Outcome::Step(_))) {
            self.attach(advice, before, step);
        }
        Ok(outcomes)
    }

    /// Takes an entry exactly as [`Engine::enter`] does, but reports only what went wrong, which is faster.
    #[inline]
    pub fn enter_quietly(&mut self, entry: &Entry) -> Result<Findings, Error> {
        if let Entry::Utterance(utterance) = entry {
            let (mut failures, violations, after) = self.deliver_quietly(utterance)?;
            failures.extend(after);
            return Ok(Findings { violations, failures });
        }
        let failure = |outcome| match outcome {
            Outcome::Timer(update @ Update { error: Some(_), .. }) => Some(update),
            _ => None,
        };
        Ok(Findings { violations: Vec::new(), failures: self.enter(entry)?.into_iter().filter_map(failure).collect() })
    }
}
