//! Where a row of state came from, packed into the row's stamp.

use crate::analysis::program::RuleId;

/// The step and the rule that added a fact of state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Origin {
    pub step: u64,
    pub rule: Option<RuleId>,
}

const RULE_BITS: u32 = 23;

impl Origin {
    /// Where facts come from that are there before any step.
    pub const START: Self = Self { step: 0, rule: None };

    #[inline]
    pub(in crate::engine) fn stamp(self) -> u64 {
        self.step << RULE_BITS | self.rule.map_or(0, |rule| rule.0 as u64 + 1)
    }

    pub(in crate::engine) fn from_stamp(stamp: u64) -> Self {
        Self { step: stamp >> RULE_BITS, rule: (stamp as usize % (1 << RULE_BITS)).checked_sub(1).map(RuleId) }
    }
}
