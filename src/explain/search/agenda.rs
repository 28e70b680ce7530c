//! The work that is left to do, by the moment at which it has to be done.

use std::collections::{BTreeMap, VecDeque};

use super::scope::Pattern;
use crate::analysis::program::RelationId;
use crate::syntax::tree::Effect;
use crate::values::Value;

/// Later moments sort later.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Moment {
    /// The step at this position of the replay that is loaded. Just past the last is the present, with its history.
    Step(usize),
    /// Somewhere in history, which is not loaded yet.
    Unplaced,
    Now,
}

/// How far to look into the absences that are met.
#[derive(Clone, Debug)]
pub(super) struct Fuel {
    /// It falls at each absence, which bounds them and keeps cycles out.
    pub left: u8,
    /// The absences on the way here.
    pub trail: Vec<String>,
}

impl Fuel {
    pub const NONE: Self = Self { left: 0, trail: Vec::new() };
    pub const FULL: Self = Self { left: 16, trail: Vec::new() };

    pub fn at_most(&self, most: u8) -> Self {
        Self { left: self.left.min(most), trail: self.trail.clone() }
    }
}

/// A node to fill in.
#[derive(Clone)]
pub(super) struct Task {
    pub node: usize,
    pub level: usize,
    pub fuel: Fuel,
    pub job: Job,
}

#[derive(Clone)]
pub(super) enum Job {
    /// Prove a row of a view or event.
    Derive(RelationId, Vec<Value>),
    /// Find the step that added a row. It came before the utterance that follows the one with this number.
    Addition(RelationId, Vec<Value>, u64),
    /// Prove that the step changed a row of state or history.
    Change(RelationId, Effect, Vec<Value>),
    /// Find why nothing matches.
    Absence(Pattern),
    /// Find the rules that would give a match, were they not stopped.
    BlockedRules(Pattern),
    /// Find the effects that came nearest to adding a match in the step.
    Misses(Pattern),
    /// Find what the points at these indexes did.
    Points(Vec<usize>),
}

#[derive(Default)]
pub(super) struct Agenda(BTreeMap<Moment, VecDeque<Task>>);

impl Agenda {
    pub fn push(&mut self, moment: Moment, task: Task) {
        self.0.entry(moment).or_default().push_back(task);
    }

    /// The oldest task of a moment, which is one nearest to the roots.
    pub fn pop(&mut self, moment: Moment) -> Option<Task> {
        let task = self.0.get_mut(&moment)?.pop_front();
        if task.is_none() {
            self.0.remove(&moment);
        }
        task
    }

    pub fn latest(&self) -> Option<Moment> {
        self.0.keys().next_back().copied()
    }
}
