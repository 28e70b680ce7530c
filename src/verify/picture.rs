//! A role's machine as a picture.

use std::collections::{BTreeMap, BTreeSet};

use super::machine::{Observation, RoleMachine};
use super::outline::{Arrow, Detail, Merged, Outline, is_end};
use crate::conversation::{Commitment, Operation, Point, Utterance, Verb};
use crate::diagram::{Graph, Shape};
use crate::values::{Name, Text, Value};

/// Spells utterances with no more names than it takes to tell them apart.
struct Shorthand<'a> {
    /// The debtors and creditors that each action comes with.
    parties: BTreeMap<&'a Value, BTreeSet<[&'a Text; 2]>>,
    has_one_partner: bool,
}

impl RoleMachine {
    /// The machine at a size that can be read, with each box labelled by what is owed in it. A large one has its states
    /// merged, and perhaps arrows left out, and its caption says how.
    ///
    /// What the agent sends is a solid arrow, and what it witnesses is dashed. `+A` adopts `A`, and `-A` discharges it.
    pub fn picture(&self) -> Graph {
        self.draw(&Outline::readable(self))
    }

    /// The same with every state and transition, however many there are.
    pub fn exact_picture(&self) -> Graph {
        self.draw(&Outline::new(self, Detail::States))
    }

    fn draw(&self, outline: &Outline<'_>) -> Graph {
        let (mut graph, shorthand) = (Graph::new(self.role.as_str()), Shorthand::new(self));
        graph.caption(self.caption(outline));
        let node = |merged: &Merged| {
            let heading = match merged.states.as_slice() {
                [only] => format!("state {only}"),
                several => format!("{} states", several.len()),
            };
            let owed: Vec<_> = merged.owed.iter().map(|held| shorthand.commitment(held)).collect();
            let nothing = if outline.detail.has_speech() { "nothing is owed" } else { "no action is owed" };
            let owed = if owed.is_empty() { nothing.into() } else { owed.join("\n") };
            graph.node(format!("{heading}\n{owed}"), self.shape(&merged.states))
        };
        let nodes: Vec<_> = outline.boxes.iter().map(node).collect();
        for (&Arrow { from, to, is_sent }, events) in &outline.arrows {
            let label = shorthand.events(events, outline.detail);
            if is_sent {
                graph.edge(nodes[from], nodes[to], label)
            } else {
                graph.dashed_edge(nodes[from], nodes[to], label)
            }
        }
        graph
    }

    /// How to read the picture, and all that it leaves out.
    fn caption(&self, outline: &Outline<'_>) -> String {
        let mut lines =
            vec![format!("Solid arrows are what {} sends, and dashed ones what it witnesses.", Name(&self.agent))];
        let merged_by = match outline.detail {
            Detail::States => return lines.remove(0),
            Detail::Commitments => "what is owed",
            Detail::Actions => "the actions owed, leaving out duties to speak",
            Detail::ActionNames => "the names of the actions owed, leaving out duties to speak",
        };
        lines.push(format!("Simplified: {} states are merged by {merged_by}.", self.states.len()));
        lines.push(
            "What happens within a box is not drawn, and an arrow may be open to only some of its states.".into(),
        );
        if outline.left_out > 0 {
            let (drawn, all) = (outline.arrows.len(), outline.arrows.len() + outline.left_out);
            lines
                .push(format!("Only {drawn} of {all} arrows are drawn: a shortest run to each box, and on to an end."));
        }
        lines.join("\n")
    }

    fn shape(&self, states: &[usize]) -> Shape {
        match states {
            [0, ..] => Shape::Start,
            [first, ..] if is_end(self, *first) => Shape::End,
            _ if states.iter().all(|&state| self.states[state].turn) => Shape::Strong,
            _ => Shape::Plain,
        }
    }

    fn utterances(&self) -> impl Iterator<Item = &Utterance> {
        self.states.iter().flat_map(|state| &state.transitions).filter_map(|transition| match &transition.event {
            Observation::Send(utterance) | Observation::Receive(utterance) => Some(utterance),
            Observation::Time(_) => None,
        })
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

    fn commitment(&self, held: &Commitment) -> String {
        let about = |subject| Operation::from_value(subject).map(|operation| self.operation(&operation));
        let action = match held.action.as_compound() {
            Some(("reply", [subject])) if let Some(subject) = about(subject) => format!("a reply to {subject}"),
            Some(("propose", [subject])) if let Some(subject) = about(subject) => format!("a proposal of {subject}"),
            _ => held.action.to_string(),
        };
        match self.has_one_partner && held.among.contains(&held.creditor) {
            true => format!("{} owes {action}", Name(&held.debtor)),
            false => format!("{} owes {} {action}", Name(&held.debtor), Name(&held.creditor)),
        }
    }

    /// The events of one arrow: all of them between states, and otherwise the shortest and a count.
    fn events(&self, events: &[&Observation], detail: Detail) -> String {
        let spell = |event: &&Observation| match event {
            Observation::Send(said) => self.utterance(said, "to", &said.addressee),
            Observation::Receive(said) => self.utterance(said, "from", &said.speaker),
            Observation::Time(time) => format!("time {time}"),
        };
        let mut spelt: Vec<_> = events.iter().map(spell).collect();
        spelt.sort_by_key(|text| text.lines().count());
        match spelt.as_slice() {
            [first, others @ ..] if others.len() > 1 && detail != Detail::States => {
                format!("{first}\nor {} others", others.len())
            }
            all => all.join("\nor\n"),
        }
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
            Some(1) if operation.is_plain() => {
                format!("{}{}", if operation.verb == Verb::Add { '+' } else { '-' }, operation.action)
            }
            _ => operation.to_value().to_string(),
        }
    }
}
