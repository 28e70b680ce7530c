//! A scenario that is explored by independent groups, and the counts of the whole that follow from theirs.

use std::collections::BTreeSet;

use num_bigint::BigUint;

use super::budget::{Budget, Progress};
use super::error::VerifyError;
use super::explore::{Scope, StateSpace};
use super::group_faults;
use super::groups::{Group, independent_groups};
use super::report::{Independent, Report};
use super::runs::{Loop, Runs, Tally};
use super::scenario::Scenario;

/// A union of signatures takes about as much memory as this many states.
const STATES_IN_A_UNION: usize = 2;

#[derive(Debug)]
pub(super) struct Product {
    pub report: Report,
    scenario: Scenario,
    budget: Budget,
    groups: Vec<Group>,
}

impl Product {
    /// `None` if the scenario has no independent groups, or they do not decide every check.
    pub fn explore(
        scenario: &Scenario,
        budget: Budget,
        trials: &mut u64,
        show: &mut dyn FnMut(Progress),
    ) -> Option<Self> {
        let mut groups = independent_groups(scenario, budget, trials, show)?;
        let faults = group_faults::find(scenario, &mut groups, budget.states as usize / STATES_IN_A_UNION)?;
        let sum = |count: fn(Progress) -> usize| groups.iter().map(|group| count(group.space.done)).sum();
        let (states, transitions) = (sum(|done| done.states), sum(|done| done.transitions));
        let done = Progress { states, explored: states, transitions, trials: *trials };
        let (tally, leavable_loop) = tally(scenario, &groups);
        let report = Report {
            independent: Some(size(scenario, &groups)),
            tally: Some(tally),
            leavable_loop,
            ..Report::new(scenario, done, faults, None, None)
        };
        Some(Self { report, scenario: scenario.clone(), budget, groups })
    }

    /// The states of all groups together, or of those in which a role takes part. Its agent witnesses no others.
    pub fn together(&self, role: Option<&str>) -> Result<StateSpace, VerifyError> {
        let player = role.map(|role| self.scenario.player(role)).transpose()?;
        let agent = player.map(|player| self.scenario.setup.agents.partition_point(|name| *name < player.agent));
        let mut scope = Scope { pairs: BTreeSet::new(), left_out: BTreeSet::new() };
        for group in &self.groups {
            if agent.is_none_or(|agent| group.agents().contains(&agent)) {
                scope.pairs.extend(&group.pairs);
            } else {
                scope.left_out.extend(group.owned.iter().cloned());
            }
        }
        self.scenario.search(self.scenario.simulator()?, &scope, self.budget, &mut |_| {})
    }
}

/// A start at which nothing has been said is kept apart from a later state with the same facts. The whole has one such
/// copy if any group has.
fn size(scenario: &Scenario, groups: &[Group]) -> Independent {
    let (mut states, mut transitions) = (BigUint::from(1_u8), BigUint::ZERO);
    let (mut has_copy, mut first_moves) = (false, 0);
    for Group { space, .. } in groups {
        let (copies, moves) = (usize::from(space.states[1..].contains(&space.states[0])), space.graph.edges(0).len());
        let (own_states, own_transitions) = (space.done.states - copies, space.done.transitions - copies * moves);
        transitions = transitions * own_states + &states * own_transitions;
        states *= own_states;
        (has_copy, first_moves) = (has_copy || copies > 0, first_moves + moves);
    }
    if has_copy {
        (states, transitions) = (states + 1_u8, transitions + first_moves);
    }
    let names = |group: &Group| group.agents().into_iter().map(|it| scenario.setup.agents[it].clone()).collect();
    Independent { groups: groups.iter().map(names).collect(), states, transitions }
}

/// A run interleaves, for each group, a path to a state in which that group is finished.
fn tally(scenario: &Scenario, groups: &[Group]) -> (Tally, Option<Loop>) {
    let opening = scenario.setup.opening.len();
    let none = (Tally { runs: Runs::Exactly(BigUint::ZERO), shortest: None, longest: None }, None);
    let targets: Vec<_> = groups.iter().map(|it| it.space.targets(it.space.finished().collect())).collect();
    let Some(least) = targets.iter().map(|targets| targets.distance(0)).sum::<Option<u32>>() else { return none };
    let of_group = groups.iter().zip(&targets).map(|(group, targets)| group.space.paths_by_length(targets));
    match of_group.collect::<Result<Vec<_>, Box<Loop>>>() {
        Ok(counts) => {
            let mut counts = counts.into_iter().reduce(|all, one| interleavings(&all, &one)).unwrap_or_default();
            // Saying nothing at all is no run.
            counts.iter_mut().take(usize::from(opening == 0)).for_each(|count| *count = BigUint::ZERO);
            let lengths = || (opening..).zip(&counts).filter(|(_, count)| **count != BigUint::ZERO).map(|it| it.0);
            (
                Tally { runs: Runs::Exactly(counts.iter().sum()), shortest: lengths().min(), longest: lengths().max() },
                None,
            )
        }
        Err(found) => {
            let alone = groups.iter().filter_map(|it| it.space.targets(it.space.ends().collect()).distance(0));
            let shortest = if least == 0 { alone.min() } else { Some(least) };
            (
                Tally { runs: Runs::Unbounded, shortest: shortest.map(|it| it as usize + opening), longest: None },
                Some(*found),
            )
        }
    }
}

/// From the numbers of two sorts of path of each length, those of their interleavings. Paths of `i` and `j` messages
/// interleave in `i + j` choose `j` ways.
fn interleavings(left: &[BigUint], right: &[BigUint]) -> Vec<BigUint> {
    let mut counts = vec![BigUint::ZERO; (left.len() + right.len()).saturating_sub(1)];
    for (i, ours) in left.iter().enumerate() {
        let mut ways = ours.clone();
        for (j, theirs) in right.iter().enumerate() {
            counts[i + j] += &ways * theirs;
            ways = ways * (i + j + 1) / (j + 1);
        }
    }
    counts
}
