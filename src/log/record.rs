//! What a store keeps of each step, and taking that step again.
//!
//! A replay takes exactly the recorded steps, and fires no timer of its own. So a timer that failed at a limit stays
//! failed, whatever the limits are later.

use serde::{Deserialize, Serialize};

use super::comparison::{Comparison, has_same_effect, is_same_update};
use super::entering::Outcome;
use super::entry::{Entry, RuleChange};
use crate::conversation::{Effects, Engine, Error, HistoryRow, OpenStep, Overdue, Step, Trigger, Utterance};
use crate::values::Number;

/// One thing that happened, with all that anyone is told of it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Record {
    pub clock: Number,
    pub happening: Happening,
    /// The rows that its step appended to history relations.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rows: Vec<HistoryRow>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Happening {
    Utterance {
        utterance: Utterance,
        step: Step,
        /// Whether the conversation had then ended for all that the speaker knew, and the addressee.
        ended: [bool; 2],
        /// The changes that someone other than those two may see.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        others: Option<Box<Effects>>,
    },
    /// A timer changed something, or failed.
    Timer(Effects),
    Rules(RuleChange),
    /// The view `overdue` gained a row.
    Overdue(Overdue),
    /// The clock moved, and no other record says how far.
    Clock,
}

/// A record could not be replayed.
#[derive(Debug)]
pub(crate) enum ReplayError {
    Failed(Error),
    /// Its step no longer does what it did.
    Diverged,
}

impl From<Error> for ReplayError {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

impl Record {
    /// Takes the recorded step again, whole or not at all. If it `checks`, the step must do what it did.
    /// `watch` is shown the step once it is concluded.
    pub fn replay(
        &self,
        engine: &mut Engine,
        checks: bool,
        mut watch: impl FnMut(&mut OpenStep<'_>),
    ) -> Result<(), ReplayError> {
        engine.atomically(|engine| {
            engine.set_clock(&self.clock);
            let is_same = match &self.happening {
                Happening::Utterance { utterance, step: recorded, .. } => {
                    let check = |step: &mut OpenStep<'_>| {
                        watch(step);
                        Ok(!checks || has_same_effect(recorded, &step.report(utterance)?))
                    };
                    engine.step(Trigger::Utterance(utterance), check)?
                }
                Happening::Timer(Effects { update: recorded, .. }) if recorded.error.is_none() => {
                    let alarm = recorded.timer.as_ref().and_then(|event| engine.alarm(event));
                    let effects = engine.step(Trigger::Timer(&alarm.ok_or(ReplayError::Diverged)?), |step| {
                        watch(step);
                        step.effects()
                    })?;
                    !checks || effects.is_some_and(|effects| is_same_update(recorded, &effects.update))
                }
                Happening::Rules(change) => engine.enter(&Entry::Rules(change.clone())).map(|_| true)?,
                Happening::Timer(_) | Happening::Overdue(_) | Happening::Clock => true,
            };
            if is_same { Ok(()) } else { Err(ReplayError::Diverged) }
        })
    }

    /// Gives what happened to an engine with other rules, which it keeps, and notes the steps that differ.
    pub fn compare(self, engine: &mut Engine, comparison: &mut Comparison) -> Result<(), Error> {
        let mut after = engine.enter(&Entry::Clock(self.clock.clone()))?;
        let (entry, before) = match self.happening {
            Happening::Utterance { utterance, step, .. } => {
                // A store's log has no repeats, so the engine need not remember ids.
                after.extend(engine.enter(&Entry::Utterance(Utterance { id: None, ..utterance.clone() }))?);
                (Entry::Utterance(utterance), Some(Outcome::Step(step)))
            }
            Happening::Timer(effects) => (Entry::Clock(self.clock), Some(Outcome::Timer(effects.update))),
            Happening::Rules(_) | Happening::Overdue(_) | Happening::Clock => (Entry::Clock(self.clock), None),
        };
        comparison.add(&entry, before.as_slice(), &after);
        Ok(())
    }
}
