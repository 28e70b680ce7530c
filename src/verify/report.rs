//! What an exploration found.

use std::collections::BTreeMap;

use num_bigint::BigUint;
use serde::{Serialize, Serializer};

use super::acts::Transcript;
use super::budget::{Limit, Progress};
use super::checks::{Check, Faults, Finding, checks};
use super::explore::StateSpace;
use super::runs::{Loop, Tally};
use super::scenario::Scenario;
use super::setup::{Bound, Player};
use crate::values::{Number, Text, Value};

/// The result of verifying a scenario. It says nothing of what lies beyond its bounds and operations.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Report {
    /// Its name or path.
    pub scenario: String,
    /// The whole in one word.
    pub outcome: Outcome,
    /// The limit that was reached, if one was.
    pub limit: Option<Limit>,
    /// Who takes part.
    pub agents: Vec<Player>,
    /// What they may propose.
    pub operations: Vec<Value>,
    /// Every bound.
    pub bounds: BTreeMap<Text, Bound>,
    /// The states found. With independent groups, it is the sum of theirs.
    pub states: usize,
    /// The transitions found, likewise.
    pub transitions: usize,
    /// The utterances put to the engine, compliant or not.
    pub trials: u64,
    /// The independent groups, if there are any, and the size of the whole.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub independent: Option<Independent>,
    /// The runs, unless a limit was reached.
    #[serde(flatten)]
    pub tally: Option<Tally>,
    /// A loop that agents can leave, if runs are unbounded. It is no fault.
    #[serde(rename = "loop")]
    pub leavable_loop: Option<Loop>,
    /// The actions and policies that no run reaches, dispensable ones included.
    pub unreached: Vec<Text>,
    /// The earliest time for which some run sets a timer that does not fire, because the bounds stop the clock before it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unfired_timer: Option<Number>,
    /// Every check, passed or not.
    pub checks: Vec<Check>,
}

/// A [`Report`] in one word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// Every state was explored, and every check holds.
    Verified,
    /// The same, but some runs set a timer too late for it to fire within the bounds. What follows was not checked.
    VerifiedUpToClock,
    /// A check fails. More exploring would not change that.
    Failed,
    /// A limit was reached before any check had failed.
    Incomplete,
}

/// Groups of agents that cannot affect one another, and were explored apart.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Independent {
    /// The agents of each group. One agent may be in several, with different partners.
    pub groups: Vec<Vec<Text>>,
    /// The states of the whole, which were counted and not kept. It serializes as a string of digits.
    #[serde(serialize_with = "as_digits")]
    pub states: BigUint,
    /// The same for its transitions.
    #[serde(serialize_with = "as_digits")]
    pub transitions: BigUint,
}

impl Report {
    /// One with no count of runs.
    pub(super) fn new(
        scenario: &Scenario,
        done: Progress,
        faults: Faults,
        limit: Option<Limit>,
        unfired_timer: Option<Number>,
    ) -> Self {
        let unreached = faults.unreached.iter().map(|(_, name)| name.clone()).collect();
        let (setup, checks) = (&scenario.setup, checks(scenario, faults, limit.is_none()));
        let outcome = match (&limit, &unfired_timer) {
            _ if checks.iter().any(|check| matches!(check.finding, Finding::Fails { .. })) => Outcome::Failed,
            (Some(_), _) => Outcome::Incomplete,
            (None, Some(_)) => Outcome::VerifiedUpToClock,
            (None, None) => Outcome::Verified,
        };
        Self {
            scenario: scenario.name.clone(),
            outcome,
            limit,
            agents: setup.players.clone(),
            operations: setup.operations.iter().cloned().collect(),
            bounds: setup.bounds.clone(),
            states: done.states,
            transitions: done.transitions,
            trials: done.trials,
            independent: None,
            tally: None,
            leavable_loop: None,
            unreached,
            unfired_timer,
            checks,
        }
    }

    /// The checks that fail, each with its reason and counterexample.
    pub fn failures(&self) -> impl Iterator<Item = (&Check, &str, Option<&Transcript>)> {
        self.checks.iter().filter_map(|check| match &check.finding {
            Finding::Fails { reason, counterexample } => Some((check, reason.as_str(), counterexample.as_ref())),
            _ => None,
        })
    }
}

impl StateSpace {
    pub(super) fn report(&self) -> Report {
        let (tally, found) = self.whole().ok().map(|()| self.tally(&self.targets(self.ends().collect()))).unzip();
        let (limit, unfired) = (self.limit.clone(), self.witnesses.unfired.clone());
        Report {
            tally,
            leavable_loop: found.flatten(),
            ..Report::new(&self.scenario, self.done, self.faults(), limit, unfired)
        }
    }
}

fn as_digits<S: Serializer>(number: &BigUint, out: S) -> Result<S::Ok, S::Error> {
    out.collect_str(number)
}
