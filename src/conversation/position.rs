//! How far an engine has got, apart from the rows of its state, and the earlier positions that it can go back to.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};

use serde::{Deserialize, Serialize};

use super::past::Extent;
use crate::analysis::{Loader, RuleFile, Rules};
use crate::engine::Savepoint;
use crate::syntax::Diagnostics;
use crate::values::{Number, Text, Value};

#[derive(Clone, Debug, Default)]
pub(super) struct Position {
    pub seq: u64,
    pub clock: Number,
    /// Boxed, because every step copies the position and few have any.
    pub repeats: Option<Box<Repeats>>,
}

/// How often timers have set timers since the last utterance.
///
/// It is counted between utterances, not within a call, so the result is the same whether the clock jumps or creeps.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Repeats {
    /// For each timer, how many of its steps set one for later, and how many set one that was due at once.
    counts: BTreeMap<Text, [u64; 2]>,
    /// Added to the limit, so that any number of timers from earlier utterances can each have their sequel.
    credit: u64,
}

/// The timers that may follow from one that an earlier utterance set, beyond the limit.
const SEQUELS: u64 = 16;

/// A timer that is due at once holds up the utterance that led to it, so far fewer of those are allowed.
const AT_ONCE_SHARE: u64 = 100;

impl Repeats {
    /// Counts a timer's step that sets another, and says whether that is within the limit.
    pub(super) fn admits(&mut self, timer: &Text, was_set_earlier: bool, sets_one_due: bool, limit: u64) -> bool {
        if was_set_earlier {
            self.credit += SEQUELS;
            return true;
        }
        let count = &mut self.counts.entry(timer.clone()).or_default()[usize::from(sets_one_due)];
        *count += 1;
        *count <= self.credit.saturating_add(if sets_one_due { limit / AT_ONCE_SHARE } else { limit })
    }
}

/// One firing of a timer. Alarms sort in the order in which they fire.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Alarm {
    /// The time in the row, which for a timer that was due when it was set is before the clock.
    pub time: Number,
    /// The timer's position in [`Program::timers`](crate::analysis::program::Program::timers).
    pub timer: usize,
    /// The row of state that set it.
    pub row: Vec<Value>,
}

/// Rules that were in force, and when they ceased to be.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Edition {
    /// Their text, imports included.
    pub files: Vec<RuleFile>,
    /// How many utterances there were by then.
    pub until_seq: u64,
    /// The clock then. Every timer up to that time fired under these rules.
    pub until_clock: Number,
}

impl Edition {
    pub fn load(&self) -> Result<Rules, Diagnostics> {
        self.files.iter().fold(Loader::new(), Loader::add_saved).finish()
    }
}

/// All that rolling back a transaction restores.
#[derive(Debug)]
pub(super) struct Checkpoint {
    pub number: u64,
    pub position: Position,
    pub savepoint: Savepoint,
    pub extent: Extent,
    pub superseded: usize,
    pub editions: usize,
}

/// The transactions of one engine that are open, outermost first. No two transactions ever have the same number.
#[derive(Debug)]
pub(super) struct OpenTransactions {
    /// Tells this engine from every other of the process.
    pub engine: u64,
    pub begun: u64,
    pub checkpoints: Vec<Checkpoint>,
}

impl Default for OpenTransactions {
    fn default() -> Self {
        static ENGINES: AtomicU64 = AtomicU64::new(0);
        Self { engine: ENGINES.fetch_add(1, Ordering::Relaxed), begun: 0, checkpoints: Vec::new() }
    }
}
