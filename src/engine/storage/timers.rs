//! The rows of state that timers are for, in order of time.
//!
//! The queue mirrors the tables, so undoing a step needs nothing of it. It does not record what has fired: the host
//! fires each row as the clock reaches it, so the rows still to come are those after the clock.

use std::collections::BTreeSet;
use std::ops::Bound;
use std::sync::Arc;

use crate::analysis::program::{Program, RelationId, Timer};
use crate::engine::fault::{Cause, Outcome};
use crate::engine::terms::{Id, Ids, Terms};
use crate::values::Number;

#[derive(Clone, Debug)]
pub(crate) struct TimerQueue {
    timers: Arc<[Timer]>,
    /// For each relation, whether some timer is for it.
    is_timed: Vec<bool>,
    /// A time, a timer's position in the program, and a row. The row's table keeps its values interned.
    rows: BTreeSet<(Number, usize, Ids)>,
}

impl TimerQueue {
    pub(in crate::engine) fn new(program: &Program) -> Self {
        let is_timed = program.relation_ids().map(|id| program.timers.iter().any(|timer| timer.state == id)).collect();
        Self { timers: program.timers.clone().into(), is_timed, rows: BTreeSet::new() }
    }

    /// Whether the program has any timer.
    #[inline]
    pub fn is_used(&self) -> bool {
        !self.timers.is_empty()
    }

    /// Whether some timer is for this relation.
    #[inline]
    pub fn is_for(&self, relation: RelationId) -> bool {
        self.is_timed[relation.0]
    }

    /// The timers that a row of state sets, each with its time. A row whose time is null sets none.
    pub fn set_by(&self, relation: RelationId, row: &[Id], terms: &Terms) -> Vec<(Number, usize)> {
        let own = self.timers.iter().zip(0..).filter(|(timer, _)| timer.state == relation);
        own.filter_map(|(timer, number)| Some((terms.as_number(row[timer.column])?, number))).collect()
    }

    /// Refuses a row whose time could never come, such as a date that is still text.
    pub fn check(&self, relation: RelationId, row: &[Id], terms: &Terms) -> Outcome<()> {
        let mut times = self.timers.iter().filter(|timer| timer.state == relation).map(|timer| row[timer.column]);
        match times.find(|&time| time != Id::NULL && terms.as_number(time).is_none()) {
            Some(time) => Err(Cause::not_a_number(&terms.value(time)).into()),
            None => Ok(()),
        }
    }

    pub(in crate::engine) fn add(&mut self, relation: RelationId, row: &[Id], terms: &Terms) {
        for (time, timer) in self.set_by(relation, row, terms) {
            self.rows.insert((time, timer, row.into()));
        }
    }

    pub(in crate::engine) fn remove(&mut self, relation: RelationId, row: &[Id], terms: &Terms) {
        for (time, timer) in self.set_by(relation, row, terms) {
            self.rows.remove(&(time, timer, row.into()));
        }
    }

    pub(in crate::engine) fn clear(&mut self, relation: RelationId) {
        if self.is_for(relation) {
            self.rows.retain(|&(_, timer, _)| self.timers[timer].state != relation);
        }
    }

    /// The first time after the given one for which a timer is set.
    pub fn next_after(&self, time: &Number) -> Option<&Number> {
        self.rows.last().filter(|(last, ..)| last > time)?;
        let last_at_that_time = (time.clone(), usize::MAX, Ids::new());
        self.rows.range((Bound::Excluded(last_at_that_time), Bound::Unbounded)).next().map(|(time, ..)| time)
    }

    /// The timers that are set for one time, each with its row.
    pub fn at(&self, time: &Number) -> impl Iterator<Item = (usize, &[Id])> {
        let [first, last] = [0, usize::MAX].map(|timer| (time.clone(), timer, Ids::new()));
        self.rows.range(first..last).map(|(_, timer, row)| (*timer, row.as_slice()))
    }
}
