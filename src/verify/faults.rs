//! Searching a graph of states for each sort of fault.

use std::collections::BTreeSet;

use super::acts::{Label, Transcript};
use super::checks::{Fault, Faults, Property, PropertyKind};
use super::explore::StateSpace;
use super::graph::{Edge, StateId, UNREACHABLE};
use super::silence::SilentSearch;
use super::witnesses::{EVERYONE, StateSummary};
use crate::values::{Name, Text, Value};

impl StateSpace {
    pub(super) fn faults(&self) -> Faults {
        let (deadlock, livelock, out_of_turn) = (self.deadlock(), self.livelock(), self.out_of_turn());
        let can_finish = self.limit.is_none() && deadlock.is_none() && livelock.is_none() && out_of_turn.is_none();
        let witnesses = &self.witnesses;
        let property = |(kind, name, state): (PropertyKind, &Value, Option<StateId>)| {
            let witness = match kind {
                PropertyKind::DespiteSilence => self.endless_wait(name),
                _ => state.map(|state| self.fault(state, witnesses.evidence.get(name).cloned().unwrap_or_default())),
            };
            let is_evaluated = !witnesses.unevaluated.contains(&kind.view(&self.scenario.relations));
            Property { kind, name: name.clone(), witness, is_evaluated }
        };
        Faults {
            deadlock,
            livelock,
            out_of_turn,
            less_able: can_finish.then(|| self.less_able()).flatten(),
            left_over: witnesses.left_over.clone().map(|(state, owing)| self.fault(state, owing)),
            unreached: self.unreached(),
            evaluation: self.evaluation(),
            properties: witnesses.properties().map(property).collect(),
        }
    }

    fn summary(&self, state: StateId) -> StateSummary {
        self.summaries[state as usize]
    }

    fn run_to(&self, state: StateId) -> Transcript {
        self.transcript(&self.path_to(state))
    }

    fn fault(&self, state: StateId, reason: String) -> Fault {
        Fault { run: self.run_to(state), reason }
    }

    fn is_stuck(&self, state: StateId) -> bool {
        !self.summary(state).is_end && self.graph.edges(state).is_empty()
    }

    fn deadlock(&self) -> Option<Transcript> {
        let stuck =
            self.graph.explored().find(|state| self.is_stuck(*state) && !self.witnesses.excused.contains(state));
        stuck.map(|state| self.run_to(state))
    }

    fn livelock(&self) -> Option<Transcript> {
        let is_way_out = |&state: &StateId| {
            !self.graph.explored().contains(&state)
                || self.summary(state).is_end
                || self.is_stuck(state)
                || self.witnesses.excused.contains(&state)
        };
        let distances = self.reversed.distances(self.graph.ids().filter(is_way_out), |_| Some(1));
        let trapped = self.graph.ids().find(|&state| distances[state as usize] == UNREACHABLE);
        trapped.map(|state| self.run_to(state))
    }

    /// Whether an edge from a state is the passing of time, or comes from an agent that has the floor there.
    fn is_in_turn(&self, state: StateId, label: Label) -> bool {
        self.acts.speaker(label).is_none_or(|speaker| self.summary(state).floor >> speaker & 1 == 1)
    }

    /// Whether an agent that has the floor has a move, now or once it has waited.
    fn can_take_turn(&self, state: StateId) -> bool {
        let (mut pending, mut seen) = (vec![state], BTreeSet::from([state]));
        while let Some(later) = pending.pop() {
            for edge in self.graph.edges(later) {
                match self.acts.speaker(edge.label) {
                    Some(_) if self.is_in_turn(state, edge.label) && self.is_in_turn(later, edge.label) => return true,
                    None if seen.insert(edge.to) => pending.push(edge.to),
                    _ => {}
                }
            }
        }
        false
    }

    fn out_of_turn(&self) -> Option<(Transcript, u32)> {
        let is_out_of_turn = |&state: &StateId| {
            self.summary(state).floor != EVERYONE && !self.is_stuck(state) && !self.can_take_turn(state)
        };
        self.graph.explored().find(is_out_of_turn).map(|state| (self.run_to(state), self.summary(state).floor))
    }

    /// The other side may say anything on the way, but the way out must need nobody to speak out of turn.
    pub(super) fn less_able(&self) -> Option<Fault> {
        let mut sophisticated = 0_u32;
        for edge in self.graph.ids().flat_map(|state| self.graph.edges(state)).filter(|it| it.label.is_sophisticated())
        {
            sophisticated |= self.acts.speaker(edge.label).map_or(0, |speaker| 1 << speaker);
        }
        // The graph is the same for all agents that have nothing to forgo, so one stands for them.
        let plain = sophisticated.trailing_ones() as usize;
        let agents = self.scenario.setup.agents.iter().enumerate();
        let trapped = agents.filter(|&(agent, _)| sophisticated >> agent & 1 == 1 || agent == plain).filter_map(
            |(agent, name)| {
                let is_open = |label: Label| !label.is_sophisticated() || self.acts.speaker(label) != Some(agent);
                let length = |back: Edge| (is_open(back.label) && self.is_in_turn(back.to, back.label)).then_some(1);
                let distances =
                    self.reversed.distances(self.ends().chain(self.witnesses.excused.iter().copied()), length);
                Some((self.graph.path_from_start(is_open, |state| distances[state as usize] == UNREACHABLE)?, name))
            },
        );
        let (path, name) = trapped.min_by_key(|(path, _)| path.len())?;
        let reason =
            format!("if {} never counters and accepts no counter, no turns lead from here to an end", Name(name));
        Some(Fault { run: self.transcript(&path), reason })
    }

    pub(super) fn endless_wait(&self, name: &Value) -> Option<Fault> {
        let way_out = |state| !self.graph.explored().contains(&state) || self.witnesses.excused.contains(&state);
        let search = SilentSearch {
            reversed: &self.reversed,
            acts: &self.acts,
            agents: &self.scenario.setup.agents,
            waits: &|state| (!way_out(state)).then(|| self.summary(state).waits),
        };
        self.witnesses.silences.endless_wait(name, &search).map(|(state, reason)| self.fault(state, reason))
    }

    pub(super) fn evaluation(&self) -> Option<Fault> {
        let (state, label, reason) = self.witnesses.failure.clone()?;
        let run = match label {
            // An utterance that fails in its own step is no transition.
            Some(label) if self.graph.edges(state).iter().all(|edge| edge.label != label) => {
                Transcript { failing: self.entries(&[label]).next().map(Box::new), ..self.run_to(state) }
            }
            _ => self.transcript(&[self.path_to(state), Vec::from_iter(label)].concat()),
        };
        Some(Fault { run, reason })
    }

    /// The declared or negotiable actions, and the policies with effects, that no run reaches.
    pub(super) fn unreached(&self) -> Vec<(&'static str, Text)> {
        if self.limit.is_some() {
            return Vec::new();
        }
        let rules = &self.scenario.rules;
        let policies = |only_fired: bool| -> BTreeSet<_> {
            let effects =
                rules.0.rules.iter().zip(&self.simulator.seen.fired).filter(|(rule, _)| rule.effect.is_some());
            effects.filter(|(_, fired)| **fired || !only_fired).filter_map(|(rule, _)| rule.policy.clone()).collect()
        };
        let actions = self.witnesses.unreached.iter().map(|name| ("action", name.clone()));
        actions.chain((&policies(false) - &policies(true)).into_iter().map(|name| ("policy", name))).collect()
    }
}
