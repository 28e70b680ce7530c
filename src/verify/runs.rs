//! Counting and listing runs. A run is a path from the start to an end, and its length is its number of messages.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap};
use std::fmt;

use num_bigint::BigUint;
use serde::{Serialize, Serializer};

use super::acts::{Label, Transcript};
use super::error::{VerifyError, refusal};
use super::explore::StateSpace;
use super::graph::{Edge, StateId, UNREACHABLE};
use crate::analysis::rule::Literal;
use crate::conversation::Query;
use crate::conversation::vocabulary::history_read_by;
use crate::syntax::Diagnostic;

/// A number of runs. It displays and serializes as a string of digits, or as `unbounded`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Runs {
    /// Exactly this many.
    Exactly(BigUint),
    /// Runs can go round a loop.
    Unbounded,
}

/// How many runs there are, and how long.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Tally {
    /// How many.
    pub runs: Runs,
    /// The messages in a shortest one, if there is any.
    pub shortest: Option<usize>,
    /// The messages in a longest one, if there is any.
    pub longest: Option<usize>,
}

/// Messages that can be repeated for ever.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Loop {
    /// The way to it.
    pub start: Transcript,
    /// Once round it.
    pub round: Transcript,
}

/// The runs that meet a goal.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Listing {
    /// All of them.
    #[serde(flatten)]
    pub tally: Tally,
    /// The first few, shortest first.
    pub listed: Vec<Transcript>,
}

impl fmt::Display for Runs {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exactly(count) => count.fmt(out),
            Self::Unbounded => out.write_str("unbounded"),
        }
    }
}

impl Serialize for Runs {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_str(self)
    }
}

/// Some ends, and how far each state is from the nearest of them.
pub(super) struct Targets {
    is_target: Vec<bool>,
    distances: Vec<u32>,
}

impl Targets {
    /// The fewest messages from a state to one of them.
    pub fn distance(&self, state: StateId) -> Option<u32> {
        self.is_on_the_way(state).then(|| self.distances[state as usize])
    }

    fn is_on_the_way(&self, state: StateId) -> bool {
        self.distances[state as usize] != UNREACHABLE
    }
}

/// A state has no history to answer from.
pub(super) fn refuse_history(goal: &Query) -> Result<(), VerifyError> {
    let (program, read) = (&goal.rules.0, goal.goal.body.iter().flat_map(Literal::atoms));
    if let Some(history) = history_read_by(program, read.map(|atom| atom.relation)).next() {
        let message = format!("the goal reads `{}`, which is no part of a state", program[history].name);
        let problem = Diagnostic::error("reads_history", message);
        return Err(refusal(problem.help("let the scenario keep what matters of the past in state of its own")));
    }
    Ok(())
}

impl StateSpace {
    pub(super) fn runs(&mut self, goal: &Query, most: usize) -> Result<Listing, VerifyError> {
        self.whole()?;
        let mut meeting = Vec::new();
        for end in self.ends().collect::<Vec<_>>() {
            self.simulator.load(&self.states[end as usize]);
            meeting.extend((!self.simulator.engine().view().ask(goal)?.is_empty()).then_some(end));
        }
        let targets = self.targets(meeting);
        Ok(Listing { tally: self.tally(&targets).0, listed: self.list(&targets, most) })
    }

    pub(super) fn targets(&self, ends: Vec<StateId>) -> Targets {
        let mut is_target = vec![false; self.graph.states];
        ends.iter().for_each(|&end| is_target[end as usize] = true);
        let distances = self.reversed.distances(ends.into_iter(), |edge| Some(self.acts.length(edge.label)));
        Targets { is_target, distances }
    }

    /// The edges from a state that are on the way to some targets.
    fn onward(&self, state: StateId, targets: &Targets) -> impl Iterator<Item = &Edge> {
        self.graph.edges(state).iter().filter(|edge| targets.is_on_the_way(edge.to))
    }

    /// The states on the way to some targets, each after all that lead to it, unless there is a loop among them.
    fn in_order(&self, targets: &Targets) -> Result<Vec<StateId>, Box<Loop>> {
        let ways_in = |state| if targets.is_on_the_way(state) { self.reversed.edges(state).len() as u32 } else { 0 };
        let mut waiting: Vec<u32> = self.graph.ids().map(ways_in).collect();
        let (mut ready, mut order) = (Vec::from_iter((waiting[0] == 0).then_some(0)), Vec::new());
        while let Some(state) = ready.pop() {
            order.push(state);
            for edge in self.onward(state, targets) {
                waiting[edge.to as usize] -= 1;
                ready.extend((waiting[edge.to as usize] == 0).then_some(edge.to));
            }
        }
        self.loop_among(|state| waiting[state as usize] > 0).map_or(Ok(order), |found| Err(found.into()))
    }

