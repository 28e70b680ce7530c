//! What an exploration found.

use std::collections::BTreeMap;

use serde::Serialize;

use super::acts::Transcript;
use super::budget::Limit;
use super::checks::{Check, Finding};
use super::explore::Exploration;
use super::runs::{Loop, Tally};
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
    /// The states found.
    pub states: usize,
    /// The transitions found.
    pub transitions: usize,
    /// The utterances put to the engine, compliant or not.
    pub trials: u64,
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

impl Report {
    /// The checks that fail, each with its reason and counterexample.
    pub fn failures(&self) -> impl Iterator<Item = (&Check, &str, Option<&Transcript>)> {
        self.checks.iter().filter_map(|check| match &check.finding {
            Finding::Fails { reason, counterexample } => Some((check, reason.as_str(), counterexample.as_ref())),
            _ => None,
        })
    }
}

impl Exploration {
    /// Decides every check, and counts the runs.
    pub fn report(&self) -> Report {
        let setup = &self.scenario.setup;
        let (tally, found) = self.whole().ok().map(|()| self.tally(&self.targets(self.ends().collect()))).unzip();
        let mut report = Report {
            scenario: self.scenario.name.clone(),
            outcome: match (&self.limit, &self.witnesses.unfired) {
                (Some(_), _) => Outcome::Incomplete,
                (None, Some(_)) => Outcome::VerifiedUpToClock,
                (None, None) => Outcome::Verified,
            },
            limit: self.limit.clone(),
            agents: setup.players.clone(),
            operations: setup.operations.iter().cloned().collect(),
            bounds: setup.bounds.clone(),
            states: self.done.states,
            transitions: self.done.transitions,
            trials: self.done.trials,
            tally,
            leavable_loop: found.flatten(),
            unreached: self.unreached().into_iter().map(|(_, name)| name).collect(),
            unfired_timer: self.witnesses.unfired.clone(),
            checks: self.checks(),
        };
        if report.failures().next().is_some() {
            report.outcome = Outcome::Failed;
        }
        report
    }
}
