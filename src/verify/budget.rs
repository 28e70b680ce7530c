//! How much an exploration may cost, and how far it has come.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde::Serialize;

use crate::engine::Cause;
use crate::interrupt;
use crate::values::Number;

/// States may hold this many facts on average before they count as more than one each.
const FACTS_IN_A_STATE: usize = 100;

/// Progress is shown once in this many states and trials.
const PROGRESS_INTERVAL: u64 = 4096;

/// The limits of an exploration. They count work and size, never time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Budget {
    /// The most states to keep.
    pub states: u32,
    /// The most transitions to keep.
    pub transitions: u32,
    /// The most utterances to put to the engine.
    pub trials: u64,
    /// Whether to reuse what the engine answered, in states that differ only in facts that the answer cannot depend
    /// on. The result is the same either way.
    pub reuse: bool,
}

impl Default for Budget {
    fn default() -> Self {
        Self { states: 5_000_000, transitions: 100_000_000, trials: 100_000_000, reuse: true }
    }
}

/// The limit that ended an exploration early.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Limit {
    /// [`Budget::states`]
    #[error("the limit of {0} states was reached")]
    States(u32),
    /// [`Budget::transitions`]
    #[error("the limit of {0} transitions was reached")]
    Transitions(u32),
    /// [`Budget::trials`]
    #[error("the limit of {0} trials was reached")]
    Trials(u64),
    /// The bounds stop the clock before a timer, which thus fires in no run.
    #[error("the timer {timer} is set for time {time}, and fires in no run within these bounds")]
    Clock {
        /// The timer's event, as it would happen.
        timer: String,
        /// The earliest time for which it is set.
        time: Number,
    },
    /// One of the engine's own [`Limits`](crate::Limits).
    #[error("{0}")]
    Engine(String),
}

/// What an exploration has done so far.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Progress {
    /// States found.
    pub states: usize,
    /// States whose transitions are all known.
    pub explored: usize,
    /// Transitions found.
    pub transitions: usize,
    /// Utterances put to the engine, compliant or not.
    pub trials: u64,
}

pub(super) struct Meter<'a> {
    pub budget: Budget,
    pub done: Progress,
    facts: usize,
    ticks: u64,
    interrupt: Arc<AtomicBool>,
    show: &'a mut dyn FnMut(Progress),
}

impl<'a> Meter<'a> {
    pub fn new(budget: Budget, interrupt: Arc<AtomicBool>, show: &'a mut dyn FnMut(Progress)) -> Self {
        Self { budget, done: Progress::default(), facts: 0, ticks: 0, interrupt, show }
    }

    /// Fails if the flag is raised, or if the host says to stop.
    fn go_on(&self, host_says_stop: bool) -> Result<(), Limit> {
        match host_says_stop || self.interrupt.load(Ordering::Relaxed) {
            true => Err(Limit::Engine(Cause::Interrupted.to_string())),
            false => Ok(()),
        }
    }

    pub fn count_state(&mut self, facts: usize) -> Result<(), Limit> {
        self.go_on(false)?;
        self.facts += facts;
        if self.done.states.max(self.facts / FACTS_IN_A_STATE) >= self.budget.states as usize {
            return Err(Limit::States(self.budget.states));
        }
        self.done.states += 1;
        Ok(())
    }

    pub fn count_transition(&mut self) -> Result<(), Limit> {
        if self.done.transitions >= self.budget.transitions as usize {
            return Err(Limit::Transitions(self.budget.transitions));
        }
        self.done.transitions += 1;
        Ok(())
    }

    pub fn count_trial(&mut self) -> Result<(), Limit> {
        if self.done.trials >= self.budget.trials {
            return Err(Limit::Trials(self.budget.trials));
        }
        self.go_on(interrupt::is_requested())?;
        self.done.trials += 1;
        self.tick();
        Ok(())
    }

    pub fn count_explored(&mut self) {
        self.done.explored += 1;
        self.tick();
    }

    fn tick(&mut self) {
        self.ticks += 1;
        if self.ticks.is_multiple_of(PROGRESS_INTERVAL) {
            (self.show)(self.done);
        }
    }
}