    /// Each state hands on the number of paths to it, and the length of the longest.
    pub(super) fn tally(&self, targets: &Targets) -> (Tally, Option<Loop>) {
        let with_opening = |length: u32| length as usize + self.scenario.setup.opening.len();
        let shortest = targets.distance(0).map(with_opening);
        let order = match self.in_order(targets) {
            Ok(order) => order,
            Err(found) => return (Tally { runs: Runs::Unbounded, shortest, longest: None }, Some(*found)),
        };
        let (mut paths, mut runs, mut longest) = (vec![(BigUint::ZERO, 0); self.graph.states], BigUint::ZERO, None);
        paths[0].0 = 1_u8.into();
        for state in order {
            let (count, length) = std::mem::take(&mut paths[state as usize]);
            if targets.is_target[state as usize] {
                runs += &count;
                longest = longest.max(Some(length));
            }
            for edge in self.onward(state, targets) {
                let (onward, farthest) = &mut paths[edge.to as usize];
                *onward += &count;
                *farthest = (length + self.acts.length(edge.label)).max(*farthest);
            }
        }
        (Tally { runs: Runs::Exactly(runs), shortest, longest: longest.map(with_opening) }, None)
    }

    /// How many paths of 0, 1, 2, ... transitions lead from the start to some targets.
    pub(super) fn paths_by_length(&self, targets: &Targets) -> Result<Vec<BigUint>, Box<Loop>> {
        let (mut paths, mut counts) = (vec![BTreeMap::<usize, BigUint>::new(); self.graph.states], Vec::new());
        paths[0].insert(0, 1_u8.into());
        for state in self.in_order(targets)? {
            for (length, count) in std::mem::take(&mut paths[state as usize]) {
                for edge in self.onward(state, targets) {
                    *paths[edge.to as usize].entry(length + 1).or_default() += &count;
                }
                if targets.is_target[state as usize] {
                    counts.resize(counts.len().max(length + 1), BigUint::ZERO);
                    counts[length] += count;
                }
            }
        }
        Ok(counts)
    }

    /// Each of these states has a way in from another of them, so walking backwards must come round.
    fn loop_among(&self, is_among: impl Fn(StateId) -> bool) -> Option<Loop> {
        let (mut state, mut passed) = (self.graph.ids().find(|&state| is_among(state))?, BTreeSet::new());
        while passed.insert(state) {
            state = self.reversed.edges(state).iter().map(|edge| edge.to).find(|&before| is_among(before))?;
        }
        let round = self.graph.path(state, |_| true, |found| found == state)?;
        Some(Loop {
            start: self.transcript(&self.path_to(state)),
            round: Transcript { rules: Vec::new(), entries: self.entries(&round).collect(), failing: None },
        })
    }

    /// Grows the path that can end soonest, so no work goes to paths that are not listed.
    fn list(&self, targets: &Targets, most: usize) -> Vec<Transcript> {
        // Each path is an earlier one with one more label.
        let mut paths: Vec<(usize, Label)> = vec![(0, Label::default())];
        let (mut queue, mut listed) = (BinaryHeap::from([(Reverse(0), 0, 0, 0)]), Vec::new());
        while let Some((_, path, state, length)) = queue.pop().filter(|_| listed.len() < most) {
            if targets.is_target[state as usize] {
                let trail = std::iter::successors(Some(path), |&path| Some(paths[path].0)).take_while(|&path| path > 0);
                let mut labels: Vec<_> = trail.map(|path| paths[path].1).collect();
                labels.reverse();
                listed.push(self.transcript(&labels));
            }
            for edge in self.graph.edges(state).iter().rev().filter(|edge| targets.is_on_the_way(edge.to)) {
                let length = length + self.acts.length(edge.label);
                queue.push((Reverse(length + targets.distances[edge.to as usize]), paths.len(), edge.to, length));
                paths.push((path, edge.label));
            }
        }
        listed
    }
}
