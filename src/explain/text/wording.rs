//! The words for rules and utterances, and the list of those that were mentioned.

use std::collections::BTreeSet;
use std::fmt;

use crate::conversation::Utterance;
use crate::explain::explanation::{CitedRule, CitedTimer, Explanation, Node, Reason, SUPPOSED};
use crate::syntax::Place;
use crate::values::{Escaped, Name};

pub(super) struct Wording<'a> {
    pub explanation: &'a Explanation,
    rules: BTreeSet<usize>,
    utterances: BTreeSet<u64>,
}

impl<'a> Wording<'a> {
    pub fn new(explanation: &'a Explanation) -> Self {
        Self { explanation, rules: BTreeSet::new(), utterances: BTreeSet::new() }
    }

    pub fn node(&self, id: usize) -> &'a Node {
        &self.explanation.nodes[id]
    }

    /// `Policy 3`, `the rule at rules.dl:4:1`, or a declaration and its place.
    pub fn rule(&mut self, number: usize) -> String {
        self.rules.insert(number);
        let CitedRule { rule, declaration, before_change } = &self.explanation.rules[number];
        let name = match (&rule.policy, declaration) {
            (Some(label), _) => format!("Policy {}", Escaped(label)),
            (None, Some(declaration)) => format!("`{}` at {}", Escaped(declaration), rule.place),
            (None, None) => format!("the rule at {}", rule.place),
        };
        name + &dated(*before_change)
    }

    /// That a fact is not stated. An agent is told only of those that it may see.
    pub fn no_such_fact(&self) -> String {
        match &self.explanation.agent {
            Some(agent) => format!("{} may see no such fact", Name(agent)),
            None => "there is no such fact".into(),
        }
    }

    /// What made a change whose cause the agent may not know.
    pub fn withheld_cause(&mut self, change: usize) -> String {
        match self.node(change) {
            node if is_in_step(node) => format!("a rule that is withheld, at {}", self.step(node)),
            // Whether it was an utterance or a timer is withheld too.
            _ if self.explanation.timers.is_some() => "a step that is withheld".into(),
            _ => "an utterance that is withheld".into(),
        }
    }

    /// The timer in whose step a node is so.
    pub fn timer(&self, node: &Node) -> Option<&'a CitedTimer> {
        self.explanation.timers.as_ref()?.get(node.timer?)
    }

    /// The step in which a node is so: `utterance 2`, or `the timer falls_due(bob, 10)`.
    pub fn step(&mut self, node: &Node) -> String {
        match self.timer(node) {
            Some(timer) => format!("the timer {}", timer.statement),
            None => self.utterance(node.utterance),
        }
    }

    /// `utterance 2`.
    pub fn utterance(&mut self, number: Option<u64>) -> String {
        self.utterances.extend(number);
        match number {
            None => "an utterance".into(),
            Some(SUPPOSED) => "this utterance".into(),
            Some(number) => format!("utterance {number}"),
        }
    }

    pub fn said(&self, number: Option<u64>) -> Option<&'a Utterance> {
        let cited = &self.explanation.utterances;
        cited.binary_search_by_key(&number?, |it| it.seq).ok().map(|position| &cited[position].utterance)
    }

    /// Lists the utterances that were mentioned, and the rules that have more to say for themselves.
    pub fn write_sources(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let numbers = self.utterances.iter().filter(|&&number| number != SUPPOSED);
        let mut lines: Vec<_> = numbers.filter_map(|&it| Some(format!("{it}. {}", self.said(Some(it))?))).collect();
        for CitedRule { rule, before_change, .. } in self.rules.iter().map(|&rule| &self.explanation.rules[rule]) {
            let doc = rule.doc.as_ref().map(|doc| format!(": {}", Escaped(&doc.replace('\n', " "))));
            lines.extend(match &rule.policy {
                // The file no longer shows this rule, so its text is given here.
                _ if before_change.is_some() => {
                    let text = rule.text.split_whitespace().collect::<Vec<_>>().join(" ");
                    Some(format!("{}{}: {}", rule.place, dated(*before_change), Escaped(&text)))
                }
                Some(label) => Some(format!("Policy {} ({}){}", Escaped(label), rule.place, doc.unwrap_or_default())),
                None => doc.map(|doc| format!("{}{doc}", rule.place)),
            });
        }
        let agent = self.explanation.agent.as_ref();
        lines.extend(agent.map(|agent| format!("This rests only on what {} may see.", Name(agent))));
        if !lines.is_empty() {
            writeln!(out)?;
        }
        lines.iter().try_for_each(|line| writeln!(out, "{line}"))
    }
}

pub(super) fn is_in_step(node: &Node) -> bool {
    node.utterance.is_some() || node.timer.is_some()
}

/// Where a node's fact is stated, in which text, and since when.
pub(super) fn placed(place: &Place, node: &Node) -> String {
    let since = node.at_change.map(|change| format!(", first stated by rule change {change}")).unwrap_or_default();
    format!("{place}{}{since}", dated(node.before_change))
}

fn dated(before_change: Option<usize>) -> String {
    before_change.map(|change| format!(" (as it was before rule change {change})")).unwrap_or_default()
}

/// `a`, `a and b`, `a, b and c`.
pub(super) fn and_list(mut items: Vec<String>) -> String {
    match items.pop() {
        Some(last) if !items.is_empty() => format!("{} and {last}", items.join(", ")),
        only => only.unwrap_or_default(),
    }
}

/// The negation of a statement that does not hold.
pub(super) fn negated(node: &Node) -> String {
    // Outside any brackets, only several conditions or a test have a space in them.
    let is_atom = !node.statement.split('(').next().unwrap_or_default().contains(' ')
        && !matches!(node.reason, Reason::All | Reason::Alternatives | Reason::Comparison);
    if is_atom { format!("not {}", node.statement) } else { format!("not ({})", node.statement) }
}
