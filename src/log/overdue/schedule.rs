//! The rows of a watched view that hold, and when to look at others again.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;
use std::sync::Arc;

use crate::values::{Number, Value};

/// A row of which some columns may be unknown. It stands for every row that has the known ones.
pub(super) type Partial = Arc<[Option<Value>]>;

/// When to look again.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Wake {
    pub time: Number,
    pub manner: Manner,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Manner {
    /// When the clock reaches the time.
    At,
    /// When the clock has passed it.
    After,
    /// Wherever the clock next stops from then on. This is for rules that do not say when they change.
    Poll,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct Status {
    holds: bool,
    /// Only the first: looking again finds the next.
    wake: Option<Wake>,
}

#[derive(Debug, Default)]
pub(super) struct Schedule {
    rows: BTreeMap<Partial, Status>,
    /// The wakes of `rows` in order: those for a time, and the polls.
    queues: [BTreeSet<(Wake, Partial)>; 2],
    /// What each changed row was before, for undoing.
    undo: Vec<(Partial, Status)>,
}

impl Wake {
    /// The first time that a clock which counts milliseconds would find it due.
    fn earliest(&self) -> Number {
        let tick = Number::from(1).checked_div(&1000.into()).ok().filter(|_| self.manner == Manner::After);
        tick.and_then(|tick| self.time.checked_add(&tick).ok()).unwrap_or_else(|| self.time.clone())
    }

    pub fn is_due(&self, clock: &Number) -> bool {
        if self.manner == Manner::After { self.time < *clock } else { self.time <= *clock }
    }
}

impl Schedule {
    pub fn next_time(&self) -> Option<Number> {
        self.queues.iter().filter_map(|queue| Some(queue.first()?.0.earliest())).min()
    }

    pub fn next_stop(&self, until: &Number) -> Option<Number> {
        let (wake, _) = self.queues[0].first().filter(|(wake, _)| wake.is_due(until))?;
        Some(wake.earliest().min(until.clone()))
    }

    pub fn due(&self, clock: &Number) -> BTreeSet<Partial> {
        let due = self.queues.iter().flat_map(|queue| queue.iter().take_while(|(wake, _)| wake.is_due(clock)));
        due.map(|(_, row)| Arc::clone(row)).collect()
    }

    pub fn holding(&self) -> impl Iterator<Item = &Partial> {
        self.rows.iter().filter(|(_, status)| status.holds).map(|(row, _)| row)
    }

    pub fn holds(&self, row: &Partial) -> bool {
        self.rows.get(row).is_some_and(|status| status.holds)
    }

    /// The rows that a pattern stands for, of those that hold or have a wake.
    pub fn covered_by<'a>(&'a self, pattern: &'a Partial) -> impl Iterator<Item = &'a Partial> {
        let (start, rest) = pattern.split_at(pattern.iter().take_while(|column| column.is_some()).count());
        let later = self.rows.range::<[_], _>((Bound::Included(start), Bound::Unbounded)).map(|(row, _)| row);
        later.take_while(move |row| row.starts_with(start)).filter(move |row| {
            rest.iter().zip(&row[start.len()..]).all(|(ours, theirs)| ours.is_none() || ours == theirs)
        })
    }

    /// Replaces all that is known of the rows that a pattern stands for, and gives those that hold and did not before.
    pub fn replace(&mut self, pattern: &Partial, holding: Vec<Partial>, wakes: Vec<(Partial, Wake)>) -> Vec<Partial> {
        let mut statuses: BTreeMap<Partial, Status> =
            self.covered_by(pattern).map(|row| (Arc::clone(row), Status::default())).collect();
        holding.into_iter().for_each(|row| statuses.entry(row).or_default().holds = true);
        for (row, wake) in wakes {
            let first = &mut statuses.entry(row).or_default().wake;
            *first = first.take().into_iter().chain([wake]).min();
        }
        let mut gained = Vec::new();
        for (row, status) in statuses {
            let holds = status.holds;
            let before = self.set(&row, status);
            gained.extend((holds && !before.holds).then(|| Arc::clone(&row)));
            self.undo.push((row, before));
        }
        gained
    }

    pub fn end_transaction(&mut self, is_kept: bool) {
        for (row, before) in std::mem::take(&mut self.undo).into_iter().rev().filter(|_| !is_kept) {
            self.set(&row, before);
        }
    }

    /// Gives what the status was before.
    fn set(&mut self, row: &Partial, status: Status) -> Status {
        let queue = |wake: &Wake| usize::from(wake.manner == Manner::Poll);
        let before = self.rows.remove(row).unwrap_or_default();
        if let Some(wake) = &before.wake {
            self.queues[queue(wake)].remove(&(wake.clone(), Arc::clone(row)));
        }
        if let Some(wake) = &status.wake {
            self.queues[queue(wake)].insert((wake.clone(), Arc::clone(row)));
        }
        if status != Status::default() {
            self.rows.insert(Arc::clone(row), status);
        }
        before
    }
}
