//! Copying an engine, to search ahead.

use std::sync::Arc;

use super::engine::Engine;
use super::error::Error;
use super::history_source::Source;
use super::runtime::Runtime;

impl Engine {
    /// An engine in the same state, which goes its own way from now on. What open transactions have done is final in it.
    ///
    /// It shares the compiled rules, and copies the state and the history. The keeper of history must be able to
    /// [fork](crate::History::fork).
    pub fn fork(&self) -> Result<Self, Error> {
        let past = self.past.fork().ok_or(Error::UnforkableHistory)?;
        let source = Source::new(past.clone(), Arc::clone(self.program()), self.words.resident_said.is_some());
        let machine = self.machine.fork(Box::new(source));
        let mut fork = Self::running(Runtime { rules: self.rules.clone(), machine, words: self.words.clone() }, past);
        (fork.position, fork.editions) = (self.position.clone(), self.editions.clone());
        Ok(fork)
    }
}
