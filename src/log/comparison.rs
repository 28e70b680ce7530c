//! Comparing the steps of one log under two sets of rules.
//!
//! Both sides have the same utterances, but each has timers of its own. So timers' steps are held back until the next
//! utterance, and then paired by their time and their event.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use serde::Serialize;

use super::entering::Outcome;
use super::entry::Entry;
use crate::conversation::{Change, Commitment, Step, Update, Utterance};
use crate::values::{Number, Value};

/// A step that goes one way under the old rules, and another under the new.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(untagged)]
pub enum Difference {
    /// An utterance has another effect.
    Utterance {
        /// The utterance.
        utterance: Box<Utterance>,
        /// What it did.
        before: Step,
        /// What it does under the new rules.
        after: Step,
    },
    /// A timer has another effect, or has one on only one side.
    Timer {
        /// What it did.
        before: Option<Update>,
        /// What it does under the new rules.
        after: Option<Update>,
    },
}

/// The differences between two runs of a log, which is given to it an entry at a time.
#[derive(Debug)]
pub struct Comparison {
    most_kept: usize,
    count: u64,
    kept: Vec<Difference>,
    /// The timers' steps since the last utterance, before and after.
    timers: BTreeMap<(Number, Option<Value>), [VecDeque<Update>; 2]>,
}

impl Comparison {
    /// A comparison that counts every difference, and keeps the first so many.
    pub fn new(most_kept: usize) -> Self {
        Self { most_kept, count: 0, kept: Vec::new(), timers: BTreeMap::new() }
    }

    /// Takes what an entry led to under the old rules, and under the new.
    pub fn add(&mut self, entry: &Entry, before: &[Outcome], after: &[Outcome]) {
        let mut rest = [before.iter(), after.iter()];
        let steps = [0, 1].map(|side| self.hold_timers(side, &mut rest[side]));
        if let (Entry::Utterance(utterance), [Some(before), Some(after)]) = (entry, steps) {
            self.pair_timers();
            if !has_same_effect(before, after) {
                let utterance = utterance.clone().into();
                self.note(Difference::Utterance { utterance, before: before.clone(), after: after.clone() });
            }
        }
        _ = [0, 1].map(|side| self.hold_timers(side, &mut rest[side]));
    }

    /// How many steps differ, and the first of them.
    pub fn finish(mut self) -> (u64, Vec<Difference>) {
        self.pair_timers();
        (self.count, self.kept)
    }

    /// Takes timers' steps as far as an utterance's, which it gives.
    fn hold_timers<'a>(&mut self, side: usize, outcomes: &mut impl Iterator<Item = &'a Outcome>) -> Option<&'a Step> {
        outcomes.find_map(|outcome| match outcome {
            Outcome::Step(step) => Some(step),
            Outcome::Timer(it) => {
                self.timers.entry((it.time.clone(), it.timer.clone())).or_default()[side].push_back(it.clone());
                None
            }
        })
    }

    fn pair_timers(&mut self) {
        for [mut befores, mut afters] in std::mem::take(&mut self.timers).into_values() {
            while befores.len() + afters.len() > 0 {
                let (before, after) = (befores.pop_front(), afters.pop_front());
                if !before.as_ref().zip(after.as_ref()).is_some_and(|(before, after)| is_same_update(before, after)) {
                    self.note(Difference::Timer { before, after });
                }
            }
        }
    }

    fn note(&mut self, difference: Difference) {
        self.count += 1;
        self.kept.extend((self.kept.len() < self.most_kept).then_some(difference));
    }
}

/// The label of a rule does not count, since that of one with no policy changes whenever a line is added above it.
fn commitments(changes: &[Change]) -> BTreeSet<&Commitment> {
    changes.iter().map(|change| &change.commitment).collect()
}

/// Whether two steps did the same. The wording of a violation does not count.
pub(super) fn has_same_effect(left: &Step, right: &Step) -> bool {
    fn effect(step: &Step) -> impl PartialEq {
        let violations: Vec<_> = step.violations.iter().map(|it| (it.point, &it.code, it.stands)).collect();
        (commitments(&step.added), commitments(&step.deleted), &step.notices, violations, &step.turn, step.ended)
    }
    left == right || effect(left) == effect(right)
}

/// Whether two timers' steps did the same. The wording of an error does not count.
pub(super) fn is_same_update(left: &Update, right: &Update) -> bool {
    fn effect(it: &Update) -> impl PartialEq {
        (commitments(&it.added), commitments(&it.deleted), &it.notices, &it.gained, &it.lost, it.error.is_some())
    }
    effect(left) == effect(right)
}
