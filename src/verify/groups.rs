//! Splitting the pairs of agents into groups that cannot affect one another.
//!
//! Each pair is explored while all others stay silent. If a fact that one of them changes is in the footprint of
//! another, the two become one group, which is explored again. Once no such fact is left, each group does the same
//! whatever the others have done, by induction on the length of a run. So a state of the whole is any choice of one
//! state for each group, and a run is any interleaving of theirs.
//!
//! Time passes for all at once, so a scenario in which the clock can move is never split.

use std::collections::BTreeSet;

use super::budget::{Budget, Progress};
use super::explore::{Scope, StateSpace};
use super::facts::FactValues;
use super::scenario::Scenario;
use super::simulator::Simulator;

/// Some pairs of agents, and the states that they reach by themselves.
#[derive(Debug)]
pub(super) struct Group {
    pub pairs: BTreeSet<[usize; 2]>,
    pub space: StateSpace,
    /// The facts that hold in some of those states and not in all.
    pub owned: BTreeSet<FactValues>,
}

impl Group {
    pub fn agents(&self) -> BTreeSet<usize> {
        self.pairs.iter().flatten().copied().collect()
    }

    /// The facts that hold at its start.
    pub fn start(&self) -> impl Iterator<Item = FactValues> {
        self.space.states[0].iter().map(|&fact| self.space.simulator.seen.facts.values(fact))
    }

    fn is_idle(&self) -> bool {
        self.space.graph.edges(0).is_empty() && self.space.witnesses.failure.is_none()
    }

    /// A rule that might add a fact does not depend on it. Had it ever done so, the fact would be this group's too,
    /// unless it held from the start.
    fn depends_on(&self, other: &Self) -> bool {
        let start: BTreeSet<_> = self.start().collect();
        other.owned.iter().any(|fact @ (relation, row)| {
            let mut footprints = self.space.footprints.iter();
            self.owned.contains(fact)
                || footprints.any(|it| match start.contains(fact) {
                    true => it.covers(*relation, row),
                    false => it.reads_or_deletes(*relation, row),
                })
        })
    }
}

struct Splitter<'a> {
    scenario: &'a Scenario,
    simulator: Simulator,
    budget: Budget,
    trials: &'a mut u64,
    show: &'a mut dyn FnMut(Progress),
    groups: Vec<Group>,
}

/// Two or more independent groups, each of whose states has only its own facts and those that never change.
///
/// There are none if a search meets a limit or an error. That of the whole will then report it.
pub(super) fn independent_groups(
    scenario: &Scenario,
    budget: Budget,
    trials: &mut u64,
    show: &mut dyn FnMut(Progress),
) -> Option<Vec<Group>> {
    let Scenario { setup, rules, .. } = scenario;
    if setup.agents.len() == 2 || setup.clock_may_reach(&1_u64.into()) || !rules.0.timers.is_empty() {
        return None;
    }
    let mut splitter =
        Splitter { scenario, simulator: scenario.simulator().ok()?, budget, trials, show, groups: Vec::new() };
    for pair in Scope::whole(scenario).pairs {
        splitter.add(Scope { pairs: [pair].into(), left_out: BTreeSet::new() })?;
    }
    while let Some(tied) = splitter.tied() {
        splitter.groups.retain(|group| group.pairs.is_disjoint(&tied));
        if splitter.groups.iter().all(Group::is_idle) {
            return None;
        }
        splitter.add(Scope { pairs: tied, left_out: BTreeSet::new() })?;
    }
    let mut groups = std::mem::take(&mut splitter.groups);
    groups.retain(|group| !group.is_idle());
    groups.sort_by(|left, right| left.pairs.cmp(&right.pairs));
    let changing: BTreeSet<_> = groups.iter().flat_map(|group| group.owned.iter().cloned()).collect();
    for group in groups {
        let is_foreign = |fact: &FactValues| changing.contains(fact) && !group.owned.contains(fact);
        match group.start().filter(is_foreign).collect::<BTreeSet<_>>() {
            left_out if left_out.is_empty() => splitter.groups.push(group),
            left_out => splitter.add(Scope { pairs: group.pairs, left_out })?,
        }
    }
    (splitter.groups.len() > 1).then_some(splitter.groups)
}

impl Splitter<'_> {
    /// Explores a group with what the others have left of the budget.
    fn add(&mut self, scope: Scope) -> Option<()> {
        let mut budget = Budget { trials: self.budget.trials.checked_sub(*self.trials)?, ..self.budget };
        for Progress { states, transitions, .. } in self.groups.iter().map(|group| group.space.done) {
            budget.states = budget.states.checked_sub(states as u32)?;
            budget.transitions = budget.transitions.checked_sub(transitions as u32)?;
        }
        let space = self.scenario.search(self.simulator.fork().ok()?, &scope, budget, self.show).ok()?;
        *self.trials += space.done.trials;
        space.whole().ok()?;
        self.groups.push(Group { pairs: scope.pairs, owned: space.changing_facts(), space });
        Some(())
    }

    /// The pairs of some group and of all that depend on it, if any do.
    fn tied(&self) -> Option<BTreeSet<[usize; 2]>> {
        self.groups.iter().filter(|group| !group.owned.is_empty()).find_map(|group| {
            let tied = self.groups.iter().filter(|other| other.depends_on(group));
            let pairs: BTreeSet<_> = tied.flat_map(|other| other.pairs.iter().copied()).collect();
            (pairs != group.pairs).then_some(pairs)
        })
    }
}
