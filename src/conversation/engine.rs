//! The engine: rules, the state that they have led to, a clock and a past.
//!
//! Its fields are private to this layer. The layers above use its public methods and three crate-wide ways in:
//! [`Engine::open_step`] for one step, [`Engine::next_due`] for the timers that are due, and [`View::evaluate`] for a
//! search of their own.
//!
//! [`View::evaluate`]: super::view::View::evaluate

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use super::error::Error;
use super::history::{History, Retention};
use super::in_memory::InMemory;
use super::past::{Extent, SharedPast};
use super::position::{Alarm, Edition, OpenTransactions, Position};
use super::runtime::Runtime;
use super::vocabulary::Vocabulary;
use crate::analysis::Rules;
use crate::analysis::program::Program;
use crate::engine::{Fault, Machine, RuleProfile};
use crate::limits::Limits;
use crate::values::Number;

/// Any number of conversations among any number of agents.
///
/// A call that fails changes nothing. Queries take `&mut self` because they build indexes and views as they need them.
pub struct Engine {
    pub(super) rules: Rules,
    pub(super) machine: Machine,
    pub(super) words: Vocabulary,
    /// What ran the earlier rules, for as long as a change of rules can be rolled back.
    pub(super) superseded: Vec<Runtime>,
    pub(super) editions: Vec<Edition>,
    pub(super) position: Position,
    pub(super) past: SharedPast,
    /// The past's own, copied here so that a step which adds nothing to it takes no lock.
    pub(super) extent: Extent,
    pub(super) retention: Retention,
    /// The timers that the last step set for a time that has come.
    pub(super) newly_due: Vec<Alarm>,
    pub(super) transactions: OpenTransactions,
}

impl Engine {
    /// An engine with the default limits that keeps its history in memory.
    pub fn new(rules: &Rules) -> Result<Self, Error> {
        Self::with(rules, Limits::default(), InMemory::default())
    }

    /// An engine with the given limits and keeper of history.
    pub fn with(rules: &Rules, limits: Limits, history: impl History + 'static) -> Result<Self, Error> {
        let past = SharedPast::new(Box::new(history));
        Ok(Self::running(Runtime::new(rules, limits, &past, &Number::ZERO)?, past))
    }

    pub(super) fn running(Runtime { rules, machine, words }: Runtime, past: SharedPast) -> Self {
        let extent = past.lock().extent();
        let retention = past.lock().retention();
        let (superseded, editions, position, newly_due, transactions) = Default::default();
        Self { rules, machine, words, superseded, editions, position, past, extent, retention, newly_due, transactions }
    }

    /// The rules in force.
    pub fn rules(&self) -> &Rules {
        &self.rules
    }

    /// The limits that it runs under.
    pub fn limits(&self) -> Limits {
        self.machine.limits
    }

    /// Changes the limits for what is still to come. Values that it holds already stay.
    pub fn set_limits(&mut self, limits: Limits) {
        self.machine.set_limits(limits);
    }

    /// Lets what it holds be listed and answered, even if wider limits admitted it. It looks at every value.
    pub(crate) fn make_room_for_held_values(&mut self) {
        if self.words.utterance.is_some() {
            self.machine.terms_mut().make_room();
        }
    }

    /// How many utterances it has applied.
    pub fn seq(&self) -> u64 {
        self.position.seq
    }

    /// The greatest time seen so far.
    pub fn clock(&self) -> &Number {
        &self.position.clock
    }

    /// While this flag is raised, a long step or query stops with an error. Whoever raises it lowers it.
    pub fn set_interrupt(&mut self, flag: Arc<AtomicBool>) {
        self.machine.set_interrupt(flag);
    }

    /// Starts counting the work of each rule.
    pub fn start_profile(&mut self) {
        self.machine.start_profile();
    }

    /// Every rule, with what it has done since [`Engine::start_profile`].
    pub fn profile(&self) -> Vec<RuleProfile> {
        self.machine.profile(&self.rules)
    }

    /// The units of work that the last step or query took.
    pub fn last_work(&self) -> u64 {
        self.machine.work()
    }

    /// How many distinct values it holds in memory.
    pub fn value_count(&self) -> usize {
        self.machine.terms().len()
    }

    /// The rules in force, as analysis left them.
    pub(crate) fn program(&self) -> &Arc<Program> {
        &self.rules.0
    }

    /// The relations of those rules that this layer knows by name.
    pub(crate) fn vocabulary(&self) -> &Vocabulary {
        &self.words
    }

    /// The flag that stops it, for another engine that works on its behalf.
    pub(crate) fn interrupt(&self) -> Arc<AtomicBool> {
        self.machine.interrupt()
    }

    /// The rules that were in force before the present ones, oldest first.
    pub(crate) fn editions(&self) -> &[Edition] {
        &self.editions
    }

    /// The error that a fault of the evaluator comes to.
    pub(crate) fn failure(&self, fault: Fault) -> Error {
        let unreadable = self.past.lock().failure.take();
        unreadable.map_or_else(|| self.machine.error(fault).into(), Error::from)
    }

    /// Puts other rules in force, and gives back what ran the old ones.
    pub(super) fn swap_runtime(&mut self, mut other: Runtime) -> Runtime {
        other.machine.set_limits(self.limits());
        other.machine.set_interrupt(self.interrupt());
        std::mem::swap(&mut self.rules, &mut other.rules);
        std::mem::swap(&mut self.machine, &mut other.machine);
        std::mem::swap(&mut self.words, &mut other.words);
        self.make_room_for_held_values();
        other
    }
}

impl fmt::Debug for Engine {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Engine").field("seq", &self.seq()).field("clock", self.clock()).finish_non_exhaustive()
    }
}
