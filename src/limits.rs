//! The bounds past which input is refused.

use serde::{Deserialize, Serialize};

/// Bytes in a name or an id that is new to a service.
#[cfg(feature = "store")]
pub(crate) const LONGEST_NAME: usize = 256;

/// Bounds on input and on evaluation. They count work and size, never time, so a refusal is repeatable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    /// Units of work in one step or query. Looking at one row is one unit.
    pub work: u64,
    /// Facts that one relation or one answer may grow to by derivation.
    pub facts: usize,
    /// How deeply a value may nest. At most [`Limits::DEEPEST`]. A protocol's rules get some room above this and `size`.
    pub depth: usize,
    /// The size of one value: a unit for each part of it, and for each byte of its text.
    pub size: u32,
    /// Points in one utterance.
    pub points: usize,
    /// How often a timer may set another with no utterance between. A hundredth of it, if that is due at once.
    pub timers: u64,
    /// Bytes in one line of a log.
    pub line: usize,
    /// Bytes in one rule file.
    pub file: u32,
}

impl Limits {
    /// The most that [`Limits::depth`] can be raised to: what is printed must still read back.
    pub const DEEPEST: usize = crate::values::MAX_DEPTH - 10;

    /// For replaying what was admitted once, which no limit given later may stop.
    pub(crate) fn widest() -> Self {
        let (work, facts, size, points) = (u64::MAX / 2, usize::MAX / 2, u32::MAX / 2, usize::MAX);
        Self { work, facts, depth: Self::DEEPEST, size, points, timers: u64::MAX / 2, ..Self::default() }
    }
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            work: 200_000_000,
            facts: 10_000_000,
            depth: 128,
            size: 4 << 20,
            points: 1000,
            timers: 100_000,
            line: 1 << 20,
            file: 64 << 20,
        }
    }
}
