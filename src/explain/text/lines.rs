//! The lines of a summary as they are written, and the sentence for one node that holds. No line is written twice.

use super::cause::because;
use super::wording::{Wording, and_list, negated, placed};
use crate::explain::explanation::{Node, Reason, SOMETHING_WITHHELD};
use crate::explain::grounds::grounds;

/// How many lines of grounds go under one sentence.
pub(super) const MOST_GROUNDS: usize = 8;

/// How many of a chain of timers are told, besides the first of them.
const MOST_TIMERS: usize = 3;

pub(super) struct Lines<'a, 'w> {
    pub nodes: &'a [Node],
    pub wording: &'w mut Wording<'a>,
    pub written: Vec<String>,
    /// What has been said under this root, which is not said again.
    pub told: foldhash::HashSet<String>,
}

impl Lines<'_, '_> {
    pub fn line(&mut self, indent: usize, text: String) {
        if self.told.insert(text.clone()) {
            self.written.push(format!("{}{text}", "  ".repeat(indent)));
        }
    }

    pub fn list(&mut self, indent: usize, mut ids: Vec<usize>) {
        let count = ids.len();
        ids.retain(|&id| self.nodes[id].reason != Reason::Unexplored);
        for &id in ids.iter().take(MOST_GROUNDS) {
            let sentence = self.sentence(id);
            self.line(indent, sentence);
            self.timers_behind(indent + 1, id);
            self.told.insert(self.nodes[id].text().to_owned());
        }
        if count > ids.len().min(MOST_GROUNDS) {
            self.line(indent, "and more".into());
        }
    }

    /// For a change that a timer made, the row that set the timer, and so on back to an utterance or a fact.
    pub fn timers_behind(&mut self, indent: usize, change: usize) {
        let setter = |&change: &usize| {
            let nodes = self.nodes;
            let is_change = matches!(nodes[change].reason, Reason::Added { .. } | Reason::Deleted { .. });
            let timer = nodes[change].timer.filter(|_| is_change).map(|_| grounds(nodes, change))?;
            nodes[timer.into_iter().find(|&id| nodes[id].reason == Reason::Timer)?].premises.first().copied()
        };
        let setters: Vec<_> = std::iter::successors(setter(&change), setter).collect();
        for (place, &id) in setters.iter().enumerate() {
            if place < MOST_TIMERS || place + 1 == setters.len() {
                let cause = self.cause(id);
                let link = if self.nodes[id].words.is_some() { ", which" } else { "" };
                self.line(indent, format!("{}{link} set the timer: {cause}", self.nodes[id].text()));
            } else if place == MOST_TIMERS {
                self.line(indent, format!("and so on, for {} more", setters.len() - 1 - MOST_TIMERS));
            }
        }
    }

    /// One line on a node that holds.
    pub fn sentence(&mut self, id: usize) -> String {
        let node = &self.nodes[id];
        let account = match &node.reason {
            Reason::Fact { place } => format!("a fact at {}", placed(place, node)),
            Reason::Declared { place } => format!("declared at {}", placed(place, node)),
            Reason::Said { .. } => format!("said in {}", self.wording.step(node)),
            Reason::Clock => "the clock".into(),
            Reason::Added { .. } | Reason::Deleted { .. } => self.cause(id),
            Reason::Derived { rule } => {
                let premises = node.premises.iter().map(|&premise| self.condition(premise)).collect();
                format!("{}, because {}", self.wording.rule(*rule), and_list(premises))
            }
            Reason::Withheld if node.statement != SOMETHING_WITHHELD => self.cause(id),
            _ => return node.text().to_owned(),
        };
        format!("{}: {account}", node.text())
    }

    fn condition(&self, id: usize) -> String {
        let node = &self.nodes[id];
        match node.reason {
            Reason::Alternatives if node.holds => format!("({})", node.text()),
            _ if node.holds || node.words.is_some() => node.text().to_owned(),
            _ => negated(node),
        }
    }

    /// Which rule made a change, and what was said that made it.
    pub fn cause(&mut self, id: usize) -> String {
        let node = &self.nodes[id];
        match &node.reason {
            Reason::Dropped => format!("rule change {}", node.at_change.unwrap_or_default()),
            Reason::Added { rule } | Reason::Deleted { rule } => {
                format!("{}, because {}", self.wording.rule(*rule), because(self.wording, id))
            }
            Reason::Fact { place } => format!("a fact at {}", placed(place, node)),
            Reason::Unexplored => "a step that was not explored".into(),
            _ => self.wording.withheld_cause(id),
        }
    }
}
