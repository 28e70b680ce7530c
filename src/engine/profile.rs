//! Where the work goes, rule by rule.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::plan::{Method, Plan};
use super::rows::Rows;
use crate::analysis::program::RuleId;
use crate::analysis::{RuleInfo, Rules};

/// The work done for one rule.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RuleProfile {
    /// The rule.
    pub rule: RuleInfo,
    /// One entry for each way in which the rule was entered. None if it never ran.
    pub plans: Vec<PlanProfile>,
}

/// The work done by one plan of a rule.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct PlanProfile {
    /// The conditions in the order chosen, each with how it is evaluated.
    pub steps: Vec<String>,
    /// How often it ran.
    pub runs: u64,
    /// Units of work, apart from those of the views that it read.
    pub work: u64,
    /// Rows derived, duplicates included.
    pub derived: u64,
}

impl RuleProfile {
    /// Units of work, over all its plans.
    pub fn work(&self) -> u64 {
        self.plans.iter().map(|plan| plan.work).sum()
    }

    /// Whether the rule ever derived anything.
    pub fn has_fired(&self) -> bool {
        self.plans.iter().any(|plan| plan.derived > 0)
    }
}

#[derive(Debug, Default)]
pub(super) struct Profile {
    /// Plans that last never move, so an address names one.
    plans: BTreeMap<(RuleId, usize), PlanProfile>,
    /// Work that has been put down to some rule.
    attributed: u64,
}

pub(super) struct Started {
    spent: u64,
    attributed: u64,
    rows: usize,
}

impl Profile {
    /// Notes how things stand before a plan runs, given the work spent so far.
    #[cold]
    pub fn start(&self, spent: u64, out: &Rows) -> Started {
        Started { spent, attributed: self.attributed, rows: out.len() }
    }

    /// Puts the work since the start down to the plan, apart from that of the plans which it ran.
    #[cold]
    pub fn finish(&mut self, plan: &Plan, started: Started, spent: u64, out: &Rows) {
        let Some(rule) = plan.rule else { return };
        let inner = self.attributed - started.attributed;
        let work = 1 + spent.saturating_sub(started.spent + inner);
        self.attributed += work - 1;
        let entry = self.plans.entry((rule, std::ptr::from_ref(plan).addr())).or_insert_with(|| {
            let steps = plan.outline.iter().map(|(text, method)| format!("{text}  [{}]", describe(*method))).collect();
            PlanProfile { steps, ..PlanProfile::default() }
        });
        entry.runs += 1;
        entry.work += work;
        entry.derived += out.len().saturating_sub(started.rows) as u64;
    }

    /// Every rule, in the order of the files, with what it has done.
    pub fn report(&self, rules: &Rules) -> Vec<RuleProfile> {
        let entry = |rule| {
            let mut plans: Vec<_> =
                self.plans.range((rule, 0)..=(rule, usize::MAX)).map(|(_, plan)| plan.clone()).collect();
            plans.sort_by(|left, right| (right.work, &left.steps).cmp(&(left.work, &right.steps)));
            let is_listed = rules.0[rule].written.is_some() || !plans.is_empty();
            is_listed.then(|| RuleProfile { rule: rules.describe(rule), plans })
        };
        rules.0.rule_ids().filter_map(entry).collect()
    }
}

fn describe(method: Method) -> String {
    let columns = |mask: u64| {
        let numbers: Vec<_> =
            (0..64).filter(|column| mask >> column & 1 == 1).map(|column| (column + 1).to_string()).collect();
        format!("column{} {}", if numbers.len() == 1 { "" } else { "s" }, numbers.join(", "))
    };
    match method {
        Method::Given => "given".into(),
        Method::Event => "event".into(),
        Method::Scan => "full scan".into(),
        Method::Index(mask) => format!("index on {}", columns(mask)),
        Method::Lookup => "lookup".into(),
        Method::Demand(0) => "on demand, in full".into(),
        Method::Demand(mask) => format!("on demand, for {}", columns(mask)),
        Method::Test => "test".into(),
        Method::Compute => "compute".into(),
        Method::Totals => "running total".into(),
    }
}
