//! The state machine of one role, made of only what its agent witnesses.
//!
//! A state of the machine is the set of states that the agent cannot tell apart. The agent may send what is compliant
//! in all of them, and has to expect what is possible in any. States with the same future are then merged.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::Hash;

use foldhash::HashMap;
use serde::Serialize;

use super::acts::{Act, Label};
use super::budget::{Limit, Meter};
use super::error::VerifyError;
use super::explore::StateSpace;
use super::facts::Fact;
use super::graph::StateId;
use super::setup::Bound;
use crate::conversation::{Commitment, Filter, MAIN, Utterance};
use crate::log::Entry;
use crate::values::{Number, Text};

/// A table that an agent can follow with no reasoning. It is deterministic, and starts in state 0.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct RoleMachine {
    /// The role.
    pub role: Text,
    /// The scenario's agent that plays it here.
    pub agent: Text,
    /// The bounds that the table keeps to, and expects the others to keep to.
    pub bounds: BTreeMap<Text, Bound>,
    /// The states, numbered by position.
    pub states: Vec<RoleState>,
}

/// What an agent knows, and what may happen next.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct RoleState {
    /// Whether it shares no conversational commitment.
    pub ended: bool,
    /// Whether it is expected to speak.
    pub turn: bool,
    /// The commitments shared with it.
    pub commitments: Vec<Commitment>,
    /// The ways on.
    pub transitions: Vec<Transition>,
}

/// A way from one [`RoleState`] to another.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Transition {
    /// What happens.
    #[serde(flatten)]
    pub event: Observation,
    /// The next state.
    pub to: usize,
}

/// What an agent can witness.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Observation {
    /// It says this.
    Send(Utterance),
    /// It hears this.
    Receive(Utterance),
    /// The clock reaches this time.
    Time(Number),
}

/// `ended`, `turn` and `commitments`.
type Knowledge = (bool, bool, Vec<Commitment>);

struct Node {
    knowledge: Knowledge,
    edges: Vec<(Label, usize)>,
}

impl StateSpace {
    pub(super) fn machine(&mut self, role: &str) -> Result<RoleMachine, VerifyError> {
        self.whole()?;
        let player = self.scenario.player(role)?.clone();
        let agent = self.scenario.setup.agents.partition_point(|name| *name < player.agent);
        let nodes = self.witnessed(agent)?;
        let classes = classes(&nodes);
        let mut states = Vec::new();
        // A table starts before the opening, which is given, so that an agent can follow it from the first message.
        for utterance in self.scenario.setup.opening.iter().filter(|it| it.is_witnessed_by(&player.agent)) {
            let transitions = vec![Transition { event: event(utterance.clone(), &player.agent), to: states.len() + 1 }];
            let turn = utterance.speaker == player.agent;
            states.push(RoleState { ended: false, turn, commitments: Vec::new(), transitions });
        }
        let first = states.len();
        for (Node { knowledge: (ended, turn, commitments), edges }, &class) in nodes.into_iter().zip(&classes) {
            if first + class == states.len() {
                let transition = |(label, to): (Label, usize)| {
                    let event = match self.acts.entry(label, &self.scenario.setup.agents) {
                        Entry::Utterance(utterance) => event(utterance, &player.agent),
                        Entry::Clock(time) => Observation::Time(time),
                        _ => return None,
                    };
                    Some(Transition { event, to: first + classes[to] })
                };
                states.push(RoleState {
                    ended,
                    turn,
                    commitments,
                    transitions: edges.into_iter().filter_map(transition).collect(),
                });
            }
        }
        Ok(RoleMachine { role: player.role, agent: player.agent, bounds: self.scenario.setup.bounds.clone(), states })
    }

    fn is_witnessed(&self, agent: usize, label: Label) -> bool {
        !matches!(self.acts.act(label), Act::Say { speaker, addressee, .. } if agent != *speaker && agent != *addressee)
    }

    fn has_send(&self, agent: usize, next: &BTreeMap<Label, Vec<StateId>>) -> bool {
        next.keys().any(|&label| self.acts.speaker(label) == Some(agent))
    }

