//! The nodes of an explanation while it is being searched for, and how many more there is room for.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::agenda::Moment;
use crate::analysis::program::{RelationId, RuleId};
use crate::conversation::Utterance;
use crate::explain::explanation::{Cited, CitedRule, CitedTimer, Depth, Explanation, MOST_NODES, Node};
use crate::values::Text;

/// Past this many nodes, only the levels that will be shown are explored.
const ALWAYS_EXPLORED: usize = 5000;

/// And this many more for each point that is asked about.
const PER_POINT: usize = 100;

#[derive(Default)]
pub(super) struct ProofGraph {
    pub depth: Depth,
    /// Their rules and timers are positions in the lists here, which [`ProofGraph::finish`] cuts down.
    pub nodes: Vec<Node>,
    pub roots: Vec<usize>,
    pub more: usize,
    /// The node for each statement that has been met, by when it is so and the fuel that it had.
    pub known: HashMap<(Moment, RelationId, bool, u8, String), usize>,
    pub utterances: BTreeMap<u64, Utterance>,
    pub timers: Vec<CitedTimer>,
    pub rules: Vec<CitedRule>,
    /// The position in `rules` of each rule that has been cited, by its edition.
    pub rule_positions: HashMap<(usize, RuleId), usize>,
    /// How many times a `not` has come up to be looked into.
    pub negations: usize,
    allowance: usize,
}

impl ProofGraph {
    /// An empty graph, for a question about a goal or about this many points.
    pub fn new(depth: Depth, points: usize) -> Self {
        Self { depth, allowance: ALWAYS_EXPLORED + PER_POINT * points, ..Self::default() }
    }

    /// Whether there is room to explore a node at this level.
    pub fn has_room(&self, level: usize) -> bool {
        self.nodes.len() < self.allowance || level < self.depth.0 && self.nodes.len() < MOST_NODES
    }

    /// How many answers, or matches of an aggregate, to explain.
    pub fn most_listed(&self) -> usize {
        if self.depth >= Depth::FULL { MOST_NODES.saturating_sub(self.nodes.len()) } else { 20 }
    }

    /// Keeps what the roots reach, numbered in the order of reading, which shows nothing of how it was found.
    pub fn finish(mut self, holds: bool, has_timers: bool, agent: Option<Text>) -> Explanation {
        let (mut order, mut numbers) = (Vec::new(), vec![usize::MAX; self.nodes.len()]);
        let mut pending: Vec<usize> = self.roots.iter().rev().copied().collect();
        while let Some(id) = pending.pop() {
            if numbers[id] == usize::MAX {
                numbers[id] = order.len();
                order.push(id);
                pending.extend(self.nodes[id].links().chain(self.nodes[id].background.iter().copied()).rev());
            }
        }
        let mut all: Vec<_> = self.nodes.into_iter().map(Some).collect();
        let mut nodes: Vec<Node> = order.into_iter().filter_map(|id| all[id].take()).collect();
        let (mut rules, mut rule_numbers, mut utterances) = (Vec::new(), HashMap::default(), BTreeMap::new());
        let (mut timers, mut timer_numbers) = (Vec::new(), HashMap::default());
        for node in &mut nodes {
            let links = node.premises.iter_mut().chain(&mut node.obstacles).chain(&mut node.nearest);
            links.chain(&mut node.background).for_each(|id| *id = numbers[*id]);
            if let Some(rule) = node.reason.rule_mut() {
                *rule = *rule_numbers.entry(*rule).or_insert_with(|| {
                    // A rule that a change of rules left alone is cited once.
                    let cited = &self.rules[*rule];
                    rules.iter().position(|other| other == cited).unwrap_or_else(|| {
                        rules.push(cited.clone());
                        rules.len() - 1
                    })
                });
            }
            if let Some(timer) = &mut node.timer {
                *timer = *timer_numbers.entry(*timer).or_insert_with(|| {
                    timers.push(self.timers[*timer].clone());
                    timers.len() - 1
                });
            }
            utterances.extend(node.utterance.and_then(|number| self.utterances.remove_entry(&number)));
        }
        Explanation {
            holds,
            summary: Vec::new(),
            roots: self.roots.iter().map(|&root| numbers[root]).collect(),
            more: self.more,
            nodes,
            rules,
            utterances: utterances.into_iter().map(|(seq, utterance)| Cited { seq, utterance }).collect(),
            timers: has_timers.then_some(timers),
            agent,
            depth: self.depth,
        }
    }
}
