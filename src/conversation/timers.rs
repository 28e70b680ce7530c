//! The clock, and the order in which timers fire as it moves.
//!
//! Every timer whose time has come has fired before a call returns. So the state needs no record of which have: those
//! still to come are the ones after the clock.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::engine::Engine;
use super::position::Alarm;
use crate::analysis::program::RelationId;
use crate::engine::{Id, Origin};
use crate::limits::Limits;
use crate::values::{Number, Value};

/// The timers that are due up to some time. Take them from [`Engine::next_due`], and fire each before the next.
#[derive(Debug)]
pub(crate) struct Due {
    until: Number,
    /// Those whose time has come, the next one last.
    stack: Vec<Alarm>,
    /// A row that is deleted and added again while it waits is on the stack twice, and fires once.
    waiting: BTreeSet<Alarm>,
}

impl Due {
    fn put_first(&mut self, mut alarms: Vec<Alarm>) {
        alarms.sort_unstable_by(|left, right| right.cmp(left));
        self.waiting.extend(alarms.iter().cloned());
        self.stack.append(&mut alarms);
    }
}

impl Engine {
    /// The next time at which a timer is set to fire.
    pub fn next_timer(&self) -> Option<&Number> {
        self.machine.timers().next_after(self.clock())
    }

    /// The timers on the way to a time.
    pub(crate) fn due_until(&mut self, time: Number) -> Due {
        self.newly_due.clear();
        Due { until: time, ..self.due_now() }
    }

    /// The timers that the last step set for a time that has come.
    pub(crate) fn due_now(&self) -> Due {
        Due { until: self.clock().clone(), stack: Vec::new(), waiting: BTreeSet::new() }
    }

    /// Moves the clock to the next timer that is due and gives it or, when there is none left, to the end.
    pub(crate) fn next_due(&mut self, due: &mut Due) -> Option<Alarm> {
        due.put_first(std::mem::take(&mut self.newly_due));
        loop {
            while let Some(alarm) = due.stack.pop() {
                if due.waiting.remove(&alarm) && self.origin_of(&alarm).is_some() {
                    return Some(alarm);
                }
            }
            let Some(time) = self.next_timer().filter(|&time| *time <= due.until).cloned() else {
                self.set_clock(&due.until);
                return None;
            };
            self.set_clock(&time);
            let alarm = |(timer, row)| Alarm { time: time.clone(), timer, row: self.machine.terms().values(row) };
            due.put_first(self.machine.timers().at(&time).map(alarm).collect());
        }
    }

    /// The alarm of an event such as `falls_due(main, bob, 10)`, if that timer is set.
    pub(crate) fn alarm(&mut self, event: &Value) -> Option<Alarm> {
        let ((name, row), program) = (event.as_compound()?, Arc::clone(self.program()));
        let is_it = |event: RelationId| program[event].name == name && program[event].arity == row.len();
        // Timers that are private to different files may have one name.
        let mut named = program.timers.iter().zip(0..).filter(|(timer, _)| is_it(timer.event));
        named.find_map(|(timer, position)| {
            let alarm = Alarm { time: row[timer.column].as_number()?.clone(), timer: position, row: row.to_vec() };
            self.origin_of(&alarm).map(|_| alarm)
        })
    }

    /// Where the row that set an alarm came from, unless it has been deleted.
    pub(super) fn origin_of(&mut self, alarm: &Alarm) -> Option<Origin> {
        let (state, limits) = (self.program().timers[alarm.timer].state, self.limits());
        // The row is there even if the limits have been lowered since.
        self.machine.set_limits(Limits::widest());
        let row = self.machine.intern_row(&alarm.row);
        self.machine.set_limits(limits);
        self.machine.origin(state, &row.ok()?)
    }

    /// Moves the clock forward, and fires no timer.
    pub(crate) fn set_clock(&mut self, time: &Number) {
        let mut engine = self.transaction();
        engine.move_clock(time);
        engine.commit();
    }

    /// The same, within a transaction. It gives the time, interned.
    #[inline]
    pub(super) fn move_clock(&mut self, time: &Number) -> Id {
        let id = self.machine.terms_mut().number(time);
        if *time > self.position.clock {
            self.words.now.into_iter().for_each(|now| self.machine.replace(now, id));
            self.position.clock.clone_from(time);
        }
        id
    }
}
