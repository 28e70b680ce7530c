//! How a store's past would have gone under other rules. This changes nothing.

use std::collections::BTreeSet;

use serde::Serialize;

use super::error::{Result, StoreError};
use super::replica::Replica;
use super::storage::backend::Order;
use super::stored_log::Search;
use crate::analysis::Rules;
use crate::conversation::{Dropped, Engine, InMemory, State, Stranded};
use crate::limits::Limits;
use crate::log::{Comparison, Difference, RuleChange};
use crate::values::Value;

/// How many of the steps that would differ are kept to be shown.
const MOST_STEPS_SHOWN: usize = 20;

/// What would differ if a store's whole log had been judged by other rules.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Differences {
    /// How many utterances there are.
    pub utterances: u64,
    /// How many steps, of utterances and of timers, would have had another effect.
    pub changed: u64,
    /// The first of those.
    pub steps: Vec<Difference>,
    /// The facts of the state that would not hold.
    pub lost: Vec<Value>,
    /// The facts that would hold instead.
    pub gained: Vec<Value>,
}

impl Replica {
    /// Replays the whole log under other rules, and changes nothing.
    pub fn compare_rules(&mut self, rules: &Rules) -> Result<Differences> {
        self.catch_up()?;
        // A rule that runs away must be stopped, though a value that was admitted must not be.
        let limits = self.engine.limits();
        let limits = Limits { work: limits.work, facts: limits.facts, ..Limits::widest() };
        let mut engine = match RuleChange::new(rules, Stranded::Refuse).reads_history() {
            Ok(false) => Engine::with(rules, limits, Dropped)?,
            _ => Engine::with(rules, limits, InMemory::default())?,
        };
        let mut comparison = Comparison::new(MOST_STEPS_SHOWN);
        for found in self.log().find(Search::default(), 1..=self.record(), Order::Ascending) {
            let stored = found?.stored;
            let step = stored.description();
            let compared = stored.record.compare(&mut engine, &mut comparison);
            compared.map_err(|cause| StoreError::Unreplayable { step, cause: cause.into() })?;
        }
        let ((changed, steps), before, after) =
            (comparison.finish(), facts(self.engine.state()), facts(engine.state()));
        let (lost, gained) =
            (before.difference(&after).cloned().collect(), after.difference(&before).cloned().collect());
        Ok(Differences { utterances: engine.seq(), changed, steps, lost, gained })
    }
}

fn facts(state: State) -> BTreeSet<Value> {
    let named = |(name, rows): (String, Vec<Vec<Value>>)| {
        // A private relation goes by `file:name`, and the file may have moved.
        let name = name.rsplit(':').next().unwrap_or_default().to_owned();
        rows.into_iter().map(move |row| Value::compound(name.as_str(), row))
    };
    state.0.into_iter().flat_map(named).collect()
}
