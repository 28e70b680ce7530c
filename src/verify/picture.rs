//! A role's machine as a picture.

use std::collections::{BTreeMap, BTreeSet};

use super::machine::{Observation, RoleMachine, RoleState};
use crate::conversation::{Operation, Point, Utterance, Verb};
use crate::diagram::{Graph, Shape};
use crate::values::{Name, Text, Value};

/// Spells utterances with no more names than it takes to tell them apart.
struct Shorthand<'a> {
    /// The debtors and creditors that each action comes with.
    parties: BTreeMap<&'a Value, BTreeSet<[&'a Text; 2]>>,
    has_one_partner: bool,
}

impl RoleMachine {
    /// What the agent sends is a solid arrow, and what it witnesses is dashed. `+A` adopts `A`, and `-A` discharges it.
    pub fn picture(&self) -> Graph {
        let (mut graph, shorthand) = (Graph::new(self.role.as_str()), Shorthand::new(self));
        let states = || self.states.iter().enumerate();
        let nodes: Vec<_> =
            states().map(|(number, state)| graph.node(number.to_string(), shape(number, state))).collect();
        for (number, state) in states() {
            for transition in &state.transitions {
                let (from, to) = (nodes[number], nodes[transition.to]);
                match &transition.event {
                    Observation::Send(said) => graph.edge(from, to, shorthand.utterance(said, "to", &said.addressee)),
                    Observation::Receive(said) => {
                        graph.dashed_edge(from, to, shorthand.utterance(said, "from", &said.speaker))
                    }
                    Observation::Time(time) => graph.dashed_edge(from, to, format!("time {time}")),
                }
            }
        }
        graph
    }

    fn utterances(&self) -> impl Iterator<Item = &Utterance> {
        self.states.iter().flat_map(|state| &state.transitions).filter_map(|transition| match &transition.event {
            Observation::Send(utterance) | Observation::Receive(utterance) => Some(utterance),
            Observation::Time(_) => None,
        })
    }
}

fn shape(number: usize, state: &RoleState) -> Shape {
    match state {
        _ if number == 0 => Shape::Start,
        RoleState { ended: true, .. } => Shape::End,
        RoleState { turn: true, .. } => Shape::Strong,
        _ => Shape::Plain,
    }
}

impl<'a> Shorthand<'a> {
    fn new(machine: &'a RoleMachine) -> Self {
        let mut parties = BTreeMap::<_, BTreeSet<_>>::new();
        for point in machine.utterances().flat_map(|utterance| &utterance.points) {
            if let Point::Propose { operation, .. } | Point::Counter { operation, .. } = point {
                parties.entry(&operation.action).or_default().insert([&operation.debtor, &operation.creditor]);
            }
        }
        let agents: BTreeSet<_> = machine.utterances().flat_map(|said| [&said.speaker, &said.addressee]).collect();
        Self { parties, has_one_partner: agents.len() <= 2 }
    }

    fn utterance(&self, utterance: &Utterance, preposition: &str, partner: &str) -> String {
        let heading = (!self.has_one_partner).then(|| format!("{preposition} {}:", Name(partner)));
        heading.into_iter().chain(utterance.points.iter().map(|point| self.point(point))).collect::<Vec<_>>().join("\n")
    }

    fn point(&self, point: &Point) -> String {
        let subject = match point {
            Point::Propose { operation, .. }
            | Point::Accept(operation)
            | Point::Reject(operation)
            | Point::Declare(operation) => self.operation(operation),
            Point::Counter { operation, rejecting, .. } => {
                format!("{} rejecting {}", self.operation(operation), self.operation(rejecting))
            }
            Point::Inform(data) => data.to_string(),
        };
        let deadline = point.deadline().map(|time| format!(" by {time}")).unwrap_or_default();
        format!("{} {subject}{deadline}", point.name())
    }

    fn operation(&self, operation: &Operation) -> String {
        match self.parties.get(&operation.action).map(BTreeSet::len) {
            Some(1) => format!("{}{}", if operation.verb == Verb::Add { '+' } else { '-' }, operation.action),
            _ => operation.to_value().to_string(),
        }
    }
}