    /// These states, and all that they lead to behind the agent's back.
    fn unnoticed(&self, agent: usize, mut pending: Vec<StateId>) -> Vec<StateId> {
        let mut all = BTreeSet::new();
        while let Some(state) = pending.pop() {
            if all.insert(state) {
                let hidden = self.graph.edges(state).iter().filter(|edge| !self.is_witnessed(agent, edge.label));
                pending.extend(hidden.map(|edge| edge.to));
            }
        }
        all.into_iter().collect()
    }

    fn witnessed(&mut self, agent: usize) -> Result<Vec<Node>, VerifyError> {
        let mut quiet = |_| {};
        let mut meter = Meter::new(self.budget, self.scenario.interrupt.clone(), &mut quiet);
        let mut sets = vec![self.unnoticed(agent, vec![0])];
        let (mut numbers, mut nodes) = (HashMap::from_iter([(sets[0].clone(), 0)]), Vec::new());
        while let Some(set) = sets.get_mut(nodes.len()).map(std::mem::take) {
            let mut next: BTreeMap<Label, Vec<StateId>> = BTreeMap::new();
            for edge in set.iter().flat_map(|&state| self.graph.edges(state)) {
                if self.is_witnessed(agent, edge.label) {
                    next.entry(edge.label.plain()).or_default().push(edge.to);
                }
            }
            let (knowledge, could_speak) = (self.knowledge(agent, &set)?, self.has_send(agent, &next));
            next.retain(|&label, targets| self.acts.speaker(label) != Some(agent) || targets.len() == set.len());
            if let (_, true, commitments) = &knowledge
                && could_speak
                && !self.has_send(agent, &next)
            {
                let holding = commitments.iter().map(ToString::to_string).collect::<Vec<_>>().join(" and ");
                return Err(VerifyError::Blind { agent: self.scenario.setup.agents[agent].to_string(), holding });
            }
            let edge = |(label, targets)| -> Result<_, Limit> {
                let set = self.unnoticed(agent, targets);
                if !numbers.contains_key(&set) {
                    meter.count_state(set.len())?;
                    numbers.insert(set.clone(), sets.len());
                    sets.push(set.clone());
                }
                Ok((label, numbers[&set]))
            };
            let edges = next.into_iter().map(edge).collect::<Result<_, _>>()?;
            nodes.push(Node { knowledge, edges });
        }
        Ok(nodes)
    }

    /// What the agent sees of the facts that hold in all of these states.
    fn knowledge(&mut self, agent: usize, set: &[StateId]) -> Result<Knowledge, VerifyError> {
        let facts = |state: &StateId| &self.states[*state as usize];
        let is_common = |fact: &&Fact| set.iter().all(|state| facts(state).binary_search(fact).is_ok());
        let common: Vec<_> =
            set.iter().take(1).flat_map(|state| facts(state).iter()).filter(is_common).copied().collect();
        self.simulator.load(&common);
        let name = &self.scenario.setup.agents[agent];
        let mut view = self.simulator.engine().seen_by(name.clone());
        let turns = view.turns(Filter { conversation: None, agent: Some(name) })?;
        Ok((view.has_ended(MAIN)?, !turns.is_empty(), view.commitments(Filter::default())?))
    }
}

fn event(utterance: Utterance, agent: &str) -> Observation {
    if utterance.speaker == agent { Observation::Send(utterance) } else { Observation::Receive(utterance) }
}

/// Numbers the nodes so that those with the same knowledge and future share a number, in order of first appearance.
fn classes(nodes: &[Node]) -> Vec<usize> {
    let mut classes = numbered(nodes.iter().map(|node| &node.knowledge));
    loop {
        let future = |node: &Node| node.edges.iter().map(|&(label, to)| (label, classes[to])).collect::<Vec<_>>();
        let finer = numbered(nodes.iter().zip(&classes).map(|(node, class)| (class, future(node))));
        if finer == classes {
            return classes;
        }
        classes = finer;
    }
}

fn numbered<Key: Eq + Hash>(keys: impl Iterator<Item = Key>) -> Vec<usize> {
    let mut numbers = HashMap::default();
    keys.map(|key| {
        let next = numbers.len();
        *numbers.entry(key).or_insert(next)
    })
    .collect()
}
